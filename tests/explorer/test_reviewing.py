"""Verdicts and corrections, and what becomes of them."""

import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.views.deciding import Plan
from farout_tui.explorer import controller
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
        await driver.press("enter", "v")
        assert driver.selected == 31 and "1 kept, 21 left" in driver.screen and "21 flagged" in driver.screen
        await driver.press("k", "v")
        assert driver.selected == 31 and "21 flagged" in driver.screen
        await driver.press("k", "d")
        assert "22 flagged" in driver.screen and "1 dropped, 21 left" in driver.screen
        await driver.press("u")
        assert driver.selected == 6 and "21 flagged" in driver.screen and "▸✓" in driver.screen
        await driver.press("u", "u")
        assert "kept" not in driver.screen and "no decision to undo" in driver.screen


@in_event_loop
async def test_one_key_decides_what_is_left_of_a_problem():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("j", "enter", "d", "escape")
        assert "drop 19 rows" in driver.screen
        await driver.press("v")
        assert "3 flagged" in driver.screen and "1 dropped, 19 kept, 2 left" in driver.screen
        assert re.search(r"⊘ +1 +v", driver.screen) and re.search(r"✓ +19 +v", driver.screen)
        await driver.press("u", "=", " ", "enter", "e", "up", "up", "enter")
    written = pd.read_csv("x-flag.csv")
    assert written.v.isna().to_numpy().nonzero()[0].tolist() == list(range(100, 120))
    assert written.outlier.to_numpy().nonzero()[0].tolist() == [5, 30, 100]


@in_event_loop
async def test_sorting_and_filtering_leave_the_cursor_on_its_problem():
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("s", "s", "d", "u", "f", "d", "escape")
        assert driver.session.queue.cleaning.dropped.tolist() == [5]


@in_event_loop
async def test_a_key_decides_all_that_a_search_matches_in_later_files_too():
    table = pd.read_csv("x.csv")
    async with explore("x.csv") as driver:
        await driver.press("/", *"v > 21.5 or v = 0", "enter", "d", "e", "enter", "w", "enter")
    assert pd.read_csv("x-decided.csv").v.tolist() == table.query("0 < v <= 21.5").v.tolist()
    assert detect(table[::-1], recipe="x.toml").clean("decided").v.between(1, 21.5).all()


@in_event_loop
async def test_a_search_or_the_fences_become_a_rule():
    values = pd.read_csv("x.csv").v
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("/", *"v > 21.9", "enter", "r", "enter")
        assert driver.session.state.spec.rules == ("not (v > 21.9)",)
        assert f" {(values > 21.9).sum()} flagged" in driver.screen
        await driver.press("u", "escape", "m", *"iqr", "enter", "r", "enter", "m", *"zscore", "enter")
        assert "22 flagged" in driver.screen  # the rule holds the fences of iqr
        await driver.press("d", "w", "enter")
    assert detect("x.csv", recipe="x.toml").spec.rules[0].startswith("v between")


@pytest.mark.parametrize("method", ["scan", "iqr"])
@in_event_loop
async def test_one_key_silences_a_kind_in_a_column(method):
    lead = detect("x.csv", method).problems[0]
    left = detect("x.csv", method, skip=[f"{lead.kind}:{lead.column}"]).flagged_rows
    async with explore("x.csv", method=method) as driver:
        await driver.press("S", "w", "enter")
        assert f" {left} flagged" in driver.screen
        await driver.press("u")
        assert f" {detect('x.csv', method).flagged_rows} flagged" in driver.screen
    assert detect("x.csv", recipe="x.toml").flagged_rows == left


@in_event_loop
async def test_the_mean_follows_each_key():
    values = pd.read_csv("x.csv").v
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("=", *"21", "enter")
        assert f"mean {values.mean():.4g} → {values.replace(990, 21).mean():.4g}" in driver.screen


@in_event_loop
async def test_a_model_follows_each_key():
    x = np.arange(60.0)
    y = np.where(x == 59, 9000, 2 * x + x % 2)
    pd.DataFrame({"x": x, "y": y}).to_csv("x.csv", index=False)
    before, after = np.polyfit(x, y, 1)[0], np.polyfit(x[:-1], y[:-1], 1)[0]
    async with explore("x.csv", (120, 30), method="iqr", model="y ~ x") as driver:
        assert f"effect of x {before:.4g} → {after:.4g}  without the flagged" in driver.screen
        await driver.press("d")
        assert f"effect of x {before:.4g} → {after:.4g}  as decided" in driver.screen
        await driver.press("u", "v")
        assert "→" not in driver.screen.splitlines()[-2]


