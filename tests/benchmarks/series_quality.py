"""The default on real series with labelled incidents, on clean series, and on planted faults."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

import farout
from tests.benchmarks.simulated_series import FAMILIES, seasonal, simulate

SERIES = Path(__file__).resolve().parents[3] / "shared" / "series"
UNLABELLED, MOST_UNLABELLED = 0.15, 750  # the start of each series
APART = 50  # rows in which false alarms count once
SEEDS = range(1000, 1200)  # the constants were chosen on seeds under 200


def alarms(result):
    """Rows from 1."""
    return np.unique([*(np.flatnonzero(result.flagged) + 1), *(event.first_row for event in result.events)])


def tally(rows, windows, length):
    """Incidents found, incidents, and false alarms."""
    rows = rows[rows > min(UNLABELLED * length, MOST_UNLABELLED)]
    inside = (rows[:, None] >= windows[:, 0]) & (rows[:, None] <= windows[:, 1])
    false, last = 0, -APART
    for row in rows[~inside.any(axis=1)]:
        if row - last >= APART:
            false, last = false + 1, row
    return np.array([inside.any(axis=0).sum(), len(windows), false])


def real_series(folder=SERIES):
    incidents = pd.read_csv(folder / "incidents.txt")
    for path in sorted(folder.glob("*.csv.gz")):
        result = farout.detect(path)
        windows = incidents.loc[incidents.table == path.name, ["first_row", "last_row"]].to_numpy()
        yield tally(alarms(result), windows, result.table.rows)


def f1(tallies):
    found, incidents, false = np.sum(tallies, axis=0)
    return f"{found} of {incidents} found, {false} false, F1 {2 * found / (found + incidents + false):.2f}"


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
    peaks = np.convolve((rows >= at) & (rng.random(len(rows)) < 0.03), np.ones(4))[rows] > 0
    yield "new habit of peaks of 15 sd", "shift", peaks.argmax(), times, clean + 15 * peaks
    yield "stuck, 12 rows", "stuck", at, times, np.where((rows >= at) & (rows < at + 12), clean[at], clean)
    yield "gap of a day", "gap", at, times + 86_400 * (rows > at), clean


def main():
    if SERIES.is_dir():
        tallies = list(real_series())
        print(f"Real series: {f1(tallies)}\n  odd ones: {f1(tallies[::2])}\n  even ones: {f1(tallies[1::2])}")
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
