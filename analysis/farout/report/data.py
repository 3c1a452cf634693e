"""A summary for other programs: JSON and CSV."""

import csv
import json
import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from itertools import islice
from typing import TYPE_CHECKING, Any, TextIO

from farout.arrays import BLOCK
from farout.findings import Finding, Value
from farout.io.delimited.records import inert
from farout.report import effects
from farout.report.summary import Summary
from farout.result import Result
from farout.table.source import Origin
from farout.work import advance

if TYPE_CHECKING:
    from farout.effects.comparison import Comparison, Effect

CSV_FIELDS = ("row", "column", "value", "score", "reason", "kind", "expected", "suggested")


def write_json(summary: Summary, top: int | None, out: TextIO) -> None:
    """Strict JSON, with one finding a line."""
    result, spec = summary.result, summary.result.spec
    report = {
        "source": result.table.name,
        "rows": result.table.rows,
        "method": spec.method,
        "threshold": spec.threshold,
        "columns": list(result.columns),
        "by": list(spec.by),
        "key": summary.chosen_key and summary.key,
        "flagged_rows": result.flagged_rows,
        "problems": (problem._asdict() for problem in result.problems),
        "findings": _records(summary, result.top(top)),
        "events": (event._asdict() | {"group": _group(event.group)} for event in result.events),
        "changes": (change._asdict() for change in result.changes),
        "near": _records(summary, result.near),
        "fences": (
            {"column": fence.column, "group": _group(fence.group), "lower": fence.lower, "upper": fence.upper}
            for fence in result.fences
        ),
        "impact": (impact._asdict() for impact in result.impact),
        "skipped": ({"column": column, "why": why} for column, why in result.skipped.items()),
        "unreadable": (
            {"row": row, "column": column, "text": text} for row, column, text in result.unreadable
        ),
        "notes": result.notes,
        "statement": result.statement,
        "paragraph": summary.paragraph(),
        **result.facts,
    }
    if spec.by:
        report["group_impact"] = (of._asdict() | {"group": _group(of.group)} for of in result.group_impact)
    if result.comparison:
        report |= {"effects": map(_effect, result.effects), "model": _model(result, result.comparison)}
    encode = json.JSONEncoder(allow_nan=False, default=_fields).encode
    for place, (key, value) in enumerate(report.items()):
        out.write((",\n" if place else "{\n") + f'  "{key}": ')
        if isinstance(value, Iterator):
            out.write("[")
            out.writelines(f"{',' if n else ''}\n    {encode(_finite(item))}" for n, item in enumerate(value))
            out.write("]")
        else:
            out.write(encode(value))
    out.write("\n}\n")


def write_csv(summary: Summary, top: int | None, out: TextIO) -> None:
    """The findings, with nothing that a spreadsheet would run."""
    fields = [*CSV_FIELDS, "key"] if summary.chosen_key else [*CSV_FIELDS]
    if summary.result.table.source.file_names:
        fields += Origin._fields
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(fields)
    for record in _records(summary, summary.result.top(top)):
        record["score"] = float(f"{record['score']:.12g}")
        writer.writerow(_cell(record[name]) for name in fields)


def _records(summary: Summary, findings: Iterable[Finding]) -> Iterator[dict[str, Any]]:
    rest, done = iter(findings), 0
    while some := list(islice(rest, BLOCK)):
        advance("Writing", (done := done + len(some)) / max(len(summary.result.hits), 1))
        records = [finding._asdict() for finding in some]
        # Fetching the rows takes longer than all the rest, so it is done only on request.
        for record, key in zip(
            records, summary.keys([f.row for f in some]) if summary.chosen_key else (), strict=False
        ):
            record["key"] = key
        for record in records:
            if origin := summary.result.table.source.origin(record["row"] - 1):
                record |= origin._asdict()
        yield from records


def _effect(effect: "Effect") -> dict[str, Any]:
    fits = {name: _finite(getattr(effect, name)._asdict()) for name in ("all", "without", "robust")}
    return {"term": effect.term, **fits}


def _model(result: Result, comparison: "Comparison") -> dict[str, Any]:
    classes, influence = comparison.regression.design.classes, comparison.influence
    return {
        "formula": result.spec.model,
        "kind": "logistic" if classes else "linear",
        "classes": classes,
        "rows": comparison.rows,
        "flagged_rows": comparison.flagged_rows,
        "changes": comparison.changes,
        "conclusion": comparison.conclusion,
        "influence": influence and influence._asdict() | {"without": _finite(influence.without._asdict())},
        "notes": effects.notes(result, comparison),
    }


def _fields(model: Any) -> dict[str, Any]:
    return {key: value for key, value in asdict(model).items() if key != "std_errors" or value}


def _finite(record: dict[str, Any]) -> dict[str, Any]:
    return {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in record.items()}


def _group(labels: tuple[str, ...]) -> str | tuple[str, ...] | None:
    return labels[0] if len(labels) == 1 else labels or None


def _cell(value: Value) -> str:
    if isinstance(value, str):
        return inert(value)
    return "" if value is None or math.isnan(value) else repr(value).removesuffix(".0")
