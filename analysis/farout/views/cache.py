"""The recent work on one table, so that going back to a method, a search or an order costs nothing."""

import threading
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from farout.analyzing import analyze, resolved
from farout.findings import Change
from farout.methods import find_method
from farout.recipes.decisions import Outcome
from farout.recipes.upgrading import upgraded
from farout.recipes.verdicts import Match, Verdicts, match
from farout.scoring.threshold import Threshold
from farout.spec import Decision, Spec, Verdict
from farout.table import Table
from farout.views.chart.plotter import Plotter
from farout.views.deciding import Ruling
from farout.views.listed_rows import ListedRows, Sorting
from farout.views.problem_list import Entry, ProblemList
from farout.views.queue import Queue, lowered
from farout.views.searching import Found, find
from farout.views.topics import Topic, topics_of
from farout.work import advance, watched

QUICK_KINDS = ("code", "extreme")
MANY_CELLS = 200_000  # in a larger table, the quick checks are shown while the others run
# How many steps below the threshold the findings are ranked, in a table of up to so many cells.
SPARE_STEPS = ((MANY_CELLS, 8), (200_000_000, 3), (np.inf, 1))


@dataclass(frozen=True)
class Request:
    """All that a screen's data depends on. It serves every threshold down to `floor`."""

    fit: Spec  # with no verdicts, and no threshold unless its fences are frozen
    floor: float
    threshold: float | None = None  # at which the findings are gathered into problems
    pending: tuple[Decision, ...] = ()  # those that were made since the fit
    verdicts: tuple[Verdict, ...] = ()
    done: tuple[Entry, ...] = ()
    search: str = ""
    sorting: Sorting | None = None


@dataclass(frozen=True, eq=False)
class ViewData:
    """What the screens show for a request."""

    request: Request
    queue: Queue
    problems: ProblemList
    listing: ListedRows
    plotter: Plotter

    @cached_property
    def headline(self) -> str:
        return self.queue.result.headline

    @cached_property
    def notes(self) -> list[str]:
        return self.queue.result.data_notes

    @cached_property
    def breaking_changes(self) -> list[Change]:
        return [change for change in self.queue.result.changes if change.breaking]


def starting_spec(table: Table, spec: Spec) -> Spec:
    """The spec with its names checked, as `analyze` would. A gate reports a missing column itself."""
    spec = upgraded(table, spec)
    return spec if spec.profile else resolved(table, spec)


class AnalysisCache:
    def __init__(self, table: Table) -> None:
        self.table, self._cells = table, table.source.expected_rows * len(table.names)
        self.fit = lru_cache(4)(lambda spec: analyze(table, spec))
        self.gathered = lru_cache(3)(self._gather)
        self._found = lru_cache(2)(self._find)
        self._listing = lru_cache(2)(self._list)
        self._prefetch: threading.Thread | None = None
        self._progress = "Reading", 0.0
        self._matches: dict[Verdict, Match] = {}
        self._outcomes: dict[Decision, Outcome] = {}

    def _gather(self, fit: Spec, floor: float, threshold: float | None) -> tuple[Queue, list[Topic]]:
        queue = Queue(self.fit(fit) if threshold is None else self.fit(fit).at(threshold), floor)
        return queue, topics_of(queue)

    def quick(self, fit: Spec) -> Spec:
        """A part of the fit that is worth showing first; or all of it."""
        kinds = tuple(filter(fit.seeks, QUICK_KINDS))
        has_parts = "only" in find_method(fit.method).uses and not fit.is_frozen
        return replace(fit, only=kinds) if self._cells > MANY_CELLS and kinds and has_parts else fit

    def floor(self, scale: Threshold, threshold: float) -> float:
        """How far down to rank the findings, so that the next few threshold keys need no work."""
        steps = next(steps for cells, steps in SPARE_STEPS if self._cells <= cells)
        return min(lowered(scale, threshold, steps), scale.default, key=scale.as_score)

    def next_threshold(self, data: ViewData, threshold: float, *, fewer: bool) -> float | None:
        """The roundest threshold that gives the next count of rows."""
        queue, scale = data.queue, data.queue.result.method.threshold
        while (found := queue.next_threshold(threshold, fewer=fewer)) is None and not fewer:
            if (floor := self.floor(scale, queue.floor)) == queue.floor:
                break
            queue = Queue(queue.result, floor)
        return found

    def start(self, request: Request) -> None:
        """Begin on the first request in a thread, while the caller loads its screen."""

        def note(doing: str, done: float) -> None:
            self._progress = doing, done

        def work() -> None:
            with suppress(Exception), watched(note):  # `view_data` meets the same error, and can report it
                self.gathered(request.fit, request.floor, request.threshold)

        self._prefetch = threading.Thread(target=work, daemon=True)
        self._prefetch.start()

    def view_data(self, request: Request, earlier: ViewData | None = None) -> ViewData:
        while self._prefetch and self._prefetch.is_alive():
            advance(*self._progress)
            self._prefetch.join(0.05)
        fitted, topics = self.gathered(request.fit, request.floor, request.threshold)
        queue, found = self._decided(fitted, request.pending, request.verdicts), None
        if request.search:  # of the verdicts, only a correction changes what is found
            corrections = tuple(own for own in request.verdicts if own.action == "correct")
            found = self._found(fitted, request.pending, corrections, request.search)
        listing = self._listing(request.fit, found, request.sorting)
        is_alike = earlier and earlier.request == replace(
            request,
            floor=earlier.request.floor,
            threshold=earlier.request.threshold,
            sorting=earlier.request.sorting,
        )
        plotter = earlier.plotter if earlier and is_alike else Plotter(queue, found.rows if found else None)
        problems = ProblemList(queue, topics, found, request.done)
        return ViewData(request, queue, problems, listing, plotter)

    def _find(
        self, fitted: Queue, pending: tuple[Decision, ...], verdicts: tuple[Verdict, ...], search: str
    ) -> Found:
        return find(self._decided(fitted, pending, verdicts), search)

    def _list(self, fit: Spec, found: Found | None, sorting: Sorting | None) -> ListedRows:
        return ListedRows(self.fit(fit), sorting, found.rows if found else None)

    def remember(self, ruling: Ruling) -> None:
        """The cells of new decisions and verdicts are known, and need not be sought."""
        self._outcomes |= {outcome.decision: outcome for outcome in ruling.outcomes}
        self._matches |= {verdict: Match(row=row) for row, verdict in ruling.verdicts}

    def _decided(self, fitted: Queue, pending: tuple[Decision, ...], verdicts: tuple[Verdict, ...]) -> Queue:
        if not pending and not verdicts:
            return fitted
        result = fitted.result
        for decision in pending:
            if decision not in self._outcomes:
                from farout.recipes.deciding import decide

                (self._outcomes[decision],) = decide(result.decisions.table, [decision]).outcomes
            result = result.anticipating([self._outcomes[decision]])
        self._matches |= match(self.table, [verdict for verdict in verdicts if verdict not in self._matches])
        located = Verdicts.of(self.table, {verdict: self._matches[verdict] for verdict in verdicts})
        return fitted.decided(replace(result, spec=replace(result.spec, verdicts=verdicts), verdicts=located))
