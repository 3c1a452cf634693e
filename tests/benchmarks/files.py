"""Whole processes on a plain CSV: farout beside the scripts that it replaces."""

import math
import os
import platform
import subprocess
from functools import partial
from importlib.metadata import version

from tests.benchmarks.measuring import FAROUT, FOLDER, heading, line, race, ratio, run, script, table

PEERS = ("pandas", "duckdb", "polars")
COLUMNS = ("farout, s", "vs pandas", "vs DuckDB", "vs polars", "parsing alone, s", "farout, MB", "pandas, MB")


def compare(name, job, source, rounds=3):
    outputs = {tool: FOLDER / f"out-{tool}{source.suffix}" for tool in ("farout", *PEERS)}
    action = ["--action", "extract", "--by", "category"] if job == "grouped" else ["--action", job]

    def afresh(tool, *command):
        outputs[tool].unlink(missing_ok=True)
        return run(*command)

    ours = [FAROUT, "clean", source, "-m", "iqr", *action, "-o", outputs["farout"]]
    contenders = {"farout": partial(afresh, "farout", *ours)}
    contenders |= {
        tool: partial(afresh, tool, *script("peers", tool, job, source, outputs[tool])) for tool in PEERS
    }
    costs = race(contenders | {"parse": partial(run, *script("peers", "parse", job, source, "-"))}, rounds)
    answers = [
        subprocess.check_output(script("peers", "summary", job, source, path)).split()
        for path in outputs.values()
    ]
    # A value exactly on a fence falls either way in the peers, by rounding, so a row in 500 may differ.
    for answer in answers[1:]:
        assert all(
            math.isclose(float(a), float(b), rel_tol=2e-3) for a, b in zip(answer, answers[0], strict=True)
        ), answers
    for path in outputs.values():
        path.unlink()
    ratios = [ratio(costs[tool], costs["farout"]) for tool in PEERS]
    memory = [f"{costs[tool].megabytes:,.0f}" for tool in ("farout", "pandas")]
    line(name, costs["farout"].seconds, *ratios, costs["parse"].seconds, *memory)


def main():
    versions = ", ".join(
        f"{name} {version(name)}"
        for name in (*PEERS, "pyarrow", "numpy", "scikit-learn", "statsmodels", "visidata")
    )
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}")
    heading("The IQR rule on eight columns", "Rows, job", *COLUMNS)
    for rows, rounds in ((1000, 7), (1_000_000, 7), (10_000_000, 3)):
        for job in ("extract", "grouped", "flag", *("drop", "blank", "cap") * (rows == 1_000_000)):
            compare(f"{rows:,} {job}", job, table(rows), rounds)


if __name__ == "__main__":
    main()
