import csv
import gzip
import io
import pickle
import resource
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pyarrow import parquet

from farout import InputError, detect
from farout.clean import output
from farout.io.folder import parts
from farout.io.opening import read_table
from tests.conftest import FAROUT

LIMIT = ("-m", "range", "--set", "max=100", "-c", "v")


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(folder):
    files = filter(Path.is_file, Path(folder).rglob("*"))
    return {file.relative_to(folder).as_posix(): file.read_bytes() for file in files}


def rows_of(given):
    table = read_table(given)
    return [(*table.source.origin(n), *row) for n, row in enumerate(table.cells(range(table.rows)))]


@pytest.fixture
def days():
    write({f"in/day{n}.csv": f"k,v\na,{n}\nb,{900 if n == 10 else 5}\n" for n in (1, 2, 10)})


@pytest.mark.parametrize(
    "given", [["in"], ["in/"], ["in/*.csv"], ["in/**"], ["in/day1.csv", "in/day10.csv", "in/day2.csv"]]
)
def test_findings_name_the_file_and_its_row(days, farout, given):
    write({"in/_SUCCESS": "", "in/.day3.csv.crc": "x", "in/_temporary/day4.csv": "k,v\na,1000\n"})
    (found,) = farout("analyze", *given, *LIMIT, "--format", "json").json["findings"]
    assert (found["row"], found["file"], found["file_row"]) == (6, "day10.csv", 2)
    (found,) = csv.DictReader(io.StringIO(farout("analyze", *given, *LIMIT, "--format", "csv").out))
    assert (found["file"], found["file_row"]) == ("day10.csv", "2")
    for form in ("table", "html"):
        assert "day10.csv, row 2" in farout("analyze", *given, *LIMIT, "--format", form).out
    found = detect(given, "range", max=100).findings
    assert found[["file", "file_row"]].values.tolist() == [["day10.csv", 2]]


def test_which_files_and_in_what_order(days):
    write({"in/README.md": "# Days", "in/day0.csv": "", "in/day3.csv": "k,v\n", "x[1].csv": "v\n1\n"})
    Path("in/latest.csv").symlink_to("day10.csv")
    Path("in/loop").symlink_to(".")
    assert [row[0] for row in rows_of("in")[::2]] == ["day1.csv", "day2.csv", "day10.csv"]
    assert read_table("in").notes == [
        "Passed over 1 file not named like a table: README.md",
        "Passed over 1 file read already: latest.csv",
        "No rows in 2 files: day0.csv and day3.csv",
    ]
    assert rows_of([Path("in/day2.csv"), Path("in/day1.csv")])[0] == ("day2.csv", 1, "a", "2")
    assert read_table("x[1].csv").rows == 1
    assert read_table(["12", "<0.5"]).rows == 2


@pytest.mark.parametrize(
    ("files", "given", "message"),
    [
        (
            {"in/day3.csv": "k,w\na,1\n"},
            "in",
            "day3.csv are not those of day1.csv: it lacks 'v', and has 'w'",
        ),
        ({"in/day3.csv": "k,v\na,1\nb,2,3\nc,4\n"}, "in", "Line 3 of day3.csv has 3 fields"),
        ({"in/y=1/a.csv": "k,v\na,1\n"}, "in", "same partitions"),
        ({"in/day3.parquet": b"PAR1\0 cut off"}, "in", "day3.parquet is cut off"),
        ({"none/notes.md": "x"}, "none", "There is no table in none"),
        ({}, "in/*.tsv", "No file matches"),
        ({}, "in/day1.csv in/day4.csv", "day4.csv: No such file"),
        ({}, "in/day1.csv -", "read alone"),
    ],
)
def test_refusals(days, farout, files, given, message):
    write(files)
    done = farout("analyze", *given.split())
    assert done.status == 2 and message in done.err and done.err.count("\n") == 1


