"""Rules and standing decisions, on one machine."""

import csv
import pickle
from dataclasses import replace
from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest

import farout
from farout import Decision, InputError
from farout.analyzing import analyze
from farout.clean.output import clean
from farout.io.opening import read_table
from farout.recipes.evaluation import rows_matching
from farout.recipes.storage import load_recipe, recipe_text, save_recipe
from farout.recipes.verdicts import verdicts_on
from farout.spec import ReadOptions, Spec
from farout_tui.cli import run

TYPED = (
    "ID;Net Weight;start;end;status;paid;code\r\n"
    "1;70,5 kg;31.01.2024;02.02.2024;Paid;yes;AB-1\r\n"
    '2;"72.500,0 kg";13.02.2024;12.02.2024; paid ;no;ab-2\r\n'
    "3;NA;14.02.2024;;OPEN;no;AB-3\r\n"
    "3;0,3 kg;15.02.2024;20.03.2024;lost;;n/a\r\n"
    "5;<0,5;16.02.2024;16.02.2024;;yes;AB-55\r\n"
    "6;68,0 kg;17.02.2024;18.02.2024;open;no;AB-6\r\n"
    "7;69,0 kg;18.02.2024;19.02.2024;open;no;AB-7\r\n"
)


@pytest.fixture
def typed(tmp_path):
    (path := tmp_path / "typed.csv").write_bytes(TYPED.encode())
    return path


def broken(data, *rules, **options):
    found = farout.detect(data, rules=rules, **options).findings
    return sorted(
        zip(
            *(found[found.reason.str.contains("breaks the rule")][key] for key in ("row", "column")),
            strict=True,
        )
    )


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ('"net weight" > 1000', [2]),
        ("`Net Weight` = 0.1 + 0.2", [4]),
        ('"net weight" is null', [3]),
        ("\"net weight\" in (70.5, '<0,5')", [1, 5]),
        ("end < start", [2]),
        ("end - start > 30", [4]),
        ("end > start + interval 1 month", [4]),
        ("start between '2024-02-13' and date '2024-02-14'", [2, 3]),
        ("month(start) = 1 or extract(day from end) = 20", [1, 4]),
        ("start < current_date - 1 and id = 7", [7]),
        ("status = 'PAID'", [1, 2]),
        ("status not in ('paid', 'open')", [4]),
        ("status is null or code is null", [4, 5]),
        ("status is distinct from 'open'", [1, 2, 4, 5]),
        ("code <> upper(code)", [2]),
        ("code not like 'ab-_'", [5]),
        ("not regexp_full_match(code, '[A-Z]+-\\d')", [2, 5]),
        ("paid", [1, 5]),
        ("dayofweek(start) in (0, 6)", [6, 7]),
        ("case when paid then end else start end = '2024-02-02'", [1]),
        ("id / (id - 1) is null or id % 4 = 2", [1, 2, 6]),
    ],
)
def test_conditions_see_cells_as_they_are_read(typed, condition, rows):
    assert (rows_matching(read_table(typed, ReadOptions()), condition) + 1).tolist() == rows


def test_exact_labels_let_case_count(typed):
    assert broken(typed, "status <> 'paid'", exact_labels=True) == [(2, "status")]


def test_a_null_breaks_no_rule_and_one_cell_is_blamed(typed):
    assert broken(typed, "end >= start") == [(2, "end")]
    assert broken(typed, "id < 7 and status <> 'lost'") == [(4, "status"), (7, "ID")]
    assert broken(typed, "not paid or status is not null") == [(5, "status")]
    assert broken(typed, "unique(id)") == [(4, "ID")]
    assert broken(typed, "unique(status, paid)") == [(6, "status"), (7, "status")]


def test_unique_agrees_with_pandas():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 600, (300_000, 2)), columns=["a", "b"])
    result = farout.detect(frame, "iqr", rules="unique(a, b)")
    assert np.array_equal(result.flagged, frame.duplicated())


