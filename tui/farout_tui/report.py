"""What `analyze` and `methods` print for people."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import TextIO

from farout.methods import NAMES, find_method
from farout.result import Result
from farout.wording import count, listing
from farout_tui import phrases, terminal
from farout_tui.text import columns, plain, to_ascii, wrap

SCREEN = 23  # lines, leaving one for the prompt
MOST_COLUMNS = 6
CHART_HEIGHT = 18


def print_report(result: Result, top: int | None, ascii_only: bool) -> None:
    table = result.table
    status = [table.name, count(table.rows, "row"), phrases.setting(result.spec, result.threshold)]
    head = [wrap(" · ".join([*status, phrases.flagged(result.flagged_rows, table.rows)]), terminal.width())]
    if result.models:
        head += [phrases.model_table(result.models), wrap(result.conclusion, terminal.width())]
    elif result.flagged_rows:
        head.append(_columns(result, every=top is not None))
    if not result.flagged_rows:
        head.append(wrap(_nothing_found(result), terminal.width()))
    foot = [
        line for text in (*_left_out(result), result.statement) for line in wrap(text, terminal.width(), "  ")
    ]
    room = SCREEN - sum(len(part) + 1 for part in head) - len(foot) - len(result.notes) - 3
    findings = (
        [_findings(result, min(max(room, 3), 10) if top is None else top)] if result.flagged_rows else []
    )
    _print(("\n\n".join("\n".join(part) for part in (*head, *findings, foot)),), ascii_only)


def _nothing_found(result: Result) -> str:
    if not result.scored.judged():
        return "Nothing could be judged; the notes say why."
    return "No suspect labels." if result.models else f"No outliers in {listing(result.columns, 8)}."


def _columns(result: Result, *, every: bool) -> list[str]:
    """A line for each column that has findings."""
    if (result.hits.columns >= 0).all():
        counts = Counter({result.columns[c]: n for c, n in Counter(result.hits.columns.tolist()).items()})
    else:
        counts = Counter(finding.column for finding in result.top())
    impacts = {impact.column: impact for impact in result.impact}
    fences = {} if result.spec.by else {f.column: phrases.span(f.lower, f.upper) for f in result.fences}
    rows = [["Column", "Findings", "Fences", "Mean → without", "SD → without"]]
    for name, findings in list(counts.items())[: None if every else MOST_COLUMNS]:
        if impact := impacts.get(name):
            changes = (
                phrases.change(impact.mean, impact.mean_without),
                phrases.change(impact.sd, impact.sd_without),
            )
            rows.append([name, f"{findings:,}", fences.get(name, ""), *changes])
    lines = columns([row if fences else row[:2] + row[3:] for row in rows], right=[1])
    more = list(counts)[len(rows) - 1 :]
    return lines + wrap(
        f"… and {listing([f'{name} ({counts[name]:,})' for name in more], 4)}", terminal.width()
    ) * bool(more)


def _findings(result: Result, top: int) -> list[str]:
    found = list(result.top(top))
    rows = [
        [str(finding.row), finding.column, phrases.score(finding.score), finding.reason] for finding in found
    ]
    lines = columns([["Row", "Column", "Score", "Reason"], *rows], right=(0, 2)) if rows else []
    more = len(result.hits) - len(found)
    return lines + [f"… and {more:,} more; --top N or --format csv lists them."] * bool(more)


def _left_out(result: Result) -> list[str]:
    lines = []
    if cells := result.unreadable:
        examples = listing([f"{text[:30]!r} ({column}, row {row})" for row, column, text in cells[:3]], 3)
        lines.append(f"Unreadable: {count(len(cells), 'cell')}, {'such as ' * (len(cells) > 3)}{examples}.")
    reasons = defaultdict(list)
    for name, why in result.skipped.items():
        reasons[why].append(name)
    if reasons:
        lines.append(
            "Skipped: " + "; ".join(f"{listing(names, 3)} ({why})" for why, names in reasons.items()) + "."
        )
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
