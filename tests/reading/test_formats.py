"""Every format gives the same table."""

import contextlib
import io
import json
import zipfile
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest

from farout import InputError
from farout.io.opening import read_table
from farout.spec import ReadOptions
from farout.table import Role

FRAME = pd.DataFrame(
    {
        "when": pd.to_datetime(["2024-01-03 10:00", "2024-01-01 11:00", "2024-01-02 12:00"]),
        "g": ["b", "a", "b"],
        "v": [1.125, np.nan, 300.125],
        "n": [3, 4, 50],
    }
)


def packed(compression):
    def write(path):
        with pa.CompressedOutputStream(str(path), compression) as stream:
            stream.write(FRAME.to_csv(index=False).encode())

    return write


WRITERS = {
    "csv.gz": packed("gzip"),
    "csv.bz2": packed("bz2"),
    "csv.zst": packed("zstd"),
    "parquet": lambda path: FRAME.astype({"g": "category"}).to_parquet(path, row_group_size=2),
    "arrow": FRAME.to_feather,
    "xlsx": lambda path: FRAME.to_excel(path, index=False, startrow=2, startcol=1),
    "ods": lambda path: FRAME.to_excel(path, index=False),
    "jsonl": lambda path: FRAME.to_json(path, orient="records", lines=True, date_format="iso"),
    "json": lambda path: FRAME.to_json(path, orient="records", indent=2, date_format="iso"),
}


def check(table):
    assert table.measurements(also_labels=["g"], also_times=["when"]) == ["v", "n"]
    np.testing.assert_array_equal(table.numbers("v").values, FRAME.v)
    assert (list(table.labels("g").names), table.labels("g").codes.tolist()) == (["b", "a"], [0, 1, 0])
    assert table.times("when").tolist() == [moment.timestamp() for moment in FRAME.when]
    assert table.role("when") is Role.DATE
    assert [row[1:] for row in table.cells([2, 1])] == [["b", "300.125", "50"], ["a", "", "4"]]


@pytest.mark.parametrize("suffix", WRITERS)
def test_formats_are_known_by_their_content(tmp_path, suffix):
    WRITERS[suffix](path := tmp_path / f"data.{suffix}")
    check(read_table(path))
    check(read_table(path.rename(tmp_path / "nameless")))


@pytest.mark.parametrize("suffix", WRITERS)
def test_damage_gives_an_error_or_a_table(tmp_path, read, suffix):
    WRITERS[suffix](path := tmp_path / f"whole.{suffix}")
    whole, random = path.read_bytes(), np.random.default_rng(1)
    with pytest.raises(InputError):
        read(whole[: len(whole) // 2 + 3], f"cut.{suffix}").measurements()
    for _ in range(40):
        damaged = bytearray(whole)
        damaged[random.integers(len(whole))] = random.integers(256)
        with contextlib.suppress(InputError):
            table = read(bytes(damaged), f"damaged.{suffix}")
            assert all(len(table.numbers(name).values) == table.rows for name in table.measurements())
            table.cells(range(table.rows))


def test_standard_input(monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(FRAME.to_csv(index=False).encode())))
    check(read_table("-"))


def test_dataframe():
    check(read_table(FRAME))
    check(read_table(pa.table(FRAME)))


@pytest.mark.parametrize(
    "data",
    [
        [1, None, 3],
        (1.0, float("nan"), 3.0),
        [1, "n/a", "3"],
        np.array([1, np.nan, 3], np.float32),
        np.array([[1], [np.nan], [3]]),
        np.ma.masked_equal([1, 2, 3], 2),
        pd.Series([1, None, 3], dtype="Int64"),
        pd.Series([1, pd.NA, "3"], index=[5, 5, 2]),
        {"value": [1, None, 3]},
        [{"value": 1}, {}, {"value": 3}],
    ],
)
def test_one_column_in_memory(data):
    numbers = read_table(data).numbers("value")
    np.testing.assert_array_equal(numbers.values, [1, np.nan, 3])
    assert not numbers.unreadable


@pytest.mark.parametrize(
    "data", [None, 5, np.zeros((2, 2, 2)), [[1, 2], [3]], {"a": [1], "b": [1, 2]}, {"a": 1}]
)
def test_what_is_no_table(data):
    with pytest.raises(InputError):
        read_table(data)


def test_paths_that_are_no_file(tmp_path):
    (tmp_path / "sales.csv").touch()
    with pytest.raises(InputError, match=r"Did you mean .*sales\.csv"):
        read_table(tmp_path / "slaes.csv")
    with pytest.raises(InputError, match="no rows of data"):
        read_table(tmp_path)


def test_rows_of_a_long_parquet_file(tmp_path):
    pd.DataFrame({"n": range(300_000)}).to_parquet(path := tmp_path / "long.parquet", row_group_size=70_000)
    table = read_table(path)
    assert table.cells([299_999, 3, 70_000]) == [["299999"], ["3"], ["70000"]]
    assert table.numbers("n").values.tolist() == list(range(300_000))


def test_json_lines_that_change_far_down(read):
    records = [{"v": row, "pad": "x" * 100} for row in range(50_000)]
    records[30_000] = {"v": "<0.5", "late": {"a": [1.50]}}
    records[40_000]["v"] = 1.5
    table = read("".join(json.dumps(record) + "\n" for record in records), "data.jsonl")
    assert table.names == ("v", "pad", "late.a")
    assert table.numbers("v").unreadable == {30_000: "<0.5"}
    assert table.numbers("v").values[[40_000, 49_999]].tolist() == [1.5, 49_999]
    assert table.cells([30_000]) == [["<0.5", "", "[1.5]"]]
    with pytest.raises(InputError, match="Line 3 "):
        read('{"a": 1}\n{"a": 2}\n{"a": }\n', "bad.jsonl")


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_sheets(tmp_path):
    data = [
        ["Sales"],
        [],
        ["day", "v"],
        [None, "kg"],
        *([datetime(2024, 1, n), n] for n in (1, 2, 3)),
        ["Total", 6],
    ]
    path = workbook(tmp_path / "book.xlsx", Cover=[["Read me"]], May=data, June=[["w"], [7], [8]])
    table = read_table(path)
    assert table.numbers("v").values.tolist() == [1, 2, 3]
    assert "--sheet" in table.notes[0]
    assert [read_table(path, ReadOptions(sheet=sheet)).names for sheet in ("june", "3")] == [("w",), ("w",)]
    assert read_table(path, ReadOptions(header_row=3)).names == ("day", "v")
    with pytest.raises(InputError, match="Did you mean 'June'"):
        read_table(path, ReadOptions(sheet="Jume"))


def test_error_cells_and_formulas_with_no_result(tmp_path):
    rows = [["v", "twice"], *([v, f"=A{row}*2"] for row, v in enumerate([5, 900, "#DIV/0!", 7], 2))]
    table = read_table(workbook(tmp_path / "book.xlsx", Data=rows))
    assert table.numbers("v").unreadable == {2: "#DIV/0!"}
    assert "4 formulas with no saved result" in table.notes[0]


def test_workbook_limits(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = 1, 2
    book.save(path := tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="nearly all empty"):
        read_table(path)
    monkeypatch.setattr("farout.io.workbook.sheet.MAX_UNPACKED", 1000)
    with pytest.raises(InputError, match="unpacks to"):
        read_table(path)
    with zipfile.ZipFile(path, "w") as archive:
        archive.writestr("data.csv", "a\n1\n")
        archive.writestr("more.csv", "a\n1\n")
    with pytest.raises(InputError, match="Unzip"):
        read_table(path)
