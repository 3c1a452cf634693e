"""One table in many layouts gives the same columns, with a note for each decision."""

import numpy as np
import pytest

from farout import InputError

HEADER = "city,price,weight"
ROWS = ["Zürich,1.5,10", "Köln,2.25,20", "Paris,3.5,35", "Oslo,4.75,40", "Bern,5.5,55"]
BODY = "\n".join(ROWS) + "\n"
CLEAN = f"{HEADER}\n{BODY}"


def column(table, name):
    return table.numbers(name).values.tolist()


def aligned(text, width=9):
    return "".join(
        "".join(cell.ljust(width) for cell in line.split(",")) + "\n" for line in text.splitlines()
    )


# The file, and the option that its note names.
LAYOUTS = {
    "clean": (CLEAN, None),
    "crlf": (CLEAN.replace("\n", "\r\n"), None),
    "cr": (CLEAN.replace("\n", "\r"), None),
    "mixed line ends": (CLEAN.replace("\n", "\r\n", 2).replace("35\n", "35\r"), None),
    "no last line end": (CLEAN.rstrip(), None),
    "byte order mark": (CLEAN.encode("utf-8-sig"), None),
    "empty lines": ("\n" + CLEAN.replace("20\n", "20\n\n   \n") + "\n\n", None),
    "quoted": ('"' + CLEAN.rstrip().replace(",", '","').replace("\n", '"\n"') + '"', None),
    "padded": (CLEAN.replace(",", ", "), None),
    "padded quotes": (
        f"{HEADER}\n" + "".join('{}, "{}", "{}"\n'.format(*row.split(",")) for row in ROWS),
        None,
    ),
    "separator after each line": (CLEAN.replace("\n", ",\n"), None),
    "separator after each row": (f"{HEADER}\n" + BODY.replace("\n", ",\n"), None),
    "separator after the header": (f"{HEADER},\n{BODY}", None),
    "utf-16": (CLEAN.encode("utf-16"), "--encoding"),
    "utf-16 with no mark": (CLEAN.encode("utf-16-be"), "--encoding"),
    "cp1252": (CLEAN.encode("cp1252"), "--encoding"),
    "semicolons": (CLEAN.replace(",", ";"), "--sep"),
    "tabs": (CLEAN.replace(",", "\t"), "--sep"),
    "pipes": (CLEAN.replace(",", "|"), "--sep"),
    "spaces": (CLEAN.replace(",", " "), "--sep"),
    "aligned": (aligned(CLEAN), "--sep"),
    "aligned, decimal commas": (aligned(CLEAN).replace(".", ","), "--decimal"),
    "aligned, with a rule": (aligned(f"{HEADER}\n-----,-----,-----\n{BODY}"), "--header-lines"),
    "sep line": ("sep=:\n" + CLEAN.replace(",", ":"), "--sep"),
    "decimal commas": (CLEAN.replace(",", ";").replace(".", ","), "--decimal"),
    "decimal commas and a title": (
        "Sales, by city\nMay, 2024\n" + CLEAN.replace(",", ";").replace(".", ","),
        "--decimal",
    ),
    "title": (f"Sales report\n\n{CLEAN}", "--header-row"),
    "padded title": (f"Sales,,\n,,\n{CLEAN}", "--header-row"),
    "title as wide as the table": (f"Sales by city, May, final\n{CLEAN}", "--header-row"),
    "export details": (f"Exported,2024-01-05,\nRows,5,\nBy,Ann,\n{CLEAN}", "--header-row"),
    "more details than rows": ("".join(f"key {n},{n}\n" for n in range(12)) + CLEAN, "--header-row"),
    "comments": (f"# a, b, c\n# made by; someone\n{CLEAN}", "--header-row"),
    "code fence": (f"```csv\n{CLEAN}```\n", "--footer-rows"),
    "units": (f"{HEADER}\n,€,kg\n{BODY}", "--header-lines"),
    "units that start with 1": (f"{HEADER}\n,1/min,kg\n{BODY}", "--header-lines"),
    "units in brackets": (f"{HEADER}\n[-],[EUR/t],[furlongs]\n{BODY}", "--header-lines"),
    "group names": (f"Place,Facts,\n{CLEAN}", "--header-row"),
    "bare separators": (CLEAN.replace("20\n", '20\n,,\n"","",""\n') + ",,\n, ,\n", "--keep-empty-rows"),
    "totals": (CLEAN + "Total,17.5,160\n", "--footer-rows"),
    "totals of one column": (CLEAN + "\nGrand total,,160\n", "--footer-rows"),
    "totals with no label": (CLEAN + ",17.5,160\n", "--footer-rows"),
    "totals and averages": (CLEAN + "Sum,17.5,160\nAverage,3.5,32\n", "--footer-rows"),
    "totals and a count": (CLEAN + "Total sales,17.5,160\nCount,5,5\n", "--footer-rows"),
    "totals and a source": (CLEAN + "Total,17.5,160\n\nSource: the tax office,,\n", "--footer-rows"),
    "row count": (CLEAN + "(5 rows)\n", "--footer-rows"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_same_result_as_from_the_clean_file(read, layout):
    content, option = LAYOUTS[layout]
    table = read(content)
    assert table.names == ("city", "price", "weight")
    assert table.measurements(also_labels=["city"]) == ["price", "weight"]
    assert table.rows == 5
    assert column(table, "price") == [1.5, 2.25, 3.5, 4.75, 5.5]
    assert column(table, "weight") == [10, 20, 35, 40, 55]
    assert list(table.labels("city").names) == ["Zürich", "Köln", "Paris", "Oslo", "Bern"]
    assert [row[0] for row in table.cells([4, 0])] == ["Bern", "Zürich"]
    assert any(option in note for note in table.notes) if option else table.notes == []


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("10\n12\n100\n", [10, 12, 100]),
        ("10,12,13,100\n", [10, 12, 13, 100]),
        ("10, 12.5, 13, 100", [10, 12.5, 13, 100]),
        ("10 12 13 100\n", [10, 12, 13, 100]),
        ("1,5;2,5;3\n", [1.5, 2.5, 3]),
        ("[10, 12, 100]", [10, 12, 100]),
        ("1,5\n2\n3,25\n", [1.5, 2, 3.25]),
        ("value\n1,5\n2,5\n3,25\n", [1.5, 2.5, 3.25]),
        ("value\n1 500\n2 500\n3 250\n", [1500, 2500, 3250]),
        ("value\n12 kg\n13 kg\n", [12, 13]),
        ("Weights of May 2024\nvalue\n12\n13\n", [12, 13]),
        ("value\nkg\n12\n13\n", [12, 13]),
        ("value\n12\n13\n25\n", [12, 13, 25]),
    ],
)
def test_one_column(read, content, values):
    table = read(content)
    assert table.names == ("value",)
    assert column(table, "value") == values


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        ("1,2.5\n3,4.5\n5,6.5\n", ("column_1", "column_2"), 3),
        ("Ann,30\nBob,41\nCy,25\n", ("column_1", "column_2"), 3),
        ("<0.5,2\n3.5,4\n5.5,6\n", ("column_1", "column_2"), 3),
        ("2019,5.5\n2020,4.5\n2021,6.5\n", ("column_1", "column_2"), 3),
        ("A,1,2,3\nB,5,4,9\nC,2,2,7\n", ("column_1", "column_2", "column_3", "column_4"), 3),
        ("country,2019,2020\nChad,1.5,2\nPeru,3,4\n", ("country", "2019", "2020"), 2),
        ("sample,400,410,420\nA,.1,.2,.3\nB,.3,.2,.1\n", ("sample", "400", "410", "420"), 2),
        (",0,1\n0,1.5,2.5\n1,3.5,4.5\n", ("column_1", "0", "1"), 2),
        ("a,a,,a_2,A\n1,2,3,4,5\n6,7,8,9,1\n", ("a", "a_3", "column_3", "a_2", "A"), 2),
        (
            "id,Sales,,Cost,\n,q1,q2,q1,q2\n1,2,3,4,5\n",
            ("id", "Sales q1", "Sales q2", "Cost q1", "Cost q2"),
            1,
        ),
        (
            ",Sales,,Cost,\nid,q1,q2,q1,q2\n1,2,3,4,5\n",
            ("id", "Sales q1", "Sales q2", "Cost q1", "Cost q2"),
            1,
        ),
        ("Sales,Sales,Cost,Cost\nq1,q2,q1,q2\n2,3,4,5\n", ("Sales q1", "Sales q2", "Cost q1", "Cost q2"), 1),
        ("name,v\nA,pending\nB,5\nC,6\n", ("name", "v"), 3),
        ("name,v,w\nA,NA,\nB,5,1\nC,6,2\n", ("name", "v", "w"), 3),
        ("name,v,w\nA,5,\nB,fault,error\nC,6,2\nD,7,3\nE,8,4\n", ("name", "v", "w"), 5),
        ("name,v\nA,5\n\nB,fault\nC,6\nD,7\n", ("name", "v"), 4),
        ("date,1M,3M,1Y\n2024-01-02,5.1,5.2,4.8\n2024-01-03,5.1,5.3,4.9\n", ("date", "1M", "3M", "1Y"), 2),
        ("id,2,5,30\n1,5.1,5.2,4.8\n2,5.1,5.3,4.9\n", ("id", "2", "5", "30"), 2),
        ("Details,Values\nname,weight\nA,5\nB,6\n", ("name", "weight"), 2),
        ("time,depth\nday,fathom\n1,5\n2,6\n", ("time", "depth"), 2),
        ("a,b\n-,-\n1,5\n2,6\n", ("a", "b"), 2),
        ("a,b\n-,-\n1,5\n2,-\n", ("a", "b"), 3),
        ("```csv\nv\n5\n6\n```\n", ("v",), 2),
        ("name,v\nAnn,(none)\nB,5\nC,6\n", ("name", "v"), 3),
        ("name,v\nunit,kg\nB,5\nC,6\n", ("name", "v"), 2),
        ("country,1999,2000\nChad,745,2666\nPeru,37737,80488\n", ("country", "1999", "2000"), 2),
        ("Ann,1999,2000\nBob,1745,2666\nCy,1800,1950\n", ("column_1", "column_2", "column_3"), 3),
        ("v\nerror\n5\n6\n", ("v",), 3),
        ("By,Ann\nRows,2\n\nname,v\nA,5\nB,6\n", ("name", "v"), 2),
        ('"a" "b"\n"1" 2.5 3\n"2" 4.5 5\n"3" 6.5 7\n', ("column_1", "a", "b"), 3),
        ("# x y\n1.5 2\n3.5 4\n", ("x", "y"), 2),
        ("name,note\nAnn,fine\nBob,well\n", ("name", "note"), 2),
        ("a,tags,b\n1,x;y,2\n3,y;z,4\n", ("a", "tags", "b"), 2),
        ("Wind speed,time\n5,2024-01-01 10:00\n6,2024-01-01 11:00\n", ("Wind speed", "time"), 2),
        (
            "city      size  age\nNew York  1.5   3\nSan Jose  2.5   4\nOslo      3.5   5\n",
            ("city", "size", "age"),
            3,
        ),
    ],
)
def test_header(read, content, names, rows):
    table = read(content, "data.txt")
    assert (table.names, table.rows) == (names, rows)


