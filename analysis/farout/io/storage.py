"""The bytes of an input, for random access. What comes from a pipe is spooled first."""

import mmap
import os
import stat
import sys
import threading
import weakref
from collections.abc import Iterable, Iterator
from contextlib import nullcontext, suppress
from functools import partial
from pathlib import Path
from typing import IO

import pyarrow as pa

from farout.arrays import temporary_file
from farout.errors import InputError
from farout.work import advance

PIECE = 1 << 20
COMPRESSIONS = {".gz": "gzip", ".bz2": "bz2", ".zst": "zstd"}
_LONGEST_COMPLAINT = 120
# What lies in the folder of a table whose log, and not its files, says which rows are live.
_TABLE_FORMATS = {
    "_delta_log": "a Delta Lake",
    ".hoodie": "a Hudi",
    "metadata/*.metadata.json*": "an Iceberg",
}


class Stored:
    """An open file that any thread may read."""

    def __init__(self, file: IO[bytes], name: str, path: Path | None = None) -> None:
        self.file, self.name, self._path = file, name, path
        self.stamp = _stamp(file)
        self.size = self.stamp[0]
        self._lock = threading.Lock()
        self._data: pa.Buffer | None = None
        weakref.finalize(self, file.close)

    def __reduce__(self) -> tuple[object, ...]:
        return spool, (list(self.pieces()), self.name)

    def let_go(self) -> None:
        """Give up the descriptor. A file with a path is then opened for each read; any other is mapped."""
        if not self._path and not self.file.closed:
            self._data = mapped(self.file)
        self.file.close()

    def read(self, offset: int, length: int) -> bytes:
        if self._data is not None:
            return bytes(self._data[offset : offset + length].to_pybytes())
        try:
            closed = self._path if self.file.closed else None
            with self._lock, closed.open("rb") if closed else nullcontext(self.file) as file:
                file.seek(offset)
                data, stamp = file.read(length), _stamp(file)
        except OSError as error:
            raise InputError(f"Can't read {self.name}: {error.strerror}.") from error
        if stamp != self.stamp:
            raise changed(self.name)
        return data

    def pieces(self, stop: int | None = None) -> Iterator[bytes]:
        stop = self.size if stop is None else stop
        return (self.read(offset, min(PIECE, stop - offset)) for offset in range(0, stop, PIECE))


def _stamp(file: IO[bytes]) -> tuple[int, int]:
    status = os.fstat(file.fileno())
    return status.st_size, status.st_mtime_ns


def changed(name: str) -> InputError:
    return InputError(f"{name} changed while farout was reading it. Run again, or use a copy.")


def complaint(error: BaseException) -> str:
    """The start of a library's message, which may run to pages."""
    return str(error).partition("\n")[0][:_LONGEST_COMPLAINT]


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
        return Stored(file, path.name, path)
    with file:
        if stat.S_ISFIFO(mode) or stat.S_ISSOCK(mode):
            return _spool_stream(file, path.name)
    raise InputError(f"{path} is a device, not a file.")


def refuse_table_formats(files: Iterable[Path]) -> None:
    """Refuse the Parquet files of a Delta Lake, Hudi or Iceberg table, at any depth and through any link."""
    parquets = (file for file in files if file.suffix == ".parquet")
    parents = {(file.resolve() if file.is_symlink() else file).parent for file in parquets}
    for folder in {above for parent in map(Path.resolve, parents) for above in (parent, *parent.parents)}:
        for marker, kind in _TABLE_FORMATS.items():
            if any(folder.glob(marker)):
                raise InputError(
                    f"{folder.name} is {kind} table, whose files hold deleted rows too. "
                    "Export its rows as Parquet to another folder."
                )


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
