"""`squash` against cleanlab with gradient boosting, both in process and from a DataFrame."""

import time
from functools import partial

import numpy as np
import pandas as pd
from sklearn.datasets import make_classification
from sklearn.metrics import f1_score

import farout
from tests.benchmarks.label_peer import find_issues
from tests.benchmarks.label_tables import changed
from tests.benchmarks.measuring import heading, line


def simulated(rows, classes):
    """Twenty columns, and two clusters to a class so that the boundary curves, which is the slower case."""
    X, y = make_classification(
        rows, n_informative=8, n_classes=classes, flip_y=0, class_sep=1.5, random_state=0
    )
    labels = changed(pd.Series(y), 0.05)
    return pd.DataFrame(X).add_prefix("x").assign(label=labels), labels != y


def ours(table):
    return farout.detect(table, method="squash", label="label").flagged


def theirs(table):
    return find_issues(table, "gradient boosting")[0]


def timed(find):
    wall, cpu = time.perf_counter(), time.process_time()
    flags = find()
    return time.perf_counter() - wall, time.process_time() - cpu, flags


if __name__ == "__main__":
    for find in (ours, theirs):
        find(simulated(200, 2)[0])  # imports are not timed
    heading("Wrong labels (squash / cleanlab)", "Table", "Wall, s", "Ratio", "CPU, s", "Ratio", "F1")
    for rows, classes, rounds in ((3000, 2, 3), (3000, 5, 2), (300_000, 2, 1)):
        table, wrong = simulated(rows, classes)
        runs = [[timed(partial(find, table)) for find in (ours, theirs)] for _ in range(rounds)]
        cells = []
        for own, peer in np.min([[run[:2] for run in pair] for pair in runs], axis=0).T:
            cells += [f"{own:.3g} / {peer:.3g}", f"{peer / own:.1f}x"]
        scores = " / ".join(f"{f1_score(wrong, run[2]):.2f}" for run in runs[0])
        line(f"{rows:,} rows, {classes} classes", *cells, scores)
