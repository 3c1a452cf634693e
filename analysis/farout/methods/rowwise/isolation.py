"""Isolation trees (Liu, Ting and Zhou, 2008), grown a level at a time for a whole stack.

scikit-learn's cost a millisecond each however few the rows, which thousands of groups can't afford.
A node's number runs through all the tables of its level, so node i has the children 2i and 2i + 1.
"""

import math

import numpy as np

from farout.arrays import Floats, Ints, blocks


def usual_path(rows: Ints) -> Floats:
    """The mean depth of a row in a tree that is grown to the end on this many."""
    many = np.maximum(rows, 2)
    depths: Floats = np.where(
        rows > 2, 2 * (np.log(many - 1) + np.euler_gamma - (many - 1) / many), rows == 2
    )
    return depths


class IsolationTree:
    def __init__(self, stack: Floats, random: np.random.Generator) -> None:
        tables, rows, columns = stack.shape
        values, starts = stack.ravel(), np.arange(tables * rows) * columns
        nodes, depths, counts = np.arange(tables).repeat(rows), np.zeros(tables), np.full(tables, rows)
        self.levels: list[tuple[Ints, Floats]] = []  # each node's column and cut
        unsettled = counts > 1
        for level in range(math.ceil(math.log2(rows))):
            order = random.permutation(columns)
            first = np.tile(random.integers(columns, size=1 << level), tables)
            column, low, high = order[first], np.zeros(len(first)), np.zeros(len(first))
            # A node takes the first column, in a random order, in which its rows differ.
            for attempt in range(columns):
                own = np.flatnonzero(unsettled[nodes])
                if not len(own):
                    break
                column = np.where(unsettled, order[(first + attempt) % columns], column)
                low, high = np.where(unsettled, np.inf, low), np.where(unsettled, -np.inf, high)
                owners = nodes[own]
                cells = values[starts[own] + column[owners]]
                np.minimum.at(low, owners, cells)
                np.maximum.at(high, owners, cells)
                unsettled &= low == high
            splits = low < high
            cut = np.where(splits, low + np.tile(random.random(1 << level), tables) * (high - low), np.inf)
            self.levels.append((column, cut))
            nodes = 2 * nodes + (values[starts + column[nodes]] > cut[nodes])
            depths, counts = (depths + splits).repeat(2), np.bincount(nodes, minlength=2 * len(cut))
            unsettled = splits.repeat(2) & (counts > 1)
        self.leaves = depths + usual_path(counts)

    def path_lengths(self, stack: Floats) -> Floats:
        tables, rows, columns = stack.shape
        values, lengths = stack.ravel(), np.empty(tables * rows)
        for block in blocks(len(lengths), 1 << 14):
            places = np.arange(block.start, block.stop)
            nodes, starts = places // rows, places * columns
            for column, cut in self.levels:
                nodes += nodes + (values.take(starts + column.take(nodes)) > cut.take(nodes))
            lengths[block] = self.leaves.take(nodes)
        return lengths.reshape(tables, rows)
