"""Which column makes a row unusual, and how to say so."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.findings import Finding
from farout.methods.rowwise.ellipsoid import MOST_COLUMNS, Ellipsoid, robust_ellipsoid
from farout.methods.rowwise.scaling import Scaling, sample
from farout.wording import number, numbers_apart

KIND = "row"
REFERENCE = 512  # rows that are drawn to compare flagged rows with
ORDINARY = 0.8  # the share of them, with the lowest scores, that is kept
RELATED = 0.25  # the least squared correlation at which one column is evidence against another
OUTER_ONE_IN = 20  # "most" values leaves out one in this many at each end
RIDGE = 0.01  # the variance added where there are as many rows as columns


def ordinary_rows(stack: Floats, scores: Floats) -> Floats:
    """A sample of each table's rows with lower scores, the lowest first."""
    drawn = sample(scores.shape[1], REFERENCE, seed=0)
    lower = drawn[np.argsort(scores[:, drawn], kind="stable")[:, : max(int(ORDINARY * len(drawn)), 2)]]
    return stack[np.arange(len(stack))[:, None], lower]


class OrdinaryRows:
    """What one table's unusual rows are compared with. A wide table is taken in sets of columns."""

    def __init__(self, ordinary: Floats, names: Sequence[str], scaling: Scaling) -> None:
        sets = blocks(len(scaling.columns), MOST_COLUMNS)
        self.comparisons = [_Comparison(ordinary, names, scaling.part(slice(None), own)) for own in sets]

    def explain(self, rows: Floats) -> list[Finding]:
        cases = (comparison.blame(rows) for comparison in self.comparisons)
        return [max(candidates, key=itemgetter(0))[1] for candidates in zip(*cases, strict=True)]


class _Comparison:
    """The ranges and correlations of some columns in the ordinary rows."""

    def __init__(self, ordinary: Floats, names: Sequence[str], scaling: Scaling) -> None:
        self.names, self.scaling = [names[column] for column in scaling.columns], scaling
        scaled = scaling(ordinary[None])
        known = (~np.isnan(scaled[0])).sum(axis=0)
        if known.min() < len(ordinary):
            ranks = np.arange(len(ordinary), dtype=np.float64)[None]
            scaled = robust_ellipsoid(scaled, scaling.step, ranks).filled(scaled)
        ordered = np.sort(ordinary[:, scaling.columns], axis=0)  # gaps come last
        outer = known // OUTER_ONE_IN
        ends = np.take_along_axis(ordered, np.array([outer, known - 1 - outer]), axis=0)
        self.low, self.high = np.where(known > 0, ends, scaling.centre)
        # The fewer rows there are for each column, the less the correlations are trusted.
        ridge = RIDGE * len(known) / len(ordinary) + scaling.step[0] ** 2 / 12
        self.ellipsoid = Ellipsoid.around(scaled[0], ridge)
        root, whitener = self.ellipsoid.root, self.ellipsoid.whitener
        self.mean, self.sd = self.ellipsoid.centre, np.linalg.norm(root, axis=1)
        self.correlation = root @ root.T / np.outer(self.sd, self.sd)
        self.precision = whitener @ whitener.T

    def blame(self, rows: Floats) -> list[tuple[float, Finding]]:
        """For each row, how surprising its most surprising column is, and the finding that names it."""
        scaled = self.scaling(rows[None])[0]
        gaps = np.isnan(scaled)
        residuals = self.ellipsoid.filled(scaled) - self.mean
        # Each value's residual, in standard deviations, from its regression on the other columns.
        given_others = residuals @ self.precision / np.sqrt(self.precision.diagonal())
        # Two columns that disagree are about equally surprising; the one farther out is the likelier slip.
        blame = np.where(gaps, -1, np.abs(given_others) + np.abs(scaled))
        culprits = blame.argmax(axis=1)
        each = np.arange(len(rows))
        direction = np.sign(given_others[each, culprits])
        partners, disagree = self._partners(scaled, culprits, direction)

        values = rows[:, self.scaling.columns]
        usual = ((self.low <= values) & (values <= self.high))[each, culprits]
        paired = (partners != culprits) & (usual | disagree)
        slopes = self.correlation[culprits, partners] * self.sd[culprits] / self.sd[partners]
        predicted = self.mean[0, culprits] + slopes * (scaled - self.mean)[each, partners]
        # A value that is far out by itself is set against its column's median.
        expected = self.scaling.centre[0, culprits] + self.scaling.spread[0, culprits] * paired * predicted
        blames = []
        for place, (row, culprit, partner) in enumerate(zip(values, culprits, partners, strict=True)):
            if paired[place]:
                reason = self._pair_reason(row, culprit, partner, direction[place] > 0)
            else:
                reason = self._lone_reason(row[culprit], culprit)
            why = Finding.of(self.names[culprit], float(row[culprit]), reason, KIND, float(expected[place]))
            blames.append(why._replace(evidence=(self.names[partner],)) if paired[place] else why)
        return list(zip(blame[each, culprits].tolist(), blames, strict=True))

    def _partners(self, scaled: Floats, culprits: Ints, direction: Floats) -> tuple[Ints, Bools]:
        """For each culprit, the column that best shows it to be wrong, and whether the two disagree.

        A good partner is closely correlated, and predicts a value on the other side. They disagree if the
        culprit is more surprising beside it than alone. A culprit with no partner is given as its own.
        """
        each = np.arange(len(scaled))
        standard = (scaled - self.mean) / self.sd
        related = self.correlation[culprits]
        against = -direction[:, None] * related * standard
        merit = np.nan_to_num((np.maximum(against, 0) + 1) * related**2, nan=-2)
        merit[each, culprits] = -1
        partners = merit.argmax(axis=1)
        alone, closeness = direction * standard[each, culprits], related[each, partners] ** 2
        beside = (alone + against[each, partners]) / np.sqrt(np.maximum(1 - closeness, 1e-12))
        return partners, (closeness > RELATED) & (beside > np.abs(alone))

    def _pair_reason(self, row: Floats, culprit: int, partner: int, high: bool) -> str:
        first, second = (f"{self.names[column]} {number(row[column])}" for column in (culprit, partner))
        return f"{first} is {'high' if high else 'low'} for {second}"

    def _lone_reason(self, value: float, column: int) -> str:
        low, high = self.low[column], self.high[column]
        shown, start, end = numbers_apart(value, low, high)
        if low <= value <= high:
            return f"{self.names[column]} {shown} has few values near it"
        usual = f"most are {start}" if low == high else f"most are {start} to {end}"
        return f"{self.names[column]} {shown} is {'high' if value > high else 'low'}; {usual}"
