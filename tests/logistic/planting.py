"""Clean labelled data, and ways to spoil it with mislabelled rows."""

import numpy as np


def simulated(rows, columns, strength, seed=0, intercept=0.0):
    """Normal columns, and labels whose true log-odds have a standard deviation of `strength`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    log_odds = intercept + strength * X.sum(axis=1) / np.sqrt(columns)
    return X, (log_odds + rng.logistic(size=rows) > 0).astype(int)


def plant(X, y, clean_fit, rows, distance, shape, rng):
    """Move `rows` of the standardised X out by `distance`, and label each against what `clean_fit` says.

    cluster: a tight cluster straight across the clean boundary. both sides: each row goes deeper into
    its own class. sideways: a tight cluster in a random direction. one column: a gross error in one
    column. scattered: each row goes its own random way. in place: the rows stay where they are.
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


def flip(y, share, seed):
    """Labels with a share of them flipped at random, and which those are."""
    flipped = np.random.default_rng(seed).permutation(len(y)) < round(share * len(y))
    return y ^ flipped, flipped
