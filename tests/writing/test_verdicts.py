"""A verdict lands on its own row or stops the cleaning, and never lands on another."""

import hashlib
import json
import random
import sqlite3
import struct
import tomllib
from contextlib import closing
from dataclasses import replace
from datetime import date, datetime
from decimal import Decimal
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import xlsxwriter

from farout import detect
from farout.errors import InputError
from farout.io.opening import read_table
from farout.recipes import digests
from farout.recipes.storage import save_recipe
from farout.spec import Spec
from tests.verdicts import verdict_on

RELEASED = Path(__file__).parents[1] / "fixtures" / "recipes" / "format-2"
FORMATS = ["csv", "tsv", "json", "jsonl", "parquet", "arrow", "xlsx", "sqlite"]
RANGE = Spec("range", ("price",), params={"max": 100})


def write(rows, kind):
    """A workbook has its runs of one region merged, and SQLite types each number by itself."""
    path, names = Path(f"t.{kind}"), list(rows[0])
    path.unlink(missing_ok=True)
    frame, lines = pd.DataFrame(rows), [[row[name] for name in names] for row in rows]
    if kind in ("csv", "tsv"):
        frame.to_csv(path, sep="," if kind == "csv" else "\t", index=False)
    elif kind in ("json", "jsonl"):
        records = [{name: cell for name, cell in row.items() if cell is not None} for row in rows]
        path.write_text(json.dumps(records) if kind == "json" else "\n".join(map(json.dumps, records)))
    elif kind in ("parquet", "arrow"):
        (frame.to_parquet if kind == "parquet" else frame.to_feather)(path)
    elif kind == "sqlite":
        with closing(sqlite3.connect(path)) as database, database:
            database.execute(f"create table t({', '.join(f'{name} numeric' for name in names)})")
            database.executemany(f"insert into t values({','.join('?' * len(names))})", lines)
    else:
        with xlsxwriter.Workbook(path) as book:
            sheet, column = book.add_worksheet(), names.index("region")
            for place, line in enumerate([names, *lines]):
                sheet.write_row(place, 0, line)
            for region, run in groupby(range(len(rows)), lambda row: rows[row]["region"]):
                if len(run := list(run)) > 1:
                    sheet.merge_range(run[0] + 1, column, run[-1] + 1, column, region)
    return path


def review(path, *decisions):
    table = read_table(path)
    verdicts = tuple(verdict_on(table, *decision) for decision in decisions)
    save_recipe(replace(RANGE, verdicts=verdicts), "r.toml", force=True)


def orders():
    rows = [
        {"region": "North" if n < 9 else "South", "item": f"i{n % 9}", "price": 40 + n} for n in range(18)
    ]
    rows[3]["price"] = 950
    return rows


def landed(result):
    corrected = {row: "correct" for row, _ in result.verdicts.corrections}
    return {row: verdict.action for row, verdict in result.verdicts.items()} | corrected


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", FORMATS)
def test_each_verdict_lands_on_its_own_row_or_stops_the_run(kind, seed, monkeypatch):
    rng = random.Random(seed)

    def order():
        cells = rng.choice("NS"), rng.choice(["tv", "radio", "lamp"]), rng.choice([40, 50, 60, 950])
        return dict(zip(("region", "item", "price"), cells, strict=True)) | {"size": rng.choice([1, 2, None])}

    before = [order() for _ in range(30)]
    distinct = {tuple(row.values()): place for place, row in enumerate(before)}
    actions = dict(zip(rng.sample(list(distinct.values()), 6), ["keep", "drop", "correct"] * 2, strict=True))
    review(
        write(before, kind),
        *((row, "price", action, "7" if action == "correct" else None) for row, action in actions.items()),
    )
    after = [(place, row) for place, row in enumerate(before) if rng.random() > 0.15]
    gone = [row for place, row in enumerate(before) if (place, row) not in after]
    added = [order() | {"price": rng.choice([12.5, 950])} for _ in range(4)]
    after += [(None, row) for row in added if row not in gone]  # or it would be that row, moved
    rng.shuffle(after)
    names = rng.sample([*before[0], "extra"], 5) if seed % 2 else rng.sample(list(before[0]), 4)
    rows = [{name: row.get(name, f"x{n}") for name in names} for n, (_, row) in enumerate(after)]
    if seed % 4 > 1:
        monkeypatch.setattr(digests, "_FEW_ROWS", 1)  # as in a large table
    result = detect(write(rows, kind), recipe="r.toml")
    found, places = landed(result), [place for place, _ in after]
    for row, action in found.items():
        if seed % 2:
            assert actions.get(places[row]) == action
        else:  # with no new column, identical rows are interchangeable
            assert (after[row][1], action) in [(before[own], given) for own, given in actions.items()]
    for own, action in actions.items():
        twins = [row for row, (_, cells) in enumerate(after) if cells == before[own]]
        if own not in places or any(found.get(row) == action for row in twins):
            continue
        assert len(twins) > 1 or before.count(before[own]) > 1
        may_be_gone = action == "drop" and len(twins) < before.count(before[own])
        if result.flagged[places.index(own)] != (action == "drop") and not may_be_gone:
            with pytest.raises(InputError, match="may be one that you chose"):
                result.clean("drop")


