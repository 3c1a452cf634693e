"""Cells that their group, their column's shape or their neighbour in the row gives away."""

import numpy as np
import pandas as pd
import pytest

from farout import detect


def found(table, **options):
    return sorted((f.row, f.column, f.kind, f.suggested) for f in detect(table, **options).top())


def shops(rows=400, seed=0):
    rng = np.random.default_rng(seed)
    shop = rng.integers(0, 30, rows)
    towns = np.array(["Leeds", "York", "Hull", "Bath", "Derby"])
    return pd.DataFrame(
        {"shop": [f"S{n}" for n in shop], "town": towns[shop % 5], "v": rng.normal(size=rows)}
    )


@pytest.mark.parametrize("errors", [1, 20])
def test_a_label_that_its_determinant_contradicts_is_found_with_the_usual_one(errors):
    table, rows = shops(), np.arange(errors) * 19
    right = table.town[rows].tolist()
    table.loc[rows, "town"] = ["Bath" if town != "Bath" else "Hull" for town in right]
    findings = list(detect(table).top())
    wrong = {(row + 1, "town", "dependency", town) for row, town in zip(rows, right, strict=True)}
    assert {(f.row, f.column, f.kind, f.expected) for f in findings} <= wrong
    assert len(findings) >= 0.6 * errors
    assert not any(finding.suggested for finding in findings)  # the shop could as well be the wrong cell


def test_a_value_that_no_group_has_is_corrected_but_a_price_is_not():
    table = shops().assign(price=lambda f: 50 + 5 * f.shop.str[1:].astype(int))
    right = table.town[3]
    table.loc[3, "town"], table.loc[9, "price"] = "Ely", table.price[9] + 2
    assert found(table) == [(4, "town", "dependency", right), (10, "price", "dependency", None)]


def test_two_gross_replicates_do_not_condemn_the_third():
    rng = np.random.default_rng(0)
    values = (rng.uniform(30, 65, 40).repeat(3) + rng.normal(0, 0.1, 120)).round(1)
    values[[9, 10]] *= 10
    table = {"sample": [f"s{n}" for n in range(40) for _ in range(3)], "v": values}
    assert [cell[0] for cell in found(table)] == [10, 11]


def test_fixing_a_swap_loses_no_digit(farout, tmp_path):
    rng = np.random.default_rng(0)
    lines = [f"{rng.normal(170, 9):.0f},{rng.normal(70, 9):.1f}" for _ in range(300)]
    (tmp_path / "x.csv").write_text("\n".join(["height,weight", "75.4,182.6", *lines]))
    assert farout("clean", "x.csv", "--action", "fix", "-o", "-").out.splitlines()[1] == "182.6,75.4"


def test_the_cell_that_contradicts_two_others_is_the_one_to_blame():
    table = shops().assign(owner=lambda f: "firm " + (f.shop.str[1:].astype(int) % 7).astype(str))
    table.loc[5, "shop"] = f"S{(int(table.shop[5][1:]) + 1) % 30}"
    assert [cell[:3] for cell in found(table)] == [(6, "shop", "dependency")]


def test_a_dependency_with_true_exceptions_flags_nothing():
    table = shops(900)
    is_split = table.shop.isin(["S1", "S2", "S3", "S4", "S8", "S9"]) & (table.index % 4 == 0)
    table.loc[is_split | (table.index == 7), "town"] = "Ely"
    assert not found(table, only="dependency")


@pytest.mark.parametrize(("typed", "meant"), [("AB-12", None), ("AB1234", None), ("AB-1O34", "AB-1034")])
def test_a_code_of_another_shape(typed, meant):
    codes = [f"AB-{number}" for number in range(1000, 1200)]
    codes[34], codes[50], codes[60] = typed.replace("AB-12", "AB-123"), "", "unknown"
    assert found({"ref": codes, "v": np.arange(200) % 7}) == [(35, "ref", "pattern", meant)]


