"""Moved to `cli.options`."""

from farout_tui.cli.options import Options, command_line

__all__ = ["Options", "command_line"]
