"""The scikit-learn face of the method."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import softmax
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from farout.arrays import Floats, Ints
from farout.labels.multinomial import class_logits
from farout.labels.robust import fit_robust
from farout.stats.blas import one_blas_thread

MOST_DOUBT = 0.001  # small enough to cost clean rows next to nothing


class SquashedLogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Logistic regression, for any number of classes, that mislabelled rows can't drag along.

    It finds the lines with the largest summed chance of the given labels, sets aside the rows whose labels
    look wrong, and predicts with a likelihood fit to the rest. Columns need no scaling, there is nothing
    to tune, and the same data always gives the same fit.

    Attributes
    ----------
    classes_ : the labels, sorted; of two, the second is the positive one.
    coef_, intercept_ : the refit, in the columns' own units, shaped as in LogisticRegression.
    squashed_coef_, squashed_intercept_ : the squashed fit, likewise.
    label_scores_ : how surprising each training row's label is to a fit that never saw it.
    suspects_ : the places, from 0, of the training rows that score above 1.
    support_ : for each training row, whether the refit used it.
    doubt_ : the least probability given to a class; 0 if there are no suspects.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_ = np.unique(labels)
        check_classification_targets(self.classes_ if len(self.classes_) <= 2 else labels)
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and the fit needs two or more.")
        with one_blas_thread(values):
            fit = fit_robust(values, np.searchsorted(self.classes_, labels))
            own = fit.scaling.to_own_units()
            refit, squashed = (np.atleast_2d(lines) @ own.T for lines in (fit.refit, fit.squashed))
        self.coef_, self.intercept_ = refit[:, :-1], refit[:, -1]
        self.squashed_coef_, self.squashed_intercept_ = squashed[:, :-1], squashed[:, -1]
        self.label_scores_ = fit.scores
        self.suspects_ = np.flatnonzero(self.label_scores_ > 1)
        self.support_ = fit.kept
        # The refit never saw the suspects, and would call their like impossible.
        self.doubt_ = min(len(self.suspects_) / len(labels), MOST_DOUBT) / (len(self.classes_) - 1)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of the second class, or with more than two a score for each."""
        logits = self._logits(X)
        return logits[1] if len(logits) == 2 else logits.T

    def predict_proba(self, X: ArrayLike) -> Floats:
        chances = softmax(self._logits(X), axis=0)
        doubted: Floats = self.doubt_ + (1 - len(chances) * self.doubt_) * chances.T
        return doubted

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        likeliest: Ints = self._logits(X).argmax(axis=0)
        return np.take(self.classes_, likeliest)

    def _logits(self, X: ArrayLike) -> Floats:
        check_is_fitted(self)
        values = validate_data(self, X, dtype=np.float64, reset=False)
        return class_logits(self.coef_ @ values.T + self.intercept_[:, None])