@pytest.mark.parametrize("method", ["scan", "iqr", "mahalanobis", "joint", "grubbs"])
def test_a_break_stays_flagged_at_any_threshold(method):
    frame = pd.DataFrame(np.random.default_rng(1).uniform(0, 1, (300, 2)), columns=["a", "b"])
    result = farout.detect(frame, method, rules="a < 0.9")
    highest = result.at(result.method.threshold.from_score(200) if method != "mahalanobis" else 1 - 1e-12)
    assert np.array_equal(highest.flagged, frame.a >= 0.9)
    assert set(highest.findings.kind) == {"rule"}
    assert pickle.loads(pickle.dumps(highest)).findings.equals(highest.findings)


def test_a_rule_of_aggregates_is_about_the_table(typed, capsys):
    rules = ["max(start) >= current_date - 1", "count(*) = 7", "count(distinct status) < 3"]
    result = farout.detect(typed, rules=rules)
    assert [(c.breaking, c.reason.split(": ")[1]) for c in result.changes] == [
        (True, "max(start) is 2024-02-18"),
        (True, "count(DISTINCT status) is 3"),
    ]
    assert run(["analyze", str(typed), "--rule", rules[0], "--fail-above", "100%"]) == 1
    assert run(["analyze", str(typed), "--rule", rules[1], "--fail-above", "100%"]) == 0


def test_rules_need_no_measurement():
    assert broken(pd.DataFrame({"name": ["ann", "bo", None]}), "name is not null") == [(3, "name")]


@pytest.mark.parametrize(
    ("rule", "says"),
    [
        ("statsu = 'paid'", "Did you mean 'status'"),
        ('status = "lost"', "single quotes"),
        ("net weight > 0", "SQL"),
        ("id >", "can't be read as SQL"),
        ("status = 'a", "not closed"),
        ("", "empty"),
        ("status <> ''", "is not null"),
        ("1 < 2", "names no column"),
        ("id + 1", "not true or false"),
        ("status > 5", "holds text"),
        ("start > 2020", "a date with a number"),
        ("start > '31.01.2024'", "such as '2024-01-31'"),
        ("id < avg(id)", "needs an aggregate too"),
        ("unique(id) or id > 0", "rule of its own"),
        ("regexp_matches(code, '(')", "regexp_matches"),
    ],
)
def test_a_bad_rule_gets_one_clear_error(typed, rule, says):
    with pytest.raises(InputError, match=says) as caught:
        farout.detect(typed, rules=["id > 0", rule])
    assert "\n" not in str(caught.value) and repr(rule) in str(caught.value)


@pytest.mark.parametrize(
    "text",
    [
        "id in (select 1 from read_csv('{secret}'))",
        "id in (from '{secret}')",
        "id in '{secret}'",
        "exists (from '{secret}') and id > 0",
        "status = read_text('{secret}')",
        "status = getenv('HOME')",
        "status = current_setting('temp_directory')",
        "id > 0; copy (select 1) to '{made}'",
        "copy (select 1) to '{made}'",
        "id > 0) from block; copy (select 1) to '{made}'; select (1",
        "attach '{made}'",
        "set threads = 4",
        "length(repeat(status, 2000000000)) > 0",
        "length(lpad(status, 2000000000, 'x')) > 0",
        "id in range(100000000000)",
        "id < sum(id) over ()",
        "id < random()",
        "length(" + "replace(" * 9 + "status" + ", 'a', 'aaaaaaaaaaaaaaaaaaaa')" * 9 + ") > 0",
        "(" * 500 + "id > 0" + ")" * 500,
        "not " * 5000 + "paid",
        "id" + " % id" * 60 + " > 0",
    ],
    ids=lambda text: text[:40],
)
def test_a_strangers_condition_reaches_nothing(typed, tmp_path, text):
    (secret := tmp_path / "secret.csv").write_text("word\nswordfish\n")
    text = text.format(secret=secret, made=tmp_path / "made")
    decisions = Decision("id", text, "drop"), Decision("status", "true", "set", text)
    for spec in (Spec(rules=(text,)), *(Spec(decisions=(own,)) for own in decisions)):
        with pytest.raises(InputError) as caught:
            analyze(read_table(typed, ReadOptions()), spec)
        assert "swordfish" not in str(caught.value) and "DuckDB" not in str(caught.value)
    assert not (tmp_path / "made").exists()


