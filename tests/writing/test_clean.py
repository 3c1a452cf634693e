"""`clean`: what each action changes, what it leaves, and where it refuses to write."""

import csv
import errno
import gzip
import json
import os
from datetime import datetime

import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import feather, parquet

from farout import InputError, work
from farout.analyzing import analyze
from farout.clean.output import clean, preview
from farout.clean.plan import ACTIONS
from farout.clean.precision import inward
from farout.io.delimited.records import inert
from farout.io.opening import read_table
from farout.recipes.verdicts import locate
from farout.spec import Spec
from tests.verdicts import verdict_on

LIMITS = Spec("range", ("v",), params={"min": -1500.5, "max": 2000.5})
TOP = "Prices,,,\r\n\r\nzip,country,v,id\r\n,,€,\r\n"
ROWS = [
    "01234,NA,1.50,1234567890123456789",
    '00501,"F""R",9000.00,2',
    '94105,5" pipe,,3',
    '10001,"a\nb",2.00,4',
]
BODY = f"{TOP}{ROWS[0]}\r\n\r\n{ROWS[1]}\n,,,\r\n{ROWS[2]}\r\n{ROWS[3]}\r\n"
TEXT = f"{BODY}Total,,9003.50,"


@pytest.fixture
def cleaned(tmp_path):
    """Clean this content, or this file, and return the output's path."""

    def cleaned(content, action, name="in.csv", output=None, spec=LIMITS, **options):
        path = tmp_path / name
        if content is not None:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        output = tmp_path / (output or f"out{path.suffix}")
        cleaned.changes = clean(analyze(read_table(path), spec), output, action, **options)
        return output

    return cleaned


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("action", "expected"),
    [
        ("drop", BODY.replace(ROWS[1] + "\n", "")),
        ("extract", f"{TOP}{ROWS[1]}\n"),
        ("blank", BODY.replace("9000.00", "")),
        ("cap", BODY.replace("9000.00", "2000.50")),
        (
            "flag",
            "Prices,,,\r\n\r\nzip,country,v,id,outlier\r\n,,€,,\r\n"
            f"{ROWS[0]},false\r\n\r\n{ROWS[1]},true\n,,,\r\n{ROWS[2]},false\r\n{ROWS[3]},false\r\nTotal,,9003.50,,",
        ),
    ],
    ids=lambda value: value[:7],
)
def test_untouched_text_comes_out_byte_for_byte(cleaned, encoding, action, expected):
    assert cleaned(TEXT.encode(encoding), action).read_bytes() == expected.encode(encoding)
    assert (cleaned.changes.rows, cleaned.changes.cells) == (1, action in ("blank", "cap"))
    assert "1 of 4 rows" in cleaned.changes.summary


@pytest.mark.parametrize(
    ("usual", "old", "new"),
    [
        ("1,5", "9000,25", "2000,50"),
        ("1,5", "9.000,2", "2.000,5"),
        ("1 000,5 €", "9 000,00 €", "2 000,50 €"),
        ('"$1,000.00"', '"($9,000.00)"', '"($1,500.50)"'),
        ("1.5", "9000-", "1500.5-"),
        ("1.5", "−9000", "−1500.5"),
        ("1.5%", " 9000% ", " 2000.5% "),
        ("1.5", "inf", "2000.5"),
    ],
)
def test_a_capped_cell_follows_the_number_style(cleaned, usual, old, new):
    text = "k;v\nx;{0}\ny;{1}\nz;{0}\n"
    assert cleaned(text.format(usual, old), "cap").read_text("utf-8") == text.format(usual, new)


@pytest.mark.parametrize(
    ("text", "action", "expected"),
    [
        ("v\n1\n\n9000\n2\n", "blank", "v\n1\n\nNA\n2\n"),
        ("v\n1,5\n9000\n2,5\n", "flag", "v;outlier\n1,5;false\n9000;true\n2,5;false\n"),
        ("k  v\na  1\nb  9000\n", "blank", "k  v\na  1\nb    NA\n"),
        ("k v\na 1\nb 9000\n", "flag", "k v  outlier\na 1  false\nb 9000  true\n"),
        ("k,v\na,1,\nb,9000,\n", "flag", "k,v,,outlier\na,1,,false\nb,9000,,true\n"),
        ("k,v\na,1\nb,9000,,\n", "flag", "k,v,outlier\na,1,false\nb,9000,true,,\n"),
        ("outlier,v\na,1\nb,9000\n", "flag", "outlier,v,outlier_2\na,1,false\nb,9000,true\n"),
        ('{"v": 1.50}\r\n{"v":9000,"k":{"v":1}}\r\n', "cap", '{"v": 1.50}\r\n{"v":2000.5,"k":{"v":1}}\r\n'),
        ('{"v": 1.50}\n{"v":9000}\n{"v":2}', "drop", '{"v": 1.50}\n{"v":2}'),
        ('[\n {"v": 1.50},\n {"v": 9000}\n]\n', "drop", '[\n {"v": 1.50}\n]\n'),
        ('[{"v": 1.50}, {"v": 9000}]', "blank", '[{"v": 1.50}, {"v": null}]'),
        ('[{"v": 1.50}, {"v": 2}]', "extract", "[]"),
        ('{"v": 1.50}\n{}\n', "flag", '{"v": 1.50, "outlier": false}\n{"outlier": false}\n'),
    ],
)
def test_other_layouts(cleaned, text, action, expected):
    assert cleaned(text, action, "in.txt").read_bytes() == expected.encode()


