"""Refusing work that can't fit, before the system kills the program for trying."""

from farout.arrays import memory
from farout.errors import InputError
from farout.messages import Option

COPIES = 4  # of the matrix that a row-wise fit may hold at once


def require_room(method: str, rows: int, columns: int) -> None:
    needed, room = COPIES * 8 * rows * columns, memory()
    if needed > room:
        raise InputError(
            f"{method} needs about {needed / 1e9:.1f} GB for {rows:,} rows of {columns:,} columns, "
            f"and there is {room / 1e9:.1f} GB, enough for {int(rows * room / needed):,} rows. "
            "Choose fewer columns with ",
            Option("columns"),
            ", or a column method such as auto, which takes any size.",
        )
