"""A gate: frozen on good tables, it says whether another lets a pipeline go on."""

import os
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from fractions import Fraction
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from farout.analyzing import analyze_to_freeze
from farout.errors import InputError, NoRows
from farout.io.opening import read_reference
from farout.messages import Message, Option
from farout.result import Result
from farout.spec import ReadOptions, Spec
from farout.table import Table
from farout.wording import count, share

MOST_REASONS = 5


class Allowance(NamedTuple):
    """How many rows may be flagged: a number, or a percentage of the table's."""

    amount: Fraction
    is_percentage: bool
    text: str

    @classmethod
    def parse(cls, text: str) -> "Allowance":
        found = re.fullmatch(r"\+?(\d{1,18})|(\d{1,3}(?:\.\d{0,18})?|\.\d{1,18}) ?%", text.strip(), re.ASCII)
        if not found or Fraction(found[2] or 0) > 100:
            raise InputError(
                Option("fail_above"), f" takes a number of rows or a share, such as 10 or 1%, not {text!r}."
            )
        return cls(Fraction(found[1] or found[2]), not found[1], text.strip())

    def rows(self, of: int) -> Fraction:
        return self.amount * of / 100 if self.is_percentage else self.amount


def against(references: Sequence[object], spec: Spec) -> Spec:
    """The spec, frozen on these good tables."""
    from farout.gate.freezing import with_lessons
    from farout.gate.merging import merged

    if spec.is_frozen:
        raise InputError(
            "The recipe is frozen already, and ", Option("against"), " would replace that. Give one of them."
        )
    specs, tables = [], []
    for data in references:
        table = read_reference(data, spec.reading)
        try:
            result = analyze_to_freeze(table, spec)
            specs.append(result.frozen())
            tables.append(result.table)
        except InputError as error:
            raise InputError(
                f"Can't freeze {table.name} for ", Option("against"), ": ", error.message
            ) from error
    if len(specs) == 1:
        return specs[0]
    gate = replace(merged(specs), rules=spec.rules)  # a rule that one reference gave may not hold in the next
    return with_lessons(gate, tables, tables) if gate.method == Spec().method else gate


def read_batch(read: Callable[[], Table], spec: Spec, given: Any) -> Table:
    """The table under test. To a profile, an export with no rows is a broken table and not bad input."""
    try:
        return read()
    except NoRows:
        if not spec.profile or not spec.profile.columns:
            raise
    from farout.io.arrow.columnar import Columnar

    empty = pa.table({name: pa.nulls(0, pa.string()) for name in spec.profile.columns})
    is_file = isinstance(given, str | os.PathLike) and os.path.isfile(given)  # noqa: PTH113 (never raises)
    name = Path(given).name if is_file else "The table"  # an address may hold a password
    return Table(partial(Columnar, empty, name), name, None, ReadOptions())


def require_judged(result: Result) -> None:
    """A run that judged nothing must not pass for one that found nothing."""
    if result.judged or result.flagged_rows or result.spec.rules or result.spec.decisions:
        return
    # A profile judges the table by itself, unless it was meant to have the help of fences.
    if not result.spec.profile or (result.spec.fences and not result.changes):
        why = (Message(" ", note, "" if note.endswith(".") else ".") for note in result.data_notes)
        raise InputError(f"Nothing in {result.table.name} could be judged.", *why)


def require_cleanable(result: Result) -> None:
    """A copy must not pass for cleaned in a column that the fences could not be applied to."""
    require_judged(result)
    lacks_fences = {fence.column for fence in result.spec.fences} - set(result.measured)
    lacks_decisions = len(result.decisions.outcomes) < len(result.spec.decisions)
    if (result.spec.profile and lacks_fences) or lacks_decisions:
        reasons = [change.reason for change in result.changes if change.kind in ("missing", "type", "rows")]
        raise InputError(f"{result.table.name} can't be cleaned by this recipe: {'; '.join(reasons[:3])}.")


def failures(result: Result, allowance: Allowance) -> list[str]:
    """Why the table does not pass."""
    reasons = [f"{change.reason}." for change in result.changes if change.breaking]
    if more := reasons[MOST_REASONS:]:
        reasons[MOST_REASONS:] = [f"… and {count(len(more), 'more breaking change')}."]
    if _open_rows(result) > allowance.rows(result.table.rows):
        reasons.append(_flagged(result, allowance))
    return reasons


def passed(result: Result, allowance: Allowance) -> str:
    """The last line of a log that may list changes and findings, none of which stopped the table."""
    return Message("Passed: no breaking change, ", _flagged(result, allowance))


def _open_rows(result: Result) -> int:
    """The flagged rows, but for those that a standing decision has settled."""
    return result.flagged_rows - len(result.decisions.overruled(result.verdicts).dropped)


def _flagged(result: Result, allowance: Allowance) -> str:
    flagged = _open_rows(result)
    part = f" ({share(flagged, result.table.rows)})" if allowance.is_percentage and flagged else ""
    return Message(
        f"{count(flagged, 'row')} flagged{part}, and ", Option("fail_above"), f" is {allowance.text}."
    )
