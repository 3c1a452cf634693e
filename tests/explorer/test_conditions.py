"""The explorer, opened with a recipe of rules and decisions."""

from pathlib import Path

import numpy as np
import pandas as pd

from tests.explorer.driving import explore, in_event_loop

RECIPE = """format = 3
method = "scan"
skip = ["spelling:town"]
rules = ["town <> 'Oslo'"]
decisions = [
    { column = "v", where = "v > 1000", action = "set", to = "v / 1000" },
    { column = "town", where = "town = 'test'", action = "drop" },
]
"""


@in_event_loop
async def test_rules_and_decisions_hold_and_a_verdict_wins():
    frame = pd.DataFrame({"v": np.random.default_rng(0).uniform(20, 22, 400).round(1), "town": "Stockholm"})
    frame.loc[5, "v"], frame.loc[[7, 8, 9], "town"] = 21_000, ["Oslo", "test", "Stokholm"]
    frame.to_csv("x.csv", index=False)
    Path("r.toml").write_text(RECIPE)
    async with explore("x.csv", recipe=Path("r.toml")) as driver:
        assert "2 flagged" in driver.screen
        await driver.press("+", "+")
        assert driver.selected == 8 and "breaks the rule" in driver.screen
        await driver.press("v")
        assert "1 flagged" in driver.screen
