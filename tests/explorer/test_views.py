"""The shortcuts that keep the explorer fast give the answers that the long way gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.table.verdicts import verdict_on
from farout.views.axis import Axis
from farout.views.dimensions import View
from farout.views.plot import make_plot
from farout.views.ranking import Ranking
from farout_tui.chart import Chart
from farout_tui.text import plain


@pytest.fixture(params=range(2))
def result(request):
    rng = np.random.default_rng(request.param)
    values = rng.standard_t(2, 20_000).round(1 + 5 * request.param)
    values[:4] = np.nan, np.inf, 1e12, np.nan
    result = detect(pd.DataFrame({"v": values, "x": rng.random(20_000)}), "iqr", "v")
    rows = [0, 1, *rng.choice(20_000, 12).tolist()] * request.param
    return result.decided([verdict_on(result.table, row, "v", ("drop", "keep")[row % 2]) for row in rows])


def test_the_ranking_agrees_with_the_result(result):
    ranking = Ranking(result, "v").decided(result.verdicts)
    assert ranking.order.tolist() == np.argsort(-result.scores, kind="stable").tolist()
    assert [ranking.place(row) for row in ranking.order[::997]] == list(range(0, 20_000, 997))
    for moved in map(result.at, (0, 0.25, 1.5, 40)):
        assert ranking.count(moved.cut) == moved.flagged_rows
        assert sorted(ranking.flagged(moved.cut)) == np.flatnonzero(moved.flagged).tolist()
        assert ranking.impact(moved.cut)[1:] == pytest.approx(moved.impact[0][1:])


@pytest.mark.parametrize(
    "change", [{}, {"log": True}, {"bulk": False}, {"zoom": 3, "centre": 9}, {"x": "x"}], ids=str
)
def test_exactly_the_cells_with_a_flagged_row_are_marked(result, change):
    chart = Chart(make_plot(result, replace(View("v"), **change), 70, 14))
    for moved in map(result.at, (1.5, 12)):
        lines = [plain(line) for line in chart.lines(moved.cut, None)]
        drawn = {
            chart.cell_at(x, y) for y in range(1, 15) for x, marker in enumerate(lines[y]) if marker == "x"
        }
        assert drawn == set(map(chart.plot.locate, np.flatnonzero(moved.flagged))) - {None}


def test_one_huge_value_does_not_flatten_the_rest(result):
    plot = make_plot(result, View("v"), 70, 14)
    assert plot.y.pins[1] and np.count_nonzero(plot.counts.sum(axis=1)) > 10


@pytest.mark.parametrize(
    ("scale", "low", "high", "labels"),
    [
        ("linear", 0.03, 0.97, ["0.2", "0.4", "0.6", "0.8"]),
        ("linear", 1e9, 1e9 + 1, ["1,000,000,000", "1,000,000,000.2"]),
        ("log", 0.5, 2e4, ["1", "10", "100", "1,000", "10,000"]),
        ("date", 1.767e9, 1.797e9, ["Jan 2026", "Mar 2026", "May 2026", "Jul 2026"]),
        ("date", 86_400, 2 * 86_400, ["Jan 02 00:00", "Jan 02 06:00"]),
    ],
)
def test_ticks_are_round(scale, low, high, labels):
    assert [label for _, label in Axis("", scale, 60, low, high, low, high).ticks(5)][: len(labels)] == labels
