"""What every method is. Each kind of method, in a file beside this one, knows how to run itself."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from farout.errors import InputError, unknown
from farout.messages import Option
from farout.scoring.block import Block
from farout.scoring.scores import Scores
from farout.scoring.threshold import Threshold
from farout.spec import Params, Spec
from farout.table import Table
from farout.table.columns import fold_label
from farout.wording import listing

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


class Fitted(NamedTuple):
    """A fit that scores any rows. It pickles."""

    score: Callable[[Block], Scores]
    left_out: Sequence[str] = ()  # the kinds of finding that need more than a row and the fit


@dataclass(frozen=True, kw_only=True)
class Method(ABC):
    looks_at: ClassVar[str]
    uses: ClassVar[tuple[str, ...]] = ("by",)  # the options that it heeds, of those that not all methods do
    by_column: ClassVar[bool] = False  # whether each score is about one cell, so that columns can be parted
    near_misses: ClassVar[int] = 3  # rows to show when none is flagged,
    nearness: ClassVar[tuple[float, ...]] = (0.9, 0.5)  # sought above these shares of the threshold, in turn

    name: str
    purpose: str  # a few words, for lists and pickers
    source: str
    statement: str  # completes "Outliers were identified as …"; may hold {threshold}, a {param} or a {fact}
    threshold: Threshold
    params: tuple[Param, ...] = ()
    chance: Callable[[float, Settings], float] | None = None  # the share of normal data that it flags
    fenced: bool = False
    on_freezing: str = ""  # a note on what frozen fences leave out
    all_clear: str = "No outliers in {columns}."  # may also hold a {fact} of its scores

    @abstractmethod
    def run(self, table: Table, spec: Spec) -> Scores:
        """Fit and score, for a spec that `resolve` gave."""

    def fit_sample(self, table: Table, spec: Spec) -> Fitted:
        """Fit to a sample, in order to score the rest a block at a time."""
        raise self.needs_all_rows()

    def needs_all_rows(self) -> InputError:
        return InputError(
            f"{self.name} judges only the rows that it is fitted to. Use scan, joint or a method with fences."
        )

    def resolve(self, table: Table, spec: Spec) -> Spec:
        """The spec with its names as the table spells them, and its threshold and parameters checked."""
        if spec.fences and not self.fenced:
            raise InputError(f"{self.name} has no fences, so it can't use frozen ones.")
        chosen = set(map(fold_label, spec.columns))
        fenced = dict.fromkeys(fence.column for fence in spec.fences)
        names = {name: table.find(name) for name in fenced if not chosen or fold_label(name) in chosen}
        return replace(
            spec,
            method=self.name,
            threshold=self.threshold.default
            if spec.threshold is None
            else self.threshold.parse(spec.threshold),
            params=self.parse(spec.params),
            columns=tuple(dict.fromkeys(map(table.find, spec.columns))),
            by=tuple(dict.fromkeys(map(table.find, spec.by))),
            label=None if spec.label is None else table.find(spec.label),
            order=None if spec.order is None else table.find(spec.order),
            fences=tuple(replace(f, column=names[f.column]) for f in spec.fences if f.column in names),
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


def examined(table: Table, spec: Spec, order: Sequence[str] = ()) -> list[str]:
    """The numeric columns to examine, read in one pass with those that group and order them."""
    names = list(spec.columns or dict.fromkeys(fence.column for fence in spec.fences))
    if names:
        table.load(numbers=names, labels=spec.by, times=order)
    else:
        measurements = table.measurements(also_labels=spec.by, also_times=order)
        names = [name for name in measurements if name not in (*spec.by, *order)]
    require_rows(table)
    if not names:
        others = listing(
            [f"{name!r} ({table.why_skipped(name)})" for name in table.names if name not in spec.by], 3
        )
        raise InputError(
            f"{table.name} has no numeric measurement to examine: {others}. Check ",
            Option("sep"),
            " and ",
            Option("header_row"),
            ", or name one with ",
            Option("columns"),
            ".",
        )
    require_numbers(table, spec, names)
    return names


def require_rows(table: Table) -> None:
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows. Check that the export finished.")


def require_numbers(table: Table, spec: Spec, names: Sequence[str]) -> None:
    for name in names:
        numbers = table.numbers(name)
        is_quiet_day = spec.fences and not numbers.unreadable  # a sparse column may be empty in one file
        if np.isnan(numbers.values[:64]).all() and np.isnan(numbers.values).all() and not is_quiet_day:
            example = next((f" (such as {text!r})" for text in numbers.unreadable.values()), "")
            raise InputError(
                f"Column {name!r} holds no numbers{example}. Check the file, or choose others with ",
                Option("columns"),
                ".",
            )
