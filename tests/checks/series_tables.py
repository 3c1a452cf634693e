"""Series for the tests to spoil, and results in brief."""

from collections import defaultdict

import numpy as np
import pandas as pd


def cycle(rows=1000, step="h", swing=10, seed=0, start="2024-01-01", zone=None):
    """A daily cycle about 50, with noise of sd 1."""
    time = pd.date_range(start, periods=rows, freq=step, tz=zone)
    daily = swing * np.sin(2 * np.pi * (time.hour + time.minute / 60).to_numpy() / 24)
    noise = np.random.default_rng(seed).normal(size=rows)
    return pd.DataFrame({"time": time, "value": (50 + daily + noise).round(2)})


def found(result):
    rows = defaultdict(set)
    for finding in result.top():
        rows[finding.kind].add(finding.row)
    return {kind: sorted(own) for kind, own in rows.items()}


def events(result):
    return sorted(((e.kind, e.first_row, e.last_row) for e in result.events), key=lambda event: event[1])
