"""A summary as HTML: the top of the page, and what a notebook shows."""

import re
from collections.abc import Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element

from farout.report.markup import as_html, clipped, tag
from farout.report.summary import Summary
from farout.scoring.displays import Section

LINES = 12  # of each table
MOST_PROBLEMS = 40
LONGEST = 400  # characters of a cell or a note
SHORT = 16  # characters of a cell that is kept on one line
MOST_NOTES = 40
_FIGURES = re.compile(r"[-−+\d,.e%> →]*")


def in_notebook(summary: Summary) -> str:
    """The notebook gives the font and the colours, and every rule of the style is about this element."""
    parts = tag("p", tag("strong", summary.status)), *overview(summary), notes(summary)
    return as_html(tag("div", style("overview"), *parts, look="farout"))


def style(*names: str) -> Element:
    element = Element("style")
    element.text = "".join(files("farout.report").joinpath(f"{name}.css").read_text() for name in names)
    return element


def overview(summary: Summary) -> list[Element]:
    clear = [Section(summary.all_clear), summary.near] if summary.all_clear else []
    titled = {
        "How the table has changed": summary.changes(LINES),
        "Problems": summary.problems(MOST_PROBLEMS),
        "Each column, with and without the flagged rows": summary.impact(LINES),
    }
    listed = [section._replace(title=title) for title, section in titled.items() if section.rows]
    return [part for section in (*clear, *listed, *summary.models()) for part in section_parts(section)]


def notes(summary: Summary) -> Element | None:
    lines = [*summary.left_out, *summary.result.notes]
    if len(lines) > MOST_NOTES:
        lines[MOST_NOTES:] = [f"… and {len(lines) - MOST_NOTES:,} more."]
    return tag("ul", *(tag("li", clipped(line, LONGEST)) for line in lines), look="notes") if lines else None


def section_parts(section: Section) -> list[Element]:
    parts = [tag("p", section.title, look="caption" if section.rows else "")] if section.title else []
    parts += [_table(section)] if section.rows else []
    return [*parts, tag("p", section.closing, look="closing")] if section.closing else parts


def _table(section: Section) -> Element:
    header, *rows = section.rows
    looks = [_look(place, [row[place] for row in rows]) for place in range(len(header))]

    def line(name: str, cells: Sequence[str]) -> Element:
        """On a narrow screen a row wraps, and each cell shows its column's name."""
        each = zip(cells, looks, header, strict=True)
        return tag("tr", *(tag(name, clipped(c, LONGEST), look=look, data_name=of) for c, look, of in each))

    head, body = tag("thead", line("th", header)), tag("tbody", *(line("td", row) for row in rows))
    look = "reasons" if header[-1] == "Reason" else "problems" if "Problem" in header else ""
    return tag("div", tag("table", head, body, look=look), look="wide")


def _look(place: int, cells: Sequence[str]) -> str:
    if place and all(map(_FIGURES.fullmatch, cells)):
        return "figures"
    return "short" if all(len(cell) <= SHORT for cell in cells) else ""
