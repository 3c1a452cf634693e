"""Timing contenders in turn, so that a change in the machine's load falls on all alike."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

FAROUT = str(Path(sys.executable).with_name("farout"))
FOLDER = Path(tempfile.gettempdir()) / "farout-benchmarks"  # generated tables are kept here between runs


class Cost(NamedTuple):
    seconds: float
    megabytes: float = 0
    cpu: float = 0  # seconds, which a busy machine changes little


def run(*command):
    """The cost of a whole process."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        process = subprocess.Popen(
            list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors, cwd=FOLDER
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - start, status
        errors.seek(0)
        assert status == 0, (command, errors.read().decode())
    return Cost(seconds, usage.ru_maxrss / 1024, usage.ru_utime + usage.ru_stime)


def call(function, *args, **options):
    start = time.perf_counter()
    function(*args, **options)
    return Cost(time.perf_counter() - start)


def race(contenders, rounds=3):
    """Each contender's best cost over interleaved rounds."""
    costs = [[measure() for measure in contenders.values()] for _ in range(rounds)]
    return dict(zip(contenders, map(min, zip(*costs, strict=True)), strict=True))


def script(name, *args):
    return [sys.executable, Path(__file__).with_name(f"{name}.py"), *args]


def table(rows, shape="plain"):
    path = FOLDER / f"{shape}-{rows}.{'parquet' if shape == 'parquet' else 'csv'}"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        draft = path.with_stem("draft")
        run(*script("tables", shape, rows, draft))
        draft.rename(path)
    return path


def heading(title, *columns):
    print(f"\n### {title}\n\n| {' | '.join(columns)} |\n|---|{'--:|' * (len(columns) - 1)}", flush=True)


def line(*cells):
    print(
        f"| {' | '.join(f'{cell:.3g}' if isinstance(cell, float) else str(cell) for cell in cells)} |",
        flush=True,
    )


def ratio(theirs, ours):
    return f"{theirs.seconds / ours.seconds:.2f}x"
