"""What cells mean after `clean`: in another format, capped, or declared missing."""

import csv
import json
import subprocess
from datetime import datetime, time, timedelta
from pathlib import Path

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from farout import InputError, detect
from farout.clean.output import clean
from farout.clean.plan import ACTIONS
from farout.io.cleaned import Cleaned, Edits
from farout.io.opening import read_table
from farout.io.writing import format_for, write
from tests.conftest import FAROUT


def cleaned(source, output, action="flag", most=1000, column="v", log=None, **options):
    result = detect(source, "range", column, max=most, **options)
    cleaned.notes = clean(result, output, action, force=True, log=log).notes
    return Path(output)


def column_of(path, name):
    if path.suffix == ".csv":
        return [row[name] for row in csv.DictReader(path.read_text("utf-8").splitlines(keepends=True))]
    if path.suffix == ".jsonl":
        return [json.loads(line)[name] for line in path.read_text("utf-8").splitlines()]
    if path.suffix == ".xlsx":
        header, *rows = openpyxl.load_workbook(path).active.values
        return [row[header.index(name)] for row in rows]
    return (parquet if path.suffix == ".parquet" else feather).read_table(path)[name].to_pylist()


def text_file(cells, name="x"):
    lines = [f'{row % 7}.5,"{cell}"\n' for row, cell in enumerate(cells)]
    Path("in.csv").write_text(f"v,{name}\n" + "".join(lines), "utf-8")
    return "in.csv"


WIDE = [str(10_000 + 37 * n) for n in range(1500)]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    "cells",
    [
        ["0309494721", "01715551234", "3094947210", "171555123", "88812345"],
        ["003.0", "250.00", "401.9", "428.0", "584.9"],
        ["250.0", "250.00", "401.9", "428.0", "584.9"],
        ["1.1", "1.2", "1.9", "1.10", "1.11"],
        [*WIDE, "00501", *WIDE],
        ["1234567890123456789", "77", "1234567890123456788", "5", "123"],
        ["1.000000000000000001", "1.000000000000000002", "2.5", "3.5", "4.5"],
        ["+4917155512", "+447700900123", "+33123456", "+3112345678", "+1202555"],
        ["5A", "5B", "6A"],
        ["5A", "6A", "7A", "8A", "9A"],
        ["5", "5A", "6", "7", "8", "9"],
        ["24.65N", "15.48S", "3.1N", "7.77N"],
        ["1Story", "2Story", "1.5Fin"] * 3,
        ["1Fam"] * 30 + ["2fmCon"],
        ["1.2k", "3.4k", "5k", "7k", "9k"],
        ["$5", "$6", "€7", "$8", "$9", "$10"],
        ["12%", "13%", "0.14", "15%", "16%"],
        ["12E3", "4417", "5120", "3310", "9001"],
    ],
    ids=lambda cells: cells[0],
)
def test_codes_stay_as_they_are_written(cells, suffix):
    assert column_of(cleaned(text_file(cells), f"out.{suffix}"), "x") == cells


@pytest.mark.parametrize("suffix", ["jsonl", "parquet", "xlsx"])
@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["250.00", "12.50", "7.25", "", "NA"], [250, 12.5, 7.25, None, None]),
        (["12", "12.50", "0", "0.00", "7.1"], [12, 12.5, 0, 0, 7.1]),
        (["$1,250.00", "($2.50)", "3"], [1250, -2.5, 3]),
        (["12%", "7.5%", "0"], [12, 7.5, 0]),
        (["2", "2.0", "2.25"], [2, 2, 2.25]),
        (["3kg", "4kg", "5kg"], [3, 4, 5]),
        (
            ["0.30000000000000004", "0.00012345678901234567", "1e-07"],
            [0.1 + 0.2, 0.00012345678901234567, 1e-7],
        ),
        (["0.10000000000000000555", "2.50000000000000000000", "3"], [0.1, 2.5, 3]),
        (["0", "1", "1"], [0, 1, 1]),
    ],
    ids=lambda cells: str(cells[0]),
)
def test_measurements_become_numbers(cells, numbers, suffix):
    assert column_of(cleaned(text_file(cells), f"out.{suffix}"), "x") == numbers


