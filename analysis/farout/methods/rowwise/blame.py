"""Which column makes a row unusual, and how to say so."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks
from farout.findings import Finding
from farout.methods.rowwise.ellipsoid import Ellipsoid
from farout.methods.rowwise.robust_covariance import PANEL, RobustCovariance
from farout.methods.rowwise.scaling import Scaling, sample
from farout.wording import number, numbers_apart

KIND = "row"
REFERENCE = 512  # rows, of which
ORDINARY = 0.8  # the share with the lowest scores counts as ordinary
NEIGHBOURS = 16  # how many of them, the nearest, say what to expect of a row
CAP = 3  # spreads
RELATED = 0.25  # the least squared correlation at which one column is evidence against another
OUTER_ONE_IN = 20  # values at each end are not among "most"
RIDGE = 0.01  # with as many rows as columns
ROWS_AT_ONCE = 2048


def ordinary_rows(stack: Floats, scores: Floats) -> Floats:
    """A sample of each table's rows with lower scores, the lowest first."""
    drawn = sample(scores.shape[1], REFERENCE, seed=0)
    lower = drawn[np.argsort(scores[:, drawn], kind="stable")[:, : max(int(ORDINARY * len(drawn)), 2)]]
    return stack[np.arange(len(stack))[:, None], lower]


class OrdinaryRows:
    """What one table's unusual rows are compared with."""

    def __init__(self, ordinary: Floats, names: Sequence[str], scaling: Scaling) -> None:
        parts = blocks(len(scaling.columns), PANEL)
        self.panels = [_Panel(ordinary, names, scaling.part(slice(None), part)) for part in parts]

    def explain(self, rows: Floats) -> list[Finding]:
        return [
            max(candidates, key=itemgetter(0))[1]
            for block in blocks(len(rows), ROWS_AT_ONCE)
            for candidates in zip(*(panel.blame(rows[block]) for panel in self.panels), strict=True)
        ]


class _Panel:
    """Some columns of the ordinary rows. A row's nearest ones allow for clusters and curves, and the
    covariance of what they leave unexplained allows for correlations."""

    def __init__(self, ordinary: Floats, names: Sequence[str], scaling: Scaling) -> None:
        self.names, self.scaling = [names[column] for column in scaling.columns], scaling
        self.rows, step = scaling(ordinary[None])[0], scaling.step[0]
        self.neighbours = min(NEIGHBOURS, len(self.rows))
        known = (~np.isnan(self.rows)).sum(axis=0)
        if known.min() < len(self.rows):
            stack, places = self.rows[None], np.arange(len(self.rows), dtype=np.float64)[None]
            self.rows = RobustCovariance.around_core(stack, scaling.step, places).filled(stack)[0]
        ordered = np.sort(ordinary[:, scaling.columns], axis=0)  # gaps come last
        outer = known // OUTER_ONE_IN
        ends = np.take_along_axis(ordered, np.array([outer, known - 1 - outer]), axis=0)
        self.low, self.high = np.where(known > 0, ends, scaling.centre)
        # Few rows a column can't show correlations, so the fewer there are the less they are trusted.
        ridge = RIDGE * self.rows.shape[1] / len(self.rows) + step**2 / 12
        self.unexplained = Ellipsoid.around(self.rows - self._neighbours_mean(self.rows), ridge)
        self.precision = self.unexplained.whitener @ self.unexplained.whitener.T
        overall = Ellipsoid.around(self.rows, ridge)
        self.mean, self.sd = overall.centre, np.linalg.norm(overall.root, axis=1)
        self.correlation = overall.root @ overall.root.T / np.outer(self.sd, self.sd)

    def _neighbours_mean(self, scaled: Floats) -> Floats:
        """The mean of the ordinary rows that are nearest to each row."""
        known = ~np.isnan(scaled)
        # Capped, so that a wild value doesn't choose the rows that it is compared with.
        capped = np.clip(np.nan_to_num(scaled), -CAP, CAP)
        distances = known @ np.square(self.rows).T - 2 * capped @ self.rows.T
        nearest = np.argpartition(distances, self.neighbours - 1, axis=1)[:, : self.neighbours]
        mean: Floats = self.rows[nearest].mean(axis=1)
        return mean

    def blame(self, rows: Floats) -> list[tuple[float, Finding]]:
        """For each row, how strong the case against its culprit is, and that case."""
        scaled = self.scaling(rows[None])[0]
        gaps = np.isnan(scaled)
        residuals = self.unexplained.filled(scaled - self._neighbours_mean(scaled))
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
        """The column most closely related to each culprit that points most clearly the other way (itself,
        if the row has no other), and whether it makes the culprit more surprising than it is alone."""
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
