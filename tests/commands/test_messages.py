import os
import re
import shutil
import subprocess

import pytest

from farout.samples import sample_path
from tests.conftest import FAROUT


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_an_error_reaches_a_pipe(unbuffered):
    environment = {**os.environ, "PYTHONUNBUFFERED": unbuffered}
    run = subprocess.run([FAROUT, "analyze", "absent.csv"], env=environment, capture_output=True, text=True)
    assert run.returncode == 2 and "absent.csv" in run.stderr


@pytest.mark.parametrize("command", ["explore", "analyze", "clean"])
def test_help_leads_with_examples_and_groups_its_options(command):
    plain = {"PATH": os.environ["PATH"], "PYTHONPATH": os.environ.get("PYTHONPATH", "")}
    shown = subprocess.check_output([FAROUT, command, "--help"], env=plain | {"PYTHONIOENCODING": "ascii"})
    text = shown.decode("ascii")
    assert max(map(len, text.splitlines())) <= 80 and "\\u" not in text and "\x1b" not in text
    landmarks = ["Examples:", "Output", "What to look for", "--by", "Recipes and gates", "Reading", "--sep"]
    places = [text.rindex(landmark) for landmark in landmarks]
    assert places == sorted(places)
    assert re.search(r"--force +Replace", text) and "...}..." not in text


def test_a_method_is_not_taken_for_a_misspelt_command(farout):
    assert "farout analyze FILE -m scan" in farout("scan", "data.csv").err


def test_the_methods_paragraph_of_clean_is_a_result(farout):
    command = "clean", "sample:readings", "--action", "drop", "--statement", "-o"
    assert re.fullmatch(r"We examined .* has \d+ of \d+ rows dropped \S+\n", farout(*command, "kept.csv").out)
    assert "We examined" in farout(*command, "-").err


def test_good_files_that_a_shell_spread_after_against_are_not_judged(farout):
    for number in (1, 2, 3):
        shutil.copy(sample_path("loans"), f"day-{number}.csv")
    today, good = "day-3.csv", ("--against", "day-1.csv", "day-2.csv")
    for words in ((today, *good), (*good, today)):
        status, _, err = farout("analyze", *words)
        assert status == 2 and "Quote a pattern" in err
    for words in (good, (today, "--against", "day-[12].csv"), (today, "day-2.csv", *good[:2])):
        assert farout("analyze", *words).status == 0


@pytest.mark.parametrize("command", ["", "explore", "analyze", "clean", "methods", "sql"])
def test_help_shows_no_python_types(farout, command):
    shown = farout(*command.split(), "--help").out
    assert "--help" in shown and "<" not in shown
