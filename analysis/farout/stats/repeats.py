"""Rows that are equal, and how many such pairs chance would give.

A row's cells are 64-bit keys, which are hashed together. Arrow's `group_by` is many times slower than
sorting the hashes, and needs every row in memory. Rows with equal hashes may still differ, so whoever
names a row as a repeat must compare its cells.

Columns depend on each other in unknown ways, so their chances of agreeing can't just be multiplied: the
estimate rests on different rows that agree in as many columns as possible.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from farout.arrays import Floats, Ints, blocks, scratch

Keys = NDArray[np.uint64]

_ODD = np.uint64(0x9E3779B97F4A7C15)
WORD = 8  # bytes that are hashed at a time
LONG_TEXT = 256  # bytes, from which it is quicker to hash each text by itself
NEVER = 1e-3  # the equal pairs to expect in a column that is evidently meant to be unique
KEY_EVIDENCE = 20  # a column is so if its rounding alone should have given this many times its repeats
MOST_DECIMALS = 9
RAREST = np.log(100)  # how much less likely to repeat than the average a row can be shown to be
FITTED = 500  # rows on which each column is fitted to the coarser ones
WHOLLY_NEW = 0.25  # the share of its variance that the fit must leave, for a column to count in full
RESTATED = 0.004  # a novelty under which it is left out


class Column(NamedTuple):
    """Of distinct rows."""

    keys: Keys
    numbers: Floats | None  # None for labels and text
    is_name: bool = False  # an identifier, or free text


def as_keys(values: NDArray[np.generic]) -> Keys:
    if values.dtype.kind == "f":  # one zero, and one NaN
        return np.where(np.isnan(values), np.nan, np.add(values, 0.0)).view(np.uint64)
    return values.astype(np.uint64, copy=False)


def mixed(hashes: Keys, keys: Keys) -> Keys:
    """The hashes with one more column in them."""
    hashes = hashes ^ keys
    hashes ^= hashes >> np.uint64(32)
    hashes *= _ODD
    hashes ^= hashes >> np.uint64(29)
    return hashes


def row_hashes(columns: Sequence[NDArray[np.generic]], rows: int) -> Keys:
    hashes = scratch(rows, np.uint64)
    for block in blocks(rows, 1 << 14):
        part = np.full(block.stop - block.start, _ODD)
        for column in columns:
            part = mixed(part, as_keys(column[block]))
        hashes[block] = part
    return hashes


def text_hashes(offsets: Ints, data: NDArray[np.uint8]) -> Keys:
    """A hash of each text, from the bytes of all. Arrow has no such function, and Python's is slower."""
    lengths = np.diff(offsets)
    padded = np.concatenate([np.zeros(WORD, np.uint8), data])
    word_ending_at = np.ndarray(len(data) + 1, "<u8", padded, strides=1)
    # The last word of a short text begins in the text before it, whose bits are shifted out.
    foreign_bits = (8 * (WORD - lengths.clip(0, WORD))).astype(np.uint64)
    hashes = mixed(lengths.astype(np.uint64) * _ODD, word_ending_at[offsets[1:]] >> foreign_bits)
    for end in range(WORD, min(int(lengths.max(initial=0)), LONG_TEXT), WORD):
        rows = slice(None) if lengths.min() > end else np.flatnonzero(lengths > end)
        hashes[rows] = mixed(hashes[rows], word_ending_at[offsets[:-1][rows] + end])
    for row in np.flatnonzero(lengths > LONG_TEXT).tolist():
        hashes[row] = hash(data[offsets[row] : offsets[row + 1]].tobytes()) % 2**64
    return hashes


def repeats(hashes: Keys, most: int) -> tuple[Ints, Ints] | None:
    """The rows whose hash an earlier one has, in order, and the first of each. None if over `most` do."""
    ordered = scratch(len(hashes), np.uint64)
    ordered[:] = hashes
    ordered.sort()
    found, amount = [np.empty(0, np.uint64)], 0
    for block in blocks(len(ordered) - 1):
        found.append(ordered[block][ordered[block] == ordered[block.start + 1 : block.stop + 1]])
        if (amount := amount + len(found[-1])) > most:
            return None
    repeated, rows = np.unique(np.concatenate(found)), [np.empty(0, np.intp)]
    for block in blocks(len(hashes) if amount else 0):
        places = repeated.searchsorted(hashes[block]).clip(None, len(repeated) - 1)
        rows.append(block.start + np.flatnonzero(repeated[places] == hashes[block]))
    alike = np.concatenate(rows)
    _, firsts, group = np.unique(hashes[alike], return_index=True, return_inverse=True)
    is_later = alike != alike[firsts[group]]
    return alike[is_later], alike[firsts[group]][is_later]


