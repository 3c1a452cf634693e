"""The keys that export a file, save a recipe, and quit."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import ClassVar

from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from farout.errors import InputError
from farout.gate.outcome import require_cleanable
from farout.io.atomic import check_destination
from farout.report import phrases
from farout.result import Result
from farout.wording import count, listing, printable
from farout_tui.cli.options import command_line
from farout_tui.explorer.advice import as_keys
from farout_tui.explorer.controller import DIALOG, Controller
from farout_tui.explorer.screens.base import SessionScreen
from farout_tui.explorer.screens.dialogs import Choice, ChoiceList, Prompt
from farout_tui.explorer.theme import content
from farout_tui.text import Line

EXPORTS = {
    "decided": "without the rows you dropped, and with your corrections",
    "flag": "every row, with a column that marks the flagged ones",
    "drop": "the rows that are not flagged",
    "extract": "only the flagged rows",
    "blank": "every row, with the flagged cells emptied",
    "cap": "every row, with the flagged cells moved to the fence",
    "report": "a web page of the findings and their charts, to pass on",
}
# What each export does with the flagged rows that have no verdict.
_UNDECIDED = {
    "decided": "left in, unmarked",
    "flag": "marked",
    "drop": "dropped",
    "extract": "extracted",
    "blank": "blanked",
    "cap": "capped",
}


def _cleaning(result: Result, export: str) -> tuple[Result, str]:
    """The result and the action that `clean` needs for an export."""
    return (replace(result, flags_undecided=False), "drop") if export == "decided" else (result, export)


def _undecided(result: Result, export: str) -> str:
    rows = result.undecided_rows
    return f"{count(rows, 'undecided row')} {_UNDECIDED[export]}" if rows else "nothing is undecided"


class ExportDialog(Prompt):
    """The action, what it would change, and the file's name."""

    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down", "list('cursor_down')", show=False),
        Binding("up", "list('cursor_up')", show=False),
    ]
    HINTS: ClassVar = {"down": "action", "tab": "edit name", "enter": "write"}

    def __init__(
        self, controller: Controller, name: str, accept: Callable[[Result, str, str], Callable[[], object]]
    ) -> None:
        self._controller, self._result, self._file_name = controller, controller.session.result, name
        super().__init__("Export", [], lambda typed: accept(self._result, self._action, typed))
        verdicts = self._result.verdicts
        has_changes = bool(verdicts.corrections or len(verdicts.rows("drop")))
        # The first is the default. The others keep their places, so that the same keys reach them.
        middle = ["drop", "extract", "blank", "cap"]
        self._actions = ["decided", *middle, "flag", "report"] if has_changes else ["flag", *middle, "report"]
        self._action = self._actions[0]

    def parts(self) -> Iterable[Widget]:
        yield ChoiceList()
        yield from super().parts()

    def on_mount(self) -> None:
        self.query_one(ChoiceList).fill([(action, EXPORTS[action]) for action in self._actions])

    def on_option_list_option_highlighted(self, event: OptionList.OptionHighlighted) -> None:
        from farout.clean.output import preview

        self._action = action = self._actions[event.option_index]
        stem, dot, ending = self._file_name.partition(".")
        self.default = f"{stem}-report.html" if action == "report" else f"{stem}-{action}{dot}{ending}"
        self.query_one(Input).placeholder = printable(self.default)
        if action == "report":
            self._controller.drop(DIALOG)
            self._show([("One file that opens in any browser. It shows the flagged rows whole.", "strong")])
            return
        self._show([("Working out what will change…", "faint")])
        self._controller.run(
            lambda: preview(*_cleaning(self._result, action)),
            lambda changes: self._show(
                [(f"{changes.summary}.", "strong")],
                [(f"{_undecided(self._result, action).capitalize()}.", "")],
                *([(printable(as_keys(note)), "faint")] for note in changes.notes),
            ),
            lambda problem: self._show([(printable(as_keys(problem)), "flagged")]),
            DIALOG,
        )

    def _show(self, *lines: Line) -> None:
        if self._controller.session.state.search:
            lines = (*lines, [("The search narrows the view, not the export.", "faint")])
        for about in self.query(".about").results(Static):
            about.update(content(*lines))


class ExportActions(SessionScreen):
    def action_export(self) -> None:
        def accept(result: Result, action: str, typed: str) -> Callable[[], object]:
            if action != "report":
                require_cleanable(result)
            return self._to_path(typed, partial(self._export, result, action))

        name = self.session.table.file_name
        self.controller.when_complete(lambda: self.prompt(ExportDialog(self.controller, name, accept)))

    def _export(self, result: Result, action: str, path: str, force: bool) -> None:
        from farout.clean.output import clean
        from farout.report.page import save_html
        from farout.report.summary import Summary

        def write() -> str:
            if action != "report":
                cleaned, done = _cleaning(result, action)
                return f"{clean(cleaned, path, done, force=force).summary}; {_undecided(result, action)}"
            save_html(Summary(result), path, force=force)
            return phrases.flagged(result.flagged_rows, result.table.rows)

        self._write(write, lambda summary: self.session.tell(f"Wrote {path}: {summary}"))

    def _write(self, work: Callable[[], object], then: Callable[[object], object]) -> None:
        def guarded() -> object:
            with self.controller.writing:
                return work()

        self.controller.run(guarded, then)

    def _to_path(self, typed: str, write: Callable[[str, bool], None]) -> Callable[[], object]:
        if typed.strip() in ("-", "") or "\0" in typed:
            raise InputError("Give a file name.")
        path = expanduser(typed)  # noqa: PTH111 (the method raises for an unknown user)
        check_destination(path, inputs=self.session.table.inputs, force=True)
        if not Path(path).exists():
            return partial(write, path, False)
        choices = [
            Choice("no", "leave it as it is", lambda: None),
            Choice("yes", "replace it", partial(write, path, True)),
        ]
        return partial(self.pick, f"Replace {path}?", choices)

    def action_recipe(self, freeze: bool = False, then: Callable[[], object] = lambda: None) -> None:
        session, spec = self.session, self.session.state.spec
        freeze = freeze or session.freeze

        def write(path: str, force: bool) -> None:
            def saved(_: object) -> None:
                session.was_saved(spec, path)
                session.tell(f"Saved. Repeat it with: {command_line(session.files, spec, path)}")
                then()

            self._write(lambda: session.save(path, freeze=freeze, force=force), saved)

        about: list[Line] = [
            [("These settings, as a command:", "")],
            [(command_line(session.files, spec), "key")],
        ]
        extras = [count(len(spec.verdicts), "verdict")] if spec.verdicts else []
        extras += ["frozen fences"] if spec.fences else []
        if extras:
            about.append([(f"The recipe also holds your {listing(extras)}; the command does not.", "")])
        heading = "Save the recipe, with frozen fences" if freeze else "Save the recipe"
        default = session.recipe_path or f"{session.table.file_name.partition('.')[0]}.toml"
        self.prompt(Prompt(heading, about, lambda typed: self._to_path(typed, write), default))

    def action_leave(self) -> None:
        def finish() -> None:
            self.session.backup.clear()
            self.app.exit()

        if self.session.saves_on_quit:
            self.session.has_quit = True
            self.app.exit()
            return
        if not self.session.is_unsaved:
            finish()
            return
        choices = [
            Choice("save", "save a recipe, then quit", partial(self.action_recipe, then=finish)),
            Choice("later", "quit; they come back when you open this file again", self.app.exit),
            Choice("discard", "quit without them", finish),
        ]
        self.pick("Your verdicts are not saved", choices)
