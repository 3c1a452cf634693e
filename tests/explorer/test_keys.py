"""Tuning, looking around, the mouse, and slow work."""

import re
import threading
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.samples import sample_path
from farout.views import cache
from farout.work import advance
from farout_tui.explorer.keys import ALL
from tests.explorer.driving import explore, in_event_loop

SALES = pd.read_csv(sample_path("sales"))


def listed(driver):
    return [int(row) for row in driver.session.data.listing.rows]


@in_event_loop
async def test_count_queue_and_chart_follow_the_threshold():
    async with explore("sample:readings", (100, 40), method="zscore", threshold=0.5) as driver:
        for keys, threshold in (("-", 0.25), ("+", 0.5), ("++++", 1.5)):
            await driver.press(*keys)
            rows = detect("sample:readings", "zscore", threshold=threshold).flagged_rows
            assert driver.setting == f"zscore {threshold}" and f" {rows} flagged" in driver.screen
            lines = driver.session.lines
            assert sum(lines.problem(own).rows for own in lines.open) == rows
            chart = driver.screen[driver.screen.index("value by row") :].splitlines()
            assert sum(line[:54].count("×") for line in chart if line.startswith("│")) == rows


@in_event_loop
async def test_the_threshold_line_moves_over_the_near_misses():
    values = np.tile(np.linspace(-1, 1, 50)[:, None], 3)
    values[[3, 4, 5], [0, 1, 2]] = 9, 4.5, 4.25
    pd.DataFrame(values, columns=list("abc")).to_csv("x.csv", index=False)
    async with explore("x.csv", (120, 40), method="iqr", threshold=4) as driver:
        for key in " ----++++":
            await driver.press(*key.strip())
            lines = driver.screen.splitlines()
            top, rule = (
                next(n for n, line in enumerate(lines) if text in line) for text in ("Kind", "╌ method")
            )
            flagged = detect("x.csv", "iqr", threshold=driver.session.threshold).flagged_rows
            assert rule - top - 1 == flagged and all(f"row {row}" in driver.screen for row in (4, 5, 6))
            assert flagged == {4: 1, 3: 3}.get(driver.session.threshold, flagged)


@in_event_loop
async def test_jump_goes_to_each_next_count():
    scores = detect("sample:loans", "mad", "debt_ratio").scores
    start, lower = np.count_nonzero(scores > 3.5), np.unique(scores[scores <= 3.5])[::-1]
    one, two = (np.count_nonzero(scores >= score) for score in lower[:2])
    async with explore("sample:loans", method="mad", columns=["debt_ratio"]) as driver:
        for key, rows in zip("[[]]", (one, two, one, start), strict=True):
            await driver.press(key)
            assert f" {rows} flagged" in driver.screen


@in_event_loop
async def test_each_method_remembers_its_threshold():
    async with explore("sample:readings", method="iqr") as driver:
        await driver.press("t", *"oops", "enter")
        assert "must be a number" in driver.screen
        await driver.press("ctrl+u", *"2.2", "enter", "m", *"mad", "enter")
        assert driver.setting == "mad 3.5"
        await driver.press("m", *"iqr", "enter")
        assert driver.setting == "iqr 2.2"


@in_event_loop
async def test_moving_through_findings_and_rows():
    async with explore("sample:sensor", method="mad", threshold=9, columns=["humidity"]) as driver:
        visited = []
        await driver.press("enter")
        for keys in (["n"], ["n"], ["n"], ["N"], ["g", *"600", "enter"], ["j"], ["end"], ["n"], ["tab", "k"]):
            await driver.press(*keys)
            visited.append(driver.selected)
        assert visited == [302, 303, 301, 303, 600, 601, 672, 303, 302]