@in_event_loop
async def test_enter_alone_takes_the_suggestion():
    async with explore("x.csv", only=["spelling"]) as driver:
        assert "rows by town" in driver.screen and "399" in driver.screen
        await driver.press("=", "enter")
        assert "0 flagged" in driver.screen
        await driver.press("e", "enter")
    assert set(pd.read_csv("x-decided.csv").town) == {"Stockholm"}


@in_event_loop
async def test_a_fix_is_written_with_the_decimals_of_its_column():
    async with explore("sample:sensor") as driver:
        await driver.press("/", *"unit", "enter", "=", "enter", "e", "enter")
    old, new = (pd.read_csv(path).temperature for path in (driver.session.table.path, "sensor-decided.csv"))
    assert new[648:].tolist() == ((old[648:] - 32) / 1.8).round(1).tolist()


@in_event_loop
async def test_the_chart_stays_on_a_decided_column_until_the_next_key_or_for_a_moment(monkeypatch):
    async with explore("x.csv") as driver:
        await driver.press("/", *"town", "enter", "j", "escape", "=", "enter")
        assert driver.session.cursor.column == "v" and "rows by town" in driver.screen
        await driver.press("escape")
        assert "v by row" in driver.screen
        monkeypatch.setattr(controller, "LINGER", 0.01)
        await driver.press("u", "=", "enter")
        await driver.until(lambda: "v by row" in driver.screen)


@in_event_loop
async def test_a_suggestion_goes_only_to_its_own_cell():
    values = np.random.default_rng(0).uniform(20, 22, 400).round(1)
    values[[5, 30]] = 215, 77777
    pd.DataFrame({"v": values}).to_csv("x.csv", index=False)
    async with explore("x.csv") as driver:
        await driver.press("/", "v", "enter", "=", "enter")
        assert driver.session.queue.cleaning.numbers("v")[[5, 30]].tolist() == [21.5, 77777]


@in_event_loop
async def test_with_no_suggestion_enter_alone_changes_nothing():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("g", "1", "enter", "=", "enter")
        assert "no suggestion" in driver.screen and not driver.session.state.verdicts


@in_event_loop
async def test_a_column_of_numbers_is_corrected_only_to_a_number_or_a_gap():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("enter", "=", *"2l.5", "enter")
        assert "not a number" in driver.screen and not driver.session.state.verdicts
        await driver.press("ctrl+u", *"NA", "enter")
        assert [verdict.text for verdict in driver.session.state.verdicts] == ["NA"]


@in_event_loop
async def test_the_keys_work_in_the_row_view():
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("enter", "enter")
        assert "Row 6" in driver.screen and "Also flagged by" in driver.screen
        await driver.press("d", "=", *"21.5", "enter", "j", "=", *"Oslo", "enter")
        assert "Row 101" in driver.screen and "was Stockholm" in driver.screen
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
        assert "Restored" not in driver.screen and "1 dropped, 1 kept" in driver.screen


@pytest.mark.parametrize("method", ["scan", "joint", "iqr"])
@in_event_loop
async def test_an_export_holds_what_the_screen_counts(method):
    async with explore("sample:sensor", method=method) as driver:
        await driver.press("-", "enter", "v", "=", "1", "enter", "escape", "f")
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
        assert all(text in driver.screen for text in ("method mad", "2 kept", "Restored"))
        await driver.press("q", *"disc", "enter")
    async with explore("x.csv", method="iqr") as driver:
        assert driver.setting == "iqr 1.5" and "kept" not in driver.screen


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
        assert "1 dropped, 2 kept" in driver.screen
    async with explore("x.csv", method="mad") as driver:
        await driver.press("U", "ctrl+r")
        assert driver.session.result.verdicts[2].action == "keep" and "1 dropped, 3 kept" in driver.screen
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


def exported():
    return pd.read_csv("x-decided.csv")