def test_a_bare_list_stays_one(cleaned):
    assert cleaned("10, 12, 11, 900, 13\n", "drop", spec=Spec("iqr")).read_text() == "10, 12, 11, 13\n"


def test_explain_and_log_never_make_formulas(cleaned, tmp_path):
    text = "k,=v\na,1\nb,\nc,-9000\n"
    spec = Spec("range", ("=v",), params={"min": -5})
    output = cleaned(text, "cap", spec=spec, explain=True, log=tmp_path / "log.csv")
    header, *rows = csv.reader(output.read_text().splitlines())
    assert header == ["k", "=v", "outlier", "outlier_score", "outlier_reason"]
    assert rows[1] == ["b", "", "false", "", "not scored"]
    assert rows[2][:3] == ["c", "-5", "true"] and rows[2][4].startswith("'=v: ")
    header, entry = csv.reader((tmp_path / "log.csv").read_text().splitlines())
    assert (header, entry[:4]) == (["row", "column", "old", "new", "reason"], ["3", "'=v", "-9000", "-5"])
    assert [inert(text) for text in ("+cmd|x", " @a", "-1+1", "-1.5e3")] == [
        "'+cmd|x",
        "' @a",
        "'-1+1",
        "-1.5e3",
    ]


def test_a_large_loss_is_warned_of():
    rotations = pd.DataFrame([np.roll([1, 2, 3, 4, 5, 6, 7, 12], n) for n in range(8)])
    result = analyze(read_table(rotations), Spec("iqr"))
    assert "100%" in preview(result, "drop").notes[0] and "blank" in preview(result, "drop").notes[0]
    assert (preview(result, "blank").cells, preview(result, "blank").notes) == (8, ())


def test_row_wise_methods_blank_the_cell_to_blame_and_refuse_cap(cleaned):
    frame = pd.DataFrame(np.random.default_rng(0).uniform(size=(60, 2)), columns=["a", "b"])
    frame.loc[7, "b"] = 50
    text, spec = frame.to_csv(index=False), Spec("mahalanobis")
    assert np.argwhere(pd.read_csv(cleaned(text, "blank", spec=spec)).isna()).tolist() == [[7, 1]]
    with pytest.raises(InputError, match="no fences"):
        cleaned(text, "cap", output="capped.csv", spec=spec)


@pytest.mark.parametrize("kind", [pa.int16(), pa.float32(), pa.decimal128(9, 2), pa.large_string()])
@pytest.mark.parametrize("action", ACTIONS)
def test_parquet_keeps_its_schema(cleaned, tmp_path, kind, action):
    table = pa.table(
        {
            "v": pa.array(["1", "9000", None]).cast(kind),
            "g": pa.array(["a", "b", "a"]).dictionary_encode(),
            "at": pa.array([1, 2, 3], pa.timestamp("ns", "Europe/Oslo")),
            "tags": [[1], [], None],
        },
        metadata={"made by": "a test"},
    )
    parquet.write_table(table, tmp_path / "in.parquet")
    before, after = (
        parquet.read_table(tmp_path / "in.parquet"),
        parquet.read_table(cleaned(None, action, "in.parquet")),
    )
    assert after.select(before.column_names).schema.equals(before.schema, check_metadata=True)
    cap = 2000.5 if pa.types.is_decimal(kind) else 2000
    expected = {"drop": [1, None], "extract": [9000], "blank": [1, None, None], "cap": [1, cap, None]}
    assert after["v"].cast(pa.float64()).to_pylist() == expected.get(action, [1, 9000, None])
    assert after["tags"].to_pylist() == {"drop": [[1], None], "extract": [[]]}.get(action, [[1], [], None])


def test_a_workbook_becomes_a_table_of_values(cleaned, tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["v", "twice", "text", "day"])
    for row, value in enumerate([5, 9000, 6, 7], 2):
        book.active.append([value, f"=A{row}*2", "123", datetime(2024, 1, row, 10)])
    book.save(tmp_path / "in.xlsx")
    rows = list(openpyxl.load_workbook(cleaned(None, "drop", "in.xlsx")).active.values)
    assert rows[1:] == [(v, None, "123", datetime(2024, 1, day, 10)) for v, day in ((5, 2), (6, 4), (7, 5))]
    assert "values only" in cleaned.changes.notes[0]


