"""Compressed files, and zip archives that hold one table."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO

import pyarrow as pa

from farout.errors import InputError
from farout.io.storage import PIECE, Stored, spool

# Tables shrink to about a tenth, so a file past both of these limits is made to fill the disk.
MAX_UNPACKED = 1 << 30
MAX_RATIO = 500
_MAGIC = {"gzip": rb"\x1f\x8b\x08", "zstd": rb"\x28\xb5\x2f\xfd", "bz2": rb"BZh[1-9]1AY"}
_NO_TABLE = r"(?i)__MACOSX/.*|.*/|(.*/)?(\.|readme|licen[cs]e)[^/]*|.*\.(md|pdf|html?|png|jpg)"


def unpacked(stored: Stored) -> tuple[Stored, str]:
    """The content, and the name whose extension hints at its format."""
    start, name = stored.read(0, 8), stored.name
    if start.startswith(b"PK\3\4"):
        stored, name = _unzipped(stored)
        start = stored.read(0, 8)
    if start.startswith(b"\xfd7zXZ\0"):
        import lzma

        return _spooled(stored, "xz", partial(lzma.LZMAFile, stored.file)), re.sub(r"(?i)\.xz$", "", name)
    for kind, magic in _MAGIC.items():
        if re.match(magic, start):
            return _spooled(stored, kind, partial(pa.CompressedInputStream, stored.file, kind)), name
    return stored, name


def _unzipped(stored: Stored) -> tuple[Stored, str]:
    """The one table of a zip. A workbook, or whatever else, is left as it is for the workbook reader."""
    import zipfile

    try:
        archive = zipfile.ZipFile(stored.file)
    except (zipfile.BadZipFile, OSError, ValueError, NotImplementedError):
        return stored, stored.name
    tables = [part for part in archive.infolist() if not re.fullmatch(_NO_TABLE, part.filename)]
    if len(tables) != 1:
        return stored, stored.name
    if tables[0].flag_bits & 1:
        raise InputError(f"{stored.name} has a password. Unzip it first.")
    return _spooled(stored, "zip", partial(archive.open, tables[0])), tables[0].filename


def _spooled(stored: Stored, kind: str, opened: Callable[[], IO[bytes]]) -> Stored:
    def pieces() -> Iterator[bytes]:
        stored.file.seek(0)
        room = max(MAX_UNPACKED, MAX_RATIO * stored.size)
        try:
            with opened() as stream:
                while room >= 0 and (piece := stream.read(PIECE)):
                    room -= len(piece)
                    yield piece
        except Exception as error:  # each library has errors of its own
            raise InputError(
                f"{stored.name} is cut off or damaged: its {kind} data can't be unpacked."
            ) from error
        if room < 0:
            limit = f"{MAX_UNPACKED >> 30} GB and {MAX_RATIO} times its size"
            raise InputError(f"{stored.name} unpacks past the limit of {limit}. Unpack it first.")

    return spool(pieces(), stored.name)
