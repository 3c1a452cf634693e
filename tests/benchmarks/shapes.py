"""The file jobs on other shapes of table, and every method through the command line."""

from functools import partial

from farout.methods import NAMES
from tests.benchmarks.files import COLUMNS, compare
from tests.benchmarks.measuring import FAROUT, heading, line, race, run, table

SHAPES = {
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
    heading("Other shapes, of 1M rows (2M with the groups)", "Table", *COLUMNS)
    for name, (shape, rows, job) in SHAPES.items():
        compare(name, job, table(rows, shape), rounds=5)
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


if __name__ == "__main__":
    main()
