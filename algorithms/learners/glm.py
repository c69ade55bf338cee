"""Logistic regression on linear and squared terms."""

from __future__ import annotations

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from .base import Arrays, Learner, balanced
from .encoding import fit_scaling, scaled_inputs


class Glm(Learner):
    """Logistic regression on standardised linear and squared terms, with equally weighted classes.

    Parameters
    ----------
    ridge : float, default=1.0
        The ridge penalty, which keeps the fit stable when predictors are collinear.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Glm().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "glm"

    def __init__(self, ridge: float = 1.0) -> None:
        self.ridge = ridge

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_scaling(values)
        inputs = scaled_inputs(self.predictors_, values, arrays, squares=True)
        model = LogisticRegression(solver="newton-cholesky", tol=1e-8)
        # scikit-learn is renaming its penalty setting. Lighter rows have the same effect in every version.
        model.fit(inputs, present, sample_weight=balanced(present, weight) / self.ridge)
        return {**arrays, "coefficient": model.coef_[0], "intercept": np.array(model.intercept_[0])}

    def _predict(self, values: np.ndarray) -> np.ndarray:
        inputs = scaled_inputs(self.predictors_, values, self.arrays_, squares=True)
        return expit(inputs @ self.arrays_["coefficient"] + self.arrays_["intercept"])
