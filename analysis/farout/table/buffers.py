"""Between Arrow and NumPy by their buffers, and the Arrow kernels that most runs need.

pyarrow's own conversions import pandas, and its arrays' methods import pyarrow.compute, which writes 300
docstrings as it loads. Either would be a large part of a short run.
"""

import re
from collections.abc import Sequence
from datetime import timedelta
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import DTypeLike, NDArray

from farout.arrays import Bools, Floats, Ints

try:  # pyarrow.compute takes both from this private module, which a later release may move
    from pyarrow._compute import CastOptions, call_function
except ImportError:
    from pyarrow.compute import CastOptions, call_function

Bytes = NDArray[np.uint8]
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}  # by the unit of a time type


def compute(kernel: str, *arrays: pa.Array) -> pa.Array:
    return call_function(kernel, list(arrays))


def cast(array: pa.Array, kind: pa.DataType, *, safe: bool = True) -> pa.Array:
    return call_function("cast", [array], CastOptions.safe(kind) if safe else CastOptions.unsafe(kind))


def take(array: pa.Array, rows: Ints) -> pa.Array:
    return compute("take", array, to_arrow(rows))


def encoded(array: pa.Array) -> pa.DictionaryArray:
    return compute("dictionary_encode", array)


def factorized(values: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The different numbers in order of appearance, and each one's place among them. It needs no sort."""
    found = encoded(to_arrow(values))
    return view(found.dictionary, values.dtype), view(found.indices, np.int32)


def view(array: pa.Array, dtype: DTypeLike) -> NDArray[Any]:
    """The values of a fixed-width array, with no copy. Those of nulls are arbitrary."""
    return np.frombuffer(array.buffers()[1] or b"", dtype, array.offset + len(array))[array.offset :]


def floats(array: pa.Array) -> Floats:
    """A float64 array, with NaN for null."""
    values = view(array, np.float64)
    return np.where(present(array), values, np.nan) if array.null_count else values


def seconds(times: pa.Array) -> Floats:
    """Durations, or timestamps since 1970; NaN for null."""
    return floats(cast(times.view(pa.int64()), pa.float64(), safe=False)) / PER_SECOND[times.type.unit]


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
    raw = [text.encode(errors="replace") for text in texts]
    return from_parts(np.cumsum([0, *map(len, raw)]), b"".join(raw))


def from_parts(offsets: Ints, data: bytes | Bytes) -> pa.Array:
    buffers = [None, pa.py_buffer(offsets.astype(np.int32, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(offsets) - 1, buffers)


def parts(array: pa.Array) -> tuple[Ints, Bytes]:
    """A string array's offsets, from 0, and its bytes."""
    _, offset_buffer, data = array.buffers()
    offsets = np.frombuffer(offset_buffer, np.int32, len(array) + 1, 4 * array.offset)
    return offsets - offsets[0], np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]]


def with_nulls(cells: pa.Array, is_null: Bools) -> pa.Array:
    """Of strings or doubles that have no nulls yet."""
    if not is_null.any():
        return cells
    own = parts(cells) if cells.type == pa.string() else [view(cells, np.float64)]
    buffers = [np.packbits(~is_null, bitorder="little"), *own]
    return pa.Array.from_buffers(cells.type, len(cells), list(map(pa.py_buffer, buffers)))


def without_empties(cells: pa.Array) -> pa.Array:
    """Strings, with null for each empty one."""
    return with_nulls(cells, np.diff(parts(cells)[0]) == 0)


def as_text(cells: pa.Array) -> pa.Array:
    """Cells of any type as strings, with "" for a null."""
    if pa.types.is_dictionary(cells.type):
        cells = compute("take", cells.dictionary, cells.indices)
    if pa.types.is_duration(cells.type):
        per_second, ticks = int(PER_SECOND[cells.type.unit]), cells.cast(pa.int64()).to_pylist()
        return strings(["" if cell is None else clock(cell, per_second) for cell in ticks])
    if pa.types.is_floating(cells.type):
        cells = compute("if_else", compute("is_nan", cells), pa.nulls(len(cells), cells.type), cells)
    try:
        texts = cells if cells.type == pa.string() else cast(cells, pa.string())
    except pa.ArrowException:
        return strings(["" if cell is None else str(cell) for cell in python_values(cells)])
    texts = compute("coalesce", texts, strings([""])[0]) if texts.null_count else texts
    if (pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type)) and ord("<") in parts(texts)[1]:
        unit = "D" if cells.type == pa.date32() else getattr(cells.type, "unit", "ms")
        return strings([_far_moment(text, unit) for text in texts.to_pylist()])
    return texts


def python_values(cells: pa.Array) -> list[Any]:
    """Python has no year past 9999, so such a date comes as text, however deeply it is nested."""
    try:
        return list(cells.to_pylist())
    except OverflowError:
        return list(map(_python_value, cells))


def _python_value(cell: pa.Scalar) -> Any:
    try:
        return cell.as_py()
    except OverflowError:
        if isinstance(cell, pa.StructScalar):
            return {name: _python_value(part) for name, part in cell.items()}
        if isinstance(cell, pa.ListScalar):  # a map is a list too
            return python_values(cell.values)
        if isinstance(cell, pa.UnionScalar | pa.DictionaryScalar | pa.ExtensionScalar):
            return _python_value(cell.value)
        return as_text(pa.repeat(cell, 1))[0].as_py()


def _far_moment(text: str, unit: Any) -> str:
    """Arrow spells no year past 32767, and gives "<value out of range: ticks>" instead."""
    found = re.match(r"<\D*?(-?\d+)>", text)
    return str(np.datetime64(int(found[1]), unit)).replace("T", " ") if found else text


def clock(ticks: int, per_second: int) -> str:
    """A duration as H:MM:SS, also past 24 hours, with the fraction of a second that it needs."""
    whole, rest = divmod(abs(ticks), per_second)
    fraction = f".{str(per_second + rest)[1:]}".rstrip("0") if rest else ""
    return f"{'-' if ticks < 0 else ''}{whole // 3600}:{whole // 60 % 60:02}:{whole % 60:02}{fraction}"


def timedelta_text(duration: timedelta) -> str:
    return clock(duration // timedelta(microseconds=1), 10**6)
