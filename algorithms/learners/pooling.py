"""Means of small groups of rows, which describe a table without giving away any one row."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .base import row_keys
from .predictors import Predictor

# No mean is taken over fewer rows than this.
MIN_GROUP_ROWS = 5
_QUANTILES = 1_000
_MAX_SPLITS = 12


def pooled_values(values: np.ndarray) -> np.ndarray:
    """Return one predictor's lowest value, the means of equal runs of its sorted values, and its highest value.

    The means are rounded down to a hundredth or less of the interquartile range, since the exact value of a
    much-recorded cell could be looked up in a raster.
    """
    ordered, runs = np.sort(values), int(np.clip(len(values) // MIN_GROUP_ROWS, 1, _QUANTILES))
    edges = np.linspace(0, len(values), runs + 1).astype(int)
    means = (np.add.reduceat(ordered, edges[:-1]) / np.diff(edges)).clip(ordered[edges[:-1]], ordered[edges[1:] - 1])
    if spread := np.ptp(np.quantile(ordered, [0.25, 0.75])) or np.ptp(np.quantile(np.unique(ordered), [0.25, 0.75])):
        step = 2 ** np.floor(np.log2(spread / 100))
        means = np.maximum(np.floor(means / step) * step, ordered[0])
    return np.concatenate([ordered[:1], means, ordered[-1:]])


def pooled_rows(
    predictors: Sequence[Predictor], values: np.ndarray, scales: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the centres of groups of similar rows, as predictors × groups, and the part that each lies in.

    A group stays within one of the `parts` and, where enough rows share them, within one set of classes. It is
    halved along its widest predictor, as multiplied by `scales`, for as long as both halves are large enough.
    Equal rows count once, so presences add nothing where the background holds their cells too.
    """
    measured = np.array([not predictor.levels for predictor in predictors])
    if measured.any():
        distinct = np.unique(row_keys(values), return_index=True)[1]
        if len(distinct) >= 2 * MIN_GROUP_ROWS:
            values, parts = values[:, distinct], parts[distinct]
    group = _without_small_groups(
        row_keys([parts.astype(float), *values[~measured]]), row_keys([parts.astype(float)]), np.zeros(len(parts))
    )
    if measured.any():
        group = _split_groups(group, values[measured] * scales[measured, None])
    sizes = np.bincount(group)
    centres = [
        _mode_by_group(group, row) if predictor.levels else np.bincount(group, row) / sizes
        for predictor, row in zip(predictors, values)
    ]
    return np.array(centres), _mode_by_group(group, parts)


def _without_small_groups(*keys: np.ndarray) -> np.ndarray:
    """Number the rows by the first of the keys that enough of them share. The last few join another group."""
    group = np.full(len(keys[0]), -1)
    for key in keys:
        left = np.flatnonzero(group < 0)
        _, inverse, sizes = np.unique(key[left], return_inverse=True, return_counts=True)
        enough = sizes[inverse] >= MIN_GROUP_ROWS
        group[left[enough]] = group.max() + 1 + inverse[enough]
    return np.unique(np.where(group < 0, max(group.max(), 0), group), return_inverse=True)[1]


def _split_groups(group: np.ndarray, points: np.ndarray) -> np.ndarray:
    points, rows = points - points.mean(axis=1, keepdims=True), np.arange(len(group))
    for _ in range(_MAX_SPLITS):
        sizes = np.bincount(group)
        if sizes.max() < 2 * MIN_GROUP_ROWS:
            break
        spreads = [np.bincount(group, row**2) - np.bincount(group, row) ** 2 / sizes for row in points]
        order, rank = np.lexsort((points[np.argmax(spreads, axis=0)[group], rows], group)), np.empty_like(rows)
        rank[order] = rows - (np.cumsum(sizes) - sizes)[group[order]]
        upper = (rank >= sizes[group] // 2) & (sizes[group] >= 2 * MIN_GROUP_ROWS)
        group = np.unique(2 * group + upper, return_inverse=True)[1]
    return group


def _mode_by_group(group: np.ndarray, labels: np.ndarray) -> np.ndarray:
    counts = pd.DataFrame({"group": group, "label": labels}).groupby(["group", "label"]).size()
    pairs = counts.sort_values(ascending=False, kind="stable").index.to_frame(index=False)
    return pairs.drop_duplicates("group").sort_values("group")["label"].to_numpy()
