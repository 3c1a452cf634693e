"""Random tables through every pair of formats, and real ones to CSV and Parquet, read by other readers."""

import csv
import json
import random
import re
from datetime import date, datetime, timedelta
from pathlib import Path

import duckdb
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from odf import opendocument, teletype
from odf import table as odf_table
from odf import text as odf_text
from pyarrow import feather, parquet

from farout import detect
from farout.clean.output import clean
from farout.clean.plan import ACTIONS

FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "arrow", "xlsx", "ods"]
LIMIT = 500
MAKERS = {
    "phone": lambda r: f"0{r.randrange(10**8, 10**10)}",
    "area": lambda r: f"{r.randrange(9000, 99_999):05}",
    "finding": lambda r: r.choice(["003.0", "250.00", "250.0", "401.9", "428.0"]),
    "seat": lambda r: f"{r.randint(1, 30)}{r.choice('AAAB')}",
    "latitude": lambda r: f"{r.uniform(0, 90):.2f}{r.choice('NS')}",
    "style": lambda r: r.choice(["1Story", "2Story", "2Story", "1.5Fin"]),
    "long": lambda r: str(r.randrange(10**17, 10**20)),
    "word": lambda r: r.choice(["Köln", "a, b", 'say "hi"', "=1+1", "two\nlines"]),
    "amount": lambda r: r.randrange(-(10**9), 10**9),
    "price": lambda r: r.randrange(100_000) / 100,
    "double": lambda r: r.gauss(0, 1) * 10 ** r.randint(-8, 8),
    "day": lambda r: date(2020, 1, 1) + timedelta(r.randrange(2000)),
    "moment": lambda r: datetime(2020, 1, 1, 0, 0, 1) + timedelta(minutes=r.randrange(10**6)),
    "lasted": lambda r: timedelta(seconds=r.randrange(200_000)),
}


def random_rows(chance):
    names = chance.sample(list(MAKERS), len(MAKERS))
    rows = [
        {"v": chance.choice([9000, *range(9)])}
        | {name: None if row and chance.random() < 0.1 else MAKERS[name](chance) for name in names}
        for row in range(chance.randint(8, 30))
    ]
    # A lone 10001 is as much a number as a code, so these columns show what they are, somewhere.
    for name, code in (("area", "00501"), ("finding", "003.0")):
        chance.choice(rows)[name] = code
    return rows


def spelled(cell):
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(int(cell.total_seconds()), 60)
        return f"{minutes // 60}:{minutes % 60:02}:{seconds:02}"
    return "" if cell is None else str(cell)


def save(rows, path):
    grid, kind = [list(rows[0]), *(list(row.values()) for row in rows)], path.suffix[1:]
    if kind in ("csv", "tsv"):
        with path.open("w", encoding="utf-8", newline="") as file:
            csv.writer(file, "excel" if kind == "csv" else "excel-tab").writerows(
                map(spelled, r) for r in grid
            )
    elif kind in ("json", "jsonl"):
        path.write_text(
            "\n".join(json.dumps(r, default=spelled) for r in ([rows] if kind == "json" else rows))
        )
    elif kind in ("parquet", "arrow"):
        (parquet.write_table if kind == "parquet" else feather.write_feather)(
            pa.Table.from_pylist(rows), path
        )
    elif kind == "xlsx":
        book = openpyxl.Workbook()
        for row in grid:
            book.active.append(row)
        for cell in (cell for row in book.active for cell in row if isinstance(cell.value, str)):
            cell.data_type = "s"
        book.save(path)
    else:
        book, sheet = opendocument.OpenDocumentSpreadsheet(), odf_table.Table(name="data")
        for row in grid:
            sheet.addElement(line := odf_table.TableRow())
            for cell in row:
                line.addElement(ods_cell(cell))
        book.spreadsheet.addElement(sheet)
        book.save(path)


def ods_cell(value):
    if isinstance(value, int | float):
        return odf_table.TableCell(valuetype="float", value=repr(value))
    if isinstance(value, date):
        return odf_table.TableCell(valuetype="date", datevalue=value.isoformat())
    if isinstance(value, timedelta):
        return odf_table.TableCell(
            valuetype="time", timevalue="PT{}H{}M{}S".format(*spelled(value).split(":"))
        )
    cell = odf_table.TableCell(**({"valuetype": "string"} if value else {}))
    for line in value.split("\n") if value else ():
        cell.addElement(odf_text.P(text=line))
    return cell


