"""Workbooks as people and programs really save them."""

import struct
import zipfile
from datetime import date, time, timedelta
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
import xlwt
from odf import opendocument, table
from pyarrow import parquet

from farout import InputError, detect
from farout.io.opening import read_table
from farout.spec import ReadOptions

FIXTURES = Path(__file__).parents[1] / "fixtures"
ROWS = [["team", "v"], ["red", 1], [None, 2], [None, 3], ["blue", 7], [None, 8]]


def xlsx(rows, *merged, path="book.xlsx"):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def xls(fill):
    book = xlwt.Workbook()
    fill(book.add_sheet("Data"))
    book.save("book.xls")
    return "book.xls"


def rewritten(path, rename=str, edit=bytes):
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(f"new-{path}", "w") as new:
        for name in old.namelist():
            new.writestr(rename(name), edit(old.read(name)))
    return f"new-{path}"


def cells(path, **options):
    found = read_table(path, ReadOptions(**options))
    return [list(found.names), *found.cells(range(found.rows))]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_merged_groups_hold_in_every_row(suffix, farout):
    index = pd.MultiIndex.from_product([["red", "blue"], [2020, 2021], range(8)], names=["team", "year", "n"])
    frame = pd.DataFrame({"v": np.repeat([10, 1000], 16) + np.arange(32) % 4}, index)
    frame.iloc[5] = 1000
    with pd.ExcelWriter(path := f"book.{suffix}") as book:
        pd.DataFrame({"Read me": []}).to_excel(book, sheet_name="Cover")
        frame.to_excel(book, sheet_name="Data", startrow=2, startcol=1)
    result = detect(path, "iqr", "v", by=["team", "year"])
    assert result.findings.row.tolist() == [6]
    assert any("year" in note and "more than once" in note for note in result.notes)
    farout("clean", path, "-m", "iqr", "-c", "v", "--by", "team", "--action", "drop", "-o", "out.xlsx")
    written = pd.read_excel("out.xlsx", engine="openpyxl").dropna(axis=1, how="all")
    assert written.to_numpy().tolist() == frame.reset_index().drop(5).to_numpy().tolist()


def test_merges_and_errors_in_xls():
    def fill(sheet):
        sheet.write(0, 0, "team"), sheet.write(0, 1, "v"), sheet.write_merge(1, 4, 0, 0, "red")
        for row in (1, 2, 4):
            sheet.write(row, 1, row)
        sheet.row(3).set_cell_error(1, "#DIV/0!")

    found = read_table(xls(fill))
    assert found.labels("team").names == ["red"] and found.numbers("v").unreadable == {2: "#DIV/0!"}
    assert found.source.digest_cells([0, 2]) == [["red", "1"], ["", ""]]


def test_merged_titles_and_names_stay_what_they_are():
    top = [["Report"], [], ["team", "Sales"], [None, "q1", "q2"]]
    path = xlsx([*top, ["red", 1, 5], [None, 2, 6], [], ["blue", 3, 7]], "A1:C2", "A3:A4", "B3:C3", "A5:A7")
    assert cells(path) == [["team", "q1", "q2"], ["red", "1", "5"], ["red", "2", "6"], ["blue", "3", "7"]]


def test_a_merged_amount_is_not_multiplied():
    rows = [["item", "freight"], ["a", 10], ["b"], ["c", 30], ["d"], ["e", 5], ["Total", 45]]
    found = read_table(xlsx(rows, "B2:B3", "B4:B5"))
    np.testing.assert_array_equal(found.numbers("freight").values, [10, np.nan, 30, np.nan, 5])


def test_merged_years_above_a_total():
    rows = [["year", "v"], [2020, 1], [None, 2], [2021, 4], [None, 8], ["Total", 15]]
    assert [year for year, _ in cells(xlsx(rows, "A2:A3", "A4:A5"))[1:]] == ["2020", "2020", "2021", "2021"]


@pytest.mark.parametrize("label", ["Subtotal", "{} Total"])
def test_merges_between_subtotals(label):
    rows, merged = [["team", "item", "v", "freight"]], []
    for team, v in (("red", 10), ("blue", 20), ("green", 40)):
        top = len(rows) + 1
        rows += [[team, "a", v, v], [None, "b", v + 1], [None, "c", v + 2, 3]]
        rows.append([None, label.format(team), 3 * v + 3, v + 3])
        merged += [f"A{top}:A{top + 3}", f"D{top}:D{top + 1}"]
    found = cells(xlsx(rows, *merged))
    assert len(found) == 10 and found[4:6] == [["blue", "a", "20", "20"], ["blue", "b", "21", ""]]


