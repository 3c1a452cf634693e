"""Verdicts and corrections, and what becomes of them."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.explorer.driving import explore, in_event_loop


@pytest.fixture(autouse=True)
def _table(_own_folders):
    """With 990 in row 6, then 115.5 in row 31, and then twenty zeros from row 101."""
    values = np.random.default_rng(0).uniform(20, 22, 400).round(1)
    values[[5, 30]], values[100:120] = (990, 115.5), 0
    towns = ["Stockholm"] * 399 + ["Stokholm"]
    pd.DataFrame({"v": values, "town": towns}).to_csv("x.csv", index=False)


@in_event_loop
async def test_each_verdict_moves_on_and_only_u_undoes_one():
    async with explore("x.csv", method="iqr") as driver:
        assert "1 of 22" in driver.screen and "v 0 ×20" in driver.screen
        await driver.press("v")
        assert driver.selected == 31 and "2 of 22" in driver.screen and "21 flagged" in driver.screen
        await driver.press("k", "v")
        assert driver.selected == 31 and "21 flagged" in driver.screen
        await driver.press("k", "d")
        assert "22 flagged" in driver.screen and "1 reviewed" in driver.screen
        await driver.press("u")
        assert driver.selected == 6 and "21 flagged" in driver.screen
        await driver.press("u", "u")
        assert "reviewed" not in driver.screen and "no verdict to undo" in driver.screen


@in_event_loop
async def test_one_key_decides_all_like_findings():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("j", "j", "d")
        assert driver.selected == 102 and "decides all 19" in driver.screen
        await driver.press("V")
        assert driver.selected == 6 and "3 flagged" in driver.screen
        await driver.press("u", "C", " ", "enter", "e", "up", "up", "enter")
    written = pd.read_csv("x-flag.csv")
    assert written.v.isna().to_numpy().nonzero()[0].tolist() == list(range(101, 120))
    assert written.outlier.to_numpy().nonzero()[0].tolist() == [5, 30, 100]


@in_event_loop
async def test_enter_alone_takes_the_suggestion():
    async with explore("x.csv", only=["spelling"]) as driver:
        assert "rows by town" in driver.screen and "399" in driver.screen
        await driver.press("=", "enter")
        assert "0 flagged" in driver.screen
        await driver.press("e", "enter")
    assert set(pd.read_csv("x-decided.csv").town) == {"Stockholm"}


@in_event_loop
async def test_with_no_suggestion_enter_alone_changes_nothing():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("g", "1", "enter", "=", "enter")
        assert "no suggestion" in driver.screen and not driver.session.state.verdicts


@in_event_loop
async def test_a_column_of_numbers_is_corrected_only_to_a_number_or_a_gap():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("=", *"2l.5", "enter")
        assert "not a number" in driver.screen and not driver.session.state.verdicts
        await driver.press("ctrl+u", *"NA", "enter")
        assert [verdict.text for verdict in driver.session.state.verdicts] == ["NA"]


@in_event_loop
async def test_the_keys_work_in_the_row_view():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("enter")
        assert "Row 6" in driver.screen and "Also flagged by" in driver.screen
        await driver.press("d", "=", *"21.5", "enter", "N", "j", "=", *"Oslo", "enter")
        assert "Row 31" in driver.screen and "was Stockholm" in driver.screen
        verdicts = [
            (verdict.action, verdict.column, verdict.text) for verdict in driver.session.state.verdicts
        ]
        assert verdicts == [("drop", "v", None), ("correct", "v", "21.5"), ("correct", "town", "Oslo")]


@in_event_loop
async def test_verdicts_overrule_the_threshold_and_go_into_the_recipe():
    async with explore("sample:readings") as driver:
        await driver.press("v", "g", "2", "enter", "d", "g", "3", "enter", "d", "u", "q")
        assert "1 flagged" in driver.screen and "not saved" in driver.screen
        await driver.press("enter", *"r.toml", "enter")
        assert driver.has_ended
    assert detect("sample:readings", recipe="r.toml").findings.row.tolist() == [2]
    async with explore("sample:readings", recipe=Path("r.toml")) as driver:
        assert "Restored" not in driver.screen and "2 reviewed" in driver.screen


@pytest.mark.parametrize("method", ["scan", "joint", "iqr"])
@in_event_loop
async def test_an_export_holds_what_the_screen_counts(method):
    async with explore("sample:sensor", method=method) as driver:
        await driver.press("-", "v", "=", "1", "enter", "f")
        counted = int(driver.screen.split(" flagged")[0].split()[-1])
        await driver.press("e", "down", "down")
        assert f" {counted} of 672 rows extracted" in driver.screen
        await driver.press("enter")
    assert len(pd.read_csv("sensor-extract.csv")) == counted > 0


@in_event_loop
async def test_export_asks_before_replacing_and_never_takes_the_input():
    text = Path("x.csv").read_text()
    Path("old.csv").write_text("mine")
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("e", *"./x.csv", "enter")
        assert "is the input" in driver.screen
        await driver.press("ctrl+u", *"old.csv", "enter", "enter")
        assert (Path("x.csv").read_text(), Path("old.csv").read_text()) == (text, "mine")
        await driver.press("e", "down", "down", *"old.csv", "enter", "y", "enter")
        assert Path("old.csv").read_text() == "v,town\n990.0,Stockholm\n"


@in_event_loop
async def test_other_options_win_over_a_cut_off_visit_but_its_verdicts_come_back():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("+", "v")
    async with explore("x.csv", method="mad") as driver:
        assert all(text in driver.screen for text in ("mad 3.5", "1 reviewed", "Restored"))
        await driver.press("q", *"disc", "enter")
    async with explore("x.csv", method="iqr") as driver:
        assert "iqr 1.5" in driver.screen and "reviewed" not in driver.screen


@in_event_loop
async def test_the_report_is_exported_as_analyze_prints_it(farout):
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("e", "up", "enter")
        assert "Wrote x-report.html: 1 flagged" in driver.screen
    assert (
        Path("x-report.html").read_text()
        == farout("analyze", "x.csv", "-m", "zscore", "--format", "html").out
    )


@in_event_loop
async def test_the_row_view_reaches_every_column_by_key_and_by_mouse():
    pd.DataFrame(np.arange(900).reshape(9, 100)).add_prefix("c").to_csv("x.csv", index=False)
    async with explore("x.csv", method="iqr", columns=["c0"]) as driver:
        await driver.press("enter", "j", "down", "k")
        assert "column 2 of 100" in driver.screen and "▸c1 " in driver.screen
        await driver.click("c7 ", after="▸c1 ")
        assert driver.session.cursor.column == "c7"
        await driver.press(*["pagedown"] * 8)
        assert "▸c99" in driver.screen


@in_event_loop
async def test_undo_and_redo_go_step_by_step_after_a_lost_connection():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("v", "g", "2", "enter", "d", "g", "3", "enter", "d", "v")
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("u")
        assert driver.session.result.verdicts[2].action == "drop"
        await driver.press("u")
        assert "2 reviewed" in driver.screen
    async with explore("x.csv", method="mad") as driver:
        await driver.press("U", "ctrl+r")
        assert driver.session.result.verdicts[2].action == "keep" and "3 reviewed" in driver.screen
        await driver.press("u", "g", "4", "enter", "d", "U")
        assert "nothing to redo" in driver.screen


@in_event_loop
async def test_the_default_export_does_what_was_decided():
    values = pd.read_csv("x.csv").v.tolist()
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("g", "2", "enter", "d", "g", "3", "enter", "=", "7", "enter", "e")
        assert "1 undecided row left in" in driver.screen
        await driver.press("enter")
    written = pd.read_csv("x-decided.csv")
    assert list(written) == ["v", "town"] and written.v.tolist() == [values[0], 7, *values[3:]]
