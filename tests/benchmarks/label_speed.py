"""`squash` against cleanlab with gradient boosting on larger tables, both in process and from a DataFrame."""

import pandas as pd
from sklearn.datasets import make_blobs, make_classification
from sklearn.metrics import f1_score

from tests.benchmarks.label_peer import kept_issues, timed
from tests.benchmarks.label_quality import squash
from tests.benchmarks.label_tables import changed
from tests.benchmarks.measuring import heading, line


def spoiled(X, y):
    labels = changed(pd.Series(y), 0.05)
    return pd.DataFrame(X).add_prefix("x").assign(label=labels), labels != y


def curved(rows, classes):
    """Twenty columns, and two clusters to a class."""
    return spoiled(
        *make_classification(
            rows, n_informative=8, n_classes=classes, flip_y=0, class_sep=1.5, random_state=0
        )
    )


if __name__ == "__main__":
    squash(curved(200, 2)[0])  # imports are not timed
    heading("Wrong labels (squash / cleanlab)", "Table", "CPU, s", "Ratio", "F1")
    for rows, classes in ((3000, 2), (3000, 5), (30_000, 2), (300_000, 2)):
        table, wrong = curved(rows, classes)
        (ours, *_, own), (theirs, _, peer) = timed(squash, table), kept_issues(table, "gradient boosting")
        scores = " / ".join(f"{f1_score(wrong, flags):.2f}" for flags in (ours, theirs))
        line(f"{rows:,} rows, {classes} classes", f"{own:.3g} / {peer:.3g}", f"{peer / own:.1f}x", scores)
    table, wrong = spoiled(*make_blobs(10_000, 20, centers=500, cluster_std=3, random_state=0))
    ours, *_, own = timed(squash, table)
    line("10,000 rows, 500 classes", f"{own:.3g} / not run", "", f"{f1_score(wrong, ours):.2f}")
