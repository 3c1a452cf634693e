"""Brings the names, labels and verdicts of an earlier release's recipe up to date, given its table.

0.1.0 read other code pages as cp1252, and durations as ticks. Up to format 2, a verdict's digest covered
the row's cells as they were spelled and ordered, and the recipe did not name their columns.
"""

import hashlib
import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import chain, combinations, islice, permutations

import numpy as np

from farout.arrays import blocks
from farout.recipes.digests import places_of, rows_holding
from farout.recipes.verdicts import verdicts_on
from farout.spec import Spec, Verdict
from farout.table import Table
from farout.table.columns import fold_label, usable_names
from farout.table.shapes import Kind
from farout.table.source import Row

_MOST_CELLS = 500_000  # that are hashed in the search for the way that a table used to be laid out
_WHOLE = re.compile(r"-?\d+(\.0)?")
_TICK_UNIT = re.compile(r"(?<=\d) [mun]?s$")  # a duration has one in a digest, but had none as a label


def upgraded(table: Table, spec: Spec) -> Spec:
    spec = _respelled(table, spec)
    return replace(spec, verdicts=upgraded_verdicts(table, spec.verdicts))


def upgraded_verdicts(table: Table, verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
    """Each old verdict whose row is found is given again in today's form. The others stay as they are."""
    old, new = defaultdict(list), dict[Verdict, Verdict]()
    for verdict in verdicts:
        if not verdict.columns:
            old[verdict.column].append(verdict)
    for column, group in old.items():
        if places_of(table, [column]) != [None] and (rows := _find_rows(table, column, group)):
            made = verdicts_on(table, list(rows.values()), table.find(column), "keep")
            new |= {v: replace(own, action=v.action, text=v.text) for v, own in zip(rows, made, strict=True)}
    return tuple(new.get(verdict, verdict) for verdict in verdicts)


def _find_rows(table: Table, column: str, verdicts: Sequence[Verdict]) -> dict[Verdict, int]:
    """Try the layouts that the table may have had, until one gives some of the digests."""
    rows = rows_holding(table, column, [verdict.value for verdict in verdicts]).tolist()
    if not rows:
        return {}
    cells = [[cell.strip() for cell in row] for row in table.source.digest_cells(rows)]
    tries = max(_MOST_CELLS // sum(map(len, cells)), 1)
    for attempt, layout in enumerate(islice(_earlier_layouts(table, cells), tries)):
        copies = defaultdict(list)
        for row, own in zip(rows, layout, strict=True):
            copies[hashlib.sha256(json.dumps(own).encode()).hexdigest()[:24]].append(row)
        if matched := [verdict for verdict in verdicts if verdict.digest in copies]:
            return {
                verdict: found[verdict.copy - 1]
                for verdict in matched
                if len(found := copies[verdict.digest]) == verdict.copies
                and (not attempt or len(set(map(tuple, table.cells(found)))) == 1)
            }
    return {}


def _earlier_layouts(table: Table, rows: list[Row]) -> Iterator[list[Row]]:
    """The rows as they are; then with columns left out or moved, and with whole numbers spelled otherwise."""
    yield rows
    if encoding := table.options.encoding:  # a verdict given without it has the text as cp1252 reads it
        with suppress(LookupError):  # it may be a list of encodings to choose from
            yield [
                [c.encode(encoding, "replace").decode("cp1252", "replace").strip() for c in r] for r in rows
            ]
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]  # the files of a folder may differ in width
    whole = [place for place in range(width) if any(_WHOLE.fullmatch(row[place]) for row in rows)]
    retypings = [(), *combinations(whole, 1), *combinations(whole, 2)][: 2 * width]
    kinds = [max(Kind, key=lambda kind: len(table.survey.cells(c)[kind])) for c in range(len(table.names))]
    for order in _orders(width):
        # If columns of one kind trade places, as `from` and `to` may, the result could be another row.
        is_moved = len(order) == width and list(order) != sorted(order)
        if is_moved and width == len(kinds) and [kinds[place] for place in order] == kinds:
            continue
        for retyped in retypings:
            yield [[_retyped(row[c]) if c in retyped else row[c] for c in order] for row in rows]


def _orders(width: int) -> Iterator[Sequence[int]]:
    """Which of today's columns a table had, in its order. The smallest changes come first."""
    places = list(range(width))
    yield places
    for added in range(1, width):
        yield from (places[:start] + places[start + added :] for start in range(width - added, -1, -1))
    for place, earlier in permutations(places, 2):
        others = places[:place] + places[place + 1 :]
        yield [*others[:earlier], place, *others[earlier:]]
    yield places[::-1]
    yield from chain(combinations(places, max(width - 2, 1)), permutations(places))
    yield from permutations(places, width - 1)


def _retyped(cell: str) -> str:
    """A whole number as a column of doubles spells it, or the other way round."""
    if not _WHOLE.fullmatch(cell):
        return cell
    return cell.removesuffix(".0") if "." in cell else f"{cell}.0"


def _respelled(table: Table, spec: Spec) -> Spec:
    """The spec with today's spelling of whatever it knows by the old one."""
    if spec.profile:  # which 0.1.0 never wrote
        return spec
    pairs = zip(usable_names(table.source.digest_header()), table.names, strict=True)
    names = {old: new for old, new in pairs if old != new and old not in table.names}

    def name(old: str) -> str:
        return names.get(old, old)

    def group(old: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(own.get(label, label) for own, label in zip(labels, old, strict=True))

    by = tuple(map(name, spec.by))
    if spec.fences:  # in one pass with the numbers, which the replay needs next
        table.load({name(fence.column) for fence in spec.fences}.intersection(table.names), by)
    labels = [
        _labels(table, column, {fence.group[place] for fence in spec.fences})
        for place, column in enumerate(by if spec.fences else ())
    ]
    if not names and not any(labels):
        return spec
    return replace(
        spec,
        columns=tuple(map(name, spec.columns)),
        by=by,
        label=spec.label and name(spec.label),
        order=spec.order and name(spec.order),
        fences=tuple(
            replace(fence, column=name(fence.column), group=group(fence.group)) for fence in spec.fences
        ),
        verdicts=tuple(replace(verdict, column=name(verdict.column)) for verdict in spec.verdicts),
    )


def _labels(table: Table, column: str, stored: set[str]) -> dict[str, str]:
    """Today's spelling of the stored labels that the column seems to lack."""
    labels, place = table.labels(column), table.place(column)
    folded = list(map(fold_label, labels.names))
    known = set(map(fold_label, stored))
    unseen = [code for code, label in enumerate(folded) if label not in known]
    if not unseen or known.issubset(folded):
        return {}
    found = {}
    rows = np.zeros(len(folded), np.intp)  # one for each label
    for block in blocks(table.rows):
        rows[labels.codes[block]] = np.arange(block.start, block.stop)
    unseen.sort(key=rows.__getitem__)
    for code, old in zip(unseen, table.source.digest_cells(rows[unseen].tolist()), strict=True):
        # Nested values shift the old cells, so the label is sought in the whole row.
        if place < len(old) and folded[code] not in map(fold_label, old):
            found[fold_label(_TICK_UNIT.sub("", old[place]))] = labels.names[code]
    lost = known.difference(folded).intersection(found)
    return {label: found[fold_label(label)] for label in stored if fold_label(label) in lost}