@pytest.mark.parametrize(
    "remarks",
    [
        [[], ["Provisional figures"]],
        [["Source:", "Census"], ["Ask Finance"]],
        [[], [None, "In thousands"], ["1) Estimated"]],
        [["Note: rounded"], [], ["Confidential"]],
        [[], ["Last updated:", date(2024, 1, 5)]],
    ],
)
def test_notes_under_the_table_are_no_rows(remarks):
    rows = [["city", "v", "w"], *([f"c{n}", n, n * n] for n in range(6)), ["Bern"]]
    found = read_table(xlsx(rows + remarks))
    assert found.rows == len(found.source.typed_cells(slice(None))) == 7 and "remarks" in found.notes[0]
    assert len(cells("book.xlsx", footer_rows=0)) == 8 + sum(map(bool, remarks))


DURATIONS = [timedelta(minutes=5), timedelta(hours=26, seconds=3), timedelta(hours=100, seconds=1.25)]


def test_durations_are_spelled_as_on_a_clock(farout):
    path = xlsx([["took", "v"], *zip(DURATIONS, [1, 2, 3], strict=True)])
    farout("clean", path, "-m", "iqr", "-o", "out.ods")
    farout("clean", "out.ods", "-m", "iqr", "-o", "out.xlsx")
    for written in (path, "out.ods"):
        assert [row[0] for row in cells(written)[1:]] == ["0:05:00", "26:00:03", "100:00:01.25"]
    assert [cell.value for cell in openpyxl.load_workbook("out.xlsx").active["A"][1:]] == DURATIONS
    assert read_table("out.ods").numbers("took").values.tolist() == [d.total_seconds() for d in DURATIONS]


def test_times_in_ods_are_typed(farout):
    columns = {"at": [time(9, 30)] * 3, "took": [-DURATIONS[0], *DURATIONS[1:]], "v": [1, 2, 3]}
    parquet.write_table(pa.table(columns), "x.parquet")
    farout("clean", "x.parquet", "-m", "iqr", "-c", "v", "-o", "out.ods")
    written = opendocument.load("out.ods").getElementsByType(table.TableCell)
    times = [cell.getAttribute("timevalue") for cell in written if cell.getAttribute("valuetype") == "time"]
    assert times[::2] == ["PT09H30M00S"] * 3
    assert times[1::2] == ["-PT00H05M00S", "PT26H00M03S", "PT100H00M01.25S"]


@pytest.mark.parametrize("suffix", ["xlsx", "ods"])
def test_doubles_keep_their_last_digit(suffix, farout):
    random = np.random.default_rng(0)
    values = [0.1 + 0.2, *random.normal(size=200) * 10.0 ** random.integers(-300, 300, 200)]
    pd.DataFrame({"v": values}).to_parquet("x.parquet")
    farout("clean", "x.parquet", "-m", "iqr", "-o", f"out.{suffix}")
    written = pd.read_excel(f"out.{suffix}", dtype=object, engine="odf" if suffix == "ods" else "openpyxl")
    assert list(map(float, written.v)) == values


@pytest.mark.parametrize(
    ("rename", "edit"),
    [
        (lambda name: name.replace("/", "\\"), bytes),
        (lambda name: name.removeprefix("xl/"), lambda part: part.replace(b"xl/", b"")),
        (str.upper, bytes),
    ],
)
def test_parts_under_other_names(rename, edit):
    path = xlsx([*ROWS, ["green", "=1+1"]], "A2:A4")
    odd = rewritten(path, rename, edit)
    assert cells(odd) == cells(path) and "1 formula with no saved result" in read_table(odd).notes[0]


def test_a_password_is_named():
    data = bytearray(Path(xls(lambda sheet: sheet.write(0, 0, 1))).read_bytes())
    struct.pack_into("<HHH", data, data.index(b"\x09\x08\x10\0") + 20, 0x2F, 2, 1)  # a FilePass record
    Path("book.xls").write_bytes(data)
    pd.DataFrame({"v": [1]}).to_excel("book.ods")
    entry = b'content.xml" manifest:media-type="text/xml"'
    locked = entry + b"><manifest:encryption-data/></manifest:file-entry>"
    ods = rewritten("book.ods", edit=lambda part: part.replace(entry + b"/>", locked))
    for path in ("book.xls", ods, FIXTURES / "locked.xlsx"):
        with pytest.raises(InputError, match="protected by a password"):
            read_table(path)


def test_a_stray_far_cell_is_refused_before_it_is_laid_out(monkeypatch):
    book = openpyxl.load_workbook(xlsx(ROWS))
    book.active["Z1048576"].number_format = "0.0"
    book.save("styled.xlsx")
    assert cells("styled.xlsx") == cells("book.xlsx")
    book.active["Z1048576"] = " "
    book.save("far.xlsx")
    monkeypatch.delattr("python_calamine.CalamineWorkbook.get_sheet_by_name")
    with pytest.raises(InputError, match="27,262,976 cells, nearly all empty"):
        read_table("far.xlsx")