def test_what_conversion_decides_is_said():
    output = cleaned(text_file(["12%", "7.5%", "3%"]), "out.parquet")
    assert parquet.read_schema(output).field("x").metadata == {b"unit": b"%"}
    assert cleaned.notes == ("The numbers of x are in %, and are written without it",)
    cleaned(text_file([*WIDE, "00501", *WIDE]), "out.parquet")
    assert cleaned.notes == ("Kept x as text: numbers would lose leading zeros",)


def test_stray_cells_stay_beside_numbers():
    source = text_file(["1.5", "<0.5", "9000", "2", "3"])
    assert column_of(cleaned(source, "out.jsonl", "cap", column="x"), "x") == [1.5, "<0.5", 1000, 2, 3]
    assert column_of(cleaned(source, "out.parquet", "cap", column="x"), "x")[:3] == ["1.5", "<0.5", "1000"]


def test_a_code_among_typed_numbers_keeps_its_zeros():
    areas = [*map(int, WIDE), "00501"]
    Path("in.json").write_text(json.dumps([{"v": 1, "area": area} for area in areas]))
    assert column_of(cleaned("in.json", "out.parquet"), "area") == [*WIDE, "00501"]


def test_json_keeps_its_types():
    records = [
        {"v": 1, "id": 2**60 + n, "ok": bool(n), "word": word, "tags": [1, "a"]}
        for n, word in enumerate(["", None, "7"])
    ]
    Path("in.json").write_text(json.dumps(records))
    assert list(map(json.loads, cleaned("in.json", "out.jsonl", "drop").read_text().splitlines())) == records
    found = parquet.read_table(cleaned("in.json", "out.parquet", "drop")).drop(["tags"]).to_pylist()
    assert found == [{key: value for key, value in record.items() if key != "tags"} for record in records]


@pytest.mark.parametrize("suffix", ["parquet", "arrow"])
@pytest.mark.parametrize("index", [pd.RangeIndex(1960, 1964, name="year"), pd.RangeIndex(10, 2, -2)])
def test_a_range_index_is_a_column(index, suffix):
    frame = pd.DataFrame({"v": [1.5, 9000, 2, 3]}, index)
    (parquet.write_table if suffix == "parquet" else feather.write_feather)(pa.table(frame), f"in.{suffix}")
    kept = frame[frame.v < 1000]
    pd.testing.assert_frame_equal(pd.read_parquet(cleaned(f"in.{suffix}", "out.parquet", "drop")), kept)
    for output in ("out.csv", "out.jsonl", "out.xlsx"):
        found = column_of(cleaned(f"in.{suffix}", output, "drop"), index.name or "__index_level_0__")
        assert list(map(int, found)) == kept.index.tolist()


def test_the_default_index_is_no_column():
    pd.DataFrame({"v": [1, 9000, 2]}).to_parquet("in.parquet")
    assert cleaned("in.parquet", "out.csv", "drop").read_text() == "v\n1\n2\n"


def test_spark_timestamps_are_kept():
    far = [datetime(9999, 12, 31), datetime(1, 1, 1, 0, 0, 0, 1)]
    for moments in (pa.array(far), pa.array([1, 1_700_000_000_123_456_789], pa.timestamp("ns"))):
        table = pa.table({"v": [1, 2], "at": moments})
        parquet.write_table(table, "in.parquet", use_deprecated_int96_timestamps=True, store_schema=False)
        assert parquet.read_table(cleaned("in.parquet", "out.parquet", "drop")) == table


def test_hadoop_lz4():
    parquet.write_table(pa.table({"v": [1, 9000]}), "in.parquet", compression="lz4")
    data = Path("in.parquet").read_bytes()
    assert data.count(b"\x01v\x15\x0e") == 1  # the column's name, and then its codec
    Path("in.parquet").write_bytes(data.replace(b"\x01v\x15\x0e", b"\x01v\x15\x0a"))
    assert duckdb.sql("select compression from parquet_metadata('in.parquet')").fetchall() == [("LZ4",)]
    assert column_of(cleaned("in.parquet", "out.parquet", "drop"), "v") == [1]


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "xlsx"])
def test_years_past_9999(suffix):
    moments = np.array(["2024-01-02T03:04:05", "12000-01-02T03:04:05", "99000-01-02T03:04:05"], "M8[ms]")
    parquet.write_table(pa.table({"v": [1, 2, 9000], "at": moments}), "in.parquet")
    found = column_of(cleaned("in.parquet", f"out.{suffix}", log="log.csv"), "at")
    assert [np.datetime64(str(cell).replace(" ", "T")) for cell in found] == list(moments)


