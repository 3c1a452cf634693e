"""A table whose columns are read when first asked for."""

import os
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from farout.arrays import Floats
from farout.errors import InputError, unknown
from farout.reading.columns import Labels, Numbers, Role
from farout.spec import ReadOptions


class Table:
    def __init__(self, frame: Any, name: str, path: Path | None) -> None:
        self._frame = frame.rename(columns=str)
        self.name, self.path = name, path
        self.names: tuple[str, ...] = tuple(self._frame.columns)
        self.notes: list[str] = []
        self.rows: int = len(frame)

    def find(self, name: str) -> str:
        for known in sorted(self.names, key=lambda known: known != name):
            if known.strip().casefold() == name.strip().casefold():
                return known
        raise unknown("column", name, self.names)

    def load(
        self, numbers: Iterable[str] = (), labels: Iterable[str] = (), times: Iterable[str] = ()
    ) -> None:
        for name in (*numbers, *labels, *times):
            self.find(name)

    def numbers(self, name: str) -> Numbers:
        import pandas as pd

        cells = self._frame[self.find(name)]
        values = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        odd = np.flatnonzero(np.isnan(values) & cells.notna().to_numpy())
        return Numbers(values, {int(row): str(cells.iloc[row]) for row in odd})

    def labels(self, name: str) -> Labels:
        codes, names = self._frame[self.find(name)].astype("string").fillna("").factorize()
        return Labels(codes, list(names))

    def times(self, name: str) -> Floats:
        import pandas as pd

        if self.role(name) is not Role.TEXT:
            return self.numbers(name).values
        moments = pd.to_datetime(self._frame[self.find(name)], utc=True) - pd.Timestamp(0, tz="UTC")
        return np.asarray(moments.dt.total_seconds())

    def role(self, name: str) -> Role:
        numbers = self.numbers(name)
        distinct = len(np.unique(numbers.values[~np.isnan(numbers.values)]))
        if len(numbers.unreadable) > np.count_nonzero(~np.isnan(numbers.values)):
            return Role.TEXT
        if name.casefold() in ("id", "rownames", "zip"):
            return Role.IDENTIFIER
        return Role.MEASUREMENT if distinct > 1 else Role.CONSTANT

    def why_skipped(self, name: str) -> str:
        return f"looks like {self.role(name)}"

    def measurements(self, also_labels: Iterable[str] = (), also_times: Iterable[str] = ()) -> list[str]:
        self.load((), also_labels, also_times)
        return [name for name in self.names if self.role(name) is Role.MEASUREMENT]

    def cells(self, rows: Sequence[int]) -> list[list[str]]:
        return list(self._frame.iloc[list(rows)].astype("string").fillna("").to_numpy().tolist())

    def preview(self) -> "Table":
        return self if self.rows <= 5000 else Table(self._frame[:5000], self.name, self.path)


def read_table(data: object, options: ReadOptions = ReadOptions()) -> Table:  # noqa: B008
    import pandas as pd

    if not isinstance(data, str | os.PathLike):
        frame = pd.DataFrame(data)
        return Table(frame.rename(columns={0: "value"}) if frame.shape[1] == 1 else frame, "data", None)
    if data == "-":
        return Table(pd.read_csv(sys.stdin), "standard input", None)
    path = Path(data)
    if str(data).startswith("sample:"):
        from farout.samples import sample_path

        path = sample_path(str(data).removeprefix("sample:"))
    if not path.is_file():
        raise InputError(f"There is no file {str(path)!r}.")
    sep = options.sep or ("\t" if path.suffix == ".tsv" else ",")
    frame = pd.read_csv(path, sep=sep, na_values=list(options.missing), skip_blank_lines=False)
    return Table(frame, path.name, path)
