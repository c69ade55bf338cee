"""The area of occupancy: occupied squares of 2 × 2 km, on an equal-area plane that is centred on the species."""

from __future__ import annotations

from itertools import product

import numpy as np

from ..defaults import OCCUPANCY_SQUARE_KM
from ..rasters.grid import cell_keys
from ..runtime.monitor import checkpoint
from .sphere import equal_area_km

SQUARE_KM2 = OCCUPANCY_SQUARE_KM**2
_SHIFTS = np.arange(8) / 8
_BLOCK = 256


def occupancy_of_points(points: np.ndarray) -> float:
    """Return the km² of the squares that hold unit vectors, at the best of 64 placings of the grid.

    The Red List guidelines ask for the smallest estimate where the grid's origin matters.
    """
    points = np.unique(points, axis=0)
    plane, counts = equal_area_km(points.mean(axis=0), points) / OCCUPANCY_SQUARE_KM, []
    for shift in product(_SHIFTS + 1 / 16, repeat=2):
        checkpoint()
        keys = np.sort(cell_keys(*np.floor(plane + shift).astype(np.int64).T))
        counts.append(1 + np.count_nonzero(np.diff(keys)))
    return SQUARE_KM2 * min(counts)


class OccupiedSquares:
    """The squares of one grid that hold any of the points added so far. They take a byte each, in blocks."""

    def __init__(self, centre: np.ndarray) -> None:
        self._centre = centre
        self._blocks: dict[int, np.ndarray] = {}

    def add(self, points: np.ndarray) -> None:
        squares = np.floor(equal_area_km(self._centre, points) / OCCUPANCY_SQUARE_KM).astype(np.int64)
        blocks, places = np.divmod(squares, _BLOCK)
        keys = cell_keys(*blocks.T)
        for key in np.unique(keys).tolist():
            self._blocks.setdefault(key, np.zeros((_BLOCK, _BLOCK), bool))[tuple(places[keys == key].T)] = True

    @property
    def km2(self) -> float:
        return SQUARE_KM2 * sum(map(np.count_nonzero, self._blocks.values()))
