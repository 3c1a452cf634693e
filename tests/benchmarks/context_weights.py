"""Fits the weights in scan/context/evidence.py, on half of the sources. The other half is for measuring."""

import itertools
from collections import Counter
from unittest.mock import patch

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

import farout
from farout.scan.context import check
from tests.benchmarks.scan_quality import is_for_fitting, is_measurement
from tests.benchmarks.sweep import public_tables
from tests.checks.related_tables import SHAPES, clean_table, plant_slips
from tests.conftest import SHARED

PUBLIC, SIMULATED = 450, 200  # tables
# This is added to the intercept. A flag pays at odds under evens, as some unplanted errors are true.
WORTH_A_LOOK = 1.1
CLEAN = 6  # the weight of a cell in a clean simulation, where a flag is certainly false


def given(folder):
    """Each table, with a weight for each wrong cell. The cells of a crowd count for less than lone ones."""
    planted = pd.read_csv(SHARED / folder / "planted.txt", keep_default_na=False)
    for path in sorted((SHARED / folder).glob("*.csv*")):
        if is_for_fitting(path.name):
            own = planted[planted.table == path.name]
            errors = own.get("error", own.row)
            sizes = Counter(errors)
            yield (
                path,
                {(r, c): sizes[e] ** -0.7 for r, c, e in zip(own.row, own.column, errors, strict=True)},
                1,
            )


def public():
    """Other real tables: some untouched, most with a few slips, and some with junk in a column too."""
    rng = np.random.default_rng(0)
    for _, frame in itertools.islice(public_tables(0, (50, 20_000), (2, 20), is_for_fitting), PUBLIC):
        frame = frame.drop(columns="rownames", errors="ignore")
        if not (columns := [name for name in frame.select_dtypes("number") if is_measurement(frame[name])]):
            continue
        frame, wrong = frame.astype(dict.fromkeys(columns, float)), {}
        planted, cells = plant_slips(frame, columns, rng)
        for row, column in sorted(cells)[: rng.choice([0, 0, 1, 2, 3, 3, 4, 8])]:
            frame.loc[row - 1, column], wrong[row, column] = planted.loc[row - 1, column], 1
        if wrong and rng.random() < 0.25 and frame[column].min() > 0:
            rows = rng.choice(len(frame), int(len(frame) * rng.uniform(0.005, 0.08)) + 1, replace=False)
            factors, is_low = np.exp(rng.uniform(1, 4, len(rows))), rng.random() < 0.6
            low, high = frame[column].quantile([0.02, 0.98])
            frame.loc[rows, column] = low / factors if is_low else high * factors
            wrong |= {(row + 1, column): len(rows) ** -0.7 for row in rows}
        yield frame, wrong, 1


def simulated():
    rng = np.random.default_rng(0)
    for seed in range(SIMULATED):
        rows, columns = np.exp(rng.uniform(np.log([30, 1]), np.log([6000, 30]))).astype(int)
        frame = clean_table(rng.choice(SHAPES), rows, columns, seed)
        if seed % 2:
            yield frame, {}, CLEAN
        else:
            planted, cells = plant_slips(frame, list(frame)[:-1], rng)
            yield planted, dict.fromkeys(cells, 1), 2


def tightly_related():
    """Misses that are small for their column, and huge for their relation."""
    rng = np.random.default_rng(0)
    for _ in range(SIMULATED // 8):
        rows, columns = int(np.exp(rng.uniform(4, 8))), rng.integers(3, 20)
        size = rng.lognormal(0, rng.uniform(0.2, 1.5), (rows, 1))
        values = 100 * size ** rng.integers(1, 4, columns) * rng.lognormal(0, 0.03, (rows, columns))
        wrong = rng.choice(rows, 4, replace=False), rng.integers(columns, size=4)
        values[wrong] *= rng.uniform(1.5, 4, 4) ** rng.choice([-1, 1], 4)
        frame = pd.DataFrame(values.round(2)).add_prefix("v")
        yield frame, {(row + 1, f"v{column}"): 1 for row, column in zip(*wrong, strict=True)}, 2


def evidence(table):
    """The features of each cell that scan weighs first, by its row and column."""
    found, search = [], check._search

    def spy(scan, witnesses, model, misses):
        panel, rows = witnesses.panel, np.unique(misses.rows)
        given = witnesses.rows(rows)
        with np.errstate(all="ignore"):
            for column, places, known in model.evidence(given, panel.flagged(rows), ~np.isnan(given.values)):
                cells = [(row + 1, panel.measures[column].name) for row in rows[places]]
                found.append(pd.DataFrame(known.features()).assign(cell=cells))
        return search(scan, witnesses, model, misses)

    with patch.object(check, "_search", spy):
        farout.detect(table)
    return found


def main():
    if not SHARED.is_dir():
        raise SystemExit("The weights need the tables in ../shared.")
    parts = []
    tables = itertools.chain(given("corpus"), given("slips"), public(), simulated(), tightly_related())
    for table, wrong, others in tables:
        planted_rows = {row for row, _ in wrong}
        for part in evidence(table):
            # The weights say whether a row has an error. Which of its cells is to blame is a later step.
            part = part[[cell in wrong or cell[0] not in planted_rows for cell in part.cell]]
            weights = [wrong.get(cell, others) for cell in part.cell]
            parts.append(part.assign(is_wrong=[cell in wrong for cell in part.cell], weight=weights))
    cells = pd.concat(parts).drop(columns=["cell", "intercept"]).dropna()
    is_wrong, weights = cells.pop("is_wrong").astype(bool), cells.pop("weight")
    fit = LogisticRegression(C=3, solver="newton-cholesky").fit(cells, is_wrong, weights)
    print(f'    "intercept": {fit.intercept_[0] + WORTH_A_LOOK:.2f},')
    for name, weight in zip(cells, fit.coef_[0], strict=True):
        print(f'    "{name}": {weight:.2f},')


if __name__ == "__main__":
    main()
