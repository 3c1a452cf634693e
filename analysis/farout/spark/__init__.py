"""Tables past one machine: fit on the driver to a sample, and score on Spark's executors."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

import pyarrow as pa

from farout.api import Names, spec_of
from farout.arguments import naming_arguments
from farout.errors import InputError
from farout.io.database.addresses import hiding_passwords
from farout.spark.fitting import ADDED, Fit
from farout.wording import listing

SAMPLE = 100_000  # rows
SAMPLE_CELLS, LEAST_SAMPLE = 4_000_000, 10_000  # a wide table gives fewer
CELLS = 1 << 21  # judged at once: Spark's own batches are too short to repay the setting up


class LeftOut(UserWarning):
    """Names the kinds of finding that were not looked for."""


def detect(frame: Any, method: str | None = None, *args: Any, **options: Any) -> Any:
    """A Spark DataFrame with `outlier`, `outlier_score`, `outlier_kind` and `outlier_reason` added.

    The arguments are those of `fit`.
    """
    fitted = fit(frame, method, *args, **options)
    if fitted.left_out:
        kinds = listing(fitted.left_out, len(fitted.left_out))
        warnings.warn(
            f"Not looked for on Spark, where each row is judged alone: {kinds}", LeftOut, stacklevel=2
        )
    return apply(fitted, frame)


def fit(
    frame: Any,
    method: str | None = None,
    columns: Names = None,
    by: Names = None,
    threshold: float | None = None,
    *,
    only: Names = None,
    skip: Names = None,
    missing: Names | Mapping[Hashable, Names] = None,
    recipe: str | PathLike[str] | None = None,
    sample: int | None = None,
    seed: int = 0,
    **params: Any,
) -> Fit:
    """Fit to about `sample` rows, drawn with `seed`. The other arguments are those of `farout.detect`."""
    if not hasattr(frame, "toArrow"):
        given = type(frame).__name__
        raise InputError(f"Give a DataFrame of Spark 4 or later (the `spark` extra), not {given}.")
    if sample is None:
        sample = min(max(SAMPLE_CELLS // max(len(frame.columns), 1), LEAST_SAMPLE), SAMPLE)
    if sample < 1:
        raise InputError(f"`sample` must be 1 or more, not {sample}.")
    with naming_arguments(), hiding_passwords(method, columns, by, recipe, *params.values()):
        spec = spec_of(method, columns, by, threshold, None, None, only, skip, missing, recipe, params)
        rows = frame.count()
        return Fit((frame.sample(sample / rows, seed) if rows > sample else frame).toArrow(), spec, rows)


def apply(fitted: Fit, frame: Any) -> Any:
    """Judge a DataFrame that has the fitted one's columns. Nothing runs until the outcome is used."""
    from pyspark.sql.pandas.types import from_arrow_type
    from pyspark.sql.types import StructField, StructType

    if frame.columns != fitted.names:
        raise InputError(f"The fit is for the columns {listing(fitted.names)}, in that order.")
    # mapInArrow would take a dot in a name for a field of a struct, so the columns go by their places.
    places = [f"_{place}" for place in range(len(fitted.names) + len(ADDED))]
    numbered = frame.toDF(*places[: len(fitted.names)])
    added = map(StructField, places[len(fitted.names) :], map(from_arrow_type, ADDED.values()))

    def judge(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for rows in _gathered(batches):
            yield from fitted.judge(rows.rename_columns(fitted.names)).rename_columns(places).to_batches()

    return numbered.mapInArrow(judge, StructType([*numbered.schema, *added])).toDF(
        *fitted.names, *fitted.added
    )


def _gathered(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.Table]:
    waiting: list[pa.RecordBatch] = []
    for batch in filter(len, batches):
        waiting.append(batch)
        if sum(map(len, waiting)) * batch.num_columns >= CELLS:
            yield pa.Table.from_batches(waiting)
            waiting = []
    if waiting:
        yield pa.Table.from_batches(waiting)
