"""Problems lead every report: a line for each cause."""

import io
import re

import numpy as np
import pandas as pd
import pytest

from farout import detect
from tests.checks.test_context import stones


def people(rows=1000):
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "person_id": [f"P{n:04}" for n in range(rows)],
            "weight": rng.normal(75, 10, rows).round(1),
            "income": rng.normal(3000, 400, rows).round(),
            "rent": rng.normal(900, 100, rows).round(),
        }
    )


def troubled():
    """Grams, one code in two columns, and a wild value."""
    frame = people()
    frame.loc[100:139, "weight"] *= 1000
    frame.loc[200:209, "income"] = frame.loc[205:219, "rent"] = -999
    frame.loc[7, "rent"] = 123_456_789
    return frame


def test_each_cause_is_one_problem_and_each_finding_points_to_its_own():
    result = detect(troubled())
    told = {p.kind: (set(p.columns), p.rows, p.fix) for p in result.problems}
    assert len(result.problems) == 3
    assert told == {
        "unit": ({"weight"}, [*range(101, 141)], "÷ 1,000"),
        "code": ({"income", "rent"}, [*range(201, 221)], "blank"),
        "extreme": ({"rent"}, [8], None),
    }
    for finding in result.top():
        problem = result.problems[finding.problem]
        assert finding.row in problem.rows and finding.column in problem.columns


def test_the_report_has_a_whole_line_for_each_problem_and_no_score_or_fence(farout):
    troubled().to_csv("x.csv", index=False)
    out = farout("analyze", "x.csv").out
    status, _, header, *lines = out.splitlines()
    assert "3 problems" in status and header.split() == ["Rows", "Column", "Problem", "Fix"]
    for problem, line in zip(detect("x.csv").problems, lines, strict=False):
        assert line.split()[0] == str(problem.count) and problem.reason in line
        assert line.endswith(problem.fix or problem.reason)
    assert not lines[3] and "row 8 (person_id P0007)" in out and not re.search("Score|Fences|∞", out)
    assert "/ 1,000" in farout("analyze", "x.csv", "--ascii").out


def test_top_lists_single_findings_by_their_keys(farout):
    troubled().to_csv("x.csv", index=False)
    _, _, header, first, *_ = farout("analyze", "x.csv", "--top", 3).out.splitlines()
    assert header.split() == ["Row", "person_id", "Column", "Kind", "Reason"]
    assert first.split()[:3] == ["8", "P0007", "rent"]
    assert "Score" in farout("analyze", "x.csv", "--top", 3, "-m", "zscore").out
    keyed = farout("analyze", "x.csv", "--key", "PERSON_ID", "--format", "json").json["findings"]
    assert keyed and all(finding["key"] == f"P{finding['row'] - 1:04}" for finding in keyed)


def test_a_flood_in_one_column_hides_no_other_problem():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(2000, 2)), columns=["many", "one"])
    frame.loc[::40, "many"], frame.loc[7, "one"] = rng.uniform(500, 900, 50), 12
    assert [(p.column, p.count) for p in detect(frame).problems] == [("many", 50), ("one", 1)]


def test_many_lone_faults_of_a_kind_are_told_together_and_none_is_lost():
    rng = np.random.default_rng(0)
    result = detect(pd.DataFrame(rng.normal(size=(300, 40)) + 50 * np.eye(300, 40)).add_prefix("c"))
    assert len(result.problems) <= 12
    assert sorted(row for problem in result.problems for row in problem.rows) == [*range(1, 41)]


def test_each_rule_is_its_own_problem():
    problems = detect(people(), rules=["weight < 95", "weight + 0 * rent < 95", "income > 2200"]).problems
    assert sum("income > 2200" in problem.reason for problem in problems) == 1
    assert sum("weight < 95" in problem.reason for problem in problems) == 1


def test_a_clean_table_says_what_was_checked_and_what_came_nearest(farout):
    stones().to_csv("x.csv", index=False)
    out = " ".join(farout("analyze", "x.csv").out.split())
    report = farout("analyze", "x.csv", "--format", "json").json
    assert "No outliers in x, y, z, mass and noise" in out and not report["problems"]
    assert report["near"][0]["score"] == detect("x.csv").scores.max() < 5
    assert report["near"][0]["reason"] in out


