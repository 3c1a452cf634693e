import pickle

import numpy as np
import pandas as pd
import pytest

import farout
from farout.scan.context.model import ContextModel
from farout.scan.context.selection import forward_selection
from farout.scan.context.tails import Tails
from farout.scan.context.terms import Rows
from farout.scan.error_model import slip_sources
from tests.checks.related_tables import clean_table, plant_slips


def stones(rows=600, seed=0):
    """Three sides that grow together, and a mass that goes as their product."""
    rng = np.random.default_rng(seed)
    size = rng.uniform(3, 9, rows)
    x, y, z = (size * factor * rng.normal(1, 0.02, rows) for factor in (1, 1, 0.6))
    frame = pd.DataFrame({"x": x, "y": y, "z": z, "mass": x * y * z * rng.normal(1, 0.03, rows)})
    return frame.assign(noise=rng.normal(50, 5, rows)).round(2)


def cells(result):
    return [(finding.row, finding.column) for finding in result.top()]


def smallest(frame):
    return int(frame.x.idxmin())


@pytest.mark.parametrize("column", ["x", "y", "z", "mass"])
def test_an_ordinary_value_in_the_wrong_row_is_blamed(column):
    frame = stones()
    row = smallest(frame)
    right, frame.loc[row, column] = frame.loc[row, column], frame[column].quantile(0.95).round(2)
    assert not farout.detect(frame, "auto").flagged.any()
    (finding,) = farout.detect(frame, skip="rule").top()
    assert (finding.row, finding.column, finding.kind) == (row + 1, column, "context")
    assert finding.expected == next(farout.detect(frame).top()).expected == pytest.approx(right, rel=0.15)
    assert 0 < len(finding.evidence) <= 2 and not {column, "noise"} & set(finding.evidence)
    assert all(f"{name} {frame.loc[row, name]:g}" in finding.reason for name in finding.evidence)


def test_a_correction_is_suggested_only_if_one_slip_explains_the_value():
    frame = stones()
    frame.loc[[10, 20], ["x", "y", "z", "mass"]] = [[8.09, 58.9, 4.85, 317.0], [5.12, 5.15, 31.0, 81.7]]
    found = {finding.row: finding for finding in farout.detect(frame).top()}
    assert (found[11].suggested, found[21].suggested) == (None, 3.1)
    assert "perhaps" not in found[11].reason and found[11].expected == pytest.approx(8.1, abs=0.3)


def test_two_errors_in_a_row_are_both_found_and_do_not_vouch_for_each_other():
    frame = stones()
    row = smallest(frame)
    frame.loc[row, ["y", "z"]] = 31.0, 5.3
    result = farout.detect(frame)
    assert sorted(cells(result)) == [(row + 1, "y"), (row + 1, "z")]
    assert all(finding.expected < 3.5 for finding in result.top())


def test_gaps_in_the_evidence_cost_only_themselves():
    frame = stones()
    frame = frame.mask(np.random.default_rng(1).random(frame.shape) < 0.1)
    frame.loc[5, ["x", "y", "z", "mass"]] = np.nan, 8.9, 1.9, 18.3
    (finding,) = farout.detect(frame).top()
    assert (finding.row, finding.column) == (6, "y") and "x" not in finding.evidence


@pytest.mark.parametrize(("miss", "flagged"), [(0.02, 0), (0.2, 1)])
def test_a_miss_that_is_small_for_its_column_counts_only_if_it_is_huge_for_its_relation(miss, flagged):
    frame = stones().assign(
        inches=lambda f: (f.x / 2.54 + np.random.default_rng(1).normal(0, 0.0025, 600)).round(4)
    )
    frame.loc[3, "inches"] += miss  # the usual miss is 0.0025, and the column's spread is 0.7
    assert farout.detect(frame).flagged_rows == flagged


@pytest.mark.parametrize("groups", [4, 150])
@pytest.mark.parametrize("name", ["product", "product_id"])
def test_it_finds_the_groups_itself(groups, name):
    rng = np.random.default_rng(0)
    product, levels = rng.integers(0, groups, 3000), np.linspace(10, 100, groups)
    names = product + 100 if name.endswith("id") else [f"kind {n}" for n in product]
    frame = pd.DataFrame({name: names, "price": (levels[product] * rng.normal(1, 0.03, 3000)).round(2)})
    frame.loc[row := int(np.argmin(product)), "price"] = 88.0
    (finding,) = farout.detect(frame).top()
    assert (finding.row, finding.evidence) == (row + 1, (name,))
    assert finding.expected == pytest.approx(10, abs=1.5)


