"""A single decision tree, and forests whose trees each see as many zeros as presences."""

from __future__ import annotations

import numpy as np

from .. import defaults
from . import trees
from .base import Arrays, Learner, balanced
from .encoding import fit_level_scores, tree_inputs

# A tree gains little from more rows of a class than this, and a forest still sees them all.
_MAX_PER_CLASS = 10_000


class TreeLearner(Learner):
    """The mean of one or more trees."""

    def _prepare(self, arrays: Arrays) -> None:
        self._trees = trees.CompiledTrees(arrays, len(self.predictors_))

    def _predict(self, values: np.ndarray) -> np.ndarray:
        return self._trees.total(tree_inputs(self.predictors_, values, self.arrays_)) / len(self._trees)


class DecisionTree(TreeLearner):
    """A single decision tree on equally weighted classes.

    Parameters
    ----------
    leaf_share : float, default=0.02
        The least share of all the weight in a leaf. A leaf also weighs as much as two rows of the rarer class.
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
    >>> model = DecisionTree().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "tree"

    def __init__(self, leaf_share: float = 0.02, seed: int = 0) -> None:
        self.leaf_share = leaf_share
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        least = min(max(self.leaf_share, 1 / min(present.sum(), (~present).sum())), 0.25)
        bag = tree_inputs(self.predictors_, values, arrays), present.astype(float), balanced(present, weight)
        return {**arrays, **trees.grow([bag], self.seed, min_weight_fraction_leaf=least)[0]}


class Forest(TreeLearner):
    """A down-sampled random forest (Valavi et al. 2021): each tree sees as many zeros as presences.

    Parameters
    ----------
    trees : int, default=100
        The number of trees.
    leaf : int, default=3
        The fewest rows in a leaf. It is lowered when presences are few.
    extra : bool, default=False
        Whether to split at random thresholds, which gives extremely randomised trees.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.
    importances_ : ndarray of shape (n_features,)
        Each predictor's share of the decrease in impurity.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Forest().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "forest"
    skips_duplicates = True

    def __init__(self, trees: int = defaults.TREES, leaf: int = 3, extra: bool = False, seed: int = 0) -> None:
        self.trees = trees
        self.leaf = leaf
        self.extra = extra
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        inputs = tree_inputs(self.predictors_, values, arrays)
        rng = np.random.default_rng(self.seed)
        size = min(present.sum(), (~present).sum(), _MAX_PER_CLASS)
        draws = [
            rng.choice(rows, (self.trees, size), p=weight[rows] / weight[rows].sum())
            for rows in (np.flatnonzero(~present), np.flatnonzero(present))
        ]
        self._bags = np.hstack(draws).astype(np.int32)
        labels = np.repeat([0.0, 1.0], size)
        grown, self.importances_ = trees.grow(
            ((inputs.take(bag, axis=0), labels, None) for bag in self._bags),
            self.seed,
            splitter="random" if self.extra else "best",
            max_features="sqrt",
            min_samples_leaf=max(min(self.leaf, size // 5), 1),
        )
        return {**arrays, **grown}

    def training_scores(self, values: np.ndarray) -> np.ndarray:
        inputs = tree_inputs(self.predictors_, values, self.arrays_)
        total, votes = np.zeros(len(inputs)), np.full(len(inputs), len(self._trees))
        for bag, scores in zip(self._bags, self._trees.each(inputs)):
            scores[bag] = 0
            votes[bag] -= 1
            total += scores
        return np.where(votes > 0, total / np.maximum(votes, 1), 0.5)
