"""Array types, and arrays too large to keep in memory."""

import mmap
import tempfile
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Bools = NDArray[np.bool_]

BLOCK = 1 << 16  # values at a time: small enough that temporaries stay in the cache
SPILL_BYTES = 96 << 20


def scratch(length: int, dtype: DTypeLike = np.float64, *, spill: bool = False) -> NDArray[Any]:
    """An uninitialised array. A large one, or any with `spill`, lives in a nameless file under TMPDIR."""
    size = length * np.dtype(dtype).itemsize
    if size == 0 or (size < SPILL_BYTES and not spill):
        return np.empty(length, dtype)
    with tempfile.TemporaryFile() as file:
        file.truncate(size)
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))
