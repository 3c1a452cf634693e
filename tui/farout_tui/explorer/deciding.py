"""Verdicts, and what leaves the explorer: a cleaned file, a recipe, a command."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from os.path import expanduser
from pathlib import Path
from typing import Literal

from farout.atomic import check_destination
from farout.errors import InputError
from farout.recipes.storage import save_recipe
from farout.report import phrases
from farout.spec import Verdict
from farout.table.verdicts import verdict_on
from farout.wording import count, listing
from farout_tui.explorer import navigation
from farout_tui.explorer.dialogs import Choice, Dialog
from farout_tui.explorer.session import Session
from farout_tui.options import command_line

EXPORTS = {
    "flag": "every row, with a column that marks the outliers",
    "drop": "the rows that are not flagged",
    "extract": "only the flagged rows",
    "blank": "every row, with the flagged cells emptied",
    "cap": "every row, with the flagged cells moved to the fence",
}


def decide(session: Session, action: Literal["keep", "drop"]) -> None:
    """Give the selected row this verdict, or take it back if it has it."""
    row, detail = navigation.selected(session), session.detail
    if row is None or not detail:
        return
    old = detail.result.verdicts.get(row)

    def record(new: Verdict | None) -> None:
        session.review.change(old, new)
        session.message = session.review.news

    if old:
        record(None if old.action == action else replace(old, action=action))
    else:
        session.in_background(lambda: verdict_on(session.table, row, detail.column, action), record)


def undo(session: Session) -> None:
    undone = session.review.undo()
    session.message = session.review.news or ("Undone." if undone else "No verdict to undo.")


def pick_export(session: Session) -> None:
    session.dialog = Dialog(
        "Export", choices=[Choice(*item, partial(_export, session, item[0])) for item in EXPORTS.items()]
    )


def _export(session: Session, action: str) -> None:
    from farout.clean.output import clean, preview

    spec = session.spec

    def write(path: str, force: bool) -> None:
        def done(summary: str) -> None:
            session.message = f"Wrote {path}: {summary}"

        session.in_background(
            lambda: clean(session.analyses.result(spec), path, action, force=force).summary, done
        )

    def describe() -> list[str]:
        result = session.analyses.result(spec)
        changes = preview(result, action)
        scope = f"Judging {listing(result.columns)}, by {phrases.setting(spec, result.threshold)}."
        if session.choices.among > 1 and session.choices.is_apart and spec.columns:
            scope += " To judge every column, export from the overview."
        return [changes.summary, scope, *changes.notes]

    def show(lines: list[str]) -> None:
        dialog.text = lines

    stem, dot, ending = _file_name(session).partition(".")
    dialog = _ask_path(session, f"Export: {action}", f"{stem}-{action}{dot}{ending}", write)
    dialog.text.append("Working out what will change…")
    session.beside(dialog, describe, show)


def save(session: Session, path: str | Path, *, freeze: bool, force: bool) -> None:
    spec = session.analyses.result(session.spec).frozen() if freeze else session.spec
    save_recipe(spec, path, force=force, inputs=session.table.inputs)


def ask_recipe(session: Session, *, freeze: bool = False, then: Callable[[], object] = lambda: None) -> None:
    spec, freeze = session.spec, freeze or session.freeze

    def write(path: str, force: bool) -> None:
        def saved(_: None) -> None:
            session.recipe_path, session.saved = path, spec
            session.review.settled()
            session.message = f"Saved. Repeat it with: {command_line(session.file, spec, path)}"
            then()

        session.in_background(lambda: save(session, path, freeze=freeze, force=force), saved)

    default = session.recipe_path or f"{_file_name(session).partition('.')[0]}.toml"
    dialog = _ask_path(
        session, "Save the recipe, with frozen fences" if freeze else "Save the recipe", default, write
    )
    dialog.text += ["These settings as a command:", command_line(session.file, spec)]
    held = {count(len(spec.verdicts), "verdict"): spec.verdicts, "frozen fences": spec.fences}
    if extras := [name for name, some in held.items() if some]:
        dialog.text.append(f"The recipe also holds your {listing(extras)}; the command does not.")


def _file_name(session: Session) -> str:
    return session.table.path.name if session.table.path else "table.csv"


def _ask_path(session: Session, title: str, default: str, write: Callable[[str, bool], None]) -> Dialog:
    def accept(typed: str) -> None:
        if typed == "-":
            raise InputError("The explorer is using the screen. Give a file name.")
        path = expanduser(typed)  # noqa: PTH111 (the method raises for an unknown user)
        check_destination(path, inputs=session.table.inputs, force=True)
        if Path(path).exists():
            keep = Choice("no", "leave it as it is", lambda: None)
            replace_it = Choice("yes", "replace it", partial(write, path, True))
            session.dialog = Dialog(f"Replace {path}?", choices=[keep, replace_it])
        else:
            write(path, False)

    session.dialog = Dialog(title, accept=accept, default=default)
    return session.dialog


def leave(session: Session) -> None:
    def finish() -> None:
        session.review.discard()
        session.finished = True

    if not session.review.unsaved:
        session.finished = True
        return
    session.dialog = Dialog(
        "Your verdicts are not saved",
        choices=[
            Choice("save", "save a recipe, then quit", partial(ask_recipe, session, then=finish)),
            Choice("discard", "quit without them", finish),
            Choice("back", "go on exploring", lambda: None),
        ],
    )
