"""What is wrong at the cursor, and under it what to press, a message, or the progress of some work."""

from collections.abc import Sequence

from textual import events

from farout.report import phrases
from farout.views.chart.families import family
from farout.views.cleaning import ReviewStatus
from farout.views.problem_list import CELL, COLUMN, DONE, PROBLEM, SEARCH, Entry
from farout.views.review import shown_rows
from farout.wording import count, listing, printable
from farout_tui.explorer.controller import Controller
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import STATUS_MARKS
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.explorer.widgets.status_lines import BAR, STATUS_WORDS
from farout_tui.text import Line, plain, shortened, width_of, wrapped


class Headline(LineView):
    def __init__(self, controller: Controller) -> None:
        super().__init__()
        self._controller, self._session = controller, controller.session
        self._reason: list[Line] = []
        self._advice: Line = []
        self._shown: list[Line] = []  # of those two

    def show(self) -> None:
        self._reason = wrapped(headline(self._session), self.size.width, self.size.height - 1)
        self._advice = _keycaps(_advice(self._session), self.size.width)
        self.show_advice()

    def show_advice(self) -> None:
        session, is_free, (width, height) = self._session, self._controller.is_free.is_set(), self.size
        told: list[Line] = []
        if job := self._controller.slow_job:
            told = [_progress(job.doing, job.done, job.seconds, can_cancel=not is_free)]
        elif not is_free:
            return
        elif session.message:
            told = wrapped(message(session), width, max(height - 1, 1))
        # News takes its room from the advice, and then from the reason.
        self._shown = [*self._reason, self._advice][: height - len(told)]
        self.draw([*self._shown, *told])

    def on_click(self, event: events.Click) -> None:
        """On a key of the advice, it presses that key."""
        offset, right = event.get_content_offset(self), 0
        if offset is None or not offset.y == len(self._reason) < len(self._shown):
            return
        for key, does in _advice(self._session).items() if self._controller.takes_clicks else ():
            right += width_of(plain(_keycaps({key: does}, self.size.width)))
            if offset.x < right:
                self.app.simulate_key("escape" if key == "Esc" else key.split()[0].lower())
                return


def headline(session: Session) -> Line:
    entry, scope = session.entry, session.cursor.scope
    if entry and scope == COLUMN:
        changes = session.data.breaking_changes
        if changes:
            return [("The table has changed. ", "flagged"), (printable(changes[0].reason), "strong")]
        lead = (
            "" if session.lines.open else f"No problem {'was found' if session.is_complete else 'so far'}. "
        )
        return [(lead, "expected"), (printable(f"{entry.columns[0]}: {entry.reason}"), "strong")]
    if entry and scope == SEARCH:
        return [(f"{count(entry.rows, 'row')}: ", "key"), (printable(entry.reason), "strong")]
    if entry and scope != CELL:
        return _of_problem(session, entry)
    return _of_cell(session, entry)


def _of_problem(session: Session, entry: Entry) -> Line:
    look = family(entry.kind) if entry.status is ReviewStatus.OPEN else STATUS_MARKS[entry.status][1]
    where = _row(session) if entry.rows == 1 else count(entry.rows, "row")
    lead = where if entry.kind == "duplicate" else _with_columns(entry.columns, where, entry.reason)
    if entry.status is not ReviewStatus.OPEN:
        lead += f", {STATUS_WORDS[entry.status]}"
    elif entry.is_example and entry.rows > 1 and entry.flags:
        lead += f", such as {_row(session)}"
    line = [
        (printable(f"{lead}: "), look),
        (printable(entry.reason.removeprefix(f"{entry.cursor.column}: ")), "strong"),
    ]
    line += [(" (not flagged)", "faint")] if not entry.flags and entry.status is ReviewStatus.OPEN else []
    return line


def _with_columns(columns: Sequence[str], where: str, reason: str) -> str:
    """A reason that opens with its column needs no other name."""
    return where if reason.startswith(f"{listing(columns)} ") else f"{listing(columns, 3)}, {where}"