@pytest.mark.parametrize(
    ("search", "wanted"),
    [
        ("NORTH", SALES.region.str.lower().str.contains("north")),
        ("quantity >= 9", SALES.quantity >= 9),
        ("Region != north", SALES.region.str.lower() != "north"),
        ("quantity > 5 and region = north", (SALES.quantity > 5) & (SALES.region.str.lower() == "north")),
    ],
)
@in_event_loop
async def test_search_narrows_the_rows_and_the_queue(search, wanted):
    async with explore("sample:sales", method="iqr") as driver:
        await driver.press("/", *search, "enter")
        assert listed(driver) == SALES.index[wanted].tolist() and f"{wanted.sum()} rows" in driver.screen
        assert (
            wanted[driver.session.queue.hits.rows[driver.session.data.problems.listed]].all()
            and wanted[driver.selected - 1]
        )
        await driver.press("/", *"no such text", "enter")
        assert "No row matches" in driver.screen and len(listed(driver)) == wanted.sum()
        await driver.press("escape")
        assert len(listed(driver)) == len(SALES)


@in_event_loop
async def test_the_column_cursor_charts_filters_and_sorts():
    async with explore("sample:sales", method="iqr") as driver:
        row = driver.selected - 1
        while driver.session.cursor.column != "product":
            await driver.press("left")
        assert "rows by product" in driver.screen
        await driver.press("f")
        same = SALES[SALES["product"] == SALES["product"][row]]
        assert listed(driver) == same.index.tolist()
        while driver.session.cursor.column != "unit_price":
            await driver.press("right")
        for ascending in (False, True):
            await driver.press("s")
            assert (
                listed(driver)
                == same.sort_values("unit_price", ascending=ascending, kind="stable").index.tolist()
            )
        assert driver.selected - 1 == row and "unit_price▲" in driver.screen
        await driver.press("tab")
        assert driver.selected - 1 == same.unit_price.idxmin()


@in_event_loop
async def test_the_offending_cell_and_its_evidence_are_in_view(shared):
    table = pd.read_csv(shared / "real" / "diamonds.csv")[22_000:25_000]
    table = table[["x"]].assign(**{f"note_{n}": "some long remark" for n in range(9)}, y=table.y)
    table.to_csv("x.csv", index=False)
    async with explore("x.csv") as driver:
        (line,) = [line for line in driver.screen.splitlines() if "│▸×" in line]
        assert "8.09" in line and "58.9" in line and "y against x" in driver.screen
        await driver.press("shift+left")
        assert driver.session.cursor.column.startswith("note")


@in_event_loop
async def test_the_mouse():
    async with explore("sample:readings") as driver:
        await driver.click(" 14 ", after="─ Rows")
        assert driver.selected == 14 and "●" in driver.screen
        await driver.click("×", after="value by row")
        assert driver.selected == 13
        await driver.click("value", after="─ Rows")
        assert "value▼" in driver.screen
        await driver.click(" m ")
        await driver.click("iqr ")
        await driver.click(" + ")
        assert driver.setting == "iqr 1.75"
        await driver.click("help")
        await driver.press("end")
        assert all(word in driver.screen for word in ("score", "fence", "expected"))
        await driver.click("Esc close")
        await driver.click("keep")
        assert "0 flagged" in driver.screen


@in_event_loop
async def test_the_palette_runs_a_command():
    async with explore("sample:readings") as driver:
        await driver.press(":", *"histogram")
        await driver.until(lambda: "Histogram" in driver.screen and "Raise" not in driver.screen)
        await driver.press("enter")
        await driver.until(lambda: "rows by value" in driver.screen)


@in_event_loop
async def test_a_method_that_cannot_run_says_why_and_can_be_mended():
    async with explore("sample:readings") as driver:
        await driver.press("m", *"range", "enter")
        assert "needs a limit: set min" in driver.screen and "--set" not in driver.screen
        await driver.press(*"max", "enter", *"14", "enter")
        assert driver.setting == "range 0" and "6 flagged" in driver.screen


@in_event_loop
async def test_advice_names_no_option_that_the_explorer_has_a_way_for():
    async with explore("sample:sales") as driver:
        await driver.press("m", *"squash", "enter", *"order_id", "enter")
        assert driver.session.message.endswith("too many to be classes. Choose another column.")
    async with explore("sample:readings", method="zscore", threshold=0.2) as driver:
        await driver.press("e", "down")
        await driver.until(lambda: "blank empties only" in driver.screen)
        assert "--action" not in driver.screen