def by_chance(columns: Sequence[Column], rows: int, repeated: Sequence[Keys]) -> Floats:
    """For each repeated row, how many equal pairs chance would give in a table of such rows.

    `columns` hold a sample of the table's `rows` distinct rows, and `repeated` the same columns' keys.
    """
    size, amount = len(columns[0].keys), len(repeated[0])
    pairs, scale = size * (size - 1) / 2, (rows / size) ** 2
    agree = np.array([_agreement(column, pairs, scale, amount) for column in columns])
    order = [c for c in np.argsort(-agree, kind="stable").tolist() if agree[c] < 1]
    novelty = np.ones(len(columns))
    if numeric := {c: values for c in order if (values := columns[c].numbers) is not None}:
        novelty[list(numeric)] = _novelty(list(numeric.values()))
        novelty[agree == NEVER / scale / pairs] = 1  # a key may rise with the rest, and is one all the same
    order = [c for c in order if novelty[c] > RESTATED]
    if not order or (len(order) == 1 and not columns[order[0]].is_name):  # one value is not a record
        return np.full(amount, np.inf)
    keys, agree = [columns[c].keys for c in order], agree[order]
    expected = scale * max(_by_chain(keys, agree ** novelty[order], pairs), _by_near_repeats(keys, agree))
    # A row of common values, such as zeros and gaps, repeats more easily than the average row, and one of
    # rare values less. Common values go together more loosely than columns do, so they count for half.
    independence = np.log(expected / (pairs * scale)) / np.log(agree).sum()
    commonness = sum(
        np.log(_shares(columns[c].keys, repeated[c], usual) / usual)
        for c, usual in zip(order, agree.tolist(), strict=True)
    )
    chances: Floats = expected * np.exp(np.clip(independence * commonness / 2, -RAREST, 500))
    return chances


def _equal_pairs(keys: Keys) -> float:
    ordered = np.sort(keys)
    runs = np.diff(np.flatnonzero(ordered[1:] != ordered[:-1]), prepend=-1, append=len(keys) - 1)
    return float((runs * (runs - 1.0)).sum() / 2)


def _agreement(column: Column, pairs: float, scale: float, amount: int) -> float:
    """The chance that two rows agree in this column."""
    ties = _equal_pairs(column.keys)
    if column.numbers is None:
        return (ties or (NEVER / scale if column.is_name else 1)) / pairs
    by_rounding = _ties_by_rounding(column.numbers)
    is_key = not ties and by_rounding > KEY_EVIDENCE * max(amount / scale, 0.5)
    return min((NEVER / scale if is_key else ties or by_rounding) / pairs, 1)


def _ties_by_rounding(numbers: Floats) -> float:
    """The equal pairs to expect of values that lie as densely as these, on their grid."""
    values = np.unique(numbers[np.isfinite(numbers)])
    if len(values) < 3:
        return 1.0
    gaps = np.diff(values)
    step = 10.0**-MOST_DECIMALS
    for decimals in range(MOST_DECIMALS):
        ticks = np.minimum(gaps, 2.0**53) * 10.0**decimals
        if ticks.max() < 2**53 and np.allclose(ticks, ticks.round(), 0, 1e-3) and ticks.min() > 0.5:
            step = float(np.gcd.reduce(ticks.round().astype(np.int64))) / 10**decimals
            break
    middle = np.sort(gaps)[len(gaps) // 2]
    return len(values) / 2 * float(np.clip(step / middle, 1e-12, 1))


def _novelty(numbers: Sequence[Floats]) -> Floats:
    """How much each column says that those before it don't, from 0 for their sum or product, to 1."""
    matrix = np.column_stack([values[:: len(values) // FITTED + 1] for values in numbers])
    matrix = np.nan_to_num(matrix, posinf=0, neginf=0).clip(-1e100, 1e100)
    ranks = np.column_stack([np.sort(values).searchsorted(values) for values in matrix.T])
    logs = np.log(np.abs(matrix), out=np.zeros(matrix.shape), where=matrix != 0)
    unexplained = np.ones(len(numbers))
    for form in (matrix, logs, ranks):
        centred = form - form.mean(axis=0)
        left = np.zeros(len(numbers))  # columns past the number of rows can't be shown to be new
        left[: min(matrix.shape)] = np.diagonal(np.linalg.qr(centred, mode="r")) ** 2
        whole = (centred**2).sum(axis=0)
        unexplained = np.minimum(unexplained, np.divide(left, whole, out=np.ones(len(left)), where=whole > 0))
    return np.minimum(unexplained / WHOLLY_NEW, 1)


def _by_chain(keys: Sequence[Keys], agree: Floats, pairs: float) -> float:
    """Count the pairs that agree in ever more columns, the least varied first, for as long as some do."""
    hashes, left = np.zeros(len(keys[0]), np.uint64), []
    for column, chance in zip(keys, agree.tolist(), strict=True):
        if agreeing := _equal_pairs(further := mixed(hashes + _ODD, column)):
            hashes, pairs = further, agreeing
        else:
            left.append(chance)
    # The other columns may still say the same thing in a way that no fit shows, so each counts for less.
    return float(pairs * np.prod(np.sort(left) ** (1 / np.sqrt(np.arange(1, len(left) + 1)))))


def _by_near_repeats(keys: Sequence[Keys], agree: Floats) -> float:
    """Where rows differ in one column alone, others will happen to agree in that one too."""
    salted = [mixed(np.full(1, place + 1, np.uint64) * _ODD, column) for place, column in enumerate(keys)]
    total = np.sum(salted, axis=0, dtype=np.uint64)
    near = np.array([_equal_pairs(total - column) for column in salted])
    return float((near * agree / (1 - agree)).max())


def _shares(keys: Keys, own: Keys, usual: float) -> Floats:
    """The share of the other rows that have each of these values."""
    ordered = np.sort(keys)
    others = ordered.searchsorted(own, "right") - ordered.searchsorted(own, "left") - 1
    return np.where(others > 0, others / len(keys), min(usual, 1 / len(keys)))
