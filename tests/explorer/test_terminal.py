"""The installed program on a real pseudo-terminal."""

import re
import shlex
import sys
from pathlib import Path

import numpy as np
import pytest

from farout import detect
from farout.samples import sample_path
from tests.conftest import FAROUT
from tests.explorer.driving import Terminal


def test_pick_a_sample_tune_and_quit():
    with Terminal([FAROUT]) as terminal:
        terminal.wait_for("Samples", "two-lines")
        terminal.send("\r")
        terminal.wait_for("1 flagged", "value by row")
        terminal.send("+?")
        terminal.wait_for("Help", "fence")
        terminal.send("q")
        terminal.wait_for("threshold 5.25 ")
        terminal.send("q")
        assert terminal.exit_status() == 0


def test_a_note_takes_the_place_of_the_progress_line():
    script = "from farout_tui.terminal import *\nwith progress(): input(); tell(['so'], 'note')"
    with Terminal([sys.executable, "-c", script]) as terminal:
        terminal.wait_for("Working")
        terminal.send("\n")
        terminal.wait_for("note: so")
        assert b"\r\x1b[Knote: so" in terminal.received


def test_a_piped_table_leaves_the_keys_working_and_keys_may_be_typed_ahead():
    command = f"cat {shlex.quote(str(sample_path('sales')))} | {shlex.quote(FAROUT)} - -c unit_price"
    with Terminal(["sh", "-c", command]) as terminal:
        terminal.wait_for("q quit")
        terminal.send("miqr\nbproduct\r++e\x1b[B\x1b[Bout.csv\rq")
        assert terminal.exit_status() == 0
    expected = detect("sample:sales", "iqr", "unit_price", "product", 2).flagged_rows
    assert Path("out.csv").read_text().count("\n") == 1 + expected


def test_after_a_dropped_connection_the_whole_state_comes_back():
    with Terminal([FAROUT, "sample:sales"]) as terminal:
        terminal.wait_for("flagged")
        terminal.send("miqr\r+v/north\rsh")
        terminal.wait_for(" kept", "rows by", "rows: north", "▼")
        terminal.drain(0.3)
        before = terminal.emulator.display
        terminal.hang_up()
        terminal.process.wait(60)
    with Terminal([FAROUT, "sample:sales"]) as terminal:
        terminal.wait_for("Restored", "threshold 1.75 ", "rows: north", before[0], before[14][:44])


def test_quitting_saves_the_recipe_that_was_asked_for():
    with Terminal([FAROUT, "sample:readings", "--save-recipe", "r.toml"]) as terminal:
        terminal.wait_for("1 flagged")
        terminal.send("vq")
        assert terminal.exit_status() == 0
    assert not detect("sample:readings", recipe="r.toml").flagged.any()
    assert not list(Path(".state/farout").iterdir())


@pytest.mark.parametrize("size", [(80, 24), (160, 48)])
def test_a_threshold_key_sends_little_and_a_rest_nothing(size):
    values = np.random.default_rng(0).normal(size=5000)
    Path("x.csv").write_text("\n".join(["v", *map("{:.3f}".format, values)]))
    with Terminal([FAROUT, "x.csv", "-m", "iqr"], size) as terminal:
        terminal.wait_for("v by row", "without the flagged")
        for key, threshold in zip("-++", (1.25, 1.5, 1.75), strict=True):
            terminal.drain(0.3)
            before = len(terminal.received)
            terminal.send(key)
            terminal.wait_for(f"threshold {threshold} ")
            terminal.drain(0.3)
            assert len(terminal.received) - before <= 3000
        terminal.send("/")
        terminal.wait_for("Search", "Esc close")
        assert terminal.falls_silent()


def test_ctrl_z_suspends_and_fg_resumes():
    with Terminal(["bash", "--norc", "-i"]) as terminal:
        terminal.send(f"{shlex.quote(FAROUT)} sample:readings\r")
        terminal.wait_for("1 flagged")
        terminal.send("\x1a")
        terminal.wait_for("Stopped")
        terminal.emulator.reset()
        terminal.send("fg\r")
        terminal.wait_for("1 flagged")
        terminal.send("+")
        terminal.wait_for("threshold 5.25 ")
        terminal.send("q")


@pytest.mark.parametrize(
    ("environment", "unwanted"),
    [
        ({"COLORTERM": "truecolor"}, rb"[34]8;2;"),
        ({"TERM": "xterm", "COLORTERM": ""}, rb"[34]8;[25];"),
        ({"NO_COLOR": "1"}, rb"[\[;]3[0-8][;m]"),
    ],
)
def test_colours_are_256_at_most_and_no_more_than_the_terminal_has(environment, unwanted):
    with Terminal([FAROUT, "sample:readings"], **environment) as terminal:
        terminal.wait_for("1 flagged", "value by row", "▸×")
        terminal.send("c")
        terminal.wait_for("Columns")
        terminal.send("q:")
        terminal.wait_for("Correct its cells")
        assert not re.search(unwanted, terminal.received)


def test_a_table_with_nothing_to_examine_is_refused_in_one_line():
    Path("x.csv").write_text("name,town\nab,cd\nef,gh\n")
    with Terminal([FAROUT, "x.csv"]) as terminal:
        assert terminal.exit_status() == 2
        terminal.wait_for("farout: ", "x.csv")
