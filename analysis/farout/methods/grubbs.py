"""Grubbs' test of the one value farthest from the mean: the first step of the ESD test."""

from farout.methods import esd
from farout.scoring.column_method import ColumnMethod

METHOD = ColumnMethod(
    name="grubbs",
    purpose="a formal test for one outlier in normal data",
    source="Grubbs (1950)",
    statement="values rejected by Grubbs' two-sided test at level {threshold}",
    threshold=esd.METHOD.threshold,
    fit=lambda ordered, _: esd.fit(ordered, {"k": 1}),
    fenced=False,
)
