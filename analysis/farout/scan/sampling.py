"""The rows of a long table from which the checks learn."""

from collections.abc import Sequence

import numpy as np

from farout.arrays import Floats, Ints, blocks

SIZE = 1 << 14  # rows
LONGEST_BY_CONTENT = 1 << 19  # rows; a longer table is not worth a pass for this
_ODD = np.uint64(0x9E3779B97F4A7C15)


def sample_rows(columns: Sequence[Floats], rows: int) -> Ints:
    """Rows in a random order, so that the first few of them are a sample too.

    The rows' own values decide the draw. So findings don't change when rows or columns are moved, and hardly
    when a row is removed.
    """
    if rows > LONGEST_BY_CONTENT:
        return np.random.default_rng(0).choice(rows, SIZE, replace=False)
    keys = np.zeros(rows, np.uint64)
    for block in blocks(rows):
        for values in columns:
            keys[block] += _scrambled(values[block].astype(float).view(np.uint64))
    order = np.argsort(keys)
    keys = keys[order]
    # Equal rows are numbered, or they would all be drawn together.
    places = np.arange(rows)
    copies = places - np.maximum.accumulate(np.where(keys == np.roll(keys, 1), 0, places))
    draws = _scrambled(keys + copies.astype(np.uint64))
    lowest = np.flatnonzero(draws <= np.partition(draws, SIZE)[SIZE]) if rows > SIZE else places
    return order[lowest[np.argsort(draws[lowest])[:SIZE]]]


def _scrambled(bits: np.ndarray) -> np.ndarray:
    for _ in range(2):
        bits = (bits ^ (bits >> np.uint64(32))) * _ODD
    return bits
