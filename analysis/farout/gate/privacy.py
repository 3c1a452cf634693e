"""A gate is shared and committed, so it keeps no single row's value, no secret and no person's name."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from farout.arrays import Floats, Ints, blocks, count_codes
from farout.errors import InputError
from farout.spec import Fence, Spec
from farout.table import Table
from farout.table.groups import Groups
from farout.table.names import Hint, suggests, words

FEWEST_ROWS = 5  # behind any label or fence that is stored
AVERAGED = 3  # values in a stored quantile. With more, a small table has too few quantiles to judge by
FEWEST_FOR_EXACT_FENCES = 30  # the fences of fewer values can be solved for some of them
TELLING_SHARE = 0.3  # of a column's labels. If so many are names or secrets, the rest are taken to be too
EXAMINED_LABELS = 200

# Hardly any code or category has this many kinds of character in so long a word, or an @ in it.
_SURELY_SECRET = re.compile(r"(?=\S{12,}$)(?=.*[a-z])(?=.*[A-Z])(?=.*\d).*|\S+@\S+\.\S+")
# Common given names and surnames of several languages, without those that are also everyday words.
_COMMON_NAMES = """
    aaron adam ahmad ahmed aisha alan albert alejandro alex alexander alexandra ali alice amanda amelia amir
    amit amy ana andrea andreas andrew angela anil ann anna anne anthony antonio arjun ashley barbara ben
    benjamin betty bob brian camille carl carla carlos carmen carol caroline catherine charles charlie chen
    chloe chris christian christina christine christopher claire claudia dan daniel dave david deborah dennis
    diana diego dmitri donald donna dorothy edward elena elizabeth ella emily emma eric erik erin eva eve
    fatima fernando francesca francesco francisco frank fred gabriel garcia gary george giovanni giulia
    giuseppe gonzalez grace greg hannah hans harry hassan heidi helen henry hernandez hiroshi hugo ian ibrahim
    isabel isabella ivan jack jacob james jane janet jason javier jean jeff jennifer jessica jim joao joe
    johann john johnson jonathan jones jorge jose joseph joshua juan judy julia julie jurgen karen karl kate
    katherine kenneth kevin kim klaus kumar lars laura lee leila lena leo li liam linda lisa liu lopez louis
    luca lucas lucia lucy luis lukas manuel marco margaret maria marie mario marta martin martinez mary
    matthew mehmet mei melissa mia michael michelle miguel mike miller mohamed mohammed monica muhammad muller
    nancy natalia nguyen nicholas nicole nina noah olga oliver olivia omar oscar pablo patel patricia patrick
    paul paula pedro peter petra philip pierre piotr priya rachel rahul raj rebecca richard robert roberto
    rodriguez ronald rossi ryan sabine sam samuel sandra sanjay sara sarah sato schmidt scott sergei sharon
    silva simon singh smith sofia sophia sophie stefan stephanie stephen steve steven susan sven tanaka taylor
    thomas tim timothy tom victor wang wei william williams wilson wolfgang yuki yusuf zhang zoe
"""
_NAMES = frozenset(_COMMON_NAMES.split())


def is_private(column: str, labels: Iterable[str]) -> bool:
    """Whether a column's name or its labels show that it holds people's names or secrets.

    Such a column does not even leave digests, since a digest confirms a guess.
    """
    telling = [
        not _NAMES.isdisjoint(words(label)) or bool(_SURELY_SECRET.fullmatch(label))
        for label in islice(labels, EXAMINED_LABELS)
    ]
    return suggests(column, Hint.PERSON | Hint.SECRET) or sum(telling) > TELLING_SHARE * len(telling)


def holds_secret_numbers(column: str, values: Floats) -> bool:
    """The name must end in the secret, since `card_pin` holds secrets and `token_count` does not."""
    return suggests("".join(words(column)[-1:]), Hint.SECRET) and bool((values == values.round()).all())


def storable_quantiles(ordered: Floats, most: int) -> tuple[float, ...]:
    """The middles of equal parts, each as the mean of the values around it. No value is in two means."""
    parts = min(most, len(ordered) // AVERAGED)
    if parts < 2:  # one would show no spread to compare with
        return ()
    middles = (2 * np.arange(parts) + 1) * len(ordered) // (2 * parts)
    around = ordered[middles[:, None] + np.arange(AVERAGED) - AVERAGED // 2]
    means = (around / AVERAGED).sum(axis=1)  # the sum of the largest floats would overflow
    return tuple(float(f"{mean:.7g}") for mean in means.tolist() if mean)


def storable_fences(table: Table, spec: Spec, fences: Sequence[Fence]) -> Iterator[Fence]:
    """The fences without those of tiny groups, and with those of small groups rounded."""
    for name in spec.by if fences else ():
        if is_private(name, table.labels(name).names):
            raise InputError(
                f"{name} seems to hold people's names or secrets, and a gate would store one for each group. "
                "Group by a column of ids instead."
            )
    groups = Groups.of(table, spec.by)
    places = {groups.labels(group): group for group in range(groups.count)}
    by_column: dict[str, list[Fence]] = {}
    for fence in fences:
        by_column.setdefault(fence.column, []).append(fence)
    is_fitted = spec.method != "range"  # whose fences are the user's own numbers
    for name, own in by_column.items():
        values, members = table.numbers(name).values, [places[fence.group] for fence in own]
        sizes = sum(
            (
                count_codes(groups.codes[b][np.isfinite(values[b])], groups.count)
                for b in blocks(table.rows, 1 << 20)
            ),
            np.zeros(groups.count, np.intp),
        )
        lower, upper = np.full((2, groups.count), np.nan)
        lower[members], upper[members] = [f.lower for f in own], [f.upper for f in own]
        if is_fitted and (is_small := sizes < FEWEST_FOR_EXACT_FENCES).any():
            rows = np.flatnonzero(is_small[groups.codes])
            with np.errstate(all="ignore"):
                digits = np.where(is_small, 1 - np.floor(np.log10(upper - lower)), np.nan)
                lower = -_rounded_up(-lower, digits, -values[rows], groups.codes[rows])
                upper = _rounded_up(upper, digits, values[rows], groups.codes[rows])
        for fence, group in zip(own, members, strict=True):
            if sizes[group] >= FEWEST_ROWS or not (is_fitted or spec.by):
                yield replace(fence, lower=float(lower[group]), upper=float(upper[group]))


def _rounded_up(fences: Floats, digits: Floats, values: Floats, groups: Ints) -> Floats:
    """Each group's fence to its decimal digits, if it has any. It goes down rather than let a value in."""
    # Only a division gives the float nearest to a decimal: 3 * 0.1 is not 0.3.
    times, by = 10 ** (-digits).clip(0), 10 ** digits.clip(0)
    steps = np.ceil(fences / times * by)
    lets_in = (values > fences[groups]) & (values <= (steps * times / by)[groups])
    steps[np.unique(groups[lets_in])] -= 1
    rounded = steps * times / by
    return np.where(np.isfinite(rounded), rounded, fences)
