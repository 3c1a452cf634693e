"""What ten rules add to the default. It is CPU time, so that a busy machine changes little."""

from functools import partial

from tests.benchmarks.measuring import FAROUT, heading, line, race, run, table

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


if __name__ == "__main__":
    heading("Ten rules", "Table", "scan, CPU s", "with the rules", "Added", "scan, MB", "with the rules")
    for shape in ("plain", "related"):
        command = FAROUT, "analyze", table(2_000_000, shape)
        ruled = *command, *(f"--rule={rule}" for rule in RULES)
        alone, both = race({"scan": partial(run, *command), "rules": partial(run, *ruled)}, 7).values()
        memory = (f"{cost.megabytes:,.0f}" for cost in (alone, both))
        line(
            f"2,000,000 rows, {shape}",
            alone.cpu,
            both.cpu,
            f"{both.cpu / alone.cpu - 1:.0%}",
            *memory,
        )