@in_event_loop
async def test_squash_asks_for_the_label():
    async with explore("sample:loans", method="auto", columns=["income"]) as driver:
        await driver.press("m", *"sq", "enter", "enter")
        assert all(text in driver.screen for text in ("5 flagged", "ordinary", "squashed"))


@pytest.fixture
def held(monkeypatch):
    """Holds up mad, and all of a scan but its quick checks, until it is set."""
    release, analyze = threading.Event(), cache.analyze

    def slow(table, spec):
        while (spec.method == "mad" or (spec.method == "scan" and not spec.only)) and not release.wait(0.01):
            advance("Fitting", 0.5)
        return analyze(table, spec)

    monkeypatch.setattr(cache, "analyze", slow)
    yield release
    release.set()


@in_event_loop
async def test_esc_cancels_slow_work_and_the_keys_behind_it(held):
    async with explore("sample:readings", method="iqr") as driver:
        driver.send("m", *"mad", "enter", "+")
        await driver.until(lambda: "Esc cancels" in driver.screen)
        await driver.press("escape")
        assert "Cancelled" in driver.screen and driver.setting == "iqr 1.5"


@in_event_loop
async def test_keys_typed_during_slow_work_act_in_order(held):
    async with explore("sample:sensor", method="iqr", columns=["humidity"]) as driver:
        driver.send("m", *"mad", "enter", *"+" * 8, "enter", "v", "w", "enter", "e", "up", "up", "enter", "q")
        await driver.until(lambda: "Esc cancels" in driver.screen)
        held.set()
        await driver.until(lambda: False)
    replay = detect("sample:sensor", recipe="sensor.toml")
    assert (replay.spec.method, replay.threshold, replay.flagged_rows) == ("mad", 5.5, 2)
    assert pd.read_csv("sensor-flag.csv").outlier.tolist() == replay.flagged.tolist()


@pytest.mark.parametrize("exports", [False, True])
@in_event_loop
async def test_slower_checks_fill_in_and_an_export_waits_for_them(exports, held, monkeypatch):
    monkeypatch.setattr(cache, "MANY_CELLS", 0)
    quick, whole = (detect("sample:sensor", only=kinds) for kinds in (cache.QUICK_KINDS, None))
    assert quick.flagged_rows != whole.flagged_rows
    async with explore("sample:sensor", waits=False) as driver:
        driver.send("enter", "n", *(["e", "enter"] if exports else []))
        await driver.until(lambda: "Esc goes back" in driver.screen and driver.session.line == 1)
        assert f"{quick.flagged_rows} flagged" in driver.screen and "still checking" in driver.screen
        cursor = driver.session.cursor
        held.set()
        await driver.settle()
        assert f"{whole.flagged_rows} flagged" in driver.screen and driver.session.cursor == cursor
    assert not exports or pd.read_csv("sensor-flag.csv").outlier.tolist() == whole.flagged.tolist()


@in_event_loop
async def test_markup_and_escape_codes_are_shown_as_text():
    pd.DataFrame({"v [usd]": [1, 2, 3, 2, 1, 2, 3, 900], "[/n]": "a[/b]\x1b[2J"}).to_csv("x.csv", index=False)
    async with explore("x.csv", (160, 48)) as driver:
        assert "v [usd] by row" in driver.screen and r"a[/b]\x1b[2J" in driver.screen
        for keys in (["enter"], ["c"], ["b"], ["a"], ["right", "="], ["f"]):
            await driver.press(*keys)
            assert "\x1b" not in driver.screen and "[/n]" in driver.screen
            await driver.press("escape")


@in_event_loop
async def test_choices_outlive_a_visit_elsewhere(farout):
    farout(
        "analyze",
        "sample:sales",
        "-c",
        "unit_price",
        "--by",
        "product",
        "--freeze",
        "--save-recipe",
        "r.toml",
    )
    async with explore("sample:sales", (120, 30), recipe=Path("r.toml")) as driver:
        start = driver.session.state.spec
        await driver.press("+")
        assert "set aside" in driver.screen
        await driver.press("-", "m", *"joint", "enter", "m", *"scan", "enter")
        assert driver.session.state.spec == start and "scan frozen by product" in driver.screen


