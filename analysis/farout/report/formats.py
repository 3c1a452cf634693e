"""A result for other programs: JSON and CSV."""

import csv
import json
import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any, TextIO

from farout.formulas import inert
from farout.result import Finding, Result


def write_json(result: Result, top: int | None, out: TextIO) -> None:
    """Strict JSON, with one finding a line."""
    spec = result.spec
    report = {
        "source": result.table.name,
        "rows": result.table.rows,
        "method": spec.method,
        "threshold": spec.threshold,
        "columns": list(result.columns),
        "by": list(spec.by),
        "flagged_rows": result.flagged_rows,
        "findings": (finding._asdict() for finding in result.top(top)),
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
    }
    if result.models:
        report["models"] = {
            name: {key: value for key, value in asdict(model).items() if key != "std_errors" or value}
            for name, model in result.models.items()
        }
        report |= {"positive": result.positive, "conclusion": result.conclusion}
    encode = json.JSONEncoder(allow_nan=False).encode
    for place, (key, value) in enumerate(report.items()):
        out.write((",\n" if place else "{\n") + f'  "{key}": ')
        if isinstance(value, Iterator):
            out.write("[")
            out.writelines(f"{',' * bool(n)}\n    {encode(_finite(item))}" for n, item in enumerate(value))
            out.write("]")
        else:
            out.write(encode(value))
    out.write("\n}\n")


def _finite(record: dict[str, Any]) -> dict[str, Any]:
    return {k: None if isinstance(v, float) and not math.isfinite(v) else v for k, v in record.items()}


def _group(labels: tuple[str, ...]) -> str | tuple[str, ...] | None:
    return labels[0] if len(labels) == 1 else labels or None


def write_csv(result: Result, top: int | None, out: TextIO) -> None:
    """The findings, with nothing that a spreadsheet would run."""
    writer = csv.writer(out, lineterminator="\n")
    writer.writerow(Finding._fields)
    for row, column, value, score, reason in result.top(top):
        shown = inert(value) if isinstance(value, str) else repr(value).removesuffix(".0").replace("nan", "")
        writer.writerow([row, inert(column), shown, f"{score:.12g}", inert(reason)])
