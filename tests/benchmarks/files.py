"""Whole processes on CSV and Parquet files: farout beside the scripts that it replaces."""

import math
import os
import platform
import subprocess
from functools import partial
from importlib.metadata import version

from tests.benchmarks.measuring import FAROUT, FOLDER, heading, line, race, ratio, run, script, table

PEERS = ("pandas", "duckdb", "polars")


def columns(peers):
    return "farout, s", *(f"vs {tool}" for tool in peers), "parsing alone, s", "farout, MB", f"{peers[0]}, MB"


def compare(name, job, source, rounds, peers=PEERS):
    outputs = {tool: FOLDER / f"out-{tool}{source.suffix}" for tool in ("farout", *peers)}
    action = ["--action", "extract", "--by", "category"] if job == "grouped" else ["--action", job]

    def afresh(tool, *command):
        outputs[tool].unlink(missing_ok=True)
        return run(*command)

    ours = [FAROUT, "clean", source, "-m", "iqr", *action, "-o", outputs["farout"]]
    contenders = {"farout": partial(afresh, "farout", *ours)}
    contenders |= {
        tool: partial(afresh, tool, *script("peers", tool, job, source, outputs[tool])) for tool in peers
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
    ratios = [ratio(costs[tool], costs["farout"]) for tool in peers]
    memory = [f"{costs[tool].megabytes:,.0f}" for tool in ("farout", peers[0])]
    line(name, costs["farout"].seconds, *ratios, costs["parse"].seconds, *memory)


def main():
    versions = ", ".join(f"{name} {version(name)}" for name in (*PEERS, "pyarrow", "numpy", "typer"))
    print(f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}, {versions}")
    fastest = PEERS[1:]
    heading("The IQR rule on eight columns", "Rows, job", *columns(fastest))
    compare("1,000, extract", "extract", table(1000), 7, fastest)
    for job in ("extract", "grouped", "flag"):
        compare(f"1,000,000, {job}", job, table(1_000_000), 5, fastest)
    for job in ("extract", "flag"):
        compare(f"1,000,000, Parquet, {job}", job, table(1_000_000, "parquet"), 5, fastest)


if __name__ == "__main__":
    main()