def test_columns_that_are_not_judged_are_still_evidence():
    frame = stones()
    frame.loc[smallest(frame), "y"] = 8.8
    assert cells(farout.detect(frame, columns="y")) == [(smallest(frame) + 1, "y")]
    assert not farout.detect(frame, columns="x").flagged.any()
    assert not farout.detect(frame, skip="context").flagged.any()


def test_an_error_beyond_the_sample_of_a_long_table_is_found():
    frame = stones(150_000)
    rows = frame.x.nsmallest(3).index
    frame.loc[rows, "z"] = 5.2
    assert sorted(cells(farout.detect(frame))) == sorted((row + 1, "z") for row in rows)


@pytest.mark.parametrize("shape", ["correlated", "skewed", "grouped", "counts", "mixed"])
def test_clean_tables_stay_quiet(shape):
    tables = [clean_table(shape, 300, columns, seed) for columns in (5, 12) for seed in range(5)]
    assert sum(farout.detect(table, only=["context", "rule"]).flagged.any() for table in tables) <= 1


def test_planted_slips_are_mostly_found_in_the_right_cell():
    planted, wrong = plant_slips(stones(1200), ["x", "y", "z", "mass"], np.random.default_rng(0))
    found = set(cells(farout.detect(planted)))
    assert len(found & wrong) >= len(wrong) - 1 and not found - wrong


def test_the_model_pickles_and_scores_blocks_as_it_scores_the_whole():
    planted, wrong = plant_slips(stones(), ["x", "y", "z", "mass"], np.random.default_rng(0))
    rows, flagged = Rows(planted.to_numpy().T, np.empty((0, 600), int)), np.zeros((5, 600), bool)
    with np.errstate(all="ignore"):
        model = ContextModel.of(rows, 600)
        model = pickle.loads(pickle.dumps(model.with_tails(model.misses(rows))))
        whole, half = model.suspects(rows, flagged), model.suspects(rows[300:], flagged[:, 300:])
    assert {row for row, _ in wrong} <= set(whole.rows + 1)
    assert sorted(whole.values[whole.rows >= 300]) == pytest.approx(sorted(half.values))


def test_a_gap_is_the_widest_on_the_way_out_on_the_values_own_side():
    tails = Tails.of(np.array([-1.5, -0.2, 0.5, 1.2, 2, 10, 11]))
    assert tails.gap(np.array([0.7, 2, 10, 11, 110, -1.5, -6])) == pytest.approx(
        [1, 2 / 1.2, 5, 5, 10, 1.5, 4]
    )
    assert tails.beyond(np.array([2, 11, 110, -1.5])).tolist() == [3, 1, 1, 1]


@pytest.mark.parametrize("seed", range(4))
def test_scattered_junk_in_a_skewed_column_is_found_and_the_usual_range_leaves_it_out(seed):
    rng = np.random.default_rng(seed)
    days = rng.gamma(2, 5, 1500).round() + 1
    days[:5] = 700, 950, 1300, 1600, 2400
    result = farout.detect({"days": days})
    assert set(np.flatnonzero(result.flagged)) == set(range(5))
    assert all(f"usual 1 to {days[5:].max():g}" in finding.reason for finding in result.top())


def test_selection_takes_the_terms_that_matter_and_no_others():
    terms = np.random.default_rng(0).normal(size=(40, 500))
    terms[0] = 2 * terms[7] - terms[21] + 0.3 * terms[0]
    assert forward_selection(terms, 0, np.arange(40) > 0) == [7, 21]
    assert forward_selection(terms, 1, np.arange(40) > 1) == []


def test_the_sources_of_a_slip():
    assert slip_sources(np.array([-47.5]))[:5, 0] == pytest.approx([-4.75, -475, -74.5, -17.5, -27.5])


def test_an_amount_that_is_many_times_off_matters_though_the_column_is_wide():
    found = farout.detect("sample:sales").findings
    assert sorted(found.row) == [57, 212, 390, 481]
    assert found.set_index("row").suggested[[57, 212]].tolist() == [4.49, 305]


