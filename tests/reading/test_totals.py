"""Subtotals and totals are not rows, and no stale one is written."""

import random

import openpyxl
import pytest

from farout.analyzing import analyze
from farout.clean.output import clean
from farout.io.opening import read_table
from farout.spec import Spec

GROUPS = {
    "N": [12, 15, 11, 14, 13, 16, 12],
    "S": [13, 900, 12, 17, 11, 14, 15],
    "E": [12, 14, 18, 13, 11, 15],
}
VALUES = [value for values in GROUPS.values() for value in values]


def report(subtotal="{} Total,", grand="Grand Total,", groups=GROUPS):
    lines = ["region,item,v"]
    for name, values in groups.items():
        lines += [f"{name},pen,{value}" for value in values] + [f"{subtotal.format(name)},{sum(values)}"]
    return "\n".join([*lines, f"{grand},{sum(map(sum, groups.values()))}\n" if grand else ""])


@pytest.mark.parametrize("grand", ["Grand Total,", "TOTAL,", ""])
@pytest.mark.parametrize(
    "subtotal", ["{} Total,", "Subtotal,", "{},Total", "Total for {},", "New {} City total,", "Summe {},"]
)
def test_subtotals(read, subtotal, grand):
    table = read(report(subtotal, grand))
    assert table.numbers("v").values.tolist() == VALUES
    assert list(table.labels("region").names) == list(GROUPS)
    assert table.cells([7]) == [["S", "pen", "13"]]
    assert table.notes == [f"Left out {3 + bool(grand)} rows of totals (--footer-rows 0 overrules)"]


@pytest.mark.parametrize("subtotal", [",", "{},"])
@pytest.mark.parametrize("grand", ["Total,", ""])
def test_subtotals_with_no_label(read, subtotal, grand):
    assert read(report(subtotal, grand)).numbers("v").values.tolist() == VALUES


def test_overruled(read):
    assert read(report(), footer_rows=0).rows == len(VALUES) + 4


def test_a_wrong_subtotal_is_data_and_the_others_are_not(read):
    table = read(report().replace("N Total,,93", "N Total,,50"))
    assert table.numbers("v").values.tolist() == [*VALUES[:7], 50, *VALUES[7:]]


@pytest.mark.parametrize("seed", range(20))
def test_random_nested_totals(read, monkeypatch, seed):
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK", 50 + seed)
    monkeypatch.setattr("farout.io.delimited.text_table.CHUNK_PER_COLUMN", 0)
    chance, lines, cents = random.Random(seed), ["year;name;v"], []

    def add(depth):
        first = len(cents)
        for _ in range(chance.randint(1 + (depth == 3), 4)):
            if depth > 1:
                add(depth - 1)
            else:
                cents.append(chance.randint(-5000, 90_000))
                lines.append(f"2024;{chance.choice(['Shell', 'BP', 'Total'])};{cents[-1] / 100:.2f}")
        lines.append(f"2024;Level {depth} total;{sum(cents[first:]) / 100:.2f}")

    add(3)
    table = read("\n".join(lines).replace(".", ","))
    assert table.numbers("v").values.tolist() == [amount / 100 for amount in cents]


def test_a_lone_subtotal_deep_in_a_file(read):
    rows = "".join(f"pen,{row % 7}\n" for row in range(7)) * 60_000
    assert read(f"item,v\n{rows}North total,{21 * 60_000}\n{rows}").rows == 840_000


def test_a_category_named_total_stays_though_some_add_up_by_chance(read):
    chance = random.Random(0)
    rows = [(sex, chance.randint(1, 6)) for _ in range(1500) for sex in ("M", "F", "Total")]
    table = read("sex,v\n" + "".join(f"{sex},{value}\n" for sex, value in rows))
    assert (table.rows, table.notes) == (len(rows), [])


@pytest.mark.parametrize("output", ["out.csv", "out.parquet", "out.xlsx"])
@pytest.mark.parametrize("action", ["flag", "drop", "blank", "cap"])
@pytest.mark.parametrize("source", ["in.csv", "in.xlsx"])
def test_the_output_reads_back_right(tmp_path, source, action, output):
    (tmp_path / "in.csv").write_text(report())
    book = openpyxl.Workbook()
    for line in report().splitlines():
        book.active.append([int(cell) if cell.isdigit() else cell for cell in line.split(",")])
    book.save("in.xlsx")
    changes = clean(analyze(read_table(source), Spec("range", ("v",), params={"max": 20})), output, action)
    new = {"flag": [900], "drop": [], "blank": ["nan"], "cap": [20]}[action]
    expected = [*VALUES[:8], *new, *VALUES[9:]]
    assert [f"{value:g}" for value in read_table(output).numbers("v").values] == list(map(str, expected))
    is_kept = (action, output) == ("flag", "out.csv")
    assert any("totals are left out" in note for note in changes.notes) != is_kept
    assert (b"Grand Total,,1158,\n" in (tmp_path / output).read_bytes()) == is_kept


def test_small_groups_with_no_label_need_another_total_beside_them(read):
    groups = "g,v\nN,11\nN,12\nN,13\n,36\nS,14\nS,15\nS,19\n,48\n"
    assert read(groups + "Total,84\n").rows == 6
    assert read(groups).rows == 8


@pytest.mark.parametrize(("total", "rows"), [("1010.1", 4), ("1011.0", 5)])
def test_a_total_may_be_off_by_the_rounding_of_its_rows(read, total, rows):
    assert read(f"name,v\na,101.1\nb,202.2\nc,303.3\nd,403.4\nTotal,{total}\n").rows == rows


@pytest.mark.parametrize(
    "rows",
    [
        "id,item,price/1,Soap,2.10/2,Milk,1.20/3,Colgate Total,4.50/4,Tea,3.30",
        "id,item,price/1,Soap,2.10/2,Milk,1.20/3,Colgate Total,4.50",
        "pos,firm,sales/1,Shell,380/2,BP,240/3,Total,280/4,Eni,130",
        "pos,firm,sales/1,Shell,380/2,BP,240/3,Total,280",
        "item,qty,price/Soap,50,2.1/Milk,100,1.2/Jam,150,2.5/Total Care,300,4.5/Tea,80,3.3",
        "film,stars/Alien,2/Heat,3/Total Recall,5/Up,4",
        "film,stars/Alien,2/Heat,3/The Sum of All Fears,5/Up,4",
        "name,v,remark/a,1,x/b,2/Created Equal,3",
        "firm,v,remark/a,1,x/b,7/Total,3",
        "tag,v/#rain,1/#sun,pending/#snow,3/#fog,4",
    ],
)
def test_true_rows_that_look_like_totals_or_remarks(read, rows):
    table = read(rows.replace("/", "\n") + "\n")
    table.measurements()
    assert table.rows == rows.count("/")


def test_a_product_named_total_above_a_true_total(read):
    table = read("id,item,price\n1,Soap,2.10\n2,Milk,1.20\n3,Colgate Total,4.50\n4,Tea,3.30\n,Total,11.10\n")
    assert table.numbers("price").values.tolist() == [2.1, 1.2, 4.5, 3.3]


def test_a_row_that_starts_like_the_title_above_a_repeated_header(read):
    export = "North\nregion,v\nNorth,1\nNorth,2\nNorth,3\n"
    assert read(export + export.removeprefix("North\n")).numbers("v").values.tolist() == [1, 2, 3] * 2
