"""Repeated rows, and the tables in which chance repeats them."""

import numpy as np
import pandas as pd
import pytest

import farout


def orders(rows=300):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "shop": rng.choice(list("abcde"), rows),
            "amount": rng.lognormal(4, 1, rows).round(2),
            "weight": rng.lognormal(6, 1, rows).round(),
            "km": rng.uniform(0, 90, rows).round(1),
        }
    )


def reasons(frame):
    return {f.row: f.reason for f in farout.detect(frame.reset_index(drop=True), only=["duplicate"]).top()}


def test_the_later_copy_is_flagged():
    assert reasons(orders().iloc[[*range(300), 40, 40]]) == dict.fromkeys((301, 302), "repeats row 41")


def test_a_copy_under_a_new_id():
    frame = orders().iloc[[*range(300), 40]].assign(order_id=np.arange(301) + 5000)
    assert reasons(frame) == {301: "repeats row 41 in all but order_id"}


def test_an_id_makes_a_repeat_of_plain_cells_unlikely():
    frame = pd.DataFrame({"id": np.arange(300), "shop": orders().shop})
    assert reasons(frame.iloc[[*range(300), 7]]) == {301: "repeats row 8"}


def test_a_repeated_day_of_a_series():
    frame = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=300), "sold": np.arange(300) * 7 % 11})
    assert reasons(frame.iloc[[*range(50), *range(49, 300)]]) == {51: "repeats row 50"}


def test_a_file_pasted_twice():
    assert sorted(reasons(pd.concat([orders()] * 2))) == list(range(301, 601))


@pytest.mark.parametrize("column", ["note", "km"])
def test_rows_that_differ_in_text_alone_are_different(column):
    frame = orders().iloc[[*range(300), 40]].reset_index(drop=True).astype(str)
    frame["note"] = [f"see page {row}" for row in [*range(300), 40]]
    frame.loc[[40, 300], "km"] = "pending"
    assert list(reasons(frame)) == [301]
    frame.loc[300, column] = "unknown"
    assert not reasons(frame)


def test_rows_drawn_with_replacement_are_how_the_table_is_made():
    assert not reasons(orders().sample(300, replace=True, random_state=0))


def clean_table(rng, kind):
    rows, width = rng.choice([30, 200, 2000]), rng.integers(2, 9)
    cause = rng.normal(size=(rows, 1))
    if kind == "categories":
        return rng.integers(0, rng.integers(2, 12), (rows, width))
    if kind == "correlated":
        return ((cause + 0.05 * rng.normal(size=(rows, width))) * rng.choice([10, 100, 1000])).round()
    if kind == "derived":
        a, b = rng.integers(1, rows, (2, rows))
        return np.column_stack([a, b, a * b, np.log(a), a / b, a + b])
    return rng.lognormal(3, 1, (rows, width)).round(2) * (rng.random((rows, width)) < 0.5)  # many zeros


@pytest.mark.parametrize("kind", ["categories", "correlated", "derived", "sparse"])
def test_chance_repeats_are_quiet(kind):
    frames = [pd.DataFrame(clean_table(np.random.default_rng(seed), kind)) for seed in range(60)]
    assert sum(frame.duplicated().any() for frame in frames) >= 10
    assert sum(bool(reasons(frame.add_prefix("c"))) for frame in frames) <= 1