READERS = {
    "tsv": lambda path: pd.read_csv(path, sep="\t", dtype={"zip": str}),
    "csv.gz": lambda path: pd.read_csv(path, dtype={"zip": str}),
    "parquet": pd.read_parquet,
    "arrow": feather.read_feather,
    "jsonl": lambda path: pd.DataFrame(map(json.loads, path.read_text().splitlines())),
    "json": lambda path: pd.DataFrame(json.loads(path.read_text())),
    "xlsx": lambda path: pd.read_excel(path, engine="openpyxl", dtype={"zip": str}),
    "ods": lambda path: pd.read_excel(path, engine="odf", dtype={"zip": str}),
}


@pytest.mark.parametrize("source", ["csv", "parquet", "jsonl", "xlsx"])
@pytest.mark.parametrize("suffix", READERS)
def test_from_one_format_to_another(cleaned, tmp_path, source, suffix):
    texts = ['<a\t"b">,', "<r>x</r>", "http://a.b"]
    frame = pd.DataFrame({"zip": ["01234", "00501", "94105"], "text": texts, "v": [1.5, 9000, None]})
    write = {"csv": frame.to_csv, "parquet": frame.to_parquet, "xlsx": frame.to_excel}.get(source)
    path = tmp_path / f"in.{source}"
    write(path, index=False) if write else frame.to_json(path, orient="records", lines=True)
    found = READERS[suffix](cleaned(None, "cap", path.name, f"out.{suffix}", explain=True))
    assert (found.zip.tolist(), found.text.tolist()) == (frame.zip.tolist(), texts)
    np.testing.assert_array_equal(found.v, [1.5, 2000.5, np.nan])
    assert found.outlier.tolist() == [False, True, False]


def test_text_stays_text_in_a_workbook(cleaned):
    output = cleaned("=k,v,id\n=1+1,1,1234567890123456789\n{=A1},2,5\n", "drop", output="out.xlsx")
    sheet = openpyxl.load_workbook(output).active
    assert [(cell.value, cell.data_type) for cell in sheet["A"]] == [
        ("=k", "s"),
        ("=1+1", "s"),
        ("{=A1}", "s"),
    ]
    assert sheet["C2"].value == "1234567890123456789"


def test_standard_output(tmp_path, capsysbinary):
    (path := tmp_path / "in.csv.gz").write_bytes(gzip.compress(b"v\r\n1\r\n9000\r\n"))
    clean(analyze(read_table(path), LIMITS), "-", "drop")
    assert capsysbinary.readouterr().out == b"v\r\n1\r\n"


def test_the_input_is_never_written_to(cleaned, tmp_path):
    (path := tmp_path / "in.csv").write_text(TEXT, "utf-8")
    before = path.read_bytes()
    (tmp_path / "soft.csv").symlink_to(path)
    os.link(path, tmp_path / "hard.csv")
    for name in ("in.csv", "soft.csv", "hard.csv", f"../{tmp_path.name}/in.csv"):
        with pytest.raises(InputError, match="is the input"):
            cleaned(None, "drop", output=name, force=True)
        with pytest.raises(InputError, match="is the input"):
            cleaned(None, "drop", log=tmp_path / name, force=True)
    with pytest.raises(InputError, match="same place"):
        cleaned(None, "drop", log=tmp_path / "out.csv")
    assert path.read_bytes() == before and not (tmp_path / "out.csv").exists()


def test_replacing_takes_force(cleaned, tmp_path):
    (output := tmp_path / "out.csv").write_text("mine")
    output.chmod(0o600)
    with pytest.raises(InputError, match="--force"):
        cleaned(TEXT, "drop")
    assert output.read_text() == "mine"
    assert cleaned(TEXT, "drop", force=True).read_bytes().startswith(b"Prices")
    assert output.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("failure", "raised"),
    [(KeyboardInterrupt, KeyboardInterrupt), (OSError(errno.ENOSPC, "No space"), InputError)],
)
def test_a_failure_leaves_no_half_file(cleaned, tmp_path, failure, raised):
    def fail(doing, fraction):
        if doing == "Writing" and fraction:
            raise failure

    (tmp_path / "out.csv").write_text("mine")
    with pytest.raises(raised), work.watched(fail):
        cleaned(TEXT, "drop", force=True, log=tmp_path / "log.csv")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.csv", "out.csv"]
    assert (tmp_path / "out.csv").read_text() == "mine"


def test_fences_are_rounded_inward_even_where_outward_is_nearer():
    low, high = inward(read_table({"v": [1.1, 2.3, 3.7]}), "v", np.array([0.51]), np.array([4.29]))
    assert (low.tolist(), high.tolist()) == ([0.6], [4.2])


def test_a_verdict_on_one_of_identical_rows_lapses_when_another_comes():
    before, after = read_table({"v": [1, 2, 9, 9]}), read_table({"v": [9, 1, 2, 9, 9]})
    verdict = verdict_on(before, 3, "v", "keep")
    assert (list(locate(before, [verdict])), list(locate(after, [verdict]))) == ([3], [])
