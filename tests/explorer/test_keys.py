import asyncio
import threading
from pathlib import Path

import pandas as pd
import pytest

from farout import detect
from farout.views.analyses import Analyses
from farout.work import advance
from tests.explorer.driving import explore, in_event_loop


@in_event_loop
async def test_count_table_and_chart_follow_the_threshold():
    async with explore("sample:readings", method="zscore", threshold=0.5) as driver:
        for key, threshold in (("-", 0.25), ("+", 0.5), (">", 1.5)):
            await driver.press(key)
            rows = detect("sample:readings", "zscore", threshold=threshold).flagged_rows
            lines = driver.screen.splitlines()
            assert f"zscore {threshold} · {rows} flagged" in lines[0]
            assert sum(line[20:].lower().count("x") for line in lines[2:11]) == rows
            assert sum(line[2] == "x" for line in lines[15:21]) == min(rows, 6)


@in_event_loop
async def test_jump_goes_to_each_next_count():
    async with explore("sample:loans", columns=["debt_ratio"], method="mad") as driver:
        counts = []
        for key in "[[]]":
            await driver.press(key)
            counts.append(driver.session.result.flagged_rows)
        start = detect("sample:loans", "mad", "debt_ratio").flagged_rows
        assert start < counts[0] < counts[1] and counts[2:] == [counts[0], start]


@in_event_loop
async def test_each_method_remembers_its_threshold():
    async with explore("sample:readings", method="iqr") as driver:
        await driver.press("t", *"oops", "enter")
        assert "must be a number" in driver.screen
        await driver.press("ctrl+u", *"2.2", "enter", "tab")
        assert "mad 3.5" in driver.screen
        await driver.press("shift+tab")
        assert "iqr 2.2" in driver.screen


@in_event_loop
async def test_moving_through_findings_and_rows():
    async with explore(
        str(Path(__file__).parents[1] / "fixtures/recipes/sensor.csv"), columns=["humidity"]
    ) as driver:
        visited = []
        for keys in (
            ["n"],
            ["n"],
            ["n"],
            ["N"],
            ["g", *"600", "enter"],
            ["s", "down"],
            ["n"],
            ["end"],
            ["f"],
        ):
            await driver.press(*keys)
            visited.append(driver.selected)
        assert visited == [302, 303, 301, 303, 600, 601, 301, 672, 303]


@in_event_loop
async def test_the_mouse_links_chart_table_and_methods():
    async with explore("sample:readings") as driver:
        await driver.pilot.click("#table", (10, 3))
        await driver.settle()
        assert driver.selected != 13 and "@" in driver.screen
        await driver.pilot.click("#chart", (driver.screen.splitlines()[2].index("x") - 14, 1))
        await driver.pilot.click("#methods", (4, 3))
        await driver.settle()
        assert driver.selected == 13 and "iqr 1.5" in driver.screen


@in_event_loop
async def test_the_detail_gives_the_row_and_second_opinions():
    async with explore("sample:sensor", columns=["co2"]) as driver:
        await driver.press("enter")
        assert all(
            text in driver.screen for text in ("Row 555", "2026-05-15 13:00:00", "Also flagged by: zscore")
        )


@in_event_loop
async def test_a_method_that_cannot_run_says_why_and_can_be_mended():
    async with explore("sample:readings") as driver:
        await driver.press("m", *"range", "enter")
        assert "needs a limit" in driver.screen and "flagged" not in driver.screen
        await driver.press("p", *"max", "enter", *"14", "enter")
        assert "6 flagged" in driver.screen


@in_event_loop
async def test_squash_asks_for_the_label():
    async with explore("sample:loans", method="auto", columns=["income"]) as driver:
        await driver.press("m", *"sq", "enter", "enter")
        assert all(text in driver.screen for text in ("label repaid", "5 flagged", "ordinary", "squashed"))


