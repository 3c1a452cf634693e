"""The command line. `run` turns the outcome of a command into a message and an exit status."""

import sys
import traceback
from contextlib import suppress
from pathlib import Path

import typer

from farout.errors import InputError
from farout.io.database.addresses import hide_passwords
from farout_tui import terminal
from farout_tui.cli.commands import app

BAD_INPUT, CRASHED = 2, 3  # and 1 is only ever the gate's status


def run(args: list[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    try:
        return int(app(args, prog_name="farout", standalone_mode=False) or 0)
    except SystemExit as error:  # Typer and Textual exit with 1 when they fail
        if error.code != 1:
            raise
        return 0 if isinstance(error.__context__, BrokenPipeError) else CRASHED  # as in `--help | head`
    except BaseException as error:  # a library's panic is no Exception
        status, message = _explained(error)
    with suppress(OSError):  # standard error may be closed
        terminal.tell([hide_passwords(message, sys.argv[1:] if args is None else args)], "farout")
    return status


def _explained(error: BaseException) -> tuple[int, str]:
    match error:
        case InputError():
            return BAD_INPUT, str(error)
        case typer.TyperException():
            return BAD_INPUT, f"{' '.join(error.format_message().split()).rstrip('.?')}. See --help."
        case MemoryError():
            advice = "Choose fewer columns with -c, or a column method such as auto."
            return BAD_INPUT, f"There is not enough memory. {advice}"
        case OSError():
            return BAD_INPUT, f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    place = traceback.extract_tb(error.__traceback__)[-1]
    where = f"{Path(place.filename).name}, line {place.lineno}"
    return CRASHED, f"Unexpected {type(error).__name__} in {where}: {error}. Please report this fault."
