"""The main screen's lines of words: the status, the reason, and the note under it."""

import re

from farout.findings import Event
from farout.report import phrases
from farout.views.queue import ReviewStatus
from farout.views.review import shown_rows
from farout.wording import count, printable
from farout_tui.explorer.session import Session
from farout_tui.text import Line, fit, plain, width_of

BAR = 20
_STATUS_WORDS = {ReviewStatus.KEPT: ("Kept. ", "expected"), ReviewStatus.DROPPED: ("Dropped. ", "event")}


def status(session: Session, width: int) -> Line:
    """The count matters most, so on a narrow screen the rest gives way."""
    table, spec = session.table, session.state.settings.spec
    parts = {"name": (fit(table.name, 32).rstrip(), "strong")}
    if session.is_ready:
        flagged, reviewed = (
            session.queue.flagged_rows(session.score_threshold),
            session.queue.result.verdicts.reviewed,
        )
        breaking = len(session.data.breaking_changes)
        judged = spec.columns[0] if len(spec.columns) == 1 else count(len(spec.columns), "column")
        parts |= {
            "rows": (count(table.rows, "row"), ""),
            "judged": (fit(judged, 24).rstrip() if spec.columns else "", ""),
            "setting": (fit(phrases.setting(spec, session.threshold), 40).rstrip(), ""),
            "flagged": (phrases.flagged(flagged, table.rows), "flagged" if flagged else "expected"),
            "changes": (count(breaking, "breaking change") if breaking else "", "flagged"),
            "reviewed": (f"{reviewed:,} reviewed" if reviewed else "", "good"),
            "checking": ("" if session.is_complete else "still checking…", "faint"),
        }
    for spare in ("", "rows", "name", "judged", "setting"):
        parts = {name: part for name, part in parts.items() if part[0] and name != spare}
        if sum(width_of(text) + 3 for text, _ in parts.values()) - 1 <= width:
            break
    return [span for part in parts.values() for span in ((" · ", "faint"), part)][1:]


def reason(session: Session) -> Line:
    queue, place, item, (row, column, _) = session.queue, session.place, session.item, session.cursor
    (shown,) = shown_rows(queue, [row])
    line: Line = []
    if shown.verdict in _STATUS_WORDS and not isinstance(item, Event):
        line.append(_STATUS_WORDS[shown.verdict])
    if column in shown.corrected:
        text = fit(shown.cells[session.table.place(column)], 30).rstrip()
        line.append((f"Corrected to {text or 'a gap'}. ", "expected"))
    if item is None or place is None:
        if found := session.result.findings_in([row])[row]:
            return [*line, (printable("; ".join(named(why.column, why.reason) for why in found[:3])), "")]
        score = f"scores {phrases.score(shown.score)}, within the threshold"
        return [*line, (f"Row {row + 1:,} {score if shown.score >= 0 else 'is not scored'}.", "faint")]
    line = [(f" {place + 1:,} of {queue.size(session.score_threshold):,} ", "key+reverse"), (" ", ""), *line]
    line.append((printable(item.reason if item.kind == "label" else named(item.column, item.reason)), ""))
    if origin := session.table.source.origin(row):
        line.append((printable(f"  {origin}"), "faint"))
    if (alike := len(queue.alike(place))) > 1 and queue.statuses[place] == ReviewStatus.OPEN:
        line += [("  ", ""), ("D/V/C", "key"), (f" decides all {alike:,}", "faint")]
    return line


def named(column: str, reason: str) -> str:
    return reason if re.search(rf"(?<!\w){re.escape(column)}(?!\w)", reason) else f"{column}: {reason}"


def message(session: Session) -> Line:
    return [(printable(session.message), "flagged" if session.is_problem else "good")]


def note(session: Session, width: int, *, has_margin_table: bool) -> Line:
    """A message; or else the main thing to know about the result, and how much more `a` shows."""
    if session.message:
        return message(session)
    data, picture, look = session.data, session.picture, "faint"
    changes = len(data.queue.result.changes)
    more = count(changes, "change") if changes else count(len(data.notes), "note") if data.notes else ""
    pointer: Line = [(f"{more} (", "faint"), ("a", "key"), (")", "faint")] if more else []
    room = max(width - width_of(plain(pointer)) - 2, 0) if more else width
    if data.breaking_changes:
        text, look = data.breaking_changes[0].reason, "flagged"
    elif data.headline and not has_margin_table:
        text = data.headline
    elif (
        picture
        and picture.impacts
        and picture.data is data
        and session.queue.flagged_rows(session.score_threshold)
    ):
        impact = phrases.impact(picture.impacts.at(session.score_threshold))
        text = f"{picture.view.column} without the flagged rows: {impact}"
        text = text if width_of(text) <= room else f"Without the flagged rows: {impact}"
    else:
        return pointer
    return [(f"{fit(text, room).rstrip()}  ", look), *pointer]


def progress(doing: str, done: float, seconds: float, *, can_cancel: bool) -> Line:
    """The seconds show that work goes on, where a step reports no progress."""
    filled = round(BAR * done)
    bar = [(f"{doing} ", ""), ("━" * filled, "key"), ("─" * (BAR - filled), "faint"), (f" {done:.0%}", "")]
    bar.append((f"  {seconds:.0f} s", "faint"))
    return [*bar, ("  Esc", "key"), (" cancels", "faint")] if can_cancel else bar
