"""The scikit-learn face of the method."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from farout.arrays import Floats
from farout.stats.logistic.margins import sigmoid
from farout.stats.logistic.robust import fit_robust
from farout.stats.multivariate.blas import one_blas_thread

MOST_DOUBT = 0.001  # small enough to cost clean rows next to nothing


class SquashedLogisticRegression(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Two-class logistic regression that far, mislabelled rows can't drag along.

    It finds the line with the largest sum of σ(margin), sets aside the rows that this line finds
    impossible, and predicts with a likelihood fit to the rest. Columns need no scaling, there is
    nothing to tune, and the same data always gives the same fit.

    Attributes
    ----------
    classes_ : the two labels; the second is the positive one.
    coef_, intercept_ : the refit, in the columns' own units, shaped as in LogisticRegression.
    squashed_coef_, squashed_intercept_ : the squashed line, likewise.
    label_scores_ : how surprising each training row's label is; above 1, chance doesn't explain it.
    suspects_ : the places, from 0, of the training rows that score above 1.
    support_ : for each training row, whether the refit used it.
    doubt_ : the least probability given to a class; 0 if there are no suspects.
    """

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        values, labels = validate_data(self, X, y, dtype=np.float64)
        self.classes_ = np.unique(labels)
        check_classification_targets(self.classes_ if len(self.classes_) <= 2 else labels)
        if len(self.classes_) > 2:
            raise ValueError("Only binary classification is supported. Wrap this in OneVsRestClassifier.")
        if len(self.classes_) < 2:
            raise ValueError("y holds only one class, and the fit needs two.")
        with one_blas_thread(values):
            fit = fit_robust(values, np.where(labels == self.classes_[1], 1.0, -1.0))
        refit, squashed = (fit.scaling.to_own_units() @ line for line in (fit.refit, fit.squashed))
        self.coef_, self.intercept_ = refit[None, :-1], refit[-1:]
        self.squashed_coef_, self.squashed_intercept_ = squashed[None, :-1], squashed[-1:]
        self.label_scores_ = fit.surprise / fit.limit
        self.suspects_ = np.flatnonzero(self.label_scores_ > 1)
        self.support_ = fit.kept
        # The refit never saw the suspects, and would call their like impossible.
        self.doubt_ = min(len(self.suspects_) / len(labels), MOST_DOUBT)
        return self

    def decision_function(self, X: ArrayLike) -> Floats:
        """The log-odds of the second class."""
        check_is_fitted(self)
        log_odds: Floats = validate_data(self, X, dtype=np.float64, reset=False) @ self.coef_[0]
        return log_odds + float(self.intercept_[0])

    def predict_proba(self, X: ArrayLike) -> Floats:
        log_odds = self.decision_function(X)
        chances: Floats = self.doubt_ + (1 - 2 * self.doubt_) * sigmoid(
            np.column_stack([-log_odds, log_odds])
        )
        return chances

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        positive = self.decision_function(X) > 0
        return np.take(self.classes_, positive.astype(int))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags
