"""A table under a scan: its columns by role, and what the checks so far have learned of them."""

from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

import numpy as np

from farout.arrays import Floats, Ints
from farout.errors import InputError
from farout.scan.measure import Measure
from farout.scan.series.recognition import recognise
from farout.scan.series.timeline import Timeline
from farout.scoring.method import require_numbers, require_rows
from farout.spec import Spec
from farout.table import Role, Table
from farout.table.columns import Labels, fold_label
from farout.table.groups import Groups
from farout.table.shapes import Kind
from farout.wording import listing

LIMIT = 5.0  # every check scores so that this is the most that an honest value should
FLOOR = 3.0  # lower scores need not be kept
RECURRING = 0.1  # the share of a sample of identifiers that must be repeats


class Scan:
    def __init__(self, table: Table, spec: Spec) -> None:
        """Read the columns, in one pass. Those that are not judged still serve as evidence."""
        self.table, self.spec = table, spec
        self.notes: list[str] = []
        self.flagged: dict[tuple[str, str | None], Ints] = {}  # by a check's first kind, and column
        self.excused: dict[str, Ints] = {}
        order = [spec.order] if spec.order else []
        keys = list(filter(self._repeats, [*self._likely(Role.IDENTIFIER), *self._likely(Role.TEXT)]))
        table.measurements(
            also_labels=[*spec.by, *keys, *filter(self._may_be_labels, self._likely(Role.CATEGORY))],
            also_times=[*order, *self._likely(Role.DATE)],
        )
        require_rows(table)
        roles = {name: table.role(name) for name in table.names}
        # A column that the user names is judged as numbers if it has them, whatever its role.
        chosen = [name for name in spec.columns if roles[name] is not Role.DATE]
        table.load(numbers=chosen)
        roles |= {name: Role.MEASUREMENT for name in chosen if self._has_numbers(name)}
        require_numbers(table, spec, [name for name in chosen if roles[name] is Role.CONSTANT])

        self.groups = Groups.of(table, spec.by)
        self.measures: dict[str, Measure] = {
            name: Measure(name, name, table.numbers(name).values)
            for name, role in roles.items()
            if role is Role.MEASUREMENT and (name in spec.columns or name not in (*spec.by, *order))
        }
        self.categories: dict[str, Labels] = {
            name: table.labels(name)
            for name, role in roles.items()
            if role is Role.CATEGORY or name in spec.by or (role is Role.TEXT and name in spec.columns)
        }
        # Identifiers that recur, such as a product's, name groups. They are evidence, and are not judged.
        self.keys = {name: table.labels(name) for name in keys if name not in self.measures}
        self.date_columns = [name for name in roles if roles[name] is Role.DATE]  # those in doubt too
        self.dates: dict[str, Floats] = dict(self._dates(self.date_columns))
        known = {*self.measures, *self.categories, *self.date_columns} or table.names
        self.judged = list(spec.columns or (name for name in table.names if name in known))
        # A row with no number is "not scored", unless there are no numbers to judge in any.
        self.clear_score = np.nan if any(name in self.measures for name in self.judged) else 0.0

    @cached_property
    def timeline(self) -> Timeline | None:
        """The rows as series in order of time; None for a table of unrelated records."""
        numbers = {name: measure.values for name, measure in self.measures.items() if name == measure.column}
        return recognise(self.table, self.spec, self.dates, list(self.categories), numbers)

    def _may_be_labels(self, name: str) -> bool:
        """A column in doubt that has mostly numbers other than 0 and 1, or nothing, is seldom a category."""
        cells = self.table.survey.cells(self.table.place(name))
        numbers, texts = cells[Kind.NUMBER], cells[Kind.WORD] + cells[Kind.OTHER]
        return 3 * len(texts) > len(numbers) or (bool(numbers) and {*map(fold_label, numbers)} <= {"0", "1"})

    def _repeats(self, name: str) -> bool:
        cells = [cell for row in self.table.source.sample if (cell := row[self.table.place(name)].strip())]
        return len(set(cells)) < (1 - RECURRING) * len(cells)

    def _likely(self, role: Role) -> list[str]:
        return [name for name in self.table.names if self.table.likely_role(name) is role]

    def _has_numbers(self, name: str) -> bool:
        numbers = self.table.numbers(name)
        present = int(np.count_nonzero(~np.isnan(numbers.values)))
        return self.table.role(name) is Role.MEASUREMENT or present > len(numbers.unreadable)

    def _dates(self, names: Iterable[str]) -> Iterable[tuple[str, Floats]]:
        for name in names:
            with suppress(InputError):  # day and month are in doubt, which is no reason to refuse the table
                yield name, self.table.times(name)

    def nothing_to_check(self) -> InputError:
        columns = listing([f"{name!r} ({self.table.why_skipped(name)})" for name in self.judged], 3)
        advice = "Choose others with -c." if self.spec.columns else "Check --sep and --header-row."
        lack = "has no numeric measurement, nor enough dates or labels to check"
        return InputError(f"{self.table.name} {lack}: {columns}. {advice}")

    def excuse(self, column: str, rows: Ints) -> None:
        """These values are far from their column, but right for their row or their moment."""
        self.excused[column] = np.union1d(self.excused.get(column, rows), rows)
        measure = self.measures[column]
        measure.aside = np.setdiff1d(measure.aside, rows)
