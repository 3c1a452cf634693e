"""A frozen recipe stops a broken table, and passes a healthy one."""

import json
import tomllib
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import InputError, detect
from farout.gate.measuring import Fingerprints
from farout.gate.quantiles import distance, middles
from farout.gating import against
from farout.recipes.storage import load_recipe, recipe_text
from farout.spec import Spec
from farout.table import buffers


def day(number, rows=400):
    rng = np.random.default_rng(number)
    return pd.DataFrame(
        {
            "order_id": number * 10_000 + np.arange(rows),
            "seq": number * 10_000 + np.arange(rows),
            "at": pd.date_range(f"2026-03-{number + 1:02}", periods=rows, freq="min").astype(str),
            "shop": rng.choice(["north", "south", "east"], rows, p=[0.5, 0.3, 0.2]),
            "fare": rng.lognormal(2.5, 0.4, rows).round(2),
            "weight": [f"{value:.1f} kg" for value in rng.normal(70, 8, rows)],
            "remark": [f"called back about parcel {value:x}" for value in rng.integers(1 << 40, size=rows)],
        }
    )


@pytest.fixture
def gate(farout):
    """Freezes day 0, and gives what judges a frame by it: the exit status, and the breaking changes."""

    def freeze(*options, good=None):
        (day(0) if good is None else good).to_csv("good.csv", index=False)
        run = farout("analyze", "good.csv", *options, "--freeze", "--save-recipe", "gate.toml", "--force")
        assert run.status == 0, run.err

    def judge(frame, *options, most="1%"):
        frame.to_csv("today.csv", index=False)
        run = farout(
            "analyze", "today.csv", "--recipe=gate.toml", "--fail-above", most, "--format=json", *options
        )
        changes = json.loads(run.out)["changes"] if run.out else []
        return run.status, [(change["kind"], change["column"]) for change in changes if change["breaking"]]

    freeze()
    judge.freeze = freeze
    return judge


def edit(old, new):
    text = Path("gate.toml").read_text()
    assert old in text
    Path("gate.toml").write_text(text.replace(old, new, 1))


