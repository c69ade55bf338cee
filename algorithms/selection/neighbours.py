"""Exact nearest neighbours by Manhattan distance, in memory linear in the rows."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.spatial import cKDTree

Search = Callable[[np.ndarray], np.ndarray]

# A k-d tree stops pruning when the data spread over more independent directions than this.
_TREE_DIMENSIONS = 6
# With more columns than that, it needs this many rows to beat the scan even if they are correlated.
_SCAN_ROWS = 8_000
_BINS = 8
_SLAB = 2**19


def neighbour_search(targets: np.ndarray, k: int) -> Search:
    """Return a function that gives, for each query row, the positions of the `k` nearest rows of `targets`."""
    moderate = len(targets) < _SCAN_ROWS and targets.shape[1] > _TREE_DIMENSIONS
    if len(targets) > 100 * k and (moderate or _effective_dimensions(targets) > _TREE_DIMENSIONS):
        return _BoundedScan(targets, k)
    tree = cKDTree(targets, leafsize=48)
    return lambda queries: tree.query(queries, k, p=1)[1].reshape(len(queries), k)


def _effective_dimensions(points: np.ndarray) -> float:
    covariance = np.atleast_2d(np.cov(points[:: len(points) // 2000 + 1].T))
    return float(np.trace(covariance) ** 2 / max((covariance**2).sum(), 1e-300))


class _BoundedScan:
    """A search that bounds every distance by one matrix product, and measures only the pairs that could be near.

    Cut each axis into bins, and let f be how much of a bin of width w lies below a value. Then |x − y|
    is the sum of |f(x) − f(y)|, and so at least that of (f(x) − f(y))² / w: a Euclidean distance.
    """

    def __init__(self, targets: np.ndarray, k: int) -> None:
        self._k, self._targets = k, targets
        edges = np.quantile(targets, np.linspace(0.005, 0.995, _BINS + 1), axis=0)
        # Quantiles alone would leave the sparse tails too coarse.
        edges = (edges + np.linspace(edges[0], edges[-1], _BINS + 1)) / 2
        self._bin, self._axis = np.nonzero(np.diff(edges, axis=0) > 0)
        self._low, self._width = edges[self._bin, self._axis], np.diff(edges, axis=0)[self._bin, self._axis]
        self._order = np.random.default_rng(0).permutation(len(targets))
        filled = self._fill(targets[self._order])
        self._right = np.ascontiguousarray(np.column_stack([-2 * filled, (filled**2).sum(axis=1)]).T, np.float32)

    def __call__(self, queries: np.ndarray) -> np.ndarray:
        step = max(_SLAB // len(self._targets), 64)
        scratch = np.empty((step, len(self._targets)), np.float32)
        return np.vstack([self._nearest(queries[at : at + step], scratch) for at in range(0, len(queries), step)])

    def _fill(self, points: np.ndarray) -> np.ndarray:
        return (np.clip(points[:, self._axis] - self._low, 0, self._width) - self._width / 2) / np.sqrt(self._width)

    def _nearest(self, queries: np.ndarray, scratch: np.ndarray) -> np.ndarray:
        n, k, filled = len(queries), self._k, self._fill(queries)
        left = np.column_stack([filled, np.ones(n)]).astype(np.float32)
        bounds = np.matmul(left, self._right, out=scratch[:n])
        # The best of each of 3k groups are good candidates, so their kth distance is a tight radius.
        size = bounds.shape[1] // (3 * k)
        some = bounds[:, : 3 * k * size].reshape(n, 3 * k, size).argmin(axis=2) + size * np.arange(3 * k)
        distances = self._distances(queries, np.repeat(np.arange(n), 3 * k), some.ravel()).reshape(n, -1)
        radius = np.partition(distances, k - 1, axis=1)[:, k - 1]
        reach = (radius - (filled**2).sum(axis=1) + 1e-4 * self._width.sum()).astype(np.float32)
        rows, columns = np.divmod(np.flatnonzero(bounds <= reach[:, None]), bounds.shape[1])
        distances = self._distances(queries, rows, columns)
        within = np.flatnonzero(distances <= radius[rows] + 1e-12)
        within = within[np.lexsort((distances[within], rows[within]))]
        return self._order[columns[within[np.searchsorted(rows[within], np.arange(n))[:, None] + np.arange(k)]]]

    def _distances(self, queries: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        gaps = self._targets.take(self._order[columns], axis=0)
        gaps -= queries.take(rows, axis=0)
        return np.abs(gaps, out=gaps) @ np.ones(gaps.shape[1])
