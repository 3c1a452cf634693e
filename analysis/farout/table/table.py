"""A table: its columns, the role of each, and notes on how they were read."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from farout.arrays import Floats, Ints, blocks
from farout.errors import unknown
from farout.messages import overrulable
from farout.spec import ReadOptions
from farout.table import numerals, roles
from farout.table.columns import Labels, Numbers, Role, fold_label, usable_names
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


class Table:
    """A column is read when it is first asked for, with as many others as possible in the same pass.

    It is safe to use from several threads. Only loads wait for each other, and any can be cancelled.
    """

    def __init__(
        self, opener: Callable[[], Source], name: str, path: Path | None, options: ReadOptions
    ) -> None:
        self._opener, self.name, self.path, self.options = opener, name, path, options
        self.source = source = opener()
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
        self._judgements: dict[int, roles.Judgement] = {}
        self._lock = threading.RLock()
        self._expected: set[int] = set()
        self._date_orders: dict[int, Sequence[str]] = {}
        self._writers: dict[int, Callable[[float, str], str]] = {}
        # In `depth=0`, a mistyped column is refused, unless the sample has that very text as a cell.
        declared = [code for code in options.missing if not any(code in row for row in source.sample)]
        self.coded_columns = [self.find(column) for column in map(column_of, declared) if column]

    def __reduce__(self) -> tuple[Any, ...]:
        """A pickle holds the input's bytes, and which columns to read from them again."""
        read = [[self.names[column] for column in columns] for columns in (self._styles, self._labels)]
        state = read, self._times, self._judgements, self._notes
        return Table, (self._opener, self.name, self.path, self.options), state

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        read, self._times, self._judgements, self._notes = state
        self.load(*read)

    @property
    def file_name(self) -> str:
        """What to name an output after. A folder or a database gives a CSV file."""
        if self.path and self.path.name == self.name:
            return self.name
        return f"{(self.path and self.path.stem) or 'table'}.csv"

    @property
    def inputs(self) -> Sequence[Path | str]:
        """What no output may replace or lie in, nor be more open than."""
        return self.source.inputs or [self.path or "-"]

    @property
    def notes(self) -> list[str]:
        """A line for each decision so far, with the option that overrules it."""
        columns: dict[str, list[str]] = {}
        for column, style in sorted(self._styles.copy().items()):
            loaded = self._loaded[column, style]
            forms = loaded.forms | self.survey.forms(column, style)
            if self.source.is_typed(column):
                forms &= {numerals.DURATION}
            judgement = self._judge(column) if numerals.DURATION in forms else self._judgements.get(column)
            if forms and judgement in (None, roles.MEASUREMENT):
                is_guess = style == self.survey.style(column) and self.survey.is_guess(column)
                is_given = bool(self.options.decimal)
                for note in numerals.notes(forms, style, is_guess=is_guess, is_given=is_given):
                    columns.setdefault(note, []).append(self.names[column])
        numbers = [note.format(listing(names)) for note, names in columns.items()]
        return [*self.source.notes, *self._notes, *numbers]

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

    # What each column is for.

    def role(self, name: str) -> Role:
        return self._judge(self.place(name)).role

    def likely_role(self, name: str) -> Role:
        """The role as far as it is known with no pass over the file; in doubt, a category."""
        known = self._judgements.get(self.place(name))
        return known.role if known else self.sampled_role(name)

    def sampled_role(self, name: str) -> Role:
        """The same by the sample alone, so that it does not depend on what has been read so far."""
        first = self._first_judgements[self.place(name)]
        return first.role if first else Role.CATEGORY

    def why_skipped(self, name: str) -> str:
        return self._judge(self.place(name)).why

    def measurements(self, also_labels: Iterable[str] = (), also_times: Iterable[str] = ()) -> list[str]:
        """The measurement columns, loaded in one pass with these others."""
        may_be = [first in (None, roles.MEASUREMENT) for first in self._first_judgements]
        self.load(compress(self.names, may_be), also_labels, also_times)
        candidates = [name for c, name in enumerate(self.names) if may_be[c] or c in self._numbers_inside]
        self.load(candidates)
        return [name for name in candidates if self.role(name) is Role.MEASUREMENT]

    @cached_property
    def _first_judgements(self) -> list[roles.Judgement | None]:
        return [
            roles.from_sample(self.survey, column, name) for column, name in enumerate(self.source.header)
        ]

    @cached_property
    def _numbers_inside(self) -> set[int]:
        """The columns with words or dates at both ends of the table, but numbers between."""
        worded = [column for column, first in enumerate(self._first_judgements) if first and first.by_ends]
        if not worded or self.source.schema or self.rows <= len(self.source.sample):
            return set()
        middle = self.cells(roles.middle_rows(self.rows))
        return {column for column in worded if roles.are_numbers([row[column] for row in middle])}

    def _judge(self, column: int) -> roles.Judgement:
        if judgement := self._judgements.get(column):
            return judgement
        first = self._first_judgements[column]
        if first == roles.MEASUREMENT:
            # The sample's judgement stands, unless the whole column has cells that are no numbers.
            if column not in self._styles or not self._loaded[column, self._styles[column]].unreadable:
                return first
        elif first and not (first.by_ends and column in self._numbers_inside):
            return first
        if column not in self._styles:
            # The other doubtful columns will be asked about next, so one pass reads them all.
            doubtful = compress(self.names, [first is None for first in self._first_judgements])
            self.load([self.names[column], *doubtful])
        name, style = self.names[column], self._styles[column]
        loaded = self._loaded[column, style]
        judgement = roles.from_column(name, loaded.values, loaded.unreadable, has_unit=bool(style.unit))
        if self.survey.has_clocks(column):
            judgement = roles.from_clocks(self.survey, column, name, loaded.values) or judgement
        self._judgements[column] = judgement
        return judgement

    # The values of the columns.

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
        with self._loading_lock():
            self._read_missing(keys, [])  # an unpickled table has only the times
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

    def expect(self, numbers: Iterable[str]) -> None:
        """Read these columns as numbers in the next pass that is made, to spare them one of their own."""
        self._expected |= set(map(self.place, numbers))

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
        with self._loading_lock():
            numeric |= self._expected
            styles = {column: self.survey.style(column) for column in sorted(numeric - self._styles.keys())}
            self._read_missing([*styles.items(), *keys], sorted(labelled - self._labels.keys()))
            self._styles |= self._settled_styles(styles)

    @property
    def styles(self) -> dict[str, NumberStyle]:
        """Of the columns that have been read as numbers."""
        return {self.names[column]: style for column, style in self._styles.items()}

    @property
    def labelled(self) -> list[str]:
        return [self.names[column] for column in self._labels]

    def stored_doubles(self) -> dict[int, Floats]:
        """The loaded float columns in which each NaN was a null. A writer need not read them again."""
        schema, found = self.source.schema, {}
        for column, style in self._styles.copy().items():
            loaded = self._loaded[column, style]
            if schema and schema.field(column).type == pa.float64() and not loaded.coded:
                gaps = sum(np.count_nonzero(np.isnan(loaded.values[b])) for b in blocks(self.rows))
                if self.rows - gaps == loaded.units.total():  # which counts the cells that are not null
                    found[column] = loaded.values
        return found

    def load_as(self, styles: Mapping[str, NumberStyle], labels: Iterable[str]) -> None:
        """Read numbers in the styles that were settled on another part of the same table."""
        own = {self.place(name): style for name, style in styles.items()}
        with self._loading_lock():
            self._read_missing(list(own.items()), sorted(map(self.place, labels)))
            self._styles |= own

    # Reading.

    @contextmanager
    def _loading_lock(self) -> Iterator[None]:
        while not self._lock.acquire(timeout=0.05):
            advance("Reading", 0)  # lets the waiting work be cancelled
        try:
            yield
        finally:
            self._lock.release()

    def _read_missing(self, asked: Sequence[_Key], labelled: Sequence[int]) -> None:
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
        self._labels |= {
            c: self._with_spellings_merged(c, raw) for c, raw in zip(labelled, labels, strict=True)
        }
        self._loaded |= dict(zip(keys, numbers, strict=True))
        self._rows = rows

    def _settled_styles(self, styles: dict[int, NumberStyle]) -> dict[int, NumberStyle]:
        """The sample suggests a style, and all the cells settle it: first the unit, then the decimal mark."""
        styles = {c: replace(s, unit=usual_unit(self._loaded[c, s].units)) for c, s in styles.items()}
        self._read_missing(list(styles.items()), [])
        rivals = {
            column: replace(style, decimal=numerals.OTHER_MARK[style.decimal])
            for column, style in styles.items()
            if numerals.OTHER_DECIMAL in self._loaded[column, style].forms
            and not self.survey.is_settled(column)
        }
        self._read_missing(list(rivals.items()), [])
        for column, rival in rivals.items():
            styles[column] = min(styles[column], rival, key=lambda s: len(self._loaded[column, s].unreadable))
        return styles

    def _with_spellings_merged(self, column: int, labels: Labels) -> Labels:
        if self.options.exact_labels:
            return labels
        labels, pair = merge_spellings(labels)
        if pair:
            spellings = f"Spellings such as {pair[0]!r} and {pair[1]!r} in {self.names[column]}"
            self._note(overrulable(f"{spellings} are one label", "exact_labels", True))
        return labels

    def _date_styles(self, column: int) -> list[DateStyle]:
        """The ways in which a column's dates may be meant; none if it has numbers."""
        if column not in self._date_orders:
            self._date_orders[column] = self._possible_orders(column)
        return [DateStyle(order, self.survey.codes[column]) for order in self._date_orders[column]]

    def _possible_orders(self, column: int) -> Sequence[str]:
        cells = self.survey.cells(column)
        is_numbers = len(cells[Kind.NUMBER]) > len(cells[Kind.DATE]) or self.source.is_typed(column)
        if is_numbers or self.survey.has_clocks(column):
            return []
        return [self.options.date_order] if self.options.date_order else possible_orders(cells[Kind.DATE])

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
