"""A box over the screen that takes all the keys: a page to read, a list to pick from, or a line to type.

These are plain values, not Textual screens, so that keys typed ahead over a slow link reach the right one.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from farout.errors import InputError

MOVES = {"up": -1, "down": 1, "pageup": -10, "pagedown": 10, "home": -(10**9), "end": 10**9}


@dataclass(frozen=True)
class Choice:
    name: str
    about: str
    pick: Callable[[], object]


@dataclass
class Dialog:
    title: str
    text: list[str] = field(default_factory=list)
    choices: Sequence[Choice] = ()
    accept: Callable[[str], object] | None = None  # takes a typed line
    default: str = ""  # the line if none is typed, or the choice to start on
    typed: str = ""
    place: int = 0  # of the chosen line, or of the page's top
    problem: str = ""

    def __post_init__(self) -> None:
        self.place = next((n for n, choice in enumerate(self.choices) if choice.name == self.default), 0)

    @property
    def takes_text(self) -> bool:
        return bool(self.choices or self.accept)

    def matches(self) -> list[Choice]:
        typed = self.typed.casefold().strip()
        found = [choice for choice in self.choices if typed in choice.name.casefold()]
        found = found or [choice for choice in self.choices if typed in choice.about.casefold()]
        return sorted(
            found, key=lambda c: (c.name.casefold() != typed, not c.name.casefold().startswith(typed))
        )

    def type(self, text: str) -> None:
        self.typed, self.place, self.problem = text, 0, ""

    def press(self, key: str, character: str | None) -> bool:
        """Take a key, and say whether the dialog stays open."""
        if key in ("escape", "ctrl+c") or (not self.takes_text and key in ("enter", "q", "question_mark")):
            return False
        if key == "enter":
            return not self._submit()
        if key in MOVES:
            last = len(self.matches()) - 1 if self.choices else 10**6
            self.place = max(min(self.place + MOVES[key], last), 0)
        elif key == "tab" and self.accept:
            self.type(self.typed or self.default)
        elif key in ("backspace", "ctrl+u"):
            self.type(self.typed[:-1] if key == "backspace" else "")
        elif character and character.isprintable() and self.takes_text:
            self.type(self.typed + character)
        return True

    def _submit(self) -> bool:
        try:
            if self.accept:
                self.accept(self.typed.strip() or self.default)
            elif matches := self.matches():
                matches[self.place].pick()
            else:
                return False
        except InputError as error:
            self.problem = str(error)
        return not self.problem
