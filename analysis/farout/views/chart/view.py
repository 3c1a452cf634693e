"""What to chart, and how the user has asked to see it."""

from dataclasses import dataclass, replace

from farout.findings import Event, Finding

ROW = ""  # in place of a column's name: the row's number


@dataclass(frozen=True)
class View:
    column: str
    kind: str = ""  # of the finding or event that it shows, if any
    evidence: tuple[str, ...] = ()
    labels: tuple[str, ...] = ()  # that a chart of bars must show
    has_expected: bool = False  # whether its finding has an expected value
    centre: int = 0  # the row that a series or a zoom is about
    last: int | None = None  # the last row of an event that starts at the centre
    across: str | None = None  # the column along x; None picks the one that explains the finding
    histogram: bool = False
    log: bool | None = None  # None takes a log scale if the values span powers of ten
    bulk: bool | None = None  # pin far values at the edge; None does so if they would flatten the rest
    zoom: int = 0  # each step halves the width
    pan: int = 0  # in quarters of the width

    def of(self, column: str, row: int) -> "View":
        """The view of a cell. What the user asked for holds as long as the column is the same."""
        same = replace(
            self, kind="", evidence=(), labels=(), has_expected=False, centre=row, last=None, pan=0
        )
        return same if column == self.column else View(column, centre=row, histogram=self.histogram)

    def about(self, item: Finding | Event) -> "View":
        if isinstance(item, Event):
            return replace(
                self.of(item.column, item.first_row - 1), kind=item.kind, last=item.last_row - 1, zoom=0
            )
        labels = tuple(text for text in (item.value, item.expected) if isinstance(text, str))
        return replace(
            self.of(item.column, item.row - 1),
            kind=item.kind,
            evidence=item.evidence,
            labels=labels,
            has_expected=item.expected is not None,
        )