def test_unreadable_cells_are_a_problem(farout):
    frame = people().astype({"rent": object})
    frame.loc[[3, 30], "rent"] = "ask Jo", "9OO"
    frame.to_csv("x.csv", index=False)
    (problem,) = detect("x.csv").problems
    assert (problem.kind, problem.column, problem.rows, problem.flags) == (
        "unreadable",
        "rent",
        [4, 31],
        False,
    )
    for options in [], ["--top", 5], ["--format", "html"]:
        out = farout("analyze", "x.csv", *options).out
        assert "ask Jo" in out and "No outliers" not in out


def test_many_repeated_rows_are_one_problem(farout):
    frame = people().drop(columns="person_id")
    pd.concat([frame, frame[:300]]).sample(frac=1, random_state=0).to_csv("x.csv", index=False)
    assert [(problem.kind, problem.count) for problem in detect("x.csv").problems] == [("duplicate", 300)]
    out = farout("analyze", "x.csv").out
    assert "whole row" in out and "No outliers" not in out


def test_each_event_is_in_a_problem():
    result = detect("sample:sensor")
    assert result.events
    for event in result.events:
        alike = [p for p in result.problems if p.kind == event.kind and event.column in p.columns]
        assert any(event.last_row in problem.rows for problem in alike)


@pytest.mark.parametrize(("column", "code"), [("income", "-999"), ("left", "9999-09-09")])
@pytest.mark.parametrize("coded", [150, 400])
def test_a_code_in_over_a_fifth_of_a_column_flags_no_row(column, code, coded, farout):
    rng = np.random.default_rng(1)
    frame = people().assign(left=np.datetime64("2020-01-01") + rng.integers(900, size=1000)).astype(str)
    rows = np.sort(rng.choice(1000, coded, replace=False))
    frame.loc[rows, column] = code
    frame.to_csv("x.csv", index=False)
    result, flagged = detect("x.csv"), coded if coded < 200 else 0
    (problem,) = result.problems
    assert (problem.kind, problem.rows, problem.fix) == ("code", list(rows + 1), "blank")
    assert result.flagged_rows == flagged == np.count_nonzero(result.scores > result.threshold)
    assert "No outliers" not in farout("analyze", "x.csv").out

    def cleaned(action, *options):
        out = farout("clean", "x.csv", "-o", "-", "--action", action, *options).out
        return pd.read_csv(io.StringIO(out), dtype=str, keep_default_na=False).to_numpy().tolist()

    assert len(cleaned("drop")) == 1000 - flagged
    assert cleaned("blank") == cleaned("fix") == frame.replace(code, "").to_numpy().tolist()
    rule = "income <> -999" if column == "income" else "\"left\" < '2030-01-01'"
    assert len(cleaned("drop", "--rule", rule)) == 1000 - coded
    assert cleaned("fix", "--rule", rule) == cleaned("fix")
    assert cleaned("fix", "--skip", f"code:{column}") == frame.to_numpy().tolist()


@pytest.mark.parametrize("name", ["coffee", "contracts", "ita", "rodents", "credit"])
def test_a_messy_table_is_told_in_a_dozen_problems(name, shared):
    result = detect(shared / "messy" / f"{name}.csv.gz")
    assert 0 < len(result.problems) <= 12
    flagged = {row for problem in result.problems if problem.flags for row in problem.rows}
    assert flagged >= set(result.findings.row)


def test_an_event_in_one_series_has_no_rows_of_the_others():
    hours = pd.date_range("2024", periods=600, freq="h")
    values = np.random.default_rng(0).normal(50, 1, 1800)
    frame = pd.DataFrame({"time": np.repeat(hours, 3), "site": ["a", "b", "c"] * 600, "v": values})
    frame.loc[901::3, "v"] += 15
    (problem,) = detect(frame).problems
    assert (problem.kind, problem.rows) == ("shift", [*range(902, 1801, 3)])
