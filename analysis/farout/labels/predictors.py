"""A table as logistic regression needs it: the label as classes, and the predictors as numbers."""

from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError, unknown
from farout.messages import Option
from farout.methods.auto.codes import coded_rows, piles_in
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import Labels, Role
from farout.table.missing import MISSING, codes_for

AFFIRMATIVE = frozenset({"yes", "y", "true", "t", "positive", "pos", "+"})
MOST_LEVELS = 100
FEWEST_TO_FIX = 30  # rows
FIRST_LOOK = 1000  # rows; they show of most columns that they don't fix the label
MOST_CLASSES = 500
ROWS_PER_CLASS = 3  # with fewer on average, the column is a name or a measurement


@dataclass(frozen=True)
class Classes:
    names: tuple[str, ...]  # of two, the second is the positive one
    codes: Ints  # for each row, a place in `names`, or -1 at a gap

    def against_rest(self, name: str) -> "Classes":
        others = [other for other in self.names if other != name]
        codes = np.where(self.codes < 0, -1, self.codes == self.names.index(name))
        return Classes((others[0] if len(others) == 1 else f"not {name}", name), codes)

    def on(self, rows: Bools) -> "Classes":
        """For these labelled rows alone, less any class that they lack."""
        present = np.bincount(self.codes[rows], minlength=len(self.names)) > 0
        names = tuple(name for name, stays in zip(self.names, present, strict=True) if stays)
        return Classes(names, (np.cumsum(present) - 1)[self.codes[rows]])

    @property
    def too_many(self) -> bool:
        return len(self.names) > max(min(MOST_CLASSES, np.count_nonzero(self.codes >= 0) / ROWS_PER_CLASS), 2)


@dataclass(frozen=True)
class Predictor:
    """One column. A category's values are codes, and it has a term for each level but the first."""

    name: str
    values: Floats  # NaN at a gap
    levels: Sequence[str] = ()
    missing_codes: Sequence[float] = ()  # that were turned into gaps

    def terms(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] if self.levels else [self.name]

    def matrix(self) -> Floats:
        """A row for each term. A gap holds the median, or the baseline level."""
        if self.levels:
            return np.equal.outer(np.arange(1, len(self.levels)), self.values).astype(float)
        gaps = np.isnan(self.values)
        filled = np.where(gaps, np.median(self.values[~gaps]), self.values) if gaps.any() else self.values
        return filled[None]

    def on(self, rows: Bools, modelled: Bools) -> "Predictor":
        """For these rows alone. A category has the `modelled` rows' levels, the commonest first."""
        if not self.levels:
            return Predictor(self.name, self.values[rows])
        codes = np.nan_to_num(self.values, nan=len(self.levels)).astype(int)
        sizes = np.bincount(codes[modelled], minlength=len(self.levels))[: len(self.levels)]
        order = sorted(np.flatnonzero(sizes).tolist(), key=lambda code: (-sizes[code], self.levels[code]))
        places = np.full(len(self.levels) + 1, np.nan)
        places[order] = np.arange(len(order))
        return Predictor(self.name, places[codes[rows]], [self.levels[code] for code in order])


def fixes_label(predictor: Predictor, classes: Classes) -> bool:
    """Whether this column alone gives every row's class: by its level, or by ranges that don't overlap."""
    known = np.flatnonzero(np.isfinite(predictor.values) & (classes.codes >= 0))
    for rows in (known[:FIRST_LOOK], known):
        rows = rows[np.argsort(predictor.values[rows])]
        values = predictor.values[rows]
        steps, changes = values[1:] > values[:-1], np.diff(classes.codes[rows]) != 0
        if (changes & ~steps).any() or (not predictor.levels and changes.sum() >= len(classes.names)):
            return False
    # With few rows, or few to a level, chance would do it.
    return bool(changes.any()) and len(known) >= max(FEWEST_TO_FIX, ROWS_PER_CLASS * len(predictor.levels))


