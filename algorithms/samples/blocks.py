"""Spatial blocks: the parts of a study area that count as independent of each other."""

from __future__ import annotations

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from ..rasters.grid import cell_keys
from .samples import Samples, is_categorical

# Predictors count as independent where their correlation has fallen to this.
_INDEPENDENT = 0.1
# A range fills about a third of the default study area, and a block about two squares. So many squares thus give
# the records about 15 blocks, three for each of five folds.
_SQUARES = 90
_MAX_LINKED = 2_000


def block_size(samples: Samples) -> float:
    """Return twice the reach of the predictors' autocorrelation in km, or the most that the study area allows.

    The size never shrinks to fit the records, since that would cut a cluster of them into neighbours. It is
    rounded to one of ten steps in a power of ten, so that another draw of the background seldom changes it.
    """
    xy_km = samples.xy_km
    if xy_km is None:
        raise ValueError("blocks need positions")
    span = max(float(np.ptp(xy_km, axis=0).max()), 1e-6)
    # With few rows, squares would be counted as empty that are not.
    squares = min(_SQUARES, len(np.unique(xy_km, axis=0)) / 3)
    km, some = span / np.sqrt(max(squares, 1)), xy_km[:: len(xy_km) // 20_000 + 1]
    for _ in range(6):
        occupied = np.mean([square_blocks(some, km, shift).max() + 1 for shift in (0, 0.25, 0.5, 0.75)])
        km *= np.sqrt(occupied / max(squares, 1))
    reach = (
        autocorrelation_range(samples) if samples.autocorrelation_range_km is None else samples.autocorrelation_range_km
    )
    # Records cluster, whatever the predictors do, so blocks start at half the size that the area allows.
    km = float(np.clip(2 * reach, km / 2, km))
    return float(f"{10 ** (round(10 * np.log10(km)) / 10):.2g}")


def cluster_blocks(xy_km: np.ndarray, present: np.ndarray, km: float) -> np.ndarray:
    """Return each row's block, numbered from 0, with those that hold presences first.

    Presences are joined into groups until any two groups are on average over `km` apart, so edges run through the
    gaps between clusters. A zero joins the nearest presence within `km`. The other zeros form squares.
    """
    records = xy_km[present][:: int(present.sum()) // _MAX_LINKED + 1]
    if len(records) == 0:
        return square_blocks(xy_km, km)
    group = fcluster(linkage(records, "average"), km, "distance") if len(records) > 1 else np.ones(1, int)
    distance, nearest = cKDTree(records).query(xy_km)
    # Numbered in the order of the rows, groups do not depend on the order in which they were joined.
    first = np.unique(group, return_index=True)[1]
    blocks, far = np.argsort(np.argsort(first))[group - 1][nearest], ~present & (distance > km)
    blocks[far] = len(first) + square_blocks(xy_km[far], km) if far.any() else 0
    return blocks


def square_blocks(xy_km: np.ndarray, km: float, shift: np.ndarray | float = 0) -> np.ndarray:
    """Return each row's square, numbered from 0. `shift` moves the lattice by that share of a square."""
    column, row = np.floor((xy_km - xy_km.min(axis=0)) / km + shift).astype(np.int64).T
    return np.unique(cell_keys(column, row), return_inverse=True)[1]


def autocorrelation_range(samples: Samples) -> float:
    """Return the distance in km at which the smoothest predictor stops resembling itself, if that is short."""
    if samples.xy_km is None or not samples.names:
        return np.inf
    rows = np.random.default_rng(0).permutation(len(samples))[:1500]
    distance = pdist(samples.xy_km[rows])
    edges = distance.max() * np.geomspace(1 / 200, 1 / 2, 25)
    ring = np.searchsorted(edges, distance)
    pairs = np.bincount(ring, minlength=len(edges) + 1)[:-1]
    reach = 0.0
    for _, column in samples.X.iloc[rows].items():
        if is_categorical(column):
            unlike = pdist(column.cat.codes.to_numpy(float)[:, None], "hamming")
        else:
            unlike = pdist(rankdata(column)[:, None], "sqeuclidean")
        if unlike.any():
            variogram = np.bincount(ring, unlike, len(edges) + 1)[:-1] / np.maximum(pairs, 1) / unlike.mean()
            independent = (pairs >= 30) & (variogram >= 1 - _INDEPENDENT)
            reach = max(reach, edges[independent][0] if independent.any() else np.inf)
        # No block is wider than half the area, so a longer reach would change nothing.
        if 4 * reach >= np.ptp(samples.xy_km, axis=0).max():
            break
    return reach
