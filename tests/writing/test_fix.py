"""`fix` makes the suggested corrections, blanks the codes, and leaves all else as it was."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import detect

WRONG = {(20, "town"): "Bostn", (30, "day"): "2201-03-04", (40, "income"): "-999", (41, "income"): "-999"}
MEANT = {(20, "town"): "Boston", (30, "day"): "2021-03-04", (40, "income"): "", (41, "income"): ""}


def tables():
    """As it was typed, and as it was meant. One wild value has no evident correction."""
    rng = np.random.default_rng(0)
    meant = pd.DataFrame(
        {
            "weight": [f"{kg:.2f}" for kg in rng.normal(75, 10, 600)],
            "income": [f"{amount:.0f}" for amount in rng.normal(3000, 400, 600)],
            "town": rng.choice(["Boston", "Denver", "Austin"], 600),
            "day": (np.datetime64("2021-01-01") + rng.integers(360, size=600)).astype(str),
        }
    )
    meant.loc[7, "income"] = "77777777777"
    typed = meant.copy()
    typed.loc[100:129, "weight"] = [f"{float(kg) * 1000:.2f}" for kg in meant.weight[100:130]]
    for cell, text in WRONG.items():
        typed.loc[cell], meant.loc[cell] = text, MEANT[cell]
    return typed, meant


@pytest.mark.parametrize("style", [{}, {"sep": ";", "lineterminator": "\r\n"}])
def test_a_file_comes_out_as_it_was_meant_and_the_log_has_every_change(style, farout):
    typed, meant = tables()
    if style:
        typed.weight, meant.weight = (frame.weight.str.replace(".", ",") for frame in (typed, meant))
    typed.to_csv("x.csv", index=False, **style)
    done = farout("clean", "x.csv", "-o", "out.csv", "--action", "fix", "--log", "log.csv")
    assert Path("out.csv").read_bytes() == meant.to_csv(index=False, **style).encode()
    log = pd.read_csv("log.csv", dtype=str, keep_default_na=False)
    rows, columns = np.nonzero((typed != meant).to_numpy())
    assert [(int(e.row), e.column, e.new) for e in log.itertuples()] == [
        (row + 1, meant.columns[column], meant.iloc[row, column])
        for row, column in zip(rows, columns, strict=True)
    ]
    assert "34 cells fixed" in done.err and "1 flagged cell left unchanged" in done.err


def with_types(frame):
    numbers = {name: pd.to_numeric(frame[name]).astype(float) for name in ("weight", "income")}
    return frame.assign(**numbers, town=frame.town.astype("category"), day=pd.to_datetime(frame.day))


def test_typed_columns_keep_their_types(farout):
    typed, meant = map(with_types, tables())
    typed.to_parquet("x.parquet")
    farout("clean", "x.parquet", "-o", "out.parquet", "--action", "fix")
    for fixed in detect(typed).clean("fix"), pd.read_parquet("out.parquet"):
        pd.testing.assert_frame_equal(fixed, meant, check_categorical=False)


def test_polars():
    pl = pytest.importorskip("polars")
    typed, meant = (
        pl.from_pandas(with_types(frame).astype({"town": str})).with_columns(pl.col("day").cast(pl.Date))
        for frame in tables()
    )
    assert detect(typed).clean("fix").equals(meant)


def test_a_clean_table_is_copied(farout):
    tables()[1].drop(7).to_csv("x.csv", index=False)
    farout("clean", "x.csv", "-o", "out.csv", "--action", "fix")
    assert Path("out.csv").read_bytes() == Path("x.csv").read_bytes()


def test_a_rule_that_a_cell_breaks_too_does_not_take_its_fix_away():
    typed, _ = tables()
    ruled = detect(typed, rules=["weight < 500", "town in ('Boston', 'Denver', 'Austin')"])
    assert (ruled.findings.kind == "rule").sum() == 31
    assert ruled.clean("fix").equals(detect(typed).clean("fix"))


@pytest.mark.parametrize("action", ["fix", "blank", "cap"])
def test_unreadable_cells_that_stay_are_counted(action, farout):
    Path("x.csv").write_text("v\n" + "11\n12\n13\n" * 9 + "<0.5\n")
    assert "1 unreadable cell left" in farout("clean", "x.csv", "-o", "out.csv", "--action", action).err
