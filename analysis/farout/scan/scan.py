"""A table as a check sees it: its columns by role, and the cells that earlier checks have flagged."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Floats, Ints, no_rows, places_among, with_gaps
from farout.errors import InputError
from farout.scan.columns import ScanColumns
from farout.scan.measure import Measure
from farout.scan.sampling import sample_rows
from farout.scan.series.recognition import recognise
from farout.scan.series.timeline import Timeline
from farout.scoring.block import Block
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import Labels
from farout.table.groups import Groups
from farout.table.missing import is_missing

THRESHOLD = 5.0  # every check scores so that this is the most that an honest value should
LOWEST_KEPT = 3.0  # lower scores need not be kept


class Flagged(NamedTuple):
    kind: str
    column: str | None
    rows: Ints
    are_void: bool  # whether they are gaps to later checks
    against: str | None = None  # the column that does most to contradict them


@dataclass(frozen=True, eq=False)
class Scan:
    table: Table
    spec: Spec
    groups: Groups
    columns: ScanColumns
    by_row: bool  # whether the rows are only a part of the table, so that each must be judged alone
    measures: Mapping[str, Measure]
    categories: Mapping[str, Labels]
    keys: Mapping[str, Labels]
    dates: Mapping[str, Floats]
    _recognise: Callable[[], Timeline | None]
    _draw: Callable[[], Ints]
    _flagged: Sequence[Flagged] = ()

    @classmethod
    def of(cls, block: Block, spec: Spec, columns: ScanColumns, *, by_row: bool = False) -> "Scan":
        table, dates = block.table, {}
        for name in () if by_row else columns.dates:
            with suppress(InputError):  # day and month are in doubt, which is no reason to refuse the table
                dates[name] = table.times(name)
        numbers = {name: block.numbers(name) for name in columns.measures}
        measures = {name: Measure(name, name, values) for name, values in numbers.items()}
        categories, keys = (
            {name: block.labels(name) for name in own} for own in (columns.categories, columns.keys)
        )
        timeline = cache(partial(recognise, table, spec, dates, columns.categories, numbers))
        draw = cache(partial(sample_rows, list(numbers.values()), table.rows))
        return cls(
            table, spec, block.groups, columns, by_row, measures, categories, keys, dates, timeline, draw
        )

    @property
    def judged(self) -> Sequence[str]:
        return self.columns.judged

    @property
    def clear_score(self) -> float:
        """Of a row with nothing odd. One with no number is "not scored", unless no row has any to judge."""
        return np.nan if any(name in self.measures for name in self.judged) else 0.0

    @property
    def timeline(self) -> Timeline | None:
        """The rows as series in order of time; None for a table of unrelated records."""
        return self._recognise()

    @property
    def sample(self) -> Ints:
        """The rows to learn from, in a random order."""
        return self._draw()

    @property
    def comparable(self) -> list[str]:
        """The columns that `values` gives."""
        known = {*self.columns.measures, *self.columns.numbered, *self.categories, *self.keys, *self.dates}
        return [name for name in self.table.names if name in known]

    @cached_property
    def labels(self) -> Mapping[str, Labels]:
        """Every column that names groups: the categories and the keys."""
        return {**self.categories, **self.keys}

    @cached_property
    def _missing_labels(self) -> dict[str, list[int]]:
        return {
            column: [code for code, name in enumerate(labels.names) if len(name) < 6 and is_missing(name)]
            for column, labels in self.labels.items()
        }

    def values(self, column: str, rows: Ints | slice) -> Floats:
        """Numbers that are equal where the cells are. Empty cells, and those flagged so far, are gaps."""
        if labels := self.labels.get(column):
            values = labels.codes[rows].astype(float)
            values[np.isin(values, self._missing_labels[column])] = np.nan
        else:
            values = (self.dates[column] if column in self.dates else self.table.numbers(column).values)[rows]
        return with_gaps(values, places_among(rows, self.flagged(column)))

    def flagged(self, column: str | None, kinds: Collection[str] = (), *, but: Collection[str] = ()) -> Ints:
        """The rows in which earlier checks have flagged this column: all checks, or those of some kinds."""
        own = (each for each in self._flagged if each.column == column and each.kind not in but)
        return np.unique(np.concatenate([no_rows(), *(e.rows for e in own if e.kind in kinds or not kinds)]))

    def contradicted(self, column: str, by: Collection[str]) -> Ints:
        """The rows in which the only evidence against this column is a prediction from one of some others."""
        own = (e.rows for e in self._flagged if (e.kind, e.column) == ("context", column) and e.against in by)
        return np.setdiff1d(np.concatenate([no_rows(), *own]), self.flagged(column, but=["context"]))

    def with_measures(self, derived: Iterable[Measure]) -> "Scan":
        return replace(self, measures={**self.measures, **{measure.name: measure for measure in derived}})

    def after(self, flagged: Iterable[Flagged]) -> "Scan":
        """The scan for the next check, to which these cells are no evidence."""
        flagged, measures = [each for each in flagged if len(each.rows)], dict(self.measures)
        derived = [name for name, measure in measures.items() if name != measure.column]
        for _, column, rows, are_void, _ in flagged:
            for name in (column, *derived):
                if name in measures and column in measures[name].sources:
                    measures[name] = measures[name].setting_aside(rows, are_void=are_void)
        return replace(self, measures=measures, _flagged=[*self._flagged, *flagged])
