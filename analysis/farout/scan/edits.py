"""Texts that are one slip of the hand apart."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from os.path import commonprefix
from typing import NamedTuple


class Edit(NamedTuple):
    place: int
    old: str  # two characters where they changed places; else one or none
    new: str


def one_edit(right: str, typed: str) -> Edit | None:
    """The one character that was added, dropped or replaced, or the two that were swapped."""
    place = len(commonprefix([right, typed]))  # noqa: RUF071
    for dropped, added in ((1, 1), (1, 0), (0, 1), (2, 2)) if right != typed else ():
        old, new = right[place : place + dropped], typed[place : place + added]
        if right[place + dropped :] == typed[place + added :] and (dropped < 2 or old == new[::-1]):
            return Edit(place, old, new)
    return None


def near_pairs(known: Iterable[str], texts: Iterable[str]) -> Iterator[tuple[str, str, Edit]]:
    """Each known text and text that are one edit apart. They are equal once each may lose a character."""
    index = defaultdict(list)
    for right in known:
        for stub in _stubs(right):
            index[stub].append(right)
    for typed in texts if index else ():
        for right in sorted({right for stub in _stubs(typed) for right in index.get(stub, ())}):
            if edit := one_edit(right, typed):
                yield right, typed, edit


def _stubs(text: str) -> set[str]:
    return {text[:place] + text[place + 1 :] for place in range(len(text) + 1)}
