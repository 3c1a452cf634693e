"""Conditions on a table. DuckDB evaluates them, a block at a time, on the cells as farout reads them."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import datetime
from itertools import chain
from tempfile import TemporaryDirectory
from typing import Any

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from farout.arrays import Bools, Floats, Ints, blocks, memory, no_rows
from farout.errors import InputError
from farout.recipes.conditions import NoColumn, naming, parse, require_one_row
from farout.recipes.translation import TRUTHS, Content, Form, Translator
from farout.table import Role, Table, buffers
from farout.table.missing import MISSING, codes_for
from farout.table.shapes import Kind
from farout.table.source import Batch, Want
from farout.table.times import DAY
from farout.work import advance

BLOCK_ROWS = 1 << 18
Contents = dict[str, Content | None]


def rows_matching(table: Table, condition: str) -> Ints:
    """The rows (from 0, in order) of which a condition such as `price > 100 and shop = 'north'` is true.

    Raises InputError if the text is no condition on one row of this table.
    """
    query = Query(table)
    with naming("condition", condition):
        return query.rows([query.translator.sql(require_one_row(parse(condition)), "truth")])[0]


class Query:
    """Translate expressions with `translator`, and then run them. Only their columns are read."""

    def __init__(self, table: Table, among: Bools | None = None, contents: Contents | None = None) -> None:
        """With `among`, the other rows are passed over.

        `contents` remembers what each column holds, so that the parts of one table are all read alike.
        """
        self._contents = {} if contents is None else contents
        self._settled = set(self._contents)
        self.table, self._among = table, among
        self._cells: dict[tuple[str, Form], str] = {}
        now = datetime.now().astimezone()
        self.translator = Translator("duckdb", self._cell, self.holds, table.options.exact_labels, now)

    def find(self, name: str) -> str:
        try:
            return self.table.find(name)
        except InputError as error:
            advice = "" if "Did you mean" in str(error) else " Text goes in single quotes."
            raise NoColumn(name, f"{error}{advice}") from error

    def expect(self, names: Sequence[str]) -> None:
        """Have the table's next pass read those of these columns that hold numbers."""
        for name in map(self.find, names):
            cells = self.table.survey.cells(self.table.place(name))
            if 2 * len(cells[Kind.NUMBER]) > sum(map(len, cells.values())):
                self.table.expect([name])

    def rows(self, tests: Sequence[str]) -> list[Ints]:
        """The rows of which each test is true."""
        found = [[no_rows()] for _ in tests]
        for rows, columns in self.select([f"COALESCE({test}, FALSE)" for test in tests]):
            for own, truths in zip(found, columns, strict=True):
                own.append(rows[is_true(truths)])
        return list(map(np.concatenate, found))

    def select(self, expressions: Sequence[str]) -> Iterator[tuple[Ints, list[pa.Array]]]:
        """For each block, its rows and the values of the expressions."""
        with _engine() as engine:
            for rows, block in self._blocks():
                engine.register("block", _Stream(block))
                yield rows, _columns(engine.sql(f"SELECT {', '.join(expressions)} FROM block"))

    def whole(self, statement: str) -> list[pa.Array]:
        """The columns of a query that goes once over all the rows, as `cells`. It may spill to disk."""
        parts = (block.append_column("place", buffers.to_arrow(rows)) for rows, block in self._blocks())
        first, failures = next(parts), list[BaseException]()

        def batches() -> Iterator[pa.RecordBatch]:
            try:
                for part in chain([first], parts):
                    yield from part.to_batches()
            except (Exception, KeyboardInterrupt) as error:  # DuckDB would pass on only its text
                failures.append(error)

        with _engine() as engine:
            engine.register("cells", _Stream(pa.RecordBatchReader.from_batches(first.schema, batches())))
            columns = _columns(engine.sql(statement))
        for failure in failures:
            raise failure
        return columns

    def holds(self, name: str) -> Content | None:
        if (name := self.find(name)) not in self._contents:
            self._contents[name] = self._holds(name)
        return self._contents[name]

    def _holds(self, name: str) -> Content | None:
        table = self.table
        cells, role = table.survey.cells(table.place(name)), table.likely_role(name)
        numbers, dates, words = len(cells[Kind.NUMBER]), len(cells[Kind.DATE]), len(cells[Kind.WORD])
        if table.survey.has_clocks(table.place(name)):
            return "number"
        if dates > numbers and (role is Role.DATE or dates > words):
            return "date"
        if table.role(name) is Role.MEASUREMENT:
            return "number"
        if numbers > words + len(cells[Kind.OTHER]):
            return "code" if role is Role.IDENTIFIER else "number"
        return "text" if numbers + dates + words + len(cells[Kind.OTHER]) else None

    def _cell(self, name: str, form: Form) -> str:
        name = self.find(name)
        is_text = self.holds(name) == "text" and name not in self._settled
        if form == "quantity" and is_text and np.isnan(self._quantities(name)).all():
            raise NoColumn(name, f"{name} holds text, and no numbers or dates.")
        if form == "filled" and self.holds(name) not in ("number", "date", "code"):
            form = "text" if self.table.options.exact_labels else "label"
        return self._cells.setdefault((name, form), f"c{len(self._cells)}")

    def _quantities(self, name: str) -> Floats:
        return self.table.times(name) if self._is_dated(name) else self.table.numbers(name).values

    def _is_dated(self, name: str) -> bool:
        if self.holds(name) is None:  # the sample has only gaps
            return bool(np.isnan(self.table.numbers(name).values).all())
        return self.holds(name) == "date"

    def _filled(self, name: str) -> Bools:
        """A cell that can't be read, such as <0.5, is no gap."""
        read = (self.table.dates(name) if self._is_dated(name) else None) or self.table.numbers(name)
        filled: Bools = ~np.isnan(read.values)
        filled[np.fromiter(read.unreadable, np.intp)] = True
        return filled

    def _has_plain_labels(self, name: str) -> bool:
        """Whether the labels that are loaded can stand for the cells. They can't if 1.0 was merged with 1."""
        if name not in self.table.labelled:
            return False
        return not any(re.match(r"[-.]?\d", label) for label in self.table.labels(name).names)

    def _blocks(self) -> Iterator[tuple[Ints, pa.Table]]:
        """At least one, even of a table with no rows."""
        table, cells = self.table, self._cells
        numeric = [name for name, form in cells if form in ("quantity", "filled")]
        dated = {name for name in numeric if self._is_dated(name)}
        table.load(numbers=set(numeric) - dated, times=dated)
        loaded: dict[tuple[str, Form], Floats | Bools] = {
            (name, form): self._quantities(name) if form == "quantity" else self._filled(name)
            for name, form in cells
            if form in ("quantity", "filled")
        }
        labelled: dict[tuple[str, Form], pa.Array] = {
            (name, form): _in_form(
                buffers.strings(table.labels(name).names), form, codes_for(table.options, name)
            )
            for name, form in cells
            if form in ("label", "truth") and self._has_plain_labels(name)
        }
        for span, texts in self._texts([key for key in cells if key not in loaded and key not in labelled]):
            advance("Checking", span.stop / max(table.rows, 1))
            columns = {cells[key]: own for key, own in texts.items()}
            for (name, form), labels in labelled.items():
                codes = buffers.to_arrow(table.labels(name).codes[span])
                columns[cells[name, form]] = pa.DictionaryArray.from_arrays(codes, labels, safe=False)
            for (name, form), values in loaded.items():
                own = values[span] if form == "quantity" else np.where(values[span], 1.0, np.nan)
                own = own / DAY if name in dated else own
                columns[cells[name, form]] = buffers.with_nulls(buffers.to_arrow(own), np.isnan(own))
            rows = np.arange(span.start, span.stop)
            block = pa.Table.from_arrays([pa.nulls(len(rows)), *columns.values()], ["nothing", *columns])
            if self._among is not None:
                rows, block = rows[self._among[span]], block.filter(buffers.to_arrow(self._among[span]))
            yield rows, block

    def _texts(
        self, keys: Sequence[tuple[str, Form]]
    ) -> Iterator[tuple[slice, dict[tuple[str, Form], pa.Array]]]:
        table = self.table

        def convert(batch: Batch) -> dict[tuple[str, Form], pa.Array]:
            return {
                (name, form): _in_form(batch.columns[table.place(name)], form, codes_for(table.options, name))
                for name, form in keys
            }

        wanted: dict[int, Want] = {table.place(name): "raw" for name, _ in keys}
        if not table.rows:
            yield slice(0, 0), convert(Batch(0, dict.fromkeys(wanted, buffers.strings([]))))
        elif not keys:
            yield from ((span, {}) for span in blocks(table.rows, BLOCK_ROWS))
        else:
            yield from table.batches(wanted, convert)


