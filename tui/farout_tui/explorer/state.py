"""All that the user has set, as frozen values, and their backup for a dropped connection."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from farout.methods import find_method
from farout.recipes.journal import Journal
from farout.recipes.upgrading import upgraded_verdicts
from farout.spec import METHOD_OPTIONS, Decision, Params, Spec, Verdict, fits_alike
from farout.table import Table
from farout.views.chart.view import View
from farout.views.listed_rows import Sorting
from farout.views.problem_list import Entry
from farout.views.queue import Cursor


@dataclass(frozen=True)
class Settings:
    """The method and its options. An option is remembered while a method with no use for it is chosen."""

    start: Spec
    method: str
    thresholds: Mapping[str, float | None]  # by method
    params: Mapping[str, Params]
    apart: tuple[str, ...]  # the columns for a method that judges them apart; empty for all
    together: tuple[str, ...]  # the columns for the other methods
    by: tuple[str, ...]
    label: str | None
    order: str | None
    only: tuple[str, ...]
    skip: tuple[str, ...]
    among: int = 1  # how many columns there are; `auto` allows for all, even when it judges only some

    @classmethod
    def of(cls, spec: Spec) -> "Settings":
        is_apart, several = find_method(spec.method).by_column, spec.columns if spec.columns[1:] else ()
        return cls(
            start=replace(spec, verdicts=(), decisions=()),
            method=spec.method,
            thresholds={spec.method: spec.threshold},
            params={spec.method: spec.params},
            apart=spec.columns if is_apart else (),
            together=several if is_apart else spec.columns,
            by=spec.by,
            label=spec.label,
            order=spec.order,
            only=spec.only,
            skip=spec.skip,
        )

    @property
    def is_apart(self) -> bool:
        return find_method(self.method).by_column

    @cached_property
    def spec(self) -> Spec:
        method, threshold = find_method(self.method), self.thresholds.get(self.method)
        spec = replace(
            self.start,
            method=self.method,
            columns=self.apart if self.is_apart else self.together,
            threshold=method.threshold.default if threshold is None else threshold,
            params=self.params.get(self.method, {}),
            fences=(),
            profile=None,
            **{
                name: getattr(self if name in method.uses else Spec(), name)
                for name in ("by", *METHOD_OPTIONS)
            },
        )
        if "skip" not in method.uses:  # KIND:COLUMN holds for every method
            spec = replace(spec, skip=tuple(entry for entry in self.skip if ":" in entry))
        if self.start.is_frozen and fits_alike(self.start, spec):
            return replace(spec, fences=self.start.fences, profile=self.start.profile)
        if self.apart and self.among > 1 and "among" in method.settings({}):
            return replace(spec, params={"among": self.among, **spec.params})
        return spec

    def with_method(self, name: str) -> "Settings":
        return replace(self, method=name)

    def with_threshold(self, threshold: float) -> "Settings":
        return replace(self, thresholds={**self.thresholds, self.method: threshold})

    def with_param(self, name: str, value: int | float | str | None) -> "Settings":
        """None goes back to the default."""
        merged = {**self.params.get(self.method, {}), name: value}
        params = {name: value for name, value in merged.items() if value is not None}
        return replace(self, params={**self.params, self.method: params})

    def with_columns(self, columns: tuple[str, ...]) -> "Settings":
        return replace(self, apart=columns) if self.is_apart else replace(self, together=columns)


@dataclass(frozen=True)
class Step:
    """What one key added to the recipe, and where the user was."""

    added: tuple[Verdict, ...]
    replaced: tuple[Verdict, ...]
    cursor: Cursor | None
    view: View
    decisions: tuple[Decision, ...] = ()
    rule: str = ""
    skip: tuple[str, ...] = ()
    entry: Entry | None = None  # its line in the list
    opened: Cursor | None = None


@dataclass(frozen=True)
class State:
    settings: Settings
    verdicts: tuple[Verdict, ...]
    cursor: Cursor | None = None  # None is the first problem
    view: View = View("")  # noqa: RUF009 (it is frozen)
    search: str = ""
    sorting: Sorting | None = None
    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()
    decisions: tuple[Decision, ...] = ()
    opened: Cursor | None = None  # a cell of the problem whose cells are listed

    @property
    def spec(self) -> Spec:
        """All that is needed to repeat what is on screen."""
        spec = self.settings.spec
        rules = dict.fromkeys([*spec.rules, *(step.rule for step in self.done if step.rule)])
        skip = dict.fromkeys([*spec.skip, *(pair for step in self.done for pair in step.skip)])
        return replace(
            spec, rules=tuple(rules), skip=tuple(skip), decisions=self.decisions, verdicts=self.verdicts
        )

    def review_under(self, settings: Settings) -> "State":
        """The review and its history, with other settings and a fresh view."""
        return State(settings, self.verdicts, done=self.done, undone=self.undone, decisions=self.decisions)

    def after(self, step: Step, undone: tuple[Step, ...] = ()) -> "State":
        verdicts, decisions = self._exchanged(step.replaced, step.added), (*self.decisions, *step.decisions)
        return replace(self, verdicts=verdicts, decisions=decisions, done=(*self.done, step), undone=undone)

    def undoing(self) -> "State":
        *done, step = self.done
        return replace(
            self,
            verdicts=self._exchanged(step.added, step.replaced),
            decisions=self.decisions[: len(self.decisions) - len(step.decisions)],
            done=tuple(done),
            undone=(*self.undone, step),
            cursor=step.cursor,
            view=step.view,
            opened=step.opened,
        )

    def _exchanged(self, old: tuple[Verdict, ...], new: tuple[Verdict, ...]) -> tuple[Verdict, ...]:
        if not (gone := {*old, *new}):
            return self.verdicts
        return (*(verdict for verdict in self.verdicts if verdict not in gone), *new)


class Backup:
    """The state on disk, until the user quits."""

    def __init__(self, table: Table, start: State) -> None:
        self._table, self._start, self._written = table, start, start
        self._journals = [Journal(table, (*start.verdicts, *start.decisions))]

    def restored(self) -> State | None:
        """Options given anew win over the old ones, but no verdict is lost."""
        if not (state := self._journals[0].read(State)):
            return None
        if state.settings.start != self._start.settings.start:
            state = state.review_under(self._start.settings)
        state = replace(state, verdicts=upgraded_verdicts(self._table, state.verdicts))
        return None if state == self._start else state

    def write(self, state: State) -> None:
        if state is not self._written:
            self._written = state
            for journal in self._journals:
                journal.write(state)

    def also_for(self, saved: Spec) -> None:
        """This review is in a recipe now. The user may come back with that, or as they came."""
        self._journals[1:] = [Journal(self._table, (*saved.verdicts, *saved.decisions))]

    def clear(self) -> None:
        for journal in self._journals:
            journal.clear()
        self._journals.clear()
