"""Joined exports, comments and short rows."""

import random

import numpy as np
import pytest

from farout import InputError
from farout.analyzing import analyze
from farout.clean.output import clean
from farout.io.opening import read_table
from farout.spec import Spec

OVER_500 = Spec("range", ("v",), params={"max": 500})


def export(header, rows, first=0):
    """Rows whose cells go by the names: `n` has labels, `t` dates, and the others numbers."""
    sep = ";" if ";" in header else ","

    def cell(name, row):
        return {"n": f"r{row}", "t": f"2024-01-{row % 28 + 1:02}"}.get(name, str(10 + row * 7 % 13))

    lines = (sep.join(cell(name, row) for name in header.split(sep)) for row in range(first, first + rows))
    return "\n".join([header, *lines, ""])


def cleaned(table, tmp_path, action, spec=OVER_500):
    clean(analyze(table, spec), tmp_path / f"{action}.csv", action)
    return (tmp_path / f"{action}.csv").read_text()


@pytest.mark.parametrize("title", ["", "Sales report\n\n"])
@pytest.mark.parametrize("sizes", [(20, 61), (61, 20), (2, 40), (200, 400), (900, 9)])
@pytest.mark.parametrize(
    "headers",
    [
        ("a,b", "a,b,c"),
        ("a,b,c", "a,b"),
        ("n,v", "n,v,w"),
        ("n,v", "t,n,v,w"),
        ("n,v,w", "n,w"),
        ("n,v,w", "n,w,v"),
        ("a,b", "b,a"),
        ("n,v,w", "n,v,x"),
        ("a,b", "x,y,z"),
        ("a,b,c", "x,y"),
        ("a;b", "a,b"),
    ],
    ids=" + ".join,
)
def test_an_export_with_other_columns_is_refused_at_its_line(read, title, sizes, headers):
    first = title + export(headers[0], sizes[0])
    with pytest.raises(InputError, match=f"Line {first.count(chr(10)) + 1:,} "):
        read(first + export(headers[1], sizes[1])).measurements()


@pytest.mark.parametrize(
    ("content", "line"),
    [
        (export("a,b", 20) + export("a,b,c", 61).removeprefix("a,b,c\n"), 22),
        (export("n,v", 4) + export("t,x,y", 61), 6),
        (export("v,n", 20) + export("v", 61), 22),
    ],
    ids=range(3),
)
def test_early_rows_are_neither_a_title_nor_short(read, content, line):
    with pytest.raises(InputError, match=f"Line {line} "):
        read(content).measurements()


@pytest.mark.parametrize("sizes", [(3, 40), (20, 61), (900, 900)])
@pytest.mark.parametrize("header", ["n,v", "v,w", "t,n,v", "v", "n,v,2020"])
@pytest.mark.parametrize("gap", ["", "\n", "\ufeff"])
def test_a_repeated_header_is_no_row(read, monkeypatch, sizes, header, gap):
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK", 0)  # so that a long file has several
    table = read(export(header, sizes[0]) + gap + export(header, sizes[1], sizes[0]))
    assert table.numbers("v").values.tolist() == [10 + row * 7 % 13 for row in range(sum(sizes))]
    assert any("header is repeated" in note for note in table.notes)


def test_each_export_may_bring_its_title_units_and_footnote(read, tmp_path):
    def month(name, values):
        return f"Sales in {name}\n\nn,v\n,kg\n" + "".join(f"x,{v}\n" for v in values) + "(3 rows)\n"

    content = month("May", [1, 2, 900]) + month("June", [4, 5, 6])
    table = read(content)
    assert table.rows == 6  # found with no column of numbers
    assert table.numbers("v").values.tolist() == [1, 2, 900, 4, 5, 6]
    assert cleaned(table, tmp_path, "drop") == content.replace("x,900\n", "")
    flagged = read(cleaned(table, tmp_path, "flag"), "again.csv")
    assert [row[2] for row in flagged.cells(range(flagged.rows))] == ["false"] * 2 + ["true"] + ["false"] * 3


@pytest.mark.parametrize(
    ("content", "rows"),
    [
        ("n,v,comment\na,1,hi\nb,2\n", [["a", "1", "hi"], ["b", "2", ""]]),
        ("n,v,comment\nb,2\na,1,hi\nc,3", [["b", "2", ""], ["a", "1", "hi"], ["c", "3", ""]]),
        (
            "May, final\nn,v,comment\n" + "b,2\n" * 9 + 'a,1,"x,y"\n',
            [["b", "2", ""]] * 9 + [["a", "1", "x,y"]],
        ),
        ("a,b\n1,2\n3\n4,5\n", [["1", "2"], ["3", ""], ["4", "5"]]),
        ("n,v,w\na,1,2\nb,3,4\n\nc,5\n", [["a", "1", "2"], ["b", "3", "4"], ["c", "5", ""]]),
    ],
)
def test_short_rows(read, content, rows):
    table = read(content)
    assert table.cells(range(table.rows)) == rows
    assert any("short row" in note for note in table.notes)


@pytest.mark.parametrize("comment", ["# restarted", "#restarted", "# restarted, twice", "# 1, 2, 3, 4", "#"])
@pytest.mark.parametrize("header", ["n,v", "v,w", "t,n,v"])
@pytest.mark.parametrize("place", [1, 5])
def test_comments_between_rows(read, comment, header, place):
    lines = export(header, 9).splitlines()
    table = read("\n".join([*lines[:place], comment, *lines[place:], ""]))
    assert (table.names, table.rows) == (tuple(header.split(",")), 9)
    assert table.notes


