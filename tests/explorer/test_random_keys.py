"""No sequence of keys, clicks and resizes may crash the explorer, on any table."""

import asyncio
import os
import random

import numpy as np
import pandas as pd
import pytest
from farout_tui.explorer.panel import Panel

from farout.methods import NAMES
from farout_tui.explorer import keys, tuning
from tests.explorer.driving import explore, in_event_loop

rng = np.random.default_rng(0)
TABLES = {
    "one-row": pd.DataFrame({"a": [1.5], "b": [2.5]}),
    "all-gaps": pd.DataFrame({"a": [np.nan] * 9, "b": "x", "c": [*[np.nan] * 7, 1, 2]}),
    "constant": pd.DataFrame({"a": [0.1] * 30, "b": 0}),
    "500-columns": pd.DataFrame(rng.normal(size=(12, 500)).round(2)).add_prefix("c"),
    "wide-characters": pd.DataFrame(
        {
            "温度\x1b[2J": rng.standard_cauchy(60),
            "é\u0301😀": rng.random(60),
            "組": rng.choice(["東京", "大\n阪"], 60),
        }
    ),
    "extremes": pd.DataFrame(
        {
            "a": [*rng.normal(size=36), np.inf, -np.inf, 1e308, -1e308],
            "b": rng.random(40) * 1e-300,
            "y": [0, 1] * 20,
        }
    ),
    "no-numbers": pd.DataFrame(
        {
            "day": ["1900-01-01", *pd.date_range("2026-01-01", periods=39).strftime("%F")],
            "status": [*["delivered", "pending", "delivered"] * 13, "delivred"],
        }
    ),
    "ordinary": pd.DataFrame(
        {
            "when": pd.date_range("2026-01-01", periods=200, freq="7h"),
            "g": rng.choice(list("abcdefgh"), 200),
            "y": rng.choice(["yes", "no"], 200),
            "a": rng.lognormal(size=200),
            "b": np.where(rng.random(200) < 0.2, np.nan, 1e9 + rng.normal(size=200)),
        }
    ),
}
KEYS = [key for key in keys.BOUND if key not in ("q", "ctrl+c", "W")]
IN_DIALOG = ["enter"] * 5 + ["down"] * 3 + ["escape", "end", "backspace", "1", "a", "9", "温"]
SIZES = [(80, 24)] * 4 + [(160, 48), (1, 1), (200, 3), (7, 60), (31, 17), (61, 16)]
STEPS = 480


@pytest.mark.parametrize("name", TABLES)
@in_event_loop
async def test_random_keys(name):
    chance = random.Random(name + os.environ.get("SEED", ""))
    TABLES[name].to_csv("x.csv", index=False)
    async with explore(
        "x.csv", columns=None if len(TABLES[name]) > 2 and name != "constant" else ["a"]
    ) as driver:
        app, session = driver.pilot.app, driver.session
        for step in range(STEPS):
            if step % (STEPS // len(NAMES)) == 0:
                session.dialog = None
                tuning.use_method(session, NAMES[step * len(NAMES) // STEPS])
            if (roll := chance.random()) < 0.03:
                await driver.pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.08:
                panel = chance.choice(list(app.panels.values()))
                app.on_panel_pointed(Panel.Pointed(panel, chance.randrange(80), chance.randrange(14)))
            else:
                key = chance.choice(IN_DIALOG if session.dialog else KEYS)
                keys.press(session, key, key if len(key) == 1 else None)
            app.update()
            while session.progress and chance.random() < 0.97:
                await asyncio.sleep(0.005)
            if step % 40 == 0:
                await driver.pilot.pause()
                assert "\x1b" not in driver.screen
        assert app.is_running
