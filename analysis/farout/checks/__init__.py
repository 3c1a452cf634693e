"""The registry of what `scan` looks for. A check is one file here that defines CHECK, and one line below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farout.scoring.scanning.check import Check

# In the order that they run. What one flags is no evidence for those after it.
NAMES = (
    "unit",  # first, as values in another unit would mislead the rest
    "code",
    "extreme",
    "date",
    "spelling",
    "duplicate",
    "context",
    "rule",
    "repeated_time",
    "gap",
    "running_total",
    "stuck",
    "spike",
)


def all_checks() -> list["Check"]:
    return [import_module(f"{__name__}.{name}").CHECK for name in NAMES]
