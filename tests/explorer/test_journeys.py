"""Whole jobs, by key. UPDATE_SCREENS=1 rewrites the screens in screens/."""

import os
import re
from pathlib import Path

import numpy as np
import pandas as pd

from farout import detect
from tests.explorer.driving import explore, in_event_loop


def check(driver, name):
    golden = Path(__file__).with_name("screens") / f"{name}.txt"
    if os.environ.get("UPDATE_SCREENS"):
        golden.write_text(driver.screen)
    assert driver.screen == golden.read_text()


@in_event_loop
async def test_all_of_diamonds_is_reviewed_and_the_recipe_gives_the_same_bytes(shared, farout):
    diamonds = shared / "real" / "diamonds.csv"
    flagged = set(np.flatnonzero(detect(diamonds).flagged).tolist())
    async with explore(diamonds) as driver:
        assert f"{len(flagged)} flagged" in driver.screen
        await driver.press("g", *"24068", "enter")
        while driver.session.cursor.column != "y":
            await driver.press("right" if driver.session.cursor.column != "z" else "left")
        assert "58.9" in driver.screen
        await driver.press("=", *"8.09", "enter", "n")
        for _ in flagged:
            if driver.session.lines.open:
                await driver.press("d")
        assert "1 fixed" in driver.screen and " 0 left" in driver.screen
        dropped = driver.session.queue.cleaning.dropped.tolist()
        await driver.press("e", "down", "enter", "w", "enter", "q")
        assert driver.has_ended and flagged - {24067} <= set(dropped)
    expected = pd.read_csv(diamonds)
    expected.loc[24067, "y"] = 8.09
    expected = expected.drop(dropped).reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("diamonds-drop.csv"), expected)
    farout("clean", diamonds, "--recipe", "diamonds.toml", "--action", "drop", "-o", "again.csv")
    assert Path("again.csv").read_bytes() == Path("diamonds-drop.csv").read_bytes()


@in_event_loop
async def test_zooming_to_a_stuck_sensor():
    humidity = pd.read_csv(detect("sample:sensor").table.path).humidity
    async with explore("sample:sensor") as driver:
        await driver.press("/", *"stuck", "enter")
        assert 201 <= driver.selected <= 224 and "humidity over time" in driver.screen
        wide = driver.session.picture.marks.plot
        await driver.press("i")
        close = driver.session.picture.marks.plot
        assert np.isclose(2 * (close.x.high - close.x.low), wide.x.high - wide.x.low)
        assert len({close.locate(row)[1] for row in range(201, 224)}) == 1  # it is flat
        assert "━stuck━" in driver.screen  # and marked along the axis
        await driver.press(*"....")
        later = driver.session.picture.marks.plot
        assert np.isclose(later.x.low, close.x.high) and later.y.low >= humidity[humidity > 0].min() - 20


@in_event_loop
async def test_zooming_on_a_spike_keeps_its_neighbours_readable():
    async with explore("sample:sensor", method="iqr", columns=["temperature"]) as driver:
        await driver.press("i", "i", "i")
        plot = driver.session.picture.marks.plot
        assert driver.selected == 140 and plot.y.pins[1] and plot.y.high < 40
        assert len({plot.locate(row)[1] for row in range(110, 170)}) > 6


@in_event_loop
async def test_the_impossible_wind_is_on_the_first_screen(shared):
    async with explore(shared / "real" / "weather.csv") as driver:
        assert driver.selected == 1010 and re.search("wind_speed.* 1,048", driver.screen)


@in_event_loop
async def test_z_scores_by_species_are_tuned_exported_and_saved(shared, farout):
    penguins = shared / "real" / "penguins.csv"
    keys = [
        "m",
        "z",
        "enter",
        "c",
        "enter",
        "b",
        "s",
        "enter",
        "t",
        "2",
        "enter",
        "e",
        "down",
        "enter",
        "w",
        "enter",
    ]
    assert len(keys) <= 16
    async with explore(penguins) as driver:
        await driver.press(*keys[:4])
        check(driver, "penguins-columns")
        await driver.press(*keys[4:11])
        check(driver, "penguins-tuned")
        await driver.press(*keys[11:13])
        check(driver, "penguins-export")
        await driver.press(*keys[13:])
    lengths = pd.read_csv(penguins).groupby("species").bill_length_mm
    odd = lengths.transform(lambda values: (values - values.mean()).abs() / values.std(ddof=0)) > 2
    assert len(pd.read_csv("penguins-drop.csv")) == 344 - odd.sum() < 344
    farout("clean", penguins, "--recipe", "penguins.toml", "--action", "drop", "-o", "again.csv")
    assert Path("again.csv").read_bytes() == Path("penguins-drop.csv").read_bytes()


@in_event_loop
async def test_two_lines_teaches():
    async with explore("sample:two-lines") as driver:
        rows = [line.replace("◀", "").replace("│", "").split()[-3:] for line in driver.screen.splitlines()]
        assert ["1", "−25", "7.31"] in rows and ["6", "−1", "5.27"] in rows
        check(driver, "two-lines")


@in_event_loop
async def test_a_time_series_on_a_large_screen():
    async with explore("sample:sensor", (160, 48), method="hampel", columns=["temperature"]) as driver:
        check(driver, "sensor-large")


@in_event_loop
async def test_every_screen_in_ascii():
    async with explore("sample:readings", ascii_only=True, method="iqr") as driver:
        await driver.press("h")
        check(driver, "readings-ascii")
        for key in ("m", "c", "enter", "=", "e", "a", ":"):
            await driver.press(key)
            assert driver.screen.isascii() and "?" not in re.sub(r"\? help|\(\?\)", "", driver.screen), key
            await driver.press("escape")


@in_event_loop
async def test_a_long_stuck_stretch_is_shown_beside_the_readings_around_it():
    values = 20 + 5 * np.sin(np.arange(2000) * np.pi / 12) + np.random.default_rng(0).normal(0, 0.3, 2000)
    values[900:1300] = values[900]
    times = pd.date_range("2026-01-01", periods=2000, freq="h")
    pd.DataFrame({"time": times, "v": values.round(2)}).to_csv("x.csv", index=False)
    async with explore("x.csv") as driver:
        await driver.press("/", *"stuck", "enter")
        plot = driver.session.picture.marks.plot
        assert plot.locate(800) and plot.locate(1400) and not plot.locate(0)
