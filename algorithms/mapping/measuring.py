"""True areas and centres of sets of cells, on any grid."""

from __future__ import annotations

import numpy as np
from scipy.ndimage import distance_transform_edt

from ..geodesy import geocentric
from ..rasters.grid import Grid, Window

_NODES = 161


class CellAreas:
    """A cell's area and position change slowly, so they are found on a lattice and interpolated between.

    That is exact up to 161 cells a side, and within a ten-thousandth on a world map.
    """

    def __init__(self, grid: Grid, window: Window) -> None:
        self._nodes = [
            np.linspace(start, end - 1, min(end - start, _NODES)) for start, end in zip(window[:2], window[2:])
        ]
        rows, columns = (part.ravel() for part in np.meshgrid(*self._nodes, indexing="ij"))
        areas = grid.cell_areas(rows, columns)[:, None]
        fields = np.hstack([areas, areas * geocentric(*grid.centres(rows, columns), grid.crs)])
        fields = fields.reshape(*map(len, self._nodes), 4)
        # The corners of a world map may lie off the Earth.
        nearest = distance_transform_edt(np.isnan(fields).any(axis=2), return_distances=False, return_indices=True)
        self._fields = fields[tuple(nearest)]

    def sums(self, tile: Window, masks: np.ndarray) -> np.ndarray:
        """Return, for each of masks × rows × columns: its km², then its area-weighted sum of geocentric positions."""
        down, near, across = self._factors(tile)
        return np.array(
            [np.tensordot((down.T @ mask.astype(np.float32)).astype(float) @ across, near) for mask in masks]
        )

    def class_sums(
        self, tile: Window, indices: np.ndarray, codes: np.ndarray, classes: int, skip: int = 0
    ) -> np.ndarray:
        """Return `sums` for each class, given the classes of some of a tile's cells. The first `skip` stay 0."""
        cells, sums = np.full(tile.size, classes, np.uint8), np.zeros((classes, 4))
        cells[indices] = codes
        for code in np.flatnonzero(np.bincount(codes, minlength=classes)[skip:]) + skip:
            sums[code] = self.sums(tile, (cells == code).reshape(1, *tile.shape))[0]
        return sums

    def of_cells(self, tile: Window) -> np.ndarray:
        """Return the km² of each cell of a tile, as rows × columns."""
        down, near, across = self._factors(tile)
        return down @ near[..., 0] @ across.T

    def in_rings(self, window: Window, rows: np.ndarray, columns: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """Return the km² inside closed rings that run along the edges of a window's cells.

        `rows` and `columns` count the edges from the window's corner. `ends` says where each ring's points stop.
        """
        down, near, across = self._factors(window)
        above, before = (np.pad(np.cumsum(shares, axis=0, dtype=float), ((1, 0), (0, 0))) for shares in (down, across))
        above = above @ near[..., 0]
        # Each step along a row adds or takes away the strip between itself and the top of the window.
        strips = np.zeros(len(rows))
        steps = np.setdiff1d(np.flatnonzero(np.diff(columns)), ends - 1)
        for some in np.array_split(steps, len(steps) // 10_000 + 1):
            strips[some] = np.sum(above[rows[some]] * (before[columns[some + 1]] - before[columns[some]]), axis=1)
        return np.abs(np.add.reduceat(strips, np.r_[0, ends[:-1]]))

    def _factors(self, tile: Window) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each row's share in the nodes near a tile, the fields at those nodes, and each column's share."""
        (rows, down), (columns, across) = (
            _shares(nodes, np.arange(start, end)) for nodes, start, end in zip(self._nodes, tile[:2], tile[2:])
        )
        return down, self._fields[rows][:, columns], across


def _shares(nodes: np.ndarray, cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the nodes near the cells, and each cell's share in each."""
    place = np.interp(cells, nodes, np.arange(len(nodes)))
    near = np.arange(int(place[0]), int(np.ceil(place[-1])) + 1)
    return near, np.maximum(1 - np.abs(place[:, None] - near), 0).astype(np.float32)


def centre(sums: np.ndarray) -> tuple[float, float]:
    """Return longitude and latitude from one row of `CellAreas.sums`; NaN for no cells."""
    area, x, y, z = sums
    if area <= 0:
        return np.nan, np.nan
    # The factor turns a geocentric latitude into the usual, geodetic one.
    return float(np.degrees(np.arctan2(y, x))), float(np.degrees(np.arctan2(z, 0.99330562 * np.hypot(x, y))))
