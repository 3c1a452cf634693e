import pytest

from farout.scoring.slips import likely_slip, likely_swap


@pytest.mark.parametrize(
    ("value", "low", "high", "hint"),
    [
        (58.9, 3.7, 10.5, "perhaps 5.89, a factor of 10"),
        (1.72, 148, 197, "perhaps 172, a factor of 100"),
        (71_500, 40, 120, "perhaps 71.5, a factor of 1,000"),
        (-180, -25, -10, "perhaps -18, a factor of 10"),
        (-42, 0, 95, "perhaps 42, with the sign changed"),
        (18, -25, -10, "perhaps -18, with the sign changed"),
    ],
)
def test_a_slip_that_fits_is_named(value, low, high, hint):
    assert likely_slip(value, low, high).hint == hint


@pytest.mark.parametrize(
    ("value", "low", "high"),
    [
        pytest.param(5000, 11, 14, id="no factor fits"),
        pytest.param(1048, 0, 42.6, id="almost anything would fit"),
        pytest.param(-30, -5, 40, id="both signs are usual"),
        pytest.param(0, 3, 9, id="zero"),
        pytest.param(5, 3, 9, id="usual"),
        pytest.param(5, float("nan"), float("nan"), id="no range"),
    ],
)
def test_no_hint_without_a_convincing_fit(value, low, high):
    assert likely_slip(value, low, high) is None


USUAL = {"weight": (39, 119), "height": (148, 197), "age": (18, 80)}


def test_a_swap_is_named_from_either_side():
    row = {"weight": 166, "height": 57, "age": 30}
    assert likely_swap("height", row, USUAL) == "perhaps swapped with weight"
    assert likely_swap("weight", row, USUAL) == "perhaps swapped with height"
    assert likely_swap("age", row, USUAL) == ""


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
    assert likely_swap("height", row, USUAL) == ""
