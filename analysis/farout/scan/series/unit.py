"""A series whose unit changes partway."""

from collections.abc import Iterable, Iterator

from farout.findings import Finding
from farout.scan.check import Check, needs_no_fit
from farout.scan.scan import THRESHOLD, Scan
from farout.scan.series.episodes import Episodes, Span, batches, serial_columns
from farout.scan.series.shifts import HELD
from farout.scan.series.timeline import Timeline
from farout.scan.series.units import Conversion, other_units
from farout.scoring.scores import Scorer
from farout.table.names import Hint, suggests
from farout.wording import number
from farout.work import in_parallel

SCORE = 2 * THRESHOLD
FEWEST = 4 * HELD  # values in a series
ANYWHERE = [Conversion(factor) for factor in (10, 100, 1000, 1e6)]
# A level can double for many reasons, so a small factor needs the column's name beside it.
BY_NAME = {
    Hint.TEMPERATURE: [
        Conversion(1.8, 32, ("°C", "°F")),
        Conversion(1, 273.15, ("°C", "kelvin")),
    ],
    Hint.MASS: [Conversion(2.20462, 0, ("kg", "pounds"))],
    Hint.LENGTH: [
        Conversion(2.54, 0, ("inches", "cm")),
        Conversion(25.4, 0, ("inches", "mm")),
        Conversion(3.28084, 0, ("metres", "feet")),
    ],
    Hint.TRAVEL: [
        Conversion(1.60934, 0, ("miles", "km")),
        Conversion(3.6, 0, ("m/s", "km/h")),
    ],
    Hint.TIME_SPAN: [Conversion(60, 0, ("minutes", "seconds"))],
    Hint.BYTES: [Conversion(1024)],
}


def find(scan: Scan) -> Iterable[Scorer]:
    if not (timeline := scan.timeline):
        return []
    names = serial_columns(scan)
    found = in_parallel(lambda name: list(_spans(scan, timeline, name)), names, "Checking", len(names))
    return [Episodes.of(scan.measures[name], timeline, own) for name, own in zip(names, found, strict=True)]


def _spans(scan: Scan, timeline: Timeline, name: str) -> Iterator[Span]:
    named = (own for hint, own in BY_NAME.items() if suggests(name, hint))
    known = [*ANYWHERE, *(conversion for own in named for conversion in own)]
    for batch in batches(scan, name, FEWEST):
        for series, start, stop, conversion in other_units(batch.values, known):
            rows = batch.rows[series, start:stop]
            first, last = int(rows[0]), int(rows[-1])
            when = f"{timeline.between(first, last)}{timeline.groups.suffix(first)}"
            why = Finding.of(name, None, f"{_described(conversion)} {when}: likely another unit", "unit")
            yield Span(rows, SCORE, why, conversion.undo(batch.values[series, start:stop]))


def _described(conversion: Conversion) -> str:
    factor, _, (usual, other) = conversion
    if usual:
        return f"values fit {other}, not {usual},"
    return f"values are {number(max(factor, 1 / factor))} times {'larger' if factor > 1 else 'smaller'}"


CHECK = Check(kinds=("unit",), seeks="changes of unit", fit=needs_no_fit(find))
