"""Array types, and arrays too large to keep in memory."""

import mmap
import os
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from farout.errors import InputError
from farout.work import Outcome, in_parallel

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
    with temporary_file() as file:
        file.truncate(size)
        if hasattr(os, "posix_fallocate"):  # else a full disk would kill the process at a later write
            os.posix_fallocate(file.fileno(), 0, size)
        return np.frombuffer(mmap.mmap(file.fileno(), size), dtype)


@contextmanager
def temporary_file() -> Iterator[IO[bytes]]:
    """A private file under TMPDIR. It has no name, so it is gone however the process ends."""
    import tempfile

    folder = os.environ.get("TMPDIR") or tempfile.gettempdir()
    try:
        with tempfile.TemporaryFile(dir=folder) as file:
            yield file
    except OSError as error:
        if error.errno is None:  # not the system's error, but that of a library which feeds the file
            raise
        problem = f"Can't write a temporary file in {folder}: {error.strerror or error}"
        raise InputError(f"{problem}. Set TMPDIR to a folder with room.") from error


@cache
def memory() -> int:
    """Bytes of memory that this machine, or this container, has."""
    if sys.platform == "win32":
        import ctypes

        status = (ctypes.c_uint64 * 8)(64)  # a MEMORYSTATUSEX: its own size, then ullTotalPhys
        ctypes.windll.kernel32.GlobalMemoryStatusEx(status)
        return int(status[1])
    limits = []
    with suppress(AttributeError, ValueError):
        limits.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", limit).read_text()))
    return min(limits, default=4 << 30)


def no_rows() -> Ints:
    return np.empty(0, np.intp)


def rows_between(values: Floats, low: float, high: float) -> Ints:
    found = [b.start + np.flatnonzero((values[b] >= low) & (values[b] <= high)) for b in blocks(len(values))]
    return np.concatenate([no_rows(), *found])


def blocks(length: int, size: int = BLOCK) -> Iterator[slice]:
    return (slice(start, min(start + size, length)) for start in range(0, length, size))


def in_blocks(function: Callable[[slice], Outcome], length: int, size: int, doing: str) -> Iterator[Outcome]:
    """A function of each block, in threads."""
    spans = list(blocks(length, size))
    return in_parallel(function, spans, doing, len(spans))


def count_codes(codes: Ints, kinds: int) -> Ints:
    """`np.bincount` in blocks, since it copies its input to 8 bytes a code."""
    counts = np.zeros(kinds, np.intp)
    for block in blocks(len(codes), 1 << 20):
        counts += np.bincount(codes[block], minlength=kinds)
    return counts


def distinct(*parts: Ints | Sequence[int]) -> Ints:
    """In order. For many values, sorting is quicker than `np.unique`."""
    values = np.sort(np.concatenate([no_rows(), *(np.asarray(own, np.intp) for own in parts)]))
    return values[np.append(True, values[1:] != values[:-1])] if len(values) else values


def among(wanted: Ints | slice, rows: Ints) -> tuple[Ints, Ints]:
    """Where the wanted rows and some others, which are in order, meet: as places in each."""
    met = places_among(wanted, rows)
    return met, rows.searchsorted(met + (wanted.start or 0) if isinstance(wanted, slice) else wanted[met])


def places_among(wanted: Ints | slice, rows: Ints) -> Ints:
    """The places, among the wanted rows, of some others that are in order."""
    if not len(rows):
        return no_rows()
    if isinstance(wanted, slice):
        start, stop = wanted.start or 0, np.iinfo(int).max if wanted.stop is None else wanted.stop
        return rows[slice(*rows.searchsorted([start, stop]))] - start
    if 100 * len(wanted) > rows[-1]:  # for so many, a table of all rows is quicker than searching
        is_listed = np.zeros(int(rows[-1]) + 2, bool)
        is_listed[rows] = True
        return np.flatnonzero(is_listed.take(wanted, mode="clip"))
    return np.flatnonzero(rows.take(rows.searchsorted(wanted), mode="clip") == wanted)


def with_gaps(values: Floats, rows: Ints) -> Floats:
    """The values with NaN in these rows: a copy, unless there are no such rows."""
    if not len(rows):
        return values
    copy = scratch(len(values))
    copy[:] = values
    copy[rows] = np.nan
    return copy
