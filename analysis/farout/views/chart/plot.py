"""A chart as layers of points and lines, few enough to draw whatever the number of rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from farout.arrays import Floats, Ints
from farout.views.chart.axis import Axis

DOTS = (2, 4)  # of a braille cell, across and up
WIDEST_LABEL = 0.45  # of the width
TICK_CELLS = (12, 3)  # from one tick to the next, across and up
Form = Literal["dots", "points", "line", "bars", "columns"]
Cell = tuple[int, int]  # across from the left, and up from the bottom


class Layer(NamedTuple):
    """`points` take a cell each, and `dots` an eighth of one. A `line` is broken where `joined` is false."""

    form: Form
    xs: Floats  # in cells; of a bar, its far end
    ys: Floats
    look: str = "data"  # or "others", "band", "fixed", "dropped", or "class N" or "line N" from 0
    name: str = ""  # for the legend
    joined: Sequence[bool] = ()  # of each point, to the one before
    counts: Ints | None = None  # the rows of each dot or bar


@dataclass(frozen=True)
class Plot:
    title: str
    x: Axis
    y: Axis
    layers: Sequence[Layer]
    cells: Callable[[Ints], Ints]  # the number of each row's cell, counted along the lines; -1 if not drawn
    rows: Ints  # a row in each cell, by its number; -1 for none
    columns: Sequence[str] = ()  # findings in these are marked; empty means all
    zoom: int = 0  # the view's zoom and pan, held to what the data allows
    pan: int = 0
    is_centred: bool = True  # whether the plot depends on the selected row
    is_series: bool = False
    has_fences: bool = True  # false where fences would not explain the finding
    captions: Sequence[tuple[Cell, str, str]] = ()  # each with its look

    @property
    def bars(self) -> Layer | None:
        return next((layer for layer in self.layers if layer.form in ("bars", "columns")), None)

    def locate(self, row: int) -> Cell | None:
        cell = int(self.cells(np.array([row]))[0])
        return (cell % self.x.cells, cell // self.x.cells) if cell >= 0 else None


def canvas_width(y: Axis, width: int) -> int:
    """What the labels of the vertical axis, and the axis, leave of the width."""
    labels = max((len(label) for _, label in y.ticks()), default=0)
    return max(width - min(max(labels, 4), int(WIDEST_LABEL * width)) - 1, 2)
