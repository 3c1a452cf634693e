"""The scripts that farout replaces, each applying the IQR rule. `peers.py TOOL JOB INPUT OUTPUT`."""

import sys

tool, job, source, target = sys.argv[1:]
parquet, commas = source.endswith(".parquet"), "commas" in source
sep, point = ";," if commas else ",."


def measurements(names):
    return [name for name in names if name[0] == "v" and name[1:].isdigit()]


def with_pandas():
    import pandas as pd

    frame = pd.read_parquet(source) if parquet else pd.read_csv(source, sep=sep, decimal=point)
    values = frame[measurements(frame)] if "v0" in frame else frame.select_dtypes("number")
    if job == "grouped":
        low, high = (values.groupby(frame.category).transform("quantile", share) for share in (0.25, 0.75))
    else:
        low, high = values.quantile([0.25, 0.75]).to_numpy()
    lower, upper = low - 1.5 * (high - low), high + 1.5 * (high - low)
    odd = ((values < lower) | (values > upper)).any(axis=1)
    if job == "flag":
        frame["outlier"] = odd
    elif job == "blank":
        frame[values.columns] = values.mask((values < lower) | (values > upper))
    elif job == "cap":
        frame[values.columns] = values.clip(lower, upper, axis=1)
    else:
        frame = frame[~odd if job == "drop" else odd]
    if parquet:
        frame.to_parquet(target)
    else:
        frame.to_csv(target, index=False, sep=sep, decimal=point)


def with_polars():
    import polars as pl

    style = {"separator": sep, "decimal_comma": commas}
    frame = pl.read_parquet(source) if parquet else pl.read_csv(source, **style)
    values = pl.col(measurements(frame.columns))
    low, high = (values.quantile(share, "linear") for share in (0.25, 0.75))
    if job == "grouped":
        low, high = low.over("category"), high.over("category")
    lower, upper = low - 1.5 * (high - low), high + 1.5 * (high - low)
    outside = (values < lower) | (values > upper)
    odd, lazy = pl.any_horizontal(outside).fill_null(False), frame.lazy()
    if job == "flag":
        lazy = lazy.with_columns(outlier=odd)
    elif job in ("blank", "cap"):
        lazy = lazy.with_columns(
            pl.when(~outside).then(values) if job == "blank" else values.clip(lower, upper)
        )
    else:
        lazy = lazy.filter(~odd if job == "drop" else odd)
    if parquet:
        lazy.collect().write_parquet(target)
    else:
        lazy.collect().write_csv(target, **style)


def reader(path):
    return f"'{path}'" if parquet else f"read_csv('{path}', sep='{sep}', decimal_separator='{point}')"


def with_duckdb():
    import duckdb

    duckdb.sql(f"CREATE TABLE t AS FROM {reader(source)}")
    names = measurements(duckdb.table("t").columns)
    quartiles = ", ".join(f"quantile_cont({v}, [0.25, 0.75]) AS q{v}" for v in names)
    lower = {v: f"q{v}[1] - 1.5 * (q{v}[2] - q{v}[1])" for v in names}
    upper = {v: f"q{v}[2] + 1.5 * (q{v}[2] - q{v}[1])" for v in names}
    outside = {v: f"{v} < {lower[v]} OR {v} > {upper[v]}" for v in names}
    odd, tables = f"coalesce({' OR '.join(outside.values())}, false)", f"t, (SELECT {quartiles} FROM t)"
    if job == "grouped":
        tables = f"t JOIN (SELECT category, {quartiles} FROM t GROUP BY 1) USING (category)"
    if job == "flag":
        query = f"SELECT t.*, {odd} AS outlier FROM {tables}"
    elif job in ("blank", "cap"):
        cells = {
            v: f"if({outside[v]}, NULL, {v})"
            if job == "blank"
            else f"least(greatest({v}, {lower[v]}), {upper[v]})"
            for v in names
        }
        query = (
            f"SELECT t.* REPLACE ({', '.join(f'{cell} AS {v}' for v, cell in cells.items())}) FROM {tables}"
        )
    else:
        query = f"SELECT t.* FROM {tables} WHERE {'NOT' if job == 'drop' else ''} {odd}"
    duckdb.sql(f"COPY ({query}) TO '{target}'" + ("" if parquet else f" (SEPARATOR '{sep}')"))


def parse_only():
    if parquet:
        import pyarrow.parquet

        file = pyarrow.parquet.ParquetFile(source)
        file.read(measurements(file.schema.names))
        return
    import pyarrow
    from pyarrow import csv

    with open(source) as file:  # noqa: PTH123
        names = measurements(file.readline().strip().split(sep))
    types = dict.fromkeys(names, pyarrow.float64())
    wanted = csv.ConvertOptions(column_types=types, include_columns=names, decimal_point=point)
    csv.read_csv(source, None, csv.ParseOptions(delimiter=sep, newlines_in_values="quoted" in source), wanted)


def summarize():
    """Which rows an output holds or marks, and what is left of one column."""
    import duckdb

    marked = "WHERE outlier::BOOLEAN" if job == "flag" else ""
    first = "replace(v0::TEXT, ',', '.')::DOUBLE"
    print(
        *duckdb.sql(f"SELECT count(*), sum(id), count(v0), avg({first}) FROM '{target}' {marked}").fetchall()[
            0
        ]
    )


{
    "pandas": with_pandas,
    "polars": with_polars,
    "duckdb": with_duckdb,
    "parse": parse_only,
    "summary": summarize,
}[tool]()
