"""Simulated tables whose columns are related, and real ones with typing slips planted in them."""

import numpy as np
import pandas as pd

SHAPES = ("correlated", "skewed", "heavy-tailed", "grouped", "counts", "mixed")
SLIPS = ("times 10", "over 10", "wrong digit", "swapped digits", "other row")


def clean_table(shape, rows, columns, seed):
    rng = np.random.default_rng([seed, rows, columns, SHAPES.index(shape)])
    factors = rng.integers(1, 4)
    noise = (
        rng.standard_t(5, (rows, columns)) if shape == "heavy-tailed" else rng.normal(size=(rows, columns))
    )
    z = rng.normal(size=(rows, factors)) @ rng.normal(size=(factors, columns))
    z += noise * rng.uniform(0.1, 1, columns)
    z /= z.std(axis=0)
    groups = rng.integers(0, rng.integers(2, 20), rows)
    if shape in ("grouped", "mixed"):
        z = z * rng.uniform(0.5, 1, 20)[groups, None] + rng.normal(size=(20, columns))[groups]
    forms = {
        "plain": (z + rng.uniform(0, 10, columns)) * 10.0 ** rng.integers(0, 3, columns),
        "skewed": 100 * np.exp(z * rng.uniform(0.2, 1, columns)),
        "counts": rng.poisson(rng.uniform(1, 40, columns) * np.exp(z / 2)),
    }
    chosen = rng.choice(list(forms), columns) if shape == "mixed" else [shape] * columns
    frame = pd.DataFrame({f"v{n}": forms.get(form, forms["plain"])[:, n] for n, form in enumerate(chosen)})
    if shape == "mixed":
        frame = frame.mask(rng.random(frame.shape) < 0.03)
    return frame.round(2).assign(group=np.array(list("abcdefghijklmnopqrst"))[groups])


def plant_slips(frame, columns, rng):
    """A copy with a slip in about one row of 60, each of two robust sd or more; and the cells, from row 1."""
    planted, cells, rows = frame.astype(dict.fromkeys(columns, float)), set(), set()
    while len(cells) < np.clip(len(frame) // 60, 3, 20):
        slip = rng.choice(SLIPS)
        for _ in range(100):
            row, column = int(rng.integers(len(frame))), columns[rng.integers(len(columns))]
            values = frame[column]
            wrong = _slipped(float(values.iloc[row]), slip, values, rng)
            spread = (values.quantile(0.75) - values.quantile(0.25)) / 1.349
            if row not in rows and abs(wrong - values.iloc[row]) >= 2 * spread:
                planted.iloc[row, planted.columns.get_loc(column)] = wrong
                cells.add((row + 1, column))
                rows.add(row)
                break
    return planted, cells


def _slipped(value, slip, values, rng):
    if slip in SLIPS[:2]:
        return value * 10 if slip == "times 10" else value / 10
    if slip == "other row":
        return float(values.iloc[rng.integers(len(values))])
    text = list(f"{value:.10g}")
    first = next((place for place, digit in enumerate(text) if digit in "123456789"), len(text))
    digits = [place for place in range(first, len(text)) if text[place].isdigit()]
    if "e" in text or len(digits) < 2:
        return value
    if slip == "wrong digit":
        text[first] = str(rng.integers(1, 10))
    else:
        text[first], text[digits[1]] = text[digits[1]], text[first]
    return float("".join(text))
