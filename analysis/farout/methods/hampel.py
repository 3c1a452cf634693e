"""The Hampel filter: distance from the median of a moving window, in that window's robust deviations."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from farout.arrays import BLOCK, Floats, blocks, in_blocks, scratch
from farout.methods.moving_window import SeriesFit, SeriesMethod
from farout.scoring.band import tied
from farout.scoring.method import Param, Settings
from farout.scoring.threshold import Threshold
from farout.stats.spread import MAD_TO_SD, distances, quantile, spread_despite_ties


def fit(series: Floats, settings: Settings) -> SeriesFit:
    width = min(2 * settings["k"] + 1, series.shape[1])
    medians, spreads = _moving_median_and_spread(series, width)
    flat = (spreads.min(axis=1) == 0) & (series.min(axis=1) < series.max(axis=1))
    scores = np.subtract(series, medians, out=scratch(series.size).reshape(series.shape))
    if flat.any():
        fallback = spread_despite_ties(distances(scores, np.zeros(len(series))))
        np.copyto(spreads, fallback[:, None], where=spreads == 0)
    for block in blocks(series.shape[1]):
        # The allowance for rounding keeps a value that is exactly on the limit from being flagged.
        noise = 4 * np.spacing(abs(medians[:, block]) + spreads[:, block])
        scores[:, block] = np.maximum(abs(scores[:, block]) - noise, 0) / (spreads[:, block] + noise)
    return SeriesFit(scores, medians, {tied("MAD of some windows"): flat})


def _moving_median_and_spread(series: Floats, width: int) -> tuple[Floats, Floats]:
    medians, spreads = (scratch(series.size).reshape(series.shape) for _ in range(2))
    windows, lead = sliding_window_view(series, width, axis=1), width // 2
    count = windows.shape[1]

    def fill(span: slice) -> None:
        ordered = np.sort(windows[:, span]).reshape(-1, width)
        median, centres = quantile(ordered, 0.5), slice(span.start + lead, span.stop + lead)
        medians[:, centres] = median.reshape(len(series), -1)
        spreads[:, centres] = MAD_TO_SD * quantile(distances(ordered, median), 0.5).reshape(len(series), -1)

    list(in_blocks(fill, count, max(2 * BLOCK // (width * len(series)), 1), "Fitting"))
    for moving in (medians, spreads):  # the ends use the nearest full window
        moving[:, :lead] = moving[:, lead, None]
        moving[:, lead + count :] = moving[:, lead + count - 1, None]
    return medians, spreads


def chance(threshold: float, settings: Settings) -> float:
    # A short window's MAD is so unsteady that the normal tail would be ten times too low.
    noise = np.random.default_rng(0).normal(size=(1, 20_000))
    return float(np.mean(fit(noise, {"k": min(settings["k"], 100)}).scores > threshold))


METHOD = SeriesMethod(
    name="hampel",
    purpose="spikes against the neighbours in a series",
    source="Hampel (1974); Pearson (2002)",
    statement=(
        "values more than {threshold} scaled median absolute deviations from the median of a moving window "
        "with {k} points on each side (the Hampel filter)"
    ),
    threshold=Threshold(3, "robust standard deviations"),
    params=(Param("k", "the half window", int, 5, least=1),),
    chance=chance,
    fit=fit,
)
