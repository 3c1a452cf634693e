"""The lines around the chart and the table: status, methods, thresholds, reason, impact and keys."""

from farout.methods import NAMES
from farout.wording import count, listing
from farout_tui import phrases
from farout_tui.explorer.looking import selected
from farout_tui.explorer.session import SELECTOR_WIDTH, Session
from farout_tui.text import Line, fit, width_of

OVERVIEW_KEYS = [
    "Enter open",
    "+/- threshold",
    "m method",
    "b group",
    "e export",
    "w save",
    "c column",
    "a about",
]
CLOSEUP_KEYS = [
    *("+/- threshold", "m method", "c column", "b group", "n next", "e export", "Enter row", "k/d keep/drop"),
    *("w save", "x axis", "h histogram", "Esc overview", "a about"),
]


def status(session: Session, width: int) -> list[Line]:
    table, ready = session.table, session.analysis.value
    facts, verdict = [phrases.setting(session.spec, session.threshold)], ""
    if ready:
        rows = session.closeup.ladder.count(session.cut) if session.closeup else ready.result.flagged_rows
        names = ready.result.columns
        subject = (
            f"label {session.spec.label}"
            if ready.result.models
            else listing(names)
            if len(names) < 2
            else count(len(names), "column")
        )
        facts, verdict = [count(table.rows, "row"), subject, *facts], phrases.flagged(rows, table.rows)
    facts.insert(0, table.name)
    # The count matters most, so on a narrow screen the rest gives way.
    room = width - len(verdict) - 4
    for longest in range(max(map(width_of, facts)), 0, -1):
        if sum(min(width_of(fact), longest) + 3 for fact in facts) - 3 <= room:
            break
    told = " · ".join(fit(fact, longest).rstrip() for fact in facts) + " · " * bool(verdict)
    line = f" {told}" if width_of(told) <= room + 3 else " "
    return [[(line, "bar"), (verdict, "bar-strong"), (" " * (width - width_of(line) - len(verdict)), "bar")]]


def listed_methods(session: Session, height: int) -> tuple[str, ...]:
    first = max(min(NAMES.index(session.spec.method) - (height - 2) // 2, len(NAMES) - height + 1), 0)
    return NAMES[first : first + height - 1]


def selector(session: Session, height: int) -> list[Line]:
    names = listed_methods(session, height)
    lines: list[Line] = [[(" Method", "title"), (" ▲" * (NAMES[0] not in names), "faint")]]
    for name in names:
        current = name == session.spec.method
        lines.append([(f" {'▸' if current else ' '}{name}", "accent" if current else "faint")])
    if NAMES[-1] not in names and len(lines) > 1:
        lines[-1].append((" ▼".rjust(SELECTOR_WIDTH - 3 - len(names[-1])), "faint"))
    return lines


def thresholds(session: Session, width: int) -> list[Line]:
    """How the count depends on the threshold, around the present one."""
    if not session.closeup or session.spec.fences:
        return []
    scale, ladder, each = session.method.threshold, session.closeup.ladder, 13
    reach = max((width - SELECTOR_WIDTH) // each - 1, 0) // 2
    line: Line = [(" Rows flagged".ljust(SELECTOR_WIDTH), "title")]
    for steps in range(-reach, reach + 1):
        value = scale.moved(session.threshold, steps)
        repeats = steps and value == scale.moved(session.threshold, steps - steps // abs(steps))
        text = "" if repeats else f"{ladder.count(scale.cut(value)):,} at {value:.12g}"
        line.append(
            (f"[{text}]".center(each), "accent") if steps == 0 else (f" {text}".center(each), "faint")
        )
    return [line]


def foot(session: Session, width: int) -> list[Line]:
    return [_reason(session, width), _news(session, width), _keys(session, width)]


def _reason(session: Session, width: int) -> Line:
    text, look = "", ""
    if overview := session.overview:
        if session.chosen < len(overview.summaries):
            text = overview.summaries[session.chosen].reason or "No outliers in this column."
        else:
            text = (session.whole_rows.value or (0, ""))[1] or "Odd combinations of ordinary values."
    elif (row := selected(session)) is not None and (result := session.result):
        reasons = result.reasons_for([row])[row]
        text = "; ".join(why.reason for why in reasons[:3])
        if not text:
            text, look = (
                f"Row {row + 1} is "
                + ("within the threshold." if result.scores[row] >= 0 else "not scored."),
                "faint",
            )
        if verdict := result.verdicts.get(row):
            text, look = f"{'Kept' if verdict.action == 'keep' else 'Dropped'} by you. {text}", ""
    return [(fit(f" {text}", width), look)]


def _news(session: Session, width: int) -> Line:
    if progress := session.progress:
        done = round(20 * progress[1])
        return [
            (f" {progress[0]} ", ""),
            ("█" * done + "░" * (20 - done), "accent"),
            (f" {progress[1]:.0%}  Esc cancels", "faint"),
        ]
    if session.message or not (result := session.result):
        return [(fit(f" {session.message}", width), "accent")]
    notes = len(result.table.notes) + len(result.scored.notes(result.cut))
    aside = f"a: {count(notes, 'note')} " * bool(notes)
    if result.models:
        ordinary, squashed = result.models["ordinary"], result.models["squashed"]
        text = "ordinary | squashed line: " + ", ".join(
            f"{name} {phrases.figure(getattr(ordinary, field), 3)} | {phrases.figure(getattr(squashed, field), 3)}"
            for name, field in (("errors", "errors"), ("sum", "margin_sum"), ("Σσ", "squashed_sum"))
        )
    elif session.closeup:
        text = f"Without flagged rows: {phrases.impact(session.closeup.ladder.impact(session.cut))}"
    else:
        text = f"Not examined: {listing(list(result.skipped), 6)}" if result.skipped else ""
    return [(fit(f" {text}", max(width - len(aside), 0)), "faint"), (aside, "fence")]


def _keys(session: Session, width: int) -> Line:
    hints = list(OVERVIEW_KEYS if session.on_overview else CLOSEUP_KEYS)
    while hints and sum(len(hint) + 2 for hint in hints) + 15 > width:
        hints.pop()
    line: Line = []
    for hint in (*hints, "? help", "q quit"):
        key, _, meaning = hint.partition(" ")
        line += [(f" {key}", "key"), (f" {meaning} ", "faint")]
    return line