def ods_value(cell):
    kind = cell.getAttribute("valuetype")
    if kind in ("float", "date", "time"):
        text = cell.getAttribute({"float": "value", "date": "datevalue", "time": "timevalue"}[kind])
        return (
            float(text) if kind == "float" else ":".join(re.findall(r"\d+", text)) if kind == "time" else text
        )
    return "\n".join(map(teletype.extractText, cell.getElementsByType(odf_text.P)))


def load(path):
    kind = path.suffix[1:]
    if kind in ("json", "jsonl"):
        text = path.read_text("utf-8")
        return json.loads(text) if kind == "json" else list(map(json.loads, text.splitlines()))
    if kind == "arrow":
        return feather.read_table(path).to_pylist()
    if kind == "parquet":
        found = duckdb.read_parquet(str(path))
        grid = [found.columns, *found.fetchall()]
        if pa.types.is_duration(parquet.read_schema(path).field("lasted").type):  # DuckDB sees only its ticks
            lasted = parquet.read_table(path)["lasted"].to_pylist()
            return [
                dict(zip(grid[0], r, strict=True), lasted=t) for r, t in zip(grid[1:], lasted, strict=True)
            ]
    elif kind == "xlsx":
        grid = list(openpyxl.load_workbook(path).active.values)
    elif kind == "ods":
        lines = opendocument.load(path).getElementsByType(odf_table.TableRow)
        grid = [list(map(ods_value, line.getElementsByType(odf_table.TableCell))) for line in lines]
    else:
        with path.open(encoding="utf-8", newline="") as file:
            grid = list(csv.reader(file, "excel" if kind == "csv" else "excel-tab"))
    return [dict(zip(grid[0], row, strict=True)) for row in grid[1:]]


def means(found, original, has_numbers):
    """Text must be the same text. Numbers must be numbers, where the format has them."""
    if original is None or found in (None, ""):
        return original is None and found in (None, "")
    if isinstance(original, str):
        return found == original
    if isinstance(original, timedelta):
        hours, minutes, seconds = map(float, spelled(found).split(":"))
        return timedelta(hours=hours, minutes=minutes, seconds=seconds) == original
    if isinstance(original, date):
        return pd.Timestamp(found) == pd.Timestamp(original)
    return float(found) == original and isinstance(found, str) != has_numbers


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.parametrize("source", FORMATS)
def test_unflagged_cells_keep_their_meaning(source, seed):
    chance = random.Random(f"{source} {seed}")
    rows = random_rows(chance)
    if source == "xlsx":  # openpyxl writes 16 digits
        rows = [row | {"double": row["double"] and float(f"{row['double']:.15g}")} for row in rows]
    save(rows, path := Path(f"in.{source}"))
    result = detect(path, "range", "v", max=LIMIT)
    for target in FORMATS:
        action = chance.choice(ACTIONS)
        clean(result, output := Path(f"out.{target}"), action)
        kept = [row for row in rows if action != ("drop" if row["v"] > LIMIT else "extract")]
        for row, found in zip(kept, load(output), strict=True):
            if row["v"] > LIMIT:
                row = row | {"v": {"blank": None, "cap": LIMIT}.get(action, row["v"])}
            wrong = {n: (c, found[n]) for n, c in row.items() if not means(found[n], c, target[1:] != "sv")}
            assert not wrong, (target, action)


def test_every_real_table_is_analyzed_and_cleaned(shared, farout):
    paths = sorted((shared / "real").glob("*.csv*"))
    assert len(paths) > 10
    for path in paths:
        assert farout("analyze", path, "-m", "auto").status == 0, path
        for output in ("out.csv", "out.parquet"):
            assert farout("clean", path, "-m", "auto", "-o", output, "--force").status == 0, path
        converted = pd.read_parquet("out.parquet")
        header = None if converted.columns[0] == "column_1" else 0
        before, copy = (pd.read_csv(file, header=header) for file in (path, "out.csv"))
        pd.testing.assert_frame_equal(copy.iloc[:, :-1], before)
        converted = converted.set_axis(copy.columns, axis=1)
        for name, column in copy.items():
            filled = column.dropna()
            assert converted[name][filled.index].astype(filled.dtype).equals(filled), (path, name)
            if column.dtype == float and len(filled):
                assert converted[name].dtype.kind in "if" and converted[name].count() == len(filled), (
                    path,
                    name,
                )
