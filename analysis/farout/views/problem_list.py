"""The lines of the list: what is decided, the open problems and, under the threshold, the near misses."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property, partial

import numpy as np

from farout.arrays import Bools, Ints, distinct, no_rows
from farout.findings import Event, Finding
from farout.problems import Draft
from farout.views.cleaning import ReviewStatus, holds
from farout.views.column_summaries import figures
from farout.views.queue import Cursor, Queue
from farout.views.searching import Found
from farout.views.selection import Mend, Selection
from farout.views.topics import Topic, Undecided
from farout.wording import count, number

# The scopes of a cursor on a line.
PROBLEM, CELL, SEARCH, COLUMN, DONE = "problem", "cell", "search", "column", "done"


@dataclass(frozen=True)
class Entry:
    """One line."""

    cursor: Cursor
    kind: str
    columns: tuple[str, ...]
    rows: int
    reason: str
    fix: str = ""  # once it is decided, what was done
    status: ReviewStatus = ReviewStatus.OPEN
    flags: bool = True
    is_example: bool = False  # whether the reason speaks only of the cursor's row
    score: float = 0  # of a single cell or event; for a problem, the threshold that its own are above

    @property
    def names(self) -> tuple[str, ...]:
        """A repeated row blames a column only because every finding has one."""
        return ("whole row",) if self.kind == "duplicate" else self.columns


Section = tuple[int, Callable[[int], Entry]]  # how many lines, and each of them


class ProblemList:
    """What is the same at every threshold."""

    def __init__(
        self, queue: Queue, topics: Sequence[Topic], found: Found | None, done: Sequence[Entry]
    ) -> None:
        self.queue, self.found, self.done = queue, found, [] if found else _merged(done)
        self.are_listed: Bools = found.places if found else np.ones(len(queue.hits), bool)
        self.listed = np.flatnonzero(self.are_listed)
        self.found_rows = int(np.count_nonzero(found.rows)) if found and found.rows is not None else 0
        # Nothing in a recipe says that a problem which flags no row has been looked at.
        ticked = [own for own in done if not own.flags]
        wholes = (own for own in ticked if own.cursor.scope == PROBLEM)
        seen = {(own.kind, name): own.score for own in wholes for name in own.columns}
        stretches = {own.cursor for own in ticked}
        are_open = self.are_listed & (queue.statuses == ReviewStatus.OPEN)
        for place in np.flatnonzero(~queue.are_findings).tolist():
            cursor = queue.cursor(place, CELL, queue.item(place, queue.result))
            is_seen = queue.hits.scores[place] > seen.get((cursor.kind, cursor.column), np.inf)
            are_open[place] &= not is_seen and cursor not in stretches
        self.are_open, self.topics = are_open, []
        for topic in topics:
            drafts = [own for own in topic.unflagged if (own.kind, own.columns[0]) not in seen]
            drafts = [own for own in drafts if not found or found.names(own.kind, own.columns[0])]
            self.topics.append(Undecided(queue, topic, are_open, drafts))
        size = queue.size(queue.result.score_threshold)
        self.is_clear = not (found or done or any(len(own.rows(size)) for own in self.topics))
        self.near_miss = cache(lambda place: queue.item(place, queue.result))
        self.column = cache(self._column)

    @cached_property
    def longest_name(self) -> int:
        """In characters: of the problems' columns, or of the table's if there is no problem."""
        listed = [own.topic.problem.columns for own in self.topics if own.topic.problem]
        listed += [own.columns for own in self.done]
        return max(map(len, map(", ".join, listed) if listed else self.queue.result.table.names))

    @cached_property
    def matches(self) -> Ints:
        """The rows that a search found, without those that are dropped or kept."""
        assert self.found and self.found.rows is not None
        is_left = self.found.rows.copy()
        is_left[self.queue.cleaning.settled(self.found.column or self.queue.result.table.names[0])] = False
        return np.flatnonzero(is_left)

    def _column(self, place: int) -> Entry:
        table = self.queue.result.table
        name = table.names[place]
        return Entry(Cursor(0, name, scope=COLUMN), "", (name,), 0, figures(table, name), flags=False)

    def topic_at(self, cursor: Cursor) -> Undecided | None:
        place = self.queue.find(cursor)
        for own in self.topics:
            drafts = (
                d for d in own.topic.unflagged if (d.kind, d.columns[0]) == (cursor.kind, cursor.column)
            )
            if (place is not None and holds(own.topic.places, place)) or any(
                holds(d.rows, cursor.row) for d in drafts
            ):
                return own
        return None


class Lines:
    """The list at one threshold: of all the problems, or of the cells of the one that is opened."""

    def __init__(self, problems: ProblemList, threshold: float, opened: Cursor | None = None) -> None:
        self._list, self._queue, self._result = problems, problems.queue, problems.queue.result.at(threshold)
        self._size, self._flagged_item = (
            self._queue.size(self._result.score_threshold),
            cache(self._queue.item),
        )
        self.open = [own for own in problems.topics if len(own.rows(self._size))]
        self.opened = problems.topic_at(opened) if opened else None
        places = self.opened.topic.places if self.opened else problems.listed
        self._places = places[problems.are_listed[places]] if self.opened and problems.found else places
        self._flagged = int(self._places.searchsorted(self._size))
        above: list[Section]
        if self.opened:
            self._drafts = self.opened.topic.unflagged
            above = [(self._flagged, self._cell)]
            above += [(len(draft.rows), partial(self._unflagged_cell, draft)) for draft in self._drafts]
            self.first_open = 0
        else:
            heads = [self._search()] if problems.found else []
            heads += [
                replace(own, cursor=own.cursor._replace(scope=f"{DONE} {n}"))
                for n, own in enumerate(problems.done)
            ]
            self._heads, self.first_open = heads, len(heads)
            above = [(len(heads), heads.__getitem__), (len(self.open), lambda n: self.problem(self.open[n]))]
            above.append((len(self._queue.result.table.names) * problems.is_clear, problems.column))
        self.rule = sum(size for size, _ in above)  # how many lines are above the threshold
        self._sections = [
            *above,
            (len(self._places) - self._flagged, lambda n: self._cell(self._flagged + n)),
        ]

    def __len__(self) -> int:
        return sum(size for size, _ in self._sections)

    def __getitem__(self, line: int) -> Entry:
        for size, entry in self._sections:
            if line < size:
                return entry(line)
            line -= size
        raise IndexError(line)

    def _item(self, place: int) -> Finding | Event:
        return self._flagged_item(place, self._result) if place < self._size else self._list.near_miss(place)

    def problem(self, own: Undecided) -> Entry:
        problem, places, rows = own.topic.problem, own.above(self._size), len(own.rows(self._size))
        if len(places):
            is_main = bool(problem and not problem.example and problem.columns[1:])
            lead = self._item(place := own.lead if is_main and own.lead < self._size else int(places[0]))
            entry = Entry(
                self._queue.cursor(place, PROBLEM, lead), lead.kind, (lead.column,), rows, lead.reason
            )
            entry = replace(entry, flags=isinstance(lead, Finding), is_example=True)
        else:
            draft = own.unflagged[0]
            cursor = Cursor(int(draft.rows[0]), draft.columns[0], draft.kind, PROBLEM)
            entry = Entry(cursor, draft.kind, draft.columns, rows, draft.cause.reason, flags=False)
        entry = replace(entry, score=self._result.score_threshold)
        if not problem:
            return entry
        columns = tuple(dict.fromkeys([*entry.columns, *problem.columns]))
        fix = problem.fix or ""
        if problem.example and rows != problem.count:  # it listed the values of other rows too
            fix = self._cell_fix(int(places[0])) if rows == 1 and len(places) else fix and "a value for each"
        entry = replace(entry, columns=columns, fix=fix)
        is_told = not problem.example and (entry.flags or own.topic.unflagged)
        return replace(entry, reason=problem.reason, is_example=False) if is_told else entry

    def _cell(self, line: int) -> Entry:
        item = self._item(place := int(self._places[line]))
        status = ReviewStatus(self._queue.statuses[place])
        entry = Entry(
            self._queue.cursor(place, CELL, item), item.kind, (item.column,), 1, item.reason, "", status
        )
        if isinstance(item, Event):
            status = status if self._list.are_open[place] else ReviewStatus.KEPT
            entry = replace(entry, rows=len(self._queue.result.rows_of(item)), status=status)
        flags = isinstance(item, Finding) and place < self._size
        entry = replace(entry, fix=self._cell_fix(place) if flags else "")
        return self._with_change(replace(entry, flags=flags, is_example=True, score=item.score))

    def _cell_fix(self, place: int) -> str:
        new = item.suggested if isinstance(item := self._item(place), Finding) else None
        return number(new, 6) if isinstance(new, float) else new or ""

    def _unflagged_cell(self, draft: Draft, line: int) -> Entry:
        table, row, column = self._queue.result.table, int(draft.rows[line]), draft.columns[0]
        text = table.cells([row])[0][table.place(column)].strip()
        status = self._queue.cleaning.statuses(row).get(column, ReviewStatus.OPEN)
        cursor = Cursor(row, column, draft.kind, CELL)
        return self._with_change(Entry(cursor, draft.kind, (column,), 1, text, "", status, False, True))

    def _with_change(self, entry: Entry) -> Entry:
        if entry.status is ReviewStatus.OPEN:
            return entry
        if entry.status is not ReviewStatus.CORRECTED:
            return replace(entry, fix=entry.status.name.lower())
        text = self._queue.cleaning.cells([entry.cursor.row])[0][
            self._queue.result.table.place(entry.cursor.column)
        ]
        return replace(entry, fix=text.strip() or "blank")

    def _search(self) -> Entry:
        found, places = self._list.found, self._open_findings
        assert found
        rows = len(self.rows(Cursor(0, "", scope=SEARCH)))
        flagged = f", with {count(len(places), 'finding')}" if found.rows is not None and len(places) else ""
        if len(places):
            cursor = self._queue.cursor(int(places[0]), SEARCH, self._item(int(places[0])))
        else:
            row = int(found.rows.argmax()) if found.rows is not None else 0
            cursor = Cursor(row, found.column or self._queue.result.table.names[0], scope=SEARCH)
        cursor = cursor._replace(column=found.column or cursor.column)
        is_all = rows and (found.rows is None or rows == self._list.found_rows)
        reason = f"all that {'match' if is_all else 'are undecided and match'} {found.text}{flagged}"
        return Entry(cursor, "", (cursor.column,), rows, reason, flags=bool(len(places)))

    @cached_property
    def _open_findings(self) -> Ints:
        return np.flatnonzero((self._list.are_open & self._queue.are_findings)[: self._size])

    def line_at(self, cursor: Cursor) -> int | None:
        """The line that stands for the cursor's cell, or for the problem that it is in."""
        scope, _, number = cursor.scope.partition(" ")
        if scope in (SEARCH, DONE) and not self.opened:
            line = int(number or 0)
            return line if line < len(self._heads) and self[line].cursor.scope == cursor.scope else None
        if scope == COLUMN and self._list.is_clear and not self.opened:
            return len(self.open) + self._queue.result.table.place(cursor.column)
        if (place := self._queue.find(cursor)) is not None and (self.opened or place >= self._size):
            line = int(self._places.searchsorted(place))
            if place in self._places[line : line + 1]:
                return line if line < self._flagged else line - self._flagged + self.rule
        if not self.opened:
            own = self._list.topic_at(cursor)
            return self.first_open + self.open.index(own) if own and own in self.open else None
        start = self._flagged
        for draft in self._drafts:
            if draft.columns[0] == cursor.column and holds(draft.rows, cursor.row):
                return start + int(draft.rows.searchsorted(cursor.row))
            start += len(draft.rows)
        return None

    def next_open(self, line: int, step: int = 1) -> int | None:
        """The first undecided line above the threshold, from this one on. After the last comes the first."""
        if not self.opened:
            lines = self.first_open + np.arange(len(self.open))
        else:
            are_open = [self._list.are_open[self._places[: self._flagged]]]
            left = {own.columns: own.rows for own in self.opened.unflagged}
            are_open += [np.isin(own.rows, left.get(own.columns, no_rows())) for own in self._drafts]
            lines = np.flatnonzero(np.concatenate(are_open))
        at = lines.searchsorted(line) if step > 0 else lines.searchsorted(line, "right") - 1
        return int(lines[at % len(lines)]) if len(lines) else None

    def rows(self, cursor: Cursor) -> Ints:
        """The rows that a key would decide."""
        found = self._list.found
        if cursor.scope == SEARCH and found and found.rows is not None:
            return self._list.matches
        if cursor.scope == SEARCH:
            return distinct(*(own.rows(self._size) for own in self.open))
        if cursor.scope == PROBLEM and (own := self._list.topic_at(cursor)):
            return own.rows(self._size)
        place = self._queue.find(cursor)
        event = None if place is None else self._queue.event(place)
        return self._queue.result.rows_of(event) if event else np.array([cursor.row])

    def selection(self, entry: Entry) -> Selection:
        """The cells that a key would decide."""
        cursor, queue, found = entry.cursor, self._queue, self._list.found
        drafts: list[Draft] = []
        if cursor.scope == PROBLEM and (own := self._list.topic_at(cursor)):
            places, drafts = own.above(self._size), own.unflagged
        elif cursor.scope == SEARCH and found and found.rows is not None:
            hits, cells = queue.hits[self._open_findings], [Mend(cursor.column, np.flatnonzero(found.rows))]
            return Selection(queue, "", cursor.column, hits, cells, found.condition, is_search=True)
        elif cursor.scope == SEARCH:
            places = np.flatnonzero(self._list.are_open[: self._size])
            drafts = [draft for own in self.open for draft in own.unflagged]
        else:
            place = queue.find(cursor)
            places = no_rows() if place is None else np.array([place])
        are_findings = queue.are_findings[places]
        others = [Mend(draft.columns[0], draft.rows) for draft in drafts]
        events = filter(None, map(queue.event, places[~are_findings].tolist()))
        others += [Mend(event.column, queue.result.rows_of(event)) for event in events]
        others = others if others or len(places) else [Mend(cursor.column, np.array([cursor.row]))]
        hits, is_whole = queue.hits[places[are_findings]], cursor.scope in (PROBLEM, SEARCH)
        return Selection(queue, entry.kind, cursor.column, hits, others, is_whole=is_whole)


def _merged(done: Sequence[Entry]) -> list[Entry]:
    """Single cells that were decided alike share a line."""
    merged: dict[object, Entry] = {}
    for place, own in enumerate(done):
        key = place if own.cursor.scope in (PROBLEM, SEARCH) else (own.kind, own.columns, own.status)
        if first := merged.get(key):
            fix = own.fix if own.fix == first.fix else "corrected"
            own = replace(first, rows=first.rows + own.rows, fix=fix)
        merged[key] = own
    return list(merged.values())
