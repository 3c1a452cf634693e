"""The squash method on tables: labels, categories, gaps, hard cases and what is said of them."""

import json
import re
from dataclasses import asdict

import numpy as np
import pandas as pd
import pytest

import farout
from farout import InputError
from tests.logistic.planting import simulated


@pytest.fixture
def table():
    """Two classes that overlap near their boundary, with no label that is improbable."""
    X, y = simulated(600, 2, 3)
    y = np.where(np.abs(X.sum(axis=1)) > 1.2, X.sum(axis=1) > 0, y)
    return pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "y": np.where(y, "Yes", "No")})


def squash(table, **options):
    result = farout.detect(pd.DataFrame(table), method="squash", label="y", **options)
    json.dumps([asdict(model) for model in result.models.values()], allow_nan=False)
    return result


def said(result):
    return " ".join(result.notes)


def test_clean_data_is_left_alone(table):
    result = squash(table)
    assert not result.flagged.any()
    assert result.models["refit"] == result.models["ordinary"]
    assert result.sections(None)[-1].rows[0][1:] == ["ordinary", "squashed"]
    assert result.conclusion.startswith("Outliers did not change the conclusion")


def test_a_suspect_is_named_with_its_chance_and_left_out_of_the_refit(table):
    clean = squash(table[1:]).models["ordinary"]
    table.loc[0] = 3, 3, "No"
    result = squash(table)
    [finding] = result.top()
    assert finding[:3] == (1, "y", "No")
    assert re.fullmatch(r"labelled No, but looks like Yes \((over )?\d\d% likely\)", finding.reason)
    assert (finding.kind, finding.expected) == ("label", "Yes")
    assert result.models["refit"].coefficients == pytest.approx(clean.coefficients)
    assert result.models["refit"].std_errors == pytest.approx(clean.std_errors, rel=1e-4)


def test_a_lower_threshold_adds_the_next_least_likely_labels(table):
    result = squash(table).at(0.3)
    line = result.models["refit"].coefficients
    margins = np.where(table.y == "Yes", 1, -1) * (
        line["a"] * table.a + line["b"] * table.b + line["intercept"]
    )
    assert 0 < result.flagged_rows < 100
    assert margins[result.flagged].max() < np.quantile(margins, 0.25)


def test_the_conclusion_names_an_effect_that_outliers_reverse(table):
    table.loc[:59, ["a", "y"]] = np.column_stack([np.linspace(30, 40, 60).astype(object), ["No"] * 60])
    conclusion = squash(table).conclusion
    assert conclusion.startswith("Outliers changed the conclusion: without 60 rows")
    assert "a changes sign" in conclusion


@pytest.mark.parametrize(
    ("no", "yes"), [(0, 1), (False, True), ("n", "Y"), (-1, 1), (2, 10), ("cat", "dog"), ("unsure", "true")]
)
def test_any_two_values_are_labels(table, no, yes):
    result = squash(table.assign(y=[yes if label == "Yes" else no for label in table.y]))
    assert result.models == squash(table).models


def test_a_chosen_class_is_set_against_the_rest(table):
    two = squash(table)
    table.loc[(table.y == "No") & (table.index % 2 == 0), "y"] = "Maybe"
    with pytest.raises(InputError, match="Did you mean 'Maybe'"):
        squash(table, positive="Mabye")
    result = squash(table, positive="yes")
    assert (result.facts["positive"], result.plane().class_names) == ("Yes", ("not Yes", "Yes"))
    assert result.models["ordinary"].coefficients == pytest.approx(two.models["ordinary"].coefficients)


def test_a_category_has_a_term_for_each_level_but_its_commonest(table):
    shop = np.array(["east", "west", "west", "None"])[table.index % 4]
    by_hand = squash(table.assign(east=(shop == "east") * 1.0, none=(shop == "None") * 1.0))
    found = squash(table.assign(shop=shop)).models["ordinary"].coefficients
    expected = by_hand.models["ordinary"].coefficients
    assert set(found) == {"a", "b", "shop=east", "shop=None", "intercept"}
    assert (found["shop=east"], found["shop=None"]) == pytest.approx((expected["east"], expected["none"]))