def _of_cell(session: Session, entry: Entry | None) -> Line:
    item, (row, column, *_), threshold = session.item, session.cursor, session.score_threshold
    (shown,) = shown_rows(session.queue, [row])
    line: Line = []
    if (own := shown.statuses.get(column)) is ReviewStatus.CORRECTED:
        text = shortened(shown.cells[session.table.place(column)], 30)
        line.append((printable(f"{column} is now {text or 'empty'}. "), "fixed"))
    elif own:
        line.append((f"{STATUS_WORDS[own].capitalize()}. ", STATUS_MARKS[own][1]))
    found = [item] if item else [] if entry else session.result.findings_in([row])[row][:3]
    if not found and entry:
        return [
            *line,
            (printable(f"{column}, {_row(session)}: "), family(entry.kind)),
            (printable(entry.reason), "strong"),
        ]
    if not found:
        score = f"scores {phrases.score(shown.score)}, within the threshold"
        return [*line, (f"Row {row + 1:,} {score if shown.score >= 0 else 'is not scored'}.", "")]
    if is_near := found[0].score <= threshold:
        line.append(
            (f"Not flagged: its score, {phrases.score(found[0].score)}, is within the threshold. ", "")
        )
    for why in found:
        reason = why.reason.removeprefix(f"{why.column}: ") + "; " * (why is not found[-1])
        lead = _with_columns([why.column], _row(session), reason)
        line.append((printable(f"{lead}: "), "" if is_near else family(why.kind)))
        line.append((printable(reason), "strong"))
    return line


def _row(session: Session) -> str:
    origin = session.table.source.origin(session.cursor.row)
    return f"row {session.cursor.row + 1:,}" + (f" ({origin})" if origin else "")


def message(session: Session) -> Line:
    return [(printable(session.message), "flagged" if session.is_problem else "good")]


def _advice(session: Session) -> dict[str, str]:
    """What the keys would do here."""
    entry, (row, column, _, scope) = session.entry, session.cursor
    if scope == COLUMN:
        keys = {"j k": "chart each column", "-": "lower the threshold", "m": "try another method"}
    elif scope.startswith(DONE) and session.lines.open:
        keys = {"n": "go to the next problem", "u": "undo the last decision"}
    elif scope.startswith(DONE):
        keys = {"e": "export a clean copy", "w": "save the recipe", "u": "undo"}
    elif scope in (PROBLEM, SEARCH) and not entry:
        keys = {"=": f"retype {shortened(column, 16)}", "n": "back to the problem", "Tab": "to this row"}
    elif entry and not entry.rows:
        keys = {"Esc": "end the search", "u": "undo the last decision"}
    elif entry and scope == PROBLEM and not entry.flags and not entry.fix:
        keys = {
            "v": "accept it",
            "=": "retype or blank",
            "d": f"drop {count(entry.rows, 'row')}",
            "Enter": "see more",
        }
    elif entry and entry.rows > 1:
        fix = f"fix them ({shortened(entry.fix, 16)})" if entry.fix else "retype or blank them"
        fix = "fix them" if entry.fix and entry.is_example else fix
        keys = {"=": fix, "d": f"drop {count(entry.rows, 'row')}", "v": "keep them"}
        found = session.data.problems.found
        keys |= {"Enter": "list them"} if scope == PROBLEM else {}
        keys |= {"r": "forbid them"} if scope == SEARCH and found and found.condition else {}
    else:
        fix = (
            f"fix it ({shortened(entry.fix, 16)})"
            if entry and entry.fix and entry.status is ReviewStatus.OPEN
            else ""
        )
        keys = {
            "=": fix or f"retype {shortened(column, 16)}",
            "d": f"drop row {row + 1:,}",
            "v": "keep it",
        }
        keys["Enter"] = "show the row"
    if entry and entry.kind == "duplicate":  # a repeated row has no wrong cell
        keys.pop("=", None)
    return keys


def _keycaps(keys: dict[str, str], width: int) -> Line:
    """As many as fit."""
    line = [
        span for key, does in keys.items() for span in ((f" {key} ", "cursor+strong"), (f" {does}  ", ""))
    ]
    while width_of(plain(line).rstrip()) > width:
        del line[-2:]
    return line


def _progress(doing: str, done: float, seconds: float, *, can_cancel: bool) -> Line:
    """The seconds show that work goes on, where a step reports no progress."""
    filled = round(BAR * done)
    bar = [(f"{doing} ", ""), ("━" * filled, "key"), ("─" * (BAR - filled), "faint"), (f" {done:.0%}", "")]
    bar.append((f"  {seconds:.0f} s", "faint"))
    return [*bar, ("  Esc", "key"), (" cancels", "faint")] if can_cancel else bar
