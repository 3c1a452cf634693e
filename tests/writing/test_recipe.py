from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import InputError, detect
from farout.recipes.storage import load_recipe, save_recipe
from farout.spec import Fence, ReadOptions, Spec, Verdict
from tests.conftest import as_json
from tests.verdicts import verdict_on

# Every later release must open this, whole.
FORMAT_1 = """
format = 1
method = "iqr"
columns = ["price"]
by = ["shop"]
threshold = 2

[reading]
sep = ";"
missing = ["-999"]

[[fences]]
column = "price"
group = ["north"]
lower = 1
upper = 9.5

[[verdicts]]
action = "keep"
column = "price"
value = 40.0
digest = "4d1d5653c218deb5734331c8"
"""


def rows(report):
    return sorted(finding["row"] for finding in report["findings"])


def test_format_1_opens():
    Path("r.toml").write_text(FORMAT_1)
    Path("x.csv").write_text("shop;price\nnorth;5\nnorth;40\nnorth;41\nnorth;-999\nsouth;70\n")
    spec = load_recipe("r.toml")
    assert spec.reading == ReadOptions(sep=";", missing=("-999",))
    assert spec.fences == (Fence("price", 1, 9.5, ("north",)),)
    result = detect("x.csv", recipe="r.toml")
    assert list(result.verdicts) == [1] and result.findings.row.tolist() == [3]


def test_any_spec_survives_saving():
    reading = ReadOptions("\t", ",", "cp1252", 0, 2, 0, 'Sheet "1"', ("-1", ""), "dmy", True, True, True)
    fences = (Fence("a\n", -np.inf, 0.1 + 0.2, ("",)),)
    known = [(), ("é", "b"), ("é",), ("é", "b")]
    verdicts = tuple(Verdict("drop", "é", -0.0, "ab", 2, 3, columns=columns) for columns in known)
    spec = Spec("esd", ("a\n",), ("'",), 0.01, {"k": 3}, "y", "t")
    spec = replace(spec, reading=reading, fences=fences, verdicts=verdicts)
    save_recipe(spec, "r.toml")
    assert load_recipe("r.toml") == spec


@pytest.mark.parametrize(
    "options", ["", "-m hampel --set k=3 --order time --missing -999", "-m mcd -t 0.999"]
)
def test_a_replay_gives_the_same_result_everywhere(options, farout):
    first = farout(
        "analyze", "sample:sensor", *options.split(), "--save-recipe", "r.toml", "--format", "json"
    ).json
    assert farout("analyze", "sample:sensor", "--recipe", "r.toml", "--format", "json").json == first
    assert as_json(detect("sample:sensor", recipe="r.toml")) == first["findings"]
    farout("clean", "sample:sensor", "--recipe", "r.toml", "-o", "out.csv", "--action", "extract")
    assert len(pd.read_csv("out.csv")) == first["flagged_rows"] > 0


def test_options_beside_a_recipe_win(farout):
    farout(
        "analyze",
        "sample:sensor",
        "-m",
        "esd",
        "--set",
        "k=2",
        "-c",
        "co2",
        "-t",
        0.01,
        "--save-recipe",
        "r.toml",
    )
    for option, expected in ((["-t", 0.2], ("esd", 0.2)), (["-m", "iqr"], ("iqr", 1.5))):
        report = farout("analyze", "sample:sensor", "--recipe", "r.toml", *option, "--format", "json").json
        assert (report["method"], report["threshold"], report["columns"]) == (*expected, ["co2"])


def test_a_recipe_is_replaced_only_by_force(farout):
    Path("r.toml").write_text("mine")
    assert farout("analyze", "sample:readings", "--save-recipe", "r.toml").status == 2
    assert Path("r.toml").read_text() == "mine"
    assert farout("analyze", "sample:readings", "--save-recipe", "r.toml", "--force").status == 0


def test_frozen_fences_stop_cleaning_from_eating_data(farout):
    Path("x.csv").write_text("v\n" + "\n".join(map(str, [*range(10, 19), 25, 29, 80])) + "\n")
    farout(
        "clean",
        "x.csv",
        "-m",
        "iqr",
        "--action",
        "drop",
        "-o",
        "y.csv",
        "--freeze",
        "--save-recipe",
        "r.toml",
    )
    assert detect("y.csv", "iqr").findings.value.tolist() == [29]
    assert not detect("y.csv", recipe="r.toml").flagged.any()


@pytest.mark.parametrize("method", ["auto", "zscore", "iqr", "mad", "adjbox"])
def test_freezing_changes_no_flag(method, farout):
    command = ["analyze", "sample:sales", "--format", "json"]
    fitted = farout(*command, "-m", method, "--by", "product", "--freeze", "--save-recipe", "r.toml").json
    frozen = farout(*command, "--recipe", "r.toml").json
    assert rows(frozen) == rows(fitted) != [] and frozen["fences"] == fitted["fences"]


