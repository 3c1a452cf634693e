"""Turns a formula and a table into the numbers that are fitted."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from formulaic import Formula as Terms
from formulaic.errors import FormulaicError

from farout.arrays import Bools, Floats, Ints
from farout.effects.formula import AS_CATEGORY, GRAMMAR, TRANSFORMS, Formula, Variable
from farout.errors import InputError
from farout.messages import Option
from farout.recipes.verdicts import corrected_number
from farout.stats.collinearity import redundant_terms
from farout.stats.spread import MAD_TO_SD
from farout.table import Role, Table
from farout.table.columns import fold_label, label_folding
from farout.table.missing import MISSING, codes_for
from farout.wording import count, listing, number

INTERCEPT = "Intercept"
MOST_TERMS = 100
COLLINEAR = 1e-11  # the share of a term that the earlier ones must leave unexplained
TRIMMED = 2.5  # robust standard deviations
Corrections = Mapping[tuple[int, str], str]  # by row, from 0, and column


class Term(NamedTuple):
    name: str  # as statsmodels has it: smoker[T.yes]
    title: str  # for people: smoker (yes vs no)


@dataclass(frozen=True)
class Design:
    """The complete rows. Terms of numbers are centred and scaled, so that years or timestamps fit exactly."""

    columns: Sequence[str]  # of the table, the outcome's first
    rows: Ints  # of the table, from 0
    outcome: Floats
    classes: Sequence[str]  # the two that 0 and 1 stand for; none if the outcome is a measurement
    terms: Sequence[Term]
    collinear: Sequence[Term]  # left out of `terms`
    matrix: Floats  # rows × terms
    to_units: Floats  # the matrix that turns coefficients of `matrix` into those of the table's own units
    is_indicator: Bools  # which terms hold only 0 and 1
    distances: Floats  # of each row's farthest predictor from its median, in robust standard deviations


def build(table: Table, formula: Formula, corrections: Corrections) -> Design:
    variables = {"y": formula.outcome, **formula.predictors}
    columns = list(dict.fromkeys(variable.column for variable in variables.values()))
    measured = [name for name in columns if table.likely_role(name) is Role.MEASUREMENT]
    table.load(numbers=measured, labels=set(columns) - set(measured))
    frame = pd.DataFrame({name: _values(table, v, corrections) for name, v in variables.items()}).dropna()
    if frame.empty:
        raise InputError(f"No row has a value in each of {listing(columns)}, so the model can't be fitted.")
    for name, variable in variables.items():
        if frame[name].dtype == "category":
            frame[name] = frame[name].cat.remove_unused_categories()
        if frame[name].nunique() < 2:
            raise InputError(f"{variable} has one value in the model's {count(len(frame), 'complete row')}.")
    outcome, classes = _outcome(frame.pop("y"), formula.outcome)
    distances = _distances(frame)
    for name, variable in formula.predictors.items():
        if variable.power > 1:
            frame[name] **= variable.power
    terms, matrix = _expanded(formula, frame)
    if len(matrix) <= len(terms):
        raise InputError(
            f"The model has {count(len(terms), 'term')} and only {count(len(matrix), 'complete row')}. "
            "It needs more rows than terms."
        )
    is_indicator = ((matrix == 0) | (matrix == 1)).all(axis=0)
    to_units = _standardise(matrix, is_indicator, has_intercept=terms[0].name == INTERCEPT)
    kept = independent_terms(matrix)
    return Design(
        columns=columns,
        rows=frame.index.to_numpy(),
        outcome=outcome,
        classes=classes,
        terms=[term for term, is_kept in zip(terms, kept, strict=True) if is_kept],
        collinear=[term for term, is_kept in zip(terms, kept, strict=True) if not is_kept],
        matrix=matrix[:, kept],
        to_units=to_units[np.ix_(kept, kept)],
        is_indicator=is_indicator[kept],
        distances=distances,
    )


def independent_terms(matrix: Floats) -> Bools:
    """The terms that say something that the earlier ones don't."""
    last_first = np.roll(matrix[matrix.any(axis=1)].T, -1, axis=0)
    return ~np.roll(redundant_terms(last_first, COLLINEAR), 1)


def robust_sd(deviations: Floats) -> float:
    """From the median absolute deviation. Zeros are passed over, so that ties can't make it vanish."""
    sizes = np.abs(deviations[deviations != 0])
    return MAD_TO_SD * float(np.median(sizes)) if len(sizes) else 1.0


def _values(table: Table, variable: Variable, corrections: Corrections) -> "Floats | pd.Categorical":
    column = variable.column
    texts = {row: text for (row, name), text in corrections.items() if name == column}
    if table.role(column) is Role.MEASUREMENT and variable.function not in AS_CATEGORY:
        values = np.array(table.numbers(column).values)
        values[list(texts)] = [corrected_number(table, column, text) for text in texts.values()]
        values[np.isinf(values)] = np.nan
    else:
        levels = _levels(table, column, texts)
        # As in R, numbers are numbers unless the formula says otherwise, be they only 0 and 1.
        numbers = pd.to_numeric(levels.categories, errors="coerce").to_numpy(float)
        if variable.function in AS_CATEGORY or not np.isfinite(numbers).all():
            if variable.function in TRANSFORMS or variable.power > 1:
                raise InputError(f"{variable} needs numbers, and {column} {table.why_skipped(column)}.")
            return levels
        values = np.append(numbers, np.nan)[levels.codes]
    if variable.function not in TRANSFORMS:
        return values
    with np.errstate(divide="ignore", invalid="ignore"):
        transformed = TRANSFORMS[variable.function](values)
    if len(undefined := np.flatnonzero(~np.isfinite(transformed) & ~np.isnan(values))):
        raise InputError(
            f"{variable} is undefined in {count(len(undefined), 'row')}: row {undefined[0] + 1} has "
            f"{number(values[undefined[0]])}. If that stands for a missing value, declare it with ",
            Option("missing"),
            ".",
        )
    return transformed


