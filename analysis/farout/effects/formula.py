"""Reads a model's formula.

Formula libraries evaluate Python, and a formula may come in a stranger's recipe. So the library gets none of
the user's text: only names that are made here, the operators + - * : and brackets, 0 and 1.
"""

import re
from typing import NamedTuple

import numpy as np

from farout.errors import InputError
from farout.table import Table

TRANSFORMS = {"log": np.log, "log2": np.log2, "log10": np.log10, "sqrt": np.sqrt}
AS_CATEGORY = ("C", "factor")
MOST_CROSSINGS = 6  # each * can double the number of terms
LONGEST = 200  # names and operators
GRAMMAR = "Write it as in 'weight ~ smoker + age', with + - * : and log(x), sqrt(x), I(x^2) or C(x)."
_OPERATOR = re.compile(r"\s*([-~+*:()]|[01](?=\s*(?:[-+)]|$)))")


class Variable(NamedTuple):
    column: str
    function: str = ""  # one of TRANSFORMS or AS_CATEGORY
    power: int = 1

    def __str__(self) -> str:
        if self.power > 1:
            return f"I({self.column}^{self.power})"
        return f"{self.function}({self.column})" if self.function else self.column


class Formula(NamedTuple):
    outcome: Variable
    predictors: dict[str, Variable]  # by their names in `terms`
    terms: str  # the right-hand side, as in "x0 + x1 * x2"


def parse(text: str, table: Table) -> Formula:
    tokens = _tokens(text, table)
    outcome, *rest = tokens or [""]
    if not isinstance(outcome, Variable) or rest[:1] != ["~"] or not rest[1:] or "~" in rest[1:]:
        raise InputError(f"The model needs one outcome, then ~ and its terms. {GRAMMAR}")
    if len(rest) > LONGEST or rest.count("*") > MOST_CROSSINGS:
        raise InputError("The model has too many terms. Leave out some columns or interactions.")
    variables = dict.fromkeys(token for token in rest if isinstance(token, Variable))
    if outcome.column in (variable.column for variable in variables):
        raise InputError(f"{outcome.column} is on both sides of the model. Take it out of the terms.")
    names = {variable: f"x{place}" for place, variable in enumerate(variables)}
    words = [names[token] if isinstance(token, Variable) else token for token in rest[1:]]
    terms = " ".join(words)
    # The library would read a name before a bracket as a call.
    if re.search(r"[\d)] [(x\d]", terms):
        raise InputError(f"The model has a function that is not known, or lacks an operator. {GRAMMAR}")
    return Formula(outcome, {name: variable for variable, name in names.items()}, terms)


def _tokens(text: str, table: Table) -> list[Variable | str]:
    # The table's own names come first, the longest first, so that `weight (kg)` and `a-b` need no quotes.
    own = sorted((name for name in table.names if name not in ("0", "1")), key=len, reverse=True)
    known = "|".join([*map(re.escape, own), r"`[^`]+`|'[^']+'|\"[^\"]+\""])
    name = rf"\s*(?P<name>(?i:{known})(?=\s*(?:[-~+*:)^]|$))|\w[\w. ]*+(?!\())\s*"
    functions = "|".join([*TRANSFORMS, *AS_CATEGORY])
    forms = [
        re.compile(rf"\s*(?P<name>(?i:{known}))\s*(?=[-~+*:)]|$)"),
        _OPERATOR,
        re.compile(rf"\s*(?P<function>{functions})\s*\({name}\)"),
        re.compile(rf"\s*I\({name}(?:\^|\*\*)\s*(?P<power>[2-4])\s*\)"),
        re.compile(name),
    ]
    tokens: list[Variable | str] = []
    text, place = text.strip(), 0
    while place < len(text):
        found = next(filter(None, (form.match(text, place) for form in forms)), None)
        if not found or text.startswith("**", place):
            raise InputError(f"The model can't have {text[place:].strip()[:40]!r}. {GRAMMAR}")
        parts, place = found.groupdict(), found.end()
        if parts:
            column = _column(parts["name"].strip(), table)
            tokens.append(Variable(column, parts.get("function", ""), int(parts.get("power", 1))))
        else:
            tokens.append(found[1])
    return tokens


def _column(name: str, table: Table) -> str:
    is_quoted = name not in table.names and name[0] == name[-1] and name[0] in "`'\""
    return table.find(name[1:-1] if is_quoted else name)
