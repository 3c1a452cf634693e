"""The registry of what `scan` looks for. A check is one file here that defines CHECK, and one line below."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from farout.scan.check import Check

# In the order that they run. What one flags is no evidence for those after it.
NAMES = (
    "series.units",  # first, as values in another unit would mislead the rest
    "code",
    "dates.day_and_month",
    "dates.check",
    "dates.wrong_durations",
    "spelling",
    "pattern",
    "dependency",
    "total",
    "swap",
    "crowds.check",
    "extreme",
    "duplicate",
    "tight_groups",
    "context.check",
    "crowds.subpopulations",
    "relations.check",
    "series.repeated_times",
    "series.gaps",
    "series.totals",
    "series.stuck",
    "series.spikes",
)


def all_checks() -> list["Check"]:
    return [import_module(f"farout.scan.{name}").CHECK for name in NAMES]
