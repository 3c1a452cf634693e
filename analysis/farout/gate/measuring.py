"""What a table's columns are like. A profile and the table that it judges are measured by the same code."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from farout.arrays import Floats, Ints, blocks, count_codes
from farout.gate.shares import percent
from farout.spec import Holds, Spec
from farout.stats.repeats import WORD, row_hashes, text_hashes
from farout.stats.windows import uneven_places
from farout.table import Table, buffers, shapes
from farout.table.columns import fold_label, label_folding
from farout.table.groups import Groups
from farout.table.missing import MISSING, is_missing
from farout.table.numerals import NO_ROWS, Reading
from farout.table.shapes import Kind
from farout.wording import listing

SAMPLE = 10_000  # rows, for all that is not counted exactly
LAGS = 12  # the most rows apart that are compared, as so many series may be interleaved
WANDERING = 0.4  # a correlation between nearby rows, above which one file shows only a stretch of a series
PLACES = range(-6, 13)  # the decimal places that are told apart
UNROUNDED = 1e12  # a value with this many steps was never rounded, whatever its size
FEWEST_ROUNDED, MOST_ROUNDED = 10, 200  # different values, from which the rounding is measured


@dataclass(frozen=True)
class Fingerprints:
    """Reads text and dates as numbers that are equal where the cells are, which takes little room.

    Gaps are NaN. With `dates`, a cell that is no date is unreadable.
    """

    missing: tuple[str, ...] = ()
    dates: bool = False

    def read(self, cells: pa.Array) -> Reading:
        if pa.types.is_timestamp(cells.type):
            return Reading(buffers.floats(cells.cast(pa.int64()).cast(pa.float64(), safe=False)))
        cells = buffers.as_text(cells)
        values = _fingerprints(cells)
        short = np.flatnonzero(np.diff(buffers.parts(cells)[0]) <= self._longest_gap)
        values[short[np.isin(values[short], self._gaps)]] = np.nan
        if not self.dates:
            return Reading(values)
        odd: list[Ints] = [NO_ROWS]
        for shape, rows in shapes.rows_by_shape(cells):
            if (kind := shapes.kind(shape)) is not Kind.DATE:
                odd.append(NO_ROWS if kind is Kind.MISSING else rows[~np.isnan(values[rows])])
                values[rows] = np.nan
        return Reading(values, np.sort(np.concatenate(odd)))

    @cached_property
    def _longest_gap(self) -> int:
        return max(WORD, *(len(text.encode(errors="replace")) for text in (*MISSING, *self.missing)))

    @cached_property
    def _gaps(self) -> Floats:
        texts = [*MISSING, *self.missing, "NaN", "NaT", *(" " * width for width in range(WORD))]
        cases = (str, str.lower, str.upper, str.title)
        return _fingerprints(buffers.strings([case(text) for text in texts for case in cases]))


def _fingerprints(cells: pa.Array) -> Floats:
    hashes = text_hashes(*buffers.parts(cells))
    return (hashes >> np.uint64(2)).view(np.float64)  # without its two highest bits, a float is finite


class Column:
    """A column, read as what it should hold. Labels count as their codes."""

    def __init__(self, table: Table, name: str, holds: Holds | None, rows: Ints | slice) -> None:
        self.table, self.name, self.holds, self._rows = table, name, holds, rows
        self.unreadable: Mapping[int, str] = {}
        self.values: NDArray[Any]
        if holds == "labels":
            labels = table.labels(name)
            self.values, self._names = labels.codes, labels.names
            codes = set(map(fold_label, table.survey.codes[table.place(name)]))
            self._is_gap = np.array(
                [is_missing(text) or bool(codes and fold_label(text) in codes) for text in self._names], bool
            )
            self._counts = count_codes(self.values, len(self._names))
            self._counts[self._is_gap] = 0
            self.filled = int(self._counts.sum())
        else:
            read = (
                table.numbers(name)
                if holds == "numbers"
                else table.read(name, _as_fingerprints(table, name, holds))
            )
            self.values, self.unreadable = read.values, read.unreadable
            gaps = sum(int(np.count_nonzero(np.isnan(self.values[block]))) for block in blocks(table.rows))
            self.filled = table.rows - gaps  # with a cell that could be read
        self.blank = table.rows - self.filled - len(self.unreadable)

    @cached_property
    def sample(self) -> Floats:
        """Some of the values, in the order of the file."""
        values = self.values[self._rows]
        kept: Floats = values[~self._is_gap[values] if self.holds == "labels" else np.isfinite(values)]
        return kept

    @cached_property
    def distinct(self) -> tuple[Floats, Floats]:
        """The sample's values, and the share of each."""
        values, counts = np.unique(self.sample, return_counts=True)
        return values, counts / max(len(self.sample), 1)

    @property
    def commonest(self) -> float:
        """The share of the commonest value."""
        return float(self.distinct[1].max(initial=0))

    @property
    def commonest_value(self) -> float | str | None:
        value = self.distinct[0][self.distinct[1].argmax()]
        if self.holds == "labels":
            return str(self._names[value])
        return float(value) if self.holds == "numbers" else None

    @cached_property
    def labels(self) -> dict[str, float]:
        """The share of each label or number, the commonest first."""
        if self.holds == "labels":
            order = np.argsort(-self._counts, kind="stable")[: np.count_nonzero(self._counts)].tolist()
            return {self._names[code]: int(self._counts[code]) / self.filled for code in order}
        values, shares = self.distinct
        return {f"{values[i] + 0:.12g}": float(shares[i]) for i in np.argsort(-shares, kind="stable")}

    @property
    def repeated(self) -> float:
        """The share of the values that repeat an earlier one."""
        repeats = _repeats([self.values], self.table.rows) - max(self.table.rows - self.filled - 1, 0)
        return repeats / max(self.filled, 1)

    @cached_property
    def nonzero(self) -> Floats:
        """Sorted. Zeros are left out since no change of unit moves them."""
        return np.sort(self.sample[self.sample != 0])

    @property
    def zero(self) -> float:
        return 1 - len(self.nonzero) / len(self.sample) if len(self.sample) else 0.0

    @cached_property
    def decimals(self) -> float | None:
        """The mean number of decimal places of the different values; -2 for whole hundreds."""
        values = self.distinct[0][self.distinct[0] != 0]
        if len(values) < FEWEST_ROUNDED:
            return None
        some = values[:: len(values) // MOST_ROUNDED + 1, None].clip(-1e15, 1e15) * 10.0 ** np.array(PLACES)
        is_round = np.isclose(some, some.round(), rtol=1e-15, atol=0) & (np.abs(some) < UNROUNDED)
        return float(PLACES.stop - np.maximum.accumulate(is_round, axis=1).sum(axis=1).mean())

    @cached_property
    def wanders(self) -> bool:
        """Whether rows resemble their neighbours, as in a series, whose next day may be unlike this one."""
        values = self.sample
        if self.holds not in ("numbers", "labels") or len(self.distinct[0]) < 2:
            return False
        if self.holds == "labels":
            changes, chance = np.count_nonzero(np.diff(values)), 1 - (self.distinct[1] ** 2).sum()
            is_sorted = changes < len(self.distinct[0])
            return bool(not is_sorted and changes < (1 - WANDERING) * chance * (len(values) - 1))
        shares = self.distinct[1]
        ranks = (shares.cumsum() - shares / 2)[self.distinct[0].searchsorted(values)] - 0.5
        lags = range(1, min(LAGS, len(values) - 1) + 1)
        return bool(max(ranks[lag:] @ ranks[:-lag] for lag in lags) > WANDERING * (ranks @ ranks))

    @property
    def unit(self) -> str:
        return self.table.style(self.name).unit if self.holds == "numbers" else ""


@dataclass(frozen=True)
class Measured:
    rows: int
    columns: Mapping[str, Column]

    @property
    def repeated(self) -> float:
        """The share of the rows that repeat an earlier one."""
        return _repeats([column.values for column in self.columns.values()], self.rows) / max(self.rows, 1)


def measure(
    table: Table, holds: Mapping[str, Holds | None], numbers: Sequence[str] = (), labels: Sequence[str] = ()
) -> Measured:
    """Read these columns in one pass, with any further `numbers` and `labels` that the run will need."""
    table.load(
        numbers=[*numbers, *(name for name in holds if holds[name] == "numbers")],
        labels=[*labels, *(name for name in holds if holds[name] == "labels")],
        others={
            n: _as_fingerprints(table, n, kind)
            for n, kind in holds.items()
            if kind not in ("numbers", "labels")
        },
    )
    rows = uneven_places(table.rows, SAMPLE)
    return Measured(table.rows, {name: Column(table, name, kind, rows) for name, kind in holds.items()})


def unfenced_groups(table: Table, spec: Spec) -> tuple[float, str]:
    """The share of the rows whose group has no fences, and a sentence on them."""
    fold = label_folding(spec.reading)
    groups, known = Groups.of(table, spec.by), {tuple(map(fold, fence.group)) for fence in spec.fences}
    sizes = count_codes(groups.codes, groups.count)
    largest = np.argsort(-sizes, kind="stable").tolist()
    unseen = [group for group in largest if tuple(map(fold, groups.labels(group))) not in known]
    share = int(sizes[unseen].sum()) / table.rows
    examples = listing([repr(groups.title(group)) for group in unseen[:3]])
    some = f"such as {examples}" if unseen[3:] else examples
    return share, f"{listing(spec.by)}: {percent(share)} of rows are in groups with no frozen fences, {some}"


def sampled_kinds(table: Table, name: str) -> dict[Holds, float]:
    """The shares of numbers, dates and text among the filled cells at the ends of the table."""
    counts = {kind: len(cells) for kind, cells in table.survey.cells(table.place(name)).items()}
    found: dict[Holds, int] = {"text": counts[Kind.WORD] + counts[Kind.OTHER]}
    found |= {"numbers": counts[Kind.NUMBER], "dates": counts[Kind.DATE]}
    return {holds: amount / sum(found.values()) for holds, amount in found.items() if amount}


def usual_kind(kinds: Mapping[Holds, float]) -> Holds:
    return max(kinds, key=kinds.__getitem__) if kinds else "text"


def _as_fingerprints(table: Table, name: str, holds: Holds | None) -> Fingerprints:
    return Fingerprints(table.survey.codes[table.place(name)], dates=holds == "dates")


def _repeats(columns: Sequence[NDArray[Any]], rows: int) -> int:
    if any(_rises(values) for values in columns):  # as ids do, which saves a sort
        return 0
    hashes = row_hashes(columns, rows)
    hashes.sort()
    return sum(int(np.count_nonzero(hashes[b] == hashes[1:][b])) for b in blocks(rows - 1))


def _rises(values: NDArray[Any]) -> bool:
    return all((values[block] < values[1:][block]).all() for block in blocks(len(values) - 1))
