"""The choice of an export, with a preview of what it changes."""

from collections.abc import Callable
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widgets import OptionList, Static

from farout.clean.plan import DONE
from farout.result import Result
from farout.wording import count, printable
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.controller import DIALOG, Controller
from farout_tui.explorer.screens.dialogs import ChoiceList, Dialog, Entry
from farout_tui.explorer.theme import content
from farout_tui.text import Line

EXPORTS = {
    "decided": "make your corrections, and leave out the rows you dropped",
    "flag": "mark the flagged rows, in a new column",
    "drop": "leave out every flagged row",
    "extract": "write only the flagged rows",
    "blank": "empty the flagged cells",
    "cap": "move the flagged cells to the fence",
    "fix": "make the suggested corrections, and empty the codes",
    "report": "make a web page of the findings and their charts, to pass on",
}
# What each export does with the flagged rows that have no verdict.
_UNDECIDED = DONE | {
    "decided": "left in, unmarked",
    "flag": "marked",
    "fix": "fixed where there is a suggestion",
}


def undecided_fate(result: Result, export: str) -> str:
    rows = result.undecided_rows
    return f"{count(rows, 'undecided row')} {_UNDECIDED[export]}" if rows else "nothing is undecided"


class ExportDialog(Dialog[Callable[[], object]]):
    """The action, what it would change, and the file's name."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "list('cursor_down')", show=False),
        Binding("up", "list('cursor_up')", show=False),
    ]
    HINTS: ClassVar = {"down": "action", "tab": "edit name", "enter": "write"}

    def __init__(
        self, controller: Controller, accept: Callable[[Result, str, str], Callable[[], object]]
    ) -> None:
        self._controller, self._result = controller, controller.session.result
        self._entry = Entry(lambda typed: accept(self._result, self._action, typed))
        super().__init__(
            "Export a copy: your file stays as it is", ChoiceList(), Static(classes="about"), self._entry
        )
        has_changes = self._result.spec.verdicts or self._result.spec.decisions
        # The first is the default. The others keep their places, so that the same keys reach them.
        middle = ["drop", "extract", "blank", "cap", "fix"]
        self._actions = ["decided", *middle, "flag", "report"] if has_changes else ["flag", *middle, "report"]
        self._action = self._actions[0]

    def on_mount(self) -> None:
        self.query_one(ChoiceList).fill([(action, EXPORTS[action]) for action in self._actions])

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        from farout.clean.output import preview

        self._action = action = self._actions[event.option_index]
        stem, dot, ending = self._result.table.file_name.partition(".")
        self._entry.offer(f"{stem}-report.html" if action == "report" else f"{stem}-{action}{dot}{ending}")
        if action == "report":
            self._controller.drop(DIALOG)
            self._show(
                [("One file that opens in any browser. It shows cells of the flagged rows.", "strong")]
            )
            return
        self._show([("Working out what will change…", "faint")])
        self._controller.run(
            lambda: preview(self._result, action),
            lambda changes: self._show(
                [(f"{changes.summary}.", "strong")],
                [(f"{undecided_fate(self._result, action).capitalize()}.", "")],
                *([(printable(with_keys(note)), "faint")] for note in changes.notes),
            ),
            lambda problem: self._show([(printable(with_keys(problem)), "flagged")]),
            DIALOG,
        )

    def _show(self, *lines: Line) -> None:
        if self._controller.session.state.search:
            lines = (*lines, [("The search narrows the view, not the export.", "faint")])
        for about in self.query(".about").results(Static):
            about.update(content(*lines))
