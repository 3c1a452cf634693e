"""A rare label that is one slip of the hand from a common one.

Each near pair gets a weight of evidence, in powers of ten: for the kind of slip and the length of the word,
and against the number of real labels that might have come as near by chance.
"""

import math
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from farout.arrays import Ints, blocks, count_codes
from farout.findings import Finding
from farout.scan.cells import texts
from farout.scan.check import Check, needs_no_fit
from farout.scan.edits import Edit, near_pairs
from farout.scan.scan import LOWEST_KEPT, THRESHOLD, Scan
from farout.scoring.scores import Scorer
from farout.scoring.suspects import Suspects
from farout.table import Table
from farout.table.columns import Labels, fold_label
from farout.table.missing import is_missing
from farout.table.names import Hint, suggests

COMMON = 4  # times as many rows as its misspelling has
SHORTEST, LONGEST = 4, 80  # letters of a word that can be told from a code; characters of a label
# The evidence of each kind of slip, in a word of the shortest length:
TELLING, PLAIN, NEAR_KEY, ANY_KEY = 0.7, 0.3, 0.1, -1.3
AT_START, AT_END = -1.5, -0.85  # where real words differ most: Gambia and Zambia, Korea and Korean
PER_LETTER = 0.4
PER_OTHER_LETTER, MOST_OTHERS = 0.15, 12  # of the label's other words, which a new label would seldom share
TYPICAL = 80  # rows of the common label for each of the rare one. Each tenfold more adds half a power of ten
SIBLINGS = 10  # two real labels that are one edit apart weigh as much as so many rare ones
POINTS = 2.0  # of score, for each power of ten

_KEYS = {
    key: (row, place + row / 2)
    for row, keys in enumerate(("qwertyuiop", "asdfghjkl", "zxcvbnm"))
    for place, key in enumerate(keys)
}
_VOWELS = "aeiouy"
_SOUND_ALIKE = (_VOWELS, "cks", "sz")
_PUNCTUATION = " .,-_'’"
_WORD = re.compile(rf"[^\W\d_]{{{SHORTEST - 1}}}")
_ROMAN = re.compile(r"[ivx]+[abc]?")
_LAST_ALPHABET = "\u058f"  # in the scripts after Armenian, one character more often makes another word


class Slip(NamedTuple):
    score: float
    meant: int  # the common label's code
    is_only: bool  # whether no other label is as near


def _describe(
    table: Table, column: str, labels: Labels, counts: Ints, slips: dict[int, Slip], rows: Ints, places: Ints
) -> list[Finding]:
    found = []
    for text, code in zip(texts(table, rows, column), labels.codes[rows].tolist(), strict=True):
        meant = labels.names[usual := slips[code].meant]
        rare, common = (_times(int(counts[label])) for label in (code, usual))
        reason = f"{labels.names[code]!r}, {rare}, beside {meant!r}, {common}"
        found.append(
            Finding.of(column, text, reason, "spelling", meant, meant if slips[code].is_only else None)
        )
    return found


def _times(amount: int) -> str:
    return {1: "once", 2: "twice"}.get(amount, f"{amount:,} times")


def find(scan: Scan) -> Iterable[Scorer]:
    for name, labels in scan.labels.items():
        if name not in scan.columns.named or suggests(name, Hint.PERSON) or scan.table.rows <= COMMON:
            continue
        codes, is_worded = labels.codes, any(map(_WORD.search, labels.names))
        counts = count_codes(codes if is_worded else codes[:0], len(labels.names))
        slips = find_slips(labels.names, counts.tolist()) if is_worded else {}
        scores = np.zeros(len(counts))
        scores[list(slips)] = [slip.score for slip in slips.values()]
        found = [b.start + np.flatnonzero(scores[codes[b]]) for b in blocks(len(codes) if slips else 0)]
        rows = np.concatenate([np.empty(0, np.intp), *found])
        describe = partial(_describe, scan.table, name, labels, counts, slips)
        yield Suspects(name, rows, scores[codes[rows]], describe, len(codes), scan.clear_score)


