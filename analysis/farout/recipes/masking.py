"""A recipe is shared and committed, so it stores the labels of a profile only as digests.

No test can tell a rare name or a plain-word password from a category, so all words are treated alike.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace

from farout.spec import ColumnProfile, Spec
from farout.table.columns import label_folding

PREFIX = "digest:"
DIGEST_BYTES = 4  # two of a thousand keys then share a digest once in 8,000 feeds

Fold = Callable[[str], str]


def is_masked(label: str) -> bool:
    return label.startswith(PREFIX)


def has_masks(column: ColumnProfile) -> bool:
    return any(map(is_masked, [*column.labels, *column.keys]))


def masked(spec: Spec) -> Spec:
    """The spec as it is stored. The labels of a column of numbers are small counts or ratings, and stay."""
    if not spec.profile:
        return spec
    fold = label_folding(spec.reading)
    columns = {
        name: column
        if column.holds == "numbers" and not column.keys
        else _renamed(column, lambda label: label if is_masked(label) else _digest(label, fold))
        for name, column in spec.profile.columns.items()
    }
    return replace(spec, profile=replace(spec.profile, columns=columns))


def unmasked(column: ColumnProfile, labels: Iterable[str], fold: Fold) -> ColumnProfile:
    """With each digest that is of one of these labels replaced by that label."""
    known = {_digest(label, fold): label for label in labels}
    return _renamed(column, lambda label: known.get(label, label))


def _digest(label: str, fold: Fold) -> str:
    text = fold(label).strip().encode(errors="replace")
    return PREFIX + hashlib.blake2s(text, digest_size=DIGEST_BYTES).hexdigest()


def _renamed(column: ColumnProfile, rename: Callable[[str], str]) -> ColumnProfile:
    labels = {rename(label): share for label, share in column.labels.items()}
    return replace(column, labels=labels, keys=tuple(map(rename, column.keys)))
