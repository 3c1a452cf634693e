"""Each front end words a message's options in its own way, and changes nothing else."""

import ast
import json
import os
import pickle
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import typer

import farout
from farout.arguments import as_argument
from farout.messages import Message, Option, worded
from farout.wording import figure, number
from farout_tui.cli import run
from farout_tui.cli.commands import app
from farout_tui.explorer.advice import with_keys
from farout_tui.explorer.screens.pages import about_sections
from tests.conftest import ROOT

COMMANDS = typer.main.get_command(app).commands.values()
FLAGS = {flag for command in COMMANDS for param in command.params for flag in param.opts if flag[0] == "-"}
SOURCES = [file for file in (ROOT / "analysis").rglob("*.py") if file.name != "messages.py"]


@pytest.mark.parametrize(
    ("option", "command", "python", "explorer"),
    [
        (Option("header_row", 0), "--header-row 0", "header_row=0", "--header-row 0"),
        (Option("exact_labels", True), "--exact-labels", "exact_labels=True", "--exact-labels"),
        (Option("decimal", "."), "--decimal .", "decimal='.'", "--decimal ."),
        (Option("columns"), "-c", "`columns`", "the c key"),
        (Option("label", "COLUMN"), "--label COLUMN", "label=COLUMN", "--label COLUMN"),
        (Option("label", lead=" with "), " with --label", " with `label`", ""),
        (Option("params", "min=1", lead="add "), "add --set min=1", "add min=1", "set min=1"),
        (Option("action", "blank"), "--action blank", "--action blank", "blank"),
    ],
)
def test_an_option_survives_a_longer_message_and_a_pickle(option, command, python, explorer):
    error = farout.InputError("--by: ", Message("{} ", Message(option)).format("-c"), ".")
    error = pickle.loads(pickle.dumps(error))
    assert error.args == (str(error),) == (f"--by: -c {command}.",)
    assert worded(error.message, as_argument) == f"--by: -c {python}."
    assert with_keys(error.message) == f"--by: -c {explorer}."


def spelled_flags(source):
    """The flags in a module's strings, and any start of one that an f-string would complete."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    texts = [n.value for n in nodes if isinstance(n, ast.Constant) and n not in docstrings]
    words = {w for text in texts if isinstance(text, str) for w in re.findall(r"(?<![\w\]-])-[\w-]+", text)}
    starts = [part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values[:-1]]
    return words & FLAGS | {"--" for part in starts if str(getattr(part, "value", "")).endswith("--")}


def test_the_analysis_package_spells_no_command_option():
    assert spelled_flags('f"Try --by, -c or --{name}."') == {"--by", "-c", "--"}
    assert not {file.name: found for file in SOURCES if (found := spelled_flags(file.read_text()))}


def test_every_named_option_is_one_of_the_command():
    named = {
        node.args[node.func.id == "overrulable"]
        for file in SOURCES
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("Option", "overrulable")
    }
    flags = {Message(Option(name.value)) for name in named if isinstance(name, ast.Constant)}
    assert "--header-row" in flags
    assert flags <= FLAGS


@pytest.mark.parametrize("name", ["--by", "Try --by", "with -c", "it's --sep none"])
def test_a_column_named_like_an_option_keeps_its_name(name, capsys):
    Path("x.csv").write_text(f"{name}\n" + "".join(f"${n}\n" for n in range(10, 40)))
    assert run(["analyze", "x.csv", "--format", "json"]) == 0
    [note] = json.loads(capsys.readouterr().out)["notes"]
    assert note.endswith(f" in {name} (--plain-numbers overrules)")
    result = farout.detect("x.csv")
    assert result.notes == [note.replace("--plain-numbers", "plain_numbers=True")]
    assert type(result.notes[0]) is str
    assert note in [section.title for _, section in about_sections(result)]
    with pytest.raises(farout.InputError) as raised:
        farout.detect("x.csv", columns="price")
    assert raised.value.args == (f"No column named 'price'. Choose from: {name}.",)


def test_an_error_inside_another_keeps_its_options():
    with pytest.raises(farout.InputError, match=r"for `against`: range needs a limit: add min=NUMBER, max"):
        farout.detect([1, 2, 3], "range", against=[1, 2, 3])


def test_a_note_on_one_file_of_several_keeps_its_option():
    Path("days").mkdir()
    Path("days/a.csv").write_text("a;b\n1;2\n3;5\n4;9\n")
    Path("days/b.csv").write_text("a,b\n7,2\n8,6\n2,1\n")
    assert "a.csv: Columns are separated by semicolons (`sep` overrules)" in farout.detect("days").notes


def test_a_method_s_remark_keeps_its_option():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(np.r_[rng.normal(size=(800, 3)), rng.normal(30, 1, (200, 3))], columns=list("xyz"))
    result = farout.detect(rows.assign(site="north"), "joint", by="site")
    assert any(note.endswith("Try `by`.") for note in result.notes)
    assert any(with_keys(note).endswith("Try groups, with the b key.") for note in result.messages)


@pytest.mark.parametrize(
    ("command", "status"),
    [
        ("--help", 0),
        ("analyze --help", 0),
        ("--version", 0),
        ("analyze sample:sensor --fail-above 100%", 0),
        ("analyze sample:sensor --fail-above 0", 1),
        ("analyze missing.csv", 2),
    ],
)
def test_a_closed_pipe_changes_no_exit_status(command, status):
    reader, writer = os.pipe()
    os.close(reader)
    with os.fdopen(writer, "wb") as pipe:
        ended = subprocess.run(
            [sys.executable, "-m", "farout_tui", *command.split()], stdout=pipe, stderr=pipe
        )
    assert ended.returncode == status


def test_a_statistic_has_its_thousands_separator_where_a_value_might_be_a_year():
    assert (figure(1610), number(1610)) == ("1,610", "1610")
