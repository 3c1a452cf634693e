"""What `analyze` and `methods` print for people."""

import math
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from farout.methods import NAMES, find_method
from farout.report.summary import Summary
from farout.result import Result
from farout.scoring.displays import Section
from farout_tui import terminal
from farout_tui.text import plain, section_lines, to_ascii, width_of, wrap

SCREEN = 23  # lines, leaving one for the prompt
MOST_PROBLEMS = 20
MOST_CHANGES = 10
COLUMN_LINES = (8, 4, 0)  # of the columns' means, which are tried in turn until the report fits
NARROWEST = 30  # characters of the column of problems
CHART_HEIGHT = 18


def report_lines(summary: Summary, top: int | None, *, statement: bool = False) -> list[str]:
    """What is wrong comes first: the problems or, with `top`, the single findings."""
    result, width = summary.result, terminal.width()
    notes = [f"note: {note}" for note in result.notes]
    clear = [[*wrap(summary.all_clear, width)], _lines(summary.near)] if summary.all_clear else []
    if top is None:
        listed = [summary.changes(MOST_CHANGES), summary.problems(MOST_PROBLEMS)]
        closing = [*summary.left_out, summary.next_steps]
    else:
        listed = [summary.changes(top), summary.findings(top), summary.events(top), summary.unflagged]
        closing = summary.left_out
    head = [wrap(summary.status, width), *clear, *map(_lines, listed)]
    foot = [line for text in filter(None, closing) for line in wrap(text, width, "  ")]
    for columns in COLUMN_LINES if top is None else [len(result.columns)]:
        parts = [*head, _lines(summary.impact(columns)), foot]
        lines = [line for part in filter(None, parts) for line in ("", *part)][1:]
        if sum(math.ceil(width_of(line) / width) or 1 for line in (*lines, *notes)) <= SCREEN:
            break
    extras = [*summary.models(whole=top is not None), *([Section(summary.paragraph())] if statement else [])]
    return [*lines, *(line for section in extras for line in ("", *_lines(section)))]


def _lines(section: Section) -> list[str]:
    width, table = terminal.width(), section_lines(Section("", section.rows))
    if table and table[0].endswith("Reason") and sys.stdout.isatty():  # elsewhere one line each, for grep
        indent = " " * min(len(table[0]) - len("Reason"), width // 2)
        table = [part for line in table for part in wrap(line, width, indent)]
    elif table and "Problem" in section.rows[0] and sys.stdout.isatty():
        table = section_lines(Section("", _wrapped(section.rows, width)))
    closing = section.advised_closing or section.closing
    return list(filter(None, [*wrap(section.title, width), *table, *wrap(closing, width)]))


def _wrapped(rows: Sequence[Sequence[str]], width: int) -> list[list[str]]:
    """Each problem is wrapped in its own column, so that its fix stays beside it."""
    beside = sum(max(map(width_of, cells)) + 2 for cells in zip(*rows, strict=True) if cells[0] != "Problem")
    lines = []
    for amount, column, problem, *fix in rows:
        first, *rest = wrap(problem, max(width - beside, NARROWEST), "  ")
        lines += [[amount, column, first, *fix], *(["", "", line, *[""] * len(fix)] for line in rest)]
    return lines


def print_chart(result: Result, ascii_only: bool, out: TextIO) -> None:
    """The explorer's first chart: what is most unusual, and why."""
    from farout.views.chart.marks import Marks
    from farout.views.chart.plotter import Plotter, first_view
    from farout.views.queue import Queue
    from farout_tui.chart import AXIS_LINES, Chart

    queue, width = Queue(result, result.threshold), terminal.width()
    view = first_view(queue, result)
    plot = Plotter(queue).plot(view, (width, CHART_HEIGHT - AXIS_LINES - 1))
    chart, marks = Chart(plot, width), Marks(plot, queue, view.kind)
    told = queue.item(0, result) if len(queue.hits) else None
    legend = plain(chart.legend(marks, result))
    lines = chart.lines(marks, result, view.centre if told else None, told)
    title = wrap(f"{plot.title}  {legend}".rstrip(), width)
    print_lines(["", *title, *(plain(line).rstrip() for line in lines)], ascii_only, out)


def print_methods() -> None:
    lines, kind = [], ""
    for method in map(find_method, NAMES):
        if method.looks_at != kind:
            kind = method.looks_at
            lines += ["", f"Looking at {kind}"]
        details = [f"threshold {method.threshold.default:g}: {method.threshold.meaning}"]
        for param in method.params:
            default = f" (default {param.default})" if isinstance(param.default, int) else ""
            details.append(f"--set {param.name}=…: {param.meaning}{default}")
        lines.append(f"  {method.name:<13}{method.purpose}")
        for detail in (*details, f"source: {method.source}"):
            lines += [" " * 17 + line for line in wrap(detail, terminal.width() - 17, "  ")]
    print_lines(lines[1:], terminal.needs_ascii())


def print_lines(lines: Iterable[str], ascii_only: bool, out: TextIO | None = None) -> None:
    for line in lines:
        print(to_ascii(line) if ascii_only else line, file=out)
