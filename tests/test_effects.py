"""A model's effects with the outliers, without them and by the robust fit."""

import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pytest import approx
from scipy.special import expit

from farout import InputError, detect
from farout.effects.formula import parse
from farout.recipes.verdicts import verdicts_on

MODEL = "weight ~ group + age"
# Estimate, low and high from R 4.5.3 on `people`: lm with confint, and glm with confint.default.
R_ALL = {
    "Intercept": (34.014152134, -48.6942074337, 116.722511702),
    "group[T.b]": (-22.221218152, -74.2351385698, 29.792702265),
    "group[T.c]": (-33.260419517, -84.4154894654, 17.894650431),
    "age": (1.561689927, -0.2617218785, 3.385101732),
}
R_WITHOUT_ROW_5 = {
    "Intercept": (48.9163906919, 45.9767819572, 51.8559994267),
    "group[T.b]": (3.1457389853, 1.2835278566, 5.0079501141),
    "group[T.c]": (-0.5202293650, -2.3627552057, 1.3222964757),
    "age": (0.4273463861, 0.3617217212, 0.4929710511),
}
R_CURVED = {
    "Intercept": (3.8343998395351, 2.6552317346570, 5.0135679444132),
    "group[T.b]": (0.2413272812148, -0.4513566218716, 0.9340111843012),
    "group[T.c]": (0.3408986032098, -0.3591090389955, 1.0409062454150),
    "age": (0.0058700154873, -0.0547928068059, 0.0665328377805),
    "I(age^2)": (0.0001258318929, -0.0006092175575, 0.0008608813432),
    "group[T.b]:age": (-0.0071039496321, -0.0252090235287, 0.0110011242646),
    "group[T.c]:age": (-0.0111030066844, -0.0272250410312, 0.0050190276623),
}
R_LOGISTIC = {
    "Intercept": (-3.07834460135, -5.41991146548, -0.7367777372),
    "group[T.b]": (0.38012733220, -0.99086482559, 1.7511194900),
    "group[T.c]": (0.86127497458, -0.51336169022, 2.2359116394),
    "age": (0.06960171295, 0.01850134818, 0.1207020777),
}
# From robustbase: lmrob with tuning.psi = 3.883, and glmrob with method = "BY", which stops a little early.
R_MM = [48.7649032586, 3.1683787142, -0.5313319538, 0.4305663537]
R_BIANCO_YOHAI = [-3.0105155286, 0.3717515043, 0.8422974102, 0.0680680901]


@pytest.fixture
def people():
    i = np.arange(1, 61)
    age, group = 20.0 + i * 7 % 41, np.array(["b", "c", "a"])[i % 3]
    weight = 50 + 0.4 * age + 3 * (group == "b") + 4 * np.sin(i**2)
    weight[4] = 700
    ill = np.where(np.sin(3 * i**2) + (age - 40) / 30 > 0, "yes", "no")
    frame = pd.DataFrame({"age": age, "group": group, "weight": weight, "ill": ill})
    frame.to_csv("people.csv", index=False)
    return frame


def fits(data, model, which="all", **options):
    effects = detect(data, "mad", model=model, **options).effects
    return {effect.term: getattr(effect, which) for effect in effects}


def near(expected):
    return {
        term: approx(tuple(figures), rel=1e-5, abs=1e-5 * (figures[2] - figures[1]))
        for term, figures in expected.items()
    }


def of_statsmodels(fit):
    return near({term: (fit.params[term], *fit.conf_int().loc[term]) for term in fit.params.index})


def simulated(rng, rows, groups=3, *, is_logistic=False):
    """The slope of x is 1.5, and group g1 is 1 above g0."""
    x, group = rng.normal(size=rows), rng.permutation(rows) % groups
    mean = 1.5 * x + (group == 1)
    y = rng.random(rows) < expit(mean) if is_logistic else mean + rng.normal(size=rows)
    return pd.DataFrame({"x": x, "g": [f"g{g}" for g in group], "y": y.astype(float)})


@pytest.mark.parametrize(
    ("model", "which", "expected"),
    [
        (MODEL, "all", R_ALL),
        (MODEL, "without", R_WITHOUT_ROW_5),
        ("log(weight) ~ group * age + I(age^2)", "all", R_CURVED),
        ("ill ~ group + age", "all", R_LOGISTIC),
    ],
)
def test_ordinary_fits_agree_with_r(people, model, which, expected):
    assert fits(people, model, which) == near(expected)


