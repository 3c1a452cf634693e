"""A recipe's rules and decisions in a database's own SQL, for columns whose types are not known."""

from collections.abc import Sequence

from sqlglot import exp

from farout.recipes.conditions import name_of, naming, parse, require_one_row, row_rules
from farout.recipes.sql_expressions import column, numeric_codes, text, type_of, value_of
from farout.recipes.sql_labels import single_spaced
from farout.recipes.translation import DAYS, MATCHES, TRUTHS, Content, Form, Translator
from farout.spec import Decision, Spec
from farout.table.columns import fold_label
from farout.table.missing import MISSING, codes_for

_NUMBER = r"^[-+]?((\d+\.?\d*|\.\d+)([eE][-+]?\d+)?|[Ii]nf(inity)?)$"
_DATE = r"^\d{4}-\d\d-\d\d"
_ZONED = r":\d\d(\.\d+)? ?(Z|[-+]\d\d(:?\d\d)?)$"
_CONTENTS: dict[str | None, Content] = {"numbers": "number", "dates": "date"}


class Cells:
    """The SQL for each column, as some of the recipe's decisions leave it."""

    def __init__(self, spec: Spec, dialect: str, decisions: Sequence[Decision]) -> None:
        self._spec, self._dialect, self._decisions = spec, dialect, decisions
        self._earlier = Cells(spec, dialect, decisions[:-1]) if decisions else None
        self._known: dict[tuple[str, Form], str] = {}
        texts = [*spec.rules, *(str(part) for own in spec.decisions for part in (own.where, own.to))]
        self._letters = sorted({c for c in "".join(texts).lower() if not c.isascii() and len(c.upper()) == 1})
        self.translator = Translator(dialect, self.cell, self._holds, spec.reading.exact_labels)
        self._applies = self._last_applies()

    def breaks(self) -> list[tuple[str, str]]:
        """For each rule on single rows, the columns that it may blame, and what is true of a break."""
        found = []
        for rule in row_rules(self._spec.rules):
            with naming("rule", rule):
                found += self.translator.breaks(parse(rule))
        return found

    def matched(self, action: str, name: str | None = None) -> list[str]:
        """What is true of the rows that each decision with this action is about, in one column or in any."""
        if not self._earlier:
            return []
        last = self._decisions[-1]
        is_meant = last.action == action and (name is None or fold_label(name) == fold_label(last.column))
        return [*self._earlier.matched(action, name), *([self._applies] if is_meant else [])]

    def is_mended(self, name: str) -> bool:
        return bool(self.matched("set", name) or self.matched("blank", name))

    def _last_applies(self) -> str:
        if not self._earlier:
            return "FALSE"
        last, earlier = self._decisions[-1], self._earlier
        with naming("decision", str(last)):
            where = earlier.translator.sql(require_one_row(parse(last.where)), "truth")
            if last.to is not None:
                earlier._new_value(last, "filled")  # so that an error names this decision
        kept = (f" AND NOT {own}" for own in earlier.matched("keep", last.column))
        return f"COALESCE({where}{''.join(kept)}, FALSE)"

    def cell(self, name: str, form: Form) -> str:
        if (name, form) not in self._known:
            self._known[name, form] = self._mended(name, form) if self._earlier else self._stored(name, form)
        return self._known[name, form]

    def _mended(self, name: str, form: Form) -> str:
        assert self._earlier
        last, old = self._decisions[-1], self._earlier.cell(name, form)
        if fold_label(last.column) != fold_label(name) or last.action in ("keep", "drop"):
            return old
        if last.action == "blank":
            return f"(CASE WHEN NOT {self._applies} THEN {old} END)"
        return f"COALESCE(CASE WHEN {self._applies} THEN {self._earlier._new_value(last, form)} END, {old})"

    def _new_value(self, decision: Decision, form: Form) -> str:
        to = require_one_row(parse(str(decision.to)))
        if isinstance(to, exp.Column):
            return self.cell(name_of(to), form)
        if self.translator.form_of([to]) != "quantity" or self.translator.content(to) == "text":
            return self._from_text(self.translator.sql(to, "text"), form, ())
        value = self.translator.sql(to, "quantity")
        return value if form == "quantity" else self._from_text(self._as_text(value), form, ())

    def _holds(self, name: str) -> Content | None:
        columns = self._spec.profile.columns if self._spec.profile else {}
        own = (was for known, was in columns.items() if fold_label(known) == fold_label(name))
        return next((_CONTENTS.get(was.holds) for was in own if was.role != "identifier"), None)

    def _stored(self, name: str, form: Form) -> str:
        """A cell goes through text, so that the SQL is valid whichever type its column has."""
        dialect, codes = self._dialect, codes_for(self._spec.reading, name)
        cell = column(name, dialect).sql(dialect)
        typed = f"TRIM({self._as_text(cell)})"
        if form != "quantity":
            return self._from_text(typed, form, codes)
        value = self._quantity(typed, exact=cell)
        if dialect in ("duckdb", "postgres"):
            is_special = f"{type_of(name, dialect).sql(dialect)} IN ('money', 'interval')"
            value = f"(CASE WHEN {is_special} THEN {value_of(name, dialect).sql(dialect)} ELSE {value} END)"
        if codes:
            value = f"(CASE WHEN {self._from_text(typed, 'text', codes)} IS NOT NULL THEN {value} END)"
        for code in numeric_codes(codes):
            value = f"NULLIF({value}, {self.translator.number(code)})"
        return value

    def _as_text(self, value: str) -> str:
        return f"CAST({value} AS {'STRING' if self._dialect == 'spark' else 'TEXT'})"

    def _from_text(self, typed: str, form: Form, codes: Sequence[str]) -> str:
        string = self.translator.string
        if form == "quantity":
            return self._quantity(typed, exact=typed)
        if form == "truth":
            yes, no = (", ".join(map(string, [*TRUTHS[truth], f"{truth:d}.0"])) for truth in (True, False))
            word = f"LOWER({typed})"
            return f"(CASE WHEN {word} IN ({yes}) THEN TRUE WHEN {word} IN ({no}) THEN FALSE END)"
        gaps = {*MISSING, *(code.strip().lower() for code in codes), *map(str, numeric_codes(codes))}
        is_filled = f"LOWER({typed}) NOT IN ({', '.join(map(string, sorted(gaps)))})"
        if form == "label":
            typed = f"LOWER({single_spaced(exp.Var(this=typed), self._dialect).sql(self._dialect)})"
            for letter in self._letters:  # LOWER knows only ASCII in SQLite, and in PostgreSQL's C locale
                typed = f"REPLACE({typed}, {string(letter.upper())}, {string(letter)})"
        return f"(CASE WHEN {is_filled} THEN {typed} END)"

    def _quantity(self, typed: str, *, exact: str) -> str:
        """A number or an ISO date. SQLite prints only 15 digits, so it is given the `exact` cell too."""
        dialect, days = self._dialect, DAYS[self._dialect].format
        if dialect == "sqlite":
            is_date = f"{typed} GLOB '[0-9][0-9][0-9][0-9]-[0-9][0-9]-[0-9][0-9]*'"
            branches = {is_date: days(typed), f"CAST({exact} AS NUMERIC) = {exact}": f"CAST({exact} AS REAL)"}
        else:
            zoned, dated, numeric = (
                MATCHES[dialect].format(typed, text(pattern).sql(dialect))
                for pattern in (f"{_DATE}.*{_ZONED}", _DATE, _NUMBER)
            )
            cast = "CAST" if dialect == "postgres" else "TRY_CAST"
            instant = f"UNIX_MICROS({cast}({typed} AS TIMESTAMP)) / 1e6 / 86400"
            branches = {
                zoned: instant if dialect == "spark" else days(f"{cast}({typed} AS TIMESTAMPTZ)"),
                dated: days(f"{cast}({typed} AS {'TIMESTAMP_NTZ' if dialect == 'spark' else 'TIMESTAMP'})"),
                numeric: f"{cast}({typed} AS {'FLOAT8' if dialect == 'postgres' else 'DOUBLE'})",
            }
        return f"(CASE {' '.join(f'WHEN {test} THEN {value}' for test, value in branches.items())} END)"
