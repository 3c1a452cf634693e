"""Files that appear whole or not at all, never in place of an input, and no more open than it."""

import os
import stat
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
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
    inputs = list(inputs)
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
            with _swapped_in(Path(os.path.realpath(path)), force, inputs) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from error


@contextmanager
def _swapped_in(target: Path, force: bool, inputs: Inputs) -> Iterator[BinaryIO]:
    mode = _mode(target, inputs)
    draft = target.with_name(f".{target.name[:40]}.{os.urandom(4).hex()}.part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if target.exists():  # its own mode counts, not the umask
                draft.chmod(mode)
            yield file
        check_destination(target, force=force)  # it may have appeared meanwhile
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _mode(target: Path, inputs: Inputs) -> int:
    """The mode of the file that is replaced, or of a new one, closed to whoever can't read an input."""
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o666
    for source in inputs:
        status = _status(source or "-", sys.stdin)
        if status and stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IROTH:
            is_shared = status.st_mode & stat.S_IRGRP and status.st_gid == _group_of_new_file(target.parent)
            mode &= 0o770 if is_shared else 0o700
    return mode


def _group_of_new_file(folder: Path) -> int:
    status = folder.stat()
    return status.st_gid if status.st_mode & stat.S_ISGID or sys.platform != "linux" else os.getegid()
