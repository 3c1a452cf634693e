"""More file jobs and shapes of table; every method through the command line; and a peer that sees context."""

import warnings
from functools import partial

import farout
from farout.methods import NAMES
from tests.benchmarks.files import PEERS, columns, compare
from tests.benchmarks.measuring import FAROUT, call, heading, line, race, ratio, run, table
from tests.conftest import SHARED

SHAPES = {
    **{job: ("plain", 1_000_000, job) for job in ("extract", "grouped", "flag", "drop", "blank", "cap")},
    **{f"10M rows, {job}": ("plain", 10_000_000, job) for job in ("extract", "grouped", "flag")},
    "200 columns, 50,000 rows": ("wide", 50_000, "extract"),
    "200 groups, rounded, gaps: extract": ("rounded", 2_000_000, "extract"),
    "200 groups, rounded, gaps: grouped": ("rounded", 2_000_000, "grouped"),
    "200 groups, rounded, gaps: flag": ("rounded", 2_000_000, "flag"),
    "5% gaps": ("gaps", 1_000_000, "extract"),
    "quoted text, extract": ("quoted", 1_000_000, "extract"),
    "quoted text, flag": ("quoted", 1_000_000, "flag"),
    "100,000 groups": ("groups", 2_000_000, "grouped"),
    "decimal commas": ("commas", 1_000_000, "extract"),
    "Parquet, extract": ("parquet", 1_000_000, "extract"),
    "Parquet, flag": ("parquet", 1_000_000, "flag"),
}
NEEDS = {"range": ["--set", "max=300"], "squash": ["--label", "category", "--set", "positive=c7"]}


def main():
    heading("Other shapes, of 1M rows (2M with the groups)", "Table", *columns(PEERS))
    for name, (shape, rows, job) in SHAPES.items():
        compare(name, job, table(rows, shape), rounds=3)
    sizes = (1000, 100_000, 1_000_000)
    heading(
        "Every method, `analyze` on eight columns, in seconds",
        "Method",
        *(f"{rows:,} rows" for rows in sizes),
    )
    for method in NAMES:
        command = partial(run, FAROUT, "analyze", "-m", method, *NEEDS.get(method, []))
        line(
            method,
            *(
                cost.seconds
                for cost in race({rows: partial(command, table(rows)) for rows in sizes}, 2).values()
            ),
        )


def beside_outlier_tree():
    import pandas as pd
    from outliertree import OutlierTree

    flights = pd.read_csv(SHARED / "real" / "flights.csv.gz").drop(columns=["tailnum", "time_hour"])
    flights = flights.astype(dict.fromkeys(["carrier", "origin", "dest"], "category"))
    warnings.simplefilter("ignore")
    tree = partial(OutlierTree().fit, flights, outliers_print=None, return_outliers=True)
    ours, theirs = race(
        {"scan": partial(call, lambda: farout.detect(flights).findings), "tree": partial(call, tree)}
    ).values()
    heading("In Python", "Table", "scan, s", "OutlierTree, s", "Ratio")
    line("flights", ours.seconds, theirs.seconds, ratio(theirs, ours))


if __name__ == "__main__":
    main()
    if SHARED.is_dir():
        beside_outlier_tree()
