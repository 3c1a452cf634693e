"""The first screen: what is wrong, in words; the list of problems; the chart that shows why; and the rows."""

from dataclasses import replace
from typing import ClassVar

from textual.app import ComposeResult
from textual.binding import ActiveBinding, BindingType
from textual.containers import Grid
from textual.screen import Screen
from textual.widgets import Footer

from farout.views.problem_list import PROBLEM
from farout_tui.explorer import keys
from farout_tui.explorer.commands import browsing
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens import pages
from farout_tui.explorer.screens.row_dialog import RowDialog
from farout_tui.explorer.widgets import status_lines
from farout_tui.explorer.widgets.chart_pane import ChartPane, MarginTable
from farout_tui.explorer.widgets.headline import Headline
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.problem_pane import ProblemPane
from farout_tui.explorer.widgets.row_pane import RowPane
from farout_tui.explorer.widgets.row_table import RowTable

FEW_COLUMNS = 8  # which fit beside the chart on a wide screen
MAXIMISED = ("-only-chart", "-only-problems", "-only-rows")  # the classes, in the order that a key takes them


class MainScreen(Screen[None], inherit_bindings=False):
    BINDINGS: ClassVar[list[BindingType]] = [*keys.ALL]
    HORIZONTAL_BREAKPOINTS: ClassVar = [(0, "-narrow"), (60, "-normal"), (130, "-wide")]  # type: ignore[misc]
    VERTICAL_BREAKPOINTS: ClassVar = [(0, "-low"), (18, "-usual"), (32, "-tall"), (40, "-high")]  # type: ignore[misc]
    AUTO_FOCUS = "ProblemPane"

    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self.controller, self.session = controller, controller.session
        self._footer: tuple[int, frozenset[str]] = 0, frozenset()  # its width, and the keys that don't apply
        self._sized_for: object = None
        self.status, self.headline, self.effect = (
            LineView(id="status"),
            Headline(controller),
            LineView(id="effect"),
        )
        self.problems, self.chart = ProblemPane(controller, "pane"), ChartPane(controller, classes="pane")
        self.rows, self.row_pane = RowTable(controller), RowPane(controller, classes="pane")
        self.margin_table = MarginTable(classes="pane")

    def compose(self) -> ComposeResult:
        yield from (self.status, self.headline, self.problems)
        yield Grid(self.chart, self.margin_table, self.row_pane, self.rows, id="evidence")
        yield self.effect
        yield Footer(compact=True, show_command_palette=False)

    def on_mount(self) -> None:
        self.controller.watchers.append(self._show)
        self.controller.note_watchers.append(self.headline.show_advice)
        self.status.draw([status_lines.status(self.session, self.app.size.width)])

    @property
    def active_bindings(self) -> dict[str, ActiveBinding]:
        """The footer would scroll its last keys out of sight, and those are help and quit."""
        active, (width, idle) = super().active_bindings, self._footer
        shown = {key: len(own.binding.description) + 4 for key, own in active.items() if own.binding.show}
        shown = {key: size for key, size in shown.items() if "ctrl" not in key}  # these are second keys
        for key in (*idle, *keys.FOOTER_DROP_ORDER):
            if (key in idle or sum(shown.values()) - 2 > width) and shown.pop(key, 0):
                action = active[key].binding.action
                for same in (same for same, own in active.items() if own.binding.action == action):
                    active[same] = active[same]._replace(binding=replace(active[same].binding, show=False))
        return active

    def _show_footer(self) -> None:
        """A key that does not apply still answers, with the reason, so it is hidden and not disabled."""
        state, has_problems = self.session.state, bool(self.session.lines.open)
        applies = {
            "n": has_problems,
            "S": has_problems,
            "u": state.done,
            "U": state.undone,
            "escape": state.opened or state.search or state.sorting or state.view.zoom or self._maximised,
        }
        footer = self.app.size.width, frozenset(key for key, does in applies.items() if not does)
        if footer != self._footer:
            self._footer = footer
            self.refresh_bindings()

    def on_screen_suspend(self) -> None:
        self.add_class("-behind")

    def on_screen_resume(self) -> None:
        self.remove_class("-behind")

    def on_line_view_resized(self) -> None:
        self.controller.chart_size = self.chart.size if self.chart.is_on_screen else (0, 0)
        self.controller.update()

    def _show(self) -> None:
        session, (width, height) = self.session, self.app.size
        self.status.draw([status_lines.status(session, self.status.size.width)])
        self.headline.show()
        has_margins = self.margin_table.show_for(session, has_room=height >= 32 and width >= 100)
        self.set_class(has_margins, "-margins")
        self.set_class(not has_margins and len(session.table.names) > FEW_COLUMNS, "-many-columns")
        self._size_list(height)
        self.problems.show()
        self.chart.show(session)
        self.rows.show()
        if self.row_pane.display:
            self.row_pane.show_for(session)
        self.effect.draw([status_lines.effect(session, self.effect.size.width, has_margin_table=has_margins)])
        self._show_footer()

    def _size_list(self, height: int) -> None:
        """It takes the lines that it needs. A new threshold leaves it alone, to spare the chart."""
        frame = self.problems.gutter.height  # it follows the screen's size, which may be known late
        inputs = self.session.data.problems, self.session.state.opened, height, frame, self._maximised
        if inputs != self._sized_for:
            self._sized_for = inputs
            lines = min(
                self.problems.wanted_height(near_misses=2 if height < 40 else 3), max(height * 3 // 10, 3)
            )
            self.problems.styles.height = "1fr" if self._maximised else max(lines, 3) + frame

    # Panes

    @property
    def _maximised(self) -> str:
        return next(filter(self.has_class, MAXIMISED), "")

    def _maximise(self, wanted: str) -> None:
        for name in MAXIMISED:
            self.set_class(name == wanted, name)
        if wanted in MAXIMISED[1:] and (wanted == "-only-rows") != self._is_in_rows:
            self.action_other_pane()
        elif wanted != "-only-chart" and not self._is_in_rows:  # a hidden pane has lost the focus
            self.set_focus(self.problems)
        self.call_after_refresh(self.on_line_view_resized)

    def action_maximise(self) -> None:
        """The rows, if the cursor is there; and else each pane in turn."""
        turns = ("", "-only-rows") if self._is_in_rows else ("", *MAXIMISED)
        now = turns.index(self._maximised) if self._maximised in turns else 0
        self._maximise(turns[(now + 1) % len(turns)])

    def action_back(self) -> None:
        if self._maximised:
            self._maximise("")
        else:
            browsing.back(self.controller)

    # Moving

    @property
    def _is_in_rows(self) -> bool:
        return self.focused is self.rows or not len(self.session.lines)

    def action_other_pane(self) -> None:
        if self.focused is self.rows:
            self.controller.go_to_line(self.session.nearest_line)
        else:
            self.set_focus(self.rows)
            self.controller.select_cell(self.rows.row_in_view())

    def action_move(self, steps: int) -> None:
        session, listing = self.session, self.session.data.listing
        if not self._is_in_rows:
            self.controller.go_to_line(session.nearest_line + steps)
        elif len(listing):
            place = (listing.place(session.cursor.row) or 0) + steps
            self.controller.select_cell(int(listing.rows[max(min(place, len(listing) - 1), 0)]))

    def action_page(self, pages: int) -> None:
        self.action_move(pages * max((self.rows if self._is_in_rows else self.problems).size.height - 2, 1))

    def action_end(self, direction: int) -> None:
        self.action_move(direction * (self.session.table.rows + len(self.session.lines)))

    def action_columns_page(self, direction: int) -> None:
        self.controller.move_column(self.rows.columns_to_page(direction))

    def action_open(self) -> None:
        session, entry = self.session, self.session.entry
        if entry and entry.cursor.scope == PROBLEM and entry.rows > 1:
            session.change(opened=entry.cursor)
            self.controller.go_to_line(session.lines.next_open(0) or 0)
        else:
            self.app.push_screen(RowDialog(self.controller))

    def action_help(self) -> None:
        self.app.push_screen(pages.help_page())

    def action_about(self) -> None:
        result = self.session.result
        self.controller.run(
            lambda: pages.about_sections(result), lambda found: self.app.push_screen(pages.about_page(found))
        )
