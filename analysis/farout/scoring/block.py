"""Rows to be scored: a whole table, or further rows of one whose sample has been fitted."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from farout.arrays import Floats
from farout.table import Table
from farout.table.columns import Labels, label_folding
from farout.table.groups import Groups


@dataclass(frozen=True)
class Block:
    """Labels and groups have the numbers that they have in the fitted rows. New ones come after those."""

    table: Table
    groups: Groups
    renumbered: Mapping[str, Labels] = field(default_factory=dict)

    def numbers(self, column: str) -> Floats:
        return self.table.numbers(column).values

    def labels(self, column: str) -> Labels:
        return self.renumbered.get(column) or self.table.labels(column)


class Sample:
    """How the fitted rows were read. It keeps none of them, only their labels."""

    def __init__(self, table: Table, groups: Groups) -> None:
        self.options, self._styles, self._by = table.options, table.styles, groups.by
        self._names = {name: table.labels(name).names for name in table.labelled}
        self._codes = {
            name: {self._fold(label): code for code, label in enumerate(labels)}
            for name, labels in self._names.items()
        }
        self._groups = [groups.labels(group) for group in range(groups.count)]
        self._places = {tuple(map(self._fold, own)): group for group, own in enumerate(self._groups)}

    def block(self, table: Table) -> Block:
        table.load_as(self._styles, labels=self._names)
        labels = {name: self._renumbered(name, table.labels(name)) for name in self._names}
        return Block(table, self._regrouped(Groups.of(table, self._by)), labels)

    def _fold(self, label: str) -> str:
        return label_folding(self.options)(label)

    def _renumbered(self, name: str, labels: Labels) -> Labels:
        known, names = self._codes[name], list(self._names[name])
        codes = np.array([known.get(self._fold(label), -1) for label in labels.names], np.int32)
        new = np.flatnonzero(codes < 0)
        codes[new] = len(names) + np.arange(len(new))
        return Labels(codes[labels.codes], names + [labels.names[code] for code in new.tolist()])

    def _regrouped(self, groups: Groups) -> Groups:
        if not groups.by:
            return groups
        own = [groups.labels(group) for group in range(groups.count)]
        codes = np.array([self._places.get(tuple(map(self._fold, labels)), -1) for labels in own], np.int32)
        new = np.flatnonzero(codes < 0)
        codes[new] = len(self._groups) + np.arange(len(new))
        every = self._groups + [own[group] for group in new.tolist()]
        members = [np.arange(len(every))] * len(groups.by)
        return Groups(groups.by, codes[groups.codes], len(every), list(zip(*every, strict=True)), members)
