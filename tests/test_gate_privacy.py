"""No single row, secret or name can be read off a gate."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import InputError, detect
from farout.gating import against
from farout.recipes.storage import recipe_text
from farout.spec import ReadOptions, Spec


def salaries(rows, seed=0):
    return pd.DataFrame({"salary": np.random.default_rng(seed).normal(52_000, 9000, rows).round(2)})


def stored(frame, **options):
    return recipe_text(against([frame], Spec(**options)))


@pytest.mark.parametrize("method", ["scan", "iqr", "zscore", "mad"])
@pytest.mark.parametrize("rows", [2, 5, 9, 10, 17, 29, 60, 400])
def test_no_stored_number_is_a_rows_value(method, rows):
    frame = salaries(rows, seed=rows)
    try:
        text = stored(frame, method=method)
    except InputError:
        assert rows < 5
        return
    numbers = np.array(re.findall(r"\d+\.?\d*", text), float)
    assert np.abs(numbers[:, None] - frame.salary.to_numpy()).min() > 0.01


def test_the_quartiles_of_few_rows_can_not_be_solved_for():
    frame = salaries(9)  # whose quartiles are two of the rows
    (fence,) = against([frame], Spec("iqr")).fences
    first, third = np.percentile(frame.salary, [25, 75])
    assert abs((5 * fence.lower + 3 * fence.upper) / 8 - first) > 10
    assert fence.upper == pytest.approx(third + 1.5 * (third - first), abs=0.4 * (third - first))


def test_a_rounded_fence_lets_in_no_value_that_was_flagged():
    frame = pd.DataFrame({"x": [100, 210, 320, 430, 541, 650, 761, 870, 1430]})  # the fence is 1422.5
    assert detect(frame, method="iqr", against=frame).findings.row.tolist() == [9]


def test_limits_that_the_user_gave_stay_as_they_are():
    (fence,) = against([salaries(3)], Spec("range", params={"min": 1234.5, "max": 98765.4})).fences
    assert (fence.lower, fence.upper) == (1234.5, 98765.4)


def test_a_tiny_group_is_not_named():
    frame = salaries(64).assign(team=["sales"] * 60 + ["board"] * 4)
    text = stored(frame, method="iqr", by=("team",))
    assert "sales" in text and "board" not in text


def test_ten_rows_still_stop_a_change_of_unit():
    (change,) = detect(salaries(10, 1) * 100, against=salaries(10)).changes
    assert (change.kind, change.breaking) == ("scale", True)


PRIVATE = [
    ("password", ["letmein", "dragon", "sunshine"]),
    ("Nachname", ["Obermaier", "Quandt", "Zeller"]),
    ("owner", ["Maria Keller", "John Abbot", "Priya Nair"]),
    ("col3", ["Oluwaseun Adeyemi", "Thandiwe Dlamini", "Þóra Jónsdóttir"]),
    ("handled_by", ["alice", "bob", "xiomara"]),
    ("agent", ["Okafor, Ngozi", "Lindqvist, Björn", "T. Nakagawa"]),
    ("login", ["hunter2", "Tr0ub4dor&3", "letmein"]),
    ("value", ["xKfQpzLmWv", "qRsTuvWxyZ", "aBcdEfgHij"]),
    ("col7", ["letmein", "dragon", "sunshine"]),
    ("entry", ["Obermaier", "Quandt", "Zeller"]),
]


@pytest.mark.parametrize(("column", "labels"), PRIVATE)
def test_names_and_secrets_are_not_stored(column, labels):
    text = stored(salaries(300).assign(**{column: np.random.default_rng(0).choice(labels, 300)}))
    assert not [label for label in labels if label.lower() in text.lower()]


def test_a_column_that_is_known_to_be_secret_leaves_no_digest():
    labels = ["letmein", "dragon", "sunshine"] * 100
    assert "digest" in stored(salaries(300).assign(kind=labels))
    assert "digest" not in stored(salaries(300).assign(password=labels))


def test_a_stored_gate_misses_a_label_that_it_can_not_name_and_a_reference_names_it():
    good = salaries(300).assign(grade=np.random.default_rng(0).choice(["Good", "Poor", "Fair"], 300))
    Path("gate.toml").write_text(stored(good))
    assert not detect(good.assign(grade=good.grade.str.upper()), recipe="gate.toml").changes
    today = good[good.grade != "Poor"]
    (change,) = detect(today, recipe="gate.toml").changes
    assert change.breaking and "1 label is gone" in change.reason and "'Fair'" in change.reason
    assert "'Poor' is gone" in detect(today, against=good).changes[0].reason


def test_a_stored_gate_minds_case_only_if_it_was_frozen_with_exact_labels():
    good = salaries(300).assign(grade=np.random.default_rng(0).choice(["good", "Poor"], 300))
    Path("gate.toml").write_text(stored(good))
    assert not detect(good, recipe="gate.toml", exact_labels=True).changes
    Path("gate.toml").write_text(stored(good, reading=ReadOptions(exact_labels=True)))
    assert not detect(good, recipe="gate.toml").changes
    assert detect(good.replace("good", "Good"), recipe="gate.toml").changes[0].breaking


def test_a_gate_of_several_references_or_files_stores_no_label(farout):
    days = [salaries(90, seed).assign(entry=["Obermaier", "Quandt", "Zeller"] * 30) for seed in range(5)]
    assert "Quandt" not in recipe_text(against(days, Spec()))
    for number, day in enumerate(days):
        day.to_csv(f"day-{number}.csv", index=False)
    for source in (["day-*.csv", "--freeze"], ["day-0.csv", "--against", "day-1.csv"]):
        farout("analyze", *source, "--save-recipe", "gate.toml", "--force")
        assert "digest" in (text := Path("gate.toml").read_text()) and "Quandt" not in text


def test_a_secret_number_is_not_stored_but_a_count_of_tokens_is():
    rng = np.random.default_rng(0)
    pins = rng.choice([1234, 4711, 8052, 9310, 2580, 7391], 300)
    spec = against([pd.DataFrame({"card_pin": pins, "token_count": rng.integers(50, 900, 300)})], Spec())
    assert [fence.column for fence in spec.fences] == ["token_count"] and "4711" not in recipe_text(spec)


def test_groups_of_people_are_refused(farout):
    salaries(90).assign(seller=["Maria Keller", "John Abbot", "Priya Nair"] * 30).to_csv("x.csv", index=False)
    run = farout("analyze", "x.csv", "--by", "seller", "--freeze", "--save-recipe", "gate.toml")
    assert run.status == 2 and "names" in run.err and not Path("gate.toml").exists()
