"""The docs' examples run, their links lead somewhere, and they list what the program has."""

import os
import re
import subprocess
import sys
import types
from pathlib import Path

import pytest

from farout import detect
from farout.methods import NAMES
from farout.scan import checks
from farout_tui.explorer.keys import SECTIONS
from farout_tui.explorer.theme import spelled
from tests.conftest import FAROUT, ROOT

PAGES = [ROOT / "README.md", ROOT / "sample_data" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
every_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))


def examples(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text(), re.DOTALL | re.MULTILINE)


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page):
    names = {}
    path = f"{Path(FAROUT).parent}{os.pathsep}{os.environ['PATH']}"
    for language, code in examples(page):
        if language == "python":
            exec(code, names)
        else:
            done = subprocess.run(
                ["bash", "-eo", "pipefail", "-c", code], env=os.environ | {"PATH": path}, capture_output=True
            )
            assert done.returncode == 0, done.stderr


@every_page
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
