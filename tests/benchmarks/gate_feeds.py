"""A gate on two real daily feeds: `python -m tests.benchmarks.gate_feeds [FIRST_DAY ...]`.

It is frozen on the week from each first day (0 is 1 September 2020), and judges every later day.
"""

import sys
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from farout import gating
from farout.analyzing import analyze
from farout.io.opening import read_table
from farout.spec import Spec
from tests.conftest import SHARED

FEEDS = ("regions", "provinces")
BREAKAGES = {
    "a region missing": lambda f: f[f.denominazione_regione != "Molise"],
    "30% cut off": lambda f: f[: int(0.7 * len(f))],
    "ten rows repeated": lambda f: pd.concat([f, f[:10]]),
    "dates of 1970": lambda f: f.assign(data="1970-01-01T00:00:00"),
    "counts shuffled": lambda f: f.assign(totale_casi=np.random.default_rng(0).permutation(f.totale_casi)),
    "a count of -500": lambda f: f.assign(totale_casi=f.totale_casi.mask(f.index == 2, "-500")),
    "counts times 1,000": lambda f: f.assign(totale_casi=f.totale_casi + "000"),
    "four sums broken": lambda f: f.assign(
        totale_positivi=f.totale_positivi.astype(int) + 50 * (f.index < 4)
    ),
}


def days_of(feed):
    whole = pd.read_csv(SHARED / "deliveries" / f"{feed}.csv.gz", dtype=str, keep_default_na=False)
    return [day.reset_index(drop=True) for _, day in whole.groupby("data")]


def broken(day):
    return {
        name: way(day) for name, way in BREAKAGES.items() if "sums" not in name or "totale_positivi" in day
    }


def frozen_on(week, folder):
    (good := folder / f"good-{week[0].data[0][:10]}-{len(week[0])}").mkdir()
    for day in week:
        day.to_csv(good / f"day-{day.data[0][:10]}.csv", index=False)
    return gating.against([str(good)], Spec())


def reasons(day, spec, folder):
    day.to_csv(path := folder / "today.csv", index=False)
    return gating.failures(analyze(read_table(path), spec), gating.Allowance.parse("5%"))


def stops_with_refreezing(days, folder):
    (folder := folder / "again").mkdir()
    spec, stops = frozen_on(days[:7], folder), 0
    for today in range(7, len(days)):
        if reasons(days[today], spec, folder):
            spec, stops = frozen_on(days[today - 6 : today + 1], folder), stops + 1
    return stops


def main():
    for feed in FEEDS:
        days = days_of(feed)
        for first in map(int, sys.argv[1:] or ["0"]):
            with tempfile.TemporaryDirectory() as name:
                folder, later = Path(name), days[first + 7 :]
                spec = frozen_on(days[first : first + 7], folder)
                stops = [why for day in later if (why := reasons(day, spec, folder))]
                cases = [case for day in (later[0], later[len(later) // 2]) for case in broken(day).items()]
                missed = [kind for kind, day in cases if not reasons(day, spec, folder)]
                alarms = stops_with_refreezing(days[first:], folder)
            print(f"{feed}, from day {first}: {len(later) - len(stops)} of {len(later)} later days pass")
            print(f"  {len(cases) - len(missed)} of {len(cases)} broken ones are stopped", *missed, sep="; ")
            print(f"  {alarms} are stopped if each stop is accepted, and the gate frozen again on that week")
            for why, times in Counter(why[0] for why in stops).most_common(3):
                print(f"  {times} stopped by {why}")


if __name__ == "__main__":
    main()