DIALECTS = {
    "a.csv": b'city,v\r\n"Bern",1.5\r\nOslo,900.25\r\nRom,2.5',
    "b/c.csv": "Umsatz\n\nV;City\n1,5;Köln\n1.900,75;München\n2,25;Zürich\n".encode("cp1252"),
    "b/d.tsv": "city\tv\nŁódź\t700.5\nGraz\t3.5\n".encode("utf-16"),
    "e.jsonl": b'{"v": 800.5,  "city": "Pisa"}\n{"v": 4.50, "city": "Bari"}\n',
    "f.csv.gz": gzip.compress(b"city,v\nLyon,1.25\n"),
    "g.csv": b"",
}


@pytest.mark.parametrize("action", ["flag", "drop", "extract", "blank", "cap"])
def test_each_copy_is_what_its_file_alone_would_give(farout, action):
    write({f"in/{name}": content for name, content in DIALECTS.items()})
    values = read_table("in").numbers("v").values.tolist()
    assert values == [1.5, 900.25, 2.5, 1.5, 1900.75, 2.25, 700.5, 3.5, 800.5, 4.5, 1.25]
    done = farout("clean", "in", *LIMIT, "--action", action, "-o", "out", "--log", "log.csv")
    assert done.status == 0, done.err
    assert tree("out").keys() == DIALECTS.keys() and "b/c.csv,2" in Path("log.csv").read_text()
    for name in list(DIALECTS)[:-1]:
        alone = Path("alone-" + Path(name).name)
        farout("clean", f"in/{name}", *LIMIT, "--action", action, "-o", alone)
        unpack = gzip.decompress if name.endswith("gz") else bytes
        assert unpack(tree("out")[name]) == unpack(alone.read_bytes()), name
    if action == "drop":
        assert tree("out")["a.csv"] == b'city,v\r\n"Bern",1.5\r\nRom,2.5'
        assert tree("out")["f.csv.gz"] == DIALECTS["f.csv.gz"]


def odd_file(rng):
    """An export with the usual header, and now and then something that only its own file explains."""
    values = [*rng.integers(1, 130, rng.integers(0, 8)).tolist()]
    labels = rng.choice(["a", '"b,\nc"', '5" pipe', "né"], len(values), p=[0.85, 0.05, 0.05, 0.05])
    lines = ["k,v", *(f"{label},{value}" for label, value in zip(labels, values, strict=True))]
    extras = [f"Total,{sum(values)}", f",{sum(values)}", "Source: the shop", "", "# paused", "k,v", ","]
    lines += [rng.choice(extras)] if rng.random() < 0.3 and len(values) > 3 else []
    return "\n".join(lines) + rng.choice(["\n", ""])


@pytest.mark.parametrize("seed", range(6))
def test_joining_small_files_changes_nothing(farout, monkeypatch, seed):
    rng = np.random.default_rng(seed)
    write({f"in/p={n % 3}/{n}.csv": odd_file(rng) for n in range(30)})
    action = ["flag", "drop", "cap"][seed % 3]

    def outcome(name):
        assert farout("clean", "in", *LIMIT, "--action", action, "--explain", "-o", name).status == 0
        return len(read_table("in").source.parts), rows_of("in"), tree(name)

    joined = outcome("joined")
    monkeypatch.setattr(parts, "SMALL", 0)
    alone = outcome("alone")
    assert joined[0] < alone[0] and joined[1] == alone[1]
    assert {k: v for k, v in joined[2].items() if v.count(b"\n") > 1}.items() <= alone[2].items()


