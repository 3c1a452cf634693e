"""The bytes of an input, for random access. What comes from a pipe is spooled first."""

import mmap
import os
import stat
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from farout.arrays import temporary_file
from farout.errors import InputError
from farout.work import advance

PIECE = 1 << 20
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}


class Stored:
    """An open file that any thread may read."""

    def __init__(self, file: IO[bytes], name: str) -> None:
        self.file, self.name = file, name
        self._stamp = self._current_stamp()
        self.size = self._stamp[0]
        self._lock = threading.Lock()
        weakref.finalize(self, file.close)

    def __reduce__(self) -> tuple[object, ...]:
        return spool, (list(self.pieces()), self.name)

    def _current_stamp(self) -> tuple[int, int]:
        status = os.fstat(self.file.fileno())
        return status.st_size, status.st_mtime_ns

    def read(self, offset: int, length: int) -> bytes:
        try:
            with self._lock:
                self.file.seek(offset)
                data = self.file.read(length)
        except OSError as error:
            raise InputError(f"Can't read {self.name}: {error.strerror}.") from error
        if self._current_stamp() != self._stamp:
            raise InputError(f"{self.name} changed while farout was reading it. Run again, or use a copy.")
        return data

    def pieces(self, stop: int | None = None) -> Iterator[bytes]:
        stop = self.size if stop is None else stop
        return (self.read(offset, min(PIECE, stop - offset)) for offset in range(0, stop, PIECE))


def mapped(file: IO[bytes]) -> pa.Buffer:
    """A file's bytes, paged in as they are used. Python's own mapping would keep a descriptor open."""
    with suppress(OSError), pa.memory_map(f"/dev/fd/{file.fileno()}") as mapping:
        mapping.seek(0)
        return mapping.read_buffer()
    return pa.py_buffer(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))


def spool(pieces: Iterable[bytes], name: str) -> Stored:
    with temporary_file() as file:
        for piece in pieces:
            advance("Unpacking", 0)
            file.write(piece)
        file.flush()
        return Stored(os.fdopen(os.dup(file.fileno()), "rb"), name)


def open_stored(path: Path | None) -> Stored:
    """The content of a file, or of standard input for None."""
    if path is None:
        if sys.stdin is None or sys.stdin.isatty():
            raise InputError("Nothing is piped to standard input. Give a file, or pipe one in.")
        return _spool_stream(sys.stdin.buffer, "standard input")
    try:
        file = path.open("rb")
    except (OSError, ValueError) as error:
        raise InputError(
            f"Can't read {path}: {getattr(error, 'strerror', error)}.{_nearest(path)}"
        ) from error
    mode = os.fstat(file.fileno()).st_mode
    if stat.S_ISREG(mode):
        return Stored(file, path.name)
    with file:
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            return _spool_stream(file, path.name)
    raise InputError(f"{path} is a device, not a file.")


def _nearest(path: Path) -> str:
    from difflib import get_close_matches

    try:
        others = [other.name for other in path.parent.iterdir()]
    except (OSError, ValueError):
        return ""
    nearest = [] if path.name in others else get_close_matches(path.name, others, n=1, cutoff=0.8)
    return f" Did you mean {path.with_name(nearest[0])}?" if nearest else ""


def _spool_stream(stream: IO[bytes], name: str) -> Stored:
    return spool(iter(partial(stream.read, PIECE), b""), name)
