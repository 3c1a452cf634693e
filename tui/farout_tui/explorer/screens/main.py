"""The first screen: the queue of findings, the chart that shows why, the reason, and the rows."""

from dataclasses import replace
from typing import ClassVar

from textual import events
from textual.app import ComposeResult
from textual.binding import ActiveBinding, BindingType
from textual.containers import Horizontal, Vertical
from textual.screen import Screen
from textual.widgets import Footer

from farout_tui.explorer import keys
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens import pages
from farout_tui.explorer.screens.row_dialog import RowDialog
from farout_tui.explorer.widgets import status_lines
from farout_tui.explorer.widgets.chart_pane import ChartPane, MarginTable
from farout_tui.explorer.widgets.finding_list import FindingList, MethodBar
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.row_pane import RowPane
from farout_tui.explorer.widgets.row_table import RowTable
from farout_tui.text import wrapped


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.ALL]
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (60, "-normal"), (100, "-roomy"), (130, "-wide")]  # type: ignore[misc]
    VERTICAL_BREAKPOINTS: ClassVar = [(0, "-low"), (18, "-usual"), (32, "-tall")]  # type: ignore[misc]
    AUTO_FOCUS = "FindingList"

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller, self.session = controller, controller.session
        self._footer_width = 0
        self.status = LineView(classes="status")
        self.findings, self.method_bar, self.chart = (
            FindingList(),
            MethodBar(),
            ChartPane(controller, classes="pane"),
        )
        self.reason, self.note = LineView(id="reason"), LineView(id="note")
        self.rows, self.row_pane = RowTable(controller), RowPane(controller, classes="pane")
        self.margin_table = MarginTable(classes="pane")

    def compose(self) -> ComposeResult:
        yield self.status
        with Horizontal(id="top"):
            with Vertical(id="queue", classes="pane") as queue:
                queue.border_title = "Findings"
                yield self.findings
                yield self.method_bar
            yield self.chart
        with Vertical(id="words"):
            yield self.reason
            yield self.note
        with Horizontal(id="bottom"):
            yield self.rows
            yield self.margin_table
            yield self.row_pane
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self._footer_width = self.app.size.width
        self.controller.watchers.append(self._show)
        self.controller.note_watchers.append(self._show_note)
        self.status.draw([status_lines.status(self.session, self.app.size.width)])

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """The footer would scroll its last keys out of sight, and those are help and quit."""
        active = super().active_bindings
        shown = {key: len(own.binding.description) + 4 for key, own in active.items() if own.binding.show}
        shown.pop("ctrl+c", 0)  # the footer shows an action's first key alone
        for key in keys.FOOTER_DROP_ORDER:
            if sum(shown.values()) - 4 > self.app.size.width and shown.pop(key, 0):
                active[key] = active[key]._replace(binding=replace(active[key].binding, show=False))
        return active

    def on_screen_suspend(self) -> None:
        self.add_class("-behind")

    def on_screen_resume(self) -> None:
        self.remove_class("-behind")

    def on_resize(self, event: events.Resize) -> None:
        if event.size.width != self._footer_width:
            self._footer_width = event.size.width
            self.refresh_bindings()

    def on_line_view_resized(self) -> None:
        self.controller.chart_size = self.chart.size if self.chart.is_on_screen else (0, 0)
        self.controller.update()

    def _show(self) -> None:
        session, width = self.session, self.app.size.width
        self.status.draw([status_lines.status(session, width)])
        self.findings.show(session)
        self.method_bar.show_for(session, is_tall=self.has_class("-tall"))
        self.chart.show(session)
        self.reason.draw(wrapped(status_lines.reason(session), *self.reason.size))
        has_room = self.has_class("-tall") and (self.has_class("-roomy") or self.has_class("-wide"))
        self.set_class(self.margin_table.show_for(session, has_room=has_room), "-margins")
        self._show_note()
        self.rows.show()
        if self.has_class("-wide"):
            self.row_pane.show_for(session)

    def _show_note(self) -> None:
        is_free, width = self.controller.is_free.is_set(), self.note.size.width
        if job := self.controller.slow_job:
            self.note.draw([status_lines.progress(job.doing, job.done, job.seconds, can_cancel=not is_free)])
        elif is_free:
            note = status_lines.note(self.session, width, has_margin_table=self.has_class("-margins"))
            self.note.draw(wrapped(note, width, 1))

    # Moving

    def action_other_pane(self) -> None:
        session = self.session
        if self.focused is self.rows and session.queue.size(session.score_threshold):
            session.go_to(session.nearest_place)
        self.set_focus(self.findings if self.focused is self.rows else self.rows)
        self.controller.update()

    @property
    def _is_in_rows(self) -> bool:
        return self.focused is self.rows or not self.session.queue.size(self.session.score_threshold)

    def action_move(self, steps: int) -> None:
        session, listing = self.session, self.session.data.listing
        if not self._is_in_rows:
            self._go_to_line(session.queue.line_of(session.nearest_place) + steps)
        elif len(listing):
            place = (listing.place(session.cursor.row) or 0) + steps
            self.controller.select_cell(int(listing.rows[max(min(place, len(listing) - 1), 0)]))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max((self.rows if self._is_in_rows else self.findings).size.height - 1, 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * (self.session.table.rows + len(self.session.queue.hits)))

    def _go_to_line(self, line: int) -> None:
        session, queue = self.session, self.session.queue
        if lines := queue.lines(session.score_threshold):
            session.go_to(queue.first_open(max(min(line, lines - 1), 0)))
        self.controller.update()

    def action_columns_page(self, direction: int) -> None:
        self.controller.move_column(self.rows.columns_to_page(direction))

    def action_row(self) -> None:
        self.app.push_screen(RowDialog(self.controller))

    def action_help(self) -> None:
        self.app.push_screen(pages.help_page())

    def action_about(self) -> None:
        result = self.session.result
        self.controller.run(
            lambda: pages.about_sections(result), lambda found: self.app.push_screen(pages.about_page(found))
        )

    # The mouse

    def on_option_list_option_selected(self, event: FindingList.OptionSelected) -> None:
        if self.controller.takes_clicks:
            self._go_to_line(self.findings.top + event.option_index)

    def on_finding_list_scrolled(self, event: FindingList.Scrolled) -> None:
        if self.controller.takes_clicks:
            self._go_to_line(self.session.queue.line_of(self.session.nearest_place) + event.lines)