def test_parquet_partitions(farout):
    tables = {
        "y=2024/r=a%2Fb": pd.DataFrame({"v": [1, 900], "k": [None, None]}),
        "y=2025/r=__HIVE_DEFAULT_PARTITION__": pd.DataFrame({"k": ["x", "z"], "v": [2.5, 3]}, range(2, 4)),
    }
    for folder, frame in tables.items():
        write({f"in/{folder}/000000_0": frame.to_parquet()})
    assert farout("clean", "in", *LIMIT, "--action", "drop", "-o", "one.parquet").status == 0
    expected = {"v": [1, 2.5, 3], "k": [None, "x", "z"], "y": [2024, 2025, 2025], "r": ["a/b", None, None]}
    assert parquet.read_table("one.parquet").to_pydict() == expected
    assert farout("clean", "in", *LIMIT, "--action", "cap", "-o", "out/").status == 0
    capped = parquet.ParquetFile("out/y=2024/r=a%2Fb/000000_0").read()
    assert capped.to_pydict() == {"v": [1, 100], "k": [None, None]} and capped["v"].type == pa.int64()
    assert list(tree("out").values()).count(tables[max(tables)].to_parquet()) == 1
    done = farout(
        "clean", "in", "-m", "range", "--set", "max=2024", "-c", "y", "--action", "blank", "-o", "x"
    )
    assert "folders' names" in done.err and not Path("x").exists()


def test_nothing_is_written_into_or_over_an_input(days, farout):
    write({"full/keep.txt": "mine"})
    Path("link").symlink_to("in")
    before = tree(".")
    for given, args in (
        ("in", ["-o", "in"]),
        ("in", ["-o", "link/"]),
        ("in", ["-o", "."]),
        ("in", ["-o", "in/out"]),
        ("in", ["-o", "link/all.csv"]),
        ("in", ["-o", "out", "--log", "in/log.csv"]),
        ("in", ["-o", "full"]),
        ("in/*.csv", ["-o", "in"]),
        ("in/*.csv", ["-o", "in/day1.csv"]),
        ("in/*.csv", ["-o", "out", "--log", "in/day2.csv"]),
        ("in/*.csv", ["-o", "out", "--save-recipe", "in/day2.csv"]),
    ):
        assert farout("clean", given, *LIMIT, "--force", *args).status == 2, args
        assert tree(".") == before, args


def test_a_folder_is_whole_or_as_it_was(days, farout, monkeypatch):
    assert farout("clean", "in", *LIMIT, "-o", "out").status == 0
    before = tree(".")
    assert "--force" in farout("clean", "in", *LIMIT, "-o", "out").err
    result = detect("in", "range", max=100)
    write({"in/day10.csv": "k,v\na,1\n"})
    with pytest.raises(InputError, match=r"day10\.csv changed"):
        output.clean(result, "out", "drop", force=True)
    assert tree("out").items() == {k[4:]: v for k, v in before.items() if k.startswith("out/")}.items()
    assert farout("clean", "in", *LIMIT, "-o", "out", "--action", "drop", "--force").status == 0
    assert tree("out") == tree("in") and sorted(path.name for path in Path().iterdir()) == ["in", "out"]


@pytest.mark.parametrize("closed", ["in", "in/day2.csv"])
def test_copies_are_no_more_open(days, farout, closed):
    Path(closed).chmod(0o700)
    for name in ("out", "one.csv"):
        farout("clean", "in", *LIMIT, "-o", name)
    assert not [
        path for path in (Path("out"), Path("one.csv"), *Path("out").iterdir()) if path.stat().st_mode & 0o77
    ]


def test_more_files_than_may_be_open():
    for n in range(400):  # in pairs, which are joined where they can be
        frame = pd.DataFrame({"k": ["a", "b"], "v": [n % 7, 900 if n == 396 else 1]})
        ending = ["json", "parquet", "csv.gz", "csv"][n // 2 % 4]
        Path("in").mkdir(exist_ok=True)
        writer = getattr(frame, f"to_{ending.partition('.')[0]}")
        writer(f"in/{n}.{ending}", **({"orient": "records"} if ending == "json" else {"index": False}))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (24, 24))

    done = subprocess.run([FAROUT, "clean", "in", *LIMIT, "-o", "out"], preexec_fn=limit, capture_output=True)
    assert done.returncode == 0, done.stderr
    assert b"b,900,true" in gzip.decompress(tree("out")["396.csv.gz"]) and len(tree("out")) == 400


