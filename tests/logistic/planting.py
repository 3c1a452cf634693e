"""Ways to spoil a training set with mislabelled rows far from the rest."""

import numpy as np

SHAPES = ("cluster", "both sides", "sideways", "one column", "scattered")


def plant(X, y, clean_fit, rows, distance, shape, rng):
    """Move `rows` of the standardised X out by `distance`, and label each against what `clean_fit` says.

    cluster: a tight cluster straight across the clean boundary. both sides: each row goes deeper into
    its own class. sideways: a tight cluster in a random direction. one column: a gross error in one
    column. scattered: each row goes its own random way.
    """
    X, y = X.copy(), y.copy()
    across = clean_fit.coef_[0] / np.linalg.norm(clean_fit.coef_)
    random = rng.normal(size=X[rows].shape)
    ways = random / np.linalg.norm(random, axis=1, keepdims=True)
    match shape:
        case "cluster":
            X[rows] = 0.3 * random + distance * rng.choice([-1, 1]) * across
        case "both sides":
            X[rows] += distance * np.outer(2 * y[rows] - 1, across)
        case "sideways":
            X[rows] = 0.3 * random + distance * ways[0]
        case "one column":
            X[rows, rng.integers(X.shape[1])] += distance
        case "scattered":
            X[rows] += distance * ways
    y[rows] = 1 - clean_fit.predict(X[rows])
    return X, y
