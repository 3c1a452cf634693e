"""Copying bytes with cuts and insertions, which is how untouched text comes out exactly as it went in."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Ints
from farout.table import buffers

Piece = bytes | memoryview
_FEW = 4000  # up to this many edits in a chunk, Python joins the pieces sooner than pyarrow.compute loads


def splice(data: bytes, starts: Ints, stops: Ints, texts: Sequence[bytes], choices: Ints) -> Piece:
    """The data with `texts[choices[i]]` in place of each stretch from `starts[i]` to `stops[i]`."""
    if len(starts) <= _FEW:
        pieces = [b""] * (2 * len(starts) + 1)
        pieces[::2] = _between(data, starts, stops)
        pieces[1::2] = [texts[choice] for choice in choices.tolist()]
        return b"".join(pieces)
    # One string array holds the kept stretches, the cut ones and the texts, and `take` gathers from it.
    edges = np.column_stack([starts, stops]).ravel()
    offsets = np.concatenate([[0], edges, np.cumsum([len(data), *map(len, texts)])])
    order = np.arange(len(edges) + 1, dtype=np.int32)
    order[1::2] = len(edges) + 1 + choices
    taken = buffers.from_parts(offsets, b"".join([data, *texts])).take(buffers.to_arrow(order))
    return buffers.parts(taken)[1].data


def cut(data: bytes, starts: Ints, stops: Ints) -> Piece:
    return b"".join(_between(data, starts, stops))


def _between(data: bytes, starts: Ints, stops: Ints) -> list[bytes]:
    return [data[a:b] for a, b in zip([0, *stops.tolist()], [*starts.tolist(), len(data)], strict=True)]
