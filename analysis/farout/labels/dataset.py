"""Which rows and columns a label is judged on, and what is said of those left out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError
from farout.findings import TOP_SCORE, Finding
from farout.labels.predictors import (
    MOST_CLASSES,
    Classes,
    Predictor,
    find_class,
    fixes_label,
    read_classes,
    read_keys,
    read_predictors,
)
from farout.labels.robust import require_size
from farout.messages import Message, Option
from farout.scan.scan import THRESHOLD
from farout.scan.spelling import find_slips
from farout.scoring.memory import require_room
from farout.scoring.scores import INFINITE
from farout.spec import Spec
from farout.stats.repeats import row_hashes
from farout.table import Table
from farout.table.columns import Labels, Role
from farout.wording import count, listing, number

INTERCEPT = "intercept"
MOST_NUMBERED = 20  # classes that may be named by any numbers
LEAST_COMPLETE = 0.1  # of each class's rows, for the models to do without the others


class Fault(NamedTuple):
    score: float
    why: Finding


@dataclass(frozen=True)
class Dataset:
    """Every array but `judged` has an entry for each judged row."""

    label: str
    judged: Bools
    classes: Classes  # that the labels are judged among
    predicted: Classes  # that the three models predict: the same, or one of them against the rest
    columns: Sequence[str]
    terms: Sequence[str]
    values: Floats  # rows × terms, less the intercept
    gaps: Bools | None  # terms × rows
    keys: Sequence[Floats]  # columns that help to judge labels, but are no terms of the models
    modelled: Bools  # the rows of the three models
    faults: Mapping[int, Fault]  # by row; such rows are findings whatever the fit, and are not judged
    left_out: Mapping[str, str]  # columns, and why
    notes: Sequence[str]

    def first_twins(self) -> Ints:
        """For each row, the first one with the same cells."""
        cells = self.values.T if self.gaps is None else np.where(self.gaps, np.nan, self.values.T)
        digests = row_hashes([self.classes.codes, *cells], len(self.values))
        _, firsts, twins = np.unique(digests, return_index=True, return_inverse=True)
        return firsts[twins]

    def for_all_rows(self, values: np.ndarray) -> Floats:
        spread = np.full(len(self.judged), np.nan)
        spread[self.judged] = values
        return spread


def read_dataset(table: Table, spec: Spec, label: str, positive: str | None) -> Dataset:
    left_out: dict[str, str] = {}
    predictors = read_predictors(table, spec, label, left_out)
    keys = read_keys(
        table, [n for n in spec.columns or table.names if n not in (label, *(p.name for p in predictors))]
    )
    code_notes = _code_notes(predictors)
    labels = table.labels(label)
    misspelt = _find_misspelt(labels)
    classes = predicted = read_classes(table, spec, label, misspelt)
    if positive is not None:
        predicted = classes.against_rest(find_class(classes, label, positive))
        if classes.too_many or len(classes.names) == 2:
            classes = predicted
    if _is_measurement(table, label, classes):
        raise InputError(
            f"{label!r} is a measurement with {len(classes.names):,} different values, not classes. "
            "To see whether outliers change what predicts it, use ",
            Option("model"),
            ".",
        )
    if classes.too_many:
        raise InputError(
            f"{label!r} has {len(classes.names):,} different values in {count(table.rows, 'row')}, "
            "too many to be classes. Choose another column",
            Option("label", lead=" with "),
            ".",
        )
    fixing = [predictor for predictor in predictors if fixes_label(predictor, classes)]
    if not spec.columns:
        left_out |= _sparse(predictors, predicted)
        copies = [
            p.name for p in fixing if len(np.unique(p.values[np.isfinite(p.values)])) == len(classes.names)
        ]
        if len({*copies, *left_out} & {p.name for p in predictors}) < len(predictors):
            left_out |= dict.fromkeys(copies, f"repeats {label}, and would hide its errors")
        predictors = [predictor for predictor in predictors if predictor.name not in left_out]
    faults = _misspellings(label, labels, misspelt) | _infinities(predictors)
    known = sum((np.isfinite(predictor.values) for predictor in predictors), np.zeros(table.rows, int))
    judged = (classes.codes >= 0) & (known > 0)
    judged[list(faults)] = False
    modelled = _modelled(predicted, judged, known == len(predictors))

    left_out |= {
        p.name: "is constant in the rows fitted" for p in predictors if _is_constant(p.values[modelled])
    }
    predictors = [p.on(judged, modelled) for p in predictors if p.name not in left_out]
    if not predictors:
        why = f" ({listing([' '.join(pair) for pair in left_out.items()], 2)})" if left_out else ""
        raise InputError(
            f"No column is left to predict {label!r} from{why}. Choose others with ", Option("columns"), "."
        )
    if len(predicted.on(judged).names) < 2:
        lost = next(name for name in predicted.names if name not in predicted.on(judged).names)
        raise InputError(
            f"Every row labelled {lost!r} has a gap in every predictor, which leaves one class. "
            "Choose fuller columns with ",
            Option("columns"),
            ".",
        )
    terms = _distinct([term for predictor in predictors for term in predictor.terms()])
    require_size(len(terms) - 1)
    require_room("squash", int(judged.sum()), len(terms) + len(classes.names))
    gaps = np.repeat([np.isnan(p.values) for p in predictors], [len(p.terms()) for p in predictors], axis=0)
    notes = [f"{name} is left out: it {why}" for name, why in left_out.items() if spec.columns]
    notes += code_notes
    if keys:
        notes.append(f"Labels are also compared among rows with the same {listing(list(keys))}")
    notes += _gap_notes(table.rows - len(faults), np.logical_or.reduce(gaps), modelled[judged])
    if witnesses := [predictor.name for predictor in fixing if predictor.name not in left_out]:
        notes.append(
            Message(
                f"Every label follows from {listing(witnesses)}, and so looks right. "
                "To check the labels against the other columns alone, choose those with ",
                Option("columns"),
            )
        )
    return Dataset(
        label,
        judged,
        classes.on(judged),
        predicted.on(judged),
        [predictor.name for predictor in predictors],
        terms,
        np.vstack([predictor.matrix() for predictor in predictors]).T,
        gaps if gaps.any() else None,
        [values[judged] for values in keys.values()],
        modelled[judged],
        faults,
        left_out,
        notes,
    )


def _is_measurement(table: Table, label: str, classes: Classes) -> bool:
    """Numbers are classes if they are few, or if they count up from 0 or 1 without a break."""
    if table.role(label) is not Role.MEASUREMENT or len(classes.names) == 2:
        return False
    values = np.unique(table.numbers(label).values[classes.codes >= 0])
    are_serial = np.isin(values, np.arange(len(values) + 1)).all()
    return classes.too_many or (len(values) > MOST_NUMBERED and not are_serial)


def _find_misspelt(labels: Labels) -> dict[int, tuple[float, int]]:
    """For the code of each label that `scan` calls misspelt, its score and the code that was meant."""
    counts = np.bincount(labels.codes, minlength=len(labels.names)).tolist()
    slips = find_slips(labels.names, counts) if 1 < len(counts) <= MOST_CLASSES else {}
    return {
        code: (slip.score / THRESHOLD, slip.meant) for code, slip in slips.items() if slip.score > THRESHOLD
    }


def _misspellings(label: str, labels: Labels, misspelt: Mapping[int, tuple[float, int]]) -> dict[int, Fault]:
    faults: dict[int, Fault] = {}
    for code, (score, right) in misspelt.items():
        typed, meant = labels.names[code], labels.names[right]
        why = Finding.of(label, typed, f"{typed!r} looks like a slip for {meant!r}", "spelling", meant, meant)
        faults |= dict.fromkeys(np.flatnonzero(labels.codes == code).tolist(), Fault(score, why))
    return faults


def _infinities(predictors: Sequence[Predictor]) -> dict[int, Fault]:
    return {
        row: Fault(TOP_SCORE, Finding.of(predictor.name, float(predictor.values[row]), INFINITE, "extreme"))
        for predictor in predictors
        for row in np.flatnonzero(np.isinf(predictor.values)).tolist()
    }


def _sparse(predictors: Sequence[Predictor], classes: Classes) -> dict[str, str]:
    """The columns that most rows lack, or that would cost two-class models most of a class."""
    two = len(classes.names) == 2
    members = [classes.codes == 0, classes.codes == 1] if two else [classes.codes >= 0]
    sparse = [p.name for p in predictors if any(np.isfinite(p.values[rows]).mean() < 0.5 for rows in members)]
    return dict.fromkeys(sparse, "is mostly empty in one class" if two else "is mostly empty")


def _modelled(classes: Classes, judged: Bools, complete: Bools) -> Bools:
    """Two-class models have standard errors, which filled gaps would falsify, so they take complete rows."""
    if len(classes.names) > 2:
        return judged
    sizes, whole = (np.bincount(classes.codes[rows], minlength=2) for rows in (judged, judged & complete))
    return judged & complete if np.all(whole > LEAST_COMPLETE * sizes) else judged


def _is_constant(values: Floats) -> bool:
    return not np.fmin.reduce(values, initial=np.inf) < np.fmax.reduce(values, initial=-np.inf)


def _code_notes(predictors: Sequence[Predictor]) -> list[str]:
    return [
        f"{number(code, 9)} in {listing([p.name for p in predictors if code in p.missing_codes])} "
        "looks like a code for a missing value, and is read as a gap"
        for code in sorted({code for predictor in predictors for code in predictor.missing_codes})
    ]


def _gap_notes(rows: int, holed: Bools, modelled: Bools) -> list[str]:
    notes = []
    if unscored := rows - len(holed):
        notes.append(f"{count(unscored, 'row')} with no label, or no predictor, not scored")
    if holed.any():
        models = (
            "come from all rows, with gaps filled in"
            if modelled.all()
            else "come from the complete rows only"
        )
        notes.append(
            f"{count(int(holed.sum()), 'row')} with a gap, judged on the other columns. "
            f"The coefficients {models}"
        )
    return notes


def _distinct(terms: Sequence[str]) -> list[str]:
    """The terms and then the intercept, with a column that has another's name told apart from it."""
    names = {INTERCEPT: None}
    for term in terms:
        while term in names:
            term += " (column)"
        names[term] = None
    return [*list(names)[1:], INTERCEPT]
