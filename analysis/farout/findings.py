"""What a run finds. These are plain values, shared by every method, check and report."""

import math
from typing import NamedTuple

Value = float | str | None  # a date or a label is its text

TOP_SCORE = 1e30  # what an infinite value scores, so that scores stay finite


class Finding(NamedTuple):
    """A cell that looks wrong."""

    row: int  # from 1
    column: str
    value: Value
    score: float
    reason: str
    kind: str
    expected: Value = None
    suggested: Value = None  # a correction, only where the evidence singles one out
    evidence: tuple[str, ...] = ()  # the other columns that show it
    problem: int | None = None  # its place among the result's problems

    @classmethod
    def of(
        cls,
        column: str,
        value: Value,
        reason: str,
        kind: str,
        expected: Value = None,
        suggested: Value = None,
        evidence: tuple[str, ...] = (),
    ) -> "Finding":
        """As a check words it. Its row and score are filled in once all the checks are merged."""
        return cls(0, column, value, math.nan, reason, kind, expected, suggested, evidence)


class Cause(NamedTuple):
    """What some findings have in common."""

    reason: str
    fix: str | None = None  # only if it makes all the cells ordinary
    is_shared: bool = False  # whether equal causes in several columns are one problem


class Problem(NamedTuple):
    """The findings that share a cause. One such as a second population has rows, and flags none."""

    kind: str
    column: str
    count: int  # type: ignore[assignment]
    rows: list[int]  # from 1
    reason: str
    fix: str | None
    columns: tuple[str, ...]  # all that it is in; `column` is the first
    example: int | None  # the row that the reason speaks of, if it does not speak of all
    flags: bool  # whether it has findings, which flag their rows


class Event(NamedTuple):
    """A stretch of a series. It flags no row by itself."""

    kind: str
    column: str
    group: tuple[str, ...]
    first_row: int  # from 1
    last_row: int
    score: float
    reason: str


class Change(NamedTuple):
    """A way in which the table as a whole differs from a frozen one."""

    kind: str
    column: str | None
    breaking: bool
    reason: str
