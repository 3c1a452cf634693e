"""Numbers, dates and labels as people write them, and the roles of columns."""

import threading
from datetime import UTC, datetime

import numpy as np
import pytest
from numpy import inf, nan

from farout import InputError, work
from farout.io.opening import read_table
from farout.table import Role


def sheet(cells, sep=",", name="v"):
    return f"k{sep}{name}\n" + "".join(f'x{sep}"{cell}"\n' for cell in cells)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,234.5", "12", "1,000,000"], [1234.5, 12, 1e6]),
        (["1.234,5", "0,75", "1.500"], [1234.5, 0.75, 1500]),
        (["1 234,5", "1\xa0000", "2\u202f000,25"], [1234.5, 1000, 2000.25]),
        (["1'234.5", "12,34,567"], [1234.5, 1234567]),
        (["0,123", "1,500"], [0.123, 1.5]),
        (["$1.50", "-$2", "$-3", "($1,004.00)", "5", "$(6)"], [1.5, -2, -3, -1004, 5, -6]),
        (["1,50 €", "12,- €", "-2,25 €"], [1.5, 12, -2.25]),
        (["CHF 5", "CHF 6.5"], [5, 6.5]),
        (["12%", "1.5 %"], [12, 1.5]),
        (["20.5 °C", "-3°C"], [20.5, -3]),
        (["5 m2", "6 m2"], [5, 6]),
        (["5 mg/L", "1e3 mg/L"], [5, 1000]),
        (["(12)", "12-", "−12", "+12", "1.5e−3"], [-12, -12, -12, 12, 0.0015]),
        (["１２．５", "3"], [12.5, 3]),
        ([" 1 ", ".5", "5.", "1E3", "", "NA", "n/a", "null", "NaN", "-"], [1, 0.5, 5, 1000, *[nan] * 6]),
        (["1", "inf", "-Infinity", "∞", "1e999"], [1, inf, -inf, inf, inf]),
    ],
)
def test_number_forms(read, cells, values):
    numbers = read(sheet(cells)).numbers("v")
    np.testing.assert_array_equal(numbers.values, values)
    assert not numbers.unreadable


@pytest.mark.parametrize(
    ("cells", "unreadable"),
    [
        (["1.2", "<0.5", "1.4", "1.1", ">500", "1.3", "48"], [1, 4]),
        (["18.2", "19,4", "18.9", "19.1", "18.7"], [1]),
        (["18.213", "19,4", "18.907", "19.113", "18.754"], [1]),
        (["#DIV/0!", "1", "2", "about 3", "4"], [0, 3]),
        (["5 kg", "6 kg", "7 lb", "8 kg"], [2]),
        (["950", "1.2k", "3.4k", "870"], [1, 2]),
        (["0.5", "12%", "0.25", "0.75"], [1]),
        (
            ["1.5", "1,23,4", "1.2.3", "2.5", "--5", "(5", "3.5", "4.5", "5-6", "0x10", "6.5", "7"],
            [1, 2, 4, 5, 8, 9],
        ),
    ],
)
def test_a_mostly_numeric_column_stays_numeric(read, cells, unreadable):
    table = read(sheet(cells))
    assert table.measurements() == ["v"]
    assert table.numbers("v").unreadable == {row: cells[row] for row in unreadable}
    assert np.flatnonzero(np.isnan(table.numbers("v").values)).tolist() == unreadable


def test_cells_far_down_count_as_those_at_the_top(read):
    cells = [str(row % 1000) for row in range(300_000)]
    cells[100_000], cells[200_000], cells[200_001] = "1.5", "<0.5", "(7)"
    numbers = read(sheet(cells)).numbers("v")
    assert numbers.values[[100_000, 200_001, 299_999]].tolist() == [1.5, -7, 999]
    assert numbers.unreadable == {200_000: "<0.5"}


@pytest.mark.parametrize(("sep", "cell"), [(";", "1.5"), ("\t", "1,5")])
def test_a_decimal_mark_that_shows_only_far_down(read, sep, cell):
    table = read(sheet(["7"] * 20_000 + [cell] + ["8"] * 20_000, sep))
    assert table.numbers("v").values[20_000] == 1.5


@pytest.mark.parametrize(
    ("sep", "cell", "value"), [(",", "1,234", 1234), (";", "1,234", 1.234), (";", "1.500", 1500)]
)
def test_an_ambiguous_number_is_said_to_be(read, sep, cell, value):
    table = read(sheet([cell, "987"], sep))
    assert table.numbers("v").values[0] == value
    assert any("ambiguous" in note and "--decimal" in note for note in table.notes)
    for decimal in ".,":
        told = read(sheet([cell, "987"], sep), decimal=decimal)
        assert (told.numbers("v").values[0] < 2) == (decimal in cell)
        assert not any("ambiguous" in note for note in told.notes)


