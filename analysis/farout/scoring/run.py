"""Checks a spec against a table, and hands the columns to the right kind of method."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from farout.arrays import scratch
from farout.errors import InputError
from farout.methods import find_method
from farout.scoring.base import Scores
from farout.scoring.cells import CellScores, JudgedColumn
from farout.scoring.columns import fit_column
from farout.scoring.groups import Groups
from farout.scoring.method import ColumnMethod, LabelMethod, Method, RowMethod, SeriesMethod
from farout.spec import Spec
from farout.table import Table
from farout.table.columns import fold_label
from farout.wording import listing
from farout.work import in_parallel


def resolve(table: Table, spec: Spec) -> Spec:
    """The spec with its names as the table spells them, and its threshold and parameters checked."""
    method = find_method(spec.method)
    threshold = method.threshold.default if spec.threshold is None else method.threshold.parse(spec.threshold)
    if spec.fences and not (isinstance(method, ColumnMethod) and method.fenced):
        raise InputError(f"{method.name} has no fences, so it can't use frozen ones.")
    if isinstance(method, LabelMethod) and spec.label is None:
        raise InputError(f"{method.name} needs the two-class column: add --label COLUMN.")
    chosen = set(map(fold_label, spec.columns))
    fenced = dict.fromkeys(fence.column for fence in spec.fences)
    names = {name: table.find(name) for name in fenced if not chosen or fold_label(name) in chosen}
    return replace(
        spec,
        method=method.name,
        threshold=threshold,
        params=method.parse(spec.params),
        columns=tuple(dict.fromkeys(map(table.find, spec.columns))),
        by=tuple(dict.fromkeys(map(table.find, spec.by))),
        label=None if spec.label is None else table.find(spec.label),
        order=None if spec.order is None else table.find(spec.order),
        fences=tuple(replace(f, column=names[f.column]) for f in spec.fences if f.column in names),
    )


def score(table: Table, spec: Spec) -> Scores:
    """Fit and score, for a resolved spec."""
    method = find_method(spec.method)
    if isinstance(method, LabelMethod):
        from farout.scoring.labels import score_labels

        return score_labels(table, spec, method)
    names = examined(table, spec)
    groups = Groups.of(table, spec.by)
    if isinstance(method, RowMethod):
        from farout.scoring.rows import RowScores

        values = [table.numbers(name).values for name in names]
        return RowScores(names, values, groups, method, method.settings(spec.params))
    return CellScores(_judge_columns(table, names, groups, spec, method), groups)


def examined(table: Table, spec: Spec) -> list[str]:
    """The columns to examine, read in one pass with those that group and order them."""
    order = [spec.order] if spec.order and isinstance(find_method(spec.method), SeriesMethod) else []
    names = list(spec.columns or dict.fromkeys(fence.column for fence in spec.fences))
    if names:
        table.load(numbers=names, labels=spec.by, times=order)
    else:
        measurements = table.measurements(also_labels=spec.by, also_times=order)
        names = [name for name in measurements if name not in (*spec.by, *order)]
    if not table.rows:
        raise InputError(f"{table.name} has a header but no rows. Check that the export finished.")
    if not names:
        others = listing(
            [f"{name!r} ({table.why_skipped(name)})" for name in table.names if name not in spec.by], 3
        )
        raise InputError(
            f"{table.name} has no numeric measurement to examine: {others}. "
            "Check --sep and --header-row, or name one with -c."
        )
    for name in names:
        numbers = table.numbers(name)
        is_quiet_day = spec.fences and not numbers.unreadable  # a sparse column may be empty in one file
        if np.isnan(numbers.values[:64]).all() and np.isnan(numbers.values).all() and not is_quiet_day:
            example = next((f" (such as {text!r})" for text in numbers.unreadable.values()), "")
            raise InputError(
                f"Column {name!r} holds no numbers{example}. Check the file, or choose others with -c."
            )
    return names


def _judge_columns(
    table: Table, names: Sequence[str], groups: Groups, spec: Spec, method: Method
) -> list[JudgedColumn]:
    settings = method.settings(spec.params)
    values = {name: table.numbers(name).values for name in names}
    if spec.fences:
        from farout.scoring.frozen import frozen_column

        cut = method.threshold.cut(spec.threshold or 0)
        return [frozen_column(name, values[name], groups, spec, cut) for name in names]
    if isinstance(method, SeriesMethod):
        from farout.scoring.series import FittedSeries, sequence

        order = sequence(table.times(spec.order)) if spec.order else None
        # One array for all the columns, so that a wide table spills though each column is short.
        rooms = scratch(len(names) * 2 * table.rows).reshape(len(names), 2, -1)
        return [
            FittedSeries(name, values[name], groups, order, method, settings, room)
            for name, room in zip(names, rooms, strict=True)
        ]
    assert isinstance(method, ColumnMethod)
    settings = {**settings, "samples": (settings.get("among") or len(names)) * groups.count}
    _ = groups.layout  # once, before the threads share it
    return list(
        in_parallel(
            lambda name: fit_column(name, values[name], groups, method, settings),
            names,
            "Fitting",
            len(names),
        )
    )
