"""Files that appear whole or not at all, never in place of an input, and no more open than it."""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import IO, BinaryIO

from farout.errors import InputError
from farout.messages import Option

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
    _check_outside(path, inputs)
    if target and stat.S_ISDIR(target.st_mode):
        raise InputError(f"{path} is a folder. Give a file name.")
    if target and stat.S_ISREG(target.st_mode) and not force:
        raise _exists(path)
    if not target and not os.path.isdir(folder := Path(path).parent):  # noqa: PTH112 (never raises)
        raise InputError(f"Can't write {path}: there is no folder {folder}.")


def _check_outside(path: str | Path, inputs: Inputs) -> None:
    """What is written into an input folder would be read as a part of it the next time."""
    above = [status for folder in Path(os.path.realpath(path)).parents if (status := _status(folder))]
    for source in filter(None, inputs):
        if (status := _status(source)) and any(os.path.samestat(status, own) for own in above):
            raise InputError(f"{path} is inside {source}, which farout never changes. Choose another place.")


def check_folder(path: str | Path, *, inputs: Inputs = (), force: bool = False) -> None:
    """Refuse a folder that holds an input or lies in one, or that has files in it without `force`."""
    inputs, target = list(inputs), Path(os.path.realpath(path))
    _check_outside(path, inputs)
    if not target.exists():
        if not target.parent.is_dir():
            raise InputError(f"Can't write {path}: there is no folder {Path(path).parent}.")
        return
    if not target.is_dir():
        raise InputError(f"{path} is a file, not a folder. Choose another name.")
    for source in map(Path, filter(None, inputs)):
        for real in (os.path.realpath(source), os.path.realpath(source.parent)):  # a link counts too
            if any(map(target.samefile, filter(Path.exists, [Path(real), *Path(real).parents]))):
                raise InputError(
                    f"{path} holds the input, which farout never changes. Choose another folder."
                )
    if not force and any(target.iterdir()):
        raise _exists(path)


def _exists(path: str | Path) -> InputError:
    return InputError(
        f"{path} already exists. Choose another name, or replace it with ", Option("force"), "."
    )


def _status(path: str | Path, dash: IO[str] | None = None) -> os.stat_result | None:
    """The status of a path, or for "-" of the stream `dash`; None if it has none."""
    with suppress(OSError, ValueError, AttributeError):
        return os.fstat(dash.fileno()) if dash and str(path) == "-" else Path(path).stat()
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
def atomic_folder(
    path: str | Path, names: Collection[str], *, force: bool = False, inputs: Inputs = ()
) -> Iterator[Callable[[str], BinaryIO]]:
    """Yields a function that creates these files, in a folder that appears only if the block ends well."""
    inputs, target = list(inputs), Path(os.path.realpath(path))
    draft, old = (_beside(target, ending) for ending in ("part", "old"))

    def check() -> None:
        check_folder(path, inputs=inputs, force=force)
        there = (file for file in target.rglob("*") if file.is_symlink() or not file.is_dir())
        if others := sorted({file.relative_to(target).as_posix() for file in there}.difference(names)):
            raise InputError(
                f"{path} has other files, such as {others[0]}, that would be lost. Choose another."
            )

    def create(name: str) -> BinaryIO:
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        return open(draft / name, "xb", opener=partial(os.open, mode=mode & 0o666))

    try:
        check()
        mode = _mode(target, inputs, 0o777)
        draft.mkdir(mode)
        if target.exists():
            draft.chmod(mode)
        yield create
        check()
        if target.exists():
            target.rename(old)
        draft.rename(target)
    except OSError as error:
        raise InputError(f"Can't write {path}: {error.strerror or error}.") from error
    finally:
        if old.exists() and not target.exists():
            old.rename(target)
        for leftover in (draft, old):
            shutil.rmtree(leftover, ignore_errors=True)


def _beside(target: Path, ending: str) -> Path:
    return target.parent / f".{target.name[:40]}.{os.urandom(4).hex()}.{ending}"


@contextmanager
def _swapped_in(target: Path, force: bool, inputs: Inputs) -> Iterator[BinaryIO]:
    mode = _mode(target, inputs)
    draft = _beside(target, "part")
    try:
        with open(draft, "xb", opener=partial(os.open, mode=mode)) as file:
            if target.exists():  # its own mode counts, not the umask
                draft.chmod(mode)
            yield file
        check_destination(target, force=force)  # it may have appeared meanwhile
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _mode(target: Path, inputs: Inputs, usual: int = 0o666) -> int:
    """The mode of the file that is replaced, or of a new one, closed to whoever can't read an input."""
    mode = stat.S_IMODE(target.stat().st_mode) if target.exists() else usual
    for source in inputs:
        status = _status(source or "-", sys.stdin)
        if not status or not (stat.S_ISREG(status.st_mode) or stat.S_ISDIR(status.st_mode)):
            continue
        # A closed folder hides the input too, unless the target lies in it as well.
        above = Path(os.path.realpath(source)).parents if source and str(source) != "-" else ()
        folders = (_status(folder) for folder in above if folder not in target.parents)
        for step in filter(None, [status, *folders]):
            others = stat.S_IXOTH if stat.S_ISDIR(step.st_mode) else stat.S_IROTH
            if not step.st_mode & others:
                is_shared = step.st_mode & (others << 3) and step.st_gid == _group_of_new_file(target.parent)
                mode &= 0o770 if is_shared else 0o700
    return mode


def _group_of_new_file(folder: Path) -> int:
    status = folder.stat()
    return status.st_gid if status.st_mode & stat.S_ISGID or sys.platform != "linux" else os.getegid()
