"""The recent work on one table, so that going back to a method, a search or an order costs nothing."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from farout.arrays import Bools
from farout.findings import Change
from farout.methods import find_method
from farout.recipes.upgrading import upgraded
from farout.recipes.verdicts import Action, Match, Verdicts, match, verdicts_on
from farout.result import Result, analyze, resolved
from farout.scoring.threshold import Threshold
from farout.spec import Spec, Verdict
from farout.table import Table
from farout.views.chart.plotter import Plotter
from farout.views.listed_rows import ListedRows, Sorting, matching
from farout.views.queue import Queue, lowered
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
    verdicts: tuple[Verdict, ...] = ()
    search: str = ""
    sorting: Sorting | None = None
    flagged_at: float | None = None  # the threshold, if only flagged rows are listed


@dataclass(frozen=True, eq=False)
class ViewData:
    """What the screens show for a request."""

    request: Request
    full_queue: Queue
    queue: Queue  # what the search leaves of it
    listing: ListedRows
    plotter: Plotter

    @cached_property
    def headline(self) -> str:
        return self.full_queue.result.headline

    @cached_property
    def notes(self) -> list[str]:
        return self.full_queue.result.data_notes

    @cached_property
    def breaking_changes(self) -> list[Change]:
        return [change for change in self.full_queue.result.changes if change.breaking]


def starting_spec(table: Table, spec: Spec) -> Spec:
    """The spec with its names checked, as `analyze` would. A gate reports a missing column itself."""
    spec = upgraded(table, spec)
    return spec if spec.profile else resolved(table, spec)


class AnalysisCache:
    def __init__(self, table: Table) -> None:
        self.table, self._cells = table, table.source.expected_rows * len(table.names)
        self.fit = lru_cache(4)(lambda spec: analyze(table, spec))
        self.queue = lru_cache(2)(lambda fit, floor: Queue(self.fit(fit), floor))
        self._found = lru_cache(2)(self._find)
        self._listing = lru_cache(2)(self._list)
        self._prefetch: threading.Thread | None = None
        self._progress = "Reading", 0.0
        self._matches: dict[Verdict, Match] = {}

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
        queue, scale = data.full_queue, data.full_queue.result.method.threshold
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
                self.queue(request.fit, request.floor)

        self._prefetch = threading.Thread(target=work, daemon=True)
        self._prefetch.start()

    def view_data(self, request: Request, earlier: ViewData | None = None) -> ViewData:
        while self._prefetch and self._prefetch.is_alive():
            advance(*self._progress)
            self._prefetch.join(0.05)
        fit, floor, search = request.fit, request.floor, request.search
        queue = self.queue(fit, floor)
        if request.verdicts:
            queue = queue.decided(self._decided(queue.result, request.verdicts))
        rows, places = self._found(fit, floor, search)
        if request.flagged_at is None:
            listing = self._listing(fit, floor if search else None, search, request.sorting)
        else:  # kept and corrected rows stay listed, so that the cursor's row does not vanish
            flagged = np.zeros(self.table.rows, bool)
            flagged[queue.hits.rows[queue.are_findings & (queue.hits.scores > request.flagged_at)]] = True
            flagged[queue.result.verdicts.rows("drop")] = True
            listing = ListedRows(queue.result, request.sorting, flagged if rows is None else flagged & rows)
        is_alike = earlier and (earlier.request.fit, earlier.request.search) == (fit, search)
        plotter = earlier.plotter if earlier and is_alike else Plotter(queue, rows)
        return ViewData(request, queue, queue if places is None else queue.among(places), listing, plotter)

    def _find(self, fit: Spec, floor: float, search: str) -> tuple[Bools | None, Bools | None]:
        """The rows and the places in the queue that a search leaves; None for all."""
        if not search:
            return None, None
        queue = self.queue(fit, floor)
        if (places := queue.about(search.casefold())).any():
            return None, places
        rows = matching(self.table, search)
        return rows, rows[queue.hits.rows]

    def _list(self, fit: Spec, floor: float, search: str, sorting: Sorting | None) -> ListedRows:
        return ListedRows(self.fit(fit), sorting, self._found(fit, floor, search)[0])

    def verdicts(
        self, rows: Sequence[int], column: str, action: Action, texts: Sequence[str] = ()
    ) -> list[Verdict]:
        """Corrections have a text for each row."""
        made = verdicts_on(self.table, rows, column, action)
        made = [replace(verdict, text=text) for verdict, text in zip(made, texts, strict=False)] or made
        self._matches |= {verdict: Match(row=row) for verdict, row in zip(made, rows, strict=True)}
        return made

    def _decided(self, result: Result, verdicts: Sequence[Verdict]) -> Result:
        """As `Result.decided`, but each verdict's row is sought only once."""
        self._matches |= match(self.table, [verdict for verdict in verdicts if verdict not in self._matches])
        located = Verdicts.of(self.table, {verdict: self._matches[verdict] for verdict in verdicts})
        return replace(result, spec=replace(result.spec, verdicts=tuple(verdicts)), verdicts=located)