@pytest.mark.parametrize("action", ACTIONS)
def test_string_views(action):
    words = pa.array(["a", "b", None], pa.string_view())
    table = pa.table(
        {
            "v": pa.array(["1", "9000", "2"], pa.string_view()),
            "word": words,
            "kind": pa.DictionaryArray.from_arrays(pa.array([0, 1, 0], pa.uint32()), words[:2]),
            "tags": pa.LargeListArray.from_arrays([0, 1, 2, 3], words),
        }
    )
    with pa.ipc.new_file("in.arrow", table.schema) as writer:
        writer.write_table(table)
    rows = {"drop": [0, 2], "extract": [1]}.get(action, [0, 1, 2])
    for source in ("in.arrow", table):
        for output in ("out.arrow", "out.parquet", "out.jsonl", "out.csv"):
            path = cleaned(source, output, action, by="kind", log="log.csv")
            assert column_of(path, "kind") == ["aba"[row] for row in rows]


def test_durations_and_periods_keep_their_meaning():
    lasted = [timedelta(seconds=1628), timedelta(hours=36, microseconds=500_000), timedelta(seconds=-1)]
    quarters = pd.PeriodIndex(["2020Q1", None, "2021Q4"], freq="Q")
    pd.DataFrame({"v": [1, 2, 3], "lasted": lasted, "quarter": quarters}).to_parquet("in.parquet")
    for output in ("out.csv", "out.jsonl"):
        assert column_of(cleaned("in.parquet", output), "lasted") == ["0:27:08", "36:00:00.5", "-0:00:01"]
        assert column_of(Path(output), "quarter")[::2] == ["2020Q1", "2021Q4"]
    assert column_of(cleaned("in.parquet", "out.xlsx"), "lasted") == lasted
    # A new process has not told Arrow what a Period is.
    for output in ("new.csv", "new.parquet"):
        subprocess.run([FAROUT, "clean", "in.parquet", "-m", "iqr", "-o", output], check=True)
    assert column_of(Path("new.csv"), "quarter") == ["2020Q1", "", "2021Q4"]
    assert pd.PeriodIndex(pd.read_parquet("new.parquet").quarter).equals(quarters)


@pytest.mark.parametrize(
    ("cells", "text", "value"),
    [
        (["12", "13", "9000"], "125", 125),
        (["12.0", "13.0", "9000.0"], "125.0", 125),
        (["$12.50", "$13.00", "$9000.00"], "$125.84", 125.84),
        (["12.5", "13", "9000"], "125.8", 125.8),
        (["0:00:12", "0:01:13", "36:10:00"], "0:02:05", "0:02:05"),
        (["00:00:12.50", "00:01:13.25", "03:10:00.00"], "00:02:05.84", "00:02:05.84"),
        (["0 days 00:00:12", "0 days 00:01:13", "2 days 03:10:00"], "0 days 00:02:05", "0 days 00:02:05"),
    ],
)
def test_a_cap_is_as_precise_as_its_column(cells, text, value):
    for suffix in ("csv", "jsonl", "parquet", "xlsx"):
        found = column_of(cleaned(text_file(cells), f"out.{suffix}", "cap", 125.845712987433, "x"), "x")
        assert found[-1] == (text if suffix == "csv" else value)


def test_caps_go_inward_and_stay_between_close_fences():
    source = text_file(["-9000", "1", "9000"])
    assert column_of(cleaned(source, "out.csv", "cap", 2.9, "x", min=-2.9), "x") == ["-2", "1", "2"]
    assert column_of(cleaned(source, "out.parquet", "cap", 0.75, "x", min=0.25), "x") == [0.25, 0.75, 0.75]


def test_typed_durations_are_capped_as_durations():
    lasted = [timedelta(minutes=n) for n in (500, 510, 9000)]
    book = openpyxl.Workbook()
    for row in [("v", "at"), *zip(lasted, [time(1), time(3), time(2)], strict=True)]:
        book.active.append(row)
    book.save("in.xlsx")
    pd.DataFrame({"v": lasted}).to_parquet("in.parquet")
    assert read_table("in.xlsx").measurements() == ["v"]
    for source, output in (
        ("in.xlsx", "out.xlsx"),
        ("in.parquet", "out.parquet"),
        ("in.parquet", "out.xlsx"),
    ):
        found = column_of(cleaned(source, output, "cap", 36_000.7), "v")
        assert found == [*lasted[:2], timedelta(hours=10)]


