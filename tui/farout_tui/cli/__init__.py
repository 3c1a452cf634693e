"""The command line. `run` turns the outcome of a command into a message and an exit status."""

import sys

import typer

from farout.errors import InputError
from farout.io.database.addresses import hide_passwords
from farout_tui import terminal
from farout_tui.cli.commands import app


def run(args: list[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    try:
        return int(app(args, prog_name="farout", standalone_mode=False) or 0)
    except InputError as error:
        message = str(error)
    except typer.TyperException as error:
        message = f"{' '.join(error.format_message().split()).rstrip('.?')}. See --help."
    except MemoryError:
        message = "There is not enough memory. Choose fewer columns with -c, or a column method such as auto."
    except OSError as error:
        message = f"{error.strerror or error}{f': {error.filename}' if error.filename else ''}."
    terminal.tell([hide_passwords(message, sys.argv[1:] if args is None else args)], "farout")
    return 2
