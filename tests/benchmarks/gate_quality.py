"""What the gate stops: `python -m tests.benchmarks.gate_quality [-v]`, where -v lists its mistakes.

If PEERS_PYTHON names a Python with pandera, Evidently and pandas 2, it runs only their smaller comparison.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from farout import gating as gate
from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.spec import Spec
from tests.benchmarks.gate_cases import KINDS, broken, design_tables, held_out_tables
from tests.benchmarks.measuring import heading, line

TRIALS = 6  # for each table: a reference, some healthy batches, and one batch broken in every way
HEALTHY = 5
LEARNED_FROM = 5  # references, where several are given
BROKEN_TRIALS = 2
FIELDS = "set table cut rows trial kind what references good path reasons changes 1%"


def trials(source, folder, most, *, several):
    rng, size = np.random.default_rng(1), len(source.batches)

    def saved(frame, name):
        frame.to_csv(path := folder / f"{source.name}-{name}.csv", index=False)
        return str(path)

    for trial in range(min(most, size)):
        order = rng.permutation(size).tolist()
        goods = [saved(source.batches[place], place) for place in order[: min(LEARNED_FROM, size - 1)]]
        gates = {"one": gate.against(goods[:1], Spec())}
        batches = [("healthy", place, source.batches[place]) for place in order[:0:-1][:HEALTHY]]
        if trial < BROKEN_TRIALS:
            gates |= {"several": gate.against(goods, Spec())} if several and not trial else {}
            batches += broken(source, source.batches[order[-1]], rng)
        for number, (kind, what, frame) in enumerate(batches):
            path = saved(frame, what if kind == "healthy" else f"{trial}-{number}")
            for references, spec in gates.items():
                if references == "one" or path not in goods:
                    result = analyze(read_table(path), spec)
                    reasons = [change.reason for change in result.changes if change.breaking]
                    fails = bool(gate.failures(result, gate.Allowance.parse("1%")))
                    about = source.name, source.cut, len(frame), trial, kind, what, references
                    yield (*about, goods[0], path, reasons, bool(reasons), fails)


def with_peers(runs):
    command = [os.environ["PEERS_PYTHON"], Path(__file__).with_name("gate_peers.py")]
    pairs = json.dumps(runs[["good", "path"]].to_numpy().tolist())
    done = subprocess.run(command, input=pairs, stdout=subprocess.PIPE, text=True, check=True)
    return runs.join(pd.DataFrame(json.loads(done.stdout), runs.index, ["pandera", "Evidently"]))


def stopped(runs, by, *, healthy):
    stops = runs[(runs.kind == "healthy") == healthy][by]
    return f"{stops.sum()} of {len(stops)}" + (f" ({stops.mean():.1%})" if len(stops) > 100 else "")


def report(runs):
    one = runs[runs.references == "one"]
    heading("By table", "Table", "Cut", "Rows", "Broken stopped", "Healthy stopped", "Healthy, with 1%")
    for name, own in one.groupby("table", sort=False):
        healthy = (stopped(own, by, healthy=True) for by in ("changes", "1%"))
        line(name, own.cut.iloc[0], int(own.rows.median()), stopped(own, "changes", healthy=False), *healthy)
    heading("By kind", "Breakage", "Stopped", "With 1%")
    for kind in KINDS:
        line(kind, *(stopped(one[one.kind == kind], by, healthy=False) for by in ("changes", "1%")))
    heading("In all", "Tables", "References", "Broken", "Healthy", "Broken, with 1%", "Healthy, with 1%")
    for keys, own in [
        *runs.groupby(["set", "references"]),
        *runs.assign(set="all").groupby(["set", "references"]),
    ]:
        line(*keys, *(stopped(own, by, healthy=h) for by in ("changes", "1%") for h in (False, True)))


def main():
    has_peers = "PEERS_PYTHON" in os.environ
    sets = {"design": design_tables} | ({} if has_peers else {"held out": held_out_tables})
    with tempfile.TemporaryDirectory() as folder:
        found = [
            (name, *run)
            for name, tables in sets.items()
            for source in tables()
            for run in trials(source, Path(folder), 1 if has_peers else TRIALS, several=not has_peers)
        ]
        runs = pd.DataFrame(found, columns=FIELDS.split())
        if "-v" in sys.argv:
            for run in runs[runs.changes == (runs.kind == "healthy")].itertuples():
                print(run.references, Path(run.good).stem, run.kind, run.what, *run.reasons, sep=" | ")
        if not has_peers:
            return report(runs)
        heading("Beside the peers", "Gate", "Broken stopped", "Healthy stopped")
        runs = with_peers(runs)
    for by in ("changes", "1%", "pandera", "Evidently"):
        line(by, *(stopped(runs, by, healthy=healthy) for healthy in (False, True)))
    return None


if __name__ == "__main__":
    main()