def test_aligned_text_with_empty_cells(read):
    table = read(aligned("name,a,b\nx,1,2\ny,,3\nz,4,\nw,5,6\n"), "data.txt")
    np.testing.assert_array_equal(
        [column(table, "a"), column(table, "b")], [[1, np.nan, 4, 5], [2, 3, np.nan, 6]]
    )


@pytest.mark.parametrize(
    "content",
    [
        "firm,sales\nShell,380\nBP,240\nTotal,280\n",
        "a,b\n1,2\n2,3\n3,5\n",
        "name,a,b\nx,1,2\ny,2,3\nz,3,5\n",
        "sex,n\nTotal,3\nM,1\nF,2\nTotal,9\nM,4\nF,5\n",
        "firm,sales\nShell,380\nTotal,380\nBP,240\n",
        "name,a,b\nx,1,2\ny,2,3\nz,4,1\n,7,99\n",
        "rating,n\nGood,4\nPoor,2\nAverage,3\n",
        "name,a\nx,1\ny,2\n\nz,\n",
        "name,age\nAnn,1\nBob,2\nMax,3\n",
        "a,b\n1,2\n3,4\n5,all\n",
        "v\n1\n2\n#DIV/0!\n",
        "v\n1\n2\n#N/A\n",
        "a,b\n0,1\n0,2\n5,3\n0,4\n0,5\n0,6\n5,\n",
    ],
)
def test_a_real_last_row_is_kept(read, content):
    assert read(content).rows == len(content.split()) - 1


