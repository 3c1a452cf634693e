"""Errors that share a cause, and crowds that are no errors."""

import numpy as np
import pytest

from farout import detect
from tests.checks.related_tables import clean_table, plant_slips

SEEDS = range(5)
SHAPES = {
    "normal": lambda rng, size: rng.normal(170, 10, size).round(1),
    "skewed": lambda rng, size: rng.lognormal(4, 0.6, size).round(2),
    "flat": lambda rng, size: rng.uniform(18, 75, size).round(),
}


def flagged(table, **options):
    return set(np.flatnonzero(detect(table, **options).flagged))


def cells(result):
    return {(finding.row, finding.column) for finding in result.top()}


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("errors", [1, 10, 50])
def test_gross_errors_are_found_alone_and_as_a_tenth_of_a_column(errors, shape, seed):
    rng = np.random.default_rng(seed)
    values, wrong = SHAPES[shape](rng, 500), rng.choice(500, errors, replace=False)
    values[wrong] = values.max() * rng.uniform(20, 400, errors)
    assert flagged({"v": values}) == set(wrong)


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("factor", [1000, 0.01])
def test_a_third_of_a_column_in_another_unit_is_one_problem_with_its_fix(factor, shape, seed):
    rng = np.random.default_rng(seed)
    right, wrong = SHAPES[shape](rng, 600), np.sort(rng.choice(600, 200, replace=False))
    values = right.copy()
    values[wrong] *= factor
    result = detect({"v": values})
    problem = result.problems[0]
    assert (problem.kind, problem.fix) == ("unit", "÷ 1,000" if factor > 1 else "× 100")
    assert len(set(problem.rows) ^ set(wrong + 1)) <= 2
    own = [finding for finding in result.top() if finding.problem == 0 and finding.row - 1 in wrong]
    assert [finding.suggested for finding in own] == pytest.approx([right[f.row - 1] for f in own])


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("share", [0.15, 0.3])
def test_a_large_crowd_that_nothing_explains_is_reported_and_flags_no_row(share, seed):
    rng = np.random.default_rng(seed)
    values, crowd = SHAPES["normal"](rng, 600), int(share * 600)
    values[:crowd] = rng.uniform(2000, 9000, crowd)
    result = detect({"v": rng.permutation(values)})
    assert not result.flagged.any() and [problem.count for problem in result.problems] == [crowd]


def test_a_second_population_hides_no_gross_error():
    rng = np.random.default_rng(0)
    values = np.array([*rng.normal(20, 2, 400), *rng.normal(700, 40, 100), 9e6])
    assert flagged({"v": values}) == {500}


def test_a_unit_that_the_column_hides_shows_against_another_column():
    rng = np.random.default_rng(0)
    area = rng.lognormal(5, 1.5, 600)
    crop = area * rng.lognormal(1, 0.1, 600)
    crop[::7] *= 10
    found = cells(detect({"area": area.round(2), "crop": crop.round(2)}))
    wrong = {(row + 1, "crop") for row in range(0, 600, 7)}
    assert len(found & wrong) >= 0.95 * len(wrong) and len(found) == len(wrong)


def test_no_correction_is_offered_for_a_few_of_a_crowd():
    rng = np.random.default_rng(0)
    ages = np.append(rng.uniform(14, 19, 2000), rng.uniform(40, 200, 100)).round(3)
    for method in ("scan", "auto"):
        findings = detect({"age": rng.permutation(ages)}, method).findings
        assert len(findings) == 100 and findings.suggested.isna().all()


@pytest.mark.parametrize("witness", ["product", "weight", None])
def test_a_crowd_that_another_column_explains_is_no_error(witness):
    rng = np.random.default_rng(0)
    is_dear = np.arange(800) % 40 == 0
    table = {"price": np.where(is_dear, rng.uniform(900, 1500, 800), rng.uniform(5, 20, 800)).round(2)}
    table["product"] = np.where(is_dear & (witness == "product"), "laptop", rng.choice(["pen", "book"], 800))
    table["weight"] = rng.uniform(100, 500, 800).round() + 1500 * (is_dear & (witness == "weight"))
    assert detect(table).flagged_rows == (0 if witness else 20)


@pytest.mark.parametrize(("has_status", "rows"), [(True, 0), (False, 30)])
def test_an_open_end_that_a_label_explains_is_no_placeholder(has_status, rows):
    rng = np.random.default_rng(0)
    days = (np.datetime64("2020-01-01") + rng.integers(0, 900, 300)).astype(str)
    is_open = np.arange(300) % 10 == 0
    status = np.where(is_open, "current", "ended") if has_status else rng.choice(["red", "blue"], 300)
    table = {"valid_to": np.where(is_open, "9999-12-31", days), "status": status, "v": rng.normal(size=300)}
    assert detect(table).flagged_rows == rows


def test_a_remark_in_a_few_rows_explains_them_but_not_a_gross_error_among_them():
    pay = np.random.default_rng(0).normal(3000, 200, 120).round()
    pay[[4, 30, 50, 80]] = 29_500, 31_000, 30_400, 28_800
    note = np.where(pay > 9000, "annual bonus", "")
    assert not flagged({"pay": pay, "note": note})
    pay[80] = 9e9
    assert flagged({"pay": pay, "note": note}) == {80}


