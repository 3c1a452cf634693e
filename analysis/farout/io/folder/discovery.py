"""Which files some paths, patterns and folders stand for, and in what order."""

import glob
import os
import re
import stat
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

from farout.errors import InputError
from farout.io.recognition import TABLE_SUFFIXES, WILD, suffix_of
from farout.io.storage import Stored, changed, open_stored, refuse_table_formats, spool
from farout.io.unpacking import unpacked
from farout.wording import count, listing

_HIDDEN = re.compile(r"\.|~\$|_[^=]*$|(Thumbs\.db|desktop\.ini)$")  # _SUCCESS, but not the partition _day=1
_TABLE = re.compile(rf"(?i)(?!readme|licen[cs]e)(?:[^.]*|.*\.(?:{TABLE_SUFFIXES}))")
_NO_VALUE = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    path: Path
    name: str  # its place under the root, with / between the folders
    size: int
    modified: int
    content: bytes | None = None  # set by unpickling, since the file may not be there then

    def __reduce__(self) -> tuple[object, ...]:
        return File, (self.path, self.name, self.size, self.modified, b"".join(self.stored().pieces()))

    def stored(self) -> Stored:
        if self.content is not None:
            return spool([self.content], self.name)
        stored = open_stored(self.path)
        if stored.stamp != (self.size, self.modified):
            raise changed(self.name)
        stored.name = self.name
        return stored

    def unpacked(self) -> tuple[Stored, str]:
        """The content, and the extension that hints at its format."""
        stored, inner_name = unpacked(self.stored())
        return stored, suffix_of(Path(inner_name))

    @property
    def partitions(self) -> dict[str, str]:
        """What Hive's folder names, such as year=2024, say of its rows."""
        pairs = (folder.split("=", 1) for folder in self.name.split("/")[:-1] if "=" in folder[1:])
        return {unquote(key): "" if value == _NO_VALUE else unquote(value) for key, value in pairs}


@dataclass(frozen=True)
class Listing:
    name: str
    root: Path
    files: Sequence[File]
    folders: Sequence[Path]  # those that were read whole
    notes: Sequence[str]

    @property
    def paths(self) -> list[Path]:
        return [*self.folders, *(file.path for file in self.files)]


def list_files(given: Sequence[str]) -> Listing:
    search = _Search()
    # A shell lists day10 before day2. Any other order is the user's own.
    is_sorted = any(list(given) == sorted(given, key=key) for key in (str, _as_collated))
    for word in sorted(given, key=_natural) if is_sorted else given:
        search.add(word)
    refuse_table_formats(path for path, _ in search.found)
    root = Path(os.path.commonpath(search.roots))
    files, repeats = {}, []
    for path, status in search.found:
        name = str(path).removeprefix(str(root)).replace(os.sep, "/").lstrip("/")
        if (identity := (status.st_dev, status.st_ino or path)) in files:
            repeats.append(name)
        else:
            files[identity] = File(path, name, status.st_size, status.st_mtime_ns)
    notes = [
        f"Passed over {count(len(names), 'file')} {why}: {listing(names, 3)}"
        for names, why in ((search.others, "not named like a table"), (repeats, "read already"))
        if names
    ]
    if not files:
        raise InputError(". ".join([f"There is no table in {listing(given)}", *notes]) + ".")
    place = root.name if given[1:] or search.folders[:1] == [root] else given[0]
    return Listing(
        f"{place} ({count(len(files), 'file')})", root, list(files.values()), search.folders, notes
    )


def _natural(text: str) -> tuple[list[list[str | int]], str]:
    pieces = [re.split(r"([0-9]{1,30})", part) for part in re.split(r"[/\\]", text.casefold())]
    return [[int(piece) if n % 2 else piece for n, piece in enumerate(part)] for part in pieces], text


def _as_collated(text: str) -> str:
    return re.sub(r"[\W_]", "", text).casefold()


class _Search:
    def __init__(self) -> None:
        self.found: list[tuple[Path, os.stat_result]] = []
        self.roots: list[Path] = []
        self.folders: list[Path] = []
        self.others: list[str] = []
        self._entered: set[str] = set()

    def add(self, word: str) -> None:
        if not word:
            raise InputError("One of the inputs has an empty name.")
        if word == "-" or "://" in word:
            raise InputError("Standard input and a database are each read alone. Give only files together.")
        path = Path(os.path.abspath(word))  # noqa: PTH100 (a link keeps its own name)
        try:
            if path.exists() or not WILD.search(word):
                self.roots.append(path if path.is_dir() else path.parent)
                self._take(path)
            else:
                for match in self._matches(word):
                    self._take(match)
        except OSError as error:
            raise InputError(f"Can't read {error.filename}: {error.strerror}.") from error

    def _matches(self, pattern: str) -> Iterator[Path]:
        parts = Path(pattern).parts
        fixed = next(place for place, part in enumerate(parts) if WILD.search(part))
        self.roots.append(root := Path(os.path.abspath(Path(*parts[:fixed]))))  # noqa: PTH100
        matches = glob.glob(str(Path(*parts[fixed:])), root_dir=root, recursive=True)  # noqa: PTH207
        if not matches:
            raise InputError(f"No file matches {pattern}.")
        is_hidden_meant = any(part[0] in "._" for part in parts[fixed:])
        for match in sorted(matches, key=_natural):
            is_hidden = not is_hidden_meant and any(map(_HIDDEN.match, Path(match).parts))
            if not is_hidden and not (parts[-1] == "**" and (root / match).is_dir()):
                yield root / match

    def _take(self, path: Path) -> None:
        if path.is_dir():
            self._enter(path)
        elif stat.S_ISREG((status := path.stat()).st_mode):
            self.found.append((path, status))
        else:
            raise InputError(f"{path} is a pipe or a device, which is read alone. Give only files together.")

    def _enter(self, folder: Path) -> None:
        if (real := os.path.realpath(folder)) in self._entered:  # links may lead in a circle
            return
        self._entered.add(real)
        self.folders.append(folder)
        for path in sorted(folder.iterdir(), key=lambda path: _natural(path.name)):
            if _HIDDEN.match(path.name):
                if path.name[0] == "_" and path.suffix and _TABLE.fullmatch(path.name):
                    self.others.append(path.name)
            elif _TABLE.fullmatch(path.name) or path.is_dir():
                self._take(path)
            else:
                self.others.append(path.name)
