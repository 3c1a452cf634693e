"""Rare near-copies of common labels."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

import farout
from farout.scan.edits import near_pairs


def suggestions(counts):
    labels = np.random.default_rng(0).permutation(np.repeat(list(counts), list(counts.values())))
    return {f.value: f.suggested for f in farout.detect(pd.DataFrame({"x": labels}), only=["spelling"]).top()}


def test_the_reported_statuses(shared):
    found = farout.detect(shared / "cases/misspelt-status.csv").top()
    expected = [(20, "delivered"), (65, "pending"), (110, "returned")]
    assert sorted((f.row, f.expected) for f in found) == expected


@pytest.mark.parametrize(
    "pair",
    [
        "Female/Femal",
        "Female/Femlae",
        "Male/Mlae",
        "cancelled/canceled",
        "Germany/Germny",
        "pending/pendimg",
        "DELIVERED/DELIVRED",
        "Montréal/Montreal",
        "Chicago/Chicgao",
        "shipped/shiped",
        "Москва/Мосвка",
    ],
)
def test_a_slip_is_found(pair):
    right, typed = pair.split("/")
    assert suggestions({right: 80, "other": 50, "lost": 1, typed: 1}) == {typed: right}


@pytest.mark.parametrize(
    "pair",
    [
        "Type A/Type B",
        "VS1/VS2",
        "VVS1/VS1",
        "Australia/Austria",
        "female/male",
        "N14228/N14229",
        "FY2019/FY2018",
        "Stage II/Stage III",
        "Ireland/Iceland",
        "Zambia/Gambia",
        "Iran/Iraq",
        "adult/adults",
        "Latino/Latina",
        "typical/atypical",
        "Korea/Korean",
        "KJFK/KJFX",
        "grade A/grade A+",
        "Monday/Sunday",
        "June/July",
        "東京都港区/東京都北区",
        "Product AB/Product BA",
    ],
)
def test_labels_that_differ_on_purpose_are_quiet(pair):
    common, rare = pair.split("/")
    assert not suggestions({common: 80, "other": 50, rare: 1})


def test_two_common_spellings_are_two_labels():
    assert not suggestions({"delivered": 80, "delivred": 30})


def test_a_long_tail_of_names_is_quiet():
    rng = np.random.default_rng(0)
    parts = ["an", "ma", "ri", "el", "la", "na", "jo", "sa", "li", "ne", "t", "h"]
    names = list(dict.fromkeys("".join(rng.choice(parts, rng.integers(2, 5))) for _ in range(4000)))
    assert not suggestions({name: 3000 // rank + 1 for rank, name in enumerate(names, 1)})


def test_near_pairs_are_those_that_one_edit_makes():
    words = ["".join(word) for size in (1, 2, 3, 4) for word in product("abc", repeat=size)]
    expected = set()
    for word in words:
        for at in range(len(word) + 1):
            made = {word[:at] + new + word[at + cut :] for new in ("", *"abc") for cut in (0, 1)}
            made.add(word[:at] + word[at : at + 2][::-1] + word[at + 2 :])
            expected |= {(word, other) for other in made - {word} if 0 < len(other) < 5}
    assert {(a, b) for a, b, _ in near_pairs(words, words)} == expected