def _levels(table: Table, column: str, corrected: Mapping[int, str]) -> "pd.Categorical":
    """In sorted order, as R and statsmodels have them. "None" is a level, as of a treatment."""
    labels, fold = table.labels(column), label_folding(table.options)
    gaps = (MISSING - {"none"}) | set(map(fold_label, codes_for(table.options, column)))
    texts, codes = [*labels.names, *corrected.values()], labels.codes.astype(np.intp)
    codes[list(corrected)] = range(len(labels.names), len(texts))
    spellings = {fold(text): text.strip() or text for text in texts[::-1] if fold_label(text) not in gaps}
    places = {key: place for place, key in enumerate(sorted(spellings, key=_sort_key))}
    codes = np.array([places.get(fold(text), -1) for text in texts], np.intp)[codes]
    return pd.Categorical.from_codes(codes, [spellings[key] for key in places])


def _sort_key(label: str) -> tuple[float, str]:
    return float(label) if re.fullmatch(r"-?\d+(\.\d+)?", label) else np.inf, label


def _outcome(values: "pd.Series", variable: Variable) -> tuple[Floats, list[str]]:
    if values.dtype != "category":
        if values.nunique() > 2 or variable != Variable(variable.column):
            return values.to_numpy(float), []
        return (values == values.max()).to_numpy(float), [number(values.min()), number(values.max())]
    if len(classes := list(values.cat.categories)) > 2:
        raise InputError(
            f"The outcome must be a measurement or have two classes, and {variable} has {len(classes):,}: "
            f"{listing(classes)}. If some stand for a missing value, declare them with ",
            Option("missing"),
            ".",
        )
    return values.cat.codes.to_numpy(float), classes


def _distances(predictors: "pd.DataFrame") -> Floats:
    """Medians are taken within each category, so that a whole group is never far."""
    is_level = {n: c.dtype == "category" or c.isin([0, 1]).all() for n, c in predictors.items()}
    distances = np.zeros(len(predictors))
    for name in (name for name in predictors if not is_level[name]):
        deviations = predictors[name] - predictors[name].median()
        for category in filter(is_level.get, predictors):
            deviations -= deviations.groupby(predictors[category], observed=True).transform("median")
        own = near = deviations.to_numpy()
        for _ in range(3):  # a far cluster shifts and widens even the medians, until it is trimmed off
            scaled = np.abs(own - np.median(near)) / robust_sd(near - np.median(near))
            near = own[scaled <= max(TRIMMED, np.median(scaled))]
        distances = np.maximum(distances, scaled)
    return distances


def _expanded(formula: Formula, frame: "pd.DataFrame") -> tuple[list[Term], Floats]:
    """Each category becomes an indicator for each of its levels but the first."""
    levels = {name: list(c.cat.categories) for name, c in frame.items() if c.dtype == "category"}
    for name, own in levels.items():
        if len(own) > MOST_TERMS:
            raise InputError(
                f"{formula.predictors[name]} has {len(own):,} different labels, and the model can have "
                f"{MOST_TERMS} terms. Leave it out, or group its labels."
            )
    numbered = frame.assign(**{n: frame[n].cat.rename_categories(range(len(levels[n]))) for n in levels})
    try:
        parsed = Terms(formula.terms)
        sizes = [np.prod([len(levels.get(f.expr, "..")) - 1.0 for f in term.factors]) for term in parsed]
        if sum(sizes) > MOST_TERMS:
            raise InputError(f"The model has over {MOST_TERMS} terms. Leave some out.")
        matrix = parsed.get_model_matrix(numbered, output="numpy", context={})
    except FormulaicError as error:
        raise InputError(f"The model's operators or brackets are out of place. {GRAMMAR}") from error

    def term(name: str) -> Term:
        names, titles = [], []
        for key, contrast, level in re.findall(r"(x\d+)(?:\[(T\.)?(\d+)\])?", name):
            variable, label = formula.predictors[key], levels[key][int(level)] if level else ""
            versus = f" vs {levels[key][0]}" if contrast else ""
            names.append(f"{variable}[{contrast}{label}]" if level else str(variable))
            titles.append(f"{variable.column} ({label}{versus})" if level else str(variable))
        return Term(":".join(names) or INTERCEPT, " × ".join(titles) or INTERCEPT)

    if not (terms := list(map(term, matrix.model_spec.column_names))):
        raise InputError(f"The model has no terms. {GRAMMAR}")
    return terms, np.array(matrix, float, order="F")


def _standardise(matrix: Floats, is_indicator: Bools, *, has_intercept: bool) -> Floats:
    """Change the matrix in place, and give the way back for its coefficients."""
    to_units = np.eye(matrix.shape[1])
    for term in np.flatnonzero(~is_indicator):
        centre = np.median(matrix[:, term]) if has_intercept else 0
        matrix[:, term] -= centre
        matrix[:, term] /= (scale := robust_sd(matrix[:, term]))
        to_units[term, term] /= scale
        to_units[0, term] -= centre / scale
    return to_units
