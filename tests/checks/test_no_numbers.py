"""A table of dates and labels alone, from the scan to the cleaned copy and the recipe."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import farout
from farout.errors import InputError
from farout.recipes.storage import load_recipe, save_recipe
from farout.recipes.verdicts import locate
from tests.explorer.driving import explore, in_event_loop
from tests.verdicts import verdict_on


@pytest.fixture
def path(tmp_path):
    days = pd.date_range("2024-01-01", periods=60).strftime("%F")
    frame = pd.DataFrame({"day": days, "status": ["delivered", "pending", "delivered"] * 20})
    frame.loc[5, "day"], frame.loc[9, "status"] = "1900-01-01", "delivred"
    frame.iloc[[*range(60), 20]].to_csv(tmp_path / "t.csv", index=False)
    return tmp_path / "t.csv"


def test_every_row_is_judged(path):
    result = farout.detect(path)
    assert sorted((f.row, f.kind) for f in result.top()) == [(6, "code"), (10, "spelling"), (61, "duplicate")]
    assert not np.isnan(result.scores).any()


def test_verdicts_on_text_follow_their_rows(path, tmp_path):
    result = farout.detect(path)
    verdicts = tuple(verdict_on(result.table, f.row - 1, f.column, "keep") for f in result.top())
    assert not result.decided(verdicts).flagged_rows
    save_recipe(replace(result.spec, verdicts=verdicts), tmp_path / "r.toml")
    path.write_text(path.read_text().replace("\n", "\n2023-12-31,pending\n", 1))
    assert sorted(locate(farout.detect(path).table, load_recipe(tmp_path / "r.toml").verdicts)) == [6, 10, 61]


def test_nothing_to_check_is_one_message(tmp_path):
    (path := tmp_path / "t.csv").write_text("note\nfirst one\nthe second\na third\nand more\n")
    with pytest.raises(InputError, match="nor enough dates or labels to check"):
        farout.detect(path)


@pytest.mark.parametrize(
    ("action", "rows", "gaps"),
    [("flag", 61, 0), ("drop", 58, 0), ("extract", 3, 0), ("blank", 61, 2), ("cap", 61, 1)],
)
def test_each_action(path, farout, action, rows, gaps):
    farout("clean", path, "-o", out := path.with_name("out.csv"), "--action", action)
    assert (len(cleaned := pd.read_csv(out)), cleaned.isna().sum().sum()) == (rows, gaps)


@in_event_loop
async def test_the_explorer_opens_and_takes_a_verdict(path):
    async with explore(path) as driver:
        assert "3 flagged" in driver.screen
        await driver.press("enter", "n", "d", "h", "+", "-", "escape", "down", "enter")
        assert "flagged" in driver.screen
        assert len(driver.session.state.done) == 1