@pytest.mark.parametrize("row", ["#12,5", "#FF0000,5", "#N/A,5", "# of items,5", "#python,", "v,5"])
def test_rows_that_only_look_like_comments_or_headers(read, row):
    assert read(f"n,v\na,1\nb,2\n{row}\nc,3\n").rows == 4


@pytest.mark.parametrize("seed", range(40))
def test_random_interruptions_keep_their_bytes(read, tmp_path, monkeypatch, seed):
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK", 40 + seed)
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK_PER_COLUMN", 0)
    chance, header = random.Random(seed), "name,v,note\n"
    values = [chance.choice([900, *range(10, 19)]) for _ in range(60)]
    notes = [chance.choice(["", ",", ",fine", ',"a,\nb"']) for _ in values]
    fillers = [chance.choice([header, "# restarted\n", ",,\n", *[""] * 9]) for _ in values]

    def text(line):
        return header + "".join(line(v, note) + f for v, note, f in zip(values, notes, fillers, strict=True))

    table = read(text(lambda v, note: f"x,{v}{note}\n"))
    assert table.numbers("v").values.tolist() == values
    assert cleaned(table, tmp_path, "drop") == text(lambda v, note: "" if v > 500 else f"x,{v}{note}\n")
    assert cleaned(table, tmp_path, "cap") == text(lambda v, note: f"x,{min(v, 500)}{note}\n")
    flagged = read(cleaned(table, tmp_path, "flag"), "again.csv")
    assert [row[3] == "true" for row in flagged.cells(range(flagged.rows))] == [v > 500 for v in values]


@pytest.mark.parametrize(
    "content",
    [
        "v,w\n1,2\n900,900\n3,4\n",
        'v;w\r\n1;2\r\n3;4\r\n"900";"900"',
        "v,w\n900,\n1,2\n3,4\n",
        "900,900\n1,2\n3,4\n",
        "v\n1\n900\n3\n",
        "900\n1\n3\n",
        "900,1,3\n",
        "1 900 3\n",
        "900;900;900\n",
        "v  w\n1  2\n900  900\n3  4\n",
    ],
)
def test_a_row_with_every_cell_blanked_is_still_a_row(read, tmp_path, content):
    table = read(content)
    again = read(cleaned(table, tmp_path, "blank", Spec("range", table.names, params={"max": 500})), "b.csv")
    values = table.numbers(table.names[0]).values
    np.testing.assert_array_equal(
        again.numbers(table.names[0]).values, np.where(values > 500, np.nan, values)
    )


@pytest.mark.parametrize("output", ["out.tsv", "out.xlsx", "out.ods", "out.jsonl", "out.parquet"])
@pytest.mark.parametrize("content", ["v,w\n1,2\n900,900\n3,4\n900,\n", "v\n1\n900\n3\n900\n"])
def test_a_blanked_row_is_still_a_row_in_another_format(read, content, output):
    table = read(content)
    clean(analyze(table, Spec("range", table.names, params={"max": 500})), output, "blank")
    np.testing.assert_array_equal(read_table(output).numbers("v").values, [1, np.nan, 3, np.nan])


@pytest.mark.parametrize("rows", [20, 3000])
@pytest.mark.parametrize(
    ("first", "second", "row"),
    [
        ("site,pm10,ozone,rain", "shop,sales,cost,tax", "s{0},{0},3,4"),
        ("date;depth", '"Tag";"Höhe"', "2024-01-05;{0},5"),
        ("name,price", "\ncity,people", "n{0},{0}"),
    ],
)
def test_a_header_with_all_new_names_is_refused(read, first, second, row, rows):
    body = "".join(row.format(place) + "\n" for place in range(rows))
    line = rows + 2 + second.count("\n")
    with pytest.raises(InputError, match=f"Line {line:,} .* another table"):
        read(f"{first}\n{body}{second}\n{body}").measurements()


@pytest.mark.parametrize("words", ["bob,refused", "well,ND,BDL", "well,error,error,error"])
def test_words_in_place_of_readings_are_a_row(read, words):
    width = words.count(",")
    body = "".join(f"n{place}" + f",{place}.5" * width + "\n" for place in range(20))
    table = read(",".join(["name", *"abc"[:width]]) + f"\n{body}{words}\n{body}")
    assert list(table.numbers("a").unreadable) == [20]


@pytest.mark.parametrize("names", ["town,amount", "site,Weight (kg)"])
def test_a_narrow_header_is_known_by_the_name_of_a_quantity(read, names):
    body = "".join(f"n{place},{place}.5\n" for place in range(20))
    with pytest.raises(InputError, match=r"Line 22 .* another table"):
        read(f"name,v\n{body}{names}\n{body}").measurements()


@pytest.mark.parametrize(
    ("header", "second", "rows"),
    [
        ("Ort,Betrag", "town,amount", 20),
        ("who,q1,q2,q3", "Respondent,How old are you?,How tall?,How heavy?", 20),
        ("name,v", "bob,refused", 21),
        ("well,a,b,c", "north,ND,ND,BDL", 21),
    ],
)
def test_a_second_line_of_new_names_is_no_row(read, header, second, rows):
    body = "".join(f"n{place}" + f",{place}.5" * header.count(",") + "\n" for place in range(20))
    table = read(f"{header}\n{second}\n{body}")
    assert (list(table.names), table.rows) == (header.split(","), rows)


@pytest.mark.parametrize("remark", ["checked 2024-01-05", "Approved by AB on 5.1.2024,,"])
def test_a_dated_remark_is_no_row_unless_the_labels_are_like_it(read, remark):
    assert read(f"name,a,b\nx,1,2\ny,3,4\nz,5,6\n{remark}\n").rows == 3
    assert read(f"name,a,b\nrun 2024-01-03,1,2\nrun 2024-01-04,3,4\n{remark}\n").rows == 3
