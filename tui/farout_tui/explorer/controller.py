"""Brings the screens in line with the session, with all slow work in Textual's workers."""

import asyncio
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from textual.app import App
from textual.timer import Timer
from textual.worker import Worker, get_current_worker

from farout.errors import InputError
from farout.recipes.decisions import Outcome
from farout.views.deciding import Ruling
from farout.views.impacts import Impacts, Stages, first_effect
from farout.views.problem_list import Entry
from farout.work import watched
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.picture import Picture, make_picture
from farout_tui.explorer.session import Session

Value = TypeVar("Value")
PROGRESS_DELAY = 0.25  # seconds; work that ends sooner shows no progress
SMALLEST_CHART = (16, 4)
# Keys wait only for MAIN's worker. CHECKS runs a scan's slower checks, or fits again after a decision.
MAIN, CHART, EFFECT, CHECKS, DIALOG = "main", "chart", "effect", "checks", "dialog"
LINGER = 1.2  # seconds for which the chart stays on a column that has just been cleaned


class _CancelledError(Exception):
    pass


class _NoWaitExecutor(ThreadPoolExecutor):
    """Leaving must not wait for a fit that can't be interrupted."""

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        super().shutdown(wait=False, cancel_futures=True)


@dataclass(eq=False)
class Job:
    then: Callable[[Any], object]
    failed: Callable[[str], object]
    doing: str = "Working"
    done: float = 0
    started: float = field(default_factory=time.monotonic)
    worker: Worker[None] | None = None

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started


