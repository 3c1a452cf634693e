"""The formulas of the checks of a table, each against an answer worked out another way."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest

import farout
from farout import detect
from farout.methods.auto.piles import _Rest
from farout.methods.auto.reach import symmetric_reach
from farout.methods.auto.tails import Tails
from farout.scan.context.regression import Regression
from farout.scan.context.terms import Scale
from farout.scan.dates import far_days
from farout.scan.duplicate import _counts_up
from farout.scan.relations.formulas import Formula
from farout.stats import repeats


def formula(weights, constant=0.0, is_product=False):
    size = len(weights)
    return Formula(np.arange(size), np.array(weights, float), constant, is_product, np.zeros(size), False, 1)


def test_a_formula_implies_each_cell_from_the_others():
    area = formula([-2, 1], np.log(3), is_product=True)  # area = 3 × side²
    assert area.implied(np.array([[2.0], [48.0]])).ravel() == pytest.approx([4, 12])


def test_a_formula_is_worded_as_a_sum():
    assert formula([-1, 1, 1]).worded(["gross", "tax", "net"]) == "gross = tax + net"


def test_a_sum_of_zeros_holds():
    assert formula([-1, -1, 1]).excess(np.zeros((3, 1))) < 0


def test_a_near_copy_is_less_suspect_among_labels_that_are_alike_anyway():
    def score(*others):
        labels = pd.DataFrame({"x": ["delivered"] * 90 + ["deliverd"] + [*others] * 30})
        return farout.detect(labels, only="spelling").scores.max()

    assert score("preserve", "reserve") < score("stationary", "travelling") > 5


def dated(**columns):
    return list(farout.detect(pd.DataFrame(columns), only=["date", "code"]).top())


def test_a_far_date_is_told_by_its_distance():
    days = [*pd.date_range("2020-01-01", "2020-12-31"), pd.Timestamp("2050-12-31")]
    (found,) = dated(day=np.random.default_rng(0).permutation(days))
    assert "30 years after" in found.reason


def test_a_placeholder_amid_real_dates_is_found_by_its_pile():
    days = [*pd.date_range("1960-01-02", "1980-01-01", freq="3D"), *[pd.Timestamp("1970-01-01")] * 60]
    days = pd.Series(days).sample(frac=1, random_state=0)
    assert {found.value[:10] for found in dated(born=days)} == {"1970-01-01"}


def test_a_new_years_day_is_no_placeholder_where_the_others_are_piles_too():
    days = np.arange("1965-01-01", "1976-01-01", dtype="datetime64[D]")
    counts = np.where(days == days.astype("datetime64[Y]"), 40, 1)
    assert not far_days.placeholders(days.astype(float), counts).any()


@pytest.mark.parametrize(("hours", "flagged"), [(110, 0), (130, 1)])
def test_a_duration_must_be_a_quarter_too_long_to_matter(hours, flagged):
    rng = np.random.default_rng(0)
    start = pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(0, 8000, 300), "h")
    taken = np.append(rng.normal(100, 0.2, 299), hours)
    assert len(dated(start=start, end=start + pd.to_timedelta(taken, "h").round("s"))) == flagged


def test_later_checks_trust_no_wrong_duration(tmp_path):
    start = pd.Series(pd.date_range("2024-01-01", periods=100, freq="7h"))
    taken = np.append(-5, np.random.default_rng(0).uniform(1, 3, 99))
    frame = pd.DataFrame({"start": start, "end": start + pd.to_timedelta(taken, "h").round("s")})
    frame.to_csv(tmp_path / "t.csv", index=False)
    assert [finding.row for finding in detect(tmp_path / "t.csv", only="date").top()] == [1]


def test_only_a_rising_column_counts_the_rows():
    assert _counts_up(np.arange(5.0))
    assert not _counts_up(np.array([0.0, 2, 1, 3, 4]))


def test_rounding_gives_about_the_ties_that_it_is_said_to():
    values = np.random.default_rng(0).uniform(0, 100, 500).round(2)
    ties = sum(a == b for a, b in combinations(values, 2))
    assert ties / 2 < repeats._ties_by_rounding(values) < ties * 2


def test_columns_in_which_no_rows_agree_count_for_less_and_less():
    keys = [np.arange(10, dtype=np.uint64)] * 2
    assert repeats._by_chain(keys, np.array([0.1, 0.01]), 45) == pytest.approx(45 * 0.01 * 0.1**0.5**0.5)


def test_a_value_that_no_other_row_has_is_as_rare_as_one_row():
    keys = np.array([1, 1, 1, 2], np.uint64)
    assert repeats._shares(keys, keys[2:], 0.5).tolist() == [0.5, 0.25]


def test_a_pile_is_measured_against_the_values_inside_its_gap():
    rest = _Rest(np.arange(100.0, 121), np.full(21, 4), 1)
    assert rest.reach == 10
    assert rest._is_towered_over(10)
    assert not rest._is_towered_over(9)


def test_a_gap_among_the_terms_is_filled_from_their_true_moments():
    rng = np.random.default_rng(0)
    terms = rng.normal(0, 1.5, (1, 4000))
    fit = Regression.of(terms[0] + rng.normal(0, 0.1, 4000), terms, Scale(0), 0.001)
    assert fit.term_covariance[0, 0] == pytest.approx(terms.var(), rel=0.01)


def test_a_light_tail_reaches_less_far_than_a_normal_one_with_the_same_edge():
    def over_edge(values):
        tails = Tails.of(np.sort(values)[None], np.array([[0], [len(values) - 1]]))
        return symmetric_reach(tails, 1)[0] / np.quantile(np.abs(values), 0.99)

    rng = np.random.default_rng(0)
    assert over_edge(rng.uniform(-1, 1, 5000)) < 0.8 * over_edge(rng.normal(0, 1, 5000))