def test_totals_of_a_long_file_are_checked_against_all_of_it(read):
    values = np.arange(30_000) % 97
    body = "name,v\n" + "".join(f"n{row},{value}\n" for row, value in enumerate(values))
    assert read(body + f"Total,{values.sum()}\n").rows == 30_000
    kept = read(body + "Total,5000\n", "other.csv")
    assert kept.rows == 30_001
    assert "--footer-rows 1" in kept.notes[0]


@pytest.mark.parametrize(
    ("content", "options", "names", "rows"),
    [
        ("1,2\n3,4\n5,6\n", {"header_row": 1}, ("1", "2"), 2),
        ("a,b\n3,4\n", {"header_row": 0}, ("column_1", "column_2"), 2),
        ("a,b\n1,2\n\nc;d\n3;4\n", {"header_row": 4}, ("c", "d"), 1),
        ("a,b\nkg,m\n3,4\n", {"header_lines": 1}, ("a", "b"), 2),
        ("a,b\n1,1\n3,4\n", {"header_lines": 2}, ("a", "b"), 1),
        (CLEAN + "Total,17.5,160\n", {"footer_rows": 0}, ("city", "price", "weight"), 6),
        (CLEAN + "x\n", {"footer_rows": 2}, ("city", "price", "weight"), 4),
        ("a,b\n1,2\n,\n3,4\n", {"keep_empty_rows": True}, ("a", "b"), 3),
        ("a~b\n1~2\n", {"sep": "~"}, ("a", "b"), 1),
        ("1,5\n2,5\n", {"sep": "none"}, ("value",), 2),
        ("1,5\n2,5\n", {"decimal": ","}, ("value",), 2),
        ("цена,b\n1,2\n".encode("cp1251"), {"encoding": "cp1251"}, ("цена", "b"), 1),
        ("表|b\n1|2\n".encode("shift_jis"), {"encoding": "shift_jis"}, ("表", "b"), 1),
    ],
)
def test_options_overrule(read, content, options, names, rows):
    table = read(content, **options)
    assert (table.names, table.rows) == (names, rows)