def test_quotes_in_a_condition_stay_text():
    names = ["o'neil", "x'); drop table cells; --", "a\\"]
    frame = pd.DataFrame({'a"; b': names})
    for row, name in enumerate(names, 1):
        assert broken(frame, '"a""; b" <> \'' + name.replace("'", "''") + "'") == [(row, 'a"; b')]


DECISIONS = (
    Decision("net weight", '"net weight" > 1000', "set", '"net weight" / 1000'),
    Decision("status", "status = 'lost'", "drop"),
    Decision("end", "end < start", "set", "start + 1"),
    Decision("code", "length(code) > 4", "blank"),
)
MENDED = (
    TYPED.replace("72.500,0 kg", "72,5 kg")
    .replace("12.02.2024", "14.02.2024")
    .replace("AB-55", "")
    .replace("3;0,3 kg;15.02.2024;20.03.2024;lost;;n/a\r\n", "")
)


@pytest.mark.parametrize("action", ["flag", "drop", "blank", "cap"])
def test_every_action_carries_decisions_out_and_logs_them(typed, tmp_path, action):
    spec = Spec("iqr", threshold=1000, rules=("unique(id)", "end >= start"), decisions=DECISIONS)
    out, log = tmp_path / "out.csv", tmp_path / "log.csv"
    clean(analyze(read_table(typed, ReadOptions()), spec), out, action, log=log)
    assert out.read_bytes().decode().replace(";outlier", "").replace(";false", "") == MENDED
    assert [row[:4] for row in csv.reader(log.read_text().splitlines()[1:])] == [
        ["2", "Net Weight", "72.500,0 kg", "72,5 kg"],
        ["2", "end", "12.02.2024", "14.02.2024"],
        ["4", "status", "lost", "(dropped)"],
        ["5", "code", "AB-55", ""],
    ]


@pytest.fixture
def people():
    rng = np.random.default_rng(2)
    frame = pd.DataFrame({"weight": rng.integers(60, 90, 400), "height": rng.normal(170, 8, 400).round()})
    frame["day"] = [date(2024, 1, 1) + timedelta(int(day)) for day in rng.integers(0, 300, 400)]
    frame.loc[[3, 9], "weight"] = [72_500, 900_000]
    frame.loc[20, "height"] = 999
    return frame


GRAMS = Decision("weight", "weight > 1000", "set", "weight / 1000")


def cells(result):
    return sorted((found.row, found.column, found.value) for found in result.top())


def test_a_mended_cell_is_judged_as_mended(people):
    result = farout.detect(people, "iqr", threshold=3).with_decisions([GRAMS])
    assert cells(result) == [(10, "weight", 900), (21, "height", 999)]
    assert result.clean("drop").weight[3] == 72.5
    assert cells(result.with_decisions([])) == cells(farout.detect(people, "iqr", threshold=3))


@pytest.mark.parametrize("suffix", ["parquet", "xlsx", "json", "csv"])
def test_decisions_reach_every_format(people, tmp_path, suffix):
    people.to_parquet(path := tmp_path / "in.parquet")
    decisions = [
        GRAMS,
        Decision("height", "height = 999", "drop"),
        Decision("day", "weight = 900", "set", "day + 1"),
    ]
    clean(farout.detect(path).with_decisions(decisions), out := tmp_path / f"out.{suffix}")
    written = (
        pd.read_excel(out, engine="openpyxl") if suffix == "xlsx" else getattr(pd, f"read_{suffix}")(out)
    )
    assert len(written) == 399 and written.weight[[3, 9]].tolist() == [72.5, 900]
    assert str(written.day[9])[:10] == str(people.day[9] + timedelta(1))


