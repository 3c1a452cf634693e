"""Dialogs: pick from a list, type a line, or read a page."""

from collections.abc import Callable, Iterable, Sequence
from typing import ClassVar, NamedTuple, TypeVar

from textual import events
from textual.app import ComposeResult
from textual.await_complete import AwaitComplete
from textual.binding import Binding, BindingType
from textual.containers import Vertical, VerticalScroll
from textual.content import Content
from textual.screen import ModalScreen
from textual.widget import Widget
from textual.widgets import Input, OptionList, Static

from farout.errors import InputError
from farout.wording import printable
from farout_tui.explorer.advice import as_keys
from farout_tui.explorer.keys import key_link, spelled
from farout_tui.explorer.theme import content
from farout_tui.text import Line, fit, width_of

Answer = TypeVar("Answer")
MOST_LISTED = 300
WIDEST_NAME = 30


class Dialog(ModalScreen[Answer | None]):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("escape,ctrl+c", "close", show=False, priority=True),
        Binding("ctrl+z", "app.suspend_process", show=False, priority=True),
    ]
    HINTS: ClassVar[dict[str, str]] = {}  # what follows each key in the bottom border; a click presses it

    def __init__(self, heading: str) -> None:
        super().__init__()
        self._heading = heading

    def compose(self) -> ComposeResult:
        with Vertical(classes="dialog") as frame:
            frame.border_title = Content(printable(self._heading))
            hints = {**self.HINTS, "escape": "close"}.items()
            frame.border_subtitle = "  ".join(key_link(key, spelled(key), f" {does}") for key, does in hints)
            yield from self.parts()

    def parts(self) -> Iterable[Widget]:
        return ()

    def dismiss(self, result: Answer | None = None) -> AwaitComplete:
        """A double click asks twice."""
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
        super().__init__(heading)
        self._choices, self._about, self._current = choices, about, current
        self._listed: Sequence[Choice] = ()

    def parts(self) -> Iterable[Widget]:
        if self._about:
            yield Static(Content(printable(self._about)), classes="about")
        yield Input(placeholder="Type to narrow the list", compact=True)
        yield ChoiceList()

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


class Prompt(Dialog[Callable[[], object]]):
    """`accept` checks what was typed, and gives what to do once the dialog has closed."""

    BINDINGS: ClassVar[list[BindingType]] = [Binding("tab", "edit_default", show=False)]
    HINTS: ClassVar = {"enter": "accept"}

    def __init__(
        self,
        heading: str,
        about: Sequence[Line],
        accept: Callable[[str], Callable[[], object]],
        default: str = "",
    ) -> None:
        super().__init__(heading)
        self._about, self._accept, self.default = about, accept, default

    def parts(self) -> Iterable[Widget]:
        yield Static(content(*self._about), classes="about")
        yield Input(placeholder=printable(self.default), compact=True, select_on_focus=False)
        yield Static(classes="problem")

    def action_edit_default(self) -> None:
        if not (line := self.query_one(Input)).value:
            line.insert_text_at_cursor(printable(self.default))

    def on_input_submitted(self, event: Input.Submitted) -> None:
        try:
            self.dismiss(self._accept(event.value or self.default))
        except InputError as error:
            self.query_one(".problem", Static).update(Content(printable(as_keys(str(error)))))
            self.add_class("-refused")


class KeyedScroll(VerticalScroll):
    BINDINGS: ClassVar[list[BindingType]] = [
        Binding("j", "scroll_down"),
        Binding("k", "scroll_up"),
        Binding("space", "page_down"),
    ]


class Page(Dialog[None]):
    BINDINGS: ClassVar[list[BindingType]] = [Binding("q,enter,question_mark,a", "close", show=False)]
    HINTS: ClassVar = {"space": "scroll"}

    def __init__(self, heading: str, *parts: Widget) -> None:
        super().__init__(heading)
        self._parts = parts

    def parts(self) -> Iterable[Widget]:
        yield KeyedScroll(*self._parts)
