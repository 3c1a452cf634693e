"""Recipes that releases wrote open whole and replay the same. Never write these fixtures again.

0.2.0 wrote those in format-2, and 0.1.0 the others. expected.json holds what that release itself gave:
the flagged rows, and the rows that the verdicts found, from 1.
"""

import json
import tomllib
from pathlib import Path

import numpy as np
import pytest

from farout import detect
from farout.recipes.storage import load_recipe, recipe_text

FOLDER = Path(__file__).parents[1] / "fixtures" / "recipes"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())
# A recipe that is not frozen fits again, and `auto` now sees the negative price that it missed.
NEWLY_FOUND = {"sales-auto": [481]}


@pytest.mark.parametrize("name", EXPECTED)
def test_it_opens_whole(name):
    path = FOLDER / f"{name}.toml"
    texts = path.read_text("utf-8"), recipe_text(load_recipe(path))
    stored, again = (tomllib.loads(text.replace("= nan", '= "nan"')) for text in texts)  # nan equals nothing
    assert {key: again[key] for key in stored} == stored


@pytest.mark.parametrize("name", EXPECTED)
def test_it_replays_the_same(name):
    expected = EXPECTED[name]
    data = expected["data"] if expected["data"].startswith("sample:") else FOLDER / expected["data"]
    result = detect(data, recipe=FOLDER / f"{name}.toml")
    assert {str(row + 1): found.action for row, found in result.verdicts.items()} == expected["verdicts"]
    corrections = {str(row + 1): found.text for (row, _), found in result.verdicts.corrections.items()}
    assert corrections == expected.get("corrections", {})
    assert (np.flatnonzero(result.flagged) + 1).tolist() == expected["flagged"] + NEWLY_FOUND.get(name, [])
