"""A summary as one web page, to read and to print. It loads nothing and runs nothing."""

from base64 import b64encode
from collections.abc import Sequence
from hashlib import sha256
from io import StringIO
from pathlib import Path
from typing import TextIO
from xml.etree.ElementTree import Element

from farout.findings import Event, Finding
from farout.io.atomic import atomic
from farout.report import phrases
from farout.report.markup import Content, as_html, clipped, tag
from farout.report.overview import LINES, LONGEST, notes, overview, section_parts, style
from farout.report.summary import Summary
from farout.report.svg import figures
from farout.wording import count, listing

LISTED = 100  # findings, unless more are asked for
MOST_CELLS = 20  # of a row
LONGEST_CELL = 60  # characters
HOW_TO_READ = "Rows count from 1, without the header. Unusual is not always wrong."


def save_html(summary: Summary, path: str | Path, *, force: bool = False) -> None:
    with atomic(path, force=force, inputs=summary.result.table.inputs) as file:
        write_html(summary, None, page := StringIO())
        file.write(page.getvalue().encode())


def write_html(summary: Summary, top: int | None, out: TextIO) -> None:
    name, looks = summary.result.table.name, style("overview", "page")
    title, status = f"Outliers in {name}", summary.status.removeprefix(f"{name} · ")
    digest = b64encode(sha256((looks.text or "").encode()).digest()).decode()
    policy = f"default-src 'none'; style-src 'sha256-{digest}'; base-uri 'none'; form-action 'none'"
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", http_equiv="Content-Security-Policy", content=policy),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        looks,
    )
    is_listed = summary.result.problems
    body = tag(
        "body",
        tag("header", tag("h1", title), tag("p", status)),
        _section("Summary", *overview(summary), tag("p", HOW_TO_READ, look="closing") if is_listed else None),
        _section("Why they stand out", _charts(summary)),
        _section("Notes", notes(summary)),
        _section("Methods", tag("p", summary.paragraph())),
        _section("Events: stretches of a series, which flag no row", *section_parts(summary.events(LISTED))),
        _section("The findings, with their rows", *_findings(summary, LISTED if top is None else top)),
        look="farout",
    )
    out.write(f"<!doctype html>\n{as_html(tag('html', head, body, lang='en'))}\n")


def _section(heading: str, *contents: Content) -> Element | None:
    is_empty = all(content is None for content in contents)
    return None if is_empty else tag("section", tag("h2", heading), *contents)


def _charts(summary: Summary) -> Element | None:
    shown = [
        tag("figure", tag("figcaption", _where(summary, item), clipped(item.reason, LONGEST)), *picture)
        for item, picture in figures(summary.result, LINES)
    ]
    return tag("div", *shown, look="charts") if shown else None


def _findings(summary: Summary, most: int) -> list[Element]:
    """A row comes once, with all its findings."""
    result = summary.result
    by_row: dict[int, list[Finding]] = {}
    for finding in result.top(most):
        by_row.setdefault(finding.row, []).append(finding)
    if not by_row:
        return []
    keys = summary.keys(list(by_row))
    items, rows = [], result.table.cells([row - 1 for row in by_row])
    for found, key, cells in zip(by_row.values(), keys, rows, strict=True):
        reasons = (
            tag("div", _where(summary, each, key), clipped(each.reason, LONGEST)) for each in _folded(found)
        )
        items.append(tag("li", *reasons, _cells(summary, cells, found)))
    parts = [tag("ol", *items, look="findings")]
    if (more := len(result.hits) - most) > 0:
        parts.append(tag("p", f"… and {count(more, 'less unusual finding')}.", look="closing"))
    return parts


def _folded(found: Sequence[Finding]) -> list[Finding]:
    """A row's findings that have one reason, as one about several columns."""
    alike: dict[str, list[Finding]] = {}
    for finding in found:
        alike.setdefault(finding.reason, []).append(finding)
    return [same[0]._replace(column=listing([each.column for each in same])) for same in alike.values()]


def _where(summary: Summary, item: Finding | Event, key: str = "") -> Element:
    if isinstance(item, Event):
        rows, origin = f"Rows {item.first_row}-{item.last_row}", summary.origin(item.first_row)
    else:
        rows, origin = f"Row {item.row}", summary.origin(item.row)
    score = f"score {phrases.score(item.score)}" if summary.shows_scores else ""
    facts = (origin, key, item.column, item.kind, score)
    return tag("div", tag("b", rows), *(f" · {clipped(f, LONGEST)}" for f in facts if f), look="where")


def _cells(summary: Summary, cells: Sequence[str], found: Sequence[Finding]) -> Element:
    """The cells that were judged, their evidence, group and key. Any other may be private."""
    result, names = summary.result, summary.result.table.names
    wrong = {finding.column for finding in found}
    evidence = {name for finding in found for name in finding.evidence}
    public = {*wrong, *evidence, *result.columns, *result.spec.by, summary.key}
    wanted = [place for place, name in enumerate(names) if name in public]
    wanted.sort(key=lambda place: (names[place] not in wrong, names[place] not in evidence))
    shown = [
        tag(
            "div",
            tag("dt", clipped(names[place], LONGEST_CELL)),
            tag("dd", clipped(cells[place], LONGEST_CELL)),
            look="wrong" if names[place] in wrong else "",
        )
        for place in sorted(wanted[:MOST_CELLS])
    ]
    if (more := len(wanted) - MOST_CELLS) > 0:
        shown.append(tag("div", tag("dt", "…"), tag("dd", count(more, "more column"))))
    return tag("dl", *shown, look="cells")
