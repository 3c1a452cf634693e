"""The default on real series with labelled incidents, on clean series, and on planted faults."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import farout
from tests.benchmarks.simulated_series import FAMILIES, seasonal, simulate

SHARED = Path(__file__).resolve().parents[3] / "shared"
SETS = {"series": 0.15, "telemetry": 0}  # each with the share at the start of a series that is unlabelled
MOST_UNLABELLED = 750  # rows
APART = 50  # rows within which false alarms count once
SEEDS = range(1000, 1200)  # the constants were chosen on seeds under 200


def alarms(result):
    """Rows from 1. Repeated times and gaps are true, but nobody labelled them."""
    rows = [each.row for each in result.top() if each.kind != "duplicate"]
    return np.unique([*rows, *(event.first_row for event in result.events if event.kind != "gap")])


def real_series(folder):
    """Incidents found, incidents, and false alarms."""
    incidents, tally = pd.read_csv(folder / "incidents.txt"), np.zeros(3, int)
    for path in sorted(folder.glob("*.csv.gz")):
        result = farout.detect(path)
        rows = alarms(result)
        rows = rows[rows > min(int(SETS[folder.name] * result.table.rows), MOST_UNLABELLED)]
        first, last = incidents.loc[incidents.table == path.name, ["first_row", "last_row"]].to_numpy().T
        inside = (rows[:, None] >= first) & (rows[:, None] <= last)
        false = np.diff(rows[~inside.any(axis=1)], prepend=-2 * APART) > APART
        tally += [inside.any(axis=0).sum(), len(first), false.sum()]
    return tally


def detect(times, values):
    return farout.detect({"time": times.astype("datetime64[s]"), "value": values})


def planted(seed):
    """Each fault in a daily cycle with noise of sd 1: its name, kind and place, and the series."""
    rng = np.random.default_rng(seed)
    times = simulate(seasonal, 1)[0]
    clean = 50 + 10 * np.sin(2 * np.pi * times / 86_400) + rng.normal(size=len(times))
    at, rows = rng.integers(200, 800), np.arange(len(times))
    yield "spike of 8 sd", "spike", at, times, clean + 8 * rng.choice([-1, 1]) * (rows == at)
    yield (
        "one of ten spikes of 8 sd",
        "spike",
        at,
        times,
        clean + 8 * np.isin(rows, [at, *rng.choice(rows, 9)]),
    )
    yield "shift of 3 sd", "shift", at, times, clean + 3 * (rows >= at)
    yield "burst of 5 sd, 12 rows", "burst", at, times, clean + 5 * ((rows >= at) & (rows < at + 12))
    bursts = np.isin(rows // 6, [at // 6, *rng.choice(rows // 6, 9)])
    yield "one of ten bursts of 15 sd", "burst", at // 6 * 6, times, clean + 15 * bursts
    yield "stuck, 12 rows", "stuck", at, times, np.where((rows >= at) & (rows < at + 12), clean[at], clean)
    yield "gap of a day", "gap", at, times + 86_400 * (rows > at), clean


def main():
    for name in SETS if SHARED.is_dir() else ():
        found, incidents, false = real_series(SHARED / name)
        f1 = 2 * found / (found + incidents + false)
        print(f"{name}: {found} of {incidents} found, {false} false, F1 {f1:.2f}")
    noisy = {
        f.__name__: np.mean([len(alarms(detect(*simulate(f, seed)))) > 0 for seed in SEEDS]) for f in FAMILIES
    }
    shares = ", ".join(f"{name} {share:.1%}" for name, share in noisy.items())
    print(f"Clean series with any finding or event: {np.mean(list(noisy.values())):.1%} ({shares})")
    found = Counter()
    for seed in SEEDS[:50]:
        for name, kind, at, times, values in planted(seed):
            result = detect(times, values.round(2))
            told = [(f.kind, f.row) for f in result.top()] + [(e.kind, e.first_row) for e in result.events]
            found[name] += any(own == kind and abs(row - 1 - at) <= 3 for own, row in told)
    print("Planted faults found, of 50:", ", ".join(f"{name} {count}" for name, count in found.items()))


if __name__ == "__main__":
    main()