@pytest.mark.parametrize(("model", "expected"), [(MODEL, R_MM), ("ill ~ group + age", R_BIANCO_YOHAI)])
def test_robust_fits_agree_with_r_where_no_row_has_leverage(people, model, expected):
    assert [fit.estimate for fit in fits(people, model, "robust").values()] == approx(expected, rel=0.04)


@pytest.mark.parametrize("model", ["y ~ x * g", "y ~ 0 + g + x", "y ~ x - 1", "y ~ C(n) + x:g", "y ~ n + t"])
@pytest.mark.parametrize("is_logistic", [False, True])
def test_fits_with_gaps_agree_with_statsmodels(model, is_logistic):
    rng = np.random.default_rng(0)
    data = simulated(rng, 200, is_logistic=is_logistic)
    data["n"], data["t"] = rng.choice([4, 6, 10], 200), rng.integers(2, size=200)
    data.loc[3, "x"], data.loc[5:9, "g"], data.loc[20:22, "y"], data.loc[30, "x"] = 9, None, None, None
    result, fit = detect(data, "mad", "x", model=model), smf.logit if is_logistic else smf.ols
    assert result.flagged[3]
    for which, rows in (("all", data), ("without", data[~result.flagged])):
        assert {e.term: getattr(e, which) for e in result.effects} == of_statsmodels(fit(model, rows).fit())


def test_robust_fit_is_right_on_hbk(shared):
    data, model = pd.read_csv(shared / "real/hbk.csv"), "Y ~ X1 + X2 + X3"
    found = [fit.estimate for fit in fits(data, model, "robust").values()]
    assert found == approx(list(smf.ols(model, data[14:]).fit().params), abs=0.05)


def test_the_greatest_change_leads_and_the_rows_named_account_for_one():
    result = detect("sample:patients", model="pressure ~ age + weight")
    assert list(result.comparison.changes_by_term) == ["weight", "age"]
    # Sixty weights are in grams, so no few rows explain that change. Three ages are wild.
    term, rows, _ = result.comparison.influence
    assert term == "age" and rows and set(rows) <= {140, 655, 902}


def test_rows_that_hide_each_other_are_named(shared):
    comparison = detect(shared / "real/starsCYG.csv", model="log.light ~ log.Te").comparison
    assert comparison.changes
    assert sorted(comparison.influence.rows) == [11, 20, 30, 34]  # the four giants


@pytest.mark.parametrize("groups", [2, 12])
@pytest.mark.parametrize(("x", "y"), [(3, -6), (6, 0), (1000, 0), (0, 1e9)])
def test_a_fifth_of_bad_rows_do_not_move_the_robust_fit(groups, x, y):
    rng = np.random.default_rng(1)
    data = simulated(rng, 600, groups)
    data.loc[:119, ["x", "y"]] = rng.normal([x, y], 0.5, (120, 2))
    clean = smf.ols("y ~ x + g", data[120:]).fit()
    for term, fit in fits(data, "y ~ x + g", "robust").items():
        assert fit.estimate == approx(clean.params[term], abs=1.5 * clean.bse[term])


def test_a_fifth_of_far_wrong_labels_do_not_move_the_robust_fit():
    rng = np.random.default_rng(2)
    data = simulated(rng, 1000, is_logistic=True)
    data.loc[:199, "x"], data.loc[:199, "y"] = rng.normal(6, 0.5, 200), 0
    assert fits(data, "y ~ x + g")["x"].high < 0
    assert fits(data, "y ~ x + g", "robust")["x"].estimate == approx(1.5, abs=0.3)


@pytest.mark.parametrize(("rows", "is_logistic"), [(50, False), (200, True)])
def test_robust_intervals_cover(rows, is_logistic):
    rng, covered = np.random.default_rng(3), []
    for _ in range(100):
        data = simulated(rng, rows, is_logistic=is_logistic)
        _, *robust = detect(data, "mad", "x", model="y ~ x + g").comparison.regression.robust
        covered += [fit.low < truth < fit.high for fit, truth in zip(robust, (1.5, 1, 0), strict=True)]
    assert 0.9 < np.mean(covered) < 0.99


