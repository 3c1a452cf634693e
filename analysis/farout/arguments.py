"""How Python words the options in a message: as the arguments of `detect`."""

from collections.abc import Iterator
from contextlib import contextmanager

from farout.errors import InputError
from farout.messages import Option, as_flag, worded
from farout.spec import OPTIONS

_ARGUMENTS = {*OPTIONS, "recipe", "against"}


def as_argument(option: Option) -> str:
    """As in `header_row=0`. What only the command can do keeps the command's wording."""
    name, value, lead = option
    if name not in _ARGUMENTS:
        return as_flag(option)
    if value is None:
        return f"{lead}`{name}`"
    if name == "params":  # each is an argument of its own
        return f"{lead}{value}"
    is_placeholder = isinstance(value, str) and value.isupper()
    return f"{lead}{name}={value if is_placeholder else repr(value)}"


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (worded(error.message, as_argument),)
        raise
