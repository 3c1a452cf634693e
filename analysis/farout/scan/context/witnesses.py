"""The columns of a table that predictions are made from."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from farout.arrays import Ints
from farout.scan.context.terms import Rows
from farout.scan.panels import Panel
from farout.scan.scan import Scan
from farout.table.columns import Labels


@dataclass(frozen=True)
class Witnesses:
    panel: Panel
    categories: Mapping[str, Labels]

    def on(self, scan: Scan) -> "Witnesses":
        labels = scan.labels
        return replace(
            self, panel=self.panel.on(scan), categories={name: labels[name] for name in self.categories}
        )

    def rows(self, rows: Ints | slice) -> Rows:
        values = self.panel.values(rows)
        labels = np.array([own.codes[rows] for own in self.categories.values()], np.int32)
        return Rows(values, labels.reshape(len(self.categories), values.shape[1]))
