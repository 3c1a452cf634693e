"""What a method is. Methods see arrays only: files, groups and threads are handled in farout.scoring."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from farout.arrays import Bools, Floats, Ints
from farout.errors import InputError, unknown
from farout.scoring.threshold import Threshold
from farout.spec import Params

Settings = Mapping[str, Any]  # a value for each of a method's parameters; None where it has no default


@dataclass(frozen=True)
class Param:
    name: str
    meaning: str
    kind: type[int] | type[float] | type[str]
    default: int | float | str | None = None
    least: float = -math.inf

    def parse(self, given: int | float | str) -> int | float | str:
        if self.kind is str:
            return str(given)
        try:
            value = float(given)
        except (TypeError, ValueError):
            value = math.nan
        if not value >= self.least or (self.kind is int and not value.is_integer()):
            wanted = "a whole number" if self.kind is int else "a number"
            floor = f" of {self.least:g} or more" if self.least > -math.inf else ""
            raise InputError(f"{self.name} ({self.meaning}) must be {wanted}{floor}, not {given!r}.")
        return self.kind(value)


@dataclass(frozen=True, kw_only=True)
class Method:
    looks_at: ClassVar[str]

    name: str
    purpose: str  # a few words, for lists and pickers
    source: str
    statement: str  # completes "Outliers were identified as …"; may hold {threshold} and {a_param}
    threshold: Threshold
    params: tuple[Param, ...] = ()
    chance: Callable[[float, Settings], float] | None = (
        None  # the share of normal data flagged at a threshold
    )

    def parse(self, given: Params) -> Params:
        """The given parameters, checked and in their own types."""
        known = {param.name: param for param in self.params}
        for name in given.keys() - known.keys():
            if not known:
                raise InputError(f"{self.name} has no parameters; leave out {name!r}.")
            raise unknown(f"{self.name} parameter", name, list(known))
        return {name: known[name].parse(value) for name, value in given.items()}

    def settings(self, given: Params) -> Settings:
        return {**{param.name: param.default for param in self.params}, **self.parse(given)}


class ColumnFit(ABC):
    """The fits of one column in several groups. Arrays have an entry for each group."""

    @abstractmethod
    def score(self, values: Floats, group: Ints | int) -> Floats:
        """Score finite values, each by its own group's fit: 0 or more, or NaN where it can't judge."""

    @abstractmethod
    def bounds(self, cut: float) -> tuple[Floats, Floats]:
        """Limits outside which lie all the values that score above `cut`. A fenced method's fences."""

    def usual(self, cut: float) -> tuple[Floats, Floats]:
        """The range that reasons call usual."""
        return self.bounds(cut)

    def is_code(self, values: Floats, group: Ints | int) -> Bools:
        """Which of the values look like codes for a missing value."""
        return np.zeros(len(values), bool)

    def remarks(self, cut: float) -> Mapping[str, Bools]:
        """What the user should know, and the groups of which it is true. Each follows "column: "."""
        return {}


@dataclass(frozen=True, kw_only=True)
class ColumnMethod(Method):
    """Judges each value against the rest of its column.

    `fit` gets groups of equal size at once, so that many small groups cost no more than one large one:
    a matrix with a row for each group, finite and sorted. It may be larger than memory, and the fit must
    not keep it. Beside the parameters, the settings hold `samples`: the columns times groups examined.
    """

    looks_at = "each column"

    fit: Callable[[Floats, Settings], ColumnFit]
    fewest: int = 3  # smaller groups are reported as too small to judge
    fenced: bool = True
    reads: tuple[
        float, ...
    ] = ()  # if given, only the ends and these quantiles need be in place, which is quicker
    padded: bool = False  # it also takes groups of about one size, filled up with inf, which saves calls


@dataclass(frozen=True)
class SeriesFit:
    """A score for each value of each series, and the level that its neighbours suggest."""

    scores: Floats
    expected: Floats
    remarks: Mapping[str, Bools]


@dataclass(frozen=True, kw_only=True)
class SeriesMethod(Method):
    """Judges each value against its neighbours. `fit` gets a matrix of finite series, one a row, in order."""

    looks_at = "a series"

    fit: Callable[[Floats, Settings], SeriesFit]
    fewest: int = 3


@dataclass(frozen=True)
class Blame:
    column: int  # the one most to blame
    reason: str


@dataclass(frozen=True)
class RowFit:
    scores: Floats  # NaN where a row can't be judged
    explain: Callable[[Ints], Sequence[Blame]]  # called only for the rows that are shown
    remarks: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class RowMethod(Method):
    """Judges whole rows. `fit` gets one group's rows × columns, with NaN for gaps only if `takes_gaps`."""

    looks_at = "whole rows"

    fit: Callable[[Floats, Sequence[str], Settings], RowFit]
    takes_gaps: bool = False


@dataclass(frozen=True, kw_only=True)
class LabelMethod(Method):
    """Judges each row's label against its other columns."""

    looks_at = "rows and a label"
