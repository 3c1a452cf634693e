"""Squashed logistic regression, and the search for wrong labels. docs/squashing.md explains both.

Throughout, a `design` has a row for each term, the intercept's ones last, and a column for each row of
the data. `labels` number the classes from 0, and `logits` have a row for each class, whose softmax is its
chance. With two classes, `signs` are the labels as ±1, and a `line` has a coefficient for each term.
"""
