"""Classes that are ranges of one column, as grades are of a score and a positive test is of a reading.

The noise model takes exceptions near a cutoff for overlap, though a class that is defined so has none.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.labels.dataset import Dataset
from farout.wording import number

ROWS_PER_EXCEPTION = 40  # at least, on the smaller side of a cutoff
LARGEST = 1e30  # trees work in single precision


class Exceptions(NamedTuple):
    rows: Ints  # in one range, without its label
    likely: int  # the class of the range
    share: float  # of the range's rows that have that class
    where: str  # the range, in words


def find_exceptions(data: Dataset, sample: Ints) -> Iterator[Exceptions]:
    """Of the ranges that all but define a class, in the column that splits the classes best."""
    labels, classes = data.classes.codes, len(data.classes.names)
    if (term := _tree(data.values[sample], labels[sample], 2).tree_.feature[0]) < 0:
        return
    values = data.values[:, term]
    known = np.ones(len(labels), bool) if data.gaps is None else ~data.gaps[term]
    cuts = _cutoffs(values[sample], labels[sample], classes)
    ranges = np.searchsorted(cuts, values)
    counts = np.zeros((len(cuts) + 1, classes), int)
    np.add.at(counts, (ranges[known], labels[known]), 1)
    likely, sizes, members = counts.argmax(axis=1), counts.sum(axis=1), counts.sum(axis=0)
    shared = counts.max(axis=1)
    exceptions = sizes + members[likely] - 2 * shared
    defines = ROWS_PER_EXCEPTION * exceptions < np.minimum(sizes, sizes.sum() - sizes)
    strays = known & (labels != likely[ranges]) & (defines[ranges] | np.isin(labels, likely[defines]))
    for place in np.unique(ranges[strays]).tolist():
        where = _described(data, term, [-np.inf, *cuts][place], [*cuts, np.inf][place])
        rows = np.flatnonzero(strays & (ranges == place))
        yield Exceptions(rows, int(likely[place]), shared[place] / sizes[place], where)


def _cutoffs(values: Floats, labels: Ints, classes: int) -> Floats:
    """Where the likeliest class changes, by a tree with a leaf for each class."""
    levels = np.unique(values.clip(-LARGEST, LARGEST))
    changes = np.diff(_tree(values[:, None], labels, classes).predict(levels[:, None])) != 0
    cuts: Floats = (levels[:-1] + levels[1:])[changes] / 2
    return cuts


def _tree(values: Floats, labels: Ints, leaves: int) -> Any:
    from sklearn.tree import DecisionTreeClassifier

    model = DecisionTreeClassifier(max_leaf_nodes=leaves, random_state=0)
    return model.fit(values.clip(-LARGEST, LARGEST), labels)


def _described(data: Dataset, term: int, low: float, high: float) -> str:
    name = data.terms[term]
    if name not in data.columns:  # a category's level
        return f"with {name}" if high == np.inf else f"without {name}"
    ends = [f"{word} {number(end, 3)}" for word, end in (("over", low), ("under", high)) if np.isfinite(end)]
    return f"with {name} {' and '.join(ends)}"
