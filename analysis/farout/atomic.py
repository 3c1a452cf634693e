"""Files that appear whole or not at all, and never in place of an input."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from farout.errors import InputError

Inputs = Iterable[str | Path | None]


def check_destination(path: str | Path, *, inputs: Inputs = (), force: bool = False) -> None:
    """Refuse a path that is an input, can't be written, or exists without `force`. "-" is stdout."""
    inputs = [source for source in inputs if source is not None]
    target = _status(path, sys.stdout)
    if target and stat.S_ISREG(target.st_mode):
        for source in inputs:
            if (status := _status(source, sys.stdin)) and os.path.samestat(status, target):
                raise InputError(f"{path} is the input, which farout never changes. Choose another name.")
    if str(path) == "-":
        return
    if target and stat.S_ISDIR(target.st_mode):
        raise InputError(f"{path} is a folder. Give a file name.")
    if target and stat.S_ISREG(target.st_mode) and not force:
        raise InputError(f"{path} already exists. Choose another name, or replace it with --force.")
    if not target and not os.path.isdir(folder := Path(path).parent):  # noqa: PTH112 (never raises)
        raise InputError(f"Can't write {path}: there is no folder {folder}.")


def _status(path: str | Path, dash: object) -> os.stat_result | None:
    with suppress(OSError, ValueError, AttributeError):
        return os.fstat(dash.fileno()) if str(path) == "-" else Path(path).stat()  # type: ignore[attr-defined]
    return None


@contextmanager
def atomic(path: str | Path, *, force: bool = False, inputs: Inputs = ()) -> Iterator[BinaryIO]:
    """A binary file that takes its place at `path` only if the block ends well."""
    check_destination(path, inputs=inputs, force=force)
    try:
        if str(path) == "-":
            sys.stdout.flush()
            yield sys.stdout.buffer
            sys.stdout.buffer.flush()
        elif Path(path).exists() and not Path(path).is_file():  # a pipe or a device can't be swapped in
            with Path(path).open("wb") as stream:
                yield stream
        else:
            with _swapped_in(Path(os.path.realpath(path)), force) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from error


@contextmanager
def _swapped_in(target: Path, force: bool) -> Iterator[BinaryIO]:
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with draft.open("xb") as file:
            if target.exists():  # a private file stays private
                draft.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
        check_destination(target, force=force)  # it may have appeared meanwhile
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
