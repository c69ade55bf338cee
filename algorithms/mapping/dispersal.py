"""How far a species can spread by each scenario's time, and which places lie within that reach."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import binary_erosion
from scipy.spatial import cKDTree

from .. import defaults
from ..errors import InputError
from ..geodesy import chord, geocentric
from ..rasters.futures import Future
from ..rasters.grid import Window, cell_keys
from ..runtime.monitor import checkpoint, warn
from ..runtime.tasks import run_tasks
from ..text import listing, rounded
from .change import ThresholdedMap, open_thresholded_maps
from .marks import SUITABLE

# So many cells take about 100 MB in a k-d tree.
_MOST_EDGE_CELLS = 2_000_000
_BATCH = 2**16


@dataclass(frozen=True)
class Dispersal:
    """A speed of spread, which starts in the `baseline_year`."""

    km_per_year: float
    baseline_year: int = defaults.BASELINE_YEAR

    def reaches(self, futures: Mapping[str, Future]) -> dict[str, float]:
        """Return the km that the species can cover by the middle of each scenario's period."""
        years = {name: future.year for name, future in futures.items() if future.year is not None}
        if undated := [name for name in futures if name not in years]:
            raise InputError(
                f"Dispersal needs each scenario's years, but no name tells those of {listing(undated, 8, True)}. "
                f"Give them in the labels of the scenarios, as in “{undated[0]}” and “/ / 2041-2060”, or leave the "
                "dispersal empty."
            )
        if early := [name for name, year in years.items() if year < self.baseline_year]:
            raise InputError(
                f"The period of {listing(early, 8, True)} is before {self.baseline_year}, when dispersal starts. "
                "Set an earlier baseline year, or leave the dispersal empty."
            )
        return {name: self.km_per_year * (year - self.baseline_year) for name, year in years.items()}


def edge_cells(inside: np.ndarray) -> np.ndarray:
    """Return which cells of a mask touch the outside or the array's border. One of these is nearest to any other."""
    return inside & ~binary_erosion(inside, np.ones((3, 3), bool))


class Origin:
    """The land that a species spreads from: the suitable cells of a map. Only the cells on its edge are held."""

    def __init__(self, thresholded: ThresholdedMap, most_cells: int = _MOST_EDGE_CELLS) -> None:
        self._map, self._stack = thresholded, open_thresholded_maps([thresholded])
        edges, block = np.empty((2, 0), np.int64), 1
        for found in run_tasks(self._edge, self._stack.window.tiles(*self._stack.tile_shape())):
            edges = np.hstack([edges, _one_a_block(found, block)])
            while edges.shape[1] > most_cells:
                block *= 2
                edges = _one_a_block(edges, block)
        grid = self._stack.grid
        if block > 1:
            error = rounded(np.sqrt(2) * (block - 1) * grid.cell_km())
            warn(f"The present range is so patchy that distances from it may be about {error} km too long.")
        places = np.empty((edges.shape[1], 3))
        for start in range(0, len(places), _BATCH):
            checkpoint()
            places[start : start + _BATCH] = geocentric(*grid.centres(*edges[:, start : start + _BATCH]), grid.crs)
        self._tree = cKDTree(places[np.isfinite(places).all(axis=1)])

    @property
    def is_empty(self) -> bool:
        return self._tree.n == 0

    def within(self, x: np.ndarray, y: np.ndarray, crs: str, km: float) -> np.ndarray:
        """Return whether each point is on this land, or within `km` on the ground of the centre of one of its cells."""
        near = np.zeros(len(x), bool)
        for start in range(0, len(x), _BATCH):
            checkpoint()
            places = geocentric(x[start : start + _BATCH], y[start : start + _BATCH], crs)
            # A point off the Earth goes to its centre, which is near nothing.
            distance = self._tree.query(np.nan_to_num(places), distance_upper_bound=chord(km))[0]
            near[start : start + _BATCH] = np.isfinite(distance)
        values = self._stack.values_at(*self._stack.grid.cells(x[~near], y[~near], crs))[0]
        near[~near] = self._map.classes(values) == SUITABLE
        return near

    def _edge(self, tile: Window) -> np.ndarray:
        indices, values = self._stack.read_tile(tile)
        inside = np.zeros(tile.size, bool)
        inside[indices] = self._map.classes(values[0]) == SUITABLE
        return np.array(tile.cells(np.flatnonzero(edge_cells(inside.reshape(tile.shape)))))


def _one_a_block(cells: np.ndarray, block: int) -> np.ndarray:
    """Return the first of the rows and columns in each square of `block` cells a side."""
    return cells[:, np.unique(cell_keys(*(cells // block)), return_index=True)[1]]