@pytest.mark.parametrize("kind", FORMATS)
def test_a_keep_outlives_a_column_that_turns_decimal_and_a_new_one(kind, farout):
    review(write(orders(), kind), (3, "price", "keep"))
    rows = [{"note": None} | row for row in orders()]
    rows.append({"note": "new", "region": "South", "item": "tv", "price": 12.5})
    run = farout("clean", write(rows, kind), "--recipe", "r.toml", "--action", "drop", "-o", "out.csv")
    assert run.status == 0 and pd.read_csv("out.csv").price.tolist() == [row["price"] for row in rows]


def test_a_correction_stays_out_of_another_merged_region():
    review(write(orders(), "xlsx"), (3, "price", "correct", "95"))
    rows = orders()
    rows[3]["price"], rows[12]["price"] = 43, 950
    assert detect(write(rows, "xlsx"), recipe="r.toml").clean("flag").price[12] == 950


@pytest.mark.parametrize("action", ["drop", "blank", "cap"])
@pytest.mark.parametrize(
    "change",
    [
        lambda row: row | {"item": row["item"].upper()},
        lambda row: {"area": row["region"], "item": row["item"], "price": row["price"]},
        lambda row: {"item": row["item"], "price": row["price"]},
    ],
)
def test_clean_stops_at_a_kept_row_that_has_changed(change, action, farout):
    review(write(orders(), "csv"), (3, "price", "keep"))
    path = write(list(map(change, orders())), "csv")
    run = farout("clean", path, "--recipe", "r.toml", "--action", action, "-o", "out.csv")
    assert run.status == 2 and "Row 4 may be" in run.err and not Path("out.csv").exists()
    assert farout("clean", path, "--recipe", "r.toml", "-o", "out.csv").status == 0


def test_clean_stops_when_the_column_of_a_keep_is_renamed():
    review(write(orders(), "csv"), (3, "price", "keep"))
    frame = pd.DataFrame(orders()).rename(columns={"price": "cost"})
    with pytest.raises(InputError, match="Row 4 may be"):
        detect(frame, recipe="r.toml", columns=["cost"]).clean("drop")


def test_a_new_verdict_on_the_row_lets_clean_go_on():
    review(write(orders(), "csv"), (3, "price", "keep"))
    result = detect(write([row | {"item": "tv"} for row in orders()], "csv"), recipe="r.toml")
    verdicts = [*result.spec.verdicts, verdict_on(result.table, 3, "price", "drop")]
    assert len(result.decided(verdicts).clean("drop")) == 17


def test_a_recipe_runs_on_a_file_without_its_reviewed_rows():
    review(write(orders(), "csv"), (3, "price", "keep"), (4, "price", "drop"), (5, "price", "correct", "1"))
    rows = [row | {"region": "West"} for row in orders()]
    rows[3]["price"] = 800
    assert len(detect(write(rows, "csv"), recipe="r.toml").clean("drop")) == 17


