"""Beside a chart of two classes: how each line fares, by the plain sum and by the squashed one."""

from farout.views.chart.boundaries import EXAMPLE, Sums
from farout.wording import number
from farout_tui.explorer.session import Session
from farout_tui.explorer.widgets.line_view import LineView
from farout_tui.text import Line, wrapped

MARGINS = "A row's margin is its distance from a line, negative on the wrong side. "
OF_EXAMPLE = "Added up as they are, one far row makes line 2 win. Squashed to 0–1 first, each has one vote."
OF_FITS = "Squashing each to 0–1 stops a far row from dragging the line, as it does the ordinary one."
AT_LENGTH = (
    "The squashed sum adds σ(margin), with σ(t) = 1/(1+e^-t): nearly 1 for a row well on its own side, "
    "and nearly 0 for one on the wrong side, however far. Press a for the fitted models."
)
TALL = 11  # lines


class MarginTable(LineView):
    BORDER_TITLE = "Which line is better?"

    def show_for(self, session: Session, *, has_room: bool) -> bool:
        """Whether it is shown. On a small screen only the example is worth the room."""
        if not (sums := session.picture.sums if session.picture else []):
            return False
        is_example = [line.line for line in sums] == list(EXAMPLE)  # only its lines share a scale
        if not (is_example or has_room):
            return False
        header: Line = [(f"{'':<12}{'errors':>6}{'sum':>8}  {'squashed':>9}", "faint")]
        rows = [_row(place, own, sums if is_example else []) for place, own in enumerate(sums)]
        words = wrapped([(MARGINS + (OF_EXAMPLE if is_example else OF_FITS), "")], *self.size)
        if self.size.height >= TALL:
            words = [[], *words, [], *wrapped([(AT_LENGTH, "faint")], *self.size)]
        self.draw([header, *rows, *words])
        return True


def _row(place: int, own: Sums, rivals: list[Sums]) -> Line:
    line: Line = [(own.line.ljust(12), f"line {place}"), (f"{own.errors:>6,}", "")]
    for name, width in (("plain", 8), ("squashed", 9)):
        value = getattr(own, name)
        text = number(value, 3).replace("-", "−").rjust(width)
        wins = bool(rivals) and value == max(getattr(rival, name) for rival in rivals)
        line.append((f"{text} ◀", "strong") if wins else (f"{text}  ", ""))
    return line
