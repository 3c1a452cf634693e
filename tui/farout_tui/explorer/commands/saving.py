"""The keys that export a file, save a recipe, and quit."""

import shlex
from collections.abc import Callable
from functools import partial
from os.path import expanduser
from pathlib import Path

from farout.errors import InputError
from farout.gating import require_cleanable
from farout.io.atomic import check_destination
from farout.report import phrases
from farout.result import Result
from farout.wording import count, listing
from farout_tui.cli.options import command_line
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.screens.dialogs import Choice, ask, pick, prompt
from farout_tui.explorer.screens.export_dialog import ExportDialog, undecided_fate
from farout_tui.explorer.session import Session
from farout_tui.text import Line


def export(controller: Controller) -> None:
    def accept(result: Result, action: str, typed: str) -> Callable[[], object]:
        if action != "report":
            require_cleanable(result)
        return _to_path(controller, typed, partial(_export, controller, result, action))

    controller.when_complete(lambda: prompt(controller.app, ExportDialog(controller, accept)))


def _export(controller: Controller, result: Result, action: str, path: str, force: bool) -> None:
    from farout.clean.output import clean
    from farout.report.page import save_html
    from farout.report.summary import Summary

    def write() -> str:
        if action != "report":
            return f"{clean(result, path, action, force=force).summary}; {undecided_fate(result, action)}"
        save_html(Summary(result), path, force=force)
        return phrases.flagged(result.flagged_rows, result.table.rows)

    def written(summary: object) -> None:
        controller.session.tell(f"Wrote {path}: {summary}")
        if action != "report":
            controller.session.exported = action, path

    _write(controller, write, written)


def _write(controller: Controller, work: Callable[[], object], then: Callable[[object], object]) -> None:
    def guarded() -> object:
        with controller.writing:
            return work()

    controller.run(guarded, then)


def _to_path(controller: Controller, typed: str, write: Callable[[str, bool], None]) -> Callable[[], object]:
    if typed.strip() in ("-", "") or "\0" in typed:
        raise InputError("Give a file name.")
    path = expanduser(typed)  # noqa: PTH111 (the method raises for an unknown user)
    check_destination(path, inputs=controller.session.table.inputs, force=True)
    if not Path(path).exists():
        return partial(write, path, False)
    choices = [
        Choice("no", "leave it as it is", lambda: None),
        Choice("yes", "replace it", partial(write, path, True)),
    ]
    return partial(pick, controller.app, f"Replace {path}?", choices)


def save_recipe(
    controller: Controller, freeze: bool = False, then: Callable[[], object] = lambda: None
) -> None:
    session, spec = controller.session, controller.session.state.spec
    freeze = freeze or session.freeze

    def write(path: str, force: bool) -> None:
        def saved(_: object) -> None:
            session.was_saved(spec, path)
            session.tell(f"Saved. Repeat it with: {repeating(session)}")
            then()

        _write(controller, lambda: session.save(path, freeze=freeze, force=force), saved)

    about: list[Line] = [
        [("A recipe repeats your choices on the next file. The settings as a command:", "")],
        [(command_line(session.files, spec), "key")],
    ]
    extras = [count(len(spec.verdicts), "verdict")] if spec.verdicts else []
    extras += [count(len(spec.decisions), "standing decision")] if spec.decisions else []
    extras += ["frozen fences"] if spec.fences else []
    if extras:
        about.append([(f"The recipe also holds your {listing(extras)}; the command does not.", "")])
    heading = "Save the recipe, with frozen fences" if freeze else "Save the recipe"
    default = session.recipe_path or f"{session.table.file_name.partition('.')[0]}.toml"
    ask(controller.app, heading, about, lambda typed: _to_path(controller, typed, write), default)


def repeating(session: Session) -> str:
    """The command that does with the saved recipe what was done here."""
    assert session.saved
    command = command_line(session.files, session.saved, session.recipe_path)
    if not session.exported:
        return command
    action, path = session.exported
    return f"{command.replace('analyze', 'clean', 1)} {shlex.join(['--action', action, '-o', path])}"


def leave(controller: Controller) -> None:
    session = controller.session

    def finish() -> None:
        session.backup.clear()
        controller.app.exit()

    choices = [
        Choice("save", "save a recipe, then quit", partial(save_recipe, controller, then=finish)),
        Choice("later", "quit; they come back when you open this file again", controller.app.exit),
        Choice("discard", "quit without them", finish),
    ]
    if session.saves_on_quit:  # `launch` saves the recipe, and only then clears the backup
        session.has_quit = True
        controller.app.exit()
    elif session.is_unsaved:
        pick(controller.app, "Your decisions are not saved", choices)
    else:
        finish()
