"""The text of a condition, parsed. What it may hold, and what that means, is in `translation`."""

import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from typing import ClassVar

from sqlglot import Dialect, exp
from sqlglot.errors import ParseError, SqlglotError
from sqlglot.tokenizer_core import Token, TokenType
from sqlglot.tokens import Tokenizer

from farout.errors import InputError
from farout.table.columns import fold_label

LONGEST = 50_000  # characters
DEEPEST = 12  # brackets within brackets. The parser's time can double with each
_WORDS = {
    *("and", "or", "not", "in", "is", "null", "true", "false", "between", "like", "ilike", "distinct"),
    *("from", "as", "case", "when", "then", "else", "current_date", "current_timestamp"),
}
_SYMBOLS = {*"(),.+-*/%<>=~", "<=", ">=", "<>", "!=", "==", "||", "::"}
_VALUES = (TokenType.STRING, TokenType.NUMBER, TokenType.IDENTIFIER)


class NoColumn(InputError):
    """A column that a condition needs is not in the table, or holds something else."""

    def __init__(self, column: str, message: str) -> None:
        super().__init__(message)
        self.column = column

    def __reduce__(self) -> tuple[type["NoColumn"], tuple[str, str]]:
        return NoColumn, (self.column, str(self))


class _Tokenizer(Tokenizer):
    IDENTIFIERS: ClassVar = ['"', "`"]
    COMMANDS: ClassVar = set()


@contextmanager
def naming(what: str, text: str) -> Iterator[None]:
    """Say in an error which rule or decision it is about."""
    lead = f"Can't use the {what} {text if len(text) <= 80 else text[:79] + '…'!r}."
    try:
        yield
    except RecursionError as error:
        raise InputError(f"{lead} It is nested too deeply.") from error
    except InputError as error:
        error.args = InputError(f"{lead} ", error.message).args
        raise


def parse(text: str) -> exp.Expr:
    if len(text) > LONGEST:
        raise InputError(f"It is longer than {LONGEST:,} characters.")
    if re.search("[\0\ud800-\udfff]", text):
        raise InputError("It holds a character that is not text.")
    try:
        tokens = list(_with_names(_Tokenizer().tokenize(text)))
        steps = ({TokenType.L_PAREN: 1, TokenType.R_PAREN: -1}.get(t.token_type, 0) for t in tokens)
        if max(accumulate(steps), default=0) > DEEPEST:
            raise InputError("It is nested too deeply.")
        tree = Dialect.get_or_raise("duckdb").parser().parse(tokens, text)[0]
    except ParseError as error:
        near = error.errors[0]["highlight"] if error.errors else text
        hint = " A name with spaces goes in double quotes." if _has_split_name(tokens) else ""
        raise InputError(f"It can't be read as SQL, near {near!r}.{hint}") from error
    except SqlglotError as error:
        raise InputError("It can't be read as SQL: a quote or a comment is not closed.") from error
    if tree is None:
        raise InputError("It is empty.")
    if isinstance(tree, exp.Alias):
        raise InputError("It can't be read as SQL. A name with spaces goes in double quotes.")
    return tree


def _with_names(tokens: list[Token]) -> Iterator[Token]:
    """SQL reserves words such as `end` and `order`. Here each that the language does not need is a name."""
    words = ["", "", *("'" if t.token_type in _VALUES else t.text.lower() for t in tokens), ""]
    for place, token in enumerate(tokens):
        earlier, before, word, after = words[place : place + 4]
        if word == "select" and after not in _SYMBOLS:
            raise InputError("A condition is about one row, and can't hold a query.")
        if not re.fullmatch(r"[^\W\d]\w*", word):
            if word not in _SYMBOLS and word != "'":
                raise InputError(f"{token.text!r} has no place in a condition.")
        elif (word, after) == ("unique", "("):
            token.token_type = TokenType.IDENTIFIER  # or it would be read as a constraint
        elif not (
            word in _WORDS
            or after == "("
            or before in ("as", "::")
            or (word in ("date", "timestamp", "interval") and after == "'")
            or (earlier, before) in (("interval", "'"), ("extract", "("))
            or (word == "end" and before not in {"", *_SYMBOLS, *_WORDS} - {")", "null", "true", "false"})
        ):
            token.token_type = TokenType.IDENTIFIER
        yield token


def _has_split_name(tokens: list[Token]) -> bool:
    return any(a.token_type == TokenType.IDENTIFIER == b.token_type for a, b in pairwise(tokens))


def name_of(column: exp.Column) -> str:
    """A nested field of JSON has dots in its name."""
    return ".".join(part.name for part in column.parts)


def names_in(tree: exp.Expr) -> list[str]:
    """The columns, in the order of the text."""
    return list(dict.fromkeys(map(name_of, tree.find_all(exp.Column, bfs=False))))


def unique_key(tree: exp.Expr) -> list[exp.Expr]:
    """The arguments of `unique(a, b)`; none for any other condition."""
    tree = tree.unnest()
    return tree.expressions if isinstance(tree, exp.Anonymous) and tree.name.lower() == "unique" else []


def is_about_table(tree: exp.Expr) -> bool:
    """Whether it is a condition on aggregates."""
    if not tree.find(exp.AggFunc):
        return False
    if loose := [column for column in tree.find_all(exp.Column) if not column.find_ancestor(exp.AggFunc)]:
        raise InputError(f"It is about the whole table, so {name_of(loose[0])} needs an aggregate too.")
    return True


def require_one_row(tree: exp.Expr) -> exp.Expr:
    if unique_key(tree) or tree.find(exp.AggFunc):
        raise InputError("It must be about one row, with no aggregate and no unique().")
    return tree


def row_rules(rules: Sequence[str]) -> tuple[str, ...]:
    """Those that judge each row alone."""
    found = []
    for rule in rules:
        with naming("rule", rule):
            if not (unique_key(tree := parse(rule)) or is_about_table(tree)):
                found.append(rule)
    return tuple(found)


def by_blame(tree: exp.Expr) -> dict[str, list[exp.Expr]]:
    """A rule's parts, by the column that each blames: `a > 0 and b > 0` blames the one that fails."""
    names, tree = required_names(tree), tree.unnest()
    spellings, parts = {fold_label(name): name for name in names}, dict[str, list[exp.Expr]]()
    for part in tree.flatten() if isinstance(tree, exp.And) else [tree]:
        blamed = [*names_in(_consequence(part)), *names_in(part), *names][0]
        parts.setdefault(spellings[fold_label(blamed)], []).append(part)
    return parts


def required_names(tree: exp.Expr) -> list[str]:
    if not (names := names_in(tree)):
        raise InputError("It names no column. A name goes bare or in double quotes, not in single ones.")
    return names


def _consequence(tree: exp.Expr) -> exp.Expr:
    """`paid = 'no' or amount > 0` says that a paid row has an amount, and so it is about the amount."""
    tree = tree.unnest()
    if isinstance(tree, exp.Case):
        return _consequence(tree.args["ifs"][0].args["true"])
    return _consequence(tree.expression) if isinstance(tree, exp.Or) else tree
