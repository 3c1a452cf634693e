"""The shortcuts that keep the explorer fast give the answers that the long way gives."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from farout import detect
from farout.arrays import BLOCK
from farout.views.chart.axis import Axis, Dimension
from farout.views.chart.marks import Marks
from farout.views.chart.plotter import Plotter
from farout.views.chart.view import View
from farout.views.column_summaries import Sparkline
from farout.views.impacts import Impacts
from farout.views.queue import Queue
from farout_tui.chart import Chart
from farout_tui.text import plain
from tests.verdicts import verdict_on


@pytest.fixture(params=range(2))
def result(request):
    rng = np.random.default_rng(request.param)
    values = rng.standard_t(2, 20_000).round(1 + 5 * request.param)
    values[:4] = np.nan, np.inf, 1e12, np.nan
    result = detect(pd.DataFrame({"v": values, "x": rng.random(20_000)}), "iqr", "v")
    rows = [0, 1, 2, *rng.choice(20_000, 12).tolist()] * request.param
    verdicts = [(("drop", None), ("keep", None), ("correct", "1.5"))[row % 3] for row in rows]
    return result.decided(
        [verdict_on(result.table, row, "v", *verdict) for row, verdict in zip(rows, verdicts, strict=True)]
    )


def test_the_queue_agrees_with_the_result(result):
    queue = Queue(result, 0)
    impacts = Impacts(queue, "v")
    for moved in map(result.at, (0, 0.25, 1.5, 40)):
        assert (
            sorted(queue.rows[: queue.flagged_rows(moved.score_threshold)])
            == np.flatnonzero(moved.flagged).tolist()
        )
        (_, _, mean, sd, *without) = moved.impact[0]
        means, sds = impacts.at(moved.score_threshold)
        assert [means.unflagged, sds.unflagged] == pytest.approx(without)
        assert result.verdicts or [means.read, sds.read] == pytest.approx([mean, sd])
        assert queue.size(moved.score_threshold) == np.count_nonzero(result.scores > moved.score_threshold)


def drawn(result, view, size=(70, 14)):
    queue = Queue(result, 1.5)
    plot = Plotter(queue).plot(view, size)
    return plot, Chart(plot, size[0]), Marks(plot, queue)


def cells_with(chart, lines, is_wanted):
    lines = [plain(line) for line in lines[:-2]]
    found = (
        (x, y) for y, line in enumerate(lines) for x in range(chart.left, len(line)) if is_wanted(line[x])
    )
    return {chart.cell_at(*place) for place in found}


VIEWS = [{}, {"log": True}, {"bulk": False}, {"zoom": 3, "centre": 9}, {"across": "x"}, {"histogram": True}]


@pytest.mark.parametrize("change", VIEWS, ids=str)
def test_exactly_the_cells_with_a_flagged_row_are_marked(result, change):
    plot, chart, marks = drawn(result, replace(View("v"), **change))
    for moved in map(result.at, (1.5, 12)):
        marked = cells_with(chart, chart.lines(marks, moved, None, None), "×".__eq__)
        assert marked == set(map(plot.locate, np.flatnonzero(moved.flagged))) - {None}


@pytest.mark.parametrize("seed", range(6))
def test_plotext_draws_each_row_in_the_cell_where_we_look_for_it(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        rng.normal(size=(100 + 40 * seed, 2)) * 10.0 ** (3 * seed - 6) + 1e3, columns=["v", "x"]
    )
    result = detect(table, "zscore", ["v", "x"], threshold=99)
    plot, chart, marks = drawn(result, View("v", across="x"), (rng.integers(30, 150), rng.integers(4, 40)))
    inked = cells_with(chart, chart.lines(marks, result, None, None), lambda sign: sign != " ")
    assert inked == set(map(plot.locate, range(len(table))))


def test_one_huge_value_does_not_flatten_the_rest(result):
    plot, _, _ = drawn(result, View("v"))
    assert plot.y.pins[1] and len({plot.locate(row)[1] for row in range(4, 2000)}) > 8


@pytest.mark.parametrize(
    ("scale", "low", "high", "labels"),
    [
        ("linear", 0.03, 0.97, ["0.2", "0.4", "0.6", "0.8"]),
        ("linear", 1e9, 1e9 + 1, ["1,000,000,000", "1,000,000,000.2"]),
        ("log", -0.3, 4.3, ["1", "10", "100", "1,000", "10,000"]),
        ("date", 1.767e9, 1.797e9, ["2026", "Mar", "May", "Jul"]),
        ("date", 86_400, 2 * 86_400, ["Jan 02", "06:00"]),
    ],
)
def test_ticks_are_round(scale, low, high, labels):
    ticks = Axis.over(Dimension("", np.asarray, scale), 60, (low, high)).ticks(5)
    assert [label for _, label in ticks][: len(labels)] == labels


def test_a_row_with_no_x_is_not_drawn_as_the_lowest_x():
    rng = np.random.default_rng(0)
    x = rng.random(400)
    table = pd.DataFrame({"v": x, "x": np.where(np.arange(400) % 4, x, np.nan)})
    result = detect(table, "zscore", ["v", "x"], threshold=99)
    plot, chart, marks = drawn(result, View("v", across="x"))
    inked = cells_with(chart, chart.lines(marks, result, None, None), lambda sign: sign != " ")
    assert inked == set(map(plot.locate, np.flatnonzero(table.x.notna())))


def test_a_crowd_is_shaded_by_its_density_and_loses_no_cell():
    table = pd.DataFrame(np.random.default_rng(0).normal(size=(200_000, 2)), columns=["v", "x"])
    result = detect(table, "zscore", ["v", "x"], threshold=99)
    plot, chart, marks = drawn(result, View("v", across="x"))
    signs = "".join(plain(line)[chart.left :] for line in chart.lines(marks, result, None, None)[-3::-1])
    dots = np.array([0 if sign == " " else (ord(sign) - ord("⠀")).bit_count() for sign in signs])
    rows = np.bincount(plot.cells(np.arange(len(table))), minlength=len(dots))
    assert ((dots > 0) == (rows > 0)).all() and set(dots) == set(range(9))
    assert np.corrcoef(dots, rows)[0, 1] > 0.9


def test_a_score_at_the_threshold_is_not_flagged():
    result = detect([1, 2, 3, 4, 5, 6, 7, 8, 90], "iqr")
    queue, top = Queue(result, 0), result.scores.max()
    assert (queue.flagged_rows(top), queue.flagged_rows(np.nextafter(top, 0))) == (0, 1)


def test_a_histogram_counts_every_block_of_rows():
    values = np.arange(BLOCK + 1000) % 7
    plot, _, _ = drawn(detect(values, "zscore"), View("value", histogram=True))
    assert plot.layers[0].counts.tolist() == np.bincount(values).tolist()


def test_a_duration_is_charted_forwards_from_either_date():
    start = pd.date_range("2026-01-01", periods=30)
    result = detect(pd.DataFrame({"start": start, "end": start + pd.Timedelta(hours=5), "v": range(30)}))
    for column, other in (("end", "start"), ("start", "end")):
        y = drawn(result, View(column, evidence=(other,)))[0].y.dimension
        assert (y.title, set(y.of(np.arange(30)))) == ("hours from start to end", {5})


def test_a_sparkline_has_the_usual_values_and_sets_the_others_beyond_its_ends():
    sparkline = Sparkline.of(np.array([*range(120), 1e6]))
    assert sparkline.heights.tolist() == [1] * 12
    assert sparkline.bins(np.array([-1, 0, 60, 119, 120.0])).tolist() == [-1, 0, 6, 11, 12]
