"""The keys that every delivery has, such as its shops or regions, and how large each one's values are."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from farout.arrays import Floats, blocks, count_codes
from farout.findings import Change
from farout.gate import limits, privacy
from farout.gate.measuring import Measured
from farout.recipes.masking import is_masked
from farout.spec import ColumnProfile, Profile
from farout.stats.spread import MAD_TO_SD
from farout.table import Table
from farout.table.columns import fold_label
from farout.table.missing import is_missing
from farout.wording import listing, number

MOST_KEYS = 1000
LASTING = 0.9  # of a delivery's rows: so many must have a key that is in every delivery
FEWEST_ROWS_OF_KEY = 10  # in each delivery, for a key that has several, so that chance never takes them all
FEWEST_SIZED = 10  # keys, for their order of size to be no accident
ALIKE = 0.9  # the rank correlation of each good delivery with the keys' stored sizes
STEADY = 1.5  # the factor within which a key's share must have stayed, for it to have a size
MOSTLY = 0.7  # of the keys: so many must have a size
_FRACTION = re.compile(r"-?\d*[.,]\d*[1-9]\d*")


def with_keys(profile: Profile, deliveries: Sequence[Table]) -> Profile:
    """The profile with keys and sizes, if the deliveries are so many that none gives away one row."""
    if len(deliveries) < privacy.FEWEST_ROWS:
        return profile
    offers = {name: _lasting_keys(deliveries, name, own) for name, own in profile.columns.items()}
    # The column with the most keys, and words rather than numbers.
    key = max(offers, key=lambda n: (len(offers[n]), profile.columns[n].holds != "numbers"), default=None)
    if key is None or not (keys := offers[key]):
        return profile
    columns = {**profile.columns, key: replace(profile.columns[key], keys=keys)}
    for name, column in profile.columns.items():
        if column.quantiles and name != key:
            values = np.array([_by_key(table, key, keys, name) for table in deliveries])
            columns[name] = replace(column, sizes=_sizes(values))
    return replace(profile, columns=columns)


def _lasting_keys(deliveries: Sequence[Table], name: str, column: ColumnProfile) -> tuple[str, ...]:
    """The labels that may be stored, of a column that has much the same ones every time."""
    if column.holds == "dates" or (column.commonest or 0) * MOST_KEYS < 1:
        return ()
    each, spelled = [], dict[str, str]()
    for table in deliveries:
        labels = table.labels(table.find(name))
        if len(labels.names) > MOST_KEYS:
            return ()
        counts = zip(labels.names, count_codes(labels.codes, len(labels.names)).tolist(), strict=True)
        each.append({fold_label(label): rows for label, rows in counts if not is_missing(label)})
        spelled |= {fold_label(label): label.strip() for label in labels.names}
    is_unique = all(len(own) >= LASTING * table.rows for own, table in zip(each, deliveries, strict=True))
    # Numbers that recur are counts or ratings, unless they are ids.
    if not is_unique and column.holds == "numbers" and not column.role:
        return ()
    fewest = 1 if is_unique else FEWEST_ROWS_OF_KEY
    lasting = [label for label in each[0] if all(own.get(label, 0) >= fewest for own in each)]
    covered = (sum(own[label] for label in lasting) / t.rows for own, t in zip(each, deliveries, strict=True))
    if len(lasting) < (2 if is_unique else FEWEST_SIZED) or min(covered) < LASTING:
        return ()
    keys = tuple(spelled[label] for label in lasting)
    are_values = any(_FRACTION.fullmatch(key) for key in keys)
    return () if are_values or privacy.is_private(name, keys) else keys


def _by_key(table: Table, key: str, keys: Sequence[str], name: str) -> Floats:
    """Each key's mean value; NaN for one that has none."""
    labels, values = table.labels(table.find(key)), table.numbers(table.find(name)).values
    sums, counts = np.zeros((2, len(labels.names) + 1))  # the last is for keys that are gone
    for block in blocks(table.rows):
        is_known = np.isfinite(values[block])
        codes = labels.codes[block][is_known]
        sums += np.bincount(codes, values[block][is_known], len(sums))
        counts += np.bincount(codes, minlength=len(sums))
    places = {fold_label(label): code for code, label in enumerate(labels.names)}
    means: Floats = sums / np.where(counts, counts, np.nan)
    return means[[places.get(fold_label(label), -1) for label in keys]]


