"""No sequence of keys, clicks and resizes may crash the explorer, on any table."""

import os
import random
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout.analyzing import analyze
from farout.clean.output import clean
from farout.errors import InputError
from farout.io.opening import read_table
from farout.methods import NAMES
from farout.spec import Spec
from farout.views.cache import AnalysisCache, Request
from farout.views.chart.view import View
from farout_tui.explorer import keys
from farout_tui.explorer.picture import make_picture
from farout_tui.text import plain, width_of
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
KEYS = [key for binding in keys.ALL for key in binding.key.split(",") if key not in ("q", "ctrl+c", "ctrl+z")]
IN_DIALOG = ["enter"] * 6 + ["down"] * 3 + ["escape", "escape", "end", "backspace", "space", *"1a9d=温"]
SIZES = [(80, 24)] * 4 + [(160, 48), (1, 1), (200, 3), (7, 60), (31, 17), (61, 16)]
STEPS = int(os.environ.get("STEPS", 30))  # STEPS and SEED make a longer run, or another


@pytest.mark.parametrize("name", TABLES)
@in_event_loop
async def test_random_keys(name):
    chance = random.Random(name + os.environ.get("SEED", ""))
    TABLES[name].to_csv("x.csv", index=False)
    method = "iqr" if name in ("one-row", "all-gaps", "constant") else None
    async with explore(
        "x.csv", method=method, columns=["a"] if method and name != "all-gaps" else None
    ) as driver:
        app = driver.app
        for step in range(STEPS):
            if step % 5 == 4 and app.screen is app.main:
                await driver.press("m", *chance.choice([*NAMES, *["scan"] * 8]), "enter")
            if (roll := chance.random()) < 0.04:
                await driver.pilot.resize_terminal(*chance.choice(SIZES))
            elif roll < 0.08:
                await driver.pilot.click(offset=tuple(chance.randrange(side) for side in app.size))
            else:
                driver.send(*chance.choices(KEYS if app.screen is app.main else IN_DIALOG, k=2))
            await driver.settle()
            assert not driver.has_ended and "\x1b" not in driver.screen


MOVES = [
    *([key] for key in "ddvvnjjkuuU+-S"),
    *[["=", "enter", "escape"], ["=", "7", "enter", "escape"], ["enter", "j", "d"], ["enter", "v", "escape"]],
    *[["tab", "j", "d", "tab"], ["/", *"v < 21", "enter"], ["escape"], ["r", "enter", "escape"]],
]


@pytest.mark.parametrize("method", ["scan", "iqr", "joint"])
@in_event_loop
async def test_after_any_review_the_screen_shows_what_the_recipe_gives(method):
    chance, rng = random.Random(method + os.environ.get("SEED", "")), np.random.default_rng(0)
    table = pd.DataFrame({"v": rng.uniform(20, 29, 500).round(1), "w": rng.standard_t(3, 500).round(2)})
    table["town"] = ["Stokholm"] + ["Stockholm"] * 499
    table.loc[:40, "v"] *= 1000
    table.loc[30:60, "w"] = -999
    table.round(2).to_csv("x.csv", index=False)
    async with explore("x.csv", method=method) as driver:
        for _ in range(STEPS // 2):
            await driver.press(*chance.choice(MOVES))
            assert not driver.has_ended
        session = driver.session
        replay, cleaning = analyze(read_table("x.csv"), session.state.spec), session.queue.cleaning
        assert session.queue.flagged_rows(session.score_threshold) == replay.flagged_rows
        clean(replay, "out.csv", "decided")
        shown = cleaning.cells(np.setdiff1d(range(500), cleaning.dropped).tolist())
        assert Path("out.csv").read_text().splitlines()[1:] == list(map(",".join, shown))


@pytest.mark.parametrize("name", TABLES)
def test_random_charts(name):
    """Many more than keys would reach in the time."""
    chance = random.Random(name + os.environ.get("SEED", ""))
    TABLES[name].to_csv("x.csv", index=False)
    table = read_table("x.csv")
    cache, names, drawn = AnalysisCache(table), table.names[:6], 0
    for method, by in product(("scan", "iqr", "hampel", "joint", "squash"), ((), names[-1:])):
        spec = Spec(
            method, names[:1] if name in ("one-row", "constant") else (), by, label=names[2 % len(names)]
        )
        try:
            data = cache.view_data(Request(spec, 0 if method == "iqr" else 1))
        except InputError:
            continue
        queue = data.queue
        for _ in range(STEPS // 3):
            item = queue.item(chance.randrange(len(queue.hits)), queue.result) if len(queue.hits) else None
            view = View(chance.choice(names), centre=chance.randrange(table.rows))
            view = view.about(item) if item and chance.random() < 0.5 else view
            changes = {
                "across": chance.choice(["", *names]),
                "zoom": chance.randint(-3, 9),
                "pan": chance.randint(-9, 9),
                **{switch: chance.random() < 0.7 for switch in ("histogram", "log", "bulk")},
            }
            view = replace(view, **dict(chance.sample(list(changes.items()), 2)))
            size = chance.choice([(16, 4), (48, 11), (110, 26)])
            picture = make_picture(data, view, size, None)
            lines = picture.chart.lines(picture.marks, queue.result, view.centre, item)
            assert len(lines) == size[1] and {width_of(plain(line)) for line in lines[:-1]} == {size[0]}
            drawn += 1
    assert drawn