@pytest.mark.parametrize("method", ["scan", "iqr", "mcd"])
def test_keep_and_skip_silence_one_column(people, method):
    result = farout.detect(people, method)
    others = [cell for cell in cells(result) if cell[1] != "weight"]
    assert (21, "height", 999) in others and len(others) < len(cells(result))
    assert cells(result.with_decisions([Decision("weight", "weight > 0", "keep")])) == others
    kinds = {f"{found.kind}:WEIGHT" for found in result.top() if found.column == "weight"}
    assert cells(farout.detect(people, method, skip=kinds)) == others
    assert cells(farout.detect(people, method, skip="spelling:weight")) == cells(result)


def test_verdicts_win(people):
    result = farout.detect(people, "iqr").with_decisions([GRAMS, Decision("height", "height = 999", "drop")])
    verdicts = verdicts_on(result.original, [3, 20], "weight", "keep")
    verdicts += verdicts_on(result.original, [9], "weight", "correct", "90")
    written = result.decided(verdicts).clean("blank")
    assert (written.weight[[3, 9]].tolist(), written.height[20]) == ([72_500, 90], 999)


def test_a_recipe_holds_for_the_next_file_and_in_a_gate(people, tmp_path):
    first = farout.detect(people[:200], rules=["height < 250", "year(day) = 2024"], skip="code:height")
    first = first.with_decisions([GRAMS])
    save_recipe(first.frozen(), recipe := tmp_path / "gate.toml")
    assert recipe.read_text().startswith("format = 3") and load_recipe(recipe).decisions == (GRAMS,)
    later = people[200:].reset_index(drop=True)
    later.loc[5, ["weight", "height"]] = [70_000, 260]
    result = farout.detect(later, recipe=recipe)
    assert [(found.row, found.kind) for found in result.top()] == [(6, "rule")]
    assert not any(change.breaking for change in result.changes)
    gone = farout.detect(later.drop(columns="day"), recipe=recipe).changes
    assert [change.column for change in gone if change.breaking] == ["day"]
    assert len(farout.detect(later, recipe=recipe, rules="weight > 0").spec.rules) == 3


def test_aggregates_and_mended_labels_span_many_batches(tmp_path):
    rng, rows = np.random.default_rng(3), 400_000
    frame = pd.DataFrame({"g": rng.choice(["a", "b", "B ", "x"], rows), "v": rng.integers(0, 100, rows)})
    frame.to_parquet(path := tmp_path / "long.parquet")
    decisions = Decision("g", "g = 'x'", "set", "'a'"), Decision("v", "g = 'a' and v > 97", "blank")
    left = frame.v[~(frame.g.isin(["a", "x"]) & (frame.v > 97))].sum()
    spec = Spec("iqr", rules=("count(distinct g) = 2", f"sum(v) <> {left}"), decisions=decisions)
    [change] = analyze(read_table(path, ReadOptions()), spec).changes
    assert change.reason.endswith(f"sum(v) is {left:,}")


def test_decisions_reach_each_file_of_a_folder(tmp_path):
    (folder := tmp_path / "days").mkdir()
    for name in "ab":
        (folder / f"{name}.csv").write_text(f"k,v\n{name},1.50\n{name},2500.00\ntest,3.00\n{name},4.25\n")
    decisions = Decision("k", "k = 'test'", "drop"), Decision("v", "v > 99", "set", "v / 1000")
    clean(
        farout.detect(folder, "iqr").with_decisions(decisions),
        tmp_path / "out",
        "blank",
        log=tmp_path / "log.csv",
    )
    assert (tmp_path / "out" / "b.csv").read_text() == "k,v\nb,1.50\nb,2.50\nb,4.25\n"
    assert (tmp_path / "log.csv").read_text().count("(dropped)") == 2


def test_a_decision_writes_no_formula(typed, tmp_path):
    result = farout.detect(typed).with_decisions([Decision("code", "id = 1", "set", "'=1+1'")])
    clean(result, out := tmp_path / "out.csv")
    assert ";'=1+1;" in out.read_text()


