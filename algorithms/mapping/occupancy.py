"""The likely present range: suitable land, less what the species has not reached."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import cdist

from ..geodesy import geocentric
from ..rasters.grid import Grid, Window, cell_keys
from ..runtime.monitor import checkpoint
from .change import ThresholdedMap, open_thresholded_maps
from .intervals import interval
from .marks import NO_ANALOGUE, SUITABLE, has_mark, is_suitable
from .measuring import CellAreas
from .tiles import write_rasters

# Land counts as reached until it has under a quarter of the records that its habitat and the search would give.
# That, and the kernel's width, were chosen on virtual species that the benchmark `ranges` does not use.
_SHORTFALL = 4
# Sums of kernels are taken between the centres of cubes of this share of the kernel's width.
_CUBE = 0.25


@dataclass(frozen=True)
class RangeArea:
    """The range in km² with its 95% interval, and what lies beside it in environments with no analogue."""

    km2: float
    low: float
    high: float
    no_analogue_km2: float
    kernel_km: float


@dataclass(frozen=True)
class AccessibilityWeight:
    """A weight from 0 to 1 for each place, by its nearness to the records and by where people looked.

    It compares the records found nearby with those expected from the suitable zeros nearby. Where nobody looked,
    it falls with the distance to the nearest record. Positions are geocentric, in km.
    """

    records: np.ndarray
    searched: np.ndarray
    expected: np.ndarray
    width: float

    @classmethod
    def fit(cls, degrees: np.ndarray, present: np.ndarray, habitat: np.ndarray, cell_km: float) -> AccessibilityWeight:
        """Fit the weight to the rows of the samples. `habitat` is each row's suitability, or 0 where it is unsuitable.

        The kernel's width lies between the usual gap from a record to the next and a quarter of their spread.
        """
        places = geocentric(*degrees.T)
        records, looked = places[present], ~present & (habitat > 0)
        gap = np.quantile(cKDTree(records).query(records, 2)[0][:, 1], 0.9)
        spread = np.median(np.linalg.norm(records - np.median(records, axis=0), axis=1))
        width = max(np.sqrt(gap * spread / 4), gap / 2, 2 * cell_km)
        return cls(records, places[looked], habitat[looked] * len(records) / (habitat[looked].sum() or 1), float(width))

    def __call__(self, places: np.ndarray) -> np.ndarray:
        distance = cKDTree(self.records).query(places, distance_upper_bound=8 * self.width)[0]
        weight, near = np.zeros(len(places)), np.isfinite(distance)
        centres, which, _ = self._pooled(places[near], np.ones(near.sum()))
        found, expected = (
            self._density(centres, *sources)[which]
            for sources in ((self.records, np.ones(len(self.records))), (self.searched, self.expected))
        )
        # One record's worth of doubt keeps the ratio sensible where few are expected.
        weight[near] = (_SHORTFALL * found + np.exp(-0.5 * (distance[near] / (2 * self.width)) ** 2)) / (expected + 1)
        return weight.clip(max=1)

    def _pooled(self, places: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the centres of the cubes that hold the places, each place's cube, and each cube's weight."""
        cubes = np.floor(places / (_CUBE * self.width)).astype(np.int64)
        offsets = cubes - cubes.min(axis=0, initial=2**62)
        keys = (offsets[:, 0] * 2**21 + offsets[:, 1]) * 2**21 + offsets[:, 2]
        _, first, which = np.unique(keys, return_index=True, return_inverse=True)
        return (cubes[first] + 0.5) * _CUBE * self.width, which, np.bincount(which, weight)

    def _density(self, centres: np.ndarray, sources: np.ndarray, weight: np.ndarray) -> np.ndarray:
        sources, _, weight = self._pooled(sources, weight)
        density = np.zeros(len(centres))
        for start in range(0, len(centres), 256):
            checkpoint()
            some = centres[start : start + 256]
            close = ((sources > some.min(axis=0) - 4 * self.width) & (sources < some.max(axis=0) + 4 * self.width)).all(
                axis=1
            )
            density[start : start + 256] = (
                np.exp(-0.5 * cdist(some, sources[close], "sqeuclidean") / self.width**2) @ weight[close]
            )
        return density


def range_map(
    thresholded: ThresholdedMap,
    grid: Grid,
    window: Window,
    reached: AccessibilityWeight,
    recorded: np.ndarray,
    path: Path | None,
    trusted: bool,
) -> RangeArea:
    """Measure the range, and write it if there is a path. `thresholded` is the map of the `window` of `grid`.

    A cell is in the range if its suitability times its weight reaches the threshold, or if its key is among those of
    the `recorded` cells. Unless the map is `trusted`, only the latter count.
    """
    stack, thresholds = open_thresholded_maps([thresholded]), (thresholded.threshold, *thresholded.alternatives)
    measure = CellAreas(stack.grid, stack.window)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        scores, (rows, columns) = values[0].copy(), tile.cells(indices)
        rows, columns = rows + window.top, columns + window.left
        seen, weighed = np.isin(cell_keys(rows, columns), recorded), is_suitable(scores, min(thresholds)) & trusted
        scores[weighed] *= reached(geocentric(*grid.centres(rows[weighed], columns[weighed]), grid.crs))
        inside = np.where(has_mark(values[0]) & thresholded.marked, np.uint8(NO_ANALOGUE), np.uint8(SUITABLE))
        codes = [np.where(seen, np.uint8(SUITABLE), inside * (weighed & is_suitable(scores, t))) for t in thresholds]
        return codes[0][None], np.array([measure.class_sums(tile, indices, each, 3, skip=1)[:, 0] for each in codes])

    paths = {"range": path} if path else {}
    areas = np.sum(write_rasters(stack, stack.window, paths, compute, classes=["range"]), axis=0)
    km2 = float(areas[0, SUITABLE])
    return RangeArea(km2, *interval(km2, areas[1:, SUITABLE]), float(areas[0, NO_ANALOGUE]), reached.width)
