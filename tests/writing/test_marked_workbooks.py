"""A workbook from `clean --explain` is for reading: it shows which cells are wrong."""

import zipfile
from pathlib import Path

import openpyxl
import pytest
from odf import opendocument, table, teletype


@pytest.fixture(autouse=True)
def _readings():
    rows = [f"n{n},{20 + n % 3},{50 + n % 4}" for n in range(30)]
    rows[4], rows[20] = "n4,900,51", "n20,21,7000"
    Path("in.csv").write_text("\n".join(["name,a,b", *rows]))


def coloured(sheet):
    return {cell.coordinate: cell.value for row in sheet.rows for cell in row if cell.fill.fill_type}


@pytest.mark.parametrize(
    ("action", "cells", "last"),
    [
        ("flag", {"B6": 900, "C22": 7000}, 31),
        ("blank", {"B6": None, "C22": None}, 31),
        ("extract", {"B2": 900, "C3": 7000}, 3),
        ("drop", {}, 29),
    ],
)
def test_offending_cells_are_coloured(farout, action, cells, last):
    assert (
        farout("clean", "in.csv", "-m", "mad", "-o", "out.xlsx", "--explain", "--action", action).status == 0
    )
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert coloured(sheet) == cells
    assert (sheet.freeze_panes, sheet.auto_filter.ref) == ("A2", f"A1:F{last}")


def test_a_coloured_date_stays_a_date(farout):
    days = [f"2024-03-{day:02},{day % 5}" for day in range(1, 29)]
    Path("in.csv").write_text("\n".join(["day,v", *days, "1899-12-30,2", "2204-03-02,1"]))
    farout("clean", "in.csv", "-o", "out.xlsx", "--explain")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert "A31" in coloured(sheet) and sheet["A31"].data_type == sheet["A2"].data_type


def test_without_explain_the_workbook_is_plain(farout):
    farout("clean", "in.csv", "-m", "mad", "-o", "out.xlsx")
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert (coloured(sheet), sheet.freeze_panes, sheet.auto_filter.ref) == ({}, None, None)


def test_opendocument_is_marked_alike(farout):
    farout("clean", "in.csv", "-m", "mad", "-o", "out.ods", "--explain")
    book = opendocument.load("out.ods")
    cells = book.getElementsByType(table.TableCell)
    assert [teletype.extractText(c) for c in cells if c.getAttribute("stylename") == "wrong"] == [
        "900",
        "7000",
    ]
    (filtered,) = book.getElementsByType(table.DatabaseRange)
    assert filtered.getAttribute("targetrangeaddress") == "'Sheet1'.A1:'Sheet1'.F31"
    assert b"VerticalSplitMode" in zipfile.ZipFile("out.ods").read("settings.xml")
