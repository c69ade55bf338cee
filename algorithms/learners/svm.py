"""A support vector machine with a Gaussian kernel."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.svm import SVC

from ..runtime.monitor import checkpoint
from .base import Arrays, Learner, balanced, subsample_per_class
from .encoding import fit_scaling, scaled_inputs
from .pooling import pooled_rows
from .predictors import Predictor
from .trees import without_validation

# Fitting is quadratic in rows and cannot be interrupted, and every support vector slows the map.
_MAX_PER_CLASS = 2_000
# Up to here, the whole kernel fits in memory, and matrix products give it faster than libsvm does.
_MAX_FOR_WHOLE_KERNEL = 8_500
_RANDOM_CENTRES = 300


class Svm(Learner):
    """A support vector machine with a Gaussian kernel, on standardised inputs and equally weighted classes.

    It is fitted to at most 2,000 rows of each class. Platt's sigmoid puts the margin on a scale from 0 to 1.

    Parameters
    ----------
    cost : float, default=1.0
        The cost of a row on the wrong side of the margin, which scikit-learn calls C.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Svm().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "svm"
    skips_duplicates = True
    chunk = 2**12
    clamp: ClassVar[bool] = True

    def __init__(self, cost: float = 1.0, seed: int = 0) -> None:
        self.cost = cost
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_scaling(values)
        rows = subsample_per_class(present, _MAX_PER_CLASS, self.seed)
        inputs, present = scaled_inputs(self.predictors_, values[:, rows], arrays), present[rows]
        weight = balanced(present, weight[rows])
        gamma = 1 / len(self.predictors_)
        machine = fit_machine(inputs, present, weight, gamma, self.cost)
        margin = kernel_sum(inputs, inputs[machine.support_], machine.dual_coef_[0], gamma)
        sigmoid = LogisticRegression(solver="newton-cholesky").fit(margin[:, None], present, weight)
        return {
            **arrays,
            "support": inputs[machine.support_],
            "dual": machine.dual_coef_[0] * sigmoid.coef_[0, 0],
            "gamma": np.array(gamma),
            "intercept": np.array(sigmoid.intercept_[0]),
        }

    def without_rows(self, values: np.ndarray) -> Learner:
        """Return a copy whose support vectors, which are training rows, give way to centres that are no real place.

        The centres are means of small groups of rows, and random points with the rows' mean and covariance.
        """
        arrays, rng = self.arrays_, np.random.default_rng(self.seed)
        support, gamma = arrays["support"], arrays["gamma"]
        values = values[:, rng.permutation(values.shape[1])[: 2 * _MAX_PER_CLASS]]
        known = np.vstack([support, scaled_inputs(self.predictors_, values, arrays)])
        columns = [Predictor(str(number)) for number in range(support.shape[1])]
        means = pooled_rows(columns, known.T, np.ones(len(columns)), np.zeros(len(known)))[0].T
        drawn = rng.multivariate_normal(support.mean(axis=0), np.atleast_2d(np.cov(support.T)), _RANDOM_CENTRES)
        centres, known = np.vstack([means, drawn]), np.vstack([known, means, drawn])
        kernel = np.vstack(list(_kernel_slabs(known, centres, gamma)))
        margin, gram = kernel_sum(known, support, arrays["dual"], gamma), kernel.T @ kernel
        dual = np.linalg.solve(gram + 1e-9 * gram.diagonal().mean() * np.eye(len(gram)), kernel.T @ margin)
        return clone(self).restore(self.predictors_, {**arrays, "support": centres, "dual": dual})

    def _predict(self, values: np.ndarray) -> np.ndarray:
        arrays = self.arrays_
        inputs = scaled_inputs(self.predictors_, values, arrays, clamp=self.clamp)
        return expit(kernel_sum(inputs, arrays["support"], arrays["dual"], arrays["gamma"]) + arrays["intercept"])


def kernel_sum(inputs: np.ndarray, support: np.ndarray, dual: np.ndarray, gamma: float | np.ndarray) -> np.ndarray:
    """Return Σ dual · exp(−gamma · |input − support|²) for each input."""
    return np.concatenate([slab @ dual for slab in _kernel_slabs(inputs, support, gamma)])


def fit_machine(inputs: np.ndarray, labels: np.ndarray, weight: np.ndarray, gamma: float, cost: float = 1) -> SVC:
    """Return a fitted SVC with a Gaussian kernel, which is precomputed if it fits in memory."""
    if len(inputs) > _MAX_FOR_WHOLE_KERNEL:
        return SVC(C=cost, gamma=gamma).fit(inputs, labels, weight)
    kernel = np.empty((len(inputs), len(inputs)))
    deque(_kernel_slabs(inputs, inputs, gamma, kernel), maxlen=0)
    with without_validation():
        return SVC(C=cost, kernel="precomputed").fit(kernel, labels, weight)


def _kernel_slabs(
    inputs: np.ndarray, support: np.ndarray, gamma: float | np.ndarray, out: np.ndarray | None = None
) -> Iterator[np.ndarray]:
    """Yield the kernel in slabs of rows that fit the cache. Centring keeps the expanded square accurate."""
    inputs, support = inputs - support.mean(axis=0), support - support.mean(axis=0)
    left = np.column_stack([inputs, (inputs**2).sum(axis=1), np.ones(len(inputs))])
    right = gamma * np.vstack([2 * support.T, -np.ones(len(support)), -(support**2).sum(axis=1)])
    step = max(2**16 // len(support), 16)
    for start in range(0, len(inputs), step):
        checkpoint()
        slab = np.matmul(left[start : start + step], right, out=None if out is None else out[start : start + step])
        yield np.exp(slab, out=slab)
