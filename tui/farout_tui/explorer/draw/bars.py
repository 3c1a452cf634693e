"""The lines around the chart and the table: status, methods, thresholds, reason, impact and keys."""

from farout.methods import NAMES
from farout.report import phrases
from farout.result import Result
from farout.wording import count, listing, printable
from farout_tui.explorer.navigation import selected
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
DETAIL_KEYS = [
    *("+/- threshold", "m method", "c column", "b group", "n next", "e export", "Enter row", "k/d keep/drop"),
    *("w save", "x axis", "h histogram", "Esc overview", "a about"),
]


def status(session: Session, width: int) -> list[Line]:
    table, ready = session.table, session.analysis.value
    name, setting = fit(table.name, 40).rstrip(), printable(phrases.setting(session.spec, session.threshold))
    versions, verdict = [[name, setting], [setting]], ""
    if ready:
        rows = session.detail.ranking.count(session.cut) if session.detail else ready.result.flagged_rows
        verdict, subject = phrases.flagged(rows, table.rows), fit(_subject(ready.result), 30).rstrip()
        versions = [
            [name, count(table.rows, "row"), subject, setting],
            [name, subject, setting],
            [subject, setting],
        ]
    # The count matters most, so on a narrow screen the rest gives way.
    room, texts = max(width - len(verdict) - 4, 0), [" · ".join(version) for version in versions]
    told = next((text for text in texts if width_of(text) <= room), fit(texts[-1], room))
    told = f" {told} · " if told and verdict else f" {told}"
    return [[(told, "bar"), (verdict, "bar-strong"), (" " * (width - width_of(told) - len(verdict)), "bar")]]


def _subject(result: Result) -> str:
    if result.spec.label:
        return f"label {result.spec.label}"
    return result.columns[0] if len(result.columns) == 1 else count(len(result.columns), "column")


def listed_methods(session: Session, height: int) -> tuple[str, ...]:
    first = max(min(NAMES.index(session.spec.method) - (height - 2) // 2, len(NAMES) - height + 1), 0)
    return NAMES[first : first + height - 1]


def selector(session: Session, height: int) -> list[Line]:
    names = listed_methods(session, height)
    lines: list[Line] = [[(" Method", "title"), ("" if NAMES[0] in names else " ▲", "faint")]]
    for name in names:
        current = name == session.spec.method
        lines.append([(f" {'▸' if current else ' '}{name}", "accent" if current else "faint")])
    if NAMES[-1] not in names and len(lines) > 1:
        lines[-1].append((" ▼".rjust(SELECTOR_WIDTH - 3 - len(names[-1])), "faint"))
    return lines


def thresholds(session: Session, width: int) -> list[Line]:
    """How the count depends on the threshold, around the present one."""
    if not session.detail or session.spec.fences:
        return []
    scale, ranking, each = session.method.threshold, session.detail.ranking, 13
    reach = max((width - SELECTOR_WIDTH) // each - 1, 0) // 2
    line: Line = [(" Rows flagged".ljust(SELECTOR_WIDTH), "title")]
    for steps in range(-reach, reach + 1):
        value = scale.moved(session.threshold, steps)
        repeats = steps and value == scale.moved(session.threshold, steps - steps // abs(steps))
        text = "" if repeats else f"{ranking.count(scale.cut(value)):,} at {value:.12g}"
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
        reasons = result.findings_in([row])[row]
        named = len(result.columns) > 1 and session.choices.is_apart
        text = "; ".join(f"{why.column}: {why.reason}" if named else why.reason for why in reasons[:3])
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
    if result.headline:
        text = result.headline
    elif session.detail:
        text = f"Without flagged rows: {phrases.impact(session.detail.ranking.impact(session.cut))}"
    else:
        text = f"Not examined: {listing(list(result.skipped), 6)}" if result.skipped else ""
    aside = f"a: {count(len(notes), 'note')} " if (notes := result.data_notes) else ""
    aside = aside if width_of(text) + len(aside) + 2 <= width else ""
    return [(fit(f" {text}", width - len(aside)), "faint"), (aside, "fence")]


def _keys(session: Session, width: int) -> Line:
    hints = list(OVERVIEW_KEYS if session.on_overview else DETAIL_KEYS)
    while hints and sum(len(hint) + 2 for hint in hints) + 15 > width:
        hints.pop()
    line: Line = []
    for hint in (*hints, "? help", "q quit"):
        key, _, meaning = hint.partition(" ")
        line += [(f" {key}", "key"), (f" {meaning} ", "faint")]
    return line
