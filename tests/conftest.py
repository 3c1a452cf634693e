import json
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

from farout_tui import cli

ROOT = Path(__file__).resolve().parents[1]
SHARED = ROOT.parent / "shared"
FAROUT = str(Path(sys.executable).with_name("farout"))  # the installed program


@pytest.fixture(scope="session")
def shared():
    """The folder of reference answers and public tables, which has its own licences and is not shipped."""
    if not SHARED.is_dir():
        pytest.skip("needs the reference data in ../shared")
    return SHARED


@pytest.fixture(autouse=True)
def _own_folders(tmp_path, monkeypatch):
    """Each test starts in an empty folder, and leaves the user's own state alone."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))


@pytest.fixture
def farout(capfd):
    """Runs a command in this process: `farout("analyze", "x.csv")` gives its status, output and errors."""

    def command(*args):
        status = cli.run([str(arg) for arg in args])
        return Run(status, *capfd.readouterr())

    return command


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out, parse_constant=lambda name: pytest.fail(f"{name} is not JSON"))


def as_json(result):
    """A result's findings, as the JSON report should give them."""
    return json.loads(json.dumps([finding._asdict() for finding in result.top()]))


@pytest.fixture
def common_codes_flag(monkeypatch):
    """For tests of what the checks find, before the common codes are set aside."""
    monkeypatch.setattr("farout.scoring.scores.COMMON_CODE", 1)
