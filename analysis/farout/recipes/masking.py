"""A recipe is shared and committed, so it stores the labels of a profile only as digests.

No test can tell a rare name or a plain-word password from a category, so all words are treated alike.
"""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace

from farout.spec import ColumnProfile, Spec
from farout.table.columns import fold_label, fold_timestamp

PREFIX = "digest:"
DIGEST_BYTES = 4  # two of a thousand keys then share a digest once in 8,000 feeds


def is_masked(label: str) -> bool:
    return label.startswith(PREFIX)


def has_masks(column: ColumnProfile) -> bool:
    return any(map(is_masked, [*column.labels, *column.keys]))


def masked(spec: Spec) -> Spec:
    """The spec as it is stored. The labels of a column of numbers are small counts or ratings, and stay."""
    if not spec.profile or not spec.profile.needs_masking:
        return spec
    exact = spec.reading.exact_labels
    columns = {
        name: column
        if column.holds == "numbers" and not column.keys
        else _renamed(column, lambda label: _digest(label, exact))
        for name, column in spec.profile.columns.items()
    }
    return replace(spec, profile=replace(spec.profile, columns=columns, needs_masking=False))


def unmasked(column: ColumnProfile, labels: Iterable[str]) -> ColumnProfile:
    """With each digest that is of one of these labels replaced by that label."""
    known = {_digest(label, exact): label for label in labels for exact in (False, True)}
    return _renamed(column, lambda label: known.get(label, label))


def _digest(label: str, exact: bool) -> str:
    """An exact label gets a digest of its own kind, since a later run may read labels the other way."""
    text = f"={fold_timestamp(label.strip())}" if exact else f"~{fold_label(label)}"
    return PREFIX + hashlib.blake2s(text.encode(errors="replace"), digest_size=DIGEST_BYTES).hexdigest()


def _renamed(column: ColumnProfile, rename: Callable[[str], str]) -> ColumnProfile:
    labels = {rename(label): share for label, share in column.labels.items()}
    return replace(column, labels=labels, keys=tuple(map(rename, column.keys)))
