"""Raw public tables, each reviewed to the end."""

from pathlib import Path

import pytest

from farout import detect
from tests.explorer.driving import explore, in_event_loop

NAMES = "bikeshare coffee contracts covid_testing credit cta ita pm25 rodents tracts"


@pytest.mark.parametrize("name", NAMES.split())
@in_event_loop
async def test_thirty_keys_review_it_and_the_recipe_gives_the_same_bytes(
    name, shared, farout, record_property
):
    """Each problem gets its fix. With none, flagged rows are dropped, and what flags no row is kept."""
    path, pressed = shared / "messy" / f"{name}.csv.gz", []
    async with explore(path) as driver:
        lines = driver.session.lines
        assert all(lines.line_at(lines[line].cursor) == line for line in range(min(len(lines), 200)))
        while driver.session.lines.open:
            entry = driver.session.entry
            keys = ["=", "enter"] if entry.fix else ["d"] if entry.flags else ["v"]
            pressed += keys
            assert len(pressed) <= 60
            await driver.press(*keys)
        status = driver.screen.splitlines()[0]
        pressed += (keys := ["e", "enter", "w", "enter"])
        await driver.press(*keys)
    replay = detect(path, recipe=f"{name}.toml")
    assert f" {replay.flagged_rows:,} flagged" in status and not replay.undecided_rows
    farout("clean", path, "--recipe", f"{name}.toml", "--action", "decided", "-o", "again.csv.gz")
    assert Path("again.csv.gz").read_bytes() == Path(f"{name}-decided.csv.gz").read_bytes()
    record_property("keys", len(pressed))
    assert len(pressed) <= 30