@pytest.mark.parametrize("action", ["blank", "cap"])
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_declared_codes_are_blanked_and_logged(farout, action, suffix):
    frame = pd.DataFrame({"a": [1, -999, 0, 2], "b": [0, 3, 4, -999], "city": ["x", "y", "n.k.", "x"]})
    frame.to_csv("in.csv", index=False) if suffix == "csv" else frame.to_parquet("in.parquet")
    codes = ["--missing", "-999", "--missing", "B=0", "--missing", "city=n.k."]
    options = ["-m", "iqr", "--action", action, "-o", "out.csv", "--log", "log.csv", *codes]
    assert farout("clean", f"in.{suffix}", *options).status == 0
    assert Path("out.csv").read_text() == "a,b,city\n1,,x\n,3,y\n0,4,\n2,,x\n"
    logged = [row[:4] for row in csv.reader(Path("log.csv").read_text().splitlines()[1:])]
    assert logged == [
        ["1", "b", "0", ""],
        ["2", "a", "-999", ""],
        ["3", "city", "n.k.", ""],
        ["4", "b", "-999", ""],
    ]


@pytest.mark.parametrize("name", ["report.pdf", "out.HTML", "out.xls", "out.db.gz", "out.csv.zip"])
def test_another_kind_of_file_is_refused(name):
    with pytest.raises(InputError, match="doesn't write"):
        cleaned(text_file("123"), name)
    assert not Path(name).exists()


@pytest.mark.parametrize("name", ["out.txt", "out.dat", "out", "out.2024"])
def test_an_unknown_extension_keeps_the_format(name):
    assert cleaned(text_file("123"), name, "drop").read_bytes() == Path("in.csv").read_bytes()


@pytest.mark.parametrize("source", ["in.csv", "in.jsonl", "in.parquet", "in.xlsx"])
@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_an_edit_can_give_any_cell_a_text(source, suffix):
    days = [datetime(2024, 1, day).date() for day in (1, 2, 3)]
    parquet.write_table(
        pa.table({"v": [1, 2, 3], "city": ["Oslo", "Olso", "Rome"], "day": days}), "0.parquet"
    )
    table, output = read_table(cleaned("0.parquet", source, "drop")), Path(f"out.{suffix}")
    edits = Edits.blanks(np.array([1, 2]), np.array([1, 2]))
    edits.texts[0] = 'Oslo, "NO"'
    with output.open("wb") as file:
        write(
            Cleaned(table, "blank", np.zeros(table.rows, bool), edits),
            format_for(table, output),
            file,
            output,
        )
    assert column_of(output, "city") == ["Oslo", 'Oslo, "NO"', "Rome"]
    assert [str(day or "")[:10] for day in column_of(output, "day")] == ["2024-01-01", "2024-01-02", ""]


@pytest.mark.parametrize("minutes", [1, 30])
@pytest.mark.parametrize("action", ["flag", "blank", "cap"])
def test_a_sheets_durations_stay_durations(farout, action, minutes):
    spans = [timedelta(minutes=minutes * (50 + row % 9), seconds=0.25) for row in range(30)]
    spans[3], spans[7] = None, timedelta(minutes=minutes * 900)
    book = openpyxl.Workbook()
    for row in [("name", "took"), *((f"n{row}", span) for row, span in enumerate(spans))]:
        book.active.append(row)
    book.save("in.xlsx")
    assert farout("clean", "in.xlsx", "--action", action, "-o", "out.parquet").status == 0
    written = parquet.read_table("out.parquet")["took"].to_pylist()
    far, new = spans.pop(7), written.pop(7)
    assert written == spans
    assert spans[0] < new < far if action == "cap" else new == {"flag": far, "blank": None}[action]


@pytest.mark.parametrize("action", ["flag", "drop"])
def test_parquet_keeps_nan_null_and_declared_codes_apart(action):
    odd = {"nulls": None, "nans": float("nan"), "codes": -999.0, "zeros": -0.0}
    columns = {name: [1.5, cell, 2.5, None, 3.5, 4.5, 5e6] for name, cell in odd.items()}
    parquet.write_table(pa.table(columns), "in.parquet")
    out = cleaned("in.parquet", "out.parquet", action, column=list(odd), missing="-999")
    for name, cells in columns.items():
        assert repr(column_of(out, name)) == repr(cells[:-1] if action == "drop" else cells)
