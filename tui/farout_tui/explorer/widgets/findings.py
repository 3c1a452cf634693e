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

from farout.findings import Event, Finding
from farout.report import phrases
from farout.views.queue import Queue, ReviewStatus
from farout.wording import figure, printable
from farout_tui.explorer.keys import key_link
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import STATUS_MARKS, content
from farout_tui.explorer.widgets.line_view import Lines
from farout_tui.text import Line, fit, width_of, wrap

ROOMY = 36  # cells; from here on, a line has its score too
SHORTEST = 7  # cells to which a name may be cut; a text needs twice as many


class Findings(OptionList, inherit_bindings=False):
    """The queue may be millions long, so the list holds only the lines in view."""

    _only: Sequence[Region] = ()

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
        total = queue.lines(session.cut)
        current = queue.line_of(session.nearest_place) if total else 0
        margin = min(height // 4, 2)
        self.top = max(min(max(self.top, current + margin + 1 - height), current - margin, total - height), 0)
        lines = range(self.top, min(self.top + height, total))
        is_there = session.place is not None
        listed = [self._line(session, line, width, is_current=is_there and line == current) for line in lines]
        if not total:
            says = "No findings here." if session.state.search else "Nothing is flagged."
            more = (
                "Esc clears the search."
                if session.state.search
                else "The cursor starts on the nearest miss. - lowers the threshold."
                if len(queue.hits)
                else "- lowers the threshold."
            )
            listed = [
                [],
                [(f" {says}", "expected")],
                [],
                *([(f" {line}", "faint")] for line in wrap(more, max(width - 2, 1))),
            ][:height]
        self._list([*listed, *[[]] * (height - len(listed))])
        self.highlighted = current - self.top if is_there and listed else None

    def _list(self, listed: list[Line]) -> None:
        """OptionList draws itself whole for any change, so it is told which lines need it."""
        olds, self._listed = self._listed, listed
        if len(olds) != len(listed):
            self.set_options(content(line or [(" ", "")]) for line in listed)
            return
        for y in (y for y, line in enumerate(listed) if line != olds[y]):
            self._only = [Region(0, y, self.size.width, 1)]
            self.replace_option_prompt_at_index(y, content(listed[y] or [(" ", "")]))
        self._only = []

    def refresh(self, *regions: Region, **how: bool) -> Self:
        return super().refresh(*(regions or self._only), **how)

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
        name, value = _name_and_value(item, room, is_one=len(statuses) == 1 or queue.are_same(line))
        gap = " " * (room - width_of(name + value))
        is_event = isinstance(item, Event)
        spans = [
            (name + value, "" if waiting else "faint"),
            (copies + gap + end, "event" if is_event else "faint"),
        ]
        if is_current:  # the highlight colours it
            return [("▸ " + "".join(text for text, _ in spans), "")]
        return [(f"{sign} ", look), *spans]

    def on_resize(self) -> None:
        self.post_message(Lines.Resized())

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self.post_message(self.Scrolled(1))

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self.post_message(self.Scrolled(-1))


def _name_and_value(item: Finding | Event, room: int, *, is_one: bool) -> tuple[str, str]:
    """The column's name gives way to a number, and a long text to the name."""
    name, value = printable(item.column), item.value if isinstance(item, Finding) and is_one else None
    text = " event" if isinstance(item, Event) else ""
    if value is not None:
        text = f" {printable(value[:99]) if isinstance(value, str) else figure(value, 6)}"
    for_name = max(room - len(text), min(room, SHORTEST)) if isinstance(value, float) else room
    name = fit(name, min(width_of(name), for_name))
    left = room - width_of(name)
    return name, fit(text, left).rstrip() if left >= min(width_of(text), 2 * SHORTEST) else ""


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
    scale, texts = session.method.threshold, []
    for value in (scale.moved(session.threshold, step) for step in (-1, 1)):
        texts.append(
            f"{session.queue.flagged_rows(scale.cut(value)):,} at {value:.12g}"
            if value != session.threshold
            else ""
        )
    return [(fit(f" {texts[0]}".ljust(width - len(texts[1]) - 1) + texts[1], width), "faint")]