def test_ids_that_count_on_into_another_digit_keep_their_pattern():
    assert not found({"order_id": np.arange(9800, 10_003), "v": np.arange(203) % 7})


def test_typing_errors_are_found_among_hundreds_of_labels():
    rng = np.random.default_rng(0)
    parts = ["ald", "brax", "cor", "dun", "elm", "fen", "gor", "hal", "isk", "jor", "kel", "lum"]
    names = [a + b + end for a in parts for b in parts for end in ("ton", "bury")]
    labels = rng.permutation(np.repeat(names, 12)).astype(object)
    right = labels[:20].tolist()
    labels[:20] = [name[:3] + name[4] + name[3] + name[5:] for name in right]
    wrong = {(row + 1, "town", "spelling", name) for row, name in enumerate(right) if labels[row] != name}
    flagged = found({"town": labels, "v": rng.normal(size=len(labels))})
    assert {cell[0] for cell in flagged} == {cell[0] for cell in wrong}
    assert all(cell in wrong or cell[-1] is None for cell in flagged)  # some are as near to another label


def test_two_exchanged_cells_are_one_problem():
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"height": rng.normal(170, 9, 300), "weight": rng.normal(70, 9, 300)}).round(1)
    table.loc[11] = 68.0, 175.0
    assert found(table) == [(12, "height", "swap", 175), (12, "weight", "swap", 68)]
    assert len(detect(table).problems) == 1


@pytest.mark.parametrize("form", ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y"])
@pytest.mark.parametrize("direction", [1, -1])
def test_day_and_month_exchanged(form, direction):
    days = pd.Series(pd.date_range("2023-01-01", periods=300)[::direction])
    row = int(np.flatnonzero(days == "2023-04-09")[0])
    typed = days.mask(days.index == row, pd.Timestamp("2023-09-04")).dt.strftime(form)
    table = {"day": typed, "v": np.random.default_rng(0).normal(size=300)}
    assert found(table) == [(row + 1, "day", "swap", days[row].strftime(form))]


@pytest.mark.parametrize("samples", [40, 20_000])
def test_one_bad_value_among_three_replicates(samples):
    rng = np.random.default_rng(0)
    values = rng.uniform(10, 100, samples).repeat(3) + rng.normal(0, 0.1, 3 * samples)
    values[31] += 4
    table = {"sample": [f"s{n}" for n in range(samples) for _ in range(3)], "v": values.round(2)}
    assert [cell[:3] for cell in found(table)] == [(32, "v", "context")]


def test_a_total_with_no_label_to_say_so():
    table = pd.DataFrame(np.random.default_rng(0).integers(100, 900, (12, 2)), columns=["yes", "no"])
    table = pd.concat([table[:5], table.sum().to_frame().T, table[5:]], ignore_index=True)
    assert [(row, kind) for row, _, kind, _ in found(table)] == [(6, "total")]


@pytest.mark.parametrize(("typed", "meant"), [("29l4000", "2914000"), ("2914-00", None)])
def test_a_mistyped_number_among_numbers_of_one_shape_is_one_problem(typed, meant):
    births = [str(number) for number in np.random.default_rng(0).normal(3e6, 2e5, 100).astype(int)]
    births[40] = typed
    result = detect({"births": births})
    assert [(f.row, f.kind, f.suggested) for f in result.top()] == [(41, "pattern", meant)]
    assert len(result.problems) == 1


@pytest.mark.parametrize(("movers", "flagged"), [(1, 1), (8, 0)])
def test_rows_that_break_a_dependency_alike_are_true_exceptions(movers, flagged):
    league = np.array(["east", "west", "north"]).repeat(100)
    next_year = league.copy()
    next_year[:movers], next_year[100 : 99 + movers] = "west", "east"
    assert detect({"league": league, "next_year": next_year}, only="dependency").flagged_rows == flagged