def test_other_columns_settle_the_decimal_mark(read):
    table = read("a\tb\n1.500\t0,75\n987\t2,5\n")
    assert table.numbers("a").values.tolist() == [1500, 987]
    assert not any("ambiguous" in note for note in table.notes)


def test_missing_codes_and_plain_numbers(read):
    numbers = read(sheet(["1", "-999", "-999.0", "nd", "2"]), missing=("-999", "ND")).numbers("v")
    np.testing.assert_array_equal(numbers.values, [1, nan, nan, nan, 2])
    assert not numbers.unreadable
    assert list(read(sheet(["1", "(2)", "$3", "4"]), plain_numbers=True).numbers("v").unreadable) == [1, 2]


MOMENTS = [datetime(2024, 1, 31, 14, 5, tzinfo=UTC), datetime(2023, 2, 3, 9, 30, tzinfo=UTC)]


@pytest.mark.parametrize(
    "form",
    [
        *("%Y-%m-%d", "%Y/%m/%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%d.%m.%y", "%d-%m-%Y", "%m/%d/%y"),
        *("%d %b %Y", "%d-%b-%y", "%B %d, %Y", "%a, %d %b %Y %H:%M:%S GMT", "%Y-%m-%d %H:%M:%S UTC"),
        *(
            "%Y-%m-%dT%H:%M:%SZ",
            "%Y-%m-%d %H:%M",
            "%Y-%m-%d %H:%M:%S.%f%z",
            "%m/%d/%Y %I:%M %p",
            "%d.%m.%Y %H:%M",
        ),
    ],
)
def test_dates(read, form):
    table = read(sheet([*(moment.strftime(form) for moment in MOMENTS), ""]))
    seconds = [moment.timestamp() for moment in MOMENTS]
    assert table.role("v") is Role.DATE
    np.testing.assert_array_equal(
        table.times("v"), [*(s if "%M" in form else s // 86400 * 86400 for s in seconds), nan]
    )


def test_day_or_month_first(read):
    cells = ["01/02/2024", "02/01/2024", "03/01/2024"]
    with pytest.raises(InputError, match="--date-order"):
        read(sheet(cells)).times("v")
    assert read(sheet(cells), date_order="dmy").times("v").argsort().tolist() == [1, 2, 0]
    assert read(sheet(cells), date_order="mdy").times("v").argsort().tolist() == [0, 1, 2]
    harmless = read(sheet(cells[1:]))
    assert harmless.times("v").argsort().tolist() == [0, 1]
    assert "--date-order" in harmless.notes[0]
    settled_far_down = read(sheet(cells * 3000 + ["01/13/2024"] + cells * 3000))
    assert settled_far_down.times("v")[:3].argsort().tolist() == [0, 1, 2]


def test_labels(read):
    cells = ["Zürich", "NA", " ZÜRICH ", "None", "Zu\u0308rich", "", "New  York", "new york"]
    table = read(sheet(cells))
    labels = table.labels("V ")
    assert list(labels.names) == ["Zürich", "NA", "None", "", "New  York"]
    assert labels.codes.tolist() == [0, 1, 0, 2, 0, 3, 4, 4]
    assert "--exact-labels" in table.notes[0]
    assert list(read(sheet(cells), exact_labels=True).labels("v").names) == cells


def test_many_labels_across_chunks(read):
    groups = np.random.default_rng(0).integers(50_000, size=1_200_000).astype(str).tolist()
    labels = read("g\n" + "\n".join(groups)).labels("g")
    assert [labels.names[code] for code in labels.codes.tolist()] == groups


def test_a_mistyped_name_gets_a_suggestion(read):
    table = read("Wind Speed ,b\n1,2\n")
    assert table.find(" wind speed") == "Wind Speed"
    with pytest.raises(InputError, match="Did you mean 'Wind Speed'"):
        table.find("wnid speed")


@pytest.mark.parametrize(
    ("name", "cells", "role"),
    [
        ("year", range(2000, 2020), Role.MEASUREMENT),
        ("a", range(1, 13), Role.MEASUREMENT),
        ("v", [1] * 17 + [9] * 3, Role.MEASUREMENT),
        ("v", [0, 1] * 9 + [11], Role.MEASUREMENT),
        ("v", [5, 5, 5, "inf"], Role.MEASUREMENT),
        ("lead", ["<0.5"] * 9 + [0.7, 1.2, 48], Role.MEASUREMENT),
        *[
            (name, [7, 3, 12, 9, 4, 30], Role.MEASUREMENT)
            for name in (
                "paid",
                "humid",
                "NO",
                "index",
                "number of rooms",
                "lines_of_code",
                "time",
                "phone calls",
            )
        ],
        ("mach_number", [0.8, 0.7, 0.9], Role.MEASUREMENT),
        *[
            (name, [7, 3, 12, 9, 4, 30], Role.IDENTIFIER)
            for name in ("id", "CustomerID", "order_no", "Invoice #", "flight", "rownames", "status code")
        ],
        *[(name, [7, 3, 12, 9, 4, 30], Role.IDENTIFIER) for name in ("schoolid", "famid", "dcode")],
        *[(name, [7, 3, 12, 9, 4, 30], Role.MEASUREMENT) for name in ("paid", "lipid", "humid", "decode")],
        ("zip", [10001, 10002, 94105], Role.IDENTIFIER),
        ("area", ["01234", "00501", "94105"], Role.IDENTIFIER),
        ("x", [1234567890123456789 + n * 7 for n in range(5)], Role.IDENTIFIER),
        ("", range(6), Role.IDENTIFIER),
        ("x", ["A12", "B7", "C9"], Role.IDENTIFIER),
        ("date", [20240105, 20240106, 20240301], Role.DATE),
        ("time", [45296.4375, 45307.5, 45310], Role.DATE),
        ("passed", [0, 1, 1, 0], Role.CATEGORY),
        ("sex", ["M", "F", "F", "M"], Role.CATEGORY),
        ("k", [0.1] * 12, Role.CONSTANT),
        ("country", ["US"] * 12, Role.CONSTANT),
        ("k", [""] * 3, Role.CONSTANT),
        ("note", ["fine", "a bit late", "broken"], Role.TEXT),
        *[
            ("v", [top] * 9000 + [1, 2, 3.5] * 4000 + [top] * 9000, Role.MEASUREMENT)
            for top in ("", 0, "pending")
        ],
    ],
    ids=lambda value: str(value)[:20],
)
def test_roles(read, name, cells, role):
    table = read(f"other,{name}\n" + "".join(f"{row}.5,{cell}\n" for row, cell in enumerate(cells)))
    assert table.role(table.names[1]) is role
    assert (table.names[1] in table.measurements()) == (role is Role.MEASUREMENT)


def test_roles_in_real_tables(shared):
    flights = read_table(shared / "real" / "flights.csv.gz")
    assert set(flights.names) - set(flights.measurements()) == {
        "year",
        "carrier",
        "flight",
        "tailnum",
        "origin",
        "dest",
        "time_hour",
    }
    assert (flights.rows, flights.notes) == (336_776, [])


LONG = "n,text\n" + "".join(f'{row},"a\nb {row}"\n' for row in range(150_000))


def test_a_load_can_be_cancelled_and_does_not_hold_up_cells(read):
    table, seen = read(LONG), []
    table.load()

    def cancel(doing, fraction):
        if fraction > 0.3:
            reader = threading.Thread(target=lambda: seen.extend(table.cells([149_999])))
            reader.start()
            reader.join(20)
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), work.watched(cancel):
        table.numbers("n")
    assert seen == [["149999", "a\nb 149999"]]
    assert table.numbers("n").values.tolist() == list(range(150_000))


def test_columns_spill_to_temporary_files(read, monkeypatch, tmp_path):
    monkeypatch.setattr("farout.table.loading.LARGE_FILE", 0)
    monkeypatch.setenv("TMPDIR", str(tmp_path / "absent"))
    # The long first rows make the reader expect too few, so the columns also have to grow.
    table = read("n,text\n" + f"0,{'x' * 500}\n" * 400 + "".join(f"{row},y\n" for row in range(400_000)))
    with pytest.raises(InputError, match="TMPDIR"):
        table.numbers("n")
    (tmp_path / "absent").mkdir()
    assert table.numbers("n").values[400:].tolist() == list(range(400_000))
    assert not list((tmp_path / "absent").iterdir())


def test_a_file_that_changes_is_refused(read):
    table = read("a,b\n1,2\n3,4\n")
    table.path.write_text("a,b\n1,2\n")
    with pytest.raises(InputError, match="changed"):
        table.numbers("a")


@pytest.mark.parametrize(
    "labels", [["control", "6-MP"], ["3.NL", "1.SP", "5.NL"], ["8 virgin", "1 virgin", "8 mated"]]
)
def test_labels_with_a_digit_are_categories(labels):
    table = read_table({"treatment": labels * 9})
    assert table.role("treatment") is Role.CATEGORY
