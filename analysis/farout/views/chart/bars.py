"""How many rows have each label, or fall in each stretch of a column's values."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farout.arrays import Bools, Ints
from farout.scan.pattern import SHAPES
from farout.table.columns import Labels, fold_label
from farout.views.chart.axis import Axis, Dimension
from farout.views.chart.dimensions import numbered
from farout.views.chart.extents import Extents, Selection
from farout.views.chart.plot import TICK_CELLS, Layer, Plot, canvas_width
from farout.views.chart.view import View

ROWS = Dimension("rows", lambda rows: numbered(rows).astype(float), counts="whole")
CAPTION = 0.3  # of the longest bar, left free for its count


def label_bars(labels: Labels, view: View, size: tuple[int, int], shown: Selection, title: str) -> Plot:
    """The commonest labels, and those that the view is about."""
    (width, height), counts = size, np.zeros(len(labels.names), np.intp)
    some_row = np.full(len(counts), -1)
    for rows in shown.pieces():
        counts += np.bincount(labels.codes[rows], minlength=len(counts))
        some_row[labels.codes[rows]] = numbered(rows)
    folded = set(map(fold_label, view.labels))
    named = [code for code, name in enumerate(labels.names) if folded and fold_label(name) in folded]
    named = [code for code in (int(labels.codes[view.centre]), *named) if counts[code]] if view.kind else []
    commonest = np.argsort(-counts, kind="stable")[: min(height, np.count_nonzero(counts))].tolist()
    chosen = sorted([*dict.fromkeys([*named, *commonest])][:height], key=lambda code: -counts[code])
    apart = 2 if 2 * len(chosen) - 1 <= height else 1
    ups = height - 1 - (height - apart * (len(chosen) - 1) - 1) // 2 - apart * np.arange(len(chosen))
    names = [""] * height
    for up, code in zip(ups.tolist(), chosen, strict=True):
        names[up] = labels.names[code] or "(blank)"
    y = Axis.over(Dimension(view.column, ROWS.of, "names", names), height, (0, height)).evened(1)
    x = Axis.over(ROWS, canvas_width(y, width), (0, (1 + CAPTION) * max(counts.max(), 1)))
    x = _from_the_edge(x.evened(TICK_CELLS[0], is_across=True))
    ends = x.position(counts[chosen].astype(float))
    lengths = ends.astype(np.intp)
    cell_of_label, rows_of_cells = np.full(len(counts), -1), np.full(x.cells * height, -1)
    cell_of_label[chosen] = ups * x.cells + lengths
    rows_of_cells[cell_of_label[chosen]] = some_row[chosen]
    more = np.count_nonzero(counts) - len(chosen)
    return Plot(
        title + (f", and {more:,} rarer" if more > 0 else ""),
        x,
        y,
        [Layer("bars", ends, ups.astype(float) + 0.5, counts=counts[chosen])],
        lambda rows: np.where(shown.has(rows), cell_of_label[labels.codes[rows]], -1),
        rows_of_cells,
        [view.column],
        captions=[
            ((int(n), int(up)), f"{counts[code]:,}", "")
            for n, up, code in zip(lengths, ups, chosen, strict=True)
        ],
    )


def shapes(labels: Labels) -> Labels:
    """Codes with their digits and letters in the same places are one label, named after the first of them."""
    forms = [name.encode(errors="replace").translate(SHAPES) for name in labels.names]
    _, firsts, codes = np.unique(np.array(forms, object), return_index=True, return_inverse=True)
    names = [labels.names[first] and f"like {labels.names[first]}" for first in firsts.tolist()]
    return Labels(codes[labels.codes], names)


def _from_the_edge(counts: Axis) -> Axis:
    return replace(counts, ends=(0, counts.ends[1] - counts.ends[0]))


def histogram(
    values: Dimension,
    view: View,
    size: tuple[int, int],
    shown: Selection,
    is_far: Bools,
    wanted: Sequence[float],
) -> Plot:
    width, height = size
    # The labels of the counts are not known until the bins are, so room is left for the longest.
    cells = canvas_width(Axis.over(ROWS, height, (0, min(shown.size, 99_999))), width - 1)
    x = Extents.of(values, shown, is_far).axis(values, cells, view.bulk, wanted)
    x = x.evened(TICK_CELLS[0], is_across=True)

    def bins(rows: Ints | slice) -> Ints:
        found = values.of(rows)
        return np.where(np.isnan(found), -1, x.position(np.fmax(found, -np.inf)).astype(np.intp))

    counts, some_row = np.zeros(cells + 1, np.intp), np.full(cells + 1, -1)  # the last is for gaps
    for rows in shown.pieces():
        counts += np.bincount((own := bins(rows)) % (cells + 1), minlength=cells + 1)
        some_row[own] = numbered(rows)
    y = _from_the_edge(Axis.over(ROWS, height, (0, max(counts[:-1].max(), 1))).evened(TICK_CELLS[1]))
    filled = np.flatnonzero(counts[:-1])
    tops = np.append(y.position(counts[:-1].astype(float)).astype(np.intp) * cells + np.arange(cells), -1)
    rows_of_cells = np.full(cells * height, -1)
    rows_of_cells[tops[filled]] = some_row[filled]
    layer = Layer(
        "columns", filled.astype(float) + 0.5, y.position(counts[filled].astype(float)), counts=counts[filled]
    )
    return Plot(
        f"rows by {values.title}",
        x,
        y,
        [layer],
        lambda rows: np.where(shown.has(rows), tops[bins(rows)], -1),
        rows_of_cells,
        [view.column],
        is_centred=False,
    )
