"""What ten rules add to the default. It is CPU time, so that a busy machine changes little."""

import resource
from functools import partial

from tests.benchmarks.measuring import FAROUT, Cost, heading, line, race, run, table

RULES = (
    "id is not null",
    "unique(id)",
    "time >= '2026-01-01'",
    "time <= current_date + interval 10 year",
    "category like 'c%'",
    "category not in ('test', 'unknown')",
    "v0 between -100 and 700",
    "v1 + v2 < 1200",
    "v3 <= v4 + 600",
    "avg(v5) > 100",
)


def cpu(*command):
    def used():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    before, cost = used(), run(*command)
    return Cost(used() - before, cost.megabytes)


if __name__ == "__main__":
    heading("Ten rules", "Table", "scan, CPU s", "with the rules", "Added", "scan, MB", "with the rules")
    for shape in ("plain", "related"):
        command = FAROUT, "analyze", table(2_000_000, shape)
        ruled = *command, *(f"--rule={rule}" for rule in RULES)
        alone, both = race({"scan": partial(cpu, *command), "rules": partial(cpu, *ruled)}, 7).values()
        memory = (f"{cost.megabytes:,.0f}" for cost in (alone, both))
        line(
            f"2,000,000 rows, {shape}",
            alone.seconds,
            both.seconds,
            f"{both.seconds / alone.seconds - 1:.0%}",
            *memory,
        )
