"""Data flows one way, and heavy libraries load only where they are needed."""

import ast
import subprocess
import sys

import pytest

from tests.conftest import ROOT

SCREENS = {"farout_tui", "plotext", "rich", "textual", "typer"}
FORBIDDEN = {
    "analysis/farout": SCREENS,
    "analysis/farout/table": {"farout.formats", "farout.methods", "farout.result", "farout.scoring"},
    "analysis/farout/stats": {"farout.methods", "farout.result", "farout.table"},
    "tui/farout_tui": {"pandas", "pyarrow", "scipy", "sklearn"},
}


def importers(folder, packages):
    found, files = set(), list((ROOT / folder).rglob("*.py"))
    assert files
    for file in files:
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [f"{getattr(node, 'module', '')}.{alias.name}.".lstrip(".") for alias in node.names]
                if any(name.startswith(f"{package}.") for name in names for package in packages):
                    found.add(file.name)
    return found


@pytest.mark.parametrize("folder", FORBIDDEN)
def test_layers(folder):
    assert not importers(folder, FORBIDDEN[folder])


def test_screen_libraries_stay_in_their_files():
    assert importers("tui", {"plotext"}) == {"chart.py"}
    assert importers("tui", {"textual"}) == {"app.py", "panel.py", "welcome.py"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy pandas pyarrow textual"),
        ("analyze --help", "numpy pandas pyarrow textual"),
        ("analyze sample:sales --by product", "pandas plotext scipy sklearn textual"),
        ("analyze sample:sensor --chart", "pandas textual"),
        ("analyze sample:loans -m squash --label repaid", "pandas sklearn textual"),
        ("clean sample:sensor -o out.csv", "pandas scipy textual"),
    ],
)
def test_commands_load_only_what_they_need(command, unwanted):
    script = (
        f"import sys; from farout_tui.cli import run; assert run({command.split()}) == 0; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(unwanted.split()) & set(loaded.splitlines()[-1].split())
