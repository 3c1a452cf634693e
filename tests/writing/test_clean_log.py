"""The output and the log together account for every line of the input, and agree on each cell."""

import csv
import json
import random
from collections import Counter
from datetime import date, datetime, time
from pathlib import Path

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet
from python_calamine import CalamineWorkbook

from farout.analyzing import analyze
from farout.clean.output import clean
from farout.io.opening import read_table
from farout.spec import Spec


def logged(source, output, action, columns=("v",), **options):
    result = analyze(read_table(source), Spec("range", columns, params={"max": 500}))
    clean(result, output, action, log="log.csv", **options)
    with Path("log.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def report(chance, tag, comments):
    """The lines of a report with a random choice of trimmings, and those of them that are rows."""

    def maybe(*lines):
        return list(lines) if chance.random() < 0.5 else []

    lines, rows, total = [*maybe(f"Sales report {tag}", ""), "name,v,w", *maybe(",kg,kg")], [], 0
    has_totals = chance.random() < 0.6
    for group in "NSE":
        values = [*(chance.choice([900, *range(100, 108)]) for _ in range(chance.randint(5, 8))), 901]
        rows += (own := [f"{tag}{group}x{place},{v},{v + 1}" for place, v in enumerate(values)])
        lines += [*own[:3], *maybe(*comments), *maybe(",,"), *own[3:5], *maybe("name,v,w"), *own[5:]]
        lines += [f"{group} Total,{sum(values)},{sum(values) + len(values)}"] * has_totals
        total += sum(values)
    lines += [f"Total,{total},{total + len(rows)}"] * has_totals
    return [*lines, *maybe("", "Source: the tax office")], rows


def lines_of(path):
    if path.suffix == ".csv":
        return path.read_text().splitlines()
    table = read_table(path)
    return [",".join(row) for row in [table.names, *table.cells(range(table.rows))]]


def filled(lines):
    return Counter(line.rstrip(",") for line in lines if line.strip(","))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    ("source", "output"),
    [
        *(("in.csv", f"out.{suffix}") for suffix in ("csv", "tsv", "parquet", "xlsx", "jsonl")),
        *(("in.xlsx", f"out.{suffix}") for suffix in ("csv", "xlsx")),
        *(("in", output) for output in ("out", "out.csv", "out.parquet")),
    ],
)
@pytest.mark.parametrize("action", ["drop", "extract"])
def test_every_line_is_in_the_output_or_the_log(monkeypatch, seed, source, output, action):
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK", 90 + seed)
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK_PER_COLUMN", 0)
    chance, lines, rows = random.Random(f"{seed}{source}{output}"), [], []
    Path("in").mkdir()
    for name in ["in/a.csv", "in/b.csv", "in/c.csv"] if source == "in" else ["in.csv"]:
        own_lines, own_rows = report(chance, Path(name).stem, [] if source == "in.xlsx" else ["# restarted"])
        Path(name).write_text("\n".join(own_lines) + "\n", newline=chance.choice(["\n", "\r\n"]))
        lines, rows = lines + own_lines, rows + own_rows
    book = openpyxl.Workbook()
    for line in lines:
        book.active.append([int(cell) if cell.isdigit() else cell or None for cell in line.split(",")])
    book.save("in.xlsx")

    log = logged(source, output, action)
    flagged = [rows[int(entry["row"]) - 1] for entry in log if entry["row"]]
    unwritten = flagged if action == "drop" else [row for row in rows if row not in flagged]
    left_out = [entry for entry in log if not entry["row"]]
    files = sorted(Path(output).iterdir()) if output == "out" else [Path(output)]
    written = [line for file in files for line in lines_of(file)]
    assert filled([*written, *unwritten, *(entry["old"] for entry in left_out)]) == filled(lines)
    if source != "in.xlsx":
        assert [*written, *(entry["old"] for entry in left_out)].count(",,") == lines.count(",,")
    for entry in left_out:
        own = Path("in", entry["file"]).read_text().splitlines() if source == "in" else lines
        assert own[int(entry["reason"].split()[1]) - 1].rstrip(",") == entry["old"].rstrip(",")


def test_the_headers_of_small_files_that_are_read_as_one():
    Path("in").mkdir()
    for name in "abc":
        Path(f"in/{name}.csv").write_text(f"n,v\n{name},1\n{name},2\n")
    log = logged("in", "out.csv", "flag")
    assert [(entry["file"], entry["old"]) for entry in log] == [("b.csv", "n,v"), ("c.csv", "n,v")]


def test_what_a_json_document_holds_beside_its_table():
    document = {"by": "me", "result": {"data": [{"v": 1}, {"v": 2}, {"v": 3}], "next": {"page": 2}}}
    Path("in.json").write_text(json.dumps(document))
    assert [entry["old"] for entry in logged("in.json", "out.csv", "drop")] == ['"me"', '{"page": 2}']
    assert logged("in.json", "out.json", "drop", force=True) == []


def test_other_sheets_are_named():
    book = openpyxl.Workbook()
    for row in (["v"], [1], [2], [3]):
        book.active.append(row)
    book.create_sheet("Notes").append(["draft"])
    book.save("in.xlsx")
    assert [entry["old"] for entry in logged("in.xlsx", "out.xlsx", "drop")] == ["Notes"]


@pytest.mark.parametrize("explain", [False, True])
@pytest.mark.parametrize("output", ["out.csv", "out.tsv", "out.xlsx", "out.ods"])
@pytest.mark.parametrize("content", ["v,w\n1,2\n900,900\n3,900\n,900\n5,6\n", "v\n1\n900\n3\n"])
def test_a_blanked_row_is_logged_as_it_is_written(content, output, explain):
    Path("in.csv").write_text(content)
    names = content.split()[0].split(",")
    log = logged("in.csv", output, "blank", tuple(names), explain=explain)
    if output.endswith("sv"):
        rows = list(csv.reader(Path(output).read_text().replace("\t", ",").splitlines()))
    else:
        rows = CalamineWorkbook.from_path(output).get_sheet_by_index(0, load_merged_cells=False).to_python()
    news = [entry["new"] for entry in log]
    assert news == [rows[int(entry["row"])][names.index(entry["column"])] for entry in log]
    assert len(news) == content.count("900") and ("NA" in news) != explain


@pytest.mark.parametrize("output", ["out.xlsx", "out.ods"])
@pytest.mark.parametrize(
    "moment",
    [
        *(datetime.max, datetime(9999, 12, 31, 23, 59, 59), datetime(1900, 1, 1, 8, 30)),
        *(datetime(1900, 2, 28, 12), datetime(1900, 3, 1, 8, 30), date(1900, 1, 1), date.max, time.max),
    ],
    ids=str,
)
def test_the_first_and_last_moments_keep_their_value_in_a_sheet(moment, output):
    parquet.write_table(pa.table({"at": [moment], "v": [1]}), "in.parquet")
    logged("in.parquet", output, "flag")
    assert str(
        CalamineWorkbook.from_path(output).get_sheet_by_index(0, load_merged_cells=False).to_python()[1][0]
    ) == str(moment)