def test_a_recipe_shows_one_value_of_a_row():
    review(write(orders(), "csv"), (3, "price", "keep"))
    stored = tomllib.loads(Path("r.toml").read_text())
    assert stored["format"] == 3 and stored["verdict_columns"] == [["region", "item", "price"]]
    assert len(stored["verdicts"][0].pop("digest")) == 24
    assert stored["verdicts"] == [
        {"action": "keep", "column": "price", "value": 950, "copy": 1, "copies": 1, "columns": 1}
    ]


def test_a_digest_goes_by_values_however_they_are_typed_or_fetched(monkeypatch):
    alike = {
        "whole": ([12_000_000_000], [1.2e10], ["12000000000.00"], [Decimal("12000000000.0")]),
        "long": ([2**60 + 1], [str(2**60 + 1)]),
        "small": ([1e-7], ["0.0000001"], pa.array([1e-7], pa.float32())),
        "zero": ([0], [-0.0], [" 0 "]),
        "gap": ([None], [np.nan], [""], pa.array([None], pa.int8())),
        "day": ([date(2024, 3, 1)], [datetime(2024, 3, 1)], ["2024-03-01"]),
        "time": ([datetime(2024, 3, 1, 8)], pa.array([datetime(2024, 3, 1, 8)], pa.timestamp("s"))),
        "code": (["007"], pa.array(["007"]).dictionary_encode()),
        "seven": ([7],),
        "longer": ([2**60 + 2],),
    }

    def digest(cells, few_rows):
        monkeypatch.setattr(digests, "_FEW_ROWS", few_rows)
        return next(digests.row_digests(read_table(pa.table({"v": cells})), np.array([0]), ["v"]))[1]

    found = [{digest(cells, few) for cells in forms for few in (0, 1)} for forms in alike.values()]
    assert [len(own) for own in found] == [1] * len(alike) and len(set.union(*found)) == len(alike)


@pytest.mark.parametrize(
    "change",
    [
        lambda row: row,
        lambda row: row | {"note": "x"},
        lambda row: {"batch": 7, "site": "a"} | row,
        lambda row: {"price": None} | row,
        lambda row: dict(reversed(row.items())),
    ],
)
def test_verdicts_of_format_2_outlive_the_same_changes(change):
    with closing(sqlite3.connect(f"{(RELEASED / 'orders.sqlite').as_uri()}?mode=ro", uri=True)) as database:
        database.row_factory = sqlite3.Row
        rows = list(map(dict, database.execute("select * from orders")))
    rows = [change(row) for row in [*rows, rows[0] | {"id": 1, "price": 12.5}][::-1]]
    result = detect(write(rows, "sqlite"), recipe=RELEASED / "sqlite.toml")
    by_id = {rows[row]["id"]: action for row, action in landed(result).items()}
    assert by_id == {103: "keep", 107: "drop", 120: "drop", 110: "correct", 116: "correct"}


def test_a_verdict_of_format_2_does_not_take_exchanged_cells_for_moved_columns():
    frame = pd.read_csv(RELEASED / "orders.csv")
    frame.loc[3, ["region", "item"]] = "tv", "North"
    frame.to_csv("t.csv", index=False)
    assert 3 not in detect("t.csv", recipe=RELEASED / "csv.toml").verdicts


def test_a_verdict_of_format_2_outlives_an_encoding_that_is_given_later(farout):
    stem = RELEASED.parents[1] / "code-pages" / "cp1251"
    options = "--recipe", stem.with_suffix(".toml"), "--encoding", "cp1251", "--action", "drop"
    assert farout("clean", stem.with_suffix(".csv"), *options, "-o", "out.csv").status == 0
    assert b"900" in Path("out.csv").read_bytes()


def test_the_digest_is_the_one_that_stored_recipes_hold():
    """Each number or else infinity, and each text's length, as doubles; then the texts."""
    packed = struct.pack("<6d", np.inf, 950, np.inf, 5, 0, 0) + "Köln".encode()
    table = read_table({"town": ["Köln"], "price": [950], "note": [None]})
    assert verdict_on(table, 0, "price", "keep").digest == hashlib.blake2b(packed, digest_size=12).hexdigest()
