"""Data flows one way, and heavy libraries load only where they are needed."""

import ast
import subprocess
import sys
from functools import cache
from graphlib import TopologicalSorter

import pytest

from tests.conftest import ROOT

SCREENS = {"farout_tui", "plotext", "rich", "textual", "typer"}
# A part of the analysis package may import only from its own layer and those before it.
LAYERS = [
    "version wording messages errors work arrays spec findings samples arguments",
    "stats",
    "table",
    "io",
    "scoring",
    "methods",
    "scan",
    "labels recipes",
    "gate effects",
    "scored problems result analyzing",
    "clean views report gating",
    "detection",
    "api spark",
    "__init__",
]
HEIGHTS = {part: height for height, layer in enumerate(LAYERS) for part in layer.split()}
MODULES = {
    ".".join(file.relative_to(ROOT / folder).with_suffix("").parts).removesuffix(".__init__"): file
    for folder in ("analysis", "tui")
    for file in (ROOT / folder).rglob("*.py")
}


@cache
def imports(module):
    """What a module imports anywhere: at its top, inside functions, or only for its annotations."""
    found = set()
    for node in ast.walk(ast.parse(MODULES[module].read_text())):
        if isinstance(node, ast.Import):
            found |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            names = (f"{node.module}.{alias.name}" for alias in node.names)
            found |= {name if name in MODULES else node.module for name in names}
    return found


def height(module):
    return HEIGHTS[[*module.split("."), "__init__"][1]]


def importers(folder, packages):
    inside = [module for module, file in MODULES.items() if file.is_relative_to(ROOT / folder)]
    assert inside
    return {MODULES[m].name for m in inside if packages & {name.split(".")[0] for name in imports(m)}}


def test_no_import_goes_up():
    ours = [module for module in MODULES if module.split(".")[0] == "farout"]
    assert not [(m, name) for m in ours for name in imports(m) if name in ours and height(name) > height(m)]


def test_no_import_goes_round():
    TopologicalSorter({module: imports(module) & MODULES.keys() for module in MODULES}).prepare()


def test_logic_and_screens_stay_apart():
    assert not importers("analysis", SCREENS)
    assert not importers("tui", {"pandas", "pyarrow", "scipy", "sklearn"})


def test_screen_libraries_stay_in_their_files():
    assert importers("tui", {"plotext"}) == {"chart.py"}
    drawn = {module.split(".")[1:3][-1] for module in MODULES if "textual" in str(imports(module))}
    assert drawn == {"app", "controller", "keys", "screens", "theme", "typeahead", "widgets"}


@pytest.mark.parametrize(
    ("command", "unwanted"),
    [
        ("--help", "numpy pandas pyarrow textual"),
        ("analyze --help", "numpy pandas pyarrow textual"),
        ("analyze sample:sales --by product", "msgspec pandas plotext pyarrow.compute scipy sklearn textual"),
        ("analyze sample:sensor --chart", "pandas textual"),
        ("analyze sample:loans -m squash --label repaid", "plotext textual"),
        ("clean sample:sensor -o out.csv", "pandas pyarrow.compute scipy textual"),
    ],
)
def test_commands_load_only_what_they_need(command, unwanted):
    script = (
        f"import sys; from farout_tui.cli import run; assert run({command.split()}) == 0; print(*sys.modules)"
    )
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert not set(unwanted.split()) & set(loaded.splitlines()[-1].split())