@pytest.mark.parametrize("pad", range(4))
def test_a_character_at_the_edge_of_the_head_is_no_sign_of_another_encoding(read, pad):
    table = read("v" * (1 + pad) + ",g\n" + "1,日本語\n" * 20_000)
    assert (list(table.labels("g").names), table.notes) == (["日本語"], [])


def test_encoding_that_shows_only_far_down(read):
    table = read(("g,v\n" + "plain,1\n" * 200_000 + "Köln,2\n").encode("cp1252"))
    assert list(table.labels("g").names) == ["plain", "Köln"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("\n\n", "is empty"),
        ("a,b\n", "no rows"),
        ("a,b\n1,2\n3,4,5\n6,7\n", "Line 3 .* 3 fields, not 2"),
        ("a b c\n1 2 3\n3 4\n4 5 6\n6 7 8\n", "Line 3 .* 2 fields, not 3"),
        ("a,b\n1,2,9\n3,4\n5,6\n", "Line 2 .* 3 fields"),
        ("a,b\n1,2,3,4\n5,6,7,8\n", "Line 2 .* 4 fields"),
        ("a,b\n1,2\n3,4,5\n6,7,8\n9,1,2\n", "Line 3 .* 3 fields"),
        ("1,2.5\n3,4,5.5\n6,7,8.5\n9,1,2.5\n", "Line [12] "),
        ("a;b\n1,5;2,5\n1,5;2,5;3\n1,5;2,5\n", "Line 3 .* 3 fields"),
        ('a,b\n"x\ny",2\n\n3,4,5\n6,7\n', "Line 5 "),
        ("city,a,b\nOslo,1,2\nBern,3,4\nPar", "Line 4 .* cut off"),
        ('a,b\n1,"x"\n2,"and so', "Line 3 .* inside quotes"),
        ("a,b\n" + "1,2\n" * 400_000 + "3,4,5\n4,5\n", "Line 400,002 "),
        (bytes(range(256)) * 9, "binary"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (b"%PDF-1.4\n", "a PDF"),
        (",".join(["1"] * 100_001) + "\n" + ",".join(["1"] * 100_001), "limit is 100,000"),
    ],
    ids=lambda value: ascii(value[:24]),
)
def test_refusals_name_the_cause(read, content, message):
    with pytest.raises(InputError, match=message):
        read(content).measurements()


def test_a_record_past_the_limit_is_refused(read, monkeypatch):
    monkeypatch.setattr("farout.io.delimited.records.MAX_RECORD", 1 << 20)
    with pytest.raises(InputError, match=r"Line 3 .* longer than the limit"):
        read("a,b\n1,2\n" + "x" * 3_000_000 + ",1\n4,5\n").measurements()


@pytest.mark.parametrize(
    "options",
    [
        {"sep": "ab"},
        {"decimal": "x"},
        {"encoding": "rot13"},
        {"header_row": 99},
        {"header_row": -1},
        {"sheet": "A"},
        {"date_order": "x"},
    ],
)
def test_bad_options(read, options):
    with pytest.raises(InputError, match=next(iter(options)).replace("_", "-")):
        read(CLEAN, **options)
