import csv
import io
import os
import shlex
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from farout import __version__, detect
from farout.methods import NAMES
from farout.spec import ReadOptions, Spec
from farout_tui.cli.options import command_line
from tests.conftest import FAROUT, as_json


def test_json_has_the_documented_shape(farout):
    report = farout("analyze", "sample:readings", "-m", "iqr", "--format", "json").json
    (finding,), (impact,) = report.pop("findings"), report.pop("impact")
    assert finding.pop("reason").startswith("100 is far above the usual 6.5 to 18.5")
    assert finding == {
        "row": 13,
        "column": "value",
        "value": 100,
        "score": pytest.approx(86 / 3),
        "kind": "extreme",
        "expected": None,
        "suggested": None,
        "evidence": [],
        "problem": 0,
    }
    (problem,) = report.pop("problems")
    assert problem.pop("reason").startswith("100 is far above")
    assert problem == {
        "kind": "extreme",
        "column": "value",
        "count": 1,
        "rows": [13],
        "fix": None,
        "columns": ["value"],
        "example": 13,
        "flags": True,
    }
    assert list(impact) == ["column", "count", "mean", "sd", "mean_without", "sd_without"]
    assert report.pop("notes") and report.pop("statement") in report.pop("paragraph")
    assert report == {
        "source": "readings.csv",
        "rows": 37,
        "method": "iqr",
        "threshold": 1.5,
        "columns": ["value"],
        "by": [],
        "key": None,
        "flagged_rows": 1,
        "events": [],
        "changes": [],
        "near": [],
        "skipped": [],
        "unreadable": [],
        "fences": [{"column": "value", "group": None, "lower": 6.5, "upper": 18.5}],
    }


@pytest.mark.parametrize("method", NAMES)
def test_every_format_agrees_with_python(method, farout):
    needs = {"range": {"max": 100}, "squash": {"label": "repaid"}}.get(method, {})
    options = {"range": ["--set", "max=100"], "squash": ["--label", "repaid"]}.get(method, [])
    result = detect("sample:loans", method, **needs)
    expected = result.findings
    command = ["analyze", "sample:loans", "-m", method, *options]
    assert farout(*command, "--format", "json").json["findings"] == as_json(result)
    assert (
        pd.read_csv(io.StringIO(farout(*command, "--format", "csv").out)).row.tolist()
        == expected.row.tolist()
    )
    report = farout(*command, "--chart")
    assert f"{expected.row.nunique():,} flagged" in report.out and "└" in report.out


def test_json_is_strict_about_infinities(farout):
    Path("x.csv").write_text("v\n4\n5\n6\n5\n4\n6\n5\n5\n80\ninf\n-inf\n")
    report = farout("analyze", "x.csv", "-m", "range", "--set", "max=9", "--format", "json").json
    assert [(finding["row"], finding["value"]) for finding in report["findings"]] == [
        (10, None),
        (11, None),
        (9, 80),
    ]
    assert report["fences"][0]["lower"] is None


def test_top_and_fail_above(farout):
    assert len(farout("analyze", "sample:sensor", "--top", 2, "--format", "json").json["findings"]) == 2
    assert [farout("analyze", "sample:readings", "--fail-above", most).status for most in (0, 1)] == [1, 0]


def test_the_report_fits_a_screen(farout):
    rng = np.random.default_rng(0)
    wide = pd.DataFrame(rng.normal(size=(300, 40)) + 50 * np.eye(300, 40)).add_prefix("c")
    wide.to_csv("wide.csv", index=False)
    report = farout("analyze", "wide.csv")
    assert "40 flagged" in report.out and len((report.out + report.err).splitlines()) < 24


def test_weather_has_the_impossible_wind_first(farout, shared):
    report = farout("analyze", shared / "real" / "weather.csv", "-c", "wind_speed", "--format", "json").json
    assert round(report["findings"][0]["value"]) == 1048


def test_text_from_the_data_stays_text(farout):
    name = "=cmd()\x1b[2J[/b]"
    pd.DataFrame({name: [1, 2, 3, 2, 1, 2, 3, 2, -900]}).to_csv("x.csv", index=False)
    report = farout("analyze", "x.csv", "--chart", "-m", "iqr")
    assert "\x1b" not in report.out + report.err and r"=cmd()\x1b[2J[/b]" in report.out
    _, (_, column, value, _, reason, *_) = csv.reader(
        io.StringIO(farout("analyze", "x.csv", "--format", "csv").out)
    )
    assert (column, value, reason[0]) == (f"'{name}", "-900", "'")