def _sizes(values: Floats) -> tuple[float, ...]:
    """Each key's size, from deliveries × keys. With one digit and no unit, a size gives away no value."""
    is_positive = (values > 0).all(axis=0)
    if (
        (values < 0).any()
        or is_positive.sum() < FEWEST_SIZED
        or (values == values[0]).all(axis=0).mean() > 0.5
    ):
        return ()
    shares = np.where(is_positive, values, np.nan) / np.median(values[:, is_positive], axis=1, keepdims=True)
    is_steady = shares.max(axis=0) <= STEADY * shares.min(axis=0)
    sizes = np.array([float(f"{size:.1g}") for size in np.where(is_steady, shares.mean(axis=0), 0)])
    if is_steady.sum() < max(FEWEST_SIZED, MOSTLY * len(sizes)):
        return ()
    is_alike = all(_likeness(sizes[is_steady], own[is_steady]) >= ALIKE for own in values)
    return tuple(sizes.tolist()) if is_alike else ()


def _likeness(sizes: Floats, values: Floats) -> float:
    """Spearman's correlation, or 0 if either side has one value."""
    old, new = (np.sort(v).searchsorted(v) + np.sort(v).searchsorted(v, "right") for v in (sizes, values))
    return float(np.corrcoef(old, new)[0, 1]) if np.ptp(old) and np.ptp(new) else 0.0


def key_changes(profile: Profile, measured: Measured) -> Iterator[Change]:
    key = next((name for name, column in profile.columns.items() if column.keys), None)
    if key is None or key not in measured.columns or not measured.rows:
        return
    table, keys, key = measured.columns[key].table, profile.columns[key].keys, measured.columns[key].name
    present = set(map(fold_label, table.labels(key).names))
    if gone := [place for place, label in enumerate(keys) if fold_label(label) not in present]:
        verb = "are gone, though they were" if len(gone) > 1 else "is gone, though it was"
        names = listing([_titled(keys, place) for place in gone], 3)
        yield Change("key", key, True, f"{key}: {names} {verb} in every delivery")
    for name, now in measured.columns.items():
        if sizes := profile.columns[name].sizes:
            values = _by_key(table, key, keys, now.name)
            for says in _unlike([f"{key} {label!r}" for label in keys], np.array(sizes), values, key):
                yield Change("key", now.name, True, f"{now.name}: {says}")


def _titled(keys: Sequence[str], place: int) -> str:
    """A key that is known only by its digest is told by its place in a good delivery."""
    if not is_masked(keys[place]):
        return repr(keys[place])
    follows = place and not is_masked(keys[place - 1])
    return f"the key after {keys[place - 1]!r}" if follows else f"key {place + 1} of {len(keys)}"


def _unlike(titles: Sequence[str], sizes: Floats, values: Floats, key: str) -> Iterator[str]:
    is_sized = (sizes > 0) & np.isfinite(values)
    if (
        is_sized.sum() >= FEWEST_SIZED
        and _likeness(sizes[is_sized], values[is_sized]) < limits.LEAST_LIKENESS
    ):
        yield f"the values are no longer like those of their own {key}, as if they had been shuffled"
    for place in np.flatnonzero(values < 0)[:1].tolist():
        yield f"{titles[place]} has {number(values[place])}, where none was negative"
    if len(places := np.flatnonzero(is_sized & (values > 0))) < FEWEST_SIZED:
        return
    moves = np.log(values[places] / sizes[places])
    apart = np.abs(moves - np.median(moves))
    if apart.max() > max(np.log(limits.KEY_FACTOR), limits.KEY_SPREADS * MAD_TO_SD * np.median(apart)):
        place = int(places[apart.argmax()])
        usual = number(float(f"{sizes[place] * np.exp(np.median(moves)):.1g}"))
        yield f"{titles[place]} has {number(values[place])}, where about {usual} would be like its own"
