"""The three fits side by side, and what they say of the conclusion."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools
from farout.effects.design import INTERCEPT
from farout.effects.regression import Estimate, Regression
from farout.wording import count, figure, listing

ROBUSTLY = "by the robust fit"
MATERIAL = 0.25  # the share by which an estimate must move to count as another size
EXPLAINED = 1 / 3  # the share of a change that some rows must account for
MOST_TRIED = 3  # effects whose influential rows are sought


class Effect(NamedTuple):
    term: str
    all: Estimate
    without: Estimate  # the flagged rows
    robust: Estimate


class Influence(NamedTuple):
    term: str
    rows: list[int]  # from 1, the strongest first
    without: Estimate  # these rows


@dataclass(frozen=True, eq=False)
class Comparison:
    regression: Regression
    flagged: Bools  # for each row of the table

    @cached_property
    def effects(self) -> list[Effect]:
        """A collinear term comes last, with no estimates."""
        fits, design = self.regression, self.regression.design
        without = fits.on(self._kept) if self.flagged_rows else fits.all
        fitted = map(Effect, (term.name for term in design.terms), fits.all, without, fits.robust)
        return [*fitted, *(Effect(term.name, *[Estimate()] * 3) for term in design.collinear)]

    @cached_property
    def titles(self) -> dict[str, str]:
        """Each term as people read it."""
        return dict([*self.regression.design.terms, *self.regression.design.collinear])

    @cached_property
    def _kept(self) -> Bools:
        return ~self.flagged[self.regression.design.rows]

    @property
    def rows(self) -> int:
        return len(self._kept)

    @property
    def flagged_rows(self) -> int:
        """Among the model's rows."""
        return int(np.count_nonzero(~self._kept))

    @cached_property
    def _judged(self) -> list[Effect]:
        """The intercept is no conclusion, unless it is all that there is."""
        return self.effects[self.regression.first : len(self.regression.design.terms)]

    @cached_property
    def _alternatives(self) -> dict[str, list[Estimate]]:
        """The estimates that those on all rows are compared with, under the words that name them."""
        without = f"without the flagged {'row' if self.flagged_rows == 1 else 'rows'}"
        unflagged = {without: [effect.without for effect in self._judged]} if self.flagged_rows else {}
        return unflagged | {ROBUSTLY: [effect.robust for effect in self._judged]}

    @cached_property
    def changes_by_term(self) -> dict[str, str]:
        """How each effect that changes does so, the greatest change first."""
        changes = {}
        for place, effect in sorted(enumerate(self._judged), key=lambda each: -_upheaval(each[1])):
            told = [
                f"{change} {way}"
                for way, fits in self._alternatives.items()
                if (change := _change(effect.all, fits[place], is_less_precise=way == ROBUSTLY))
            ]
            if told:
                changes[effect.term] = f"{_described(effect.all)} on all rows, but {' and '.join(told)}"
        return changes

    @property
    def changes(self) -> bool:
        return bool(self.changes_by_term)

    @property
    def conclusion(self) -> str:
        if self.changes_by_term:
            first, *others = self.changes_by_term
            more = f"; it changes for {listing([self.titles[t] for t in others], 3)} too" if others else ""
            how = self.changes_by_term[first]
            return f"The conclusion changes: the effect of {self.titles[first]} is {how}{more}."
        if all(math.isnan(effect.all.estimate) for effect in self._judged):
            return "There is no conclusion to compare: no effect has an estimate."
        ways = [
            way for way, fits in self._alternatives.items() if any(not math.isnan(fit.low) for fit in fits)
        ]
        if not ways:
            return "There is no other fit to compare the conclusion with."
        same = "no effect changes in sign, in significance or much in size"
        return f"The conclusion holds: {listing(ways)}, {same}."

    @cached_property
    def influence(self) -> Influence | None:
        """On the greatest change that a few rows explain. If no effect changes, on the first."""
        terms = [effect.term for effect in self.effects]
        if not self.changes:
            return self._influence_on(self.regression.first)
        for place in map(terms.index, islice(self.changes_by_term, MOST_TRIED)):
            found = self._influence_on(place)
            if found and _explains(found.without, self.effects[place]):
                return found
        return None

    def _influence_on(self, place: int) -> Influence | None:
        effect, fits = self.effects[place], self.regression
        if math.isnan(effect.all.estimate) or not len(rows := fits.influential(place)):
            return None
        return Influence(
            effect.term, (fits.design.rows[rows] + 1).tolist(), fits.on(fits.all_but(rows))[place]
        )

    @property
    def notes(self) -> Iterator[str]:
        design = self.regression.design
        if gaps := len(self.flagged) - self.rows:
            yield f"The model leaves out {count(gaps, 'row')} with a missing or unreadable value."
        if design.collinear:
            yield f"Left out as collinear with earlier terms: {listing([t.title for t in design.collinear])}."
        fitted = [effect for effect in self.effects[: len(design.terms)] if effect.term != INTERCEPT]
        if lacking := [self.titles[e.term] for e in fitted if any(math.isnan(fit[0]) for fit in e[1:])]:
            separated = "the classes are separated, or " if design.classes else ""
            yield f"A fit has no estimate for {listing(lacking)}: {separated}too few rows are left."
        if not design.classes and math.isnan(self.effects[0].robust.low):
            yield "Most rows lie exactly on the robust fit, so it has no intervals and is not compared."


def _distance(fit: Estimate, other: Estimate) -> float:
    """From the first estimate to the other, in half-widths of its interval; 0 if that is unknown."""
    margin, shift = fit.high - fit.estimate, abs(other.estimate - fit.estimate)
    return shift / margin if margin > 0 and shift > 0 else 0.0


def _explains(refit: Estimate, effect: Effect) -> bool:
    """Whether a refit goes a good part of the way from the fit to all rows to one of the others."""
    moved, *changes = (fit.estimate - effect.all.estimate for fit in (refit, effect.without, effect.robust))
    return any(change and moved / change > EXPLAINED for change in changes)


def _upheaval(effect: Effect) -> float:
    return max(_distance(effect.without, effect.all), _distance(effect.robust, effect.all))


def _sign(of: Estimate) -> int:
    """0 if the interval includes 0."""
    return (of.low > 0) - (of.high < 0)


def _described(of: Estimate) -> str:
    if math.isnan(of.estimate):
        return "undetermined"
    return f"{('negative', 'not significant', 'positive')[_sign(of) + 1]} ({figure(of.estimate, 3)})"


def _change(before: Estimate, after: Estimate, *, is_less_precise: bool = False) -> str:
    """How an effect reads after, if it reads otherwise. A fit that is less precise by design may lose
    significance with much the same estimate, which is no change."""
    if math.isnan(before.low) or math.isnan(after.low):
        is_lost = not is_less_precise and math.isnan(after.estimate) and _sign(before)
        return _described(after) if is_lost or (math.isnan(before.estimate) and _sign(after)) else ""
    shift = abs(after.estimate - before.estimate)
    is_material = shift > MATERIAL * min(abs(before.estimate), abs(after.estimate))
    is_beyond = is_material and not after.low <= before.estimate <= after.high
    if _sign(before) != _sign(after):
        return _described(after) if is_beyond or _sign(after) or not is_less_precise else ""
    size = "larger" if abs(after.estimate) > abs(before.estimate) else "smaller"
    return f"{size} ({figure(after.estimate, 3)})" if is_beyond and _sign(after) else ""