def test_ascii(farout):
    assert farout(
        "analyze", "sample:two-lines", "-m", "squash", "--label", "colour", "--chart", "--ascii"
    ).out.isascii()


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("analyze absent.csv", "absent.csv"),
        ("analyze empty.csv", "empty"),
        ("analyze header.csv", "no rows"),
        ("analyze words.csv -m auto", "no numeric"),
        ("analyze words.csv -m auto -c name", "holds no numbers"),
        ("analyze sample:reading", "Did you mean 'readings'"),
        ("analyze sample:readings -c nope", "Choose from: value"),
        ("analyze sample:readings -m nope", "No method"),
        ("analyze sample:readings -t high", "--threshold"),
        ("analyze sample:readings --set k", "NAME=VALUE"),
        ("analyze sample:readings --format xml", "--format"),
        ("analyze sample:readings --freeze", "--save-recipe"),
        ("analyze sample:readings --recipe words.csv", "not a recipe"),
        ("analyse sample:readings", "Did you mean 'analyze'"),
        ("analyze sample:sensor -m hampel --order time --order co2", "one column"),
        ("analyze", "FILE"),
        ("clean sample:sensor -m joint --action cap -o out.csv", "no fences"),
        ("clean sample:sensor -o same --save-recipe same", "two outputs"),
        ("sample:readings", "needs a terminal"),
        ("absent.csv", "absent.csv"),
        ("", "needs a terminal"),
    ],
)
def test_bad_input_gets_one_line(command, cause, farout):
    for name, text in {"empty": "", "header": "a,b\n", "words": "name,town\nab,cd\nef,gh\n"}.items():
        Path(f"{name}.csv").write_text(text)
    status, out, err = farout(*command.split())
    assert (status, out, err.count("\n")) == (2, "", 1) and cause in err


def test_version_and_methods(farout):
    assert farout("--version").out == f"farout {__version__}\n"
    assert set(NAMES) <= {line.split()[0] for line in farout("methods").out.splitlines() if line}


@pytest.mark.parametrize(
    ("words", "offered"), [("farout an", "analyze"), ("farout analyze x -m zs", "zscore")]
)
def test_shell_completion(words, offered):
    asking = {"_FAROUT_COMPLETE": "complete_bash", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
    assert subprocess.run(
        [FAROUT], env=os.environ | asking, capture_output=True, text=True
    ).stdout.split() == [offered]


@pytest.mark.parametrize(
    ("command", "status"),
    [("analyze - --format csv", 0), ("analyze - --format json --fail-above 0", 1), ("clean - -o -", 0)],
)
def test_a_closed_pipe_is_no_error(command, status):
    pd.Series(np.random.default_rng(0).standard_cauchy(50_000), name="v").to_csv("x.csv", index=False)
    script = f"set -o pipefail; cat x.csv | {shlex.quote(FAROUT)} {command} -m iqr | head -1"
    done = subprocess.run(["bash", "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stdout.count("\n")) == (status, 1) and "pipe" not in done.stderr.lower()


def test_the_equivalent_command_survives_a_shell():
    awkward = ("it's $(true) `x`", "-t", "two\nlines\x1b é")
    spec = Spec(
        "esd", awkward, threshold=0.01, params={"k": 3}, reading=ReadOptions(sep=";", exact_labels=True)
    )
    line = command_line("-my file.csv", spec)
    words = subprocess.run(["bash", "-c", f"printf '%s\\0' {line}"], capture_output=True, text=True).stdout
    columns = [word for name in awkward for word in ("-c", name)]
    rest = ["-t", "0.01", "--set", "k=3", "--sep", ";", "--exact-labels", ""]
    assert words.split("\0") == ["farout", "analyze", "./-my file.csv", "-m", "esd", *columns, *rest]
    assert line.isprintable()


def test_a_gate_does_not_pass_what_it_could_not_judge(farout):
    Path("x.csv").write_text("v\n5\n700\n")
    assert farout("analyze", "x.csv", "-c", "v", "--fail-above", 0).status == 2


def test_a_label_implies_squash(farout):
    assert (
        farout("analyze", "sample:loans", "--label", "repaid", "--format", "json").json["method"] == "squash"
    )


def test_cap_makes_no_measurement_out_of_a_missing_value_code(farout):
    farout("clean", "sample:sensor", "--action", "cap", "-o", "out.csv")
    cleaned = pd.read_csv("out.csv")
    assert cleaned.humidity[300:303].isna().all() and 28 < cleaned.temperature[139] < 60


def test_years_in_a_reason_have_no_separator(farout):
    Path("x.csv").write_text("\n".join(map(str, ["year", *range(1990, 2021), 2207])))
    (finding,) = farout("analyze", "x.csv", "--format", "json").json["findings"]
    assert "2207" in finding["reason"] and "2,0" not in finding["reason"]


@pytest.mark.parametrize(("zone", "status"), [("CET", 0), ("XYZ", 2)])
def test_clean_fails_if_it_can_judge_nothing(farout, zone, status):
    rows = [f"2024-10-01 {hour:02}:00 {zone},{900 if hour == 9 else 50 + hour % 3}" for hour in range(24)]
    Path("x.csv").write_text("\n".join(["t,v", *rows, ""]))
    assert farout("clean", "x.csv", "-m", "hampel", "--order", "t", "-o", "out.csv").status == status
    assert Path("out.csv").exists() == (status == 0)
    assert status or pd.read_csv("out.csv").outlier[9]
