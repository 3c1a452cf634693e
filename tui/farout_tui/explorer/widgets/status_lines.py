"""The first line of the main screen, with the counts, and its last, with the effect of the cleaning."""

from farout.report import phrases
from farout.views.cleaning import ReviewStatus
from farout.views.impacts import Impacts, Stages
from farout.wording import count, figure, printable
from farout_tui.explorer.session import Session
from farout_tui.explorer.theme import STATUS_MARKS
from farout_tui.text import Line, fit, plain, shortened, width_of

BAR = 20
STATUS_WORDS = {ReviewStatus.CORRECTED: "fixed", ReviewStatus.DROPPED: "dropped", ReviewStatus.KEPT: "kept"}


def status(session: Session, width: int) -> Line:
    """The count matters most, so on a narrow screen the rest gives way."""
    table, spec = session.table, session.state.settings.spec
    parts, right = {"name": (shortened(table.name, 32), "strong")}, Line()
    if session.is_ready:
        flagged, breaking = session.queue.flagged_rows(session.score_threshold), session.data.breaking_changes
        judged = spec.columns[0] if len(spec.columns) == 1 else count(len(spec.columns), "column")
        right, problems = _progress(session, flagged, has_bar=width >= 110), len(session.lines.open)
        parts |= {
            "rows": (count(table.rows, "row"), ""),
            "judged": (shortened(judged, 24) if spec.columns else "", ""),
            "problems": (count(problems, "problem") + " left" * bool(right) if problems else "", "strong"),
            "flagged": (
                phrases.flagged(flagged, table.rows),
                "flagged" if flagged > len(session.queue.cleaning.dropped) else "expected",
            ),
            "changes": (count(len(breaking), "breaking change") if breaking else "", "flagged"),
            "checking": ("" if session.is_complete else "still checking…", "faint"),
        }
    room = width - width_of(plain(right))
    for spare in ("", "judged", "rows", "name", "problems"):
        parts = {name: part for name, part in parts.items() if part[0] and name != spare}
        if sum(width_of(text) + 3 for text, _ in parts.values()) - 1 <= room:
            break
    line = [span for part in parts.values() for span in ((" · ", ""), part)][1:]
    return [*line, (" " * max(room - width_of(plain(line)), 2), ""), *right] if right else line


def _progress(session: Session, flagged: int, *, has_bar: bool) -> Line:
    done = session.queue.cleaning.progress
    if not any(done.values()):
        return []
    left = flagged - done[ReviewStatus.DROPPED]
    filled = BAR * sum(done.values()) // (sum(done.values()) + left)
    bar = [("━" * filled, "good"), ("─" * (BAR - filled) + "  ", "faint")] if has_bar else []
    counts = [(f"{rows:,} {STATUS_WORDS[own]}, ", STATUS_MARKS[own][1]) for own, rows in done.items() if rows]
    return [*bar, *counts, (f"{left:,} left", "strong")]


def effect(session: Session, width: int, *, has_margin_table: bool) -> Line:
    """What the cleaning does, or else the main thing to know of the result; and what more `a` shows."""
    data = session.data
    changes, notes = len(data.queue.result.changes), len(data.notes)
    more = count(changes, "change") if changes else count(notes, "note") if notes else ""
    line: Line = []
    if data.breaking_changes:
        line = [(fit(data.breaking_changes[0].reason, width).rstrip(), "flagged")]
    elif data.headline and not data.queue.result.spec.model:
        sums, text = session.picture.sums if session.picture else [], data.headline
        if sums and any(data.queue.cleaning.progress.values()):  # the chart's lines have been fitted again
            text = "Errors, as decided: " + ", ".join(f"{own.line} {own.errors:,}" for own in sums)
        line = [] if has_margin_table else [(fit(text, width).rstrip(), "strong")]
    elif session.effect:
        subject, figures = session.effect
        stages = figures.at(session.score_threshold) if isinstance(figures, Impacts) else [figures]
        forms = [_stages(name, some) for some in (stages, stages[:1]) for name in (subject, "")]
        line = next((form for form in forms if width_of(plain(form)) <= width), forms[-1])
    hint: Line = [("press ", "faint"), ("a", "key"), (f" for {more}", "faint")]
    gap = width - width_of(plain([*line, *hint]))
    return [*line, (" " * gap, ""), *hint] if more and gap > 1 else line


def _stages(subject: str, figures: list[Stages]) -> Line:
    """As read, as decided and without the flagged rows, but only where a stage changes something."""
    texts = [[figure(value) for value in own[1:]] for own in figures]
    shown = [0, *(n for n in (1, 2) if any(own[n] != own[n - 1] for own in texts))]
    line: Line = [(f"{shortened(subject, 24)}  ", "strong")] if subject else []
    for own, values in zip(figures, texts, strict=True):
        line.append((printable(f"{own.name} {values[0]}"), ""))
        line += [(f" → {values[n]}", "effect") for n in shown[1:] if len(set(values)) > 1]
        line.append(("  ", ""))
    words = {1: "as decided", 2: "without the flagged rows" if len(shown) == 2 else "without flagged"}
    return [*line, (", then ".join(words[n] for n in shown[1:]), "faint")]
