"""The queue of findings, and under it the method and its threshold."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from textual import events
from textual.content import Content
from textual.geometry import Region
from textual.message import Message
from textual.widgets import OptionList, Static

from farout.findings import Event, Finding, Value
from farout.report import phrases
from farout.views.queue import Queue, ReviewStatus
from farout.wording import figure, printable
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import STATUS_MARKS, content, key_link
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.text import Line, fit, width_of, wrap

ROOMY = 36  # cells; from here on, a line has its score too
SHORTEST = 9  # cells to which a column's name may be shortened


class FindingList(OptionList, inherit_bindings=False):
    """The queue may be millions long, so the list holds only the lines in view."""

    _changed: Sequence[Region] = ()

    @dataclass
    class Scrolled(Message):
        lines: int

    def __init__(self) -> None:
        super().__init__(compact=True)
        self.top = 0
        self._listed: list[Line] = []
        self._items: tuple[Queue | None, dict[int, Finding | Event]] = None, {}

    def show(self, session: Session) -> None:
        queue, (width, height) = session.queue, self.size
        total = queue.lines(session.score_threshold)
        current = queue.line_of(session.nearest_place) if total else 0
        margin = min(height // 4, 2)
        self.top = max(min(max(self.top, current + margin + 1 - height), current - margin, total - height), 0)
        lines = range(self.top, min(self.top + height, total))
        is_there = session.place is not None
        listed = [self._line(session, line, width, is_current=is_there and line == current) for line in lines]
        listed = listed or _empty_lines(session, width)[:height]
        self._list([*listed, *[[]] * (height - len(listed))])
        self.highlighted = current - self.top if is_there and listed else None

    def _list(self, listed: list[Line]) -> None:
        """OptionList draws itself whole for any change, so it is told which lines need it."""
        olds, self._listed = self._listed, listed
        if len(olds) != len(listed):
            self.set_options(content(line or [(" ", "")]) for line in listed)
            return
        for y in (y for y, line in enumerate(listed) if line != olds[y]):
            self._changed = [Region(0, y, self.size.width, 1)]
            self.replace_option_prompt_at_index(y, content(listed[y] or [(" ", "")]))
        self._changed = []

    def refresh(self, *regions: Region, **how: bool) -> Self:
        return super().refresh(*(regions or self._changed), **how)

    def _line(self, session: Session, line: int, width: int, *, is_current: bool) -> Line:
        queue, places = session.queue, session.queue.places(line)
        if self._items[0] is not queue:
            self._items = queue, {}
        if is_current and session.item:
            self._items[1][line] = session.item
        elif line not in self._items[1]:
            self._items[1][line] = queue.item(places.start, session.result)
        item, statuses = self._items[1][line], queue.statuses[places]
        waiting = int(np.count_nonzero(statuses == ReviewStatus.OPEN))
        sign, look = (" ", "") if waiting else STATUS_MARKS[ReviewStatus(statuses[0])]
        copies = f" ×{waiting or len(statuses):,}" if len(statuses) > 1 else ""
        end = f" {item.kind}" + (f"{phrases.score(item.score):>7}" if width >= ROOMY else "")
        room = max(width - 3 - len(copies) - len(end), 0)
        label = _label(item, room, has_value=len(statuses) == 1 or queue.are_same(line))
        spans = [
            (label, "" if waiting else "faint"),
            (
                (copies + end.rjust(room - width_of(label) + len(end))),
                "event" if isinstance(item, Event) else "faint",
            ),
        ]
        if is_current:  # the highlight colours it
            return [("▸ " + "".join(text for text, _ in spans), "")]
        return [(f"{sign} ", look), *spans]

    def on_resize(self) -> None:
        self.post_message(LineView.Resized())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.post_message(self.Scrolled(-1))


def _empty_lines(session: Session, width: int) -> list[Line]:
    """What stands in place of an empty queue."""
    if session.state.search:
        heading, more = ("No findings here.", "expected"), "Esc clears the search."
    elif changes := session.data.breaking_changes:
        heading, more = ("The table has changed.", "flagged"), ". ".join(c.reason for c in changes[:9]) + "."
    else:
        heading, more = ("Nothing is flagged.", "expected"), "Press - to lower the threshold."
        more = f"The cursor starts on the nearest miss. {more}" if len(session.queue.hits) else more
    words = ([(f" {line}", "faint")] for line in wrap(more, max(width - 2, 1)))
    return [[], [(" ", ""), heading], [], *words]


def _label(item: Finding | Event, room: int, *, has_value: bool) -> str:
    """The column, and the best detail that fits: the value with its suggestion, the value, or the row."""
    name = printable(item.column)
    if isinstance(item, Event):
        details = [f"rows {item.first_row}–{item.last_row}", f"row {item.first_row}"]
    elif not has_value:
        details = []
    elif item.value is None:
        details = [f"row {item.row}"]
    else:
        details = [_short(item.value), f"row {item.row}"]
    if isinstance(item, Finding) and has_value and None not in (item.value, item.suggested):
        whole = f"{name} {details[0]} ({_short(item.suggested)}?)"
        if width_of(whole) <= room:
            return whole
    for detail in details:
        if (left := room - width_of(detail) - 1) >= min(width_of(name), SHORTEST):
            return f"{fit(name, left).rstrip()} {detail}"
    return fit(name, room).rstrip()


def _short(value: Value) -> str:
    return printable(value[:99]) if isinstance(value, str) else figure(value, 6)


class MethodBar(Static):
    """A click presses the key that does the same."""

    def show_for(self, session: Session, *, is_tall: bool) -> None:
        lower, higher = key_link("minus", " - "), key_link("plus", " + ")
        markup = f"[dim]$label[/]{key_link('m', '$method ▾')}$gap{lower}[b]$threshold[/]{higher}"
        method, threshold, width = session.method.name, f"{session.threshold:.12g}", self.size.width
        label = " Method " if len(method + threshold) + 16 <= width else " "
        gap = " " * (width - len(label + method + threshold) - 8)
        shown = Content.from_markup(markup, label=label, method=method, threshold=threshold, gap=gap)
        if is_tall and not session.fit.is_frozen:
            shown = Content("\n").join([shown, content(_counts(session, width))])
        if shown.plain != getattr(self.content, "plain", ""):
            self.update(shown, layout=False)


def _counts(session: Session, width: int) -> Line:
    """How many rows the next threshold on either side would flag."""
    scale, threshold = session.method.threshold, session.threshold
    lower, higher = (
        f"{session.queue.flagged_rows(scale.as_score(value)):,} at {value:.12g}" if value != threshold else ""
        for value in (scale.moved(threshold, -1), scale.moved(threshold, 1))
    )
    return [(fit(f" {lower}".ljust(width - len(higher) - 1) + higher, width), "faint")]