def test_the_largest_lake_is_no_error_where_its_shore_bears_it_out():
    rng = np.random.default_rng(0)
    area = np.append(rng.lognormal(3, 0.8, 400), 60_000)
    shore = 4 * np.sqrt(area) * rng.lognormal(0, 0.1, 401)
    assert not flagged({"area": area, "shore": shore})
    shore[-1] = 20
    assert flagged({"area": area, "shore": shore}) == {400}


def test_dates_that_are_a_century_late_are_found_with_their_correction():
    rng = np.random.default_rng(0)
    born = np.datetime64("1955-01-01") + rng.integers(0, 45 * 365, 200)
    typed = [f"{int(day[:4]) + 100 * (day < '1962')}{day[4:]}" for day in born.astype(str)]
    found = {f.row - 1: f.suggested for f in detect({"born": typed, "v": rng.normal(size=200)}).top()}
    assert found == {row: str(day) for row, day in enumerate(born) if str(day) < "1962"}


def test_keys_are_no_measurements_whatever_their_names():
    rng = np.random.default_rng(0)
    numbers = rng.permutation([*range(3000, 3290), *range(880_000, 880_010)])
    result = detect({"q": numbers, "v": rng.normal(size=300)})
    assert not result.flagged.any() and "q" in result.skipped
    assert detect({"q": numbers, "v": rng.normal(size=300)}, columns="q").flagged_rows == 10


def test_a_stray_is_found_among_numbers_that_look_like_keys():
    assert flagged({"q": [*range(99), 90_000], "v": np.random.default_rng(0).normal(size=100)}) == {99}


@pytest.mark.parametrize("rows", [1200, 20_000])
def test_findings_hardly_depend_on_the_order_of_rows_or_columns_or_on_one_clean_row(rows):
    def found(frame):
        findings = detect(frame.reset_index(drop=True)).top()
        return {(frame.index[finding.row - 1], finding.column) for finding in findings}

    total = changed = 0
    for seed in SEEDS:
        clean = clean_table("correlated", rows, 6, seed)
        table, _ = plant_slips(clean, list(clean.columns[:-1]), np.random.default_rng(seed))
        usual = found(table)
        assert found(table.sample(frac=1, random_state=seed)) == found(table[table.columns[::-1]]) == usual
        harmless = next(row for row in table.index if row not in {row for row, _ in usual})
        total, changed = total + len(usual), changed + len(found(table.drop(index=harmless)) ^ usual)
    assert changed < 0.05 * total


@pytest.mark.parametrize(
    ("name", "rows", "words"),
    [
        ("fractions", 40, "100 times too small"),
        ("token-rents", 24, "far below"),
        ("county-codes", [22, 79, 134, 199], "other rows"),
        ("day-and-month", [33, 70, 126], "day and month exchanged"),
        ("shares", [14, 63, 101], "add up to"),
        ("days-as-columns", [9, 37, 70], "suggest"),
        ("statewide", [25], "the total of the other"),
        *((name, [], "") for name in ("laptops", "free-shipping", "closed-sundays", "long-urls", "late-row")),
    ],
)
def test_reported_cases(shared, name, rows, words):
    result = detect(shared / "cases" / f"{name}.csv")
    found = sorted({finding.row for finding in result.top() if words in finding.reason})
    assert (len(found) if isinstance(rows, int) else found) == rows
    assert result.flagged_rows == len(found) and not result.events


def test_three_units_are_two_problems(shared):
    grams, pounds = detect(shared / "cases" / "three-units.csv").problems
    assert (grams.count, grams.fix) == (80, "÷ 1,000") and 20 < pounds.count <= 30
    assert "pounds" in pounds.reason


def test_a_column_may_have_two_other_units_and_a_stray_zero():
    inches = np.random.default_rng(0).normal(68, 4, 1000).round()
    heights = np.concatenate([inches[:90] * 2.54, inches[90:180] / 12, inches[180:], [0]]).round(1)
    fixes = {problem.fix: set(problem.rows) for problem in detect({"height": heights}).problems}
    assert fixes["÷ 2.54"] == set(range(1, 91)) and fixes["× 12"] == set(range(91, 181))


def test_one_zero_does_not_hide_a_crowd_of_small_amounts():
    rng = np.random.default_rng(0)
    incomes = np.concatenate([rng.uniform(1, 300, 80), [0], rng.lognormal(10.5, 0.5, 900)]).round()
    assert flagged({"income": incomes}) >= set(range(80))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("size", [100, 500, 5000])
@pytest.mark.parametrize("shape", [lambda rng, size: rng.gamma(2, 10, size).round(1), SHAPES["skewed"]])
def test_a_tenth_of_a_skewed_column_is_found_though_its_tail_reaches_them(shape, size, seed):
    rng = np.random.default_rng(seed)
    values = shape(rng, size)
    values[: size // 10] = values.mean() + values.std() * rng.uniform(10, 50, size // 10)
    assert len(flagged({"v": values}) ^ set(range(size // 10))) <= size // 100


def test_a_crowd_that_is_moved_but_no_wider_is_not_given_a_factor():
    values = np.random.default_rng(0).normal(170, 10, 2000).round(2)
    values[:100] += 388  # as far as metres are from feet
    (problem,) = detect({"v": values}).problems
    assert (problem.kind, problem.count, problem.fix) == ("extreme", 100, None)
