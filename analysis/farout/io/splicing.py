"""Copying bytes with cuts and insertions, which is how untouched text comes out exactly as it went in."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Ints
from farout.table import buffers

Piece = bytes | memoryview


def splice(data: bytes, starts: Ints, stops: Ints, texts: Sequence[bytes], choices: Ints) -> Piece:
    """The data with `texts[choices[i]]` in place of each stretch from `starts[i]` to `stops[i]`."""
    # One string array holds the kept stretches, the cut ones and the texts, and `take` gathers from it.
    edges = np.column_stack([starts, stops]).ravel()
    offsets = np.concatenate([[0], edges, np.cumsum([len(data), *map(len, texts)])])
    order = np.arange(len(edges) + 1, dtype=np.int32)
    order[1::2] = len(edges) + 1 + choices
    taken = buffers.take(buffers.from_parts(offsets, b"".join([data, *texts])), order)
    return buffers.parts(taken)[1].data


def cut(data: bytes, starts: Ints, stops: Ints) -> Piece:
    kept = zip([0, *stops.tolist()], [*starts.tolist(), len(data)], strict=True)
    return b"".join([data[start:stop] for start, stop in kept])
