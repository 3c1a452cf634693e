"""A cleaned folder, split into what each of its files becomes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from farout.arrays import Ints
from farout.errors import InputError
from farout.io.cleaned import Cleaned, New
from farout.io.delimited.text_table import Delimited
from farout.io.folder.concatenation import Folder
from farout.io.folder.discovery import File
from farout.io.folder.matching import places_in, with_other_marks
from farout.io.folder.parts import Part, opened
from farout.messages import Option
from farout.spec import ReadOptions
from farout.table import Table
from farout.table.numerals import NO_ROWS
from farout.table.source import Source
from farout.work import advance


@dataclass(frozen=True, kw_only=True)
class _CleanedFile(Cleaned):
    whole: Cleaned
    part: Part
    columns: dict[int, int]  # for each column of the file, its place in the table

    def text(self, column: int, new: New, old: str) -> str:
        """A changed cell takes the style of the whole column, since a small file may show little of it."""
        if (column := self.columns[column]) in self.part.commas:
            return with_other_marks(self.whole.text(column, new, with_other_marks(old)))
        return self.whole.text(column, new, old)


def cleaned_files(cleaned: Cleaned) -> Iterator[tuple[File, Cleaned | None]]:
    """Each file with its share of the changes, or with None if it is to be copied as it is."""
    folder = cleaned.table.source
    assert isinstance(folder, Folder)
    if len(partitions := cleaned.edits.columns[cleaned.edits.columns >= folder.stored_columns]):
        raise InputError(
            f"{folder.header[partitions[0]]} is in the folders' names, where a cell can't be changed. "
            "Write one table, or name the other columns with ",
            Option("columns"),
            ".",
        )
    options, files = cleaned.table.options, ((part, file) for part in folder.parts for file in part.files)
    for number, (part, file) in enumerate(files):
        advance("Writing", number / len(folder.files))
        rows = slice(*folder.first_rows[number : number + 2])
        kept = cleaned.kept(rows)
        is_changed = cleaned.added or len(cleaned.edits_in(rows).rows) or not (kept is None or kept.all())
        # A workbook is written anew even with no change, so that all of a folder's come out alike.
        if not is_changed and not part.source.sheet:
            yield file, None
            continue
        source = _alone(part, file, rows.stop - rows.start, options)
        yield file, None if source is None else _share(cleaned, rows, part, file, source)
    listed, nothing = set(folder.files), slice(0, 0)
    for file in (file for file in folder.listing.files if file not in listed):  # those with no rows
        sources = ((p, p.like_first(file, 0, options)) for p in folder.parts if cleaned.added and file.size)
        yield file, next((_share(cleaned, nothing, p, file, own) for p, own in sources if own), None)


def _alone(part: Part, file: File, rows: int, options: ReadOptions) -> Source | None:
    """One of a part's files, ready to be copied. None if it has no rows, nor a header that could be read."""
    if not part.files[1:]:
        return part.source
    source = part.like_first(file, rows, options) or opened(file, options)
    if isinstance(source, Delimited) and source.chunks:  # its copier checks the rows itself
        return source
    if rows != (sum(source.scan({}, lambda batch: batch.rows)) if source else 0):
        raise InputError(f"The rows of {file.name} are not where they were read, so nothing is written.")
    return source


def _share(cleaned: Cleaned, rows: slice, part: Part, file: File, source: Source) -> Cleaned:
    table = Table(lambda: source, file.name, file.path, replace(cleaned.table.options, missing=()))
    places, edits, explain = places_in(source, part), cleaned.edits_in(rows), cleaned.explain
    edits = edits._replace(rows=edits.rows - rows.start, columns=np.array(places)[edits.columns])

    def explained(own: slice) -> list[list[Any]]:
        start, stop, _ = own.indices(rows.stop - rows.start)
        return explain(slice(rows.start + start, rows.start + stop)) if explain else []

    def blamed() -> tuple[Ints, Ints]:
        found, columns = cleaned.blamed() if cleaned.blamed else (NO_ROWS, NO_ROWS)
        inside = (rows.start <= found) & (found < rows.stop) & (columns < len(places))
        return found[inside] - rows.start, np.array(places)[columns[inside]]

    return _CleanedFile(
        table,
        cleaned.action,
        cleaned.flagged[rows],
        edits.where(np.lexsort((edits.columns, edits.rows))),
        cleaned.added,
        explain=explained if explain else None,
        blamed=blamed if cleaned.blamed else None,
        decimal="," if part.commas else cleaned.decimal,
        remaining=None if cleaned.remaining is None else cleaned.remaining[rows],
        whole=cleaned,
        part=part,
        columns={place: column for column, place in enumerate(places)},
    )
