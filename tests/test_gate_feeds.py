"""A gate keeps what scan learned of its good files, and follows a feed that grows."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.gating import against
from farout.recipes.masking import masked
from farout.recipes.storage import load_recipe, recipe_text, save_recipe
from farout.spec import Spec
from tests.benchmarks import gate_feeds

SHOPS = [f"shop {letter}" for letter in "abcdefghijklmnopqrst"]


def delivery(day, growth=0.03):
    rng = np.random.default_rng(day)
    level = np.geomspace(200, 20_000, len(SHOPS))[np.random.default_rng(0).permutation(len(SHOPS))]
    web, till = (level * (1 + growth) ** day * rng.lognormal(0, 0.03, (2, len(SHOPS)))).astype(int)
    date = str(np.datetime64("2026-03-01") + day)
    return pd.DataFrame({"day": date, "shop": SHOPS, "web": web, "till": till, "all sales": web + till})


def breaking(frame, spec):
    save_recipe(spec, "gate.toml", force=True)
    return [(c.kind, c.column) for c in detect(frame, recipe="gate.toml").changes if c.breaking]


@pytest.fixture(scope="module")
def feed():
    return against([delivery(day) for day in range(7)], Spec())


@pytest.mark.parametrize("day", [0, 7, 40, 100])
def test_steady_growth_stops_nothing(day, feed):
    assert breaking(delivery(day), feed) == []
    assert not detect(delivery(day), recipe="gate.toml").flagged_rows


def test_only_a_feed_that_grew_may_grow_and_only_in_time(feed):
    flat = against([delivery(day, growth=0) for day in range(7)], Spec())
    assert breaking(delivery(100, growth=0), flat) == []
    assert ("scale", "web") in breaking(delivery(100), flat)
    assert ("scale", "web") in breaking(delivery(100).assign(day="2026-03-08"), feed)
    assert ("scale", "web") in breaking(delivery(100).assign(web=delivery(100).web / 100), feed)


def test_rows_may_grow_too():
    def orders(day):
        rows = int(300 * 1.02**day)
        fares = np.random.default_rng(day).lognormal(2, 0.4, rows).round(2)
        return pd.DataFrame({"day": str(np.datetime64("2026-03-01") + day), "fare": fares})

    spec = against([orders(day) for day in range(7)], Spec())
    assert breaking(orders(90), spec) == []
    assert breaking(orders(90).assign(day="2026-03-08"), spec) == [("rows", None)]


@pytest.mark.parametrize(
    ("kind", "column", "breakage"),
    [
        ("key", "shop", lambda f: f[1:]),
        ("key", "web", lambda f: f.assign(web=f.web.to_numpy()[np.argsort(np.argsort(f.web))[::-1]])),
        ("key", "web", lambda f: f.assign(web=f.web.mask(f.web == f.web.max(), 300))),
        ("key", "web", lambda f: f.assign(web=f.web.mask(f.index == 3, -5))),
        ("date", "day", lambda f: f.assign(day="2026-02-10")),
        ("missing", "web", lambda f: f.drop(columns="web")),
        ("type", "web", lambda f: f.assign(web=f.shop)),
    ],
)
def test_a_broken_delivery_is_stopped_for_its_fault_alone(kind, column, breakage, feed):
    assert breaking(breakage(delivery(30)), feed) == [(kind, column)]


def orders(seed, rows=800):
    rng = np.random.default_rng(seed)
    start = np.datetime64("2026-01-01") + rng.integers(0, 200, rows)
    count, price = rng.integers(1, 30, rows), rng.lognormal(2, 1, rows).round(2)
    town = rng.integers(0, 80, rows)
    return pd.DataFrame(
        {
            "order_id": [f"AB-{number:05}" for number in seed * rows + np.arange(rows)],
            "start": start.astype(str),
            "end": (start + rng.integers(0, 9, rows)).astype(str),
            "count": count,
            "unit price": price,
            "total": (count * price).round(2),
            "town": [f"{chr(97 + n % 26)}{chr(97 + n // 26)}ton" for n in town],
            "county": np.array(["upper", "lower", "middle", "outer"])[town % 4],
        }
    )


def test_the_rules_of_a_good_file_hold_for_the_next_and_find_its_errors():
    spec = against([orders(0)], Spec())
    assert breaking(orders(1), spec) == []
    assert "rule" not in set(detect(orders(1), recipe="gate.toml").findings.kind)
    today = orders(1)
    today.loc[1, "order_id"] = today.order_id[0]
    today.loc[2, "order_id"] = "AB_00001"
    today.loc[3, "end"] = str(np.datetime64(today.start[3]) - 2)
    today.loc[4, "total"] *= 1.2
    today.loc[5, ["unit price", "total"]] *= -1
    assert set(detect(today, recipe="gate.toml").findings.query("kind == 'rule'").row) == {2, 3, 4, 5, 6}
    assert breaking(orders(1).assign(county=orders(2).county), spec) == [("rule", "town")]


@pytest.mark.parametrize("seed", range(4))
def test_chance_gives_no_rule(seed):
    values = np.random.default_rng(seed).normal(np.arange(12) * 3, 2, (120, 12)).round(1)
    assert against([pd.DataFrame(values, columns=list("abcdefghijkl"))], Spec()).rules == ()
    assert against([orders(seed, 40)], Spec()).rules == ()


def test_keys_that_are_people_are_not_stored():
    names = [f"{given} {family}" for given in ("Maria", "John", "Priya", "Omar") for family in "VWXYZ"]
    text = recipe_text(against([delivery(day).assign(shop=names) for day in range(7)], Spec()))
    assert "Maria" not in text and "sizes" not in text


def test_a_stored_gate_tells_a_lost_key_by_its_neighbour(feed):
    save_recipe(feed, "gate.toml")
    assert "shop c" not in recipe_text(feed)
    reason = detect(delivery(8).drop(index=2), recipe="gate.toml").changes[0].reason
    assert "the key after 'shop b' is gone" in reason


def test_a_recipe_has_a_line_for_each_column_and_opens_whole(feed):
    save_recipe(feed, "gate.toml")
    assert load_recipe("gate.toml").profile == masked(feed).profile
    assert len(recipe_text(feed).split("[profile.columns]\n")[1].splitlines()) == 5


@pytest.mark.parametrize(
    ("column", "value", "share"),
    [
        ("unit_price", "-99", 0.15),
        ("unit_price", "-99", 0.4),
        ("date", "1970-01-01", 0.2),
        ("date", "2026-02-31", 0.2),
    ],
)
def test_a_flood_of_placeholders_is_a_breaking_change(column, value, share, farout):
    farout("analyze", "sample:sales", "--freeze", "--save-recipe", "gate.toml")
    table = detect("sample:sales").table
    sales = pd.DataFrame(table.cells(range(table.rows)), columns=table.names)
    sales.loc[sales.sample(frac=share, random_state=0).index, column] = value
    sales.to_csv("today.csv", index=False)
    run = farout("analyze", "today.csv", "--recipe", "gate.toml", "--fail-above", "100%")
    assert run.status == 1 and f"{column}: " in run.err and value in run.err


def test_one_impossible_date_is_flagged_unless_the_gate_has_no_checks(tmp_path):
    today = orders(1)
    today.loc[9, "start"] = "2026-02-31"
    text = recipe_text(against([orders(0)], Spec()))
    for recipe, kinds in ((text, ["date"]), (text.replace('checks = ["code", "date"]\n', ""), [])):
        (path := tmp_path / "gate.toml").write_text(recipe)
        assert detect(today, recipe=path).findings.query("row == 10").kind.tolist() == kinds


@pytest.mark.parametrize("name", gate_feeds.FEEDS)
def test_the_real_feeds(name, shared, tmp_path):
    days = gate_feeds.days_of(name)
    spec = gate_feeds.frozen_on(days[:7], tmp_path)
    assert not any(gate_feeds.reasons(day, spec, tmp_path) for day in days[10:92:20])
    assert all(gate_feeds.reasons(day, spec, tmp_path) for day in gate_feeds.broken(days[60]).values())


def test_a_rule_stops_a_stale_file(feed):
    today = np.datetime64("today")
    fresh = replace(feed, rules=(*feed.rules, "max(day) >= current_date - 2"))
    assert ("rule", "day") not in breaking(delivery(7).assign(day=str(today)), fresh)
    assert ("rule", "day") in breaking(delivery(7).assign(day=str(today - 15)), fresh)


def test_a_key_with_many_rows_is_missed_however_small_its_share():
    def orders(day):
        rng = np.random.default_rng(day)
        shops = rng.choice([f"{shop} {side}" for shop in SHOPS for side in ("east", "west", "mall")], 2400)
        return pd.DataFrame({"shop": shops, "fare": rng.lognormal(2, 0.4, 2400).round(2)})

    spec, today = against([orders(day) for day in range(7)], Spec()), orders(9)
    assert breaking(today, spec) == []
    assert breaking(today[today.shop != "shop c west"], spec) == [("key", "shop")]


def test_times_that_all_become_midnight_are_stopped_though_a_good_day_had_a_large_order():
    times = [f"{10 + minute // 60}:{minute % 60:02}:07" for minute in range(0, 400, 4)]
    good = pd.DataFrame({"time": times + times[:1] * 20, "price": np.random.default_rng(0).normal(9, 1, 120)})
    assert breaking(good.assign(time="00:00:00"), against([good], Spec())) == [("takeover", "time")]