@in_event_loop
async def test_a_file_that_changes_ends_the_explorer_with_a_reason():
    Path("x.csv").write_text("v\n" + "\n".join(str(n * 7 % 99) for n in range(99)))
    async with explore("x.csv", method="iqr", columns=["v"]) as driver:
        Path("x.csv").write_text("v\n1")
        await driver.press("end")
        assert "changed" in driver.app.controller.fatal_problem


@pytest.mark.parametrize(
    ("broken", "reason"),
    [
        (SALES.drop(columns="quantity"), "quantity: the column is gone"),
        (SALES[["region"]], "the column is gone"),
        (SALES.assign(quantity=SALES.quantity.where(SALES.index % 10 == 0)), "90% blank"),
    ],
)
@in_event_loop
async def test_a_gated_file_shows_the_changes_that_analyze_reports(broken, reason, farout):
    farout("analyze", "sample:sales", "-c", "quantity", "--freeze", "--save-recipe", "r.toml")
    broken.to_csv("x.csv", index=False)
    changes = [change for change in detect("x.csv", recipe="r.toml").changes if change.breaking]
    async with explore("x.csv", recipe=Path("r.toml")) as driver:
        assert f"{len(changes)} breaking change" in driver.screen
        assert "No problem" not in driver.screen
        await driver.press("a")
        assert reason in driver.screen
        await driver.press("escape", "e", "enter")
        assert Path("x-flag.csv").exists() == ("quantity" in broken)  # as `clean` refuses it
        await driver.press("escape", "right", "h", "enter", "escape", "c", "escape", "+", "d", "n")
        assert not driver.has_ended


@in_event_loop
async def test_a_long_name_is_cut_in_the_middle():
    values = np.random.default_rng(0).normal(20, 1, 200).round(1)
    values[[5, 9]] = 990, 123456789012345
    pd.DataFrame({"a_very_long_name_of_column_12": values}).to_csv("x.csv", index=False)
    async with explore("x.csv", method="iqr", threshold=9) as driver:
        assert re.search(r"2  a_very\w*…\w*_12  ", driver.screen)


@in_event_loop
async def test_a_table_with_no_problem_lists_its_columns():
    values = np.random.default_rng(0).permutation(101)
    pd.DataFrame({"v": values, "side": np.where(values % 3, "left", "right")}).to_csv("x.csv", index=False)
    async with explore("x.csv") as driver:
        assert all(text in driver.screen for text in ("No problem", "0 to 100, median 50", "left and right"))
        await driver.press("j", "d")
        assert "rows by side" in driver.screen and not driver.session.state.done


@in_event_loop
async def test_a_key_maximises_each_pane_in_turn():
    async with explore("sample:readings") as driver:
        for shown in ("100", "010", "001", "111"):
            await driver.press("z")
            assert (
                "".join(str(int(text in driver.screen)) for text in ("value by row", "╌ method", "─ Rows"))
                == shown
            )


@in_event_loop
async def test_the_footer_offers_only_what_applies():
    async with explore("sample:readings", (160, 48)) as driver:
        for key, offered in (("j", {"next"}), ("v", {"undo"}), ("u", {"next", "redo"})):
            await driver.press(key)
            await driver.until(lambda: "quit" in driver.screen)
            assert {"next", "undo", "redo"} & set(driver.screen.splitlines()[-1].split()) == offered


@in_event_loop
async def test_a_search_for_a_column_that_is_not_there_says_so():
    async with explore("sample:sales") as driver:
        await driver.press("/", *"fare > 50", "enter")
        assert "No column named 'fare'" in driver.session.message and not driver.session.state.search


@in_event_loop
async def test_the_help_has_each_key_on_one_line_of_a_small_screen():
    async with explore("sample:readings") as driver:
        seen = ""
        for key in ("?", *"j" * 50):
            await driver.press(key)
            seen += driver.screen
    assert [binding.tooltip for binding in ALL if binding.tooltip not in seen] == []
