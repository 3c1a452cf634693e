"""A value that the column determining it contradicts, as a county's name determines its code.

This is an approximate functional dependency: rows that agree in one column nearly always agree in another.
"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Bools, Floats, Ints, blocks, no_rows
from farout.findings import Finding
from farout.scan.cells import texts
from farout.scan.check import Check, Finder
from farout.scan.scan import THRESHOLD, Scan
from farout.scoring.suspects import Suspects
from farout.table import Table
from farout.table.buffers import factorized
from farout.wording import count

PAIRS, FEWEST_PAIRS = 1000, 20  # of rows that agree in a column, in which the other columns are compared
MOST_BROKEN = 0.1  # of the rows
OF_CHANCE = 0.2  # of the disagreement between unrelated rows: the most that a dependency may leave
DETERMINANTS = 3  # that are followed up for each column
EVIDENT = 3.0  # the strictness at which a break is flagged, if three other rows of its level agree
EXCEPTION = 2.5  # how steeply the strictness falls with the levels that have two true values
BY_MEASUREMENT = 1.5  # is taken off the strictness, as two measurements may be equal by chance
REPEATED = 1.5  # how steeply a break's score falls with the rows that break it in the same way
VARIED = 5  # values. A dependent with fewer often agrees by chance
CERTAIN = 5  # rows that agree, from which their value is suggested
STANDARD_ERRORS = 3
RARE = 0.05  # of its level's majority: a value that has more rows, and more than one, is a second true one
WIDEST = 100  # columns


class Dependency(NamedTuple):
    determinant: str
    dependent: str
    levels: Floats  # the determinant's values that have a clear majority, in order
    usual: Floats  # the dependent's value in that majority
    support: Ints  # its rows
    examples: Ints  # one of those rows
    is_overfull: Bools  # whether the level has more rows than most have, as one that gained a stray does
    strictness: float  # the log of the rows that obey, for each that does not
    is_obeyed: bool  # by all the fitted rows
    is_exact: bool  # whether no level has two true values

    def breaks(self, scan: Scan) -> Ints:
        found = []
        for block in blocks(scan.table.rows):
            values, codes = factorized(scan.values(self.determinant, block))
            level = self.level_of(values)
            usual = np.where(self.levels[level] == values, self.usual[level], np.nan)[codes]
            dependent = scan.values(self.dependent, block)
            found.append(block.start + np.flatnonzero((dependent < usual) | (dependent > usual)))
        return np.concatenate(found)

    def level_of(self, values: Floats) -> Ints:
        return self.levels.searchsorted(values).clip(max=len(self.levels) - 1)


def fit(scan: Scan) -> Finder:
    found = (dependency_of(scan, *pair) for pair in likely_pairs(scan))
    return partial(_find, scan.table, list(filter(None, found)))


def likely_pairs(scan: Scan) -> Iterator[tuple[str, str]]:
    """Each determinant and dependent that a sample suggests."""
    names = sorted(scan.comparable[:WIDEST])
    sample = np.array([scan.values(name, scan.sample) for name in names])
    offers = defaultdict(list)
    for place, line in enumerate(sample):
        earlier, later = alike_pairs(line)
        if len(earlier) < FEWEST_PAIRS:
            continue
        firsts, seconds = sample[:, earlier], sample[:, later]
        within, by_chance = (
            _disagreement(firsts, seconds),
            _disagreement(firsts, np.roll(seconds, len(earlier) // 2, axis=1)),
        )
        known = np.count_nonzero(~np.isnan(firsts) & ~np.isnan(seconds), axis=1)
        is_likely = (within <= np.minimum(2 * MOST_BROKEN, OF_CHANCE * by_chance)) & (
            by_chance * known >= FEWEST_PAIRS / 2
        )
        for other in np.flatnonzero(is_likely).tolist():
            if other != place:
                offers[names[other]].append(((within[other] * known[other] + 1) / known[other], names[place]))
    for dependent, own in offers.items():
        yield from ((determinant, dependent) for _, determinant in sorted(own)[:DETERMINANTS])


def alike_pairs(values: Floats) -> tuple[Ints, Ints]:
    """Pairs of places that have equal values, in order of value."""
    order = np.argsort(values)
    follows = np.flatnonzero(values[order[1:]] == values[order[:-1]])
    follows = follows[:: len(follows) // PAIRS + 1]
    return order[follows], order[follows + 1]


def _disagreement(firsts: Floats, seconds: Floats) -> Floats:
    known = ~np.isnan(firsts) & ~np.isnan(seconds)
    share: Floats = np.count_nonzero(known & (firsts != seconds), axis=1) / np.maximum(known.sum(axis=1), 1)
    return share


def dependency_of(scan: Scan, determinant: str, dependent: str) -> Dependency | None:
    pairs, rows, examples = _count_pairs(scan, determinant, dependent)
    order = np.lexsort((-rows, pairs.real))
    pairs, rows, examples = pairs[order], rows[order], examples[order]
    is_usual = np.diff(pairs.real, prepend=np.nan) != 0
    starts = np.flatnonzero(is_usual)
    sizes, support = np.add.reduceat(rows, starts), rows[starts]
    witnessed, others = sizes[sizes > 1].sum(), rows[~is_usual]
    # Errors fall in every level alike. A second value with far more rows than that gives is a true one.
    strays = sizes - support
    expected = sizes * (others.sum() - strays) / np.maximum(witnessed - sizes, 1)
    most = np.maximum(np.maximum(RARE * support, 1), expected + STANDARD_ERRORS * np.sqrt(expected))
    is_clear = (support >= 2) & (np.maximum.reduceat(rows * ~is_usual, starts) <= most)
    is_clear &= support >= 2 * (sizes - support)
    if not is_clear.any() or others.sum() > MOST_BROKEN * witnessed:
        return None
    # Levels with a second value of their own show that the dependency has true exceptions.
    exceptions = np.count_nonzero((sizes > support) & ~is_clear)
    strictness = math.log(witnessed / (1 + others.sum())) - EXCEPTION * math.log1p(exceptions)
    strictness -= BY_MEASUREMENT * (determinant in scan.measures and determinant not in scan.columns.periods)
    strictness += math.log(min(len(np.unique(pairs.imag[starts])) / VARIED, 1))
    kept, is_overfull = starts[is_clear], (sizes > np.median(sizes))[is_clear]
    levels = pairs.real[kept], pairs.imag[kept], rows[kept], examples[kept], is_overfull
    return Dependency(determinant, dependent, *levels, strictness, not strays[is_clear].any(), not exceptions)


def _count_pairs(scan: Scan, first: str, second: str) -> tuple[np.ndarray, Ints, Ints]:
    """Each pair of values that occurs, as a complex number; its number of rows; and the first of them."""
    parts = []
    for block in blocks(scan.table.rows):
        (firsts, first_codes), (seconds, second_codes) = (
            factorized(scan.values(name, block)) for name in (first, second)
        )
        keys, codes = factorized(first_codes.astype(np.int64) * len(seconds) + second_codes)
        pairs, examples = firsts[keys // len(seconds)].astype(complex), np.empty(len(keys), np.intp)
        pairs.imag, examples[codes[::-1]] = (
            seconds[keys % len(seconds)],
            np.arange(block.start, block.stop)[::-1],
        )
        known = np.isfinite(pairs)
        parts.append((pairs[known], np.bincount(codes)[known], examples[known]))
    pairs, rows, examples = map(np.concatenate, zip(*parts, strict=True))
    distinct, firsts, places = np.unique(pairs, return_index=True, return_inverse=True)
    return distinct, np.bincount(places, rows).astype(int), examples[firsts]


class Breaks(NamedTuple):
    dependency: Dependency
    rows: Ints
    levels: Ints
    scores: Floats


def _find(fitted: Table, dependencies: Sequence[Dependency], scan: Scan) -> Iterator[Suspects]:
    found = []
    for dependency in (own for own in dependencies if scan.by_row or not own.is_obeyed):
        rows = dependency.breaks(scan)
        levels = dependency.level_of(scan.values(dependency.determinant, rows))
        scores = (
            THRESHOLD
            - EVIDENT
            + dependency.strictness
            + np.log(np.minimum(dependency.support[levels], 8) / 3)
        )
        # Errors scatter. Rows that share a level, and a value that is right elsewhere, are a true exception.
        values = scan.values(dependency.dependent, rows)
        _, pair, alike = np.unique([levels, values], axis=1, return_inverse=True, return_counts=True)
        scores -= REPEATED * np.log(alike[pair]) * np.isin(values, dependency.usual)
        kept = scores > THRESHOLD
        found.append(Breaks(dependency, rows[kept], levels[kept], scores[kept]))
    for breaks, column, own, is_outvoted in _blamed(found):
        dependency, levels = breaks.dependency, breaks.levels[own]
        is_sure = _is_sure(scan, dependency, breaks.rows[own], levels, is_outvoted)
        describe = partial(_describe, fitted, scan.table, dependency, column, levels, is_sure)
        yield Suspects(column, breaks.rows[own], breaks.scores[own], describe, 0, scan.clear_score)


def _is_sure(scan: Scan, dependency: Dependency, rows: Ints, levels: Ints, is_outvoted: Bools) -> Bools:
    """Whether the usual value may be suggested.

    The determinant could be the wrong cell, unless other columns agree with it or no level has this value.
    And a price, or anything in a table with dates, may truly have changed.
    """
    if not dependency.is_exact or dependency.dependent in scan.measures:
        return np.zeros(len(rows), bool)
    is_unheard_of = ~np.isin(scan.values(dependency.dependent, rows), dependency.usual)
    return (dependency.support[levels] >= CERTAIN) & (
        is_unheard_of | (is_outvoted & (not scan.columns.dates))
    )


def _blamed(found: Sequence[Breaks]) -> Iterator[tuple[Breaks, str, Bools, Bools]]:
    """Of the two cells of each break, the one that is in more of its row's breaks; and if that is several."""
    names = sorted({name for breaks in found for name in breaks.dependency[:2]})
    rows = np.unique(np.concatenate([no_rows(), *(breaks.rows for breaks in found)]))
    votes = np.zeros((len(names), len(rows)))
    for dependency, own, levels, _ in found:
        places = rows.searchsorted(own)
        votes[names.index(dependency.dependent), places] += 1
        votes[names.index(dependency.determinant), places] += 0.9 + 0.05 * dependency.is_overfull[levels]
    is_blamed = np.zeros(votes.shape, bool)
    # A finding is best told by a dependency that gives the blamed cell's right value.
    for as_dependent in (True, False):
        for breaks in sorted(found, key=lambda breaks: -breaks.dependency.strictness):
            places = rows.searchsorted(breaks.rows)
            determinant, dependent = map(names.index, breaks.dependency[:2])
            blamed, other = (dependent, determinant) if as_dependent else (determinant, dependent)
            is_own = (votes[blamed, places] >= votes[other, places]) & ~is_blamed[[blamed, other]][
                :, places
            ].any(axis=0)
            is_blamed[blamed, places[is_own]] = True
            if is_own.any():
                own, rival = votes[[blamed, other]][:, places[is_own]]
                yield breaks, names[blamed], is_own, (own > 1) & (own > rival)


def _describe(
    fitted: Table,
    table: Table,
    dependency: Dependency,
    column: str,
    levels: Ints,
    is_sure: Bools,
    rows: Ints,
    places: Ints,
) -> list[Finding]:
    determinant, dependent = dependency[:2]
    cells = texts(table, rows, determinant), texts(table, rows, dependent)
    usual = texts(fitted, dependency.examples[levels[places]], dependent)
    found = []
    for level, own, right, support, place in zip(
        *cells, usual, dependency.support[levels[places]].tolist(), places, strict=True
    ):
        reason = (
            f"{dependent} is {own}, but {determinant} {level} has {right} in {count(support, 'other row')}"
        )
        if column == dependent:
            meant = right if is_sure[place] else None
            found.append(Finding.of(column, own, reason, "dependency", right, meant, (determinant,)))
        else:
            found.append(Finding.of(column, level, reason, "dependency", evidence=(dependent,)))
    return found


CHECK = Check(kinds=("dependency",), seeks="values that another column rules out", fit=fit, by_row=True)
