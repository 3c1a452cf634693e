"""What a method may offer to show beside its findings."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from farout.arrays import Floats, Ints


class Section(NamedTuple):
    """A part of a report: a title, a table whose first row is its header, and a closing sentence."""

    title: str
    rows: Sequence[Sequence[str]] = ()
    closing: str = ""
    advised_closing: str = ""  # a terminal shows this instead, since it also says what to type


class ExpectedBand(NamedTuple):
    """One series in order of time, with the band in which its values are expected."""

    across: str  # the column of times
    in_seconds: bool  # since 1970; otherwise plain numbers
    group: tuple[str, ...]
    rows: Ints
    times: Floats
    low: Floats  # NaN where nothing is expected
    high: Floats


class Plane(NamedTuple):
    """Rows as points of several classes, and straight lines between the classes."""

    titles: tuple[str, str]  # across, then up
    values: tuple[Floats, Floats]
    classes: Ints
    class_names: Sequence[str]
    lines: Mapping[str, tuple[float, float, float]]  # a, b and c of a + b·across + c·up = 0
    columns: Sequence[str] = ()  # the table's own columns that the axes show, if they do
