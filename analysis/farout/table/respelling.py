"""Names and labels as 0.1.0 spelled them in recipes: other code pages as cp1252, and durations as ticks."""

import re
from dataclasses import replace

import numpy as np

from farout.arrays import blocks
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import fold_label, usable_names

_TICK_UNIT = re.compile(r"(?<=\d) [mun]?s$")  # a duration has one in a digest, but had none as a label


def respelled(table: Table, spec: Spec) -> Spec:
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
        # A label that is still in its row was not respelled, wherever a nested value has moved it.
        if place < len(old) and folded[code] not in map(fold_label, old):
            found[fold_label(_TICK_UNIT.sub("", old[place]))] = labels.names[code]
    lost = known.difference(folded).intersection(found)
    return {label: found[fold_label(label)] for label in stored if fold_label(label) in lost}
