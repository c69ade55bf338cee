"""Two ways to find the leaf that each row reaches in each tree. Both take arrays that `trees` has checked.

`NumpyTraversal` needs only numpy. `SklearnTraversal` is faster, but rests on how scikit-learn pickles a tree, which
any release may change. It is used only after it has given the same leaves as the other on a set of test trees.
"""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeRegressor

from .base import Arrays

# Pairs of a row and a tree that go down together: enough to outweigh Python's overhead, and few enough for the cache.
_PATHS_AT_ONCE = 2**15
# Setting aside the paths that have ended costs about as much as a step.
_STEPS_BETWEEN_CHECKS = 4
# Runs of this many rows are traversed as one. That pays for many rows and trees, while few runs span two leaves.
_RUN, _MIN_ROWS_FOR_RUNS, _MIN_TREES_FOR_RUNS, _MAX_PARTED = 8, 4096, 20, 0.45


def traversal(arrays: Arrays, features: int) -> NumpyTraversal | SklearnTraversal:
    """Return the fastest traversal that works with the installed scikit-learn."""
    with suppress(Exception):
        if sklearn_agrees():
            return SklearnTraversal(arrays, features)
    return NumpyTraversal(arrays)


class NumpyTraversal:
    """A traversal that moves many rows down many trees, a level at a time."""

    def __init__(self, arrays: Arrays) -> None:
        sizes = arrays["tree_size"].astype(np.intp)
        self._roots = np.cumsum(sizes) - sizes
        is_split = arrays["left"] >= 0
        children = np.column_stack([arrays["right"], arrays["left"]]) + np.repeat(self._roots, sizes)[:, None]
        # A leaf leads to itself. Node n has the places 2n and 2n + 1, so adding a comparison to 2n picks its child.
        self._next = 2 * np.where(is_split[:, None], children, np.arange(len(is_split))[:, None]).ravel()
        self._is_split = is_split.repeat(2)
        self._feature = np.where(is_split, arrays["feature"], 0).astype(np.intp).repeat(2)
        self._threshold = _float32_at_most(arrays["threshold"]).repeat(2)

    def leaves(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, for each tree, the node at which each row of the float32 `inputs` ends."""
        flat, row_starts = inputs.ravel(), np.arange(len(inputs), dtype=np.intp) * inputs.shape[1]
        together = max(_PATHS_AT_ONCE // max(len(inputs), 1), 1)
        for first in range(0, len(self._roots), together):
            roots = self._roots[first : first + together]
            ends = self._descend(flat, np.tile(row_starts, len(roots)), (2 * roots).repeat(len(inputs)))
            yield from (ends >> 1).reshape(len(roots), len(inputs)) - roots[:, None]

    def _descend(self, flat: np.ndarray, row_starts: np.ndarray, places: np.ndarray) -> np.ndarray:
        ends, paths = np.empty_like(places), np.arange(len(places), dtype=np.intp)
        while len(places):
            for _ in range(_STEPS_BETWEEN_CHECKS):
                cells = self._feature.take(places, mode="wrap")
                cells += row_starts
                places += flat.take(cells, mode="wrap") <= self._threshold.take(places, mode="wrap")
                places = self._next.take(places, mode="wrap")
            ends[paths] = places
            going = np.flatnonzero(self._is_split.take(places, mode="wrap"))
            places, row_starts, paths = (part.take(going, mode="wrap") for part in (places, row_starts, paths))
        return ends


class SklearnTraversal:
    """A traversal that puts the arrays into scikit-learn's compiled trees.

    The constructor's arguments, and any field of a node that we do not know, are copied from a tree that
    scikit-learn grew itself.
    """

    def __init__(self, arrays: Arrays, features: int) -> None:
        make, arguments, state = _pickled_stump(features)
        # The stump's first node is a split, and its second is a leaf.
        nodes = state["nodes"].take((arrays["left"] < 0).astype(np.intp))
        nodes["left_child"], nodes["right_child"] = arrays["left"], arrays["right"]
        nodes["feature"], nodes["threshold"] = arrays["feature"], arrays["threshold"]
        if "missing_go_to_left" in nodes.dtype.names:
            nodes["missing_go_to_left"] = False
        self._trees = []
        for own in np.split(nodes, np.cumsum(arrays["tree_size"])[:-1]):
            tree, size = make(*arguments), len(own)
            values = np.zeros((size, 1, 1))
            tree.__setstate__({**state, "max_depth": size, "node_count": size, "nodes": own, "values": values})
            self._trees.append(tree)

    def leaves(self, inputs: np.ndarray) -> Iterator[np.ndarray]:
        """Yield, for each tree, the node at which each row of the float32 `inputs` ends."""
        trees = iter(self._trees)
        if len(inputs) >= _MIN_ROWS_FOR_RUNS and len(self._trees) >= _MIN_TREES_FOR_RUNS:
            yield from _leaves_by_runs(trees, inputs)
        for tree in trees:
            yield tree.apply(inputs)


def _leaves_by_runs(trees: Iterator[Any], inputs: np.ndarray) -> Iterator[np.ndarray]:
    """Yield the leaves of the next trees, for as long as most runs of neighbouring rows share a leaf.

    They do on smooth rasters. A leaf is a box, so it holds a whole run if it holds the run's lowest and highest values.
    """
    filled = np.pad(inputs, ((0, -len(inputs) % _RUN), (0, 0)), "edge")
    runs = np.ascontiguousarray(filled).reshape(-1, _RUN, inputs.shape[1])
    members = runs.transpose(1, 0, 2).copy()
    # NaN always goes right, so it counts as the highest value.
    corners = np.stack([np.fmin.reduce(members), members.max(axis=0)], axis=1).reshape(-1, inputs.shape[1])
    shares = []
    for tree in trees:
        low, high = tree.apply(corners).reshape(-1, 2).T
        parted = np.flatnonzero(low != high)
        leaves = low.repeat(_RUN).reshape(-1, _RUN)
        leaves[parted] = tree.apply(runs.take(parted, axis=0).reshape(-1, inputs.shape[1])).reshape(-1, _RUN)
        yield leaves.ravel()[: len(inputs)]
        shares.append(len(parted) / len(runs))
        if sum(shares) > _MAX_PARTED * len(shares):
            return


@cache
def sklearn_agrees() -> bool:
    """Return whether both traversals find the same leaves, for rows at, beside and far from the thresholds."""
    rng, features, splits = np.random.default_rng(0), 5, 63
    cuts = np.array([-1e6, -1.5, 0, 0.1, 1, 7, 300.7])
    near = cuts.astype(np.float32)
    beside = [np.nextafter(near, np.float32(side)) for side in (-np.inf, np.inf)]
    inputs = rng.choice(np.concatenate([near, *beside, [np.nan]]), (500, features)).astype(np.float32)
    # One full tree, in which node n has the children 2n + 1 and 2n + 2, and then one that is only a leaf.
    left, leaves = 2 * np.arange(splits) + 1, np.full(splits + 2, -1)
    arrays = {
        "tree_size": np.array([2 * splits + 1, 1]),
        "left": np.append(left, leaves),
        "right": np.append(left + 1, leaves),
        "feature": np.append(rng.integers(features, size=splits), leaves),
        "threshold": rng.choice(cuts, splits + len(leaves)),
    }
    expected = list(NumpyTraversal(arrays).leaves(inputs))
    try:
        return np.array_equal(list(SklearnTraversal(arrays, features).leaves(inputs)), expected)
    except Exception:
        return False


@cache
def _pickled_stump(features: int) -> Any:
    inputs = np.repeat([[0.0], [1.0]], features, axis=1)
    return DecisionTreeRegressor(random_state=0).fit(inputs, [0.0, 1.0]).tree_.__reduce__()


def _float32_at_most(values: np.ndarray) -> np.ndarray:
    """Round down to float32, which leaves every comparison with a float32 as it was."""
    with np.errstate(over="ignore", under="ignore"):
        rounded = values.astype(np.float32)
        return np.where(rounded > values, np.nextafter(rounded, np.float32(-np.inf)), rounded)