def find_slips(names: Sequence[str], counts: Sequence[int]) -> dict[int, Slip]:
    """The labels that may be misspelt, by their codes."""
    if min(counts) * COMMON > max(counts):
        return {}
    codes = {
        fold_label(name): code
        for code, name in enumerate(names)
        if len(name) <= LONGEST and _WORD.search(name) and not is_missing(name)
    }
    common = [text for text, code in codes.items() if counts[code] >= COMMON]
    near: dict[int, list[tuple[float, int, int]]] = {}
    siblings = Counter[int]()  # pairs of real labels, by the characters that their edit involves
    for right, typed, edit in near_pairs(common, codes):
        rare, usual = codes[typed], codes[right]
        if (weight := _evidence(right, edit, is_capitals=names[usual].isupper())) is None:
            continue
        if counts[rare] * COMMON <= counts[usual]:
            near.setdefault(rare, []).append(
                (
                    weight + math.log10(counts[usual] / counts[rare] / TYPICAL) / 2,
                    usual,
                    len(edit.old + edit.new),
                )
            )
        else:
            siblings[len(edit.old + edit.new)] += counts[rare] <= counts[usual]
    # A list of names or places has many rare labels that are near nothing, and so some that are by chance.
    ordinary = sum(counts[code] <= 2 and code not in near for code in codes.values())
    slips = {}
    for rare, options in near.items():
        weight, usual, involved = max(options)
        chances = math.log10(1 + ordinary / 2 + SIBLINGS * siblings[involved])
        if (score := THRESHOLD + POINTS * (weight - chances)) > LOWEST_KEPT:
            slips[rare] = Slip(score, usual, len(options) == 1)
    return slips


def _evidence(right: str, edit: Edit, *, is_capitals: bool) -> float | None:
    """None where the edit is how labels differ on purpose: in a digit, a short code, a sign or a plural."""
    place, old, new = edit
    changed = old + new
    before, after = re.split(r"[\W_]", right[:place])[-1], re.split(r"[\W_]", right[place + len(old) :])[0]
    word, typed = before + old + after, before + new + after
    if not all(c.isalpha() or c in _PUNCTUATION for c in changed) or max(changed) > _LAST_ALPHABET:
        return None
    letters = sum(map(str.isalpha, word))
    others = min(sum(map(str.isalpha, right)) - letters, MOST_OTHERS)
    if (
        letters < SHORTEST + is_capitals - (others > 2)
        or any(map(str.isdigit, word))
        or _ROMAN.fullmatch(word)
    ):
        return None
    if changed == "s" and not after and not before.endswith("s"):
        return None
    weight = PER_LETTER * (letters - SHORTEST) + PER_OTHER_LETTER * others
    is_doubled = len(changed) == 1 and changed in (before[-1:], after[:1])
    if len(old) == 2 or is_doubled or not changed.strip(_PUNCTUATION) or _bare(word) == _bare(typed):
        return weight + TELLING
    weight += AT_START if not before else 0 if after else AT_END
    if not after and old and new and {old, new} <= set("aeo"):  # Latino and Latina
        return None
    return weight + (PLAIN if len(changed) == 1 else NEAR_KEY if _are_near(old, new) else ANY_KEY)


def _bare(word: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFD", word) if not unicodedata.combining(c))


def _are_near(a: str, b: str) -> bool:
    """Also a vowel for a consonant, which is no nearer to the hand, but seldom makes another word."""
    if (a in _VOWELS) != (b in _VOWELS):
        return True
    if any(a in alike and b in alike for alike in _SOUND_ALIKE):
        return True
    return a in _KEYS and b in _KEYS and math.dist(_KEYS[a], _KEYS[b]) < 1.2


CHECK = Check(kinds=("spelling",), seeks="misspelt labels", fit=needs_no_fit(find))
