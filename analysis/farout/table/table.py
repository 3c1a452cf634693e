"""A table: its columns, the role of each, and notes on how they were read."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import compress
from pathlib import Path
from typing import Any

from farout.spec import ReadOptions
from farout.table import numerals, roles
from farout.table.columns import Role
from farout.table.lazy_columns import LazyColumns
from farout.table.source import Source
from farout.wording import listing


class Table(LazyColumns):
    def __init__(
        self, opener: Callable[[], Source], name: str, path: Path | None, options: ReadOptions
    ) -> None:
        super().__init__(opener(), options)
        self._opener, self.name, self.path = opener, name, path
        self._judgements: dict[int, roles.Judgement] = {}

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

    def role(self, name: str) -> Role:
        return self._judge(self.place(name)).role

    def likely_role(self, name: str) -> Role:
        """The role as far as it is known with no pass over the file; in doubt, a category."""
        column = self.place(name)
        known = self._judgements.get(column) or self._first_judgements[column]
        return known.role if known else Role.CATEGORY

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
        if first == roles.MEASUREMENT:  # once it is read, cells that are no numbers may overturn that
            if column not in self._styles or not self._loaded[column, self._styles[column]].unreadable:
                return first
        elif first and not (first.by_ends and column in self._numbers_inside):
            return first
        if column not in self._styles:  # whoever asks about one doubtful column asks about the others next
            doubtful = compress(self.names, [first is None for first in self._first_judgements])
            self.load([self.names[column], *doubtful])
        name, style = self.names[column], self._styles[column]
        loaded = self._loaded[column, style]
        judgement = roles.from_column(name, loaded.values, loaded.unreadable, has_unit=bool(style.unit))
        if self.survey.has_clocks(column):
            judgement = roles.from_clocks(self.survey, column, name, loaded.values) or judgement
        self._judgements[column] = judgement
        return judgement
