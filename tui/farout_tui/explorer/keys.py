"""Every key. The footer, the help and the command palette are all made from these."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from textual.binding import Binding

from farout_tui.explorer.commands import browsing, reviewing, saving, tuning
from farout_tui.explorer.controller import Controller

Command = Callable[[Controller], None]
COMMANDS: dict[str, Command] = {}  # by their keys
_THRESHOLD = Binding.Group("threshold", compact=True)


def _key(keys: str, action: Command | str, label: str, says: str) -> Binding:
    """Bind a command, or an action of the screen. With a `label`, the footer shows it where there is room."""
    if not isinstance(action, str):
        COMMANDS[keys], action = action, f"app.command({keys!r})"
    return Binding(keys, action, label, show=bool(label), tooltip=says)


_RAISE = _key("plus", partial(tuning.step_threshold, steps=1), "raise", "Raise the threshold")
_LOWER = _key("minus", partial(tuning.step_threshold, steps=-1), "lower", "Lower the threshold")
TUNING = [
    replace(_RAISE, key_display="+/", group=_THRESHOLD),
    replace(_LOWER, group=_THRESHOLD),
    _key(
        "right_square_bracket",
        partial(tuning.jump_threshold, direction=1),
        "",
        "Raise threshold to next count",
    ),
    _key(
        "left_square_bracket",
        partial(tuning.jump_threshold, direction=-1),
        "",
        "Lower threshold to next count",
    ),
    _key("t", tuning.ask_threshold, "", "Type a threshold"),
    _key("m", tuning.pick_method, "method", "Pick a method"),
    _key("p", tuning.pick_parameter, "", "Set the method's parameters"),
    _key("c", tuning.pick_columns, "columns", "See and choose the columns"),
    _key("b", tuning.pick_group, "", "Judge each row within a group"),
]
REVIEWING = [
    _key("d", partial(reviewing.decide, action="drop"), "", "Drop its rows, and move on"),
    _key("v", partial(reviewing.decide, action="keep"), "", "Keep them as valid, and move on"),
    _key("equals_sign", reviewing.correct, "", "Correct its cells, and move on"),
    _key("n", partial(reviewing.next_problem, step=1), "next", "Next undecided problem"),
    _key("N", partial(reviewing.next_problem, step=-1), "", "Previous undecided problem"),
    _key("S", reviewing.silence, "skip this check", "Skip this check in this column"),
    _key("r", reviewing.ask_rule, "add a rule", "Make search or fences a rule"),
    _key("u", reviewing.undo, "undo", "Undo the last decision"),
    _key("U,ctrl+r", reviewing.redo, "redo", "Redo what was undone"),
]
MOVING = [
    _key("j,down", "move(1)", "", "Down"),
    _key("k,up", "move(-1)", "", "Up"),
    _key("pagedown", "page(1)", "", "A page down"),
    _key("pageup", "page(-1)", "", "A page up"),
    _key("home", "end(-1)", "", "To the top"),
    _key("end,G", "end(1)", "", "To the bottom"),
    _key("right", partial(Controller.move_column, steps=1), "", "Next column, and chart it"),
    _key("left", partial(Controller.move_column, steps=-1), "", "Previous column"),
    _key("shift+right", "columns_page(1)", "", "Next page of columns"),
    _key("shift+left", "columns_page(-1)", "", "Previous page of columns"),
]
BROWSING = [
    _key("slash", browsing.ask_search, "search", "Search: text, or price > 100"),
    _key("f", browsing.filter_by_cell, "", "Only the rows with this value"),
    _key("s", browsing.sort_by_column, "", "Sort by this column, or not"),
    _key("g", browsing.ask_row, "", "Go to a row"),
    _key("enter", "open", "", "Open a problem or a row"),
    _key("tab,shift+tab", "other_pane", "", "To the rows or the list"),
    _key("z", "maximise", "maximise", "Maximise chart, list or rows"),
    replace(_key("escape", "back", "back", "Cancel, or go back"), key_display="Esc"),
]
CHARTING = [
    _key("i", partial(browsing.zoom, steps=1), "", "Zoom in on the selected row"),
    _key("o", partial(browsing.zoom, steps=-1), "", "Zoom out"),
    _key("comma", partial(browsing.pan, steps=-1), "", "Pan left"),
    _key("full_stop", partial(browsing.pan, steps=1), "", "Pan right"),
    _key("x", browsing.pick_x_axis, "", "Choose the x axis"),
    _key("h", browsing.toggle_histogram, "", "Histogram, or points"),
    _key("l", browsing.toggle_log, "", "Log scale, or linear"),
    _key("Z", browsing.toggle_pins, "", "Pin far values, or show them all"),
]
SAVING = [
    _key("e", saving.export, "export clean copy", "Export a clean copy or report"),
    _key("w", saving.save_recipe, "save recipe", "Save your choices as a recipe"),
    _key("W", partial(saving.save_recipe, freeze=True), "", "Save a frozen recipe"),
    _key("a", "about", "", "About: notes, impact, models"),
    _key("question_mark", "help", "help", "Help"),
    _key("colon,ctrl+p", "app.command_palette", "", "Find a command by name"),
    _key("ctrl+z", "app.suspend_process", "", "Suspend"),
    _key("q,ctrl+c", saving.leave, "quit", "Quit"),
]
SECTIONS = {
    "Reviewing": REVIEWING,
    "Tuning": TUNING,
    "Looking around": BROWSING,
    "Saving and quitting": SAVING,
    "Moving": MOVING,
    "The chart": CHARTING,
}
ALL = [*TUNING, *REVIEWING, *MOVING, *BROWSING, *CHARTING, *SAVING]  # in the order of the footer
# As the screen narrows, the footer gives these up in turn.
FOOTER_DROP_ORDER = ("S", "r", "c", "z", "w", "m", "U", "n", "slash", "escape", "u", "e")
