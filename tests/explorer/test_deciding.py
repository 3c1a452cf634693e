"""What a key on a problem or a search puts into the recipe, which must mean what the screen showed."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.analyzing import analyze
from farout.clean.plan import Plan
from farout.errors import InputError
from farout.recipes.evaluation import rows_matching
from farout.views import conditions, deciding
from farout.views.cache import AnalysisCache, Request
from farout.views.correcting import offer_for, typed_mends
from farout.views.problem_list import Lines
from farout.views.queue import Queue
from farout.views.searching import find


@pytest.fixture
def people():
    """Sixty weights in grams, a code in two columns, and a misspelt town."""
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        {
            "body weight": rng.uniform(45, 110, 2000).round(1),
            "income": rng.integers(20_000, 90_000, 2000),
            "debt": rng.integers(1000, 9000, 2000),
            "town": rng.choice(["Stockholm", "Trinidad and Tobago"], 2000),
        }
    )
    table.loc[100:159, "body weight"] = (table["body weight"] * 1000).round()
    table.loc[200:239, "income"] = table.loc[230:249, "debt"] = -999
    table.loc[7, "town"] = "Stokholm"
    return table


def listed(result):
    fit = replace(result.spec, threshold=None)
    data = AnalysisCache(result.table).view_data(Request(fit, result.threshold - 1, result.threshold))
    return Lines(data.problems, result.threshold)


def decided(result, kind, action):
    """The result after one key on the problem of this kind, as a recipe would give it; and the ruling."""
    lines = listed(result)
    selection = lines.selection(next(entry for entry in lines if entry.kind == kind))
    ruling = deciding.Plan(
        selection, action, offer_for(selection).mends if action == "correct" else ()
    ).ruling()
    spec = replace(
        result.spec,
        decisions=tuple(own.decision for own in ruling.outcomes),
        verdicts=tuple(verdict for _, verdict in ruling.verdicts),
    )
    return analyze(result.table, spec), ruling


@pytest.mark.parametrize("source", ["sample:sales", "sample:sensor", "sample:loans"])
def test_the_list_has_the_problems_of_the_report(source):
    result = detect(source)
    lines = listed(result)
    shown = [(entry.kind, set(entry.columns), entry.rows) for entry in map(lines.problem, lines.open)]
    assert shown == [(problem.kind, set(problem.columns), problem.count) for problem in result.problems]


@pytest.mark.parametrize("action", ["keep", "drop", "correct"])
@pytest.mark.parametrize("kind", ["unit", "code", "spelling"])
def test_a_problem_becomes_decisions_that_do_what_was_shown(people, kind, action):
    after, ruling = decided(detect(people), kind, action)
    assert ruling.outcomes and not ruling.verdicts
    assert kind not in [problem.kind for problem in after.problems]
    for (_, shown), (_, evaluated) in zip(ruling.outcomes, after.decisions.outcomes, strict=True):
        # A decision has no more to do in a row that an earlier one drops.
        shown = shown.where(np.isin(shown.rows, evaluated.rows)) if action == "drop" else shown
        np.testing.assert_array_equal(shown.rows, evaluated.rows)
        np.testing.assert_allclose(shown.values, evaluated.values)
        assert shown.texts.tolist() == evaluated.texts.tolist()


def test_a_fix_holds_for_values_that_are_not_in_this_file(people):
    after, _ = decided(detect(people), "unit", "correct")
    later = people.assign(**{"body weight": [20_000, 250_000, 180, *people["body weight"][3:]]})
    mended = detect(later).with_decisions(after.spec.decisions).clean("decided")["body weight"]
    assert mended[:3].tolist() == [20, 250, 180] and mended[3:].between(45, 110).all()


def test_keeping_a_crowd_does_not_keep_all_that_lies_beyond_it(people):
    after, _ = decided(detect(people), "unit", "keep")
    later = people.assign(**{"body weight": [120_000, 9e9, *people["body weight"][2:]]})
    assert detect(later, "iqr").with_decisions(after.spec.decisions).flagged[:2].tolist() == [False, True]


@pytest.mark.parametrize("labels", [["a", "b"], [1, 2]])
def test_values_that_are_far_only_in_their_group_get_a_condition_on_it(labels):
    table = pd.DataFrame({"g": labels * 100, "v": np.tile([10, 1000], 100) + np.arange(200) % 7})
    table.loc[[4, 6, 8], "v"] = 1001, 1002, 1003
    after, ruling = decided(detect(table, "iqr", "v", by="g"), "extreme", "drop")
    assert not ruling.verdicts and list(after.decisions.dropped) == [4, 6, 8]


def test_the_correction_of_one_slip_is_for_that_row_alone():
    _, ruling = decided(detect("sample:readings"), "extreme", "correct")
    assert not ruling.outcomes and [(row, verdict.text) for row, verdict in ruling.verdicts] == [(12, "10")]


def test_keeping_one_problem_leaves_the_others_of_its_rows(people):
    people = people.assign(id=np.arange(2000))
    people = pd.concat([people, people[195:205]], ignore_index=True)
    after, _ = decided(detect(people, only=["duplicate", "code"]), "duplicate", "keep")
    assert "duplicate" not in [problem.kind for problem in after.problems]
    assert after.flagged[2000:].tolist() == [False] * 5 + [True] * 5


def test_an_expected_value_is_offered_with_the_decimals_of_its_column():
    result = detect("sample:sensor")
    (finding,) = result.findings_in([437])[437]
    lines = listed(result)
    entry = replace(
        lines[0], cursor=lines[0].cursor._replace(row=437, column="temperature", scope=""), kind=""
    )
    assert [mend.text for mend in offer_for(lines.selection(entry)).mends] == [f"{finding.expected:.1f}"]


@pytest.mark.parametrize("seed", range(20))
def test_a_range_holds_just_its_cells(seed):
    rng = np.random.default_rng(seed)
    values = rng.standard_t(2, 60).round(rng.integers(1, 9)) * 10.0 ** rng.integers(-9, 9)
    low, high = np.quantile(values, np.sort(rng.random(2)))
    is_own = (values < low) | (values > high) if seed % 2 else (values >= low) & (values <= high)
    rows = np.flatnonzero(is_own)
    where = conditions.of_range("v", values, rows, rows[:0], is_closed=seed % 3 == 0)
    assert rows_matching(detect(pd.DataFrame({"v": values}), "iqr").table, where).tolist() == rows.tolist()
    rows = np.argsort(values)[[50, 58]]
    assert conditions.of_range("v", values, rows, rows[:0], is_closed=False) is None


@pytest.mark.parametrize(
    ("search", "query"),
    [
        ("body weight > 100", "`body weight` > 100"),
        ("town = trinidad and tobago", "town == 'Trinidad and Tobago'"),
        ("town = Trinidad and Tobago and debt<0", "town == 'Trinidad and Tobago' and debt < 0"),
        (
            "(debt < 0 or income < 0) and town != stockholm",
            "(debt < 0 or income < 0) and town != 'Stockholm'",
        ),
        ("income between 1 and 30000", "1 <= income <= 30000"),
        ("income < debt * 4", "income < debt * 4"),
        ("income < debt", "income < debt"),
        ("town = 'Stokholm' or debt = -999", "town == 'Stokholm' or debt == -999"),
        ("town =", "town == ''"),
        ("'and tob'", "town == 'Trinidad and Tobago'"),
    ],
)
def test_a_search_takes_plain_words_and_sql(people, search, query):
    found = find(listed(detect(people, "iqr"))._queue, search)
    rows = np.flatnonzero(found.rows).tolist()
    assert rows == people.query(query).index.tolist()
    assert rows_matching(detect(people, "iqr").table, found.condition).tolist() == rows


def test_dates_are_searched_as_dates():
    days = pd.date_range("2026-01-01", periods=30).strftime("%d %b %Y")
    queue = listed(detect(pd.DataFrame({"day": days})))._queue
    assert np.flatnonzero(find(queue, "day < 2026-01-04").rows).tolist() == [0, 1, 2]
    with pytest.raises(InputError, match="No column named 'dai'"):
        find(queue, "dai < 2026-01-04")


def test_exchanged_cells_are_written_as_their_new_columns_write_numbers(farout):
    result, _ = decided(detect("sample:patients"), "swap", "correct")
    assert {(own.column, own.text) for own in result.spec.verdicts} == {("height", "175"), ("weight", "68.0")}
    farout("clean", "sample:patients", "--action", "fix", "-o", "fixed.csv")
    assert pd.read_csv("fixed.csv", dtype=str).loc[317, ["height", "weight"]].tolist() == ["175", "68.0"]


def test_a_kept_cell_is_not_counted_as_corrected(people):
    people.loc[7, "income"] = -999
    result = detect(people)
    lines = listed(result)
    entry = next(entry for entry in lines if entry.kind == "spelling")
    selection = replace(lines.selection(entry), is_whole=False)
    ruling = deciding.Plan(selection, "keep").ruling()
    kept = result.decided([verdict for _, verdict in ruling.verdicts])
    assert [why.column for why in kept.top() if why.row == 8] == ["income"]
    assert "corrected" not in Plan(kept, "decided").changes().summary


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_a_column_of_dates_takes_only_dates(suffix):
    days = pd.Series(pd.date_range("2024-01-01", periods=200)).mask(lambda own: own.index == 9, "1924-01-10")
    table, path = pd.DataFrame({"day": days, "n": np.arange(200) % 7}), f"days.{suffix}"
    getattr(table, f"to_{suffix}")(path, index=False)
    lines = listed(detect(path))
    selection = lines.selection(next(entry for entry in lines if entry.columns == ("day",)))
    for text in ("/2", "soon", "12"):
        with pytest.raises(InputError):
            typed_mends(selection, text)
    assert [str(typed_mends(selection, text)[0]) for text in ("2024-01-10", "")] == ["2024-01-10", "blank"]


def test_a_cell_that_nearly_has_a_skipped_kind_is_listed_under_its_other_one(shared):
    path = shared / "corpus" / "office.allegheny-county-tobacco-vendors.csv.gz"
    result = detect(path, skip=["spelling:License_Type"])
    assert Queue(result, result.threshold - 2).flagged_rows(result.threshold) == result.flagged_rows


@pytest.mark.parametrize("name", ["office.surface-water-quality-monitoring-data", "study.modeldata.oils"])
def test_a_table_that_is_scanned_again_lists_the_same_problems(name, shared):
    """One has a key that only a full read shows to be one, and the other repeats that flag no row."""
    result = detect(shared / "corpus" / f"{name}.csv.gz")
    lines = listed(result)
    shown = [(entry.kind, set(entry.columns), entry.rows) for entry in map(lines.problem, lines.open)]
    assert shown == [(own.kind, set(own.columns), own.count) for own in result.problems]


@pytest.mark.parametrize("factor", [2.54, 1 / 2.54, 60])
def test_a_factor_is_a_standing_decision_though_its_suggestions_are_rounded(factor):
    heights = np.random.default_rng(0).normal(170, 7, 600).round()
    heights[::15] = (heights[::15] * factor + 0.3).round(1)
    after, ruling = decided(detect(pd.DataFrame({"height": heights})), "unit", "correct")
    assert len(ruling.outcomes) == 1 and not ruling.verdicts
    np.testing.assert_allclose(after.table.numbers("height").values[::15], heights[::15] / factor, atol=0.051)
