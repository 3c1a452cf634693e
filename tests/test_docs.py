"""The docs' examples run, their links lead somewhere, and they list what the program has.

`UPDATE_SCREENS=1` rewrites the outputs that they show.
"""

import os
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

from farout import detect
from farout.methods import NAMES
from farout.recipes.storage import load_recipe
from farout.scan import checks
from farout_tui.explorer.keys import SECTIONS
from farout_tui.explorer.theme import spelled
from tests.conftest import FAROUT, ROOT
from tests.explorer.driving import Terminal

PAGES = [ROOT / "README.md", ROOT / "sample_data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


BLOCK = re.compile(r"^```(sh|console|python|toml)\n(.*?)^```", re.DOTALL | re.MULTILINE)
SCREEN = (100, 60)


def examples(page):
    return BLOCK.findall(page.read_text())


def transcript(block):
    """The block's commands, each with what it now shows on a terminal."""
    shown = ""
    for command in re.findall(r"^\$ (.*)", block, re.MULTILINE):
        with Terminal(["bash", "-o", "pipefail", "-c", command], SCREEN) as terminal:
            status = terminal.exit_status()
            terminal.drain(0.05)
        assert status == 0, terminal.screen
        shown += "\n".join([f"$ {command}", *map(str.rstrip, terminal.emulator.display)]).rstrip() + "\n"
    return shown


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run_and_show_what_they_print(page, monkeypatch):
    monkeypatch.setenv("PATH", str(Path(FAROUT).parent), prepend=os.pathsep)
    names, text = {}, page.read_text()

    def run(block):
        language, code = block.groups()
        if language == "console":
            code = transcript(code)
        elif language == "python":
            exec(code, names)
        elif language == "toml":
            Path("example.toml").write_text(code)
            load_recipe(Path("example.toml"))
        else:
            done = subprocess.run(["bash", "-eo", "pipefail", "-c", code], capture_output=True)
            assert done.returncode == 0, done.stderr
        return f"```{language}\n{code}```"

    true_text = BLOCK.sub(run, text)
    if os.environ.get("UPDATE_SCREENS"):
        page.write_text(true_text)
    else:
        assert text == true_text


@pytest.mark.parametrize(
    "page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: str(page.relative_to(ROOT))
)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_every_key_method_and_option_is_documented(farout):
    manual = "".join(page.read_text() for page in PAGES)
    options = set(
        re.findall(r"--[a-z][a-z-]+", "".join(farout(c, "--help").out for c in ("analyze", "clean", "sql")))
    )
    keys = {spelled(binding.key).split()[0] for section in SECTIONS.values() for binding in section}
    letters = [f"`{key}`" for key in keys if len(key) == 1 and key.isascii()]
    assert len(letters) > 30
    assert not [item for item in (*options, *letters, *(f"`{name}`" for name in NAMES)) if item not in manual]


def test_ci_runs_the_readmes_test_command():
    (command,) = [line for line in PAGES[0].read_text().splitlines() if line.endswith("pytest -n auto")]
    assert command in (ROOT / ".ci" / "run").read_text()


def test_the_example_check_works_once_registered(monkeypatch):
    module = types.ModuleType("farout.scan.example")
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setattr(checks, "NAMES", (*checks.NAMES, "example"))
    exec(examples(ROOT / "docs" / "architecture.md")[0][1], vars(module))
    (finding,) = detect([*[3, 5, 4, 8, 6, 7] * 40, 5.5], only="fraction").top()
    assert (finding.row, finding.kind) == (241, "fraction")
