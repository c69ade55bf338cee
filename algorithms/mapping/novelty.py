"""MESS: how unlike some reference rows a place is."""

from __future__ import annotations

import numpy as np


class Mess:
    """MESS (Elith et al. 2010) against reference values of predictors × rows, as `dismo::mess` computes it."""

    def __init__(self, reference: np.ndarray) -> None:
        self._scales = [_Scale(row) for row in reference]

    def __call__(self, values: np.ndarray) -> np.ndarray:
        """Return the lowest similarity of each cell, and the number, from 1, of the first predictor that has it."""
        lowest = np.full((2, values.shape[1]), np.inf)
        for start in range(0, values.shape[1], 2**15):
            least, which = lowest[:, start : start + 2**15]
            for number, (scale, row) in enumerate(zip(self._scales, values[:, start : start + 2**15]), 1):
                similarity = scale.similarity(row)
                np.putmask(which, similarity < least, number)
                np.minimum(least, similarity, out=least)
        return lowest


class _Scale:
    """One predictor's similarity. A value's narrow bin says where in the reference to start looking for its rank."""

    def __init__(self, reference: np.ndarray) -> None:
        steps, counts = np.unique(reference, return_counts=True)
        share = 100 * np.append(0, np.cumsum(counts)) / len(reference)
        self._by_rank, self._steps = np.where(share > 50, 200 - 2 * share, 2 * share), np.append(steps, np.inf)
        self._low, self._high, self._last = steps[0], steps[-1], 4 * len(steps)
        # Any departure from a constant is wholly new.
        self._span = (self._high - self._low) or 1e-9
        self._starts = np.searchsorted(self._bins(steps), np.arange(self._last + 1)).astype(np.int32)

    def _bins(self, values: np.ndarray) -> np.ndarray:
        return ((values - self._low) * (self._last / self._span)).clip(0, self._last).astype(np.intp)

    def similarity(self, values: np.ndarray) -> np.ndarray:
        rank = self._starts.take(self._bins(values))
        further = np.flatnonzero(self._steps.take(rank) <= values)
        for _ in range(3):
            rank[further] += 1
            further = further[self._steps.take(rank[further]) <= values[further]]
        rank[further] = np.searchsorted(self._steps, values[further], "right")
        result, beyond = self._by_rank.take(rank), np.flatnonzero((values < self._low) | (values > self._high))
        result[beyond] = 100 * np.minimum(values[beyond] - self._low, self._high - values[beyond]) / self._span
        return result