class Controller:
    def __init__(self, app: App[None], session: Session, is_free: asyncio.Event) -> None:
        self.app, self.session = app, session
        # Textual's signals would swallow a watcher's error, such as that the file has changed.
        self.watchers: list[Callable[[], object]] = []  # called when the session has changed
        self.note_watchers: list[Callable[[], object]] = []  # called when its message or the progress has
        self.jobs: dict[str, Job] = {}
        self.is_free = is_free  # set while there is no work that keys must wait for
        self.writing = threading.Lock()  # held while a file is half written
        self.chart_size = (0, 0)
        self.fatal_problem = ""  # what is wrong with the table itself, which ends the explorer
        self._inputs: dict[str, object] = {}  # each group's last inputs, so that no job is done twice
        self._callbacks: list[Callable[[], object]] = []
        self._on_failure: Callable[[str], object] | None = None
        self._linger_timer: Timer | None = None
        self._needs_all = False  # whether the callbacks wait for the slower checks too

    def start(self, then: Callable[[], object] | None) -> None:
        asyncio.get_running_loop().set_default_executor(_NoWaitExecutor())
        self._ticker = self.app.set_interval(PROGRESS_DELAY, self._tick, pause=True)
        self.update(then)

    def update(
        self, then: Callable[[], object] | None = None, failed: Callable[[str], object] | None = None
    ) -> None:
        """Call it after a change to the session. `then` is called once the data for that change is there."""
        self._callbacks += [then] if then else []
        self._on_failure = failed or self._on_failure
        with self.guarded():
            self._update()

    @property
    def takes_clicks(self) -> bool:
        """While work is under way, what was clicked may be about to change."""
        return self.is_free.is_set()

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """For whatever reads cells on the screen's thread: the file may have changed under us."""
        try:
            yield
        except InputError as error:
            self.exit_with(str(error))

    def _update(self) -> None:
        session = self.session
        while MAIN not in self.jobs and self.app.is_running:
            request, earlier = session.request, session.data if session.is_ready else None
            if not earlier or earlier.request != request:
                self.drop(CHART)
                if self._inputs.get(CHECKS) != session.fit:
                    self.drop(CHECKS)
                self.run(
                    partial(session.cache.view_data, request, earlier), session.take, self._request_failed
                )
                return
            session.settle()
            if self._needs_all and not session.is_complete:
                session.completed(session.fit)
                if job := self.jobs.pop(CHECKS, None):  # it is under way, and keys now wait for it
                    job.then, job.failed, self.jobs[MAIN] = lambda _: None, self._request_failed, job
                    self.is_free.clear()
                continue
            if not self._callbacks:
                self._needs_all, self._on_failure = False, None
                self._start_picture()
                self._start_effect()
                self._start_checks()
                self.is_free.set()
                self._show()
                return
            self._callbacks.pop(0)()

    def _show(self) -> None:
        for watcher in self.watchers:
            watcher()

    def run_previewed(
        self,
        entry: Entry,
        outcomes: list[Outcome],
        work: Callable[[], Value],
        then: Callable[[Value], object],
    ) -> None:
        """Draw what a decision does. Only then start on its verdicts, which would hold the drawing up."""
        self.session.cache.remember(Ruling(outcomes, []))
        self.session.preview, drawn = ((entry,), tuple(own.decision for own in outcomes)), threading.Event()

        def work_once_drawn() -> Value:
            drawn.wait(PROGRESS_DELAY)
            return work()

        def draw() -> None:
            self._show()
            self.app.call_after_refresh(drawn.set)
            self.session.preview = (), ()
            self.run(work_once_drawn, then)

        self.update(draw)

    def when_complete(self, then: Callable[[], object]) -> None:
        """An export must hold what every check finds, so it waits for the slower ones."""
        self._needs_all = True
        self.update(then)

    def _request_failed(self, problem: str) -> None:
        failed, self._on_failure, self._needs_all = self._on_failure, None, False
        self._callbacks.clear()
        self.session.preview = (), ()
        self.session.incomplete()
        if not self.session.go_back() and not self.session.is_ready:
            self.exit_with(problem)
        elif failed:
            self._callbacks.append(lambda: failed(problem))
        else:
            self.show_problem(problem)

    def change(self, **changes: Any) -> None:
        self.session.change(**changes)
        self.update()

    def select_cell(self, row: int, column: str | None = None) -> None:
        self.session.select(row, column)
        self.update()

    def go_to_line(self, line: int) -> None:
        self.session.go_to(max(min(line, len(self.session.lines) - 1), 0))
        self.focus_pane("ProblemPane")
        self.update()

    def move_column(self, steps: int) -> None:
        table, cursor = self.session.table, self.session.cursor
        place = max(min(table.place(cursor.column) + steps, len(table.names) - 1), 0)
        self.session.select(cursor.row, table.names[place], cursor.scope)
        self.update()

    def focus_pane(self, selector: str) -> None:
        """Focus at once, if the screen has that pane. `Widget.focus` would act after the next key."""
        for pane in self.app.screen.query(selector):
            self.app.screen.set_focus(pane)

    def tell(self, message: str) -> None:
        self.session.tell(message)
        self.update()

    def show_problem(self, problem: str) -> None:
        self.session.tell(with_keys(problem), is_problem=True)

    def exit_with(self, why: str) -> None:
        self.fatal_problem = why
        self.app.exit()

    def _start_picture(self) -> None:
        session, size = self.session, self.chart_size
        data, view, earlier = session.data, session.lingering or session.state.view, session.picture

        def take(picture: Picture) -> None:
            session.picture, plot = picture, picture.marks.plot
            if session.state.view == view and (plot.zoom, plot.pan) != (view.zoom, view.pan):
                session.change_view(zoom=plot.zoom, pan=plot.pan)
            if session.lingering == view and not self._linger_timer:  # it counts from when the chart shows
                self._linger_timer = self.app.set_timer(LINGER, self.stop_lingering)

        def failed(problem: str) -> None:
            session.picture = None
            self.show_problem(problem)

        if size[0] < SMALLEST_CHART[0] or size[1] < SMALLEST_CHART[1]:
            self.drop(CHART)
            session.picture = None
        elif self._inputs.get(CHART) != (inputs := (data, view, size)):
            self.run(lambda: make_picture(data, view, size, earlier), take, failed, CHART, inputs)

    def stop_lingering(self) -> None:
        if self._linger_timer:
            self._linger_timer.stop()
            self._linger_timer = None
        if self.session.lingering:
            self.session.lingering = None
            self.update()

    def _start_effect(self) -> None:
        session, queue, threshold = self.session, self.session.queue, self.session.score_threshold
        column, model = (session.lingering or session.state.view).column, queue.result.spec.model

        def work() -> tuple[str, Impacts | Stages] | None:
            if model:
                return model, first_effect(queue, threshold)
            return (column, Impacts(queue, column)) if column in queue.result.measured else None

        if self._inputs.get(EFFECT) != (inputs := (queue, threshold if model else column)):
            self.run(work, partial(setattr, session, "effect"), None, EFFECT, inputs)

    def _start_checks(self) -> None:
        """The slower checks start once the first chart is drawn, which they would hold up."""
        session, fit = self.session, self.session.fit
        ranking = session.ranking(fit)
        if not session.is_complete and self._inputs.get(CHECKS) != fit and CHART not in self.jobs:
            self.run(
                lambda: session.cache.gathered(fit, *ranking),
                lambda _: session.completed(fit),
                None,
                CHECKS,
                fit,
            )

    def run(
        self,
        work: Callable[[], Value],
        then: Callable[[Value], object],
        failed: Callable[[str], object] | None = None,
        group: str = MAIN,
        inputs: object = None,
    ) -> None:
        """Do some work in a thread, in place of the group's last. An outdated answer is never taken."""
        self.drop(group)
        job = self.jobs[group] = Job(then, failed or self.show_problem)
        self._inputs[group] = inputs
        if group == MAIN:
            self.is_free.clear()
        self._ticker.resume()
        job.worker = self.app.run_worker(lambda: self._work(job, work), group=group, thread=True)

    def _work(self, job: Job, work: Callable[[], object]) -> None:
        worker = get_current_worker()

        def watch(doing: str, done: float) -> None:
            job.doing, job.done = doing, done
            if worker.is_cancelled:
                raise _CancelledError

        try:
            with watched(watch):
                value = work()
            self.app.call_later(self._finish, job, lambda: job.then(value))
        except _CancelledError:
            pass
        except (InputError, OSError, MemoryError) as error:
            problem = error.message if isinstance(error, InputError) else str(error)
            problem = problem or "There is not enough memory."
            self.app.call_later(self._finish, job, lambda: job.failed(problem))

    def _finish(self, job: Job, follow_up: Callable[[], object]) -> None:
        for group in [group for group, own in self.jobs.items() if own is job]:
            del self.jobs[group]
            with self.guarded():
                follow_up()
            if not self.fatal_problem:
                self.update()

    def drop(self, group: str) -> None:
        self._inputs.pop(group, None)
        if (job := self.jobs.pop(group, None)) and job.worker:
            job.worker.cancel()

    @property
    def slow_job(self) -> Job | None:
        """The work whose progress is worth showing."""
        jobs = (self.jobs.get(group) for group in (MAIN, CHART))
        return next((job for job in jobs if job and job.seconds > PROGRESS_DELAY), None)

    def show_note(self) -> None:
        for watcher in self.note_watchers:
            watcher()

    def _tick(self) -> None:
        self.show_note()
        if not self.jobs:
            self._ticker.pause()

    def cancel(self) -> None:
        self.drop(MAIN)
        self.drop(CHECKS)
        if not self.session.is_ready:
            self.app.exit()
            return
        self._on_failure = None
        self._request_failed("Cancelled.")
        self.update()

    def close(self) -> None:
        for group in list(self.jobs):
            self.drop(group)
        with self.writing:  # a cancelled export has a half-written file to remove
            pass
