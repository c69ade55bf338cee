"""How closely a predictor follows the distance to the records, or their density.

The measure is the share of pairs of zeros that such a surface and the predictor put in different orders. If the
records merely sample a habitat, that disorder is sampling error, and using all the records instead of half lowers
it by about a factor of √2. If the predictor was made from the records, it falls much further.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from enum import IntEnum

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist
from scipy.stats import kendalltau

from ..runtime.monitor import checkpoint
from .samples import Samples

# How many zeros are compared, the most distances held at once, and how many random halves of the records are tried.
_PROBES, _MIN_PROBES, _DISTANCES, _HALVES = 1000, 100, 5_000_000, 6
# Kernel widths as shares of the area's width.
_WIDTHS = 2 ** -np.arange(3, 10, 0.5)
# Limits of the misfit, chosen on the development species. The `giveaways` benchmark tests them on the others.
_WORTH_TESTING, _CLOSE, _EXACT, _MIN_FALL = 0.25, 0.1, 0.001, 0.02

_Misfit = Callable[[np.ndarray, np.ndarray], float]


class Resemblance(IntEnum):
    """How closely a predictor follows the records."""

    NONE = 0
    CLOSE = 1
    SAME = 2


class RecordPattern:
    """Surfaces of distance and density made from the records, to compare predictors with.

    `free` marks the zeros outside the records' cells. `beside` is the nearest of them to each presence.
    """

    def __init__(self, samples: Samples, free: np.ndarray) -> None:
        random = np.random.default_rng(0)
        self._present, self._zeros = samples.y == 1, random.permutation(np.flatnonzero(free))
        halves = [random.permutation(samples.presences) % 2 for _ in range(_HALVES)]
        self._sets = np.array([np.ones(samples.presences), *halves], bool)
        self._probes = int(np.clip(_DISTANCES // samples.presences, _MIN_PROBES, _PROBES))
        # Users' layers measure distance on the ground or in degrees.
        self._positions = [xy for xy in (samples.xy_km, samples.lonlat) if xy is not None]
        xy_km = self._positions[0]
        self.beside = self._zeros[KDTree(xy_km[self._zeros]).query(xy_km[self._present])[1]]
        self._nearness = -KDTree(xy_km[self._present]).query(xy_km[self._zeros[: self._probes]])[0]

    def resemblance(self, values: np.ndarray, auc: float) -> Resemblance:
        """Judge a predictor whose `values` are higher at the presences, and which alone scores `auc`."""
        zeros = values[self._zeros]
        if _disorder(zeros[: self._probes], self._nearness) > _WORTH_TESTING:
            return Resemblance.NONE
        whole, half = self._best_fit(values, self._zeros, _disorder)
        if whole > min(_CLOSE, half / 2, half - _MIN_FALL):
            return Resemblance.NONE
        # Patches of habitat that each hold a record differ from a buffer around the records only at their edges.
        if len(np.unique(zeros)) == 2:
            return Resemblance.CLOSE if whole <= _EXACT else Resemblance.NONE
        if auc >= 1 - _EXACT:
            return Resemblance.SAME
        # Within a real habitat, the predictor does not rise towards each single record.
        edge = min(np.quantile(values[self._present], 0.25), np.sort(zeros)[-min(_MIN_PROBES, len(zeros))])
        within, half_within = self._best_fit(values, self._zeros[zeros >= edge], _disorder)
        if whole < half / 4 and within < min(_CLOSE, half_within / 2):
            return Resemblance.SAME
        # A density is matched in its values too. For a real habitat, the residual variance only halves.
        # Distances are not tried: far from the records, the distance to their habitat is much the same.
        residual, half_residual = self._best_fit(values, self._zeros, _residual, distances=False)
        return Resemblance.SAME if residual < min(_CLOSE, half_residual / 4) else Resemblance.CLOSE

    def _best_fit(
        self, values: np.ndarray, rows: np.ndarray, misfit: _Misfit, distances: bool = True
    ) -> tuple[float, float]:
        """Return the least misfit of any surface at these rows, and that surface's mean misfit with half."""
        rows = rows[: self._probes]
        best = min(self._surfaces(rows, distances), key=lambda surfaces: misfit(values[rows], surfaces[0]))
        whole, *halves = (misfit(values[rows], surface) for surface in best)
        return whole, float(np.mean(halves))

    def _surfaces(self, rows: np.ndarray, distances: bool) -> Iterator[np.ndarray]:
        """Yield each kind of surface at these rows, made from all the records and then from each half."""
        for xy in self._positions:
            probes, records = xy[rows], xy[self._present]
            if distances:
                yield -np.array([KDTree(records[chosen]).query(probes)[0] for chosen in self._sets])
            squares = cdist(records, probes, "sqeuclidean").astype(np.float32)
            for width in np.ptp(xy, axis=0).max() * _WIDTHS:
                checkpoint()
                yield self._sets.astype(np.float32) @ np.exp(np.maximum(squares / np.float32(-2 * width**2), -80))


def _disorder(values: np.ndarray, surface: np.ndarray) -> float:
    """Return the share of pairs that the surface puts in the wrong order, among those whose values differ."""
    if np.ptp(values) == 0 or np.ptp(surface) == 0:
        return 0.5
    ties = (np.square(np.unique(part, return_counts=True)[1], dtype=float).sum() for part in (surface, values))
    in_surface, in_values = (len(values) ** 2 - tied for tied in ties)
    return float(1 - kendalltau(values, surface)[0] * np.sqrt(in_surface / in_values)) / 2


def _residual(values: np.ndarray, surface: np.ndarray) -> float:
    """Return the share of the values' variance that a straight line through the surface leaves."""
    return 1.0 if np.ptp(values) == 0 or np.ptp(surface) == 0 else float(1 - np.corrcoef(values, surface)[0, 1] ** 2)
