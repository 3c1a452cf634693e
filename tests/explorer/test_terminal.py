"""The installed program on a real pseudo-terminal."""

import re
import shlex
from pathlib import Path

import pytest

from farout import detect
from farout.samples import sample_path
from tests.conftest import FAROUT
from tests.explorer.driving import Terminal


def test_pick_a_sample_tune_and_quit():
    with Terminal([FAROUT]) as terminal:
        terminal.wait_for("Samples", "two-lines")
        terminal.send("\r")
        terminal.wait_for("auto 5 · 1 flagged", "value by row")
        terminal.send("+?")
        terminal.wait_for("auto 5.25", "raise or lower")
        terminal.send("qq")
        assert terminal.exit_status() == 0


def test_a_piped_table_leaves_the_keys_working_and_keys_may_be_typed_ahead():
    command = f"cat {shlex.quote(str(sample_path('sales')))} | {shlex.quote(FAROUT)} - -c unit_price"
    with Terminal(["sh", "-c", command]) as terminal:
        terminal.wait_for("q quit")
        terminal.send("miqr\rbproduct\r++eextract\rout.csv\r")
        terminal.wait_for("iqr 2 by product", "out.csv")
        terminal.send("q")
        assert terminal.exit_status() == 0
    expected = detect("sample:sales", "iqr", "unit_price", "product", 2).flagged_rows
    assert Path("out.csv").read_text().count("\n") == 1 + expected


def test_a_dropped_connection_loses_no_verdict():
    with Terminal([FAROUT, "sample:readings"]) as terminal:
        terminal.wait_for("1 flagged")
        terminal.send("k")
        terminal.wait_for("Kept by you")
        terminal.hang_up()
        terminal.process.wait(20)
    with Terminal([FAROUT, "sample:readings"]) as terminal:
        terminal.wait_for("0 flagged", "Restored 1 unsaved verdict")


@pytest.mark.parametrize(
    ("environment", "unwanted"), [({}, rb"[34]8;[25];"), ({"NO_COLOR": "1"}, rb"[\[;]3[0-8][;m]")]
)
def test_sixteen_colours_or_none(environment, unwanted):
    with Terminal([FAROUT, "sample:readings"], **environment) as terminal:
        terminal.wait_for("1 flagged", "X", "▸x")
        assert not re.search(unwanted, terminal.received)


def test_a_table_with_nothing_to_examine_is_refused_in_one_line():
    Path("x.csv").write_text("name,town\nab,cd\nef,gh\n")
    with Terminal([FAROUT, "x.csv"]) as terminal:
        assert terminal.exit_status() == 2
        terminal.wait_for("farout: x.csv has no numeric")
