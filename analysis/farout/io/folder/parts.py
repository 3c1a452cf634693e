"""The sources that a folder's files are read by: one for each file, or for a run of small ones."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain, islice
from typing import Any

from farout.errors import InputError, NoRows
from farout.io.delimited.parser import Contents
from farout.io.delimited.text_table import Delimited
from farout.io.folder.discovery import File
from farout.io.folder.joining import Joiner, joiner_for
from farout.io.json.json_table import JsonRecords
from farout.io.recognition import source_for
from farout.io.text import Text
from farout.spec import ReadOptions
from farout.table.source import Source
from farout.work import advance, watched

SMALL = 2 << 20  # bytes
MOST_JOINED = 256 << 20  # finding the files in a run takes memory for each of its rows


@dataclass
class Part:
    source: Source
    files: Sequence[File]
    counts: list[int] = field(default_factory=list)  # each file's rows; for a lone file, known after a pass
    places: list[int] = field(default_factory=list)  # where the source has the table's columns
    commas: set[int] = field(default_factory=set)  # the table's columns whose decimal commas become points

    def like_first(self, file: File, rows: int, options: ReadOptions) -> Source | None:
        """A file that starts with this part's header and has so many rows, read by the same layout."""
        if type(whole := self.source) is not Delimited:
            return None
        (stored, suffix), start = file.unpacked(), whole.layout.start
        if stored.read(0, start) != whole.text.stored.read(0, start):
            return None
        layout = whole.layout._replace(stop=stored.size)
        text = Text(stored, whole.text.encoding, [])
        source = Delimited(text, suffix, replace(options, footer_rows=0), [], layout)
        if self._is_plain:  # then no pass is needed to know what it holds
            source.chunks, source.first_rows = [Contents(start, stored.size - start, rows, {})], [0, rows]
        return _let_go(source)

    @cached_property
    def _is_plain(self) -> bool:
        chunks = self.source.chunks if isinstance(self.source, Delimited) else []
        return all(chunk.is_even and not chunk.non_rows for chunk in chunks)


def open_parts(files: Sequence[File], options: ReadOptions) -> Iterator[Part]:
    """The parts, in the order of the files. A file with no rows may belong to no part."""
    place = 0
    while place < len(files):
        advance("Opening", place / len(files))
        first, run = opened(files[place], options), list[File]()
        joiner = joiner_for(first, options) if first else None
        if joiner and (joined := _joined(joiner, files, place, run)):
            yield Part(joined[0], run, joined[1])
        else:
            run = run or [files[place]]
            sources = chain([first], (opened(file, options) for file in run[1:]))
            yield from (Part(source, [file]) for file, source in zip(run, sources, strict=True) if source)
        place += len(run)


def opened(file: File, options: ReadOptions) -> Source | None:
    """A file as a source, or None if it is an empty export."""
    with suppress(NoRows), watched(None):
        source = _let_go(source_for(*file.unpacked(), options))
        return source if source.header else None
    return None


def _let_go(source: Source) -> Source:
    """Close the descriptor, since a folder may have more files than can be open at once."""
    if isinstance(source, Delimited | JsonRecords):
        source.text.stored.let_go()
    return source


def _joined(
    joiner: Joiner, files: Sequence[File], start: int, run: list[File]
) -> tuple[Source, list[int]] | None:
    """The files from `start` on, for as long as they fit. `run` gets those that were tried together."""

    def pieces() -> Iterator[Any]:
        room = MOST_JOINED
        for place in range(start, len(files)):
            advance("Opening", place / len(files))
            if files[place].size > SMALL or (stored := files[place].unpacked()[0]).size > min(SMALL, room):
                return
            if (piece := joiner.piece(stored.read(0, stored.size))) is None:
                return
            run.append(files[place])
            room -= stored.size
            yield piece

    rest = pieces()
    if len(first_two := list(islice(rest, 2))) < 2:
        return None
    with suppress(InputError):  # each file is then read alone, so that the error names the faulty one
        return joiner.joined(chain(first_two, rest))
    return None