def is_true(truths: pa.Array) -> Bools:
    return buffers.view(truths.cast(pa.int8()), bool)


def _in_form(cells: pa.Array, form: Form, codes: Sequence[str]) -> pa.Array:
    encoded = buffers.as_text(cells).dictionary_encode()
    texts = pc.utf8_trim_whitespace(encoded.dictionary)
    labels = pc.utf8_lower(texts)
    if form == "truth":
        yes, no = (pc.is_in(labels, buffers.strings(TRUTHS[truth])) for truth in (True, False))
        return pc.if_else(pc.or_(yes, no), yes, pa.nulls(len(yes), pa.bool_())).take(encoded.indices)
    gaps = pc.is_in(labels, buffers.strings([*MISSING, *(code.strip().lower() for code in codes)]))
    if form == "label":
        texts = pc.replace_substring_regex(labels, "[\\s\N{NO-BREAK SPACE}]+", " ")
    return buffers.with_nulls(texts, is_true(gaps)).take(encoded.indices)


class _Stream:
    """Given a pyarrow table as such, DuckDB imports pyarrow.dataset and pandas, which are slow to load."""

    def __init__(self, table: pa.Table | pa.RecordBatchReader) -> None:
        self.__arrow_c_stream__ = table.__arrow_c_stream__


def _columns(relation: Any) -> list[pa.Array]:
    table = pa.RecordBatchReader.from_stream(relation).read_all()
    return [pa.concat_arrays(column.chunks or [pa.nulls(0, column.type)]) for column in table.columns]


@contextmanager
def _engine() -> Iterator[Any]:
    """A DuckDB that can reach no file, address or setting, in case the translation ever lets one through."""
    with TemporaryDirectory(dir=os.environ.get("TMPDIR")) as spill:
        config: dict[str, Any] = {
            "temp_directory": spill,
            "memory_limit": f"{memory() // 4}B",
            "threads": 1,
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
        }
        with duckdb.connect(config=config) as engine:
            engine.execute("SET enable_progress_bar = false; SET python_enable_replacements = false")
            engine.execute("SET enable_external_access = false; SET lock_configuration = true")
            try:
                yield engine
            except (duckdb.Error, pa.ArrowException, OSError) as error:
                raise InputError(f"DuckDB can't evaluate it: {str(error).splitlines()[0]}") from error
