"""Writes a seeded table: an id, a time, a category and eight measurements. `tables.py SHAPE ROWS PATH`."""

import sys

import numpy as np
import polars as pl

PART = 1_000_000
GROUPS = {"groups": 100_000, "rounded": 200}


def sensors(rng, ids, devices=20):
    """Two readings with a daily cycle and one without, each minute from each device."""
    minutes, device = np.divmod(ids, devices)
    phase, noise = minutes * 2 * np.pi / 1440, rng.normal(size=(3, len(ids)))
    return {
        "time": np.datetime64("2026-01-01", "ms") + minutes * 60_000,
        "category": "d" + pl.Series(device).cast(str),
        "v0": (15 + device / 2 + 4 * np.sin(phase) + 0.3 * noise[0]).round(2),
        "v1": (50 + 9 * np.cos(phase) + noise[1]).round(1),
        "v2": (3.3 + 0.01 * noise[2]).round(3),
    }


def wide_log(rng, ids):
    """The same log with three more readings: a daily cycle, one that wanders, and a count."""
    columns, phase = sensors(rng, ids), ids // 20 * 2 * np.pi / 1440
    return columns | {
        "v3": (400 + 80 * np.sin(phase + 1) + rng.normal(0, 8, len(ids))).round(),
        "v4": (1013 + 6 * np.sin(phase / 5.3) + rng.normal(0, 0.2, len(ids))).round(1),
        "v5": rng.poisson(30 + 10 * np.cos(phase)),
    }


def part(shape, start, rows):
    rng, ids = np.random.default_rng(start), np.arange(start, start + rows)
    if shape in ("sensors", "log"):
        return pl.DataFrame((sensors if shape == "sensors" else wide_log)(rng, ids))
    columns = {
        "id": ids + 1,
        "time": (np.datetime64("2026-01-01", "ms") + ids * 1000),
        "category": "c" + pl.Series(rng.integers(0, GROUPS.get(shape, 50), rows)).cast(str),
    }
    shared = rng.normal(0, 30, rows) if shape == "related" else 0
    for n in range(200 if shape == "wide" else 8):
        values = rng.normal(100 + 10 * (n % 8), 15, rows) + shared + 400 * (rng.random(rows) < 0.001)
        gaps = rng.random(rows) < {"gaps": 0.05, "rounded": 0.02}.get(shape, 0)
        values = values.round(n % 3 if shape == "rounded" else 4)
        columns[f"v{n}"] = pl.Series(np.where(gaps, np.nan, values), nan_to_null=True)
    if shape == "quoted":
        notes = pl.Series(["fine", 'said "no", twice', "left at door,\nrang bell", "late, but whole"])
        columns["note"] = notes[rng.integers(0, 4, rows)]
    return pl.DataFrame(columns)


def write(shape, rows, path):
    parts = (part(shape, start, min(PART, rows - start)) for start in range(0, rows, PART))
    if shape == "parquet":
        pl.concat(parts).write_parquet(path)
        return
    style = {"separator": ";", "decimal_comma": True} if shape == "commas" else {}
    with open(path, "wb") as file:  # noqa: PTH123
        for place, frame in enumerate(parts):
            frame.write_csv(file, include_header=not place, datetime_format="%Y-%m-%d %H:%M:%S", **style)


if __name__ == "__main__":
    write(sys.argv[1], int(sys.argv[2]), sys.argv[3])
