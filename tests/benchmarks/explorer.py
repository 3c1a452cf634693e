"""The explorer on a pseudo-terminal: time to open, and time and bytes for a key."""

import statistics
import sys
import tempfile
import time
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from farout.methods import NAMES
from tests.benchmarks.measuring import FAROUT, FOLDER, Cost, heading, line, race, ratio, table
from tests.benchmarks.shapes import NEEDS
from tests.explorer.driving import Terminal

OPENED = ("flagged", "Rows", "└")


def fresh_state():
    """A run that is killed would otherwise be restored in the next."""
    return tempfile.mkdtemp(dir=FOLDER)


def opening(command, *texts, gone=None):
    start = time.perf_counter()
    with Terminal(list(map(str, command)), XDG_STATE_HOME=fresh_state()) as terminal:
        terminal.wait_for(*texts, seconds=600)
        while gone and gone in terminal.screen:
            terminal.drain(0.01)
        return Cost(terminal.arrived - start)


def key_cost(terminal, key):
    """From the key to the last byte of the answer, which the emulator reads only afterwards."""
    before, start = len(terminal.received), time.perf_counter()
    terminal.send(key)
    while not terminal.drain(0.4):
        assert terminal.process.poll() is None
    return terminal.arrived - start, len(terminal.received) - before


def keys():
    heading(
        "A key, median of 20",
        "Rows, screen",
        "Threshold, ms",
        "Most bytes",
        "Replot, ms",
        "Replot ÷ threshold",
        "Idle bytes in 3 s",
    )
    for size in ((80, 24), (160, 48)):
        for rows in (1000, 10_000_000):
            with Terminal(
                [FAROUT, str(table(rows)), "-c", "v0", "-m", "iqr"], size, XDG_STATE_HOME=fresh_state()
            ) as terminal:
                terminal.wait_for(*OPENED, seconds=600)
                terminal.drain(1)
                seconds, sent = zip(*(key_cost(terminal, key) for key in "--+++++---" * 2), strict=True)
                tuning, replot = (
                    statistics.median(seconds),
                    statistics.median(key_cost(terminal, key)[0] for key in "lhlZhl"),
                )
                line(
                    f"{rows:,}, {size[0]}x{size[1]}",
                    1000 * tuning,
                    f"{max(sent):,}",
                    1000 * replot,
                    f"{replot / tuning:.1f}x",
                    len(terminal.drain(3)),
                )


def crowded_table():
    """A million rows, in which 100,000 weights are in grams and 100,000 incomes are a code."""
    if not (path := FOLDER / "crowded.csv").exists():
        rng = np.random.default_rng(0)
        weight, income = rng.uniform(45, 110, 1_000_000).round(1), rng.integers(20_000, 90_000, 1_000_000)
        weight[::10], income[5::10] = (1000 * weight[::10]).round(), -999
        FOLDER.mkdir(exist_ok=True)
        pd.DataFrame({"weight": weight, "income": income}).to_csv(path, index=False)
    return path


def doubled_table():
    """A million rows, of which 100,000 repeat others. No condition describes those."""
    if not (path := FOLDER / "doubled.csv").exists():
        rng = np.random.default_rng(0)
        rows = pd.DataFrame({"id": np.arange(900_000), "weight": rng.uniform(45, 110, 900_000).round(1)})
        FOLDER.mkdir(exist_ok=True)
        pd.concat([rows, rows[:100_000]]).to_csv(path, index=False)
    return path


def decisions():
    heading("A decision on 100,000 cells of 1M rows", "Problem, key", "Seconds until it shows", "is recorded")
    actions = (("d", "dropped", "Dropped"), ("v", "kept", "Kept"), ("=\r", "fixed", "Corrected"))
    cases = [*product([crowded_table()], ("weight", "income"), actions)]
    for path, problem, (keys, done, told) in (*cases, *product([doubled_table()], ["repeats"], actions[:2])):
        with Terminal([FAROUT, str(path)], XDG_STATE_HOME=fresh_state()) as terminal:
            terminal.wait_for(*OPENED, problem, seconds=600)
            while "still checking" in terminal.screen:
                terminal.drain(0.1)
            terminal.send(("" if problem in terminal.emulator.display[1] else "n") + keys[:-1])
            while terminal.drain(1):
                pass
            start = time.perf_counter()
            terminal.send(keys[-1])
            terminal.wait_for(f"100,000 {done}")
            shown = terminal.arrived - start
            terminal.wait_for(f"{told} 100,000 rows")
            line(f"{problem}, {keys[0]}", shown, terminal.arrived - start)


def opening_times():
    source, visidata = table(1_000_000), Path(sys.executable).with_name("vd")
    costs = race(
        {
            "one column": partial(opening, [FAROUT, source, "-c", "v0"], *OPENED),
            "the first screen": partial(opening, [FAROUT, source], *OPENED),
            "every check": partial(opening, [FAROUT, source], *OPENED, gone="still checking"),
            "VisiData": partial(opening, [visidata, "--motd-url=", "--nothing", source], "1000000 rows"),
        }
    )
    heading("Opening 1M rows", "To show", "Seconds", "vs VisiData's load")
    for name, cost in costs.items():
        line(name, cost.seconds, ratio(costs["VisiData"], cost))


def methods():
    heading("Every method, seconds until its chart shows", "Method", "1,000 rows", "1,000,000 rows")
    for method in NAMES:
        options = ["-m", method, *NEEDS.get(method, []), "-c", "v0", "-c", "v1", "-c", "v2"]
        line(
            method, *(opening([FAROUT, table(rows), *options], *OPENED).seconds for rows in (1000, 1_000_000))
        )


if __name__ == "__main__":
    keys()
    decisions()
    opening_times()
    methods()
