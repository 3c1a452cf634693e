"""Refusing work that can't fit, before the system kills the program for trying."""

import os
from contextlib import suppress
from pathlib import Path

from farout.errors import InputError

COPIES = 4  # of the matrix that a row-wise fit may hold at once


def require_room(method: str, rows: int, columns: int) -> None:
    needed, room = COPIES * 8 * rows * columns, _memory()
    if needed > room:
        raise InputError(
            f"{method} needs about {needed / 1e9:.1f} GB for {rows:,} rows of {columns:,} columns, "
            f"and there is {room / 1e9:.1f} GB, enough for {int(rows * room / needed):,} rows. "
            "Choose fewer columns with -c, or a column method such as auto, which takes any size."
        )


def _memory() -> float:
    limits = [float("inf")]
    with suppress(AttributeError, ValueError, OSError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    with suppress(ValueError, OSError):
        limits.append(int(Path("/sys/fs/cgroup/memory.max").read_text()))  # a container's share
    return min(limits)
