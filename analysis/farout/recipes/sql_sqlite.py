"""A recipe's condition for SQLite, which has no regular expressions, and types cells and not columns."""

import math
import unicodedata

from sqlglot import exp

from farout.recipes.sql_labels import GroupColumn, number, text

_SPACES = (9, 10, 13, 160)  # besides the ordinary one


def column(name: str) -> exp.Column:
    """In backticks: in double quotes, SQLite takes the name of a missing column for a string."""
    return exp.Column(this=exp.Var(this="`" + name.replace("`", "``") + "`"))


def value_of(name: str) -> exp.Expr:
    """NULL unless the cell is a number, or text that spells one. A bare cast would make 0 of any other."""
    cell = column(name)
    is_number = exp.Cast(this=cell.copy(), to=exp.Var(this="NUMERIC")).eq(cell)
    return exp.case().when(is_number, exp.cast(cell, "double"))


def sqlite_number(value: float) -> exp.Expression:
    return exp.Literal.number("9e999" if value > 0 else "-9e999") if math.isinf(value) else number(value)


def _call(name: str, *arguments: exp.Expr) -> exp.Expr:
    return exp.Anonymous(this=name, expressions=[argument.copy() for argument in arguments])


def _character(code: int) -> exp.Expr:
    return _call("CHAR", exp.Literal.number(code))


class SqliteGroupColumn(GroupColumn):
    def _describe(self, name: str) -> None:
        self._raw = exp.cast(column(name), "text")
        self._is_typed = _call("TYPEOF", column(name)).isin("integer", "real")
        self._name = name

    def _folded(self, cell: exp.Expr) -> exp.Expr:
        space, mark = text(" "), _character(1)
        for code in _SPACES:
            cell = _call("REPLACE", cell, _character(code), space)
        # A mark after each space; a mark and a space cancel, which leaves one space of each run.
        cell = _call("REPLACE", cell, space, exp.DPipe(this=space.copy(), expression=mark.copy()))
        cell = _call("REPLACE", cell, exp.DPipe(this=mark.copy(), expression=space.copy()), text(""))
        return _call("LOWER", _call("TRIM", _call("REPLACE", cell, mark, text(""))))

    def _spellings(self, label: str) -> list[str]:
        """SQLite's LOWER knows only ASCII, so other letters are listed in the usual cases."""
        cases = [] if label.isascii() else [label.lower(), label.upper(), label.title(), label.capitalize()]
        return [
            unicodedata.normalize(form, case) for case in cases for form in ("NFC", "NFD")
        ] + super()._spellings(label)

    def _as_number(self) -> tuple[exp.Expr, exp.Expr]:
        printed = _call("TRIM", self._raw)
        is_code = _call("GLOB", text("0[0-9]*"), _call("LTRIM", printed, text("-")))  # such as 007
        is_long = _call("GLOB", text("[0-9]" * 16 + "*"), _call("LTRIM", printed, text("-")))
        return exp.not_(exp.or_(is_code, is_long)), value_of(self._name)

    def lookups(self) -> list[exp.Expr]:
        """Dates are text here, so a label is first sought as it is spelled."""
        return list(filter(None, [*self._numbers(), self._as_text(), self._instants()]))

    def _instants(self) -> exp.Expr | None:
        """Loading a file often respells its dates, as in 2024-01-05 00:00:00."""
        readings = self._date_readings()
        if not readings or readings[0] != readings[-1]:
            return None

        def instant(cell: exp.Expr) -> exp.Expr:
            return _call("STRFTIME", text("%Y-%m-%d %H:%M:%f"), cell)

        is_iso = _call("GLOB", text("[0-9][0-9][0-9][0-9]-*"), self._raw)
        return self._lookup(is_iso, instant(self._raw), readings[0], lambda iso: instant(text(iso)))
