"""cleanlab as its guide uses it: five-fold chances from a scikit-learn model, then `find_label_issues`."""

import hashlib
import time
import warnings

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import StratifiedKFold, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from threadpoolctl import threadpool_limits

from tests.benchmarks.measuring import FOLDER

MODELS = {
    "logistic regression": make_pipeline(
        SimpleImputer(), StandardScaler(), LogisticRegression(max_iter=1000)
    ),
    "gradient boosting": HistGradientBoostingClassifier(random_state=0),
}


def find_issues(table, model):
    """The flags, and a score for each row."""
    X = pd.get_dummies(table.drop(columns="label"), drop_first=True).to_numpy(float)
    y = pd.factorize(table.label, sort=True)[0]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    with warnings.catch_warnings(action="ignore"):  # of classes with fewer rows than folds
        chances = cross_val_predict(MODELS[model], X, y, cv=folds, method="predict_proba")
    return find_label_issues(y, chances, n_jobs=1), 1 - chances[np.arange(len(y)), y]


def kept_issues(table, model):
    """The same and its CPU seconds, from an earlier run if there was one."""
    path = FOLDER / f"cleanlab-{hashlib.sha256((model + table.to_csv()).encode()).hexdigest()[:16]}.pickle"
    if not path.exists():
        FOLDER.mkdir(exist_ok=True)
        pd.to_pickle(timed(find_issues, table, model), path)
    return pd.read_pickle(path)


def timed(find, *args):
    """The flags, the scores and the CPU seconds, with the libraries held to one thread."""
    with threadpool_limits(1):
        start = time.process_time()
        return *find(*args), time.process_time() - start
