"""What `analyze` and `methods` print for people."""

import sys
from collections import defaultdict
from collections.abc import Iterable
from itertools import groupby, islice
from typing import TextIO

from farout.methods import NAMES, find_method
from farout.result import Result
from farout.wording import count, listing
from farout_tui import phrases, terminal
from farout_tui.text import columns, plain, to_ascii, width_of, wrap

SCREEN = 23  # lines, leaving one for the prompt
BUDGETS = [(8, 10), (8, 8), (6, 7), (6, 5), (4, 5), (4, 3), (2, 3)]  # lines for columns, and for findings
LOOKED_AT = 200  # findings, among which repeats are folded into one line
MOST_TERMS = 8
CHART_HEIGHT = 18


def print_report(result: Result, top: int | None, ascii_only: bool) -> None:
    """With no `top`, as much as fits a screen beside the notes."""
    table, width = result.table, terminal.width()
    status = [table.name, count(table.rows, "row"), phrases.setting(result.spec, result.threshold)]
    head = [wrap(" · ".join([*status, phrases.flagged(result.flagged_rows, table.rows)]), width)]
    if result.models:
        head += [
            phrases.model_table(result, MOST_TERMS if top is None else None),
            wrap(result.conclusion, width),
        ]
    if not result.flagged_rows:
        head.append(wrap(_nothing_found(result), width))
    foot = [line for text in (*_left_out(result), result.statement) for line in wrap(text, width, "  ")]
    summaries, findings = _column_rows(result), _finding_rows(result, top)
    notes = [f"note: {note}" for note in result.notes]
    for most_columns, most_findings in BUDGETS if top is None else [(len(summaries), top)]:
        parts = [*head, _columns(summaries, most_columns), _findings(result, findings[:most_findings]), foot]
        lines = [line for part in filter(None, parts) for line in ("", *part)][1:]
        if result.models or sum(-(-width_of(line) // width) or 1 for line in (*lines, *notes)) <= SCREEN:
            break
    _print(lines, ascii_only)


def _nothing_found(result: Result) -> str:
    if not result.scored.judged():
        return "Nothing could be judged; the notes say why."
    if result.models:
        return "No label is less likely than chance explains. A lower -t lists the least likely ones."
    return f"No outliers in {listing(result.columns, 8)}."


def _column_rows(result: Result) -> list[list[str]]:
    if result.models or not result.flagged_rows:
        return []
    impacts = {impact.column: impact for impact in result.impact}
    fences = {} if result.spec.by else {f.column: phrases.span(f.lower, f.upper) for f in result.fences}
    return [
        [
            *(name, f"{findings:,}", fences.get(name, "")),
            *(phrases.change(of.mean, of.mean_without), phrases.change(of.sd, of.sd_without)),
        ]
        for name, findings in result.counts.items()
        if (of := impacts.get(name))
    ]


def _columns(rows: list[list[str]], most: int) -> list[str]:
    if not rows:
        return []
    shown = [["Column", "Findings", "Fences", "Mean → without", "SD → without"], *rows[:most]]
    lines = columns([row if rows[0][2] else row[:2] + row[3:] for row in shown], right=[1])
    more = [f"{name} ({findings})" for name, findings, *_ in rows[most:]]
    return lines + wrap(f"… and {listing(more, 4)}", terminal.width()) * bool(more)


def _finding_rows(result: Result, top: int | None) -> list[tuple[int, list[str]]]:
    """Lines of findings, each with how many it stands for."""
    found = result.top(LOOKED_AT if top is None else top)
    runs = groupby(found, lambda finding: (finding.column, finding.reason) if top is None else finding)
    rows = []
    for _, (first, *same) in islice(runs, BUDGETS[0][1] if top is None else None):
        where = str(first.row) + f" +{len(same)}" * bool(same)
        rows.append((1 + len(same), [where, first.column, phrases.score(first.score), first.reason]))
    return rows


def _findings(result: Result, rows: list[tuple[int, list[str]]]) -> list[str]:
    cells = [["Row", "Column", "Score", "Reason"], *(cells for _, cells in rows)]
    lines = columns(cells, right=(0, 2)) if rows else []
    if lines and sys.stdout.isatty():  # elsewhere a finding stays on one line, for grep
        indent = " " * min(len(lines[0]) - len("Reason"), terminal.width() // 2)
        lines = [part for line in lines for part in wrap(line, terminal.width(), indent)]
    more = len(result.hits) - sum(findings for findings, _ in rows)
    return lines + [f"… and {more:,} more; --top N or --format csv lists them."] * bool(more)


def _left_out(result: Result) -> list[str]:
    lines = []
    if cells := result.unreadable:
        firsts = {text: f"{text[:30]!r} ({column}, row {row})" for row, column, text in reversed(cells[:999])}
        examples = sorted(firsts.values())[:3]
        some = "such as " * (len(cells) > len(examples))
        lines.append(f"Unreadable: {count(len(cells), 'cell')}, {some}{listing(examples)}.")
    reasons = defaultdict(list)
    for name, why in result.skipped.items():
        reasons[why].append(name)
    if reasons:
        kinds = [f"{listing(names, 3)} ({'each ' * (len(names) > 1)}{why})" for why, names in reasons.items()]
        lines.append(f"Skipped: {'; '.join(kinds)}.")
    return lines


def print_chart(result: Result, ascii_only: bool, out: TextIO) -> None:
    from farout.views.dimensions import View
    from farout.views.plot import first_column, make_plot
    from farout_tui.chart import MARGIN, Chart

    column = first_column(result)
    chart = Chart(make_plot(result, View(column), terminal.width(), CHART_HEIGHT - MARGIN))
    lines = chart.lines(result.cut, result.scored.fences(result.cut).get(column))
    _print(["", *(plain(line).rstrip() for line in lines)], ascii_only, out)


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
    _print(lines[1:], terminal.needs_ascii())


def _print(lines: Iterable[str], ascii_only: bool, out: TextIO | None = None) -> None:
    for line in lines:
        print(to_ascii(line) if ascii_only else line, file=out)