def test_tomorrows_file_is_judged_by_todays_fences(farout):
    farout(
        "analyze",
        "sample:sales",
        "--by",
        "product",
        "-c",
        "unit_price",
        "--freeze",
        "--save-recipe",
        "r.toml",
    )
    Path("x.csv").write_text("Product,Unit_Price\nNotebook,450\nnotebook ,450\nmonitor,310\nlamp,99999\n")
    report = farout("analyze", "x.csv", "--recipe", "r.toml", "--format", "json").json
    assert rows(report) == [1, 2] and any("lamp" in note and "unseen" in note for note in report["notes"])


@pytest.mark.parametrize("method", ["grubbs", "hampel", "joint"])
def test_a_method_without_fences_refuses_to_freeze(method, farout):
    status, _, err = farout("analyze", "sample:sensor", "-m", method, "--freeze", "--save-recipe", "r.toml")
    assert status == 2 and "no fences" in err and not Path("r.toml").exists()


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("format = 1", "format = 4", "Upgrade"),
        ("format = 1", "", "not a recipe"),
        ("threshold = 2", 'threshold = "2"', "got `str`, at `threshold`"),
        ("threshold", "treshold", "not a known key"),
        ('["price"]', '"price"', "at `columns`"),
        ("upper = 9.5", "", r"missing required field `upper`, at `fences\[0\]`"),
        ("group =", "grop =", "'grop' is not a known key"),
        ("sep =", "sap =", "'sap' is not a known key"),
        ("threshold = 2", "threshold = true", "at `threshold`"),
        ("threshold = 2", "threshold = 1" + "0" * 400, "at `threshold`"),
        ("upper = 9.5", "upper = nan", "lower ≤ upper"),
        ('"keep"', '"keep"\ncolumns = 1', "verdict_columns"),
        ('"keep"', '"burn"', "'burn', at .*action"),
        ('"iqr"', '"os.system"', "No method"),
    ],
)
def test_a_damaged_recipe_is_refused(old, new, message):
    Path("r.toml").write_text(FORMAT_1.replace(old, new))
    with pytest.raises(InputError, match=message):
        load_recipe("r.toml")


def test_verdicts_follow_their_rows_and_never_hit_another():
    lines = ["a,10", "b,11", "c,12", "d,500", "e,10", "f,11", "twin,12", "twin,12", "g,500"]

    def flagged(lines):
        Path("y.csv").write_text("\n".join(["name,v", *lines]))
        result = detect("y.csv", recipe="r.toml")
        return sorted(lines[row] for row in np.flatnonzero(result.flagged)), " ".join(result.notes)

    Path("x.csv").write_text("\n".join(["name,v", *lines]))
    result = detect("x.csv", "range", max=100)
    decisions = [(3, "keep"), (0, "drop"), (7, "drop")]
    verdicts = tuple(verdict_on(result.table, row, "v", action) for row, action in decisions)
    save_recipe(replace(result.spec, verdicts=verdicts), "r.toml")
    assert flagged(lines) == flagged(["new,13", *reversed(lines)]) == (["a,10", "g,500", "twin,12"], "")
    found, notes = flagged(["A,10", *lines[1:3], "edited,500", *lines[4:7]])
    assert found == ["edited,500"] and "3 verdicts not applied" in notes


def test_a_column_that_is_empty_for_a_day_costs_only_itself(farout):
    farout("analyze", "sample:sensor", "--freeze", "--save-recipe", "r.toml")
    Path("x.csv").write_text("temperature,humidity,co2,water_total\n210,60,,5000\n")
    report = farout("analyze", "x.csv", "--recipe", "r.toml", "--format", "json").json
    assert rows(report) == [1] and "co2: has no values to judge" in report["notes"]


def test_frozen_groups_that_differ_in_case_can_be_kept_apart(farout):
    pd.DataFrame({"g": ["a", "A"] * 9, "v": np.arange(18) % 2 * 100 + np.arange(18) % 5}).to_csv(
        "x.csv", index=False
    )
    farout("analyze", "x.csv", "--by", "g", "--exact-labels", "--freeze", "--save-recipe", "r.toml")
    assert not detect("x.csv", recipe="r.toml").flagged.any()


def test_another_threshold_thaws_a_recipe_and_says_so(farout):
    farout("analyze", "sample:readings", "--freeze", "--save-recipe", "r.toml")
    assert "aside" in farout("analyze", "sample:readings", "--recipe", "r.toml", "-t", 9).err
    assert "frozen" in farout("analyze", "sample:readings", "--recipe", "r.toml", "-c", " VALUE").out