BROKEN = [
    ("missing", "fare", lambda f: f.drop(columns="fare")),
    ("type", "fare", lambda f: f.assign(fare=f.shop)),
    ("type", "at", lambda f: f.assign(at=1_772_000_000 + f.index)),
    ("type", "shop", lambda f: f.assign(shop=f.shop.factorize()[0])),
    ("blank", "fare", lambda f: f.assign(fare=None)),
    ("blank", "remark", lambda f: f.assign(remark=f.remark.mask(f.index % 2 == 0, "NULL"))),
    ("unreadable", "fare", lambda f: f.assign(fare=f.fare.astype(str).mask(f.index > 3, "#REF!"))),
    ("unreadable", "at", lambda f: f.assign(at=f["at"].mask(f.index % 3 == 0, "####"))),
    ("takeover", "fare", lambda f: f.assign(fare=0)),
    ("takeover", "at", lambda f: f.assign(at="1970-01-01 00:00:00")),
    ("repeated", "order_id", lambda f: f.assign(order_id=f.order_id // 2)),
    ("scale", "fare", lambda f: f.assign(fare=f.fare / 100)),
    ("scale", "fare", lambda f: f.assign(fare=(f.fare * 1.609).round(2))),
    ("sign", "fare", lambda f: f.assign(fare=-f.fare)),
    ("unit", "weight", lambda f: f.assign(weight=f.weight.str.replace("kg", "lb"))),
    ("category", "shop", lambda f: f[f.shop != "east"]),
    ("category", "shop", lambda f: f.assign(shop=f.shop.str[0])),
    ("unseen", "shop", lambda f: f.assign(shop=f.shop.mask(f.index % 3 == 0, "web"))),
    ("rows", None, lambda f: f[:40]),
    ("rows", None, lambda f: f[:0]),
    ("rows", None, lambda f: day(1, 1400)),
]


@pytest.mark.parametrize(("kind", "column", "breakage"), BROKEN)
def test_a_broken_table_is_stopped_for_its_fault_alone(kind, column, breakage, gate):
    assert gate(breakage(day(1))) == (1, [(kind, column)])


def test_lost_minus_signs_are_stopped(gate):
    def with_profit(number):
        return day(number).assign(profit=np.random.default_rng(number).normal(8, 12, 400).round(2))

    gate.freeze(good=with_profit(0))
    today = with_profit(1)
    assert gate(today) == (0, [])
    assert gate(today.assign(profit=today.profit.abs())) == (1, [("sign", "profit")])


def test_a_load_made_twice_is_stopped(gate):
    gate.freeze(good=day(0).drop(columns="order_id"))
    assert gate(pd.concat([day(1)] * 2)) == (1, [("repeated", None)])


def test_healthy_tables_pass(gate):
    today = day(9, 300)
    today.loc[5, "shop"] = "airport"
    drifted = today.assign(fare=(today.fare * 1.2).round(2), extra=1, shop=today.shop.str.upper())
    assert [gate(frame) for frame in (day(0), day(1), drifted, drifted.iloc[:, ::-1])] == [(0, [])] * 4
    assert {"new", "unseen"} <= {change.kind for change in detect(drifted, recipe="gate.toml").changes}
    assert not detect("good.csv", recipe="gate.toml").changes


@pytest.mark.parametrize("rows", [12, 40, 150])
def test_chance_stops_no_small_batch(rows):
    for seed in range(0, 8, 2):
        changes = detect(day(seed + 1, rows), against=day(seed, rows)).changes
        assert not [change for change in changes if change.breaking]


def test_the_other_columns_are_judged_when_one_is_gone(gate):
    today = day(1).drop(columns="weight")
    today.loc[7, "fare"] = 9000
    assert detect(today, recipe="gate.toml").findings.row.tolist() == [8]


def test_groups_that_are_new_or_lost(gate):
    gate.freeze("--by", "shop")
    today = day(1)
    assert gate(today.assign(shop=today.shop.mask(today.index % 7 == 0, "web"))) == (1, [("groups", "shop")])
    assert gate(today.drop(columns="shop")) == (1, [("missing", "shop")])


def test_episodes_come_and_go_but_sorted_categories_stay():
    def table(labels):
        return pd.DataFrame({"label": np.repeat(list(labels), np.arange(1, 10) * 8)})

    assert not detect(table("RSTUVWXYZ"), against=table("CABFDEIGH")).changes
    assert detect(table("RSTUVWXYZ"), against=table("ABCDEFGHI")).changes[0].breaking


def test_only_the_chosen_columns_are_profiled(gate):
    gate.freeze("-c", "fare")
    assert gate(day(1)[["fare"]]) == (0, [])
    assert gate(day(1).assign(fare=0)) == (1, [("takeover", "fare")])


def test_a_table_with_no_numbers(gate):
    gate.freeze(good=day(0)[["shop", "remark"]])
    assert gate(day(1)[["shop", "remark"]]) == (0, [])
    assert gate(day(1)[["shop", "remark"]].assign(shop=None)) == (1, [("blank", "shop")])


def test_a_share_of_rows(gate):
    today = day(1)
    today.loc[:3, "fare"] = [900, 950, 1000, 1100]
    assert [gate(today, most=most)[0] for most in ("1%", "0.9%", "4", "3", "101%", "-1")] == [
        0,
        1,
        0,
        1,
        2,
        2,
    ]


def test_the_income_case(shared, farout):
    today, yesterday = (shared / "cases" / f"income-{name}.csv" for name in ("today", "yesterday"))
    status, _, err = farout("analyze", today, "--against", yesterday, "--fail-above", "1%")
    assert status == 1 and "income: went from 0% to 90% blank" in err
    assert farout("analyze", yesterday, "--against", yesterday, "--fail-above", "1%").status == 0


def test_against_is_freezing_and_replaying(gate, farout):
    day(1).assign(fare=day(1).fare * 100).to_csv("today.csv", index=False)
    stored = farout("analyze", "today.csv", "--recipe", "gate.toml", "--format", "json").json
    assert farout("analyze", "today.csv", "--against", "good.csv", "--format", "json").json == stored
    assert stored["changes"][0]["reason"] == "fare: every value is about 100 times what it was"


def test_several_references_show_how_much_drift_is_usual():
    def breaking(factor, against):
        today = day(20).assign(fare=(day(20).fare * factor).round(2))
        return [change.kind for change in detect(today, against=against).changes if change.breaking]

    calm = [day(number) for number in range(5)]
    lively = [
        f.assign(fare=(f.fare * k).round(2)) for f, k in zip(calm, (0.8, 1.2, 1, 0.9, 1.1), strict=True)
    ]
    assert breaking(1.35, calm) == ["drift"]
    assert breaking(1, calm) == breaking(1.35, calm[0]) == breaking(1.35, lively) == []


def test_the_fences_of_a_series_follow_it_but_not_to_a_spike(gate):
    def weather(level):
        return pd.DataFrame({"temp": (level + 3 * np.sin(np.arange(48) / 8 + level)).round(1)})

    gate.freeze(good=weather(30))
    summer = weather(70)
    assert gate(summer, most="0") == (0, [])
    summer.loc[9, "temp"] = 140
    assert detect(summer, recipe="gate.toml").findings.row.tolist() == [10]
    edit("follows = true", "follows = false")
    assert detect(summer, recipe="gate.toml").flagged.all()


def test_any_check_can_be_relaxed_tightened_or_removed(gate):
    header, today = "\nfare = { ", day(1)
    few, most = (today.assign(fare=today.fare.mask(today.index < rows)) for rows in (12, 240))
    assert (gate(few), gate(most)[0]) == ((0, []), 1)
    for line, statuses in {
        "limits = { blank = 0.02 }": [1, 1],
        "limits = { blank = 0.6 }": [0, 0],
        'allow = ["blank"]': [0, 0],
    }.items():
        edit(header, f"{header}{line}, ")
        assert [gate(few)[0], gate(most)[0]] == statuses
        edit(f"{line}, ", "")
    edit("min_rows = 134\n", "")
    edit(header, f'{header}allow = ["missing"], ')
    assert gate(today[:40].drop(columns="fare")) == (0, [])


@pytest.mark.parametrize(
    "line", ["blnk = 0.5", "limits = { blnk = 0.5 }", "limits = { blank = 50 }", 'allow = ["all"]']
)
def test_a_mistaken_edit_is_refused(line, gate):
    edit("\nfare = { ", f"\nfare = {{ {line}, ")
    with pytest.raises(InputError, match="damaged"):
        load_recipe("gate.toml")


def test_the_profile_keeps_nothing_private(gate):
    good = day(3).assign(mail=["ann@example.org", "bob@example.org"] * 200, user_id=["kq7", "zx9"] * 200)
    good["reply"] = ["we could not reach the customer at home", "fine"] * 200
    good.loc[:2, "shop"] = "embassy"
    gate.freeze(good=good)
    text = Path("gate.toml").read_text()
    assert len(text) < 2500 and recipe_text(load_recipe("gate.toml")) == text
    private = [
        "north",
        "embassy",
        "example.org",
        "kq7",
        "customer",
        "parcel",
        "2026",
        *map(str, good.order_id),
    ]
    assert not [secret for secret in private if secret in text[text.index("[profile]") :]]


@pytest.mark.parametrize("option", [("-t", 9), ("-m", "iqr"), ("--by", "shop"), ("--against", "today.csv")])
def test_a_gate_is_never_fitted_to_the_table_under_test(option, gate):
    assert gate(day(1), *option) == (2, [])
    with pytest.raises(InputError, match="under test"):
        detect("today.csv", recipe="gate.toml", threshold=9)


def test_clean_refuses_a_table_that_lacks_a_fenced_column(gate, farout):
    day(1).drop(columns="fare").to_csv("x.csv", index=False)
    status, _, err = farout("clean", "x.csv", "--recipe", "gate.toml", "-o", "y.csv")
    assert status == 2 and "fare" in err and not Path("y.csv").exists()


def test_fences_alone_stop_what_they_can_barely_judge(gate):
    fences = [
        f'{{column = "{name}", lower = 0, upper = 150, group = ["north"]}}' for name in ("fare", "weight")
    ]
    Path("gate.toml").write_text(f'format = 1\nby = ["shop"]\nfences = [{", ".join(fences)}]')
    today = day(1).assign(shop="north")
    assert gate(today) == (0, [])
    assert gate(today.assign(fare=None)) == (1, [("blank", "fare")])
    assert gate(today.assign(fare=today.fare.astype(str).mask(today.index > 3, "#REF!")))[0] == 1
    assert gate(today.assign(shop=today.shop.mask(today.index > 3, "N"))) == (1, [("groups", "shop")])


@pytest.mark.parametrize(("options", "version"), [("-m iqr", 1), ("", 2), ("-m iqr --freeze", 2)])
def test_a_recipe_has_the_oldest_format_that_holds_it(options, version, farout):
    farout("analyze", "sample:readings", *options.split(), "--save-recipe", "r.toml")
    assert tomllib.loads(Path("r.toml").read_text())["format"] == version


def test_fingerprints_are_equal_just_where_texts_are():
    rng = np.random.default_rng(0)
    texts = ["".join(rng.choice(list("abé"), size)) for size in rng.integers(1, 30, 3000)] + ["", "N/A"]
    values = Fingerprints().read(buffers.strings(["skipped", *texts])[1:]).values
    assert np.isnan(values[-2:]).all()
    assert (pd.factorize(values[:-2])[0] == pd.factorize(np.array(texts[:-2]))[0]).all()


@pytest.mark.parametrize("shift", [0, 0.3, 1, 2])
def test_the_distance_is_close_to_kolmogorov_and_smirnovs(shift):
    from scipy.stats import ks_2samp

    old, new = np.sort(np.random.default_rng(0).normal(size=(2, 5000))) + np.array([[0], [shift]])
    assert distance(middles(old, 10), middles(new, 10)) == pytest.approx(
        ks_2samp(old, new).statistic, abs=0.08
    )


def write_days(pattern, names):
    for number, name in enumerate(names):
        frame = day(number).assign(batch=f"load {chr(97 + number)}", run=50 + number)
        frame.to_csv(pattern.format(name), index=False)
    day(20).assign(batch="load z", run=900).to_csv("today.csv", index=False)


@pytest.mark.parametrize("names", [[f"2026-03-0{n}" for n in range(1, 6)], ["mon", "tue", "wed", "thu"]])
@pytest.mark.parametrize("good", ["good", "good/*.csv"])
def test_a_gate_frozen_on_several_days_judges_one_day(good, names, farout):
    Path("good").mkdir()
    write_days("good/orders-{}.csv", names)
    day(21, 100).assign(batch="load y", run=901).to_csv("short.csv", index=False)
    farout("analyze", good, "--freeze", "--save-recipe", "gate.toml")
    for gate in (("--recipe", "gate.toml"), ("--against", good)):
        runs = [
            farout("analyze", name, *gate, "--fail-above=1%") for name in ("today.csv", good, "short.csv")
        ]
        assert [run.status for run in runs] == [0, 0, 1]
        assert runs[0].err.endswith("Passed: no breaking change, 0 rows flagged, and --fail-above is 1%.\n")
        assert "100 rows, where there were 400" in runs[2].err


@pytest.mark.parametrize("names", [[f"part-{n}" for n in range(4)], ["north", "south", "east", "west"]])
def test_the_pieces_of_one_delivery_are_frozen_together(names):
    Path("good").mkdir()
    write_days("good/{}.csv", names)
    assert (
        detect("today.csv", against="good").changes[0].reason.startswith("400 rows, where there were 1,600")
    )


def rows_of_a_delivery(names, frames):
    Path("good").mkdir()
    for name, frame in zip(names, frames, strict=True):
        frame.to_csv(f"good/{name}.csv", index=False)
    return against(["good"], Spec()).profile.rows


@pytest.mark.parametrize(
    "form",
    [
        "sales-0{}032024",
        "sales-0{}0324",
        "030{}2024",
        "sales-2024030{}-000000",
        "depart_{}",
        "x_030{}_060000",
    ],
)
def test_dates_with_leading_zeros_name_deliveries(form):
    frames = [day(number).drop(columns="at") for number in range(3)]
    assert rows_of_a_delivery([form.format(number) for number in (1, 2, 3)], frames) == 400


@pytest.mark.parametrize(("cuts", "rows"), [((0, 400, 800, 1200), 400), ((0, 500, 1000, 1200), 1200)])
def test_numbered_files_are_deliveries_if_each_has_its_own_days(cuts, rows):
    whole = pd.concat(map(day, range(3)))
    frames = [whole[start:stop] for start, stop in pairwise(cuts)]
    assert rows_of_a_delivery([f"export-{number:012}" for number in range(3)], frames) == rows


def test_an_empty_export_is_named(gate, farout):
    day(1)[:0].to_csv("nothing.csv", index=False)
    run = farout("analyze", "nothing.csv", "--recipe", "gate.toml", "--fail-above", 0)
    assert run.out.startswith("nothing.csv · 0 rows")
