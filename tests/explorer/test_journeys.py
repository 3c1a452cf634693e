"""Whole jobs, by key, against the screens in screens/. UPDATE_SCREENS=1 rewrites those."""

import os
from pathlib import Path

import pandas as pd

from tests.explorer.driving import explore, in_event_loop


def check(driver, name):
    golden = Path(__file__).with_name("screens") / f"{name}.txt"
    if os.environ.get("UPDATE_SCREENS"):
        golden.write_text(driver.screen)
    assert driver.screen == golden.read_text()


@in_event_loop
async def test_the_impossible_wind_is_one_key_away(shared):
    async with explore(shared / "real" / "weather.csv") as driver:
        check(driver, "weather-overview")
        await driver.press("enter")
        check(driver, "weather-wind")
        assert driver.selected == 1010


@in_event_loop
async def test_z_scores_by_species_are_tuned_exported_and_saved(shared, farout):
    penguins = shared / "real" / "penguins.csv"
    keys = ["enter", "m", "z", "enter", "b", "s", "enter", "<", "e", "d", "enter", "enter", "w", "enter"]
    assert len(keys) <= 15
    async with explore(penguins) as driver:
        await driver.press(*keys[:8])
        check(driver, "penguins-tuned")
        await driver.press(*keys[8:11])
        check(driver, "penguins-export")
        await driver.press(*keys[11:])
    lengths = pd.read_csv(penguins).groupby("species").bill_length_mm
    odd = lengths.transform(lambda values: (values - values.mean()).abs() / values.std(ddof=0)) > 2
    assert len(pd.read_csv("penguins-drop.csv")) == 344 - odd.sum() < 344
    farout("clean", penguins, "--recipe", "penguins.toml", "--action", "drop", "-o", "again.csv")
    assert Path("again.csv").read_bytes() == Path("penguins-drop.csv").read_bytes()


@in_event_loop
async def test_two_lines():
    async with explore("sample:two-lines") as driver:
        check(driver, "two-lines")


@in_event_loop
async def test_a_time_series_on_a_large_screen():
    async with explore("sample:sensor", (160, 48), columns=["temperature"]) as driver:
        await driver.press("x", *"time", "enter")
        check(driver, "sensor-large")


@in_event_loop
async def test_histogram_in_ascii():
    async with explore("sample:readings", ascii_only=True, method="iqr") as driver:
        await driver.press("h")
        check(driver, "readings-ascii")
        await driver.press("m")
        assert driver.screen.isascii()
