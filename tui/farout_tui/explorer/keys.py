"""Every key. The footer, the help and the command palette are all made from these."""

from textual.binding import Binding
from textual.keys import format_key

_NAMES = {"pageup": "PgUp", "pagedown": "PgDn", "escape": "Esc"}
_NAMES |= {key: key.capitalize() for key in ("enter", "tab", "home", "end", "space")}
_THRESHOLD = Binding.Group("threshold", compact=True)


def _key(keys: str, action: str, label: str, says: str) -> Binding:
    """With a `label`, the footer shows it where there is room."""
    return Binding(keys, action, label, show=bool(label), tooltip=says)


TUNING = [
    Binding("plus", "step(1)", "raise", key_display="+/", tooltip="Raise the threshold", group=_THRESHOLD),
    Binding("minus", "step(-1)", "lower", tooltip="Lower the threshold", group=_THRESHOLD),
    _key("greater_than_sign", "step(4)", "", "Raise it by a big step"),
    _key("less_than_sign", "step(-4)", "", "Lower it by a big step"),
    _key("right_square_bracket", "jump(1)", "", "Raise it until the count changes"),
    _key("left_square_bracket", "jump(-1)", "", "Lower it until the count changes"),
    _key("t", "threshold", "", "Type a threshold"),
    _key("m", "method", "method", "Pick a method"),
    _key("M", "next_method", "", "Try the next method"),
    _key("p", "parameters", "", "Set the method's parameters"),
    _key("c", "columns", "columns", "See and choose the columns"),
    _key("b", "group", "group", "Judge each row within a group"),
]
REVIEWING = [
    _key("n", "next(1)", "next", "Next finding"),
    _key("N", "next(-1)", "", "Previous finding"),
    _key("d", "decide('drop')", "drop", "Drop the row, and move on"),
    _key("v", "decide('keep')", "keep", "Keep the row, and move on"),
    _key("equals_sign", "correct", "correct", "Correct the cell, and move on"),
    _key("D", "decide('drop', True)", "", "Drop all like findings"),
    _key("V", "decide('keep', True)", "", "Keep all like findings"),
    _key("C", "correct(True)", "", "Correct all like findings"),
    _key("u", "undo", "undo", "Undo the last verdict"),
    _key("U,ctrl+r", "redo", "", "Redo what was undone"),
]
MOVING = [
    _key("j,down", "move(1)", "", "Down"),
    _key("k,up", "move(-1)", "", "Up"),
    _key("pagedown", "page(1)", "", "A page down"),
    _key("pageup", "page(-1)", "", "A page up"),
    _key("home", "end(-1)", "", "To the top"),
    _key("end,G", "end(1)", "", "To the bottom"),
    _key("right", "column(1)", "", "Next column, and chart it"),
    _key("left", "column(-1)", "", "Previous column"),
    _key("shift+right", "columns_page(1)", "", "Next page of columns"),
    _key("shift+left", "columns_page(-1)", "", "Previous page of columns"),
    _key("tab,shift+tab", "other_pane", "", "To the rows or the findings"),
    _key("enter", "row", "", "See the whole row"),
    _key("g", "go_to_row", "", "Go to a row"),
]
BROWSING = [
    _key("slash", "search", "search", "Search: text, or price > 100"),
    _key("f", "filter", "filter", "Only the rows with this value"),
    _key("F", "flagged_only", "", "Only the flagged rows, or all"),
    _key("s", "sort", "sort", "Sort by this column, or not"),
    _key("S", "sort_by_score", "", "Sort by score, or not"),
    _key("escape", "back", "", "Cancel; clear search or zoom"),
]
CHARTING = [
    _key("i", "zoom(1)", "zoom", "Zoom in on the selected row"),
    _key("o", "zoom(-1)", "", "Zoom out"),
    _key("comma", "pan(-1)", "", "Pan left"),
    _key("full_stop", "pan(1)", "", "Pan right"),
    _key("x", "across", "", "Choose the x axis"),
    _key("h", "histogram", "", "Histogram, or points"),
    _key("l", "log", "", "Log scale, or linear"),
    _key("z", "bulk", "", "Pin far values, or show them all"),
]
SAVING = [
    _key("e", "export", "export", "Export a file or a report"),
    _key("w", "recipe", "save", "Save a recipe"),
    _key("W", "recipe(True)", "", "Save a frozen recipe"),
    _key("a", "about", "", "About: notes, impact, models"),
    _key("question_mark", "help", "help", "Help"),
    _key("colon,ctrl+p", "app.command_palette", "", "Find a command by name"),
    _key("ctrl+z", "app.suspend_process", "", "Suspend"),
    _key("q,ctrl+c", "leave", "quit", "Quit"),
]
SECTIONS = {
    "Tuning": TUNING,
    "Reviewing": REVIEWING,
    "Moving": MOVING,
    "Looking around": BROWSING,
    "The chart": CHARTING,
    "Saving and quitting": SAVING,
}
ALL = [binding for section in SECTIONS.values() for binding in section]
# As the screen narrows, the footer gives these up in turn.
FOOTER_DROP_ORDER = ("s", "f", "b", "i", "w", "u", "c", "n", "m", "slash", "e", "equals_sign", "v", "d")


def spelled(keys: str) -> str:
    """The first of a binding's keys, as the help names it."""
    *modifiers, key = keys.split(",")[0].split("+")
    name = _NAMES.get(key) or format_key(key)
    return "-".join([*map(str.capitalize, modifiers), name.upper() if "ctrl" in modifiers else name])


def key_link(key: str, label: str, after: str = "") -> str:
    """Markup for a label on which a click presses a key."""
    return f"[@click=app.simulate_key('{key}')][b $primary]{label}[/]{after}[/]"
