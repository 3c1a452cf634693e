from pathlib import Path

import pandas as pd

from tests.explorer.driving import explore, in_event_loop
from tests.sources.test_agreement import folder, server

WEIGHTS = {"method": "mad", "columns": ["weight"], "threshold": 20}


@in_event_loop
async def test_a_folder(orders, request):
    async with explore(folder(orders, request), **WEIGHTS) as driver:
        assert "days (12 files)" in driver.screen and "b11.csv, row 34" in driver.screen
        await driver.press("enter")
        assert "Row 1,034 · b11.csv, row 34" in driver.screen
        await driver.press("escape", "e", "down", "enter")
    assert len(pd.read_csv("days-drop.csv")) == len(orders) - 1


@in_event_loop
async def test_a_server_and_its_password(orders, request):
    async with explore(server(orders, request), (200, 40), **WEIGHTS) as driver:
        screens, files = [], {}
        for key in ("d", "w", "enter"):
            await driver.press(key)
            screens.append(driver.screen)
            files |= {path: str(path.read_bytes()) for path in Path().rglob("*") if path.is_file()}
    assert "Repeat it with: farout analyze postgresql://ada@" in "".join(screens)
    assert [path.parts[0] for path in files] == [".state", "table.toml"]  # the journal, and the recipe
    assert "s3cr" not in "".join([*screens, *files.values()])
