"""Decision trees as neutral arrays: growing them with scikit-learn, checking them, and predicting from them.

Trees are laid end to end. `tree_size` counts each one's nodes. Within a tree, `left` and `right`
number a node's children (-1 at a leaf), and a row goes left if its `feature` is at most `threshold`.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from inspect import signature
from typing import Any

import numpy as np
from sklearn import config_context, get_config
from sklearn.tree import DecisionTreeRegressor

from ..runtime.monitor import checkpoint
from .base import Arrays
from .tree_traversal import traversal

Bag = tuple[np.ndarray, np.ndarray, "np.ndarray | None"]

_FIELDS = {"left": np.int32, "right": np.int32, "feature": np.int32, "threshold": float, "value": float}
_UNCHECKED = {"check_input": False} if "check_input" in signature(DecisionTreeRegressor.fit).parameters else {}


def grow(bags: Iterable[Bag], seed: int, **settings: Any) -> tuple[Arrays, np.ndarray]:
    """Grow a tree on each bag of float32 inputs, shares of presence and weights. Return them and their importances.

    On such shares, squared error splits exactly as Gini impurity does, and scikit-learn's regressor
    costs less for each tree than its classifier.
    """
    grower = DecisionTreeRegressor(random_state=np.random.RandomState(seed), **settings)
    grown, importance = [], []
    with without_validation():
        for inputs, shares, weight in bags:
            tree, credit = grow_one(grower, inputs, shares, weight)
            grown.append(tree)
            importance.append(credit)
    arrays = join(grown)
    return {**arrays, "value": arrays["value"].clip(0, 1)}, np.mean(importance, axis=0)


def grow_one(
    grower: DecisionTreeRegressor, inputs: np.ndarray, targets: np.ndarray, weight: np.ndarray | None
) -> tuple[Arrays, np.ndarray]:
    """Fit `grower` to float32 inputs, and return its tree and the features' importance."""
    checkpoint()
    grower.fit(inputs, targets, sample_weight=weight, **_UNCHECKED)
    return from_sklearn(grower.tree_), grower.feature_importances_


def from_sklearn(tree: Any, factor: float = 1) -> Arrays:
    """Return a fitted regression tree as arrays, with the values of its first target times `factor`."""
    parts = tree.children_left, tree.children_right, tree.feature, tree.threshold, factor * tree.value[:, 0, 0]
    return dict(zip(_FIELDS, parts))


def without_validation() -> Any:
    """Return a context without scikit-learn's checks of inputs, which can cost as much as a small fit."""
    return config_context(
        **{key: True for key in ("assume_finite", "skip_parameter_validation") if key in get_config()}
    )


def join(trees: Iterable[Arrays]) -> Arrays:
    """Return the trees laid end to end."""
    trees = list(trees)
    arrays = {key: np.concatenate([tree[key] for tree in trees]).astype(kind) for key, kind in _FIELDS.items()}
    return {"tree_size": np.array([len(tree["left"]) for tree in trees]), **arrays}


class CompiledTrees:
    """Trees that are ready to predict. A traversal follows the indices unchecked, so they are all checked here."""

    def __init__(self, arrays: Arrays, features: int) -> None:
        sizes, left, right, feature = (arrays[key] for key in ("tree_size", "left", "right", "feature"))
        if any(part.dtype.kind != "i" or part.ndim != 1 for part in (sizes, left, right, feature)):
            raise ValueError("tree indices are not whole numbers")
        if len(sizes) == 0 or sizes.min() < 1 or sizes.max() > len(left):
            raise ValueError("tree sizes are impossible")
        sizes = sizes.astype(np.int64)
        if any(arrays[key].shape != (sizes.sum(),) for key in _FIELDS):
            raise ValueError("tree arrays differ in length")
        starts = np.cumsum(sizes) - sizes
        own, size = np.arange(len(left)) - np.repeat(starts, sizes), np.repeat(sizes, sizes)
        # Children come after their parent, so every path ends.
        sound = (np.minimum(left, right) > own) & (np.maximum(left, right) < size)
        sound &= (feature >= 0) & (feature < features)
        if not (sound | ((left == -1) & (right == -1))).all():
            raise ValueError("a tree points outside itself")
        self._traversal = traversal(arrays, features)
        self._values = np.split(arrays["value"].astype(float), starts[1:])

    def __len__(self) -> int:
        return len(self._values)

    def each(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield each tree's leaf values for float32 rows × features."""
        for value, leaves in zip(self._values, self._traversal.leaves(inputs)):
            checkpoint()
            yield value.take(leaves, mode="wrap")

    def total(self, inputs: np.ndarray) -> np.ndarray:
        """Return the sum of the trees' leaf values for float32 rows × features."""
        result = np.zeros(len(inputs))
        for values in self.each(inputs):
            result += values
        return result
