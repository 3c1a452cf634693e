"""The default, with all its checks, beside a pandas script that applies the IQR rule alone."""

from functools import partial

from tests.benchmarks.measuring import FAROUT, heading, line, race, ratio, run, script, table
from tests.conftest import SHARED

REAL = ("taxis.csv", "diamonds.csv", "weather.csv", "air_quality.csv.gz", "beach.csv.gz", "flights.csv.gz")
COLUMNS = ("scan, s", "pandas, s", "Ratio", "By CPU time", "scan, MB", "pandas, MB")


def compare(name, source, rounds):
    ours, theirs = race(
        {
            "scan": partial(run, FAROUT, "analyze", source),
            "pandas": partial(run, *script("peers", "pandas", "extract", source, "out.csv")),
        },
        rounds,
    ).values()
    ratios = ratio(theirs, ours), f"{theirs.cpu / ours.cpu:.2f}x"
    line(name, ours.seconds, theirs.seconds, *ratios, *(f"{cost.megabytes:,.0f}" for cost in (ours, theirs)))


if __name__ == "__main__":
    heading("farout analyze", "Table", *COLUMNS)
    for shape in ("plain", "related", "sensors"):
        compare(f"1,000 rows, {shape}", table(1000, shape), rounds=7)
    for name in REAL if SHARED.is_dir() else ():
        compare(name.partition(".")[0], SHARED / "real" / name, rounds=7)
    for shape in ("plain", "related", "sensors"):
        compare(f"2,000,000 rows, {shape}", table(2_000_000, shape), rounds=3)
