"""Which labels squash names on tables of any number of classes, and what it says of them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs, make_moons
from sklearn.metrics import f1_score

import farout
from tests.benchmarks.label_tables import changed, shared_tables


def clusters(sizes, apart=5.0, seed=0):
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = np.random.default_rng(seed).normal(size=(len(labels), 6)) + apart / 2**0.5 * np.eye(6)[labels]
    return pd.DataFrame(X).add_prefix("x").assign(label=np.array(list("abcdef"))[labels])


def spoil(table, share):
    labels = changed(table.label, share)
    return table.assign(label=labels), labels != table.label.to_numpy()


def squash(table, **options):
    return farout.detect(table, method="squash", label="label", **options)


def test_changed_labels_are_named_with_their_true_class():
    table, wrong = spoil(clean := clusters([200] * 4), 0.05)
    result = squash(table)
    assert f1_score(wrong, result.flagged) > 0.9
    assert result.facts["boundary"] == "straight"
    assert result.facts["wrong_share"] == pytest.approx(0.05, abs=0.01)
    suggested = {finding.row - 1: finding.suggested for finding in result.top() if finding.suggested}
    assert 0 < len(suggested) < result.flagged_rows
    assert list(suggested.values()) == list(clean.label[list(suggested)])


def test_the_report_gives_the_conclusion_first_and_only_log_odds_as_coefficients():
    result = farout.detect("sample:loans", method="squash", label="repaid")
    conclusion, _, coefficients, fits = result.sections()
    assert conclusion.title == result.conclusion
    assert coefficients.rows[0][1:] == ["ordinary", "refit"]
    assert fits.rows[0][1:] == ["ordinary", "squashed", "refit"]
    assert {45, 170, 260, 333, 412} <= set(result.findings.row)
    assert result.models["squashed"].errors < 0.8 * result.models["ordinary"].errors


@pytest.mark.parametrize("rows", [600, 60_000])
def test_a_curved_boundary_is_used_where_the_classes_bend(rows):
    X, y = make_moons(rows, noise=0.12, random_state=0)
    table, wrong = spoil(pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "label": y}), 0.05)
    result = squash(table)
    assert result.facts["boundary"] == "curved"
    assert "curved boundary" in result.statement
    assert f1_score(wrong, result.flagged) > 0.9


@pytest.mark.parametrize("classes", [2, 4])
def test_one_class_often_taken_for_another_is_found_and_reported(classes):
    table = clusters([300] * classes, seed=1)
    table.loc[:59, "label"] = "b"
    result = squash(table)
    assert f1_score(table.index < 60, result.flagged) > 0.9
    assert result.facts["confusions"][0] == {"label": "b", "likely": "a", "rows": pytest.approx(60, abs=6)}


def test_rows_with_gaps_are_judged_and_a_gap_makes_no_suspect():
    table, wrong = spoil(clusters([300] * 3, apart=7), 0.05)
    table = table.assign(twin=table.x0 + table.x5 / 2)
    gaps = np.random.default_rng(1).random(table.shape) < 0.15
    gaps[:, table.columns == "label"] = False
    result, holed = squash(table.mask(gaps)), gaps.any(axis=1)
    assert not np.isnan(result.scores).any()
    assert f1_score(wrong[holed], result.flagged[holed]) > 0.75
    assert result.flagged[holed & ~wrong].mean() < 0.01


def test_a_class_with_no_complete_row_is_modelled_with_its_gaps_filled():
    table = clusters([100, 100])
    result = squash(table.assign(x5=table.x5.where(table.label == "a")), columns=["x0", "x1", "x5"])
    assert "gaps filled in" in " ".join(result.notes)
    assert result.models["refit"].recall > 0.95


def test_overlap_is_not_flagged():
    assert sum(squash(clusters([200] * 4, apart=2, seed=seed)).flagged_rows for seed in range(3)) < 24


def test_a_rare_class_is_not_flagged_wholesale_among_wrong_labels():
    table, wrong = spoil(clusters([300] * 3), 0.05)
    apart = clusters([0, 0, 0, 8], seed=1)
    within = clusters([8, 8, 8], seed=2).assign(label="e")
    result = squash(pd.concat([table, apart, within, within[:1].assign(label="f", x0=0)], ignore_index=True))
    assert result.flagged[len(table) :].sum() <= 1
    assert f1_score(wrong, result.flagged[: len(table)]) > 0.9
    assert "too like other classes: e (24 rows) and f (1 row)" in " ".join(result.notes)


def test_a_positive_class_is_judged_among_all_the_classes():
    x = np.random.default_rng(0).normal(size=300) + np.repeat([0, 8, 16], 100)
    table = pd.DataFrame({"x": x, "label": np.repeat(["low", "middle", "high"], 100)})
    table.loc[[0, 1, 2, 150, 151, 299], "label"] = "middle", "high", "high", "low", "high", "low"
    assert list(np.flatnonzero(squash(table).flagged)) == [0, 1, 2, 150, 151, 299]
    result = squash(table, positive="middle")
    assert list(np.flatnonzero(result.flagged)) == [0, 150, 151]
    assert list(result.models["refit"].coefficients) == ["x", "intercept"]


def test_the_plane_sets_the_given_class_against_the_likeliest_other():
    table = clusters([100] * 3, apart=8)
    table.loc[0, "label"] = "c"
    plane = squash(table).plane()
    assert list(np.flatnonzero(plane.values[0] < plane.values[1])) == [0]
    assert [plane.class_names[code] for code in plane.classes] == list(table.label)


@pytest.mark.parametrize("values", [np.arange(900) / 7, np.arange(900) % 100 / 2, 18 + np.arange(900) % 60])
def test_a_measurement_is_no_label(values):
    with pytest.raises(farout.InputError, match=r"is a measurement .* use `?model"):
        squash(clusters([900]).assign(label=values))


def test_many_numbered_classes_are_classes():
    X, y = make_blobs(1200, 10, centers=60, random_state=0)
    table, wrong = spoil(pd.DataFrame(X).add_prefix("x").assign(label=y), 0.05)
    assert f1_score(wrong, squash(table).flagged) > 0.9


@pytest.mark.parametrize("code", [99_999_999, -999])
def test_a_code_for_a_missing_value_is_a_gap_and_makes_no_suspect(code):
    table = clusters([300, 300], apart=3)
    table["x1"] += 20
    coded, blank = (table.assign(x1=table.x1.mask(table.index % 20 == 0, cell)) for cell in (code, np.nan))
    result = squash(coded)
    assert result.scores == pytest.approx(squash(blank).scores)
    assert f"{code:,} in x1 looks like a code" in " ".join(result.notes)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("far_share", [0.3, 0.7, 0.98])
def test_a_rare_class_that_lies_far_out_is_not_condemned(classes, far_share):
    table = clusters([1500] * (classes - 1), apart=3)
    rare = clusters([100], apart=3, seed=1).assign(label="fault")
    rare["x4"] += 1.5
    rare.loc[rare.index < 100 * far_share, "x5"] += np.linspace(30, 60, round(100 * far_share))
    result = squash(pd.concat([rare, table], ignore_index=True))
    assert result.flagged[:100].sum() <= 5


def test_a_class_that_lies_on_both_sides_of_another_keeps_both_halves():
    table = clusters([1400], apart=0)
    table["x0"] = table.x0 / 2 + np.repeat([-8, 0, 2], [330, 700, 370])
    table["label"] = np.repeat(["outer", "inner", "outer"], [330, 700, 370])
    assert not squash(table).flagged[:330].any()


def test_exceptions_to_a_cutoff_are_flagged_even_beside_it():
    table = clusters([3000]).assign(glucose=np.random.default_rng(1).normal(100, 20, 3000))
    table["label"] = np.where(table.glucose > 126, "high", "normal")
    missed = table.glucose[table.glucose > 128].nsmallest(4).index
    table.loc[missed, "label"] = "normal"
    result = squash(table)
    assert set(np.flatnonzero(result.flagged)) == set(missed)
    assert {finding.expected for finding in result.top()} == {"high"}


def test_exceptions_to_the_ranges_that_define_several_classes_are_flagged():
    table = clusters([4000]).assign(bmi=np.random.default_rng(1).normal(25, 5, 4000))
    table["label"] = pd.cut(table.bmi, [0, 18.5, 25, 30, 99], labels=["low", "fit", "high", "obese"]).astype(
        str
    )
    slips = [table.bmi[table.bmi > cut + 0.2].nsmallest(3).index for cut in (25, 30)]
    table.loc[slips[0], "label"], table.loc[slips[1], "label"] = "fit", "high"
    assert set(np.flatnonzero(squash(table).flagged)) == {*slips[0], *slips[1]}


def test_a_long_tail_of_one_class_is_no_mislabelled_group():
    rng = np.random.default_rng(0)
    deaths = [*rng.poisson(3, 250), *rng.lognormal(5.7, 0.6, 100), *rng.lognormal(3.5, 0.5, 350)]
    table = pd.DataFrame({"deaths": deaths, "x": rng.normal(size=700), "label": np.repeat(["a", "b"], 350)})
    assert squash(table).flagged[250:350].sum() <= 5


def test_rows_of_one_patient_check_each_other():
    patient = np.repeat(np.arange(20), 30)
    arm = np.random.default_rng(0).choice(["drug", "placebo"], 20)[patient]
    table, wrong = spoil(clusters([600]).assign(patient_id=patient + 1001, label=arm), 0.05)
    result = squash(table)
    assert f1_score(wrong, result.flagged) > 0.8
    assert "patient_id" not in result.models["refit"].coefficients


def test_the_covid_tests_that_contradict_their_measurement_are_the_suspects(shared):
    table = pd.read_csv(file := shared / "messy/covid_testing.csv.gz")
    against = table.eval(
        "result == 'negative' and ct_result < 45 or result == 'positive' and ct_result == 45"
    )
    flagged = farout.detect(file, method="squash", label="result").flagged
    assert f1_score(against, flagged) > 0.9


def test_no_loan_is_suspected_for_its_missing_value_code(shared):
    coded = (pd.read_csv(file := shared / "messy/credit.csv.gz") == 99_999_999).any(axis=1)
    assert not farout.detect(file, method="squash", label="Status").flagged[coded].any()


def test_awkward_little_tables_give_finite_scores_or_a_clear_refusal():
    rng, judged = np.random.default_rng(0), 0
    for _ in range(60):
        shape = rng.integers(4, 40), rng.integers(1, 5)
        cells = rng.choice([0, 0, 1, -1, 2.5, 1e-9, 1e7, -1e200, np.nan], shape)
        table = (
            pd.DataFrame(cells).add_prefix("x").assign(label=rng.integers(rng.integers(2, 5), size=shape[0]))
        )
        try:
            result = squash(table)
        except farout.InputError:
            continue
        judged += 1
        assert np.isfinite(result.scores[table[list(result.columns)].abs().lt(10).any(axis=1)]).all()
        assert np.isfinite([result.facts["wrong_share"], *result.models["refit"].coefficients.values()]).all()
    assert judged > 40


def test_four_grains(shared):
    result = farout.detect(shared / "cases/four-grains.csv", method="squash", label="grain")
    assert sorted(result.findings.row) == [10, 50, 100, 130, 200, 260]
    rye = farout.detect(shared / "cases/four-grains.csv", method="squash", label="grain", positive="rye")
    assert sorted(rye.findings.row) == [10, 100, 130, 200]


@pytest.mark.usefixtures("shared")
def test_the_shared_tables_changed_labels_are_found():
    cases = [(table, wrong) for _, share, table, wrong in shared_tables() if share == 0.05]
    assert np.mean([f1_score(wrong, squash(table).flagged) for table, wrong in cases]) > 0.78


def test_labels_that_nothing_predicts_are_left_alone():
    result = squash(clusters([150] * 5, apart=0))
    assert (result.flagged_rows, result.facts["boundary"]) == (0, "straight")
    assert "can't tell the classes apart" in " ".join(result.notes)


def test_with_no_flag_the_least_likely_labels_are_shown():
    table = clusters([200, 200], apart=2)
    result = squash(table)
    against = np.where(table.label == "a", 1, -1) * (table.x1 - table.x0)  # by the true boundary
    assert (result.flagged_rows, len(result.near)) == (0, 5)
    assert {finding.row - 1 for finding in result.near} < set(np.argsort(-against)[:20])
    assert all(finding.reason.endswith("% of such rows have this label)") for finding in result.near)


@pytest.mark.parametrize("seed", range(3))
def test_a_rare_outcome_that_no_row_makes_likely_is_not_called_mislabelled(seed):
    rng = np.random.default_rng(seed)
    x = rng.random(5000)
    happens = rng.random(5000) < 0.05 + 0.3 * x**6
    assert squash(pd.DataFrame({"x": x, "label": happens})).flagged_rows < 0.03 * happens.sum()


def test_a_misspelt_class_is_a_finding_and_no_class():
    table = clusters([100, 100]).replace({"a": "Adelie", "b": "Chinstrap"})
    table.loc[[3, 150], "label"] = "Adelei", "Chinstrp"
    result = squash(table)
    found = {finding.row: (finding.kind, finding.suggested) for finding in result.top()}
    assert found == {4: ("spelling", "Adelie"), 151: ("spelling", "Chinstrap")}
    assert result.facts["classes"] == ["Adelie", "Chinstrap"]


@pytest.mark.parametrize("codes", [{"a": "p", "b": "q", "c": "r"}, {"a": 0.5, "b": 2.5, "c": 1.5}])
def test_a_copy_of_the_label_does_not_hide_its_errors(codes):
    table, wrong = spoil(clusters([150] * 3, apart=7), 0.05)
    without = squash(table).flagged
    table["copy"] = table.label.map(codes)
    result = squash(table)
    assert without[wrong].any()
    assert list(result.flagged) == list(without)
    assert result.skipped == {"copy": "repeats label, and would hide its errors"}
    assert "Every label follows from copy" in " ".join(squash(table, columns=["x0", "copy"]).notes)


def test_a_column_that_fixes_every_label_is_named_and_one_that_nearly_does_ranks_the_exception_first():
    table = clusters([600] * 2, apart=1)
    table["town"] = table.label + np.array(["x", "y"])[table.index % 2]
    assert "Every label follows from town" in " ".join(squash(table).notes)
    table.loc[1150, "label"] = "a"
    result = squash(table)
    assert np.argmax(result.scores) == 1150
    assert "follows from" not in " ".join(result.notes)
