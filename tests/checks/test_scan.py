"""scan as a whole: merging, choosing checks, cleaning, reporting, and the errors known in public tables."""

import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import InputError, detect
from tests.checks.test_context import smallest, stones


def troubled():
    """A code, a gross value and one that only its row gives away."""
    frame = stones().assign(stone=[f"S{n:04}" for n in range(600)])
    frame.loc[smallest(frame), "y"] = 8.8
    frame.loc[100:105, ["noise", "mass"]] = -200
    frame.loc[7, "noise"] = 900
    return frame


def test_one_error_is_one_finding_whichever_checks_saw_it():
    frame = stones()
    frame.loc[3, "x"] *= 10
    (finding,) = detect(frame).top()
    alone = [next(detect(frame, only=kind).top()) for kind in ("extreme", "context")]
    assert (finding.row, finding.column, finding.kind) == (4, "x", "context")
    assert finding.score == max(other.score for other in alone)


def test_only_and_skip_choose_the_checks():
    def kinds(**options):
        return set(detect(troubled(), **options).findings.kind)

    assert kinds() == {"code", "extreme", "context"}
    assert kinds(only="Code") == kinds(skip=["extreme", "context"]) == {"code"}
    with pytest.raises(InputError, match="Did you mean 'context'"):
        kinds(only="contxt")
    with pytest.raises(InputError, match="nothing to look for"):
        kinds(only="code", skip="code")


def test_a_result_pickles():
    result = detect(troubled())
    assert list(pickle.loads(pickle.dumps(result)).at(4).top()) == list(result.at(4).top())


def test_cap_moves_what_has_a_fence_blanks_codes_and_counts_the_rest(farout):
    troubled().to_csv("x.csv", index=False)
    run, cleaned = farout("clean", "x.csv", "--action", "cap", "-o", "out.csv"), pd.read_csv("out.csv")
    assert 60 < cleaned.noise[7] < 100 and cleaned.loc[100:105, ["noise", "mass"]].isna().all(axis=None)
    assert cleaned.y[smallest(cleaned)] == 8.8 and "1 flagged cell left unchanged" in run.err


def test_freezing_keeps_the_fences_and_says_so(farout):
    troubled().to_csv("x.csv", index=False)
    assert "fences" in farout("analyze", "x.csv", "--freeze", "--save-recipe", "r.toml").err
    replay = farout("analyze", "x.csv", "--recipe", "r.toml", "--format", "json").json
    assert {finding["row"] for finding in replay["findings"]} == {8, *range(101, 107)}
    assert replay["checked"] == ["values beyond the frozen fences"]
    sql = farout("sql", "r.toml")
    assert '"noise"' in sql.out and "fences" in sql.err


def test_the_methods_paragraph(farout):
    troubled().to_csv("x.csv", index=False)
    told = farout("clean", "x.csv", "--action", "blank", "-o", "out.csv", "--statement").out
    for part in (
        "x, y, z, mass and noise in 600 rows",
        "flagged 8 rows",
        "7 in noise",
        "(-200)",
        "14 cells blanked",
    ):
        assert part in told
    assert "flagged 8 rows" in " ".join(farout("analyze", "x.csv", "--statement").out.split())
    assert Path("out.csv").exists()


def flagged(shared, name):
    result = detect(shared / "real" / name)
    return result, set(np.flatnonzero(result.flagged) + 1)


def test_taxis(shared):
    trips = pd.read_csv(shared / "real" / "taxis.csv", parse_dates=[1, 2])
    wrong = (trips.fare_amount < 0) | (trips.tpep_dropoff_datetime - trips.tpep_pickup_datetime > "10h")
    _, rows = flagged(shared, "taxis.csv")
    assert wrong.sum() >= 30 and set(trips.index[wrong] + 1) <= rows and len(rows) < 60


def test_abalone(shared):
    _, rows = flagged(shared, "abalone.csv")
    assert {1258, 1418, 2052, 3997, 1211, 1217, 2628, 2642, 3087} <= rows and len(rows) < 25


@pytest.mark.parametrize(
    ("name", "first", "most"),
    [("Davis.csv", 12, 0.01), ("weather.csv", 1010, 0.005), ("diamonds.csv", 24068, 0.005)],
)
def test_the_worst_comes_first_and_little_else_comes(name, first, most, shared):
    result, _ = flagged(shared, name)
    assert next(result.top()).row == first and result.flagged.mean() <= most


def test_flights_stay_quiet(shared):
    assert flagged(shared, "flights.csv.gz")[0].flagged.mean() <= 0.001


def awkward_column(rng, rows, base):
    makers = [
        lambda: base * rng.choice([1, -2, 1e150, 1e-150]),
        lambda: base + rng.normal(0, rng.choice([1e-9, 0.1]), rows),
        lambda: np.exp(base * rng.choice([1, 30])),
        lambda: np.where(rng.random(rows) < rng.choice([0.5, 0.97]), 0, base),
        lambda: np.where(rng.random(rows) < rng.choice([0.3, 0.99]), np.nan, base),
        lambda: np.where(rng.random(rows) < 0.05, rng.choice([np.inf, -np.inf, 1e308, 5e-324], rows), base),
        lambda: np.sort(base).round(),
        lambda: base.round(1) + 1e15,
        lambda: np.where(np.arange(rows) % 2, np.nan, base),
        lambda: np.where(np.arange(rows) % 2, base, np.nan),
        lambda: np.full(rows, 7.0),
        lambda: np.where(base > 0, "up", rng.choice(["down", ""], rows)),
    ]
    return makers[rng.integers(len(makers))]()


@pytest.mark.parametrize("seed", range(40))
def test_awkward_tables_give_finite_scores_and_reasons(seed):
    rng = np.random.default_rng(seed)
    base = rng.normal(size=(rows := rng.choice([6, 21, 31, 45, 300])))
    frame = pd.DataFrame({f"c{n}": awkward_column(rng, rows, base) for n in range(rng.integers(1, 9))})
    frame["base"] = np.where(np.arange(rows) == 3, 9, base)
    result = detect(frame).at(3)
    assert np.array_equal(result.flagged, result.scores > 3) and not np.isinf(result.scores).any()
    assert not [finding for finding in result.top() if "nan" in finding.reason]


def test_a_chosen_check_that_finds_nothing_has_judged_and_one_that_cannot_apply_has_not(farout):
    assert farout("analyze", "sample:readings", "--only", "rule").status == 0
    status, _, error = farout("analyze", "sample:readings", "--only", "date")
    assert status == 2 and "None of the chosen checks applies" in error


def test_a_second_wrong_cell_is_no_evidence_for_the_first(shared):
    first = next(flagged(shared, "diamonds.csv")[0].top())  # its z holds what was meant for y
    assert (first.column, first.suggested) == ("y", None) and first.expected == pytest.approx(8.09, rel=0.03)
