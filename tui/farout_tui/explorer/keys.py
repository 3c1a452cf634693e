"""What each key does. The help page is made from the same table."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from farout_tui.explorer import deciding, navigation, tuning
from farout_tui.explorer.dialogs import MOVES, Dialog
from farout_tui.explorer.session import Session

Action = Callable[[Session], object]
FAR = 10**12


@dataclass(frozen=True)
class Keys:
    shown: str
    meaning: str
    actions: dict[str, Action]
    waits: bool = False  # for the analysis
    detail: bool = False  # makes sense only inside a column


def _pair(less: str, more: str, action: Callable[[Session, int], object], size: int = 1) -> dict[str, Action]:
    return dict.fromkeys(less.split(), lambda session: action(session, -size)) | dict.fromkeys(
        more.split(), lambda session: action(session, size)
    )


def show_help(session: Session) -> None:
    lines = []
    for heading, section in SECTIONS.items():
        lines += ["", heading, *(f"  {keys.shown:<11}{keys.meaning}" for keys in section)]
    session.dialog = Dialog("Keys", lines[1:])


SECTIONS = {
    "Tune": [
        Keys("+ -", "raise or lower the threshold", _pair("- _", "+ =", tuning.step)),
        Keys("> <", "the same, in big steps", _pair("<", ">", tuning.step, 4)),
        Keys("] [", "to the next threshold that changes the count", _pair("[", "]", tuning.jump), waits=True),
        Keys("t", "type a threshold", {"t": tuning.ask_threshold}),
        Keys(
            "m Tab",
            "method: pick one, or the next",
            {"m": tuning.pick_method, **_pair("shift+tab", "tab", tuning.next_method)},
        ),
        Keys("p", "the method's parameters, label and columns", {"p": tuning.pick_parameter}),
        Keys("c", "column", {"c": tuning.pick_column}),
        Keys("b", "group by", {"b": tuning.pick_group}),
    ],
    "Move": [
        Keys("n N", "next or previous finding", _pair("N", "n", navigation.next_finding), waits=True),
        Keys("Enter", "go into a column, or see the whole row", {"enter": navigation.enter}, waits=True),
        Keys("Esc", "cancel long work, or go to the overview", {"escape": navigation.back}),
        Keys(
            "Arrows",
            "scroll; so do PgUp, PgDn, Home, End and the mouse",
            _pair("up", "down", navigation.move)
            | _pair("pageup", "pagedown", navigation.page)
            | _pair("home", "end", navigation.move, FAR)
            | _pair("left", "right", navigation.scroll_sideways),
            waits=True,
        ),
        Keys("g", "go to a row", {"g": navigation.ask_row}, waits=True, detail=True),
        Keys("s", "sort by score, or in file order", {"s": navigation.toggle_order}, detail=True),
        Keys("f", "flagged rows only, or all", {"f": navigation.toggle_flagged_only}, detail=True),
    ],
    "Chart": [
        Keys("x", "what goes along the x axis", {"x": navigation.pick_x}, detail=True),
        Keys(
            "h",
            "histogram, or scatter",
            {"h": partial(navigation.toggle_view, option="histogram")},
            detail=True,
        ),
        Keys("l", "log scale", {"l": partial(navigation.toggle_view, option="log")}, detail=True),
        Keys(
            "z",
            "all values, or the bulk with far ones at the edge",
            {"z": navigation.toggle_bulk},
            detail=True,
        ),
        Keys(
            "i o",
            "zoom in on the selected row, or out",
            _pair("o", "i", navigation.zoom),
            waits=True,
            detail=True,
        ),
    ],
    "Decide": [
        Keys(
            "k d",
            "keep or drop this row, whatever the threshold",
            {"k": partial(deciding.decide, action="keep"), "d": partial(deciding.decide, action="drop")},
            waits=True,
            detail=True,
        ),
        Keys("u", "undo a verdict", {"u": deciding.undo}),
        Keys("e", "export a cleaned file", {"e": deciding.pick_export}),
        Keys(
            "w W",
            "save a recipe; W freezes the fences in it",
            {"w": deciding.ask_recipe, "W": partial(deciding.ask_recipe, freeze=True)},
        ),
    ],
    "Other": [
        Keys("a", "about this result: notes, models, the method", {"a": navigation.show_notes}, waits=True),
        Keys("r", "run again, after a cancel", {"r": Session.retry}),
        Keys("?", "this page", {"?": show_help}),
        Keys("q", "quit", {"q": deciding.leave, "ctrl+c": deciding.leave}),
    ],
}
BOUND = {key: keys for section in SECTIONS.values() for keys in section for key in keys.actions}


def press(session: Session, key: str, character: str | None) -> None:
    """Take a key. It acts in its turn: after the keys before it, and after any work that it needs."""
    waiting = session.typed_ahead
    if key in ("escape", "ctrl+c") and (waiting or session.is_writing) and session.progress:
        session.cancel()
        return
    keys = _bound(key, character)
    if keys and not keys.waits and not session.is_writing and all(earlier in MOVES for earlier, _ in waiting):
        waiting.clear()  # scrolling what isn't there yet must not hold up a change of mind
    waiting.append((key, character))
    catch_up(session)


def catch_up(session: Session) -> None:
    session.settle()
    while session.typed_ahead and not (session.is_writing or session.finished):
        keys = None if session.dialog else _bound(*session.typed_ahead[0])
        if keys and keys.waits and session.analysis.progress:
            break
        _act(session, *session.typed_ahead.popleft())
        session.settle()


def _name(key: str, character: str | None) -> str:
    return character if character and character.isprintable() else key


def _bound(key: str, character: str | None) -> Keys | None:
    return BOUND.get(_name(key, character))


def _act(session: Session, key: str, character: str | None) -> None:
    if dialog := session.dialog:
        if not dialog.press(key, character) and session.dialog is dialog:
            session.dialog = None
    elif keys := _bound(key, character):
        session.message = ""
        if keys.detail and session.on_overview:
            session.message = "Go into a column first, with Enter."
        else:
            keys.actions[_name(key, character)](session)
