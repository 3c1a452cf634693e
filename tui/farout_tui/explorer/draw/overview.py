"""The ranked list of columns."""

import numpy as np

from farout.arrays import Floats
from farout.wording import figure
from farout_tui.explorer.cursor import scrolled
from farout_tui.explorer.session import Session
from farout_tui.text import Line, fit, width_of

BARS = " ▁▂▃▄▅▆▇"
WHOLE_ROWS = "whole rows"


class OverviewLines:
    def __init__(self) -> None:
        self.top = 0

    def __call__(self, session: Session, width: int, height: int) -> list[Line]:
        if not session.overview:
            return []
        summaries = session.overview.summaries
        names = min(
            max(width_of(name) for name in (WHOLE_ROWS, *(s.name for s in summaries))), max(width // 3, 1)
        )
        bins = 24 if width >= names + 60 else 12
        rest = max(width - names - bins - 37, 0)
        session.chosen = min(session.chosen, len(summaries))
        self.top = scrolled(self.top, session.chosen, max(height - 1, 1), len(summaries) + 1)
        header = f"   {'Column':<{names}} {'Findings':>9} {'Worst':>11} {'Gaps':>8}"
        header += f"  {'Usual values':<{bins}}  {'Why' if rest > 30 else ''}"
        lines: list[Line] = [[(fit(header, width), "header")]]
        for place in range(self.top, min(self.top + height - 1, len(summaries) + 1)):
            if place < len(summaries):
                summary = summaries[place]
                name, found, reason = summary.name, summary.findings, summary.reason
                worst = summary.worst if isinstance(summary.worst, str) else figure(summary.worst)
                worst = fit(worst if found else "", 11, right=True)
                figures = f" {worst:>11} {f'{summary.gaps:,}' if summary.gaps else '':>8}"
                tail = [
                    (f"  {_spark(summary.histogram, bins)}", "point"),
                    (f"  {fit(reason, rest)}" if rest > 30 else "", "faint"),
                ]
                counted = f"{found:,}"
            else:
                name, (found, reason) = WHOLE_ROWS, session.whole_rows.value or (0, "")
                pending = session.seeks_whole_rows and not session.whole_rows.problem
                counted = f"{found:,}" if session.whole_rows.value else "…" if pending else "-"
                figures, tail = " " * 21, [("  odd combinations (joint)", "faint")]
            chosen = place == session.chosen
            plain, alarm = ("chosen", "chosen-flagged") if chosen else ("", "flagged")
            start = [
                (f" {'▸' if chosen else ' '} {fit(name, names)}", plain),
                (f" {counted:>9}", alarm if found else plain or "faint"),
            ]
            lines.append([*start, (figures, plain), *tail])
        return lines


def _spark(histogram: Floats, bins: int) -> str:
    heights = histogram.reshape(bins, -1).sum(axis=1)
    return "".join(
        BARS[level] for level in np.ceil(heights / max(heights.max(), 1) * (len(BARS) - 1)).astype(int)
    )
