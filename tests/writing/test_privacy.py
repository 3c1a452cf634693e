"""What farout writes is no more open than what it read."""

import os
import stat
from pathlib import Path

import pytest

from farout import InputError
from farout.io.atomic import atomic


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
