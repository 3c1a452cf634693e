"""What a check is."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from farout.scan.measure import Measure
from farout.scan.scan import Scan
from farout.scoring.scores import Scorer

Finder = Callable[[Scan], Iterable[Scorer]]  # gives no scorer where its check does not apply


@dataclass(frozen=True, kw_only=True)
class Check:
    """A check reads a scan and returns scores. It changes nothing, and cancels no other check's findings."""

    kinds: tuple[str, ...]  # of its findings and events, as --only and --skip know them
    seeks: str  # completes "Looked for …"
    fit: Callable[[Scan], Finder]  # learns from the table, and gives what scores it
    by_row: bool = False  # whether that can score further rows, each alone, as on Spark. It must then pickle
    is_general: bool = False  # where another check flags the same cell, that one, or the later, says why
    is_needed: bool = False  # the checks after it rely on what it flags, so it runs even if skipped
    voids: bool = False  # the cells that it flags are gaps to later checks, which cannot flag them again
    derives: Callable[[Scan], Iterable[Measure]] | None = None  # further measures, for it and the later ones


def needs_no_fit(find: Finder) -> Callable[[Scan], Finder]:
    """For a check that compares the rows of the whole table with each other."""
    return lambda scan: find
