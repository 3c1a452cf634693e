"""What scan finds among planted slips, and how quiet it stays."""

import hashlib
import itertools
import re

import numpy as np
import pandas as pd

import farout
from tests.benchmarks.measuring import FOLDER, heading, line
from tests.benchmarks.sweep import public_tables
from tests.checks.related_tables import SHAPES, clean_table, plant_slips
from tests.conftest import SHARED

FRESH = 120
SIZES = ((100, 5), (200, 10), (1000, 5), (1000, 20), (5000, 10), (300, 40), (1000, 80))


def is_for_fitting(name):
    """Half of the sources: R packages, and offices by the first word of a table's name."""
    source = re.split("[._/-]", re.sub(r"^(office|study)\.", "", name))[0]
    return hashlib.md5(source.encode()).digest()[0] % 2 == 1


def given_slips():
    for name, slips in pd.read_csv(SHARED / "slips" / "planted.txt").groupby("table"):
        yield SHARED / "slips" / name, set(zip(slips.row, slips.column, strict=True))


def fresh_slips(seed=2027):
    """Public tables of the sources that were set aside, with slips planted in the same way."""
    rng, path = np.random.default_rng(seed), FOLDER / "slips.csv"
    for name, frame in public_tables(seed, rows=(100, 3000), columns=(4, 30)):
        frame = frame.drop(columns="rownames", errors="ignore")
        columns = [own for own in frame.select_dtypes("number") if is_measurement(frame[own])]
        if len(columns) >= 3 and not is_for_fitting(name):
            planted, cells = plant_slips(frame, columns, rng)
            planted.to_csv(path, index=False, float_format="%.12g")
            yield path, cells


def is_measurement(values):
    counts_rows = values.is_monotonic_increasing and values.is_unique
    varies = values.nunique() >= 20 and values.quantile(0.75) > values.quantile(0.25)
    return (
        varies
        and values.notna().mean() > 0.7
        and not counts_rows
        and not re.search("(?i)^id|id$|code", values.name)
    )


def measure(name, tables):
    counts = {"scan": [], "auto": []}
    for path, planted in tables:
        for method, own in counts.items():
            found = {(finding.row, finding.column) for finding in farout.detect(path, method).top()}
            others = {row for row, _ in found} - {row for row, _ in planted}
            own.append((len(found & planted), len(planted), len(found), len(others)))
    for method, own in counts.items():
        hits, planted, found, others = np.array(own).T
        share, f1 = hits.sum() / planted.sum(), np.mean(2 * hits / (planted + found))
        line(
            f"{name}, `{method}`",
            str(len(own)),
            str(planted.sum()),
            f"{share:.1%}",
            str(others.sum()),
            f"{f1:.3f}",
        )


def main():
    FOLDER.mkdir(exist_ok=True)
    heading("Planted slips", "Tables", "Number", "Slips", "Found", "Other rows", "F1")
    if SHARED.is_dir():
        measure("Those that guided the design", given_slips())
    measure("Others", itertools.islice(fresh_slips(), FRESH))
    heading("Clean simulated tables", "Shape", "Tables", "With any flag")
    for shape in SHAPES:
        tables = (clean_table(shape, *size, seed) for size in SIZES for seed in range(100, 110))
        flagged = [farout.detect(table).flagged.any() for table in tables]
        line(shape, str(len(flagged)), f"{np.mean(flagged):.1%}")
    if SHARED.is_dir():
        heading("Public tables", "Table", "Rows", "Flagged", "Share")
        for name in (
            "weather.csv",
            "diamonds.csv",
            "flights.csv.gz",
            "taxis.csv",
            "abalone.csv",
            "penguins.csv",
        ):
            flagged = farout.detect(SHARED / "real" / name).flagged
            line(name, f"{len(flagged):,}", f"{flagged.sum():,}", f"{flagged.mean():.3%}")


if __name__ == "__main__":
    main()
