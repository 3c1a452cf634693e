"""Messages name the command's options. For a Python caller, this puts them as the arguments of `detect`."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

from farout.errors import InputError
from farout.spec import OPTIONS, ReadOptions

_NAMES = {f"--{name.replace('_', '-')}": name for name in (*OPTIONS, "recipe", "against")}
_NAMES |= {"-m": "method", "-c": "columns", "--column": "columns", "-t": "threshold"}
_SWITCHES = {name for name, default in vars(ReadOptions()).items() if default is False}
_VALUE = r"-?\d+|[.,](?= )|[A-Z]{2,}|none|dmy|mdy|ymd"
# Quoted text is the user's own, and is passed over.
_OPTION = re.compile(rf"(?<!\w)'[^']*'|--set |(?<![\w-])({'|'.join(_NAMES)})(?![\w-])(?: ({_VALUE})(?!\w))?")


def as_arguments(message: str) -> str:
    return _OPTION.sub(_argument, message)


@contextmanager
def naming_arguments() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        error.args = (as_arguments(str(error)),)
        raise


def _argument(found: re.Match[str]) -> str:
    if not found[1]:
        return found[0].removeprefix("--set ")
    name, value = _NAMES[found[1]], found[2] or ""
    if name in _SWITCHES:
        return f"{name}=True {value}".strip()
    if not value:
        return f"`{name}`"
    is_bare = value.isupper() or value.lstrip("-").isdigit()
    return f"{name}={value if is_bare else repr(value)}"
