"""Learners with their libraries' default settings: no balancing, no scaling. They repeat published studies.

Equal rows are merged into one weighted row, which gives the same model in less time.
"""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from . import make_learner, trees
from .base import Arrays, Learner
from .boosting import LightGbm, boost
from .encoding import fit_level_scores, scaled_inputs, tree_inputs
from .forest import TreeLearner
from .svm import Svm, fit_machine

# A fit on more rows takes minutes and cannot be interrupted.
_MAX_FOR_SVM = 25_000


def plain_learner(word: str, seed: int) -> Learner:
    """Return a learner with its library's default settings or, if it has no such form, the usual one."""
    plain = {"forest": PlainTrees(100, seed), "tree": PlainTrees(1, seed), "lightgbm": PlainLightGbm(seed=seed)}
    return {**plain, "svm": PlainSvm()}.get(word) or make_learner(word, seed=seed)


class PlainTrees(TreeLearner):
    """scikit-learn's random forest of full trees or, with one tree, its decision tree."""

    method_name = "forest"

    def __init__(self, trees: int = 100, seed: int = 0) -> None:
        self.trees = trees
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        inputs, group = _distinct(tree_inputs(self.predictors_, values, arrays))
        rng, n = np.random.default_rng(self.seed), len(present)

        def bag() -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            drawn = weight * np.bincount(rng.integers(n, size=n), minlength=n) if self.trees > 1 else weight
            total, ones = np.bincount(group, drawn), np.bincount(group, drawn * present)
            rows = np.flatnonzero(total)
            return inputs[rows], ones[rows] / total[rows], total[rows]

        bags = (bag() for _ in range(self.trees))
        return {**arrays, **trees.grow(bags, self.seed, max_features="sqrt" if self.trees > 1 else None)[0]}


class PlainLightGbm(LightGbm):
    """LightGBM with its default settings."""

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        return {**arrays, **boost(tree_inputs(self.predictors_, values, arrays), present, weight, 100, self.seed, {})}


class PlainSvm(Svm):
    """scikit-learn's SVC on unscaled predictors. A score over 0.5 is a positive margin."""

    skips_duplicates = clamp = False

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = {"centre": np.zeros(len(values)), "deviation": np.ones(len(values))}
        inputs = scaled_inputs(self.predictors_, values, arrays, clamp=False)
        gamma = 1 / (inputs.shape[1] * (inputs.var() or 1))
        merged, group = _distinct(np.column_stack([inputs, present]))
        if len(merged) > _MAX_FOR_SVM:
            raise InputError(f"The plain SVM takes at most {_MAX_FOR_SVM:,} distinct rows, not {len(merged):,}.")
        inputs, labels, weight = np.ascontiguousarray(merged[:, :-1]), merged[:, -1], np.bincount(group, weight)
        machine = fit_machine(inputs, labels, weight, gamma)
        fitted = {"support": inputs[machine.support_], "dual": machine.dual_coef_[0], "intercept": machine.intercept_}
        return {**arrays, **fitted, "gamma": np.array(gamma)}


def _distinct(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the distinct rows, and which of them each row is."""
    distinct, group = np.unique(rows, axis=0, return_inverse=True)
    return np.ascontiguousarray(distinct), group.ravel()
