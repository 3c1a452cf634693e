"""How well the squashed fit stands up to mislabelled rows: `python -m tests.benchmarks.squash_quality`."""

import numpy as np
import pandas as pd
from sklearn import datasets
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, recall_score
from sklearn.model_selection import train_test_split
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from farout import SquashedLogisticRegression
from tests.conftest import SHARED
from tests.logistic.planting import plant, simulated, simulated_classes

SEEDS = 2
LEVELS = ((0.05, 35), (0.1, 35), (0.2, 35), (0.1, 5))  # share of the training rows, distance in sd
CASES = [
    (0, 0, "none"),
    *((share, distance, shape) for shape in ("cluster", "both sides") for share, distance in LEVELS),
    *((0.1, far, shape) for shape in ("sideways", "one column", "scattered") for far in (35, 5)),
    (0.05, 0, "in place"),
]


def real_table(name, label):
    frame = pd.read_csv(SHARED / "real" / name).dropna()
    y = pd.factorize(frame.pop(label), sort=True)[0]
    return pd.get_dummies(frame, drop_first=True).to_numpy(float), y


def tables():
    wine, cultivar = datasets.load_wine(return_X_y=True)
    patients, progress = datasets.load_diabetes(return_X_y=True)
    digits, digit = datasets.load_digits(return_X_y=True)
    alike = np.isin(digit, (3, 8))
    found = {
        "simulated, 2 columns": simulated(1000, 2, 3),
        "simulated, 10 columns": simulated(2000, 10, 4),
        "breast cancer": datasets.load_breast_cancer(return_X_y=True),
        "wine": (wine, (cultivar == 1) * 1),
        "diabetes": (patients, (progress > np.median(progress)) * 1),
        "digits 3 and 8": (digits[alike], (digit[alike] == 8) * 1),
    }
    if SHARED.is_dir():
        found["Pima"] = real_table("Pima.tr2.csv", "type")
        found["penguins"] = real_table("penguins.csv", "sex")
        found["Default"] = real_table("Default.csv", "default")
        for name, file in (("MAGIC", "22_magic.gamma"), ("annthyroid", "2_annthyroid")):
            with np.load(SHARED / "adbench" / f"{file}.npz") as arrays:
                found[name] = arrays["X"], arrays["y"].astype(int)
    return found


def tables_of_more_classes():
    digits, digit = datasets.load_digits(return_X_y=True)
    return {
        "simulated, 3 classes": simulated_classes(1000, 4, 3),
        "simulated, 5 classes": simulated_classes(1500, 10, 5),
        "wine, 3 classes": datasets.load_wine(return_X_y=True),
        "digits 0 to 4": (digits[digit < 5], digit[digit < 5]),
    }


def split(X, y, seed):
    X, X_test, y, y_test = train_test_split(X, y, test_size=0.3, stratify=y, random_state=seed)
    scaler = StandardScaler().fit(X)
    return scaler.transform(X), scaler.transform(X_test), y, y_test


def trial(table, case, seed):
    X, X_test, y, y_test = split(*table, seed)
    share, distance, shape = case
    planted = np.arange(len(y)) < share * len(y)
    clean = LogisticRegression(solver="newton-cholesky").fit(X[~planted], y[~planted])
    if share:
        X, y = plant(X, y, clean, planted, distance, shape, np.random.default_rng(seed))
    ours, theirs = SquashedLogisticRegression().fit(X, y), LogisticRegression(max_iter=5000).fit(X, y)
    named = ours.label_scores_ > 1
    accuracy, loss = clean.score(X_test, y_test), log_loss(y_test, clean.predict_proba(X_test))
    return {
        "lost": 100 * (accuracy - ours.score(X_test, y_test)),
        "they lost": 100 * (accuracy - theirs.score(X_test, y_test)),
        "log-loss": log_loss(y_test, ours.predict_proba(X_test)) - loss,
        "named": 100 * named[planted].mean() if share else np.nan,
        "false": 100 * named[~planted].mean(),
    }


def print_table(header, rows):
    for cells in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(cells), "|")
    print()


def print_contamination(found):
    rows = []
    for case in CASES:
        trials = {name: [trial(table, case, seed) for seed in range(SEEDS)] for name, table in found.items()}
        by_table = pd.DataFrame({name: pd.DataFrame(runs).mean() for name, runs in trials.items()}).T
        mean, worst, where = by_table.mean(), by_table.max(), by_table[["lost", "log-loss"]].idxmax()
        share, distance, shape = case
        rows.append(
            [
                (f"{share:.0%} " if share else "") + shape + (f", {distance} sd" if distance else ""),
                f"{mean['lost']:z.1f}",
                f"{worst['lost']:z.1f} ({where['lost']})",
                f"{mean['they lost']:z.1f}",
                f"{mean['log-loss']:z.3f}",
                f"{worst['log-loss']:z.3f} ({where['log-loss']})",
                f"{mean['named']:.0f}%" if share else "",
                f"{mean['false']:.2f}%",
            ]
        )
    print(f"{len(found)} tables and {SEEDS} seeds: {', '.join(found)}.\n")
    measures = ["Points lost", "Worst table", "scikit-learn", "Log-loss added", "Worst table"]
    print_table(["Mislabelled rows", *measures, "Named", "False alarms"], rows)


def print_imbalance():
    X, y = real_table("Default.csv", "default")
    rows = []
    for name, model in (
        ("ordinary", LogisticRegression(C=np.inf, solver="newton-cholesky")),
        ("squashed, refitted", SquashedLogisticRegression()),
    ):
        figures = []
        for seed in range(SEEDS):
            train, test, labels, truth = split(X, y, seed)
            chances = model.fit(train, labels).predict_proba(test)[:, 1]
            figures.append([recall_score(truth, chances > 0.5), log_loss(truth, chances)])
        rows.append([name, *(f"{figure:.4f}" for figure in np.mean(figures, axis=0))])
    print_table(["Default.csv", "Recall", "Log-loss"], rows)
    suspects = SquashedLogisticRegression().fit(X, y).suspects_
    print(f"On the whole table, {y[suspects].sum()} of the {y.sum()} positive rows are flagged.")


def main():
    with threadpool_limits(1):
        print_contamination(tables())
        print_contamination(tables_of_more_classes())
        if SHARED.is_dir():
            print_imbalance()
        else:
            print(f"{SHARED} is absent, so five tables and the figures for Default.csv are left out.")


if __name__ == "__main__":
    main()
