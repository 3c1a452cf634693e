"""What the flagged rows do to a model's effects and to each group, in words and small tables."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np

from farout.effects.groups import group_impacts
from farout.messages import Message, Option, worded
from farout.report import phrases
from farout.result import Result
from farout.scoring.displays import Section
from farout.wording import count, figure, listing

if TYPE_CHECKING:
    from farout.effects.comparison import Comparison
    from farout.effects.regression import Estimate

IN_A_PARAGRAPH = 10  # effects
STRAYS = 0.05  # the share of rows with a third value below which two classes were probably meant
_LINEAR = (
    "least squares, with t intervals",
    "an MM-estimate (Yohai, 1987) with the bisquare loss at 90% efficiency",
)
_LOGISTIC = (
    "logistic regression, with Wald intervals",
    "the estimate of Bianco and Yohai (1996) with the loss of Croux and Haesbroeck (2003)",
)


def sections(result: Result, most: int | None) -> Iterator[Section]:
    if result.spec.by and (groups := _groups(result, most)).rows:
        yield groups
    if not (comparison := result.comparison):
        return
    effects = comparison.effects[comparison.regression.first :]
    shown = sorted(effects, key=lambda effect: effect.term not in comparison.changes_by_term)[:most]
    without = [f"Without {comparison.flagged_rows:,} flagged"] if comparison.flagged_rows else []
    rows = [["Term", "All rows", *without, "Robust"]]
    for effect in (effect for effect in effects if effect in shown):
        fits = effect[1:] if without else (effect.all, effect.robust)
        rows.append([comparison.titles[effect.term], *(figure(fit.estimate, 3) for fit in fits)])
        rows.append(["  95% interval", *map(_span, fits)])
    title = f"{result.spec.model} · {_scale(comparison)} in {count(comparison.rows, 'row')}"
    more = len(effects) - len(shown)
    yield Section(title, rows, f"… and {count(more, 'more term')}." if more else "")
    yield Section(" ".join([comparison.conclusion, *_influence(comparison), *notes(result, comparison)]))


def notes(result: Result, comparison: "Comparison") -> list[str]:
    design, hits = comparison.regression.design, result.hits
    places = [place for place, name in enumerate(result.columns) if name in design.columns]
    hits = hits[np.isin(hits.columns, places) & np.isin(hits.rows, design.rows)]
    found, declare = list(comparison.notes), Option("missing")
    if codes := phrases.distinct_values(result, hits[result.are_codes(hits)]):
        taken = f"The fit to all rows takes a code for a missing value ({codes}) as a number; "
        found.append(Message(taken, declare, " makes it a gap."))
    for first, rows in result.placeholders:  # these flag no row, so no fit is without them
        if first.column in design.columns and np.isin(rows, design.rows).any():
            taken = f"Every fit takes {first.column}'s code for a missing value as a number; "
            found.append(
                Message(taken, Option("missing", f"{first.column}={phrases.code(first)}"), " makes it a gap.")
            )
    sizes = np.sort(np.unique(design.outcome, return_counts=True)[1])
    if 0 < (others := int(sizes[:-2].sum())) < min(STRAYS * comparison.rows, sizes[-2]):
        nearly = f"{design.columns[0]} has two values in all but {count(others, 'row')}. "
        found.append(Message(nearly, "For logistic fits, make the rest gaps with ", declare, "."))
    return [worded(note, result.wording) for note in found]


def methods(result: Result) -> Iterator[str]:
    """The model's sentences in the methods paragraph of a paper."""
    if not (comparison := result.comparison):
        return
    ordinary, robust = _LOGISTIC if comparison.regression.design.classes else _LINEAR
    yield (
        f"We fitted {result.spec.model} by {ordinary}, to all {count(comparison.rows, 'complete row')} and "
        f"again without the {comparison.flagged_rows:,} flagged."
    )
    yield f"The robust fit was {robust}, in which rows far out in a predictor had less weight."
    each = [
        f"{comparison.titles[effect.term]}, {listing([_interval(fit) for fit in effect[1:]])}"
        for effect in comparison.effects[comparison.regression.first :]
    ]
    each[IN_A_PARAGRAPH:] = [count(len(each) - IN_A_PARAGRAPH, "more term")] if each[IN_A_PARAGRAPH:] else []
    yield f"In that order, the {_scale(comparison)} (95% interval) were: {'; '.join(each)}."
    yield comparison.conclusion
    yield from _influence(comparison)


def _groups(result: Result, most: int | None) -> Section:
    """The model's outcome, then the columns with findings. In each, the groups with a flagged row lead."""
    outcome = result.comparison.regression.design.columns[:1] if result.comparison else ()
    columns = [name for name in dict.fromkeys([*outcome, *result.counts]) if name in result.measured]
    impacts = (
        of
        for name in columns
        for of in group_impacts(name, result.corrected(name), result.groups, result.flagged, ranked=True)
    )
    rows = [["Column", " / ".join(result.spec.by), "Rows", "Flagged", "Mean → without", "SD → without"]]
    for of in islice(impacts, most):
        group = " / ".join(label or "(blank)" for label in of.group)
        moments = phrases.change(of.mean, of.mean_without), phrases.change(of.sd, of.sd_without)
        rows.append([of.column, group, f"{of.count:,}", f"{of.flagged:,}", *moments])
    if not next(impacts, None):
        return Section("", rows if rows[1:] else ())
    return Section("", rows, "… and more.", Message("… and more; ", Option("format", "json"), " lists them."))


def _scale(comparison: "Comparison") -> str:
    classes = comparison.regression.design.classes
    return f"effects on the log-odds of {classes[1]} vs {classes[0]}" if classes else "effects"


def _influence(comparison: "Comparison") -> Iterator[str]:
    if influence := comparison.influence:
        term, rows, without = influence
        names = listing([str(row) for row in rows])
        who, them = (f"Rows {names} move", "them") if rows[1:] else (f"Row {names} moves", "that row")
        title = comparison.titles[term]
        yield f"{who} the effect of {title} most: without {them} it is {_interval(without)}."


def _interval(of: "Estimate") -> str:
    if math.isnan(of.low):
        return "undetermined" if math.isnan(of.estimate) else figure(of.estimate, 3)
    return f"{figure(of.estimate, 3)} ({_span(of)})"


def _span(of: "Estimate") -> str:
    return "-" if math.isnan(of.low) else f"{figure(of.low, 3)} to {figure(of.high, 3)}"
