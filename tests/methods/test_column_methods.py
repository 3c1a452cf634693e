"""The published column methods against their definitions, written out plainly, and on the hard cases."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import farout
from farout.methods.medcouple import medcouple

READINGS = [10, 12, 12, 13, 12, 11, 14, 13, 15, 10, 10, 10, 100, 12, 14, 13, 12, 10, 10]
READINGS += [11, 12, 15, 12, 13, 12, 11, 14, 13, 15, 10, 15, 12, 10, 14, 13, 15, 10]


def flagged(values, method, **options):
    return np.asarray(values)[farout.detect(values, method, "value", **options).flagged].tolist()


def test_founding_example():
    assert flagged(READINGS, "zscore") == flagged(READINGS, "zscore", threshold=2) == [100]
    result = farout.detect("sample:readings", "iqr")
    assert result.table.numbers("value").values.tolist() == READINGS
    assert [(fence.lower, fence.upper) for fence in result.fences] == [(6.5, 18.5)]
    assert result.findings[["row", "value", "score"]].round(2).values.tolist() == [[13, 100, 28.67]]
    assert result.impact[0][1:] == pytest.approx((37, 14.59, 14.33, 12.22, 1.70), abs=0.005)


def plain_fences(values, method):
    if method == "zscore":
        return values.mean() - 3 * values.std(ddof=0), values.mean() + 3 * values.std(ddof=0)
    if method == "mad":
        reach = 3.5 * 1.4826 * (values - values.median()).abs().median()
        return values.median() - reach, values.median() + reach
    low, high = values.quantile([0.25, 0.75])
    skew = plain_medcouple(values.dropna().to_numpy()) if method == "adjbox" else 0
    down, up = np.exp([-4 * skew, 3 * skew] if skew >= 0 else [-3 * skew, 4 * skew])
    return low - 1.5 * down * (high - low), high + 1.5 * up * (high - low)


@pytest.mark.parametrize("method", ["zscore", "iqr", "mad", "adjbox"])
@pytest.mark.parametrize("seed", range(3))
def test_groups_of_many_sizes_with_gaps(method, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({"g": rng.geometric(0.1, 1500) % 25, "h": rng.choice(["p", "q"], 1500)})
    frame["v"] = np.where(rng.random(1500) < 0.1, np.nan, rng.standard_t(2, 1500) + frame.g)
    result = farout.detect(frame, method, "v", ["g", "h"])
    fences, expected = {fence.group: fence for fence in result.fences}, pd.Series(False, frame.index)
    for (g, h), values in frame.groupby(["g", "h"]).v:
        if values.count() > 1 + (method in ("mad", "adjbox")):
            low, high = plain_fences(values, method)
            expected[values.index] = (values < low) | (values > high)
            assert (fences[str(g), h].lower, fences[str(g), h].upper) == pytest.approx((low, high))
    assert expected.any() and result.flagged.tolist() == expected.tolist()
    rest = frame.v[~expected]
    assert result.impact[0][2:] == pytest.approx(
        (frame.v.mean(), frame.v.std(ddof=0), rest.mean(), rest.std(ddof=0))
    )


def plain_medcouple(values):
    centred = np.sort(values - np.median(values))[::-1]
    above, below = centred[centred >= 0, None], centred[None, centred <= 0]
    with np.errstate(invalid="ignore"):
        kernel = (above + below) / (above - below)
    if ties := np.count_nonzero(centred == 0):
        kernel[-ties:, :ties] = np.sign(ties - 1 - np.add.outer(range(ties), range(ties)))
    return np.median(kernel)


@pytest.mark.parametrize("size", [3, 8, 31, 64, 65, 400, 2001])
@pytest.mark.parametrize("decimals", [-1, 0, 1, 9])
def test_medcouple(size, decimals):
    rows = np.sort(np.random.default_rng(size).gamma(2, 2, (3, size)).round(decimals) * [[1], [-1], [1]])
    assert medcouple(rows) == pytest.approx(list(map(plain_medcouple, rows)), abs=1e-12)


def plain_esd(values, k, level):
    left, removed, outliers = list(values), [], []
    for _ in range(k):
        n, deviates = len(left), abs(stats.zscore(left, ddof=1))
        q = stats.t.ppf(1 - level / (2 * n), n - 2)
        removed.append(left.pop(deviates.argmax()))
        if deviates.max() > (n - 1) * q / np.sqrt(n * (n - 2 + q**2)):
            outliers = list(removed)
    return sorted(outliers)


@pytest.mark.parametrize("seed", range(12))
def test_esd_and_grubbs(seed):
    values = np.random.default_rng(seed).standard_t(2, 15 + 10 * seed)
    values[0] *= 10.0 ** (seed * (seed % 2))
    assert sorted(flagged(values, "esd", k=6, threshold=0.1)) == plain_esd(values, 6, 0.1)
    assert flagged(values, "grubbs") == plain_esd(values, 1, 0.05)


@pytest.mark.parametrize("k", [1, 3, 10])
def test_hampel(k):
    values = np.random.default_rng(k).standard_t(3, 300).cumsum()
    starts = np.clip(np.arange(300) - k, 0, 300 - 2 * k - 1)
    windows = [values[start : start + 2 * k + 1] for start in starts]
    expected = abs(values - np.median(windows, axis=1)) / (
        1.4826 * stats.median_abs_deviation(windows, axis=1)
    )
    assert farout.detect(values, "hampel", k=k).scores == pytest.approx(expected, abs=1e-9)


def test_hampel_goes_by_time_and_scores_the_ends():
    frame = pd.DataFrame({"t": [1, 2, 10, 3, 4, 11, 5, 12, 13, 6, 14, 7, 8, 9]})
    frame["v"] = [10, 12, 28, 14, 16, 30, 18, 32, 34, 90, 36, 22, 24, 26]
    assert farout.detect(frame, "hampel", order="t", k=2).findings.row.tolist() == [10]
    assert flagged([90, 10, 11, 12, 10, 11, 12, 10, 11, 85], "hampel", k=2) == [90, 85]


@pytest.mark.parametrize("method", ["mad", "iqr", "hampel"])
def test_zero_spread_falls_back_and_does_not_flood(method):
    values = [7, 7, 7, 7, 7, 7, 7, 8, 6, 90]
    assert flagged(values, method) == [90]
    assert any("mean absolute deviation" in note for note in farout.detect(values, method).notes)
    assert flagged((np.random.default_rng(0).random(1000) < 0.05) * 1.0, method) == []


def test_zscore_says_when_it_cannot_fire():
    result = farout.detect([12, 13, 11, 12, 14, 5000], "zscore")
    assert not result.flagged.any() and "cannot fire" in result.notes[0]
    assert "cannot fire" not in " ".join(result.at(2).notes)


@pytest.mark.parametrize("scale", [1, 0.1, 0.3048, 7e-5, 1e6 / 3])
@pytest.mark.parametrize("offset", [0, 0.7, 1e6])
@pytest.mark.parametrize(
    ("method", "values", "options"),
    [
        ("iqr", [-2, 1, 1, 2, 2, 2, 3, 3, 6], {}),
        ("adjbox", [-2, 1, 1, 2, 2, 2, 3, 3, 6], {}),
        ("zscore", [0] * 9 + [10], {}),
        ("mad", [-1, -1, 0, 0, 1, 1, 2 * 1.4826, -2 * 1.4826], {"threshold": 2}),
        ("hampel", [-1, 1, 0, 2 * 1.4826, -1], {"threshold": 2}),
    ],
)
def test_a_value_on_a_fence_is_not_flagged(method, values, options, scale, offset):
    values = np.array(values) * scale + offset
    result = farout.detect(values, method, "value", **options)
    assert not result.flagged.any() and result.at(result.threshold * 0.99).flagged.any()
    assert all(fence.lower <= values.min() and values.max() <= fence.upper for fence in result.fences)


def test_linear_quartiles_are_named():
    result = farout.detect([2, 4, 5, 6, 7, 8, 9, 15], "iqr")
    assert result.fences[0].upper == 13.5 and result.flagged[-1] and "type 7" in result.statement


def test_range():
    assert flagged([0, 5, 10, 10.01, -3], "range", min=0, max=10) == [10.01, -3]
    assert (
        farout.detect([1, 2, 30], "range", "value", max=10).findings.reason[0]
        == "30 is above the limit of 10"
    )
    with pytest.raises(farout.InputError, match="add min=NUMBER"):
        farout.detect([1, 2, 30], "range")


@pytest.mark.parametrize("method", ["zscore", "iqr", "mad", "adjbox", "hampel"])
def test_chance_is_what_normal_noise_gives(method):
    result = farout.detect(np.random.default_rng(1).normal(size=200_000), method)
    (note,) = result.notes
    assert float(note.split()[5].replace(",", "")) == pytest.approx(result.flagged_rows, rel=0.25)


@pytest.mark.parametrize("method", ["auto", "zscore", "iqr", "mad", "adjbox", "esd", "hampel"])
@pytest.mark.parametrize("huge", [1e15, 1e200, -1.7e308])
def test_a_huge_value_leaves_the_rest_exact(method, huge):
    result = farout.detect([*READINGS[13:], huge], method)
    assert result.findings.value[0] == huge
    assert result.impact[0].sd_without == pytest.approx(np.std(np.array(READINGS[13:])[~result.flagged[:-1]]))


@pytest.mark.parametrize("size", [5000, 5001, 5002, 5003])
@pytest.mark.parametrize("decimals", [0, 9])
def test_long_groups_have_exact_quartiles(size, decimals):
    values = np.random.default_rng(size).normal(size=(2, size)).round(decimals)
    result = farout.detect({"g": np.repeat([0, 1], size), "v": values.ravel()}, "iqr", "v", "g", threshold=0)
    assert np.array([(f.lower, f.upper) for f in result.fences]) == pytest.approx(
        np.quantile(values, [0.25, 0.75], axis=1).T
    )