def test_rows_with_gaps_are_scored_if_labelled_and_left_out_of_the_models(table):
    whole = squash(table[4:])
    table.loc[0, "a"], table.loc[1, "b"], table.loc[2, "y"], table.loc[3, "y"] = np.nan, np.nan, None, "NA"
    result = squash(table)
    assert list(np.flatnonzero(np.isnan(result.scores))) == [2, 3]
    assert "2 rows with no label" in said(result)
    assert "2 rows with a gap" in said(result)
    for name, model in whole.models.items():
        assert result.models[name].coefficients == pytest.approx(model.coefficients)


def test_a_mostly_empty_column_costs_itself_and_not_the_rows(table):
    result = squash(table.assign(rare=table.a.where(table.index < 50) ** 2))
    assert list(result.columns) == ["a", "b"]
    assert result.skipped == {"rare": "is mostly empty in one class"}


@pytest.mark.parametrize("columns", [None, ["id", "a", "b", "y"]])
def test_neither_an_identifier_nor_the_label_is_a_predictor(table, columns):
    assert list(squash(table.assign(id=table.index + 1), columns=columns).columns) == ["a", "b"]


def test_a_column_named_intercept_keeps_its_own_coefficient(table):
    plain = squash(table).models["ordinary"].coefficients
    found = squash(table.rename(columns={"a": "intercept"})).models["ordinary"].coefficients
    assert (found["intercept (column)"], found["intercept"]) == (plain["a"], plain["intercept"])


def test_separation_gives_a_finite_fit_and_a_note():
    result = squash({"x": [1, 2, 3, 4, 6, 7, 8, 9], "y": [0, 0, 0, 0, 1, 1, 1, 1]})
    assert "separation" in said(result).lower()
    assert not result.flagged.any()
    for model in result.models.values():
        assert 0 < model.coefficients["x"] < 5
        assert (model.errors, model.std_errors) == (0, None)


def test_a_level_with_one_class_is_separation_too(table):
    result = squash(table.assign(kind=np.where((table.y == "Yes") & (table.index < 20), "rare", "usual")))
    assert "separation" in said(result).lower()
    assert 0 < result.models["ordinary"].coefficients["kind=rare"] < 10


def test_a_rare_class_is_not_given_up():
    result = squash({"x": np.arange(1.0, 21), "y": [int(x in (15, 18)) for x in range(1, 21)]})
    assert (result.models["ordinary"].recall, result.models["squashed"].recall) == (0, 1)
    assert result.models["squashed"].precision >= 0.25
    assert not result.flagged.any()


def test_default_keeps_its_true_positives(shared):
    result = farout.detect(shared / "real/Default.csv", method="squash", label="default")
    assert result.flagged_rows <= 2
    assert result.models["refit"].recall >= result.models["ordinary"].recall > 0.3
    assert "student=Yes" in result.models["refit"].coefficients


def test_a_collinear_column_is_named_and_changes_nothing_else(table):
    plain, result = squash(table).models["ordinary"], squash(table.assign(total=table.a + 2 * table.b + 7))
    assert "total is collinear" in said(result)
    assert result.models["ordinary"].coefficients == pytest.approx({**plain.coefficients, "total": 0})
    errors = dict(result.models["ordinary"].std_errors)
    assert errors.pop("total") is None
    assert errors == pytest.approx(plain.std_errors, rel=1e-4)


def test_more_columns_than_rows_give_a_penalised_fit():
    X, y = simulated(12, 30, 3)
    result = squash(pd.DataFrame(X).add_prefix("x").assign(y=y))
    assert "12 rows are too few for 31 coefficients" in said(result)
    assert not result.flagged.any()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"y": "Yes"}, {}, "only one class, 'Yes'"),
        ({"y": None}, {}, "has no values"),
        ({"a": 1.5, "b": 2.5}, {}, "No column is left"),
        ({"a": lambda table: table.a.where(table.y == "No")}, {"columns": "a"}, "labelled 'Yes' has a gap"),
        ({"shop": "east"}, {"by": "shop"}, "takes no `by`"),
    ],
)
def test_what_cannot_be_fitted_is_refused_clearly(table, change, options, message):
    with pytest.raises(InputError, match=message):
        squash(table.assign(**change), **options)