def test_a_like_error_in_many_rows_is_not_taken_for_a_long_tail():
    frame = stones(5000)
    rows = frame.x.nlargest(50).index
    frame.loc[rows, "z"] = (frame.z[rows] / 10).round(2)
    assert set(cells(farout.detect(frame, only="context"))) == {(row + 1, "z") for row in rows}


@pytest.mark.parametrize(("zeros", "flagged"), [(6, 6), (150, 0)])
def test_a_few_zeros_are_errors_and_many_mean_none(zeros, flagged):
    rng = np.random.default_rng(0)
    days = rng.normal(5, 1.5, 5000)
    frame = pd.DataFrame({"days": days, "cost": days + rng.normal(0, 0.3, 5000)}).round(4)
    frame.loc[np.flatnonzero(days > 4)[:: 3000 // zeros][:zeros], "cost"] = 0
    assert farout.detect(frame, only="context").flagged.sum() == flagged


def test_a_wild_predictor_is_blamed_and_not_the_value_that_it_mispredicts():
    rng = np.random.default_rng(0)
    size = rng.uniform(10, 100, 500)
    frame = pd.DataFrame({"size": size, "rooms": size / 2 + rng.normal(0, 1, 500)}).round(1)
    frame.loc[7] = 400.0, 20.0
    assert cells(farout.detect(frame)) == [(8, "size")]


def test_columns_at_the_ends_of_what_a_float_holds_raise_no_warning():
    wave = 10 * np.sin(np.arange(400) / 4)
    wave[9] = 1e308
    assert farout.detect(pd.DataFrame({"a": wave, "b": wave[::-1] * 1e-300})).flagged[9]


def test_a_fraction_among_whole_numbers_needs_less_of_a_miss():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"beds": rng.integers(20, 400, 500).astype(float)})
    frame["nurses"] = (frame.beds * rng.lognormal(0, 0.15, 500)).round()
    frame.loc[[5, 6]] = [[200, 97], [200, 97.3]]
    scores = farout.detect(frame).scores
    assert scores[6] > max(scores[5], 5)


@pytest.mark.parametrize("seed", range(3))
def test_the_worst_errors_are_found_though_lesser_ones_leave_no_gap_below_them(seed):
    rng = np.random.default_rng(seed)
    ages = (13 + rng.gamma(2, 3.5, 900)).round()
    ages[:25] = np.geomspace(45, 2000, 25).round()
    assert farout.detect({"age": ages}).flagged[12:25].all()


def test_a_rare_label_that_has_its_own_value_explains_it():
    rng = np.random.default_rng(0)
    name, size = rng.integers(8, size=5000), rng.choice(["S", "M", "L"], 5000)
    price = 9 + name + pd.Series(size).map({"S": 0, "M": 4, "L": 8}) + rng.normal(0, 0.2, 5000).round(2)
    frame = pd.DataFrame({"name": [f"pizza {chr(97 + own)}" for own in name], "size": size, "price": price})
    frame.loc[[10, 900, 2000, 4100], ["name", "size", "price"]] = "pizza a", "XXL", 23.5
    assert not farout.detect(frame, skip="duplicate").flagged.any()
    frame["size"] = frame["size"].replace("XXL", "S")
    assert farout.detect(frame, skip="duplicate").flagged.sum() == 4


def test_times_of_day_wrap_around_at_midnight():
    rng = np.random.default_rng(0)
    planned = rng.integers(5 * 60, 24 * 60, 4000)
    minutes = {"planned": planned, "left": (planned + rng.exponential(15, 4000).round()) % (24 * 60)}
    frame = pd.DataFrame({name: own // 60 * 100 + own % 60 for name, own in minutes.items()})
    assert (frame.left < 100).sum() > 20
    assert not farout.detect(frame, only="context").flagged.any()


def test_the_largest_tract_is_no_error_if_its_boundary_is_as_long(shared):
    frame = pd.read_csv(shared / "corpus" / "office.disability-acs-2017-2021-tempe-tracts.csv.gz")
    row = int(frame.Shape__Area.idxmax())
    assert not farout.detect(frame).flagged[row]
    frame.loc[row, "Shape__Length"] = frame.Shape__Length.median()
    assert farout.detect(frame).flagged[row]