def read_classes(table: Table, spec: Spec, label: str, misspelt: Iterable[int]) -> Classes:
    """The `misspelt` labels, given by their codes, are no classes."""
    labels = table.labels(label)
    keys = [_key(name) for name in labels.names]
    # "None" is a class, as in None, Mild and Severe. So is "-" beside "+".
    gaps = _gaps(spec, label, words={"none", "-"} if "+" in keys else {"none"}) | {
        keys[code] for code in misspelt
    }
    classes = {
        key: name for key, name in reversed([*zip(keys, labels.names, strict=True)]) if key not in gaps
    }
    if len(classes) < 2:
        found = f"only one class, {next(iter(classes.values()))!r}" if classes else "no values"
        raise InputError(
            f"{label!r} has {found}, and squash needs two or more. Choose another column",
            Option("label", lead=" with "),
            ".",
        )
    order = sorted(classes, key=lambda key: (key in AFFIRMATIVE, isinstance(key, str), key))
    places = {key: place for place, key in enumerate(order)}
    codes = np.array([places.get(key, -1) for key in keys])[labels.codes]
    return Classes(tuple(classes[key] for key in order), codes)


def find_class(classes: Classes, label: str, wanted: str) -> str:
    for name in classes.names:
        if _key(name) == _key(wanted):
            return name
    raise unknown(f"class of {label}", wanted, sorted(classes.names))


def read_predictors(table: Table, spec: Spec, label: str, left_out: dict[str, str]) -> list[Predictor]:
    """Columns that are no use go into `left_out`, with the reason."""
    if spec.columns:
        names = [name for name in spec.columns if name != label]
    else:
        usable = {*table.measurements(also_labels=[label])}
        # A column of "none" and one other word is constant to most methods, but has two levels here.
        usable |= {name for name in table.names if table.role(name) in (Role.CATEGORY, Role.CONSTANT)}
        names = [name for name in table.names if name in usable and name != label]
    roles = {name: table.role(name) for name in names}
    table.load(
        numbers=[name for name in names if roles[name] is Role.MEASUREMENT],
        labels=[label, *(name for name in names if roles[name] in (Role.CATEGORY, Role.CONSTANT, Role.TEXT))],
    )
    predictors = []
    for name, role in roles.items():
        if role is Role.IDENTIFIER or (role is Role.CONSTANT and len(table.labels(name).names) < 2):
            left_out[name] = table.why_skipped(name)
        elif role is Role.DATE:
            predictors.append(Predictor(name, table.times(name)))
        elif role is Role.MEASUREMENT or _all_numbers(table.labels(name), _gaps(spec, name)):
            predictors.append(_without_codes(name, table.numbers(name).values, table.labels(label)))
        elif len((labels := table.labels(name)).names) > MOST_LEVELS:
            left_out[name] = f"has over {MOST_LEVELS} levels"
        else:
            gaps = _gaps(spec, name, words={"none", "-"})  # among words these are levels, and cost no rows
            codes = [np.nan if _key(text) in gaps else code for code, text in enumerate(labels.names)]
            predictors.append(Predictor(name, np.array(codes, float)[labels.codes], labels.names))
    return predictors


def _without_codes(name: str, values: Floats, labels: Labels) -> Predictor:
    """A code for a missing value, such as -999, becomes a gap."""
    found = list(coded_rows(values, piles_in(values), [labels.codes]))
    values = values.copy() if found else values
    for _, rows in found:
        values[rows] = np.nan
    return Predictor(name, values, missing_codes=[pile.value for pile, _ in found])


def read_keys(table: Table, names: Iterable[str]) -> dict[str, Floats]:
    """The columns, such as a patient's number, whose rows with one value may share a label.

    Each comes as its values' ranks, in a range that suits a scaled term, so that trees can split on it.
    """
    names = [name for name in names if table.role(name) in (Role.IDENTIFIER, Role.CATEGORY, Role.TEXT)]
    table.load(labels=names)
    keys = {}
    for name in names:
        labels = table.labels(name)
        if 1 < len(labels.names) <= table.rows / ROWS_PER_CLASS:
            ranks = np.argsort(np.argsort([text.zfill(20) for text in labels.names]))
            keys[name] = (ranks / len(ranks) - 0.5)[labels.codes]
    return keys


def _key(label: str) -> str | float:
    """What makes two labels the same: `Yes` and `yes` are one, and so are `1` and `1.0`."""
    text = label.strip().casefold()
    return float(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else text


def _gaps(spec: Spec, column: str, words: Set[str] = frozenset()) -> frozenset[str | float]:
    """What stands for a missing value. The `words` do so only if the user says so."""
    return (MISSING - words) | {_key(code) for code in codes_for(spec.reading, column)}


def _all_numbers(labels: Labels, gaps: frozenset[str | float]) -> bool:
    return all(isinstance(key, float) for key in set(map(_key, labels.names)) - gaps)
