"""Dates as programs and people write them, against moments worked out by hand."""

from datetime import UTC, datetime, timedelta

import numpy as np
import openpyxl
import pyarrow as pa
import pytest

from farout.table.dates import DateStyle
from farout.table.shapes import Kind, kinds_of

FORMS = {
    "2024-05-07T15:04:09.25+02:00": "2024-05-07 13:04:09.25",
    "2024-05-07 15:04 -0530": "2024-05-07 20:34",
    "2024-05-07T15:04+01:00[Europe/Berlin]": "2024-05-07 14:04",
    "2024-05-07 15:04 America/New_York": "2024-05-07 19:04",
    "2024-05-07 15:04 GMT+2": "2024-05-07 13:04",
    "7.5.69 12:30 am": "2069-05-07 00:30",
    "7/5/70, 12:30\u202fPM": "1970-05-07 12:30",
    "07/05/2024 3:04 p.m.": "2024-05-07 15:04",
    "Dienstag, 07.05.2024": "2024-05-07",
    "07/May/2024:15:04:09 -0700": "2024-05-07 22:04:09",
    "Tue May  7 15:04:09 CEST 2024": "2024-05-07 13:04:09",
    "September 3rd, 2024 at 3:04 PM": "2024-09-03 15:04",
    "2024-Sep-03": "2024-09-03",
    "Sep-24": "2024-09-01",
    "Feb 29 10:00:00": "1972-02-29 10:00",
    "2024Q3": "2024-07-01",
    "2024-05-06/2024-05-12": "2024-05-06",
    " 2024-12-31 24:00 ": "2025-01-01",
    "9:30": "1970-01-01 09:30",
}


def seconds(moment):
    return datetime.fromisoformat(moment).replace(tzinfo=UTC).timestamp()


def test_forms_are_known_and_read_in_one_column():
    assert kinds_of(list(FORMS)) == [Kind.DATE] * len(FORMS)
    assert DateStyle("dmy").read(pa.array(list(FORMS))).values.tolist() == list(map(seconds, FORMS.values()))


def test_rare_forms_gaps_codes_and_impossible_dates():
    cells = ["7 May 2024 3pm", "NA", " 1900-01-01", "2023-02-29", "2024-05-07 10:60", "2024Q5", "soon"]
    cells.append("9:00:61")
    reading = DateStyle("dmy", ("1900-01-01",)).read(pa.array(cells))
    np.testing.assert_array_equal(reading.values, [seconds("2024-05-07 15:00"), *[np.nan] * 7])
    assert reading.unreadable.tolist() == [3, 4, 5, 6, 7]


@pytest.mark.parametrize("cell", ["checked 2024-01-05", "12:30 lunch", "1.5-20", "May", "10:00 and/or"])
def test_words_beside_a_date_are_no_date(cell):
    assert kinds_of([cell]) != [Kind.DATE]


def test_the_order_of_day_and_month_is_seen_behind_a_weekday(read):
    table = read('day,v\n"Sat, 01/13/2024",1\n"Thu, 02/01/2024",2\n')
    assert table.times("day").tolist() == [seconds("2024-01-13"), seconds("2024-02-01")]


@pytest.mark.parametrize("form", ["%y-%m-%d", "%y/%m/%d %H:%M", "%d-%m-%y", "%m/%d/%y", "%m/%d/%YT%H:%M:%SZ"])
@pytest.mark.parametrize("step", [5, -5])
def test_a_series_shows_the_order_of_its_dates(read, form, step):
    days = [datetime(2023, 11, 3, tzinfo=UTC) + timedelta(step * row) for row in range(40)]
    table = read("day,v\n" + "".join(f"{day:{form}},1\n" for day in days))
    assert table.times("day").tolist() == [day.timestamp() for day in days]


@pytest.mark.parametrize(
    "cells",
    [
        "15/11/23 15/12/23 15/01/24",
        "31/12/19 31/12/20 31/12/21",
        "20/01/24 21/01/14 22/01/24 23/01/24",
        "01/01/20 01/01/21 01/01/22 01/02/20 13/02/21",
    ],
)
def test_months_year_ends_a_slip_and_sorting_as_text_keep_the_year_last(read, cells):
    table = read("day,v\n" + "".join(f"{cell},1\n" for cell in cells.split()))
    days = [datetime.strptime(cell, "%d/%m/%y").replace(tzinfo=UTC) for cell in cells.split()]
    assert table.times("day").tolist() == [day.timestamp() for day in days]


def test_the_year_can_be_declared_first(read):
    table = read("day,v\n24-03-01,1\n09-12-31,2\n", date_order="ymd")
    assert table.times("day").tolist() == [seconds("2024-03-01"), seconds("2009-12-31")]


@pytest.mark.parametrize(
    ("cells", "moments"),
    [
        (["Nov 23", "Dec 23", "Jan 24"], ["2023-11-01", "2023-12-01", "2024-01-01"]),
        (["Jan 98", "Jan 99", "Jan 00"], ["1998-01-01", "1999-01-01", "2000-01-01"]),
        (["Jan 30", "Jan 31", "Feb 01"], ["1972-01-30", "1972-01-31", "1972-02-01"]),
    ],
)
def test_the_number_after_a_month_is_a_year_if_it_changes_less_often(read, cells, moments):
    table = read("when,v\n" + "".join(f"{cell},1\n" for cell in cells))
    assert table.times("when").tolist() == list(map(seconds, moments))


def test_a_dated_remark_under_a_sheet_is_no_row(read, tmp_path):
    book = openpyxl.Workbook()
    for row in [
        ["day", "v"],
        *([datetime(2024, 1, day), day] for day in range(1, 5)),
        ["checked 2024-01-05"],
    ]:
        book.active.append(row)
    book.save(tmp_path / "sheet.xlsx")
    assert read((tmp_path / "sheet.xlsx").read_bytes(), "data.xlsx").rows == 4
