import numpy as np
import pandas as pd
import pytest

import farout


def orders(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"price": rng.lognormal(3, 0.5, rows).round(2), "units": rng.integers(1, 12, rows)})
    frame["net"] = (frame.price * frame.units).round(2)
    frame["freight"] = rng.uniform(3, 30, rows).round(2)
    frame["rebate"] = np.where(rng.random(rows) < 0.02, rng.integers(2, 9, rows), 0)
    return frame.assign(total=(frame.net + frame.freight - frame.rebate).round(2))


def rules(frame):
    return list(farout.detect(frame, only="rule").top())


def test_a_table_that_obeys_its_rules_is_quiet_though_a_term_is_seldom_there():
    assert not any(rules(orders(seed=seed)) for seed in range(5))


def test_a_slight_break_of_a_sum_is_found_and_the_sum_is_stated():
    frame = orders()
    right = frame.total[7]
    frame.loc[7, "total"] += 0.5
    (finding,) = farout.detect(frame).top()
    assert (finding.row, finding.column, finding.kind, finding.expected) == (8, "total", "rule", right)
    assert "total = net + freight − rebate in 399 of 400 rows" in finding.reason
    assert finding.suggested is None  # freight could as well be the wrong one


def test_a_cell_in_two_broken_rules_is_one_finding_with_its_right_value():
    frame = orders()
    right = frame.net[7]
    frame.loc[7, "net"] += 2
    (finding,) = farout.detect(frame).top()
    assert (finding.row, finding.column, finding.suggested) == (8, "net", right)


def test_a_product_is_stated():
    frame = orders()[["price", "units", "net"]]
    frame.loc[30, "net"] += 1
    (finding,) = rules(frame)
    assert finding.row == 31 and "net = price × units" in finding.reason


def test_a_quotient_with_a_square_holds_to_its_rounding():
    rng = np.random.default_rng(0)
    height, weight = rng.normal(1.72, 0.1, 300), rng.normal(75, 12, 300)
    frame = pd.DataFrame({"height": height.round(3), "weight": weight.round(1)})
    frame["bmi"] = (weight / height**2).round(1)
    assert not rules(frame)
    frame.loc[4, "bmi"] += 2
    (finding,) = rules(frame)
    assert finding.row == 5 and "height²" in finding.reason


def test_rounded_shares_of_a_hundred():
    shares = pd.DataFrame(
        100 * np.random.default_rng(0).dirichlet([3, 5, 2], 200), columns=list("abc")
    ).round(1)
    assert not rules(shares)
    shares.loc[9, "b"] += 3
    (finding,) = rules(shares)
    assert finding.row == 10 and "add up to 103.1, not 100: a + b + c = 100" in finding.reason


def test_a_sum_that_many_rows_miss_slightly_is_no_rule():
    frame = orders()[["net", "freight", "total"]]
    frame.loc[::12, "total"] += 1
    assert not rules(frame)


def test_every_gross_break_of_a_sum_is_counted():
    frame = orders().assign(total=lambda f: (f.net + f.freight).round(2))[["net", "freight", "total"]]
    frame.loc[::16, "total"] += 60
    found = rules(frame)
    assert len(found) == 25 and all("in 375 of 400 rows" in finding.reason for finding in found)


def test_a_miss_of_a_ten_thousandth_breaks_no_formula():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"miles": rng.uniform(5, 90, 200)}).assign(feet=lambda f: f.miles * 5280)
    frame.loc[3, "feet"] *= 1.0001
    frame.loc[9, "feet"] *= 1.01
    assert [finding.row for finding in rules(frame)] == [10]


@pytest.mark.parametrize(("are_refunds", "flagged"), [(False, 30), (True, 0)])
def test_many_negative_amounts_break_the_sign_unless_a_label_explains_them(are_refunds, flagged):
    fares = 2.5 + np.random.default_rng(0).gamma(1.2, 9, 1500).round(1)
    fares[:30] = -fares[:30] - 3
    kinds = np.where(fares < 0, "refund", "trip") if are_refunds else ["cash", "card"] * 750
    assert len(rules(pd.DataFrame({"fare": fares, "kind": kinds}))) == flagged


@pytest.mark.parametrize(
    "part", [lambda rng: rng.uniform(0.3, 1, 900), lambda rng: rng.normal(0.45, 0.04, 900)]
)
def test_a_part_is_no_more_than_its_whole(part):
    rng = np.random.default_rng(0)
    whole = rng.uniform(10, 100, 900)
    frame = pd.DataFrame({"whole": whole, "part": whole * part(rng)}).round(1)
    frame.loc[3] = 30.0, 36.0
    (finding,) = rules(frame)
    assert finding.row == 4 and "part ≤ whole in 899 of 900 rows" in finding.reason


def test_the_credits_of_a_ledger_break_no_sign():
    amounts = np.random.default_rng(0).lognormal(8, 3, 1500).round(2)
    amounts[:30] *= -1
    assert not rules(pd.DataFrame({"amount": amounts}))


