"""What farout writes is no more open than what it read."""

import os
import stat
from pathlib import Path

import pytest

from farout import InputError
from farout.analyzing import analyze
from farout.io.atomic import atomic
from farout.io.opening import read_table
from farout.report.overview import in_notebook
from farout.report.page import save_html
from farout.report.summary import Summary
from farout.spec import Spec


@pytest.fixture(autouse=True)
def _usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode_of(path):
    return stat.S_IMODE(Path(path).stat().st_mode)


def table_with(mode):
    Path("in.csv").write_text("v\n1\n2\n3\n2\n900\n")
    Path("in.csv").chmod(mode)
    return "in.csv"


@pytest.mark.parametrize(("given", "made"), [(0o600, 0o600), (0o400, 0o600), (0o640, 0o640), (0o777, 0o644)])
def test_output_log_and_recipe(farout, given, made):
    run = farout("clean", table_with(given), "-o", "out.csv", "--log", "log.csv", "--save-recipe", "r.toml")
    assert run.status == 0, run.err
    assert {mode_of(name) for name in ("out.csv", "log.csv", "r.toml")} == {made}


def test_the_draft_is_private_too_even_over_an_open_file():
    Path("out.csv").write_text("old")
    with atomic("out.csv", force=True, inputs=[table_with(0o600)]):
        assert [mode_of(draft) for draft in Path().glob(".*.part")] == [0o600]
    assert mode_of("out.csv") == 0o600


def test_another_group_does_not_get_the_rights_of_the_inputs_group(monkeypatch):
    monkeypatch.setattr("farout.io.atomic._group_of_new_file", lambda folder: -1)
    with atomic("out.csv", inputs=[table_with(0o640)]):
        pass
    assert mode_of("out.csv") == 0o600


def test_a_file_that_appears_while_writing_is_not_replaced(tmp_path):
    with pytest.raises(InputError, match="already exists"), atomic(path := tmp_path / "out.csv") as file:
        file.write(b"ours")
        path.write_text("theirs")
    assert [found.read_text() for found in tmp_path.glob("*out.csv*")] == ["theirs"]


@pytest.mark.parametrize("path", ["private/in.csv", "private/open/in.csv", "link.csv"])
@pytest.mark.parametrize(("folder", "made"), [(0o700, 0o600), (0o750, 0o640), (0o711, 0o644)])
def test_a_closed_folder_above_the_input(farout, path, folder, made):
    Path("private/open").mkdir(parents=True)
    for name in ("private/in.csv", "private/open/in.csv"):
        Path(table_with(0o644)).rename(name)
    Path("link.csv").symlink_to("private/in.csv")
    Path("private").chmod(folder)
    run = farout("clean", path, "-o", "out.csv", "--log", "log.csv", "--save-recipe", "r.toml")
    assert run.status == 0, run.err
    save_html(Summary(analyze(read_table(path), Spec("iqr"))), "report.html")
    assert {mode_of(name) for name in ("out.csv", "log.csv", "r.toml", "report.html")} == {made}


@pytest.mark.parametrize("form", ["html", "json", "csv", "table", "notebook"])
def test_a_report_shows_no_column_that_was_not_judged(farout, form):
    rows = [f"A{row:03},secret{row}x,{900 if row == 7 else 10 + row % 5},{7770 + row}" for row in range(40)]
    Path("in.csv").write_text("\n".join(["order_id,password,v,salary", *rows]))
    if form == "notebook":
        report = in_notebook(Summary(analyze(read_table("in.csv"), Spec("scan", ("v",)))))
    else:
        report = farout("analyze", "in.csv", "-c", "v", *([] if form == "table" else ["--format", form])).out
    assert "900" in report and "secret" not in report and "7777" not in report
    assert "A007" in report or form in ("json", "csv")
