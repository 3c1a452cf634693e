"""`analyze` on a log of 20 devices and six readings, beside the pandas IQR script and statsmodels' STL."""

import time
from functools import partial

import pandas as pd
from statsmodels.tsa.seasonal import STL

from tests.benchmarks.measuring import FAROUT, Cost, heading, line, race, ratio, run, script, table

ROWS = 2_000_000
PERIOD = 1440  # a day of readings
JUMP = PERIOD // 10  # its smoothers interpolate over so many values, which makes it far quicker


def stl(source):
    """Fitted to one device's six series, and multiplied by the number of devices. Reading is not counted."""
    log = pd.read_csv(source)
    series = log[log.category == log.category[0]].filter(regex="^v")
    start = time.perf_counter()
    for name in series:
        STL(series[name].to_numpy(float), PERIOD, robust=True, trend_jump=JUMP, low_pass_jump=JUMP).fit()
    return Cost((time.perf_counter() - start) * log.category.nunique())


if __name__ == "__main__":
    source = table(ROWS, "log")
    contenders = {
        "farout": partial(run, FAROUT, "analyze", source),
        "pandas": partial(run, *script("peers", "pandas", "extract", source, "out.csv")),
    }
    ours, pandas = race(contenders, 5).values()
    theirs = stl(source)
    heading("A sensor log", "Rows", "analyze, s", "pandas, s", "vs pandas", "STL, s", "vs STL")
    line(f"{ROWS:,}", ours.seconds, pandas.seconds, ratio(pandas, ours), theirs.seconds, ratio(theirs, ours))