def test_an_order_that_fails_among_the_least_counts_is_no_rule():
    rng = np.random.default_rng(0)
    games = np.append(rng.integers(1, 4, 400), rng.integers(4, 160, 1600))
    turns = np.round(games * rng.normal(3.5, 0.3, 2000))
    turns[np.flatnonzero(games == 1)[:4]] = 0
    assert not rules(pd.DataFrame({"games": games, "turns": turns}))
    turns[np.flatnonzero(games == 1)[:4]], turns[-1] = 3, games[-1] // 2
    assert [finding.row for finding in rules(pd.DataFrame({"games": games, "turns": turns}))] == [2000]


def test_a_negative_amount_breaks_the_sign():
    fares = pd.Series(2.5 + np.random.default_rng(0).gamma(1.2, 9, 3000).round(1), name="fare")
    fares[[5, 50]] = -6.5, -8
    assert sorted((f.row, f.reason) for f in farout.detect(fares).top()) == [
        (6, "fare is -6.5: fare ≥ 0 in 2,998 of 3,000 rows"),
        (51, "fare is -8: fare ≥ 0 in 2,998 of 3,000 rows"),
    ]


def test_a_tail_that_merely_crosses_zero_or_another_column_is_no_break():
    rng, crossed, flagged = np.random.default_rng(0), 0, 0
    for _ in range(30):
        a = rng.normal(30, 10, 1000)
        frame = pd.DataFrame({"a": a, "b": a + rng.normal(9, 3, 1000)})
        frame["skewed"] = rng.gamma(1.5, 10, 1000) + rng.normal(0.5, 1, 1000)
        crossed += sum(map(any, (frame.a < 0, frame.b < frame.a, frame.skewed < 0)))
        flagged += bool(rules(frame))
    assert crossed > 50 and flagged <= 1


def test_the_reported_case(shared):
    found = farout.detect(shared / "cases" / "broken-total.csv").findings
    assert sorted(found.row) == [30, 90, 160] and set(found.column) == {"total"}
    assert found.reason.str.contains("total = subtotal + tax − discount", regex=False).all()


@pytest.mark.parametrize("seed", range(4))
def test_a_mean_of_like_scores_is_not_taken_for_a_product(seed):
    rng = np.random.default_rng(seed)
    reading = rng.normal(650, 20, 400).round(1)
    maths = (reading + 5 * rng.standard_t(5, 400)).round(1)
    assert not rules(pd.DataFrame({"mean": (reading + maths) / 2, "reading": reading, "maths": maths}))


def test_columns_that_merely_differ_in_size_make_no_order():
    rng, crossed = np.random.default_rng(0), 0
    for _ in range(10):
        hours = rng.lognormal(5, 2.5, 500)
        frame = pd.DataFrame({"hours": hours, "wage": hours * rng.lognormal(-3.5, 1.2, 500)})
        crossed += (frame.wage > frame.hours).any()
        assert not rules(frame)
    assert crossed > 3


def test_a_short_table_does_not_show_that_an_order_is_remote():
    rng = np.random.default_rng(0)
    south = rng.uniform(10, 100, 70)
    frame = pd.DataFrame({"south": south, "east": south * rng.normal(0.6, 0.03, 70)}).round(1)
    frame.loc[3] = 30.0, 36.0
    assert not rules(frame)


def test_two_questions_that_the_same_people_skipped_are_not_one():
    rng = np.random.default_rng(0)
    answers = np.where(rng.random((1600, 1)) < 0.5, 2, rng.random((1600, 2)) < 0.01)
    assert not rules(pd.DataFrame(answers, columns=["pica", "diabetes"]))


def test_the_rounding_of_a_calculation_breaks_no_order():
    rng = np.random.default_rng(0)
    died = rng.uniform(1, 12, 400)
    frame = pd.DataFrame({"ill": died * np.minimum(rng.uniform(0.2, 1.3, 400), 1), "died": died})
    frame.loc[[3, 7], "ill"] = died[3] + 2e-13, died[7] + 0.5
    assert [finding.row for finding in rules(frame)] == [8]


def test_a_copy_of_three_prices_is_a_rule():
    price = np.random.default_rng(0).choice([9.99, 19.99, 49.99], 1000)
    frame = pd.DataFrame({"price": price, "paid": price})
    frame.loc[5] = 9.99, 49.99
    assert [finding.row for finding in rules(frame)] == [6]


def test_a_count_is_not_blamed_if_it_would_have_to_be_negative():
    rng = np.random.default_rng(0)
    confirmed, suspected = (rng.lognormal(2, 1.5, 600).round() * (rng.random(600) < 0.7) for _ in range(2))
    frame = pd.DataFrame({"confirmed": confirmed, "suspected": suspected, "all": confirmed + suspected})
    frame.loc[7] = 249, 3, 0
    assert [(finding.row, finding.column) for finding in rules(frame)] == [(8, "all")]


def test_a_share_that_is_worked_out_rightly_is_not_contradicted_by_its_own_terms(shared):
    path = shared / "corpus" / "office.flu-clinicallab-byregion-fluseason.csv.gz"
    frame = pd.read_csv(path)
    (row,) = np.flatnonzero((frame.number_positive == 17) & (frame.specimens_tested == 22))
    assert farout.detect(path, only="context").flagged[row]
    assert not farout.detect(path).flagged[row]
