"""Methods in process, through the Python API: beside their peers, and at ten times the size."""

from functools import partial

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.covariance import MinCovDet
from sklearn.ensemble import IsolationForest
from sklearn.neighbors import LocalOutlierFactor

import farout
from farout.methods import NAMES
from tests.benchmarks.measuring import call, heading, line, race, ratio

PLANTED = 100


def matrix(rows, columns):
    rng = np.random.default_rng(rows + columns)
    values = rng.normal(size=(rows, columns)) + 0.5 * rng.normal(size=(rows, 1))
    values[:PLANTED] += rng.choice([-9, 9], (PLANTED, columns))
    return values


def beside_peers():
    big, small = matrix(1_000_000, 10), matrix(100_000, 10)
    series = pd.Series(np.random.default_rng(0).standard_t(3, 100_000))
    clean = big[PLANTED:]
    labels = clean @ np.linspace(-1, 1, 10) + np.random.default_rng(0).logistic(size=len(clean)) > 0

    def on_top(scores):
        return set(np.argsort(-scores)[:PLANTED]) == set(range(PLANTED))

    def rolling():
        windows = series.rolling(11, center=True)
        spread = 1.4826 * windows.apply(lambda window: np.median(abs(window - np.median(window))), raw=True)
        return ((series - windows.median()).abs() > 3 * spread).to_numpy()

    cases = {
        "`joint`, 1M × 10, vs IsolationForest with two jobs": (
            lambda: farout.detect(big, "joint").scores,
            lambda: -IsolationForest(n_jobs=2, random_state=0).fit(big).score_samples(big),
            lambda ours, theirs: on_top(ours) and on_top(theirs),
        ),
        "`mcd`, 100k × 10, vs MinCovDet": (
            lambda: farout.detect(small, "mcd").scores,
            lambda: MinCovDet(random_state=0).fit(small).dist_,
            lambda ours, theirs: pd.Series(ours).corr(pd.Series(theirs), method="spearman") > 0.99,
        ),
        "`lof`, 100k × 10, vs LocalOutlierFactor with two jobs, on 10k of the rows": (
            lambda: farout.detect(small, "lof").scores,
            lambda: -LocalOutlierFactor(novelty=True, n_jobs=2).fit(small[::10]).score_samples(small),
            lambda ours, theirs: pd.Series(ours).corr(pd.Series(theirs), method="spearman") > 0.9,
        ),
        "`hampel`, 100k, vs pandas' rolling apply": (
            lambda: farout.detect(series, "hampel").flagged,
            rolling,
            lambda ours, theirs: np.array_equal(ours[5:-5], theirs[5:-5]),
        ),
        "`SquashedLogisticRegression.fit`, 1M × 10, vs statsmodels' Logit": (
            lambda: farout.SquashedLogisticRegression().fit(clean, labels).coef_[0],
            lambda: sm.Logit(labels, sm.add_constant(clean)).fit(disp=0).params[1:],
            lambda ours, theirs: np.allclose(ours, theirs, atol=0.01),
        ),
    }
    heading("Methods in process", "Case", "farout, s", "Peer, s", "Ratio")
    for name, (ours, theirs, agree) in cases.items():
        assert agree(ours(), theirs()), name
        costs = race({"ours": partial(call, ours), "theirs": partial(call, theirs)}, 2)
        line(name, costs["ours"].seconds, costs["theirs"].seconds, ratio(costs["theirs"], costs["ours"]))


def frame(rows, columns, groups=1):
    table = pd.DataFrame(matrix(rows, columns)).add_prefix("v")
    label = table.v0 + np.random.default_rng(0).logistic(size=rows) > 0
    return table.assign(label=label, group=np.arange(rows) % groups)


def detect(method, table):
    options = {"range": {"max": 5}, "squash": {"label": "label"}}.get(method, {})
    by = "group" if table.group.iloc[1] else None
    return farout.detect(
        table, method, [name for name in table if name.startswith("v")], by, **options
    ).flagged


def growth():
    pairs = [
        (frame(100_000, 8), frame(1_000_000, 8)),
        (frame(20_000, 8), frame(20_000, 80)),
        (frame(3000, 4, 30), frame(30_000, 4, 300)),
    ]
    heading("Growth", "Method", "1M × 8, s", "Ten times the rows", "the columns", "the groups")
    for method in NAMES:
        costs = [
            race(
                {
                    "small": partial(call, detect, method, small),
                    "large": partial(call, detect, method, large),
                },
                2,
            )
            for small, large in pairs[: 2 if method == "squash" else 3]
        ]
        line(method, costs[0]["large"].seconds, *(ratio(cost["large"], cost["small"]) for cost in costs))


if __name__ == "__main__":
    beside_peers()
    growth()
