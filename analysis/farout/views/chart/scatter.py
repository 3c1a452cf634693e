"""Every row as a dot, or a series as a line."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farout.arrays import Bools, Floats, Ints, no_rows
from farout.views.chart.axis import Axis, Interval
from farout.views.chart.boundaries import boundaries
from farout.views.chart.dimensions import BOUND_KINDS, SAMPLE, SINGLE_COLUMN_KINDS, ScatterData, numbered
from farout.views.chart.extents import Extents, Selection, Window, window
from farout.views.chart.plot import DOTS, TICK_CELLS, Form, Layer, Plot, canvas_width
from farout.views.chart.ticks import moment
from farout.views.chart.view import View

FEW = 150  # up to this many points get a whole cell each, since a lone dot is faint
FEW_MARKED = 30  # the same, for corrected or dropped rows among the others
PLAIN_SPREAD = 25  # few points are all drawn to scale, unless they span this many times the bulk
# Values make a series if neighbours differ by less than this share of what shuffled values do.
SMOOTH = {"date": 0.5, "row": 0.25}
FEWEST_IN_SERIES = 20  # rows
SLAB = 0.2  # of the dots
BREAK = 5  # a line is broken at a gap of more than this many usual steps
PLANE_MARGIN = 0.04  # so that a line shows on both sides of the outermost rows
NAME_CELLS = 4  # the least room for the name of a strip
STRIP_CELLS = 5  # the least width of a strip, when a chart opens
ALL_FAR = 0.9  # a stretch with this share of flagged rows has nothing to compare them with
ROWS_A_CELL = 2  # how dense a chart is when it opens on a moment in a series


def scatter(
    data: ScatterData,
    view: View,
    size: tuple[int, int],
    every: Selection,
    is_far: Bools,
    fences: Sequence[float],
    changed: Ints,
) -> Plot:
    """`is_far` tells the rows that may be pinned at an edge; `fences` are taken into view if near."""
    (width, height), plane = size, data.plane
    bulk = bool(view.bulk) if plane else view.bulk  # the far rows are the point of a plane
    margin = PLANE_MARGIN if plane else 0
    is_in_time = data.is_around_centre or bool(data.band)
    across = Extents.of(data.x, every, is_far, gaps=not is_in_time).widened(margin)
    stretch, shown = _stretch(data, view, across.span(bulk), width, every, is_far)
    up = Extents.of(data.y, shown if shown.size else every, is_far).widened(margin)
    band = _band_in(data, stretch.span)
    is_plain = every.size <= FEW and view.kind in SINGLE_COLUMN_KINDS and up.spread < PLAIN_SPREAD
    if bulk is None and is_plain and not view.zoom:
        bulk = False
    wanted = [*([] if view.zoom else fences), *((band[1].min(), band[2].max()) if band else ())]
    is_bound = view.kind in BOUND_KINDS and not view.has_expected and view.bulk is None
    y = up.axis(data.y, height, bulk, wanted, apart=is_bound).evened(TICK_CELLS[1])
    cells = canvas_width(y, width)
    x = Axis.over(data.x, cells, stretch.span) if stretch.span else across.axis(data.x, cells, bulk)
    x = x.evened(NAME_CELLS if data.x.names else TICK_CELLS[0], is_across=True)

    def cells_of(rows: Ints) -> Ints:
        drawn, columns, ups = _dots(x, y, rows, needs_x=False)
        found = np.full(len(rows), -1)
        found[drawn] = ups // DOTS[1] * x.cells + columns // DOTS[0]
        return np.where(shown.has(rows), found, -1)

    classes, names = _classes(data)
    counts, rows = _binned(x, y, shown, classes, len(names))
    lines, captions = boundaries(plane, data.winner, x, y) if plane else (_band_layers(x, y, band), [])
    if classes is None and _is_series(data, every, is_far) and not _is_slab(counts[0]):
        layers = [*lines, *_series_layers(y, counts[0])]
    else:
        form: Form = "points" if shown.size <= FEW or plane else "dots"
        layers = [*lines, *(_layer(form, own, *named) for own, named in zip(counts, names, strict=True))]
    layers = _with_cleaning(layers, x, y, shown, changed)
    if plane and shown.size > FEW:  # in a crowd, the lines go over the rows
        layers.sort(key=lambda layer: layer.form == "line")
    return Plot(
        _title(data, x),
        x,
        y,
        [layer for layer in layers if len(layer.xs)],
        cells_of,
        rows,
        columns=() if plane else [data.y.column] if data.y.column else [view.column, *view.evidence],
        zoom=stretch.zoom,
        pan=stretch.pan,
        is_centred=bool(stretch.span or data.part or data.is_around_centre),
        is_series=bool(data.band),
        has_fences=bool(fences),
        captions=captions,
    )


def _stretch(
    data: ScatterData, view: View, whole: Interval, width: int, every: Selection, is_far: Bools
) -> tuple[Window, Selection]:
    """The stretch along x, and its rows."""
    at_first = ROWS_A_CELL * width if data.is_around_centre else None
    if data.x.names and view.kind:  # of many strips, those beside the finding's own
        at_first = math.ceil(every.size * width / STRIP_CELLS / len(data.x.names))
    stretch = window(data.x, whole, every, view, at_first)
    if not stretch.span:
        return stretch, every
    shown = every.within(data.x, stretch.span)
    if not (view.zoom or view.pan) and is_far[shown.part(slice(None))].sum() > ALL_FAR * shown.size:
        return Window(None, 0, 0), every
    return stretch, shown


def _title(data: ScatterData, x: Axis) -> str:
    word = {"names": "by", "row": "by", "date": "over"}.get(data.x.scale, "against")
    across = data.x.title.removeprefix("chance of ") if data.plane else data.x.title
    years = {moment(end).year for end in (x.low, x.high)} if data.x.scale == "date" else set()
    part = data.part if data.own_group is None else ""
    year = str(*years) if len(years) == 1 else ""
    return ", ".join(filter(None, [f"{data.y.title} {word} {across}", part, year]))


def _classes(data: ScatterData) -> tuple[Ints | Bools | None, list[tuple[str, str]]]:
    """Each row's layer, and each layer's look and name."""
    if plane := data.plane:
        return plane.classes, [(f"class {place}", name) for place, name in enumerate(plane.class_names)]
    if data.own_group is not None:
        return data.own_group, [("others", "others"), ("data", data.part)]
    return None, [("data", "")]


def _dots(x: Axis, y: Axis, rows: Ints | slice, *, needs_x: bool) -> tuple[Bools, Ints, Ints]:
    """Which rows have a place, and their dots. One with no x gets no dot; its mark goes at the left edge."""
    across, up = x.dimension.of(rows), y.dimension.of(rows)
    drawn = ~(np.isnan(up) | np.isnan(across)) if needs_x else ~np.isnan(up)
    if not drawn.all():
        across, up = across[drawn], up[drawn]
    return drawn, _dot(x, np.fmax(across, -np.inf), 0), _dot(y, up, 1)


def _dot(axis: Axis, values: Floats, direction: int) -> Ints:
    return np.minimum(
        (axis.position(values) * DOTS[direction]).astype(np.intp), axis.cells * DOTS[direction] - 1
    )


def _along(dots: Ints, direction: int) -> Floats:
    """The middles of these dots, in cells."""
    return (dots + 0.5) / DOTS[direction]


def _binned(
    x: Axis, y: Axis, shown: Selection, classes: Ints | Bools | None, layers: int
) -> tuple[Ints, Ints]:
    """How many rows each dot of each layer has, and a row of each cell."""
    tall, wide = y.cells * DOTS[1], x.cells * DOTS[0]
    counts, rows = np.zeros(layers * tall * wide, np.intp), np.full(layers * tall * wide, -1)
    for piece in shown.pieces():
        drawn, columns, ups = _dots(x, y, piece, needs_x=True)
        layer = 0 if classes is None else classes[piece][drawn].astype(np.intp) * tall
        dots = (layer + ups) * wide + columns
        rows[dots] = numbered(piece)[drawn]
        counts += np.bincount(dots, minlength=len(counts))
    by_cell = rows.reshape(layers, y.cells, DOTS[1], x.cells, DOTS[0]).max(axis=(0, 2, 4))
    return counts.reshape(layers, tall, wide), by_cell.ravel()


def _layer(form: Form, counts: Ints, look: str = "data", name: str = "") -> Layer:
    ups, columns = np.nonzero(counts)
    return Layer(form, _along(columns, 0), _along(ups, 1), look, name, counts=counts[ups, columns])


def _with_cleaning(layers: list[Layer], x: Axis, y: Axis, shown: Selection, changed: Ints) -> list[Layer]:
    """Corrected rows stand out. Where they were, and where dropped ones were, is faded if still in view."""
    dropped = no_rows() if shown.is_dropped is None else np.flatnonzero(shown.is_dropped)
    changed, dropped = changed[shown.has(changed)], dropped[shown.covers(dropped)]
    gone, old_y = np.append(dropped, changed), y.dimension.before or y.dimension.of
    gone = gone[x.reaches(x.dimension.of(gone)) & y.reaches(old_y(gone))]
    faded = _some(x, replace(y, dimension=replace(y.dimension, of=old_y)), gone, "dropped")
    faded = faded._replace(name="dropped" if len(dropped) else "was")
    layers = [*layers, faded] if faded.form == "points" else [faded, *layers]
    return [*layers, _some(x, y, changed, "fixed")]


def _some(x: Axis, y: Axis, rows: Ints, look: str) -> Layer:
    (counts,), _ = _binned(x, y, Selection(0, rows), None, 1)
    return _layer("points" if len(rows) <= FEW_MARKED else "dots", counts, look, look)


def _series_layers(y: Axis, counts: Ints) -> list[Layer]:
    """A line to each pinned value would hide the rest behind stripes, so those stay dots."""
    heights = _along(np.arange(len(counts)), 1)[:, None]
    is_pinned = (heights < y.ends[0] - 1 / DOTS[1]) | (heights > y.ends[1] + 1 / DOTS[1])
    return [_line((counts > 0) & ~is_pinned), _layer("dots", counts * is_pinned)]


def _is_series(data: ScatterData, every: Selection, is_far: Bools) -> bool:
    """Whether values resemble their neighbours along x, so that a line between them means something."""
    if data.band or data.x.scale not in SMOOTH:
        return bool(data.band)
    rows = every.part(slice(SAMPLE))
    rows = rows[np.isfinite(data.y.of(rows)) & ~is_far[rows]]
    # Scaled down, so that the sums can't overflow.
    values = data.y.of(rows[np.argsort(data.x.of(rows), kind="stable")]) / 4 / max(len(rows), 1)
    shuffled = np.random.default_rng(0).permutation(values)
    return len(rows) > FEWEST_IN_SERIES and bool(
        np.abs(np.diff(values)).sum() < SMOOTH[data.x.scale] * np.abs(np.diff(shuffled)).sum()
    )


def _is_slab(counts: Ints) -> bool:
    """Whether a line would swing so far and so often that it fills the chart, where dots would be shaded."""
    filled = counts[:, counts.any(axis=0)] > 0
    swings = len(filled) - filled[::-1].argmax(axis=0) - filled.argmax(axis=0)
    return bool(swings.sum() > SLAB * counts.size)


def _line(filled: Bools) -> Layer:
    """Through the lowest and the highest dot at each place, by the shorter way, so that no peak is lost."""
    columns = np.flatnonzero(filled.any(axis=0))
    lows, highs = filled.argmax(axis=0)[columns], len(filled) - 1 - filled[::-1].argmax(axis=0)[columns]
    middles = (lows + highs) / 2
    is_rising = np.diff(middles, append=middles[-1:]) >= 0
    ups = np.column_stack([np.where(is_rising, lows, highs), np.where(is_rising, highs, lows)]).ravel()
    steps = np.diff(columns, prepend=columns[:1])
    is_near = steps <= BREAK * (np.median(steps[1:]) if len(steps) > 1 else 1)
    joined = np.column_stack([is_near, np.ones(len(columns), bool)]).ravel().tolist()
    return Layer("line", _along(columns.repeat(2), 0), _along(ups, 1), joined=joined)


def _band_in(data: ScatterData, span: tuple[float, float] | None) -> tuple[Floats, Floats, Floats] | None:
    if not data.band:
        return None
    times, low, high = data.band
    low, high = data.y.placed(low), data.y.placed(high)
    wanted = ~np.isnan(times + low + high) & ((times >= span[0]) & (times <= span[1]) if span else True)
    return (times[wanted], low[wanted], high[wanted]) if wanted.any() else None


def _band_layers(x: Axis, y: Axis, band: tuple[Floats, Floats, Floats] | None) -> list[Layer]:
    """The band's outer edges, dotted, where they are in view."""
    if not band:
        return []
    columns, layers = _dot(x, band[0], 0), []
    for edge, outer, name in ((band[1], np.fmin, "expected range"), (band[2], np.fmax, "")):
        heights = np.full(x.cells * DOTS[0], np.nan)
        outer.at(heights, columns, edge)
        places = np.flatnonzero((heights >= y.low) & (heights <= y.high))
        layers.append(Layer("dots", _along(places, 0), y.position(heights[places]), "band", name))
    return layers
