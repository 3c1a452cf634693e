import numpy as np
import pytest

from farout.scoring.slips import decimals_of, likely_slip, swap_partners


@pytest.mark.parametrize(
    ("value", "low", "high", "decimals", "hint"),
    [
        (58.9, 4.5, 10.5, 2, "perhaps 5.89, a factor of 10"),
        (0.589, 4.5, 10.5, 2, "perhaps 5.89, a factor of 10"),
        (1.72, 148, 197, 0, "perhaps 172, a factor of 100"),
        (71_500, 50, 120, 1, "perhaps 71.5, a factor of 1,000"),
        (-180, -22, -10, 0, "perhaps -18, a factor of 10"),
        (19_870, 1950, 2020, 0, "perhaps 1987, a factor of 10"),
        (-42, 20, 95, 0, "perhaps 42, with the sign changed"),
        (18, -25, -10, None, "perhaps -18, with the sign changed"),
    ],
)
def test_a_slip_that_fits_is_named(value, low, high, decimals, hint):
    assert likely_slip(value, low, high, decimals).hint == hint


@pytest.mark.parametrize(
    ("value", "low", "high", "decimals"),
    [
        pytest.param(5000, 11, 14, 0, id="no factor fits"),
        pytest.param(1048, 0, 42.6, 2, id="almost anything would fit"),
        pytest.param(58.9, 3.68, 10.54, 2, id="much would fit"),
        pytest.param(-200, 2, 249, 0, id="any negative value would fit"),
        pytest.param(17, 148, 197, 0, id="a digit is lost"),
        pytest.param(91, 8, 19, 0, id="finer than the column"),
        pytest.param(-30, -5, 40, 0, id="both signs are usual"),
        pytest.param(0, 4, 9, 0, id="zero"),
        pytest.param(5, 4, 9, 0, id="usual"),
        pytest.param(5, float("nan"), float("nan"), 0, id="no range"),
    ],
)
def test_no_hint_without_a_convincing_fit(value, low, high, decimals):
    assert likely_slip(value, low, high, decimals) is None


def test_decimals_are_those_of_nearly_all_values():
    values = np.random.default_rng(0).normal(50, 5, 200)
    assert decimals_of(np.array([*values.round(1), 0.517, np.nan, np.inf])) == 1
    assert decimals_of(values) is None


USUAL = {"weight": (39, 119), "height": (148, 197), "age": (18, 80)}


def partners(row):
    usual = {name: (np.array([row[name]]), np.reshape(USUAL[name], (2, 1))) for name in row}
    return {column: other for _, column, other in swap_partners(np.array([0]), np.array([0]), usual)}


def test_a_swap_is_named_from_either_side():
    row = {"weight": 166, "height": 57, "age": 30}
    assert partners(row) == {"height": "weight", "weight": "height"}


@pytest.mark.parametrize(
    "row",
    [
        pytest.param({"weight": 70, "height": 57, "age": 30}, id="the other value is usual"),
        pytest.param({"weight": 500, "height": 57, "age": 30}, id="it mends only one"),
        pytest.param({"weight": 166, "height": 57, "age": 170}, id="two partners"),
        pytest.param({"weight": float("nan"), "height": 57, "age": 30}, id="a gap"),
    ],
)
def test_no_swap_unless_exactly_one_mends_both_cells(row):
    assert not partners(row)
