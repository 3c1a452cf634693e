"""Errors and notes hold the options that they name as data, so that each front end can word them."""

from collections.abc import Callable
from typing import NamedTuple, Self

_FLAGS = {"method": "-m", "columns": "-c", "threshold": "-t", "params": "--set", "rules": "--rule"}


class Option(NamedTuple):
    """An option by its name in Python, and perhaps a value to give it. A switch has the value True."""

    name: str
    value: str | int | None = None
    lead: str = ""  # words that introduce it, such as " with ", where a front end needs to choose others


Wording = Callable[[Option], str]


def as_flag(option: Option) -> str:
    """The command's wording: `--header-row 0`."""
    flag = option.lead + _FLAGS.get(option.name, f"--{option.name.replace('_', '-')}")
    return flag if option.value is None or option.value is True else f"{flag} {option.value}"


class Message(str):
    """Text and options in a row. As a string, it reads as the command words it.

    To put one inside a longer message, make it a part: an f-string would keep only the command's words.
    """

    parts: tuple[str | Option, ...]

    def __new__(cls, *parts: str | Option) -> Self:
        message = super().__new__(cls, "".join(worded(part, as_flag) for part in parts))
        message.parts = parts
        return message

    def format(self, *args: object, **named: object) -> Self:
        """Fill in a template, and keep its options."""
        return type(self)(*(p if isinstance(p, Option) else p.format(*args, **named) for p in self.parts))


def worded(message: str | Option, wording: Wording) -> str:
    """The message as a plain string, with its options in a front end's words. Text is never changed."""
    if isinstance(message, Option):
        return wording(message)
    if isinstance(message, Message):
        return "".join(worded(part, wording) for part in message.parts)
    return message


def overrulable(decision: str, name: str, value: str | int | None = None) -> Message:
    """A note on what was decided for the user, with the option that overrules it."""
    return Message(decision, " (", Option(name, value), " overrules)")
