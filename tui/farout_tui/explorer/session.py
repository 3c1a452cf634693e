"""What the explorer shows, with no widgets in it. Anything slow is asked of a job."""

from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from farout.methods import find_method
from farout.result import Result
from farout.scoring.method import Method
from farout.spec import Spec
from farout.table import Table
from farout.views.analyses import Analyses, ColumnDetail, Overview, without_threshold
from farout.views.dimensions import View
from farout.views.plot import make_plot
from farout_tui.explorer.choices import Choices
from farout_tui.explorer.cursor import Cursor
from farout_tui.explorer.dialogs import Dialog
from farout_tui.explorer.jobs import Job
from farout_tui.explorer.review import Review

if TYPE_CHECKING:
    from farout_tui.chart import Chart

Value = TypeVar("Value")
SELECTOR_WIDTH = 14
MOST_UNASKED = 25_000_000  # values; above this, joint takes too much memory to run unless the user asks
BARS = 4  # lines that are always there: the status, and three at the foot


class Layout(NamedTuple):
    chart_width: int
    chart_height: int
    list_height: int


class Session:
    def __init__(self, file: list[str], table: Table, spec: Spec, wake: Callable[[], object]) -> None:
        self.file, self.table, self.analyses = file, table, Analyses(table)
        self.review = Review(table, spec.verdicts)
        self.choices = Choices.of(spec)
        self.view, self.cursor = View(next(iter(spec.columns), ""), x=spec.order), Cursor()
        self.chosen = 0  # line of the overview
        self.dialog: Dialog | None = None
        self.message = self.review.news
        self.size, self.finished = (80, 24), False
        self.recipe_path, self.freeze = "", False
        self.saved: Spec | None = None  # what was last saved as a recipe
        self.refusal = ""  # what is wrong with the table itself, which no key can mend
        self.typed_ahead: deque[tuple[str, str | None]] = deque()

        self.analysis: Job[Overview | ColumnDetail] = Job(wake)
        self.chart: Job[Chart] = Job(wake)
        self.whole_rows: Job[tuple[int, str]] = Job(wake)
        self.task: Job[Callable[[], object]] = Job(wake)
        self._filling: Dialog | None = None

    @property
    def spec(self) -> Spec:
        """All that is needed to repeat what is on screen."""
        return replace(self.choices.spec, verdicts=self.review.verdicts)

    @property
    def on_overview(self) -> bool:
        return self.choices.on_overview

    @property
    def method(self) -> Method:
        return find_method(self.choices.method)

    @property
    def threshold(self) -> float:
        return self.choices.spec.threshold or 0

    @property
    def cut(self) -> float:
        return self.method.threshold.cut(self.threshold)

    @property
    def overview(self) -> Overview | None:
        return value if isinstance(value := self.analysis.value, Overview) else None

    @property
    def detail(self) -> ColumnDetail | None:
        return value if isinstance(value := self.analysis.value, ColumnDetail) else None

    @property
    def result(self) -> Result | None:
        return ready.result.at(self.threshold) if (ready := self.analysis.value) else None

    @property
    def progress(self) -> tuple[str, float] | None:
        return self.task.progress or self.analysis.progress or self.chart.progress

    @property
    def seeks_whole_rows(self) -> bool:
        return bool(self.overview and self.table.rows * len(self.overview.summaries) <= MOST_UNASKED)

    @property
    def is_writing(self) -> bool:
        """Whether something is under way that later keys must not overtake."""
        return bool(self.task.progress and not self._filling)

    @property
    def layout(self) -> Layout:
        width, height = self.size[0], max(self.size[1] - BARS, 0)
        if self.on_overview:
            listed = min(len(self.overview.summaries) + 3, height) if self.overview else height
            listed = listed if height - listed >= 9 else height * 3 // 5 if height > 30 else height
            return Layout(width, height - listed, listed)
        height -= height > 0  # for the line of thresholds
        chart = height * 5 // 8 + 1 if height >= 12 else 0
        return Layout(width - SELECTOR_WIDTH if width >= 60 else width, chart, height - chart)

    def in_background(self, work: Callable[[], Value], then: Callable[[Value], object]) -> None:
        def task() -> Callable[[], object]:
            value = work()
            return lambda: then(value)

        self._filling = None
        self.task.ask(object(), task)

    def beside(self, dialog: Dialog, work: Callable[[], Value], then: Callable[[Value], object]) -> None:
        """Work that fills in a dialog, and is dropped when that closes."""
        self.in_background(work, then)
        self._filling = dialog

    def cancel(self) -> None:
        self.typed_ahead.clear()
        next(job for job in self._jobs if job.progress).cancel()
        self.message = "Cancelled."

    def retry(self) -> None:
        self.analysis.forget()

    def close(self) -> None:
        self.task.cancel(wait=True)  # it may have a half-written file to remove
        for job in self._jobs:
            job.cancel()

    @property
    def _jobs(self) -> tuple[Job[Any], ...]:
        return self.task, self.analysis, self.chart, self.whole_rows

    def settle(self) -> None:
        """Take up finished work, and bring the analysis in line with the choices."""
        if self._filling and self._filling is not self.dialog:
            self._filling = None
            self.task.forget()
        self.task.collect()
        if follow_up := self.task.value or self.task.problem:
            self.task.forget()
            if isinstance(follow_up, str):
                self.dialog = Dialog("That didn't work", [follow_up])
                self.typed_ahead.clear()
            else:
                follow_up()
        self._ask_analysis()
        if self.analysis.problem and not self.analyses.readable:
            self.refuse(self.analysis.problem)

    def refuse(self, why: str) -> None:
        self.refusal, self.finished = why, True

    def illustrate(self) -> None:
        """Start the work that no key waits for."""
        self._ask_chart()
        if self.seeks_whole_rows and not self.chart.progress:
            spec = Spec("joint", by=self.spec.by, reading=self.spec.reading, verdicts=self.review.verdicts)
            self.whole_rows.ask(spec, lambda: self.analyses.whole_rows(spec))
        elif self.whole_rows.progress and not self.on_overview:
            self.whole_rows.forget()

    def _ask_analysis(self) -> None:
        spec, column = self.spec, self.view.column
        if self.on_overview:
            self.analysis.ask(spec, lambda: self.analyses.overview(spec))
            if self.overview and len(self.overview.summaries) == 1:
                self.choices = self.choices.with_columns((self.overview.summaries[0].name,))
                self._ask_analysis()
        else:
            self.analysis.ask((without_threshold(spec), column), lambda: self.analyses.detail(spec, column))

    def _ask_chart(self) -> None:
        width, height, _ = self.layout
        result, view = self.result, self.view
        if self.detail:
            view = replace(view, column=self.detail.column, centre=(self.cursor.row or 0) if view.zoom else 0)
        elif self.overview and self.chosen < len(self.overview.summaries):
            view = View(self.overview.summaries[self.chosen].name)
        else:
            result = None
        if result and width >= 30 and height >= 6:
            self.chart.ask(
                (without_threshold(result.spec), view, width, height),
                lambda: _chart(result, view, width, height),
            )
        else:
            self.chart.forget()


def _chart(result: Result, view: View, width: int, height: int) -> "Chart":
    from farout_tui.chart import MARGIN, Chart

    return Chart(make_plot(result, view, width, height - MARGIN), height - MARGIN)
