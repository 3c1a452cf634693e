"""Shading by density, so that many rows are no slab."""

import numpy as np

from farout.views.chart.plot import DOTS, Layer

# The order in which a cell's dots are inked, by height and side. Each prefix is spread evenly.
DITHER = np.array([[6, 2], [0, 4], [7, 3], [5, 1]])
FULL = 0.98  # cells above this quantile of the counts have all their dots
CROWDED = 30  # rows in such a cell
THIN = 0.6  # of their count
CONTRAST = 0.7  # the power of the count. Under 1, so that where rows are few, every one has its dot


def toned(layer: Layer) -> list[Layer]:
    """For a page: in a crowded chart, the dots with fewer rows are layers of paler looks."""
    if layer.look != "data" or layer.form != "dots" or layer.counts is None:
        return [layer]
    if (full := np.quantile(layer.counts, FULL)) < CROWDED / 4:
        return [layer]
    tones = np.digitize(layer.counts / full, (THIN / 3, THIN))
    looks = enumerate(("sparse", "thin", "data"))
    return [Layer("dots", layer.xs[tones == tone], layer.ys[tones == tone], look) for tone, look in looks]


def shaded(layer: Layer) -> list[Layer]:
    """For a terminal: the more rows a cell holds, the more of its dots are inked. None loses its last."""
    if layer.form != "dots" or layer.counts is None:
        return [layer]
    columns, ups = (layer.xs * DOTS[0]).astype(int), (layer.ys * DOTS[1]).astype(int)
    cells = np.unique(ups // DOTS[1] * (columns.max() + 1) + columns // DOTS[0], return_inverse=True)[1]
    rows = np.bincount(cells, layer.counts)
    full = np.quantile(rows, FULL)
    allowed = np.maximum((DITHER.size * (rows / full) ** CONTRAST).round(), 1)
    order = np.lexsort((DITHER[ups % DOTS[1], columns % DOTS[0]], cells))
    ranks = np.arange(len(order)) - np.searchsorted(cells[order], cells[order])
    kept = order[ranks < allowed[cells[order]]]
    is_thin = (rows[cells[kept]] < THIN * full) & (full >= CROWDED and layer.look == "data")
    parts = (kept[is_thin], "thin"), (kept[~is_thin], layer.look)
    return [Layer("dots", layer.xs[own], layer.ys[own], look) for own, look in parts]