@in_event_loop
async def test_verdicts_overrule_the_threshold_and_go_into_the_recipe():
    async with explore("sample:readings") as driver:
        await driver.press("k")
        assert "0 flagged" in driver.screen
        await driver.press("g", "2", "enter", "d", "g", "3", "enter", "d", "u", "q")
        assert "1 flagged" in driver.screen and "not saved" in driver.screen
        await driver.press("enter", *"r.toml", "enter")
        assert driver.session.finished
    assert detect("sample:readings", recipe="r.toml").findings.row.tolist() == [2]
    async with explore("sample:readings", recipe=Path("r.toml")) as driver:
        assert "Restored" not in driver.screen and list(driver.session.result.verdicts) == [12, 1]


@in_event_loop
async def test_export_asks_before_replacing_and_never_takes_the_input():
    Path("x.csv").write_text(text := "v\n1\n2\n3\n2\n1\n2\n3\n900\n")
    Path("old.csv").write_text("mine")
    async with explore("x.csv") as driver:
        await driver.press("e", "enter", *"./x.csv", "enter")
        assert "is the input" in driver.screen
        await driver.press("ctrl+u", *"old.csv", "enter", "enter")
        assert (Path("x.csv").read_text(), Path("old.csv").read_text()) == (text, "mine")
        await driver.press("e", *"ex", "enter", *"old.csv", "enter", "y", "enter")
        assert Path("old.csv").read_text() == "v\n900\n"


@pytest.mark.parametrize("ending", ["cancelled", "outdated"])
@in_event_loop
async def test_slow_work_blocks_no_key_and_shows_nothing_stale(ending, monkeypatch):
    release, detail = threading.Event(), Analyses.detail

    def slow(analyses, spec, column):
        while spec.method == "mad" and not release.wait(0.01):
            advance("Fitting", 0.5)
        return detail(analyses, spec, column)

    monkeypatch.setattr(Analyses, "detail", slow)
    async with explore("sample:readings", method="iqr") as driver:
        await driver.pilot.press("tab", "+")
        assert (
            "mad 3.75" in driver.screen and "Esc cancels" in driver.screen and "flagged" not in driver.screen
        )
        await driver.press("escape" if ending == "cancelled" else "shift+tab")
        release.set()
        await driver.settle()
        assert ("Cancelled" if ending == "cancelled" else "iqr 1.5 · 1 flagged") in driver.screen


@in_event_loop
async def test_markup_and_escape_codes_are_shown_as_text():
    pd.DataFrame({"v [usd]": [1, 2, 3, 2, 1, 2, 3, 900], "note": "a[/b]\x1b[2J"}).to_csv("x.csv", index=False)
    async with explore("x.csv") as driver:
        assert "v [usd]" in driver.screen and r"a[/b]\x1b[2J" in driver.screen
        await driver.press("enter")
        assert "\x1b" not in driver.screen


@in_event_loop
async def test_keys_typed_during_slow_work_act_in_order(monkeypatch):
    release, overview = threading.Event(), Analyses.overview
    async with explore("sample:sensor", columns=["co2"]) as driver:
        monkeypatch.setattr(Analyses, "overview", lambda *given: release.wait() and overview(*given))
        await driver.pilot.press("escape", "enter", "k", "w", "enter", "e", "enter", "enter", "q")
        release.set()
        while not driver.session.finished:
            await asyncio.sleep(0.01)
    replay = detect("sample:sensor", recipe="sensor.toml")
    assert (replay.columns, replay.flagged_rows) == (["humidity"], 2)
    assert pd.read_csv("sensor-flag.csv").outlier.tolist() == replay.flagged.tolist()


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
    async with explore("sample:sales", recipe=Path("r.toml")) as driver:
        start = driver.session.spec
        await driver.press("+", "-", "m", *"sq", "enter", *"region", "enter", "tab")
        assert driver.session.spec == start and "frozen by product" in driver.screen


@in_event_loop
async def test_a_file_that_changes_ends_the_explorer_with_a_reason():
    Path("x.csv").write_text("v\n" + "\n".join(map(str, range(99))))
    async with explore("x.csv") as driver:
        Path("x.csv").write_text("v\n1")
        await driver.pilot.press("end")
        assert "changed" in driver.session.refusal