def test_every_report_gives_the_conclusion(people, farout):
    report = farout("analyze", "people.csv", "--model", MODEL, "--format", "json").json
    assert {e["term"]: tuple(e["without"].values()) for e in report["effects"]} == near(R_WITHOUT_ROW_5)
    assert list(report["effects"][0]["robust"]) == ["estimate", "low", "high"]
    assert report["model"]["influence"]["rows"] == [5]
    conclusion = report["model"]["conclusion"]
    assert conclusion.startswith("The conclusion changes: the effect of age is not significant")
    assert "it changes for group (b vs a)" in conclusion
    for text in (
        farout("analyze", "people.csv", "--model", MODEL).out,
        farout("analyze", "people.csv", "--model", MODEL, "--format", "html").out,
        farout("clean", "people.csv", "-o", "out.csv", "--model", MODEL, "--statement").out,
        detect(people, model=MODEL)._repr_html_(),
        report["paragraph"],
    ):
        assert conclusion in " ".join(text.split())
        assert "Row 5 moves" in " ".join(text.split())
    assert "Yohai, 1987" in report["paragraph"]


def test_the_conclusion_holds_where_an_outlier_does_not_matter(people):
    people.loc[4, "weight"] = 72
    people["height"] = np.append(999, 170 + np.sin(np.arange(59)))
    comparison = detect(people, "mad", model=MODEL).comparison
    assert comparison.flagged_rows and not comparison.changes
    assert comparison.conclusion.startswith("The conclusion holds")


def test_the_recipe_holds_the_model(people, farout):
    first = farout("analyze", "people.csv", "--model", MODEL, "--save-recipe", "r.toml", "--format", "json")
    stored = tomllib.loads(Path("r.toml").read_text())
    assert (stored["format"], stored["model"]) == (3, MODEL)
    assert farout("analyze", "people.csv", "--recipe", "r.toml", "--format", "json").json == first.json


@pytest.mark.parametrize(
    "term",
    [
        "open('ran', 'w')",
        "{open('ran', 'w')}",
        "I(open('ran', 'w'))",
        "log(open('ran', 'w'))",
        "C(group, open('ran', 'w'))",
        "`open('ran', 'w')`",
        "age.values.tofile('ran')",
        "age(1)",
        "(age)(group)",
    ],
)
def test_a_recipe_runs_no_code(people, farout, term):
    Path("r.toml").write_text(f'format = 3\nmethod = "scan"\nmodel = "weight ~ {term}"\n')
    run = farout("analyze", "people.csv", "--recipe", "r.toml")
    assert (run.status, run.out, len(run.err.splitlines())) == (2, "", 1)
    assert not Path("ran").exists()


def test_a_column_named_like_code_is_only_a_column(people):
    name = "{open('ran', 'w')}"
    result = detect(people.rename(columns={"age": name}), model=f"weight ~ group + {name}")
    assert parse(result.spec.model, result.table).terms == "x0 + x1"
    assert result.effects[-1].all == approx(R_ALL["age"])
    assert not Path("ran").exists()


@pytest.mark.parametrize(
    "model", ["BODY weight (kg) ~ Group + age-now", "`body weight (kg)`~group+'AGE-NOW'"]
)
def test_names_may_have_spaces_operators_and_another_case(people, model):
    renamed = people.rename(columns={"weight": "Body weight (kg)", "age": "age-now"})
    assert fits(renamed, model)["age-now"] == approx(R_ALL["age"])


def test_declared_codes_are_gaps(people):
    coded = people.copy()
    coded.loc[:5, "age"], coded.loc[10, "group"], coded.loc[11, "group"] = -999, "refused", "NA"
    expected = of_statsmodels(smf.ols(MODEL, people.drop([*range(6), 10, 11])).fit())
    assert fits(coded, MODEL, missing=["-999", "refused"]) == expected
    assert "a code for a missing value (-999)" in detect(coded, model=MODEL)._repr_html_()


def test_a_code_too_common_to_flag_its_rows_is_told_of_beside_the_fits(farout):
    age = np.random.default_rng(0).normal(50, 10, 300).round()
    pd.DataFrame({"weight": age + np.arange(300) % 7, "age": np.where(np.arange(300) % 3, age, -999)}).to_csv(
        "x.csv", index=False
    )
    told = " ".join(farout("analyze", "x.csv", "--model", "weight ~ age").out.split())
    assert "Every fit takes age's code" in told and "--missing age=-999" in told


def test_clean_says_what_becomes_of_the_conclusion(people, farout):
    assert "The conclusion changes" in farout("clean", "people.csv", "-o", "out.csv", "--model", MODEL).err


def test_corrections_are_fitted(people):
    result = detect("people.csv", model=MODEL)
    verdicts = verdicts_on(result.table, [4], "weight", "correct", "70")
    verdicts += verdicts_on(result.table, [0], "group", "correct", "A")
    people.loc[4, "weight"], people.loc[0, "group"] = 70, "a"
    assert {e.term: e.all for e in result.decided(verdicts).effects} == of_statsmodels(
        smf.ols(MODEL, people).fit()
    )


