"""Dialogs: pick from a list, type a line, or read a page."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import ClassVar, NamedTuple, TypeVar

from textual import events
from textual.app import App, ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from farout.errors import InputError
from farout.table import Role, Table
from farout.wording import printable
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.theme import content, key_link, spelled
from farout_tui.text import Line, fit, width_of

Answer = TypeVar("Answer")
Accept = Callable[[str], Callable[[], object]]
MOST_LISTED = 300
WIDEST_NAME = 30


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "close", show=False, priority=True),
        Binding("ctrl+z", "app.suspend_process", show=False, priority=True),
    ]
    HINTS: ClassVar[dict[str, str]] = {}  # what follows each key in the bottom border; a click presses it

    def __init__(self, heading: str, *parts: Widget) -> None:
        super().__init__()
        self._heading, self._parts = heading, parts

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = Content(printable(self._heading))
            hints = {**self.HINTS, "escape": "close"}.items()
            frame.border_subtitle = "  ".join(key_link(key, spelled(key), f" {does}") for key, does in hints)
            yield from self._parts

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """A double click would dismiss it twice."""
        return super().dismiss(result) if self.is_active else AwaitComplete()

    def action_close(self) -> None:
        self.dismiss(None)

    async def action_list(self, action: str) -> None:
        """Move in the dialog's list, which leaves the focus with the input line."""
        await self.query_one(ChoiceList).run_action(action)

    def on_click(self, event: events.Click) -> None:
        if not self.query_one(".dialog").region.contains(*event.screen_offset):
            self.action_close()


class Choice(NamedTuple):
    name: str
    about: str
    pick: Callable[[], object]


class ChoiceList(OptionList, can_focus=False):
    """Names, each with a few words about it."""

    def fill(self, choices: Sequence[tuple[str, str]], highlighted: int = 0) -> None:
        width = min(max((width_of(printable(name)) for name, _ in choices), default=0), WIDEST_NAME)
        self.set_options(
            content([(fit(name, width), "strong"), (f"  {printable(about)}", "")]) for name, about in choices
        )
        self.highlighted = highlighted if choices else None


class Picker(Dialog[Choice]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("down,tab", "list('cursor_down')", show=False),
        Binding("up,shift+tab", "list('cursor_up')", show=False),
        Binding("pagedown", "list('page_down')", show=False),
        Binding("pageup", "list('page_up')", show=False),
    ]
    HINTS: ClassVar = {"enter": "pick"}

    def __init__(self, heading: str, choices: Sequence[Choice], about: str = "", current: str = "") -> None:
        above = [Static(Content(printable(about)), classes="about")] if about else []
        super().__init__(
            heading, *above, Input(placeholder="Type to narrow the list", compact=True), ChoiceList()
        )
        self._choices, self._current = choices, current
        self._listed: Sequence[Choice] = ()

    def on_mount(self) -> None:
        self._list(self._choices, self._current)

    def on_input_changed(self, event: Input.Changed) -> None:
        typed = event.value.strip().casefold()
        found = [choice for choice in self._choices if typed in choice.name.casefold()]
        found.sort(
            key=lambda choice: (choice.name.casefold() != typed, not choice.name.casefold().startswith(typed))
        )
        self._list(found, "" if typed else self._current)

    def _list(self, choices: Sequence[Choice], current: str) -> None:
        self._listed = choices[:MOST_LISTED]
        place = next((place for place, choice in enumerate(self._listed) if choice.name == current), 0)
        self.query_one(ChoiceList).fill([choice[:2] for choice in self._listed], place)

    def on_input_submitted(self) -> None:
        self.query_one(ChoiceList).action_select()

    def on_option_list_option_selected(self, event: OptionList.OptionSelected) -> None:
        self.dismiss(self._listed[event.option_index])


class Entry(Widget):
    """A line to type in. `accept` checks it, and gives what to do once the dialog has closed."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "edit_default", show=False)]

    def __init__(self, accept: Accept, default: str = "") -> None:
        self._line, self._problem = Input(compact=True, select_on_focus=False), Static(classes="problem")
        super().__init__(self._line, self._problem)
        self._accept = accept
        self.offer(default)

    def offer(self, default: str) -> None:
        """Enter alone takes this text."""
        self._default, self._line.placeholder = default, printable(default)

    def action_edit_default(self) -> None:
        if not self._line.value:
            self._line.insert_text_at_cursor(self._line.placeholder)

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.screen.dismiss(self._accept(event.value or self._default))
        except InputError as error:
            self._problem.update(Content(printable(with_keys(error.message))))
            self._problem.display = True


class Prompt(Dialog[Callable[[], object]]):
    HINTS: ClassVar = {"enter": "accept"}


class KeyedScroll(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("space", "page_down"),
    ]


class Page(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter,question_mark,a", "close", show=False)]
    HINTS: ClassVar = {"space": "scroll"}


def pick(app: App[None], heading: str, choices: Sequence[Choice], about: str = "", current: str = "") -> None:
    app.push_screen(Picker(heading, choices, about, current), lambda choice: choice and choice.pick())


def ask(app: App[None], heading: str, about: str | Sequence[Line], accept: Accept, default: str = "") -> None:
    lines = [[(printable(about), "")]] if isinstance(about, str) else about
    prompt(app, Prompt(heading, Static(content(*lines), classes="about"), Entry(accept, default)))


def prompt(app: App[None], dialog: Dialog[Callable[[], object]]) -> None:
    app.push_screen(dialog, lambda then: then and then())


def column_choices(table: Table, use: Callable[[str], object], first: Iterable[Role]) -> list[Choice]:
    """Every column, those of the likeliest roles first."""
    roles, order = {name: table.likely_role(name) for name in table.names}, [*first, *Role]
    names = sorted(roles, key=lambda name: order.index(roles[name]))
    return [Choice(name, roles[name].value, partial(use, name)) for name in names]