@pytest.mark.parametrize("keys", [["d"], ["v"], ["=", "7", "enter"]])
@in_event_loop
async def test_a_search_with_nothing_undecided_decides_no_row(keys):
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("v", "/", "v", "enter", "home", *keys)
        assert len(driver.session.state.done) == 1


@pytest.mark.parametrize("is_dropped", [False, True])
@in_event_loop
async def test_keeping_a_row_leaves_its_fix_in_place(is_dropped):
    async with explore("x.csv", method="iqr") as driver:
        await driver.press("/", *"v > 100", "enter", "=", *"/10", "enter", "g", "6", "enter")
        await driver.press(*["d"] * is_dropped, "right", "v", "e", "enter")
    assert exported().v[[5, 30]].tolist() == [99, 11.6]


@in_event_loop
async def test_a_dropped_row_is_not_corrected():
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("d", "g", "6", "enter", "=")
        assert "This row is dropped" in driver.screen and driver.app.screen is driver.app.main


@pytest.mark.parametrize("search", ["v > 100", "town = Stockholm and v > 100"])
@in_event_loop
async def test_a_search_goes_by_the_corrected_values(search):
    """Row 6 no longer matches, and row 2 now does."""
    values = pd.read_csv("x.csv").v
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("=", *"21", "enter", "g", "2", "enter", "=", *"500", "enter")
        await driver.press("/", *search, "enter")
        assert "drop 2 rows" in driver.screen
        await driver.press("d", "e", "enter")
    assert exported().v.tolist() == values.replace(990, 21).drop([1, 30]).tolist()


@in_event_loop
async def test_a_search_counts_and_decides_only_the_rows_that_are_not_kept():
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("v", "/", *"v > 100", "enter")
        assert "1 row: all that are undecided and match" in driver.screen
        await driver.press("d", "e", "enter")
    assert len(exported()) == 399 and exported().v.max() == 990


@in_event_loop
async def test_enter_alone_does_not_empty_a_stretch_that_flags_no_row():
    async with explore("sample:sensor") as driver:
        await driver.press("/", *"shift", "enter", "j", "=", "enter")
        assert "no suggestion" in driver.screen and not driver.session.state.done


@pytest.mark.parametrize("is_cancelled", [False, True])
@in_event_loop
async def test_a_decision_on_many_rows_shows_before_its_verdicts_are_made(monkeypatch, is_cancelled):
    table = pd.DataFrame({"id": np.arange(9000), "v": np.random.default_rng(0).normal(size=9000).round(3)})
    pd.concat([table, table[:1200]]).to_csv("x.csv", index=False)
    may_go_on, ruling = threading.Event(), Plan.ruling
    monkeypatch.setattr(Plan, "ruling", lambda *given: may_go_on.wait(120) and ruling(*given))
    async with explore("x.csv", only=["duplicate"]) as driver:
        driver.send("d")
        await driver.until(lambda: "1,200 dropped" in driver.screen and "Esc cancels" in driver.screen)
        assert not driver.session.state.done
        if is_cancelled:
            await driver.press("escape")
        may_go_on.set()
        await driver.press("e", "enter")
        assert ("1,200 dropped" in driver.screen) != is_cancelled
    assert Path("x-flag.csv").exists() if is_cancelled else exported().equals(table)


@in_event_loop
async def test_a_factor_for_the_whole_column_loses_no_digit():
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("/", *"v >= 0", "enter", "=", *"/1000", "enter", "e", "enter")
    np.testing.assert_allclose(exported().v, pd.read_csv("x.csv").v / 1000)


@pytest.mark.parametrize("chart", [[], ["h"], ["right"], ["i"]])
@in_event_loop
async def test_a_correction_may_leave_a_search_with_no_row(chart):
    async with explore("x.csv", method="zscore") as driver:
        await driver.press("f", "tab", "=", *"21", "enter", *chart, "tab")
        assert "0 rows: v = 990" in driver.screen and "end the search" in driver.screen


@in_event_loop
async def test_a_corrected_point_is_seen_to_move_though_the_cursor_has_gone_on():
    async with explore("x.csv", (120, 40), method="iqr") as driver:
        await driver.press("enter", "=")
        assert "990.0 → " in driver.screen
        await driver.press(*"21", "enter")
        assert driver.selected == 31 and "was 990" in driver.screen
