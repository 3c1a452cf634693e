"""What a cell may be predicted from: other columns, plain or logged; and its groups."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.scan.error_model import Marginal
from farout.stats.spread import asinh

GROUPED = 0.3  # with this correlation between values and their groups' medians, the groups are evidence
FEWEST_IN_GROUP = 5
RARE = 0.02  # zeros and negative values up to this share don't keep a column from the log scale
NORMAL_90 = 1.645  # standard deviations within which 90% of normal values lie
CAP = 4  # standard deviations; no farther value has more say in choosing terms


@dataclass(frozen=True)
class Rows:
    """Some rows. The arrays have a line for each column, and NaN for a gap."""

    values: Floats
    labels: Ints  # a line for each category

    def __len__(self) -> int:
        return int(self.values.shape[1])

    def __getitem__(self, which: Ints | slice) -> "Rows":
        return Rows(*(lines[:, which] for lines in vars(self).values()))

    def replacing(self, columns: Ints, places: Ints, new: Floats | float = np.nan) -> "Rows":
        """With new values in these cells, or gaps."""
        values = self.values.copy()
        values[columns, places] = new
        return Rows(values, self.labels)


class Scale(NamedTuple):
    """Standard units, of the values themselves or of their logarithms."""

    knee: float  # 0 for the plain scale. The other is asinh(value / knee), which takes zeros and signs
    centre: float = 0
    spread: float = 1

    @classmethod
    def both(cls, column: Marginal) -> tuple["Scale", "Scale"]:
        ordered = column.ordered
        sizes, rare = np.sort(np.abs(ordered[ordered != 0])), int(RARE * len(ordered))
        if ordered[rare] > 0:
            knee = ordered[rare] / 20  # low enough that a tenth of the smallest is still on the log scale
        else:
            knee = sizes[len(sizes) // (10 if ordered[rare] == 0 else 2)]
        return cls(0)._standard(ordered), cls(float(knee))._standard(ordered)

    def _standard(self, ordered: Floats) -> "Scale":
        values = self.forward(ordered)
        centre = values[len(values) // 2]
        distances = np.sort(np.abs(values - centre))
        spread = distances[len(values) * 9 // 10] / NORMAL_90 or distances.mean() or 1
        return Scale(self.knee, float(centre), float(spread))

    def forward(self, values: Floats) -> Floats:
        return ((asinh(values / self.knee) if self.knee else values) - self.centre) / self.spread

    def back(self, standard: Floats) -> Floats:
        values = standard * self.spread + self.centre
        return np.sinh(values.clip(-200, 200)) * self.knee if self.knee else values

    def slope(self, values: Floats) -> Floats:
        """Of `forward`: it turns a density in standard units into one in the column's own."""
        return 1 / (self.spread * (np.hypot(values, self.knee) if self.knee else np.ones_like(values)))


class Term(NamedTuple):
    kind: Literal["value", "median"]
    column: int  # the one that it takes numbers from
    scale: int = 0  # plain or log
    category: int = -1

    def serves(self, target: int) -> bool:
        """A column is predicted from its own medians, and from the others' values."""
        return (self.column == target) == (self.kind == "median")


@dataclass(frozen=True)
class Terms:
    scales: Sequence[tuple[Scale, Scale]]  # of each column
    medians: dict[tuple[int, int], Floats]  # by category and column: each level's, and a last NaN

    @classmethod
    def of(cls, rows: Rows, columns: Sequence[Marginal]) -> "Terms":
        scales = [Scale.both(column) for column in columns]
        sizes = [np.bincount(labels) for labels in rows.labels]
        medians = {}
        for column, (values, (_, log)) in enumerate(zip(rows.values, scales, strict=True)):
            own = log.forward(values)
            order = np.argsort(values)[: len(columns[column].ordered)]
            for category, labels in enumerate(rows.labels):
                if len(sizes[category]) > 1:
                    found = _medians(values[order], labels[order], len(sizes[category]))
                    if _correlation(own, log.forward(found)[labels]) > GROUPED:
                        medians[category, column] = found
        return cls(scales, medians)

    def all(self) -> list[Term]:
        plain = [Term("value", column) for column in range(len(self.scales))]
        plain += [Term("median", column, category=category) for category, column in self.medians]
        return [term._replace(scale=scale) for term in plain for scale in (0, 1)]

    def matrix(self, rows: Rows, terms: Sequence[Term]) -> Floats:
        """A line for each term, in standard units."""
        matrix = np.empty((len(terms), len(rows)))
        for line, (kind, column, scale, category) in zip(matrix, terms, strict=True):
            forward = self.scales[column][scale].forward
            if kind == "median":
                line[:] = forward(self.medians[category, column]).take(rows.labels[category], mode="clip")
            else:
                line[:] = forward(rows.values[column])
        return matrix

    def distance(self, column: int, values: Floats) -> Floats:
        """From the column's centre, on the scale where that is nearer; 0 for a gap."""
        plain, log = (np.abs(scale.forward(values)) for scale in self.scales[column])
        return np.nan_to_num(np.minimum(plain, log))


def _medians(rising: Floats, labels: Ints, levels: int) -> Floats:
    sizes = np.bincount(labels, minlength=levels + 1)
    grouped = rising[np.argsort(labels.astype(np.min_scalar_type(levels)), kind="stable")]
    middles = np.minimum(np.cumsum(sizes) - (sizes + 1) // 2, len(grouped) - 1)
    return np.where(sizes >= FEWEST_IN_GROUP, grouped[middles], np.nan)


def _correlation(first: Floats, second: Floats) -> float:
    known = ~np.isnan(first + second)
    if not known.any():
        return 0
    first, second = (capped - capped.mean() for capped in np.array([first, second])[:, known].clip(-CAP, CAP))
    return float(first @ second / (np.sqrt((first @ first) * (second @ second)) or np.inf))