def test_a_recipe_made_on_half_a_real_table_does_the_same_to_the_rest(shared, tmp_path):
    whole = pd.read_csv(shared / "messy" / "credit.csv.gz")
    first, second = whole[: len(whole) // 2], whole[len(whole) // 2 :].reset_index(drop=True)
    rules = ["age between 21 and 65", "home in (1, 2, 3, 4, 5)", "income + assets > 0"]
    decisions = [Decision("income", "income = 99999999", "blank"), Decision("time", "time > 48", "set", "48")]
    save_recipe(
        farout.detect(first, rules=rules).with_decisions(decisions).spec, recipe := tmp_path / "r.toml"
    )
    second.to_csv(path := tmp_path / "second.csv", index=False)
    mended = second.assign(
        Income=second.Income.where(second.Income != 99999999), Time=second.Time.clip(upper=48)
    )
    breaks = ~mended.Age.between(21, 65) | ~mended.Home.between(1, 5) | (mended.Income + mended.Assets <= 0)
    assert {row - 1 for row, _ in broken(path, recipe=recipe)} == set(np.flatnonzero(breaks))
    assert run(["clean", str(path), "--recipe", str(recipe), "-o", str(out := tmp_path / "out.csv")]) == 0
    assert mended.Income.isna().any() and pd.read_csv(out).drop(columns="outlier").equals(mended)


def test_a_dropped_value_hides_no_other(people):
    people.loc[30, "height"] = 215
    assert (31, "height", 215) not in cells(farout.detect(people, "zscore", "height"))
    result = farout.detect(people, "zscore", "height").with_decisions(
        [Decision("height", "height > 500", "drop")]
    )
    assert {(21, "height", 999), (31, "height", 215)} <= set(cells(result))


def test_dropping_only_what_was_decided(people):
    result = farout.detect(people, "iqr").with_decisions([Decision("height", "height = 999", "drop")])
    assert replace(result, flags_undecided=False).clean("drop").index.tolist() == [
        *range(20),
        *range(21, 400),
    ]


def test_an_empty_export_is_a_broken_table_to_a_gate_with_rules(people, tmp_path):
    rules = ["unique(day, height)", "year(day) = 2024", "count(*) > 0", "weight is not null"]
    save_recipe(
        farout.detect(people, rules=rules).with_decisions([GRAMS]).frozen(), recipe := tmp_path / "g.toml"
    )
    (path := tmp_path / "empty.csv").write_text("weight,height,day\n")
    assert "count(*) is 0" in farout.detect(path, recipe=recipe).changes[-1].reason


def test_a_recipe_with_no_condition_keeps_its_format():
    assert recipe_text(Spec(skip=("code",))).startswith("format = 2")
    assert recipe_text(Spec("iqr", rules=("a > 0",))).startswith("format = 3")


def test_a_number_is_read_from_edited_text():
    frame = pd.DataFrame({"height": ["165cm", "190 cm", "tall", "5'7", "70", "201.5cm"]})
    assert broken(frame, "cast(replace(height, 'cm', '') as double) < 180") == [(2, "height"), (6, "height")]
    with pytest.raises(InputError, match="cast"):
        broken(frame, "replace(height, 'cm', '') / 2 < 90")


def test_a_break_shows_its_cell(typed):
    rules = ['"net weight" < 1000', "status <> 'lost'", "paid is not null"]
    assert {why.reason for why in farout.detect(typed, rules=rules).top() if why.kind == "rule"} == {
        '72,500 breaks the rule "net weight" < 1000',
        "'lost' breaks the rule status <> 'lost'",
        "an empty cell breaks the rule paid is not null",
    }


def test_a_number_set_in_place_of_one_in_another_unit_does_not_keep_that_unit(tmp_path):
    (path := tmp_path / "heights.csv").write_text("height\n" + "66\n70\n68\n" * 5 + "254 cm\n")
    in_inches = "cast(replace(height, 'cm', '') as double) / 2.54"
    spec = Spec(decisions=(Decision("height", "height like '%cm'", "set", in_inches),))
    clean(analyze(read_table(path), spec), "out.csv", "decided")
    assert (tmp_path / "out.csv").read_text().endswith("\n100\n")
