"""Logistic regression that a few far, mislabelled rows can't drag along. docs/squashing.md explains it.

Throughout, a `design` has a row for each term, the intercept's ones last, and a column for each row of
the data; `signs` are the labels as ±1; and a `line` has a coefficient for each term.
"""
