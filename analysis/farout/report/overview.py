"""A summary as HTML: the top of the page, and what a notebook shows."""

import re
from importlib.resources import files
from xml.etree.ElementTree import Element

from farout.report.markup import as_html, clipped, tag
from farout.report.summary import Summary
from farout.scoring.exhibits import Section

LINES = 12  # of each table
LONGEST = 400  # characters of a cell or a note
MOST_NOTES = 40
_FIGURES = re.compile(r"[-−+\d,.e%∞ →]*")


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
    listed = summary.changes(LINES), summary.findings(LINES), summary.events(LINES), summary.impact(LINES)
    return [part for section in (*clear, *listed, *summary.models()) for part in parts_of(section)]


def notes(summary: Summary) -> Element | None:
    lines = [*summary.left_out, *summary.result.notes]
    if len(lines) > MOST_NOTES:
        lines[MOST_NOTES:] = [f"… and {len(lines) - MOST_NOTES:,} more."]
    return tag("ul", *(tag("li", clipped(line, LONGEST)) for line in lines), look="notes") if lines else None


def parts_of(section: Section) -> list[Element]:
    # What follows a count of the rest is advice for the command line.
    closing = re.sub(r"^(… and [^;]*); --.*", r"\1.", section.closing)
    parts = [tag("p", section.title)] if section.title else []
    parts += [_table(section)] if section.rows else []
    return [*parts, tag("p", closing, look="closing")] if closing else parts


def _table(section: Section) -> Element:
    header, *rows = section.rows
    looks = [
        "figures" if place and all(_FIGURES.fullmatch(row[place]) for row in rows) else ""
        for place in range(len(header))
    ]

    def line(name: str, cells: list[str]) -> Element:
        pairs = zip(cells, looks, strict=True)
        return tag("tr", *(tag(name, clipped(cell, LONGEST), look=look) for cell, look in pairs))

    head = tag("thead", line("th", list(header)))
    body = tag("tbody", *(line("td", list(row)) for row in rows))
    return tag("div", tag("table", head, body, look="reasons" if header[-1] == "Reason" else ""), look="wide")
