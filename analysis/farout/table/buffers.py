"""Between Arrow and NumPy by their buffers. pyarrow's own conversions import pandas, which is slow."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from farout.arrays import Bools, Floats, Ints

Bytes = NDArray[np.uint8]
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}  # by the unit of a time type


def view(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """The values of a fixed-width array, with no copy. Those of nulls are arbitrary."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]


def floats(array: pa.Array) -> Floats:
    """A float64 array, with NaN for null."""
    values = view(array, np.float64)
    return np.where(present(array), values, np.nan) if array.null_count else values


def present(array: pa.Array) -> Bools:
    bits = np.unpackbits(np.frombuffer(array.buffers()[0], np.uint8), bitorder="little")
    return bits[array.offset : array.offset + len(array)].view(bool)


def to_arrow(values: NDArray[Any]) -> pa.Array:
    if values.dtype == bool:
        bits = np.packbits(values, bitorder="little")
        return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])
    values = np.ascontiguousarray(values, values.dtype.newbyteorder("="))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(values)])


def strings(texts: Sequence[str]) -> pa.Array:
    encoded = [text.encode(errors="replace") for text in texts]
    return from_parts(np.cumsum([0, *map(len, encoded)]), b"".join(encoded))


def from_parts(offsets: Ints, data: bytes | Bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def parts(array: pa.Array) -> tuple[Ints, Bytes]:
    """A string array's offsets, from 0, and its bytes."""
    _, offset_buffer, data = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(array) + 1, 4 * array.offset)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]
