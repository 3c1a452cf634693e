"""What a chart shows, read back from the characters that it draws."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LogisticRegression

from farout import detect
from farout.views.chart.boundaries import plane_of
from farout.views.chart.families import family
from farout.views.chart.marks import Marks
from farout.views.chart.plotter import Plotter
from farout.views.chart.view import View
from farout.views.queue import Queue
from farout_tui.chart import Chart
from farout_tui.explorer.theme import PALETTE, style
from farout_tui.text import plain
from tests.verdicts import verdict_on


class Drawn:
    """The chart of a finding, or of a view."""

    def __init__(self, result, about, size=(70, 14)):
        item = None if isinstance(about, View) else about
        view, queue = View("").about(item) if item else about, Queue(result, result.threshold)
        self.plot = Plotter(queue).plot(view, size)
        chart, marks = Chart(self.plot, size[0]), Marks(self.plot, queue, view.kind)
        *self.lines, axis, labels = chart.lines(marks, result, view.centre if item else None, item)
        self.text = "\n".join(map(plain, self.lines))
        self.canvas = [plain(line)[chart.left :] for line in self.lines]
        self.ups = {plain(line)[: chart.left - 1].strip(): y for y, line in enumerate(self.lines)}
        self.ups.pop("", None)
        self.across, self.axis = plain(labels).split(), plain(axis)

    def looks(self, line):
        return {look for text, look in self.lines[line][1:] if text.strip()}


def top(result, kind):
    return next(finding for finding in result.top() if finding.kind == kind)


def decided(result, rows, column, *verdict):
    return result.decided([verdict_on(result.table, row, column, *verdict) for row in rows])


@pytest.fixture
def spiked():
    values = np.random.default_rng(0).normal(50, 5, 400).round(1)
    values[7] = 5000
    return detect(pd.DataFrame({"v": values}), "iqr", threshold=3)


def test_a_corrected_point_moves_and_the_axis_refits(spiked):
    finding = top(spiked, "extreme")
    before, after = Drawn(spiked, finding), Drawn(decided(spiked, [7], "v", "correct", "50"), finding)
    assert "▲" in before.text and "×" in before.canvas[0]
    assert "▲" not in after.text and "×" not in after.text and "was 5,000" in after.text
    assert "●" in after.canvas[-1 - after.plot.y.cell(50)]


def test_a_dropped_point_fades_and_the_axis_refits(spiked):
    after = Drawn(decided(spiked, [7, 8], "v", "drop", None), top(spiked, "extreme"))
    assert "▲" not in after.text and "×" not in after.text and "5,000 dropped" in after.text
    assert any(look == "dropped" and "⊘" in text for line in after.lines[1:] for text, look in line)


def test_a_corrected_label_joins_its_bar():
    result = detect(pd.DataFrame({"status": [*["delivered", "pending", "delivered"] * 40, "delivred"]}))
    finding = top(result, "spelling")
    before = Drawn(result, finding)
    assert "miswritten+reverse" in before.looks(before.ups["delivred"])
    assert "good" in before.looks(before.ups["delivered"])
    after = Drawn(decided(result, [120], "status", "correct", "delivered"), finding)
    assert "delivred" not in after.text and "81" in after.canvas[after.ups["delivered"]]


def test_the_flagged_bars_of_a_histogram_are_coloured():
    rng = np.random.default_rng(0)
    values = np.append(rng.normal(0, 1, 5000), np.full(400, 6.0))
    chart = Drawn(detect(values, "iqr", threshold=3), View("value", histogram=True))
    coloured = "".join(text for line in chart.lines for text, look in line if look == "far")
    assert coloured.count("█") > 3 and coloured.count("×") == 1


def test_the_ordinary_line_is_fitted_again_to_the_rows_that_are_left():
    result = detect("sample:loans", "squash", label="repaid")
    rows = np.flatnonzero(result.flagged)
    queue = Queue(decided(result, rows.tolist(), "repaid", "drop", None), result.threshold)
    plane = plane_of(queue, None)
    left = np.delete(np.column_stack([*plane.values, plane.classes]), rows, axis=0)
    model = LogisticRegression(C=1e9, tol=1e-10, max_iter=10_000).fit(left[:, :2], left[:, 2])
    assert plane.lines["ordinary"] == pytest.approx([*model.intercept_, *model.coef_[0]], rel=1e-3)
    assert "squashed wins" in Drawn(result, top(result, "label")).text


def test_without_the_far_row_the_plain_sum_picks_line_1_too():
    result = detect("sample:two-lines", "squash", label="colour")
    far = top(result, "label").row - 1
    queues = (Queue(own, own.threshold) for own in (result, decided(result, [far], "colour", "drop", None)))
    before, after = ([own.plain for own in Plotter(queue).sums(None)] for queue in queues)
    assert (before, after) == ([-25, -1], [10, 0])


@pytest.mark.parametrize("seed", range(20))
def test_ticks_are_evenly_spaced(seed):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(rng.normal(0, 5), size=(300, 2)) * 10 ** rng.uniform(-2, 7)).add_prefix(
        "c"
    )
    result = detect(table, "zscore", ["c0", "c1"], threshold=99)
    chart = Drawn(result, View("c0", across="c1"), (rng.integers(44, 150), rng.integers(7, 40)))
    for ticks in (list(chart.ups.values()), [found.start() for found in re.finditer("┬", chart.axis)]):
        assert len(set(np.diff(ticks))) == 1


@pytest.mark.parametrize(("first", "last"), [(2005, 2008), (1190, 1200), (1100, 2020)])
def test_years_are_whole_and_have_no_comma(first, last):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"year": rng.integers(first, last + 1, 100), "v": rng.random(100)})
    result = detect(table, "zscore", ["year", "v"], threshold=99)
    for labels in (
        Drawn(result, View("year", across="v")).ups,
        Drawn(result, View("v", across="year")).across,
    ):
        assert len(labels) > 1 and all(re.fullmatch(r"\d{4}", label) for label in labels)


@pytest.mark.parametrize(("method", "threshold"), [("iqr", 3), ("zscore", 99)])
def test_the_bulk_and_a_crowd_both_show_their_spread_flagged_or_not(method, threshold):
    values = np.random.default_rng(0).normal(70, 10, 1000)
    values[::7] *= 1000
    plot = Drawn(detect(values, method, threshold=threshold), View("value")).plot
    bulk, crowd = (
        {plot.locate(row)[1] for row in np.flatnonzero(own)} for own in (values < 999, values > 999)
    )
    assert len(bulk) > 5 and len(crowd) > 2 and max(bulk) + 1 < min(crowd)


def test_only_the_flags_of_the_charted_column_are_marked():
    table = pd.DataFrame(np.random.default_rng(0).random((300, 2)), columns=["v", "x"])
    table.loc[5, "x"] = 2.5
    result = detect(table, "iqr")
    assert "×" not in Drawn(result, View("v", across="x")).text
    assert "×" in Drawn(result, View("x", across="v")).text


def test_a_value_is_joined_to_the_expected_one_and_no_caption_hides_a_row():
    result = detect("sample:sensor")
    finding = top(result, "spike")
    told, bare = Drawn(result, finding), Drawn(result, View("").about(finding))
    across = told.plot.locate(finding.row - 1)[0]
    assert re.match("×┊+○", "".join(line[across] for line in told.canvas)) and "expected 19.7" in told.text
    for new, old in zip(told.canvas, bare.canvas, strict=True):
        assert all(old[x] in (" ", new[x]) for x in range(len(old)) if x != across)


def test_a_broken_sum_is_charted_as_what_is_left_over():
    table = pd.DataFrame(np.random.default_rng(0).integers(100, 9000, (300, 3)), columns=["a", "b", "c"])
    table["total"] = table.a + table.b - table.c
    table.loc[9, "total"] += 7
    result = detect(table)
    left = Drawn(result, top(result, "rule")).plot.y.dimension.of(np.arange(300))
    assert np.abs(left).tolist() == [7 * (row == 9) for row in range(300)]


def test_a_dependency_is_charted_among_the_rows_that_share_its_evidence():
    cities = np.repeat(np.arange(12), 20)
    table = pd.DataFrame({"city": [f"City {chr(65 + n)}" for n in cities], "zip": [f"Z{n}x" for n in cities]})
    table.loc[3, "zip"] = "Z7x"
    result = detect(table.sample(frac=1, random_state=0))
    assert Drawn(result, top(result, "dependency")).plot.bars.counts.tolist() == [19, 1]


def luminance(colour):
    shares = np.array(list(bytes.fromhex(colour[1:]))) / 255
    return np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4) @ [
        0.2126,
        0.7152,
        0.0722,
    ]


@pytest.mark.parametrize("background", ["#000000", "#1e1e1e", "#ffffff"])
def test_every_colour_stands_out_from_a_dark_and_from_a_light_screen(background):
    for colour in PALETTE.values():
        darker, lighter = sorted(map(luminance, (colour, background)))
        assert (lighter + 0.05) / (darker + 0.05) > 2.8


def test_each_family_has_a_colour_that_means_nothing_else():
    looks = [*map(family, ("extreme", "unit", "context", "shift")), "data", "expected", "key", "dropped"]
    assert len({style(look).foreground for look in looks}) == len(looks)


def test_the_rows_of_a_problem_that_flags_none_take_its_colour():
    values = np.random.default_rng(0).normal(50, 5, 400)
    values[::2] = -999
    result = detect(values, "zscore")
    queue = Queue(result, 3)
    plot = Plotter(queue).plot(View("value"), (70, 14))
    lines = Chart(plot, 70).lines(Marks(plot, queue), result, None, None, ("code", np.arange(0, 400, 2)))
    coloured = [plain(line) for line in lines if any(look == "miswritten" for _, look in line)]
    assert len(coloured) == 1 and coloured[0].startswith("-999▼")