def test_a_pickle_outlives_the_files(days):
    kept = pickle.dumps(detect("in", "range", max=100))
    Path("in").rename("gone")
    assert pickle.loads(kept).table.cells([5]) == [["b", "900"]]


def test_a_pattern_that_matched_one_file_still_gives_a_folder(days, farout):
    assert farout("clean", "in/day10.csv", *LIMIT, "--action", "drop", "-o", "out/").status == 0
    assert tree("out") == {"day10.csv": b"k,v\na,10\n"}
    assert "is empty" in farout("analyze", "").err


@pytest.mark.parametrize("marker", ["_delta_log/0.json", ".hoodie/x", "metadata/00001-a.metadata.json"])
def test_no_part_of_a_table_format_is_read(farout, marker, monkeypatch):
    write({f"lake/{marker}": "{}", "lake/data/p=a/notes.csv": "v\n1\n2\n3\n"})
    parquet.write_table(pa.table({"v": [1, 2, 3]}), "lake/data/p=a/0.parquet")
    Path("link").symlink_to("lake/data")
    Path("link.parquet").symlink_to("lake/data/p=a/0.parquet")
    parts = ["lake/data", "lake/data/p=a", "lake/*/*/*.parquet", "l*/**/0.parquet", "lake/data/p=a/0.parquet"]
    for given in ("lake", *parts, "link", "link.parquet"):
        assert "whose files hold deleted rows" in farout("analyze", given).err, given
    monkeypatch.chdir("lake/data/p=a")
    assert "lake is a" in farout("analyze", "notes.csv", "--against", "0.parquet").err
    assert farout("analyze", "notes.csv", *LIMIT).status == 0


@pytest.mark.parametrize("action", ["drop", "blank", "cap"])
def test_workbooks_come_out_alike(farout, action):
    Path("in").mkdir()
    for name, last in (("a", 950), ("b", 4), ("c", 960)):
        with pd.ExcelWriter(f"in/{name}.xlsx") as book:
            pd.DataFrame({"n": [1, 2, 3], "v": [2, 7, last]}).to_excel(book, sheet_name="data", index=False)
            pd.DataFrame({"remark": ["x"]}).to_excel(book, sheet_name="notes", index=False)
    done = farout("clean", "in", *LIMIT, "--action", action, "-o", "out/")
    assert done.err.count("other sheets") == 1
    books = [pd.read_excel(f"out/{name}.xlsx", sheet_name=None, engine="openpyxl") for name in "abc"]
    assert [list(book) for book in books] == [["data"]] * 3
    assert books[1]["data"].v.tolist() == [2, 7, 4]


@pytest.mark.parametrize(
    ("day_first", "month_first", "other"),
    [
        ("13/01/2024", "02/13/2024", "01/02/2024"),
        ("31-1-24 10:00", "2-28-24 10:00", "1-2-24 10:00"),
        ("25.12.2024", "12.25.2024", "01.02.2024"),
    ],
)
def test_files_that_differ_in_the_order_of_day_and_month(farout, day_first, month_first, other):
    usual = "day,v\n" + f"{other},1\n" * 300
    write({"in/a.csv": f"{usual}{day_first},2\n", "in/b.csv": f"{usual}{month_first},3\n", "in/c.csv": usual})
    done = farout("analyze", "in")
    assert done.status == 2 and "day first in a.csv, and the month first in b.csv" in done.err
    assert (
        farout("analyze", "in", *LIMIT).status == farout("analyze", "in", "--date-order", "dmy").status == 0
    )
    write({"in/b.csv": usual + f"{month_first},3\n{day_first},2\n{day_first},2\n"})  # one slip
    assert farout("analyze", "in").status == 0
