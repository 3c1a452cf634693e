"""The one error that front ends show without a traceback."""

from collections.abc import Sequence

from farout.messages import Message, Option
from farout.wording import listing


class InputError(ValueError):
    """A problem the user can fix; the message names the cause and what to do, in one line."""

    def __init__(self, *parts: str | Option) -> None:
        super().__init__(Message(*parts))

    @property
    def message(self) -> str:
        """Unlike `str(error)`, this still holds the options."""
        message: str = self.args[0]
        return message


class NoRows(InputError):
    """A file with a header at most. Among other files it is an empty export, and no error."""


def unknown(kind: str, name: str, choices: Sequence[str]) -> InputError:
    """The error for a name that is not among the choices, with the nearest one suggested."""
    from difflib import get_close_matches

    folded = {choice.casefold(): choice for choice in choices}
    nearest = get_close_matches(name.strip().casefold(), folded, n=1)
    advice = f"Did you mean {folded[nearest[0]]!r}?" if nearest else f"Choose from: {listing(choices, 20)}."
    return InputError(f"No {kind} named {name!r}. {advice}")
