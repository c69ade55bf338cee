"""Forests that part sites by the species they hold. A leaf predicts the records that fall in it.

A classifier's tree stores every species at every node, which takes gigabytes. These trees split on the main axes of
the sites' species lists, and the counts stay in one sparse table.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse
from sklearn.tree import DecisionTreeRegressor
from sklearn.utils.extmath import randomized_svd

from ..learners import trees
from ..learners.base import Arrays
from .community import Community
from .encoding import TrainingData

# Up to this many species, squared error on the axes is exactly Gini impurity.
_AXES = 24
_DIRECTIONS = 16
# A tree is shaped by at most this many sites. Its leaves still count them all.
_MOST_SITES = 20_000
# Leaves shrink with such a sample, but not below this, which bounds the table of counts.
_LEAST_LEAF = 8


def fit(training: TrainingData, seed: int, size: int, leaf: int, extra: bool = False) -> Arrays:
    """Grow `size` random trees with at least `leaf` sites in a leaf, or with `extra`, extremely randomised ones.

    Those may also cut the map in many directions, since ranges do not follow meridians.
    """
    community, rng = training.community, np.random.RandomState(seed)
    angles = np.arange(_DIRECTIONS) * np.pi / _DIRECTIONS if extra else np.array([0, np.pi / 2])
    directions = np.array([np.cos(angles), np.sin(angles)])
    inputs, targets = (
        _with_rotated_location(training.inputs, training.spatial, directions),
        _composition(community, seed),
    )
    grower = DecisionTreeRegressor(
        splitter="random" if extra else "best",
        max_features=0.3 if extra else "sqrt",
        min_samples_leaf=max(round(leaf * min(_MOST_SITES / len(inputs), 1)), min(leaf, _LEAST_LEAF)),
        random_state=rng,
    )
    grown, importance = [], np.zeros(inputs.shape[1])
    with trees.without_validation():
        for _ in range(size):
            rows = rng.choice(len(inputs), min(len(inputs), _MOST_SITES), replace=not extra)
            tree, credit = trees.grow_one(grower, inputs[rows], targets[rows], community.by_site[rows])
            grown.append(tree)
            importance += credit
    arrays = trees.join(grown)
    del arrays["value"]
    return {**arrays, "directions": directions, "importance": importance / size}


def predictor(training: TrainingData, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    community, nodes = training.community, len(arrays["left"])
    own = _with_rotated_location(training.inputs, training.spatial, arrays["directions"])
    compiled = trees.CompiledTrees({**arrays, "value": np.arange(nodes)}, own.shape[1])
    sizes, tables = arrays["tree_size"], []
    for leaves, start, size in zip(compiled.each(own), np.cumsum(sizes) - sizes, sizes):
        leaves = leaves.astype(int) - start
        weights = (1 / (np.bincount(leaves)[leaves] * len(sizes))).astype(np.float32)
        tables.append(sparse.csr_matrix((weights, (leaves, np.arange(len(own)))), (size, len(own))) @ community.counts)
    table = sparse.vstack(tables, "csr")

    def predict(inputs: np.ndarray) -> np.ndarray:
        leaves = np.array(
            list(compiled.each(_with_rotated_location(inputs, training.spatial, arrays["directions"]))), int
        ).T
        return weighted_rows(table, leaves, np.ones(leaves.shape))

    return predict


def weighted_rows(table: sparse.csr_matrix, rows: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return, for each row of `rows`, the weighted sum of those rows of the table."""
    starts = np.arange(len(rows) + 1) * rows.shape[1]
    picks = sparse.csr_matrix((weights.astype(np.float32).ravel(), rows.ravel(), starts), (len(rows), table.shape[0]))
    return (picks @ table).toarray()


def _with_rotated_location(inputs: np.ndarray, spatial: int, directions: np.ndarray) -> np.ndarray:
    if not spatial:
        return inputs
    turned = inputs[:, :1] * directions[0] + inputs[:, 1:2] * directions[1]
    return np.hstack([turned.astype(np.float32), inputs[:, 2:]])


def _composition(community: Community, seed: int) -> np.ndarray:
    """Return each site's shares of species, on the axes along which species occur together."""
    shares = sparse.diags(1 / community.by_site) @ community.counts
    if shares.shape[1] <= _AXES:
        return shares.toarray()
    weighted = sparse.diags(np.sqrt(community.by_site)) @ shares
    return shares @ randomized_svd(weighted, min(_AXES, shares.shape[0]), random_state=seed)[2].T
