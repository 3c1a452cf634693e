"""Tables past one machine: fit on the driver to a sample, and score on Spark's executors."""

import warnings
from collections.abc import Hashable, Iterable, Iterator, Mapping
from os import PathLike
from typing import Any

import pyarrow as pa

from farout.api import Names, spec_of
from farout.arguments import naming_arguments
from farout.errors import InputError
from farout.io.arrow.spooling import gathered
from farout.io.database.addresses import hiding_passwords
from farout.spark.fitting import ADDED, Fit
from farout.wording import listing

SAMPLE = 100_000  # rows
SAMPLE_CELLS, LEAST_SAMPLE = 4_000_000, 10_000  # a wide table gives fewer
_JUDGED_BYTES = 16 << 20  # at once, since Spark's own batches are too short to repay the setup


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
    rules: str | Iterable[str] | None = None,
    missing: Names | Mapping[Hashable, Names] = None,
    recipe: str | PathLike[str] | None = None,
    sample: int | None = None,
    seed: int = 0,
    **params: Any,
) -> Fit:
    """Fit to about `sample` rows, drawn with `seed`. The other arguments are those of `farout.detect`."""
    if not hasattr(frame, "toArrow"):
        raise InputError(
            f"Give a DataFrame of Spark 4 or later (the `spark` extra), not {type(frame).__name__}."
        )
    if sample is None:
        sample = min(max(SAMPLE_CELLS // max(len(frame.columns), 1), LEAST_SAMPLE), SAMPLE)
    if sample < 1:
        raise InputError(f"`sample` must be 1 or more, not {sample}.")
    given = {"method": method, "columns": columns, "by": by, "only": only, "skip": skip, "missing": missing}
    given["rules"] = rules
    with hiding_passwords(recipe, *given.values(), *params.values()), naming_arguments():
        spec = spec_of(recipe, params, threshold=threshold, **given)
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
        for rows in gathered(filter(len, batches), _JUDGED_BYTES):
            yield from fitted.judge(rows.rename_columns(fitted.names)).rename_columns(places).to_batches()

    return numbered.mapInArrow(judge, StructType([*numbered.schema, *added])).toDF(
        *fitted.names, *fitted.added
    )