def test_a_collinear_term_is_left_out_as_in_r(people):
    found = fits(people.assign(months=12 * people.age + 6), f"{MODEL} + months")
    assert np.isnan(found.pop("months")).all()
    assert found == near(R_ALL)


def test_effects_have_no_estimate_once_their_reference_group_is_gone(people):
    people.loc[4, "group"] = "_first"
    without = fits(people, MODEL, "without")
    assert without.pop("age") == approx(R_WITHOUT_ROW_5["age"])
    assert np.isnan(list(without.values())).all()


@pytest.mark.parametrize("which", ["all", "robust"])
def test_separated_classes_give_no_estimate(people, which):
    assert np.isnan(fits(people.assign(old=people.age > 40), "old ~ age", which)["age"]).all()
    people.loc[people.group == "c", "ill"] = "no"
    found, rest = (fits(rows, "ill ~ group + age", which) for rows in (people, people[people.group != "c"]))
    assert np.isnan(found.pop("group[T.c]")).all()
    assert found == {term: approx(tuple(fit), rel=1e-3) for term, fit in rest.items()}


def test_timestamps_and_huge_values_lose_no_precision(people):
    assert fits(people.assign(age=people.age + 1.7e9), MODEL)["age"] == approx(R_ALL["age"])
    people.loc[4, "age"] = 1e17
    assert fits(people, MODEL, "without") == near(R_WITHOUT_ROW_5)
    assert fits(people, MODEL)["group[T.b]"] == approx(
        fits(people.drop(4), "weight ~ group")["group[T.b]"], rel=1e-3, abs=0.1
    )


@pytest.mark.parametrize(
    ("model", "rows", "says"),
    [
        ("weight ~ agee", 60, "Did you mean 'age'"),
        ("weight", 60, "needs one outcome"),
        ("weight ~", 60, "needs one outcome"),
        ("weight ~ (age +", 60, "out of place"),
        ("weight ~ age^2", 60, "can't have '\\^2'"),
        ("weight ~ weight", 60, "both sides"),
        ("group ~ age", 60, "has 3: a, b and c"),
        ("weight ~ log(group)", 60, "needs numbers"),
        (MODEL, 4, "4 terms and only 4 complete rows"),
        ("weight ~ C(age) * group", 60, "over 100 terms"),
    ],
)
def test_a_bad_model_gets_one_clear_error(people, model, rows, says):
    with pytest.raises(InputError, match=says):
        detect(people[:rows], model=model)


@pytest.mark.parametrize("model", [MODEL, "ill ~ age + group"])
def test_the_quick_first_effect_is_that_of_the_full_fit(people, model):
    result = detect(people, "mad", model=model)
    for moved in (result, result.at(1.0)):
        quick = result.comparison.regression.first_effect(moved.flagged)
        assert quick == approx(moved.effects[1].without.estimate)
        assert moved.comparison.regression is result.comparison.regression


def test_each_group_has_its_mean_and_sd(people, farout):
    report = farout("analyze", "people.csv", "--by", "group", "--format", "json").json
    found = {each["group"]: each for each in report["group_impact"] if each["column"] == "weight"}
    for suffix, rows in (("", people), ("_without", people.drop(4))):
        for group, weights in rows.groupby("group").weight:
            assert found[group][f"mean{suffix}"] == approx(weights.mean())
            assert found[group][f"sd{suffix}"] == approx(weights.std(ddof=0))
    printed = farout("analyze", "people.csv", "--by", "group").out
    assert f"{found['a']['mean']:.4g} → {found['a']['mean_without']:.4g}" in printed


def test_standing_decisions_are_fitted(people):
    decision = 'column = "weight"\nwhere = "weight > 200"\naction = "set"\nto = "weight / 10"\n'
    Path("r.toml").write_text(f'format = 3\nmethod = "scan"\nmodel = "{MODEL}"\n[[decisions]]\n{decision}')
    people.loc[4, "weight"] = 70
    effects = detect("people.csv", recipe="r.toml").effects
    assert {e.term: e.all for e in effects} == of_statsmodels(smf.ols(MODEL, people).fit())


def test_a_stray_third_value_of_the_outcome_is_pointed_out(people):
    people["ill"] = np.append(9, np.where(people.ill[1:] == "yes", 2, 1))
    assert "ill has two values in all but 1 row" in detect(people, model="ill ~ age")._repr_html_()
    assert detect(people, model="ill ~ age", missing="ill=9").comparison.regression.design.classes == [
        "1",
        "2",
    ]
