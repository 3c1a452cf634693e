"""Clean labelled data, and ways to spoil it with mislabelled rows."""

import numpy as np


def simulated(rows, columns, strength, seed=0, intercept=0.0):
    """Normal columns, and labels whose true log-odds have a standard deviation of `strength`."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    log_odds = intercept + strength * X.sum(axis=1) / np.sqrt(columns)
    return X, (log_odds + rng.logistic(size=rows) > 0).astype(int)


def simulated_classes(rows, columns, classes, seed=0):
    """Normal columns, and labels drawn from a softmax whose scores have a standard deviation of about 4."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, columns))
    lines = np.random.default_rng(classes).normal(size=(columns, classes)) * 4 / np.sqrt(columns)
    return X, (X @ lines + rng.gumbel(size=(rows, classes))).argmax(axis=1)


def plant(X, y, clean_fit, rows, distance, shape, rng):
    """Move `rows` of the standardised X out by `distance`, and label each against what `clean_fit` says.

    cluster: a tight cluster straight across the clean boundary. both sides: each row goes deeper into
    its own class. sideways: a tight cluster in a random direction. one column: a gross error in one
    column. scattered: each row goes its own random way. in place: the rows stay where they are.
    """
    X, y = X.copy(), y.copy()
    inward = clean_fit.coef_ / np.linalg.norm(clean_fit.coef_, axis=1, keepdims=True)
    if len(inward) == 1:
        inward = np.vstack([-inward, inward])
    random = rng.normal(size=X[rows].shape)
    ways = random / np.linalg.norm(random, axis=1, keepdims=True)
    match shape:
        case "cluster":
            X[rows] = 0.3 * random + distance * rng.choice(inward)
        case "both sides":
            X[rows] += distance * inward[y[rows]]
        case "sideways":
            X[rows] = 0.3 * random + distance * ways[0]
        case "one column":
            X[rows, rng.integers(X.shape[1])] += distance
        case "scattered":
            X[rows] += distance * ways
    y[rows] = (clean_fit.predict(X[rows]) + rng.integers(1, len(inward))) % len(inward)
    return X, y


def flip(y, share, seed):
    """Labels with a share of them flipped at random, and which those are."""
    flipped = np.random.default_rng(seed).permutation(len(y)) < round(share * len(y))
    return y ^ flipped, flipped
