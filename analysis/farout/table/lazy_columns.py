"""Columns that are read when they are first asked for, as many as possible in one pass."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints, blocks
from farout.errors import unknown
from farout.spec import ReadOptions
from farout.table import numerals
from farout.table.columns import Labels, Numbers, fold_label, usable_names
from farout.table.dates import DateStyle, choose_order, possible_orders
from farout.table.loading import Loaded, Style, load, merge_spellings
from farout.table.missing import column_of
from farout.table.numerals import NO_ROWS, NumberStyle, usual_unit
from farout.table.shapes import Kind
from farout.table.source import Batch, Outcome, Source, Want
from farout.table.survey import Survey
from farout.wording import listing
from farout.work import advance

_Key = tuple[int, Style]


class LazyColumns:
    """Safe to use from several threads. Only loads wait for each other, and any can be cancelled."""

    def __init__(self, source: Source, options: ReadOptions) -> None:
        self.source, self.options = source, options
        self.names = usable_names(source.header)
        self._places = {name: place for place, name in enumerate(self.names)}
        self._notes: list[str] = []
        pairs = zip(self.names, source.header, strict=True)
        if renamed := [new for new, old in pairs if old.strip() not in ("", new)]:
            self._note(f"Repeated column names are numbered: {listing(renamed)}")
        self._rows: int | None = None
        self._loaded: dict[_Key, Loaded] = {}
        self._styles: dict[int, NumberStyle] = {}  # of the columns loaded as numbers
        self._labels: dict[int, Labels] = {}
        self._times: dict[int, Floats] = {}
        self._lock = threading.RLock()
        self._writers: dict[int, Callable[[float, str], str]] = {}
        # A mistyped name is refused, unless the whole is a code that happens to have = in it.
        declared = [code for code in options.missing if not any(code in row for row in source.sample)]
        self.coded_columns = [self.find(column) for column in map(column_of, declared) if column]

    @cached_property
    def survey(self) -> Survey:
        return Survey(self.source, self.names, self.options)

    @property
    def rows(self) -> int:
        if self._rows is None:
            self.load()
        assert self._rows is not None
        return self._rows

    def find(self, name: str) -> str:
        """The column's own name, whatever the case and spaces of this one."""
        return self.names[self.place(name)]

    def place(self, name: str) -> int:
        if name.strip() in self._places:
            return self._places[name.strip()]
        if fold_label(name) not in self._folded_places:
            raise unknown("column", name, self.names)
        return self._folded_places[fold_label(name)]

    @cached_property
    def _folded_places(self) -> dict[str, int]:
        return {fold_label(name): place for name, place in reversed(self._places.items())}

    def numbers(self, name: str) -> Numbers:
        self.load(numbers=[name])
        loaded = self._loaded[self.place(name), self._styles[self.place(name)]]
        return Numbers(loaded.values, loaded.unreadable)

    def has_numbers(self, name: str) -> bool:
        """Whether `numbers` would come with no pass over the file."""
        return self.place(name) in self._styles

    def labels(self, name: str) -> Labels:
        self.load(labels=[name])
        return self._labels[self.place(name)]

    def times(self, name: str) -> Floats:
        """Dates as seconds since 1970, or a numeric column's numbers; NaN for gaps."""
        self.load(times=[name])
        column = self.place(name)
        if column not in self._times:
            self._times[column] = self._read_times(column)
        return self._times[column]

    def dates(self, name: str) -> Numbers | None:
        """Dates in the order of day and month that reads the most, even in doubt. None for numbers."""
        self.load(times=[name])
        column = self.place(name)
        keys = [(column, style) for style in self._date_styles(column)]
        with self._turn():
            self._pass(keys, [])  # an unpickled table has only the times
        best = min(
            (self._loaded[key] for key in keys), key=lambda reading: len(reading.unreadable), default=None
        )
        return Numbers(best.values, best.unreadable) if best else None

    def read(self, name: str, style: Style) -> Numbers:
        """A column in a style of the caller's own."""
        self.load(others={name: style})
        loaded = self._loaded[self.place(name), style]
        return Numbers(loaded.values, loaded.unreadable)

    def style(self, name: str) -> NumberStyle:
        self.load(numbers=[name])
        return self._styles[self.place(name)]

    def writer(self, column: int) -> Callable[[float, str], str]:
        """What writes a number in the style of the column and of the cell that it replaces."""
        if column not in self._writers:
            self._writers[column] = self.survey.writer(column, self.style(self.names[column]))
        return self._writers[column]

    def coded(self, name: str) -> Ints:
        """The rows that hold one of the declared codes for a missing value."""
        return np.concatenate([NO_ROWS, *self._loaded[self.place(name), self.style(name)].coded])

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        """Whole rows, from 0, as they are typed in the file."""
        self.load()
        return self.source.cells([int(row) for row in rows])

    def batches(
        self, wanted: Mapping[int, Want], convert: Callable[[Batch], Outcome]
    ) -> Iterator[tuple[slice, Outcome]]:
        """A pass over these columns as the source has them: each batch's rows, and what it converts to."""
        first = 0
        for rows, outcome in self.source.scan(wanted, lambda batch: (batch.rows, convert(batch))):
            if rows:
                yield slice(first, first := first + rows), outcome

    def load(
        self,
        numbers: Iterable[str] = (),
        labels: Iterable[str] = (),
        times: Iterable[str] = (),
        others: Mapping[str, Style] | None = None,
    ) -> None:
        """Read all of these columns that are not read yet, in one pass."""
        dated = {
            column: self._date_styles(column)
            for column in map(self.place, times)
            if column not in self._times
        }
        numeric = {*map(self.place, numbers), *(column for column, styles in dated.items() if not styles)}
        keys: set[_Key] = {(column, style) for column, styles in dated.items() for style in styles}
        keys |= {(self.place(name), style) for name, style in (others or {}).items()}
        labelled = set(map(self.place, labels))
        is_loaded = all(c in self._styles for c in numeric) and all(key in self._loaded for key in keys)
        if self._rows is not None and is_loaded and all(column in self._labels for column in labelled):
            return
        with self._turn():
            styles = {column: self.survey.style(column) for column in sorted(numeric - self._styles.keys())}
            self._pass([*styles.items(), *keys], sorted(labelled - self._labels.keys()))
            self._styles |= self._reconsidered(styles)

    @property
    def styles(self) -> dict[str, NumberStyle]:
        """Of the columns that have been read as numbers."""
        return {self.names[column]: style for column, style in self._styles.items()}

    @property
    def labelled(self) -> list[str]:
        return [self.names[column] for column in self._labels]

    def stored_doubles(self) -> dict[int, Floats]:
        """The loaded columns of a typed source that need no second reading: each NaN in them was a null."""
        schema, found = self.source.schema, {}
        for column, style in self._styles.copy().items():
            loaded = self._loaded[column, style]
            if schema and schema.field(column).type == pa.float64() and not loaded.coded:
                gaps = sum(np.count_nonzero(np.isnan(loaded.values[b])) for b in blocks(self.rows))
                if self.rows - gaps == loaded.units.total():  # which counts the cells that are not null
                    found[column] = loaded.values
        return found

    def load_as(self, styles: Mapping[str, NumberStyle], labels: Iterable[str]) -> None:
        """Read numbers in styles that other rows have settled."""
        own = {self.place(name): style for name, style in styles.items()}
        with self._turn():
            self._pass(list(own.items()), sorted(map(self.place, labels)))
            self._styles |= own

    @contextmanager
    def _turn(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            advance("Reading", 0)  # lets the waiting work be cancelled
        try:
            yield
        finally:
            self._lock.release()

    def _pass(self, asked: Sequence[_Key], labelled: Sequence[int]) -> None:
        keys = [key for key in dict.fromkeys(asked) if key not in self._loaded]
        if self._rows is not None and not keys and not labelled:
            return
        wanted: dict[int, Want] = dict.fromkeys(labelled, "labels")
        for column, style in keys:
            is_taken = column in wanted
            wanted[column] = (
                self.survey.want(column, style) if isinstance(style, NumberStyle) and not is_taken else "raw"
            )
        rows, numbers, labels = load(self.source, keys, labelled, wanted)
        self._labels |= {c: self._tidied(c, raw) for c, raw in zip(labelled, labels, strict=True)}
        self._loaded |= dict(zip(keys, numbers, strict=True))
        self._rows = rows

    def _reconsidered(self, styles: dict[int, NumberStyle]) -> dict[int, NumberStyle]:
        """The sample suggests a style, and all the cells settle it: first the unit, then the decimal mark."""
        styles = {c: replace(s, unit=usual_unit(self._loaded[c, s].units)) for c, s in styles.items()}
        self._pass(list(styles.items()), [])
        rivals = {
            column: replace(style, decimal=numerals.OTHER_MARK[style.decimal])
            for column, style in styles.items()
            if numerals.OTHER_DECIMAL in self._loaded[column, style].forms
            and not self.survey.is_settled(column)
        }
        self._pass(list(rivals.items()), [])
        for column, rival in rivals.items():
            styles[column] = min(styles[column], rival, key=lambda s: len(self._loaded[column, s].unreadable))
        return styles

    def _tidied(self, column: int, labels: Labels) -> Labels:
        if self.options.exact_labels:
            return labels
        labels, pair = merge_spellings(labels)
        if pair:
            spellings = f"Spellings such as {pair[0]!r} and {pair[1]!r} in {self.names[column]}"
            self._note(f"{spellings} are one label (--exact-labels overrules)")
        return labels

    def _date_styles(self, column: int) -> list[DateStyle]:
        """The ways in which a column's dates may be meant; none if it has numbers."""
        cells = self.survey.cells(column)
        is_numbers = len(cells[Kind.NUMBER]) > len(cells[Kind.DATE]) or self.source.is_typed(column)
        if is_numbers or self.survey.has_clocks(column):
            return []
        orders = [self.options.date_order] if self.options.date_order else possible_orders(cells[Kind.DATE])
        return [DateStyle(order, self.survey.codes[column]) for order in orders]

    def _read_times(self, column: int) -> Floats:
        readings = {style.order: self._loaded[column, style] for style in self._date_styles(column)}
        if not readings:
            return self.numbers(self.names[column]).values
        example = "" if self.options.date_order else "".join(self.survey.cells(column)[Kind.DATE][:1])
        times, notes = choose_order(self.names[column], readings, example)
        self._note(*notes)
        return times

    def _note(self, *notes: str) -> None:
        self._notes = list(dict.fromkeys([*self._notes, *notes]))
