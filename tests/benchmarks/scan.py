"""The default, with all its checks, beside a script that applies one rule and a peer that sees context."""

import warnings
from functools import partial

import pandas as pd

import farout
from tests.benchmarks.measuring import FAROUT, call, heading, line, race, ratio, run, script, table
from tests.conftest import SHARED

ROUNDS = {1000: 9, 2_000_000: 5, 10_000_000: 2}


def whole_processes():
    columns = "scan, s", "vs the pandas script", "auto, s", "iqr, s", "scan, MB", "pandas, MB"
    heading("farout analyze", "Table", *columns)
    for shape in ("plain", "related", "sensors"):
        for rows, rounds in ROUNDS.items():
            source = table(rows, shape)
            contenders = {
                m: partial(run, FAROUT, "analyze", source, "-m", m) for m in ("scan", "auto", "iqr")
            }
            contenders["pandas"] = partial(run, *script("peers", "pandas", "extract", source, "out.csv"))
            scan, auto, iqr, pandas = race(contenders, rounds).values()
            memory = (f"{cost.megabytes:,.0f}" for cost in (scan, pandas))
            line(
                f"{rows:,} rows, {shape}",
                scan.seconds,
                ratio(pandas, scan),
                auto.seconds,
                iqr.seconds,
                *memory,
            )


def beside_outlier_tree():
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
    whole_processes()
    if SHARED.is_dir():
        beside_outlier_tree()
