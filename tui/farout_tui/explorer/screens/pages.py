"""Two pages to read: the help, and what there is to know about the result."""

from itertools import groupby
from operator import itemgetter

from textual.containers import Grid
from textual.widgets import Static

from farout.report.summary import Summary
from farout.result import Result
from farout.scoring.displays import Section
from farout.views.cleaning import ReviewStatus
from farout.wording import printable
from farout_tui.explorer import keys
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.screens.dialogs import KeyedScroll, Page
from farout_tui.explorer.theme import STATUS_MARKS, content, spelled
from farout_tui.text import EXPECTED, FENCE, FLAGGED, SELECTED, Line, section_lines

MOST_LINES = 50  # of a table
WORDS = {
    "score": "How unusual a cell is. It is flagged above the threshold.",
    "fence": "The value at which a cell reaches the threshold.",
    "problem": "The flagged cells that share a cause. One key decides them all.",
    "event": "A stretch of a series, such as a shift. It flags no row.",
    "rule": "What must hold in every row, in this file and in later ones.",
}
MARKERS = [
    (FLAGGED, "flagged", "a flagged row"),
    (SELECTED, "selected", "the selected row, if not flagged"),
    (EXPECTED, "expected", "the value that was expected"),
    (FENCE, "fence", "a fence"),
    ("⠒", "band", "a series' expected range"),
    ("━", "event", "an event, along the axis"),
    ("▲", "", "far values, beyond a cut in the axis, ≈"),
    (*STATUS_MARKS[ReviewStatus.DROPPED], "dropped by you"),
    (*STATUS_MARKS[ReviewStatus.KEPT], "kept by you"),
    (*STATUS_MARKS[ReviewStatus.CORRECTED], "corrected by you"),
    ("9", "evidence", "the evidence against a cell"),
    ("9", "far", "too far from the rest"),
    ("9", "miswritten", "written wrongly"),
    ("9", "contradicted", "contradicted by other cells"),
    ("9", "event", "part of an odd stretch of time"),
]


def help_page() -> Page:
    def block(heading: str, lines: list[Line]) -> Static:
        return Static(content([(heading, "strong")], *lines))

    words = block("Words", [[(f"{word:<9}", "key"), (meaning, "")] for word, meaning in WORDS.items()])
    signs = [Static(content([(sign, look), (f"  {says}", "")])) for sign, look, says in MARKERS]
    sections = []
    for heading, bindings in keys.SECTIONS.items():
        width = max(len(spelled(binding.key)) for binding in bindings) + 2
        sections.append(
            block(heading, [[(spelled(b.key).ljust(width), "key"), (b.tooltip, "")] for b in bindings])
        )
    grids = (
        Grid(*sections, classes="blocks"),
        Grid(words, classes="blocks wide"),
        Grid(*signs, classes="markers"),
    )
    return Page("Help", KeyedScroll(*grids))


def about_sections(result: Result) -> list[tuple[str, Section]]:
    """It passes over the rows, so it is for a worker."""
    summary, method = Summary(result), result.method
    notes = [*result.messages, *summary.left_out]
    return [
        ("Changes from the frozen table", summary.changes(MOST_LINES)),
        (method.name, Section(f"{summary.paragraph()} Source: {method.source}.")),
        *(("Notes", Section(with_keys(note))) for note in notes),
        ("What the flagged rows do", summary.impact(MOST_LINES)),
        *(("Models", section) for section in summary.models(whole=True)),
    ]


def about_page(sections: list[tuple[str, Section]]) -> Page:
    parts = []
    for heading, own in groupby(sections, itemgetter(0)):
        if texts := [lines for _, section in own if (lines := section_lines(section))]:
            parts.append(Static(content([(printable(heading), "key")])))
            parts += [Static(content(*([(line, "")] for line in lines)), classes="text") for lines in texts]
    return Page("About this result", KeyedScroll(*parts))
