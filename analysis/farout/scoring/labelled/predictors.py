"""A table as logistic regression needs it: the label as two classes, and the predictors as numbers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from farout.arrays import Floats
from farout.errors import InputError, unknown
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import Labels, Role
from farout.table.missing import MISSING, codes_for
from farout.wording import count, listing

AFFIRMATIVE = frozenset({"yes", "y", "true", "t", "positive", "pos", "+"})
MOST_LEVELS = 100


@dataclass(frozen=True)
class Classes:
    names: tuple[str, str]  # negative, positive
    positive: Floats  # for each row: 1, 0 or NaN


@dataclass(frozen=True)
class Predictor:
    """One column. A category's values are codes, and it has a term for each level but the first."""

    name: str
    values: Floats  # NaN at a gap
    levels: Sequence[str] = ()

    def terms(self) -> list[str]:
        return [f"{self.name}={level}" for level in self.levels[1:]] if self.levels else [self.name]

    def matrix(self) -> Floats:
        """A row for each term."""
        if self.levels:
            return np.equal.outer(np.arange(1, len(self.levels)), self.values).astype(float)
        return self.values[None]

    def on(self, rows: np.ndarray) -> "Predictor":
        """For these complete rows alone, with a category's commonest level first, as the baseline."""
        if not self.levels:
            return Predictor(self.name, self.values[rows])
        codes = self.values[rows].astype(int)
        sizes = np.bincount(codes)
        order = sorted(np.flatnonzero(sizes).tolist(), key=lambda code: (-sizes[code], self.levels[code]))
        places = np.zeros(len(sizes))
        places[order] = np.arange(len(order))
        return Predictor(self.name, places[codes], [self.levels[code] for code in order])


def read_classes(table: Table, spec: Spec, label: str, wanted: str | None) -> Classes:
    labels = table.labels(label)
    keys = [_key(name) for name in labels.names]
    gaps = _gaps(spec, label)
    if len(set(keys) - gaps) == 1:  # then - beside +, or None beside Some, is the other class
        gaps -= {"-"} if "+" in keys else {"none"}
    classes = {
        key: name for key, name in reversed([*zip(keys, labels.names, strict=True)]) if key not in gaps
    }
    names = sorted(classes.values())
    if len(names) < 2:
        found = f"only one class, {names[0]!r}" if names else "no values"
        raise InputError(f"{label!r} has {found}, and squash needs two. Choose another column with --label.")
    if wanted is not None:
        positive = _key(wanted)
        if positive not in classes:
            raise unknown(f"class of {label}", wanted, names)
    elif len(names) == 2:
        positive = max(classes, key=lambda key: (key in AFFIRMATIVE, isinstance(key, str), key))
    else:
        raise InputError(
            f"{label!r} has {len(names):,} classes ({listing(names)}), and squash needs two. "
            "Set one against the rest with --set positive=VALUE, or choose another column with --label."
        )
    name = classes.pop(positive)
    negative = next(iter(classes.values())) if len(classes) == 1 else f"not {name}"
    flags = np.array([np.nan if key in gaps else key == positive for key in keys], float)
    return Classes((negative, name), flags[labels.codes])


def read_predictors(table: Table, spec: Spec, label: str, notes: list[str]) -> list[Predictor]:
    if spec.columns:
        names = [name for name in spec.columns if name != label]
    else:
        usable = {*table.measurements(also_labels=[label])}
        usable |= {name for name in table.names if table.role(name) is Role.CATEGORY}
        names = [name for name in table.names if name in usable and name != label]
    roles = {name: table.role(name) for name in names}
    table.load(
        numbers=[name for name in names if roles[name] is Role.MEASUREMENT],
        labels=[label, *(name for name in names if roles[name] in (Role.CATEGORY, Role.TEXT))],
    )
    predictors = []
    for name, role in roles.items():
        if role is Role.IDENTIFIER:
            notes.append(f"{name} is left out: it looks like an identifier, which predicts nothing")
        elif role is Role.CONSTANT:
            notes.append(f"{name} is left out: it is constant")
        elif role is Role.DATE:
            predictors.append(Predictor(name, table.times(name)))
        elif role is Role.MEASUREMENT or _all_numbers(table.labels(name), _gaps(spec, name)):
            predictors.append(Predictor(name, table.numbers(name).values))
        elif len((labels := table.labels(name)).names) > MOST_LEVELS:
            notes.append(f"{name} is left out: {count(len(labels.names), 'level')}, of at most {MOST_LEVELS}")
        else:
            gaps = _gaps(spec, name) - {"none", "-"}  # among words these are levels, and cost no rows
            codes = [np.nan if _key(text) in gaps else code for code, text in enumerate(labels.names)]
            predictors.append(Predictor(name, np.array(codes, float)[labels.codes], labels.names))
    return predictors


def _key(label: str) -> str | float:
    """What makes two labels the same: `Yes` and `yes` are one, and so are `1` and `1.0`."""
    text = label.strip().casefold()
    return float(text) if text.removeprefix("-").replace(".", "", 1).isdecimal() else text


def _gaps(spec: Spec, column: str) -> frozenset[str | float]:
    return MISSING | {_key(code) for code in codes_for(spec.reading, column)}


def _all_numbers(labels: Labels, gaps: frozenset[str | float]) -> bool:
    return all(isinstance(key, float) for key in set(map(_key, labels.names)) - gaps)
