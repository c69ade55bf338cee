"""The terrain indices that a cell's near neighbours decide. docs/derived-predictors.md gives the formulas."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..runtime.monitor import checkpoint
from .ground import CellGeometry
from .neighbourhood import moving_window

_VALUES_AT_ONCE = 2**20


class Surface:
    """A tile of heights in metres, with an equal margin all round. Each index is a method of its name.

    A window that lacks cells is completed, so that a plane gives the same answer right up to its edge.
    """

    def __init__(
        self, heights: np.ndarray, margin: int, ground: CellGeometry, window: int, position_window: int
    ) -> None:
        self.heights, self.margin, self.ground = heights, margin, ground
        self._window, self._position_window = window, position_window
        self.centre = self._around(1)

    def elevation(self) -> np.ndarray:
        return self.centre

    def latitude(self) -> np.ndarray:
        return self.ground.latitude + 0 * self.centre

    def longitude(self) -> np.ndarray:
        return self.ground.longitude + 0 * self.centre

    def slope(self) -> np.ndarray:
        return np.arctan(self.steepness) * np.float32(180 / np.pi)

    def northness(self) -> np.ndarray:
        return self.gradient[1] * self._downhill

    def eastness(self) -> np.ndarray:
        return self.gradient[0] * self._downhill

    def surface_area_ratio(self) -> np.ndarray:
        return np.sqrt(1 + self.steepness**2)

    def radiation_aspect_index(self) -> np.ndarray:
        return (1 - 0.5 * self.eastness() - 0.75**0.5 * self._poleward).clip(0, 2) / 2

    def heat_load(self) -> np.ndarray:
        latitude = np.radians(np.abs(self.ground.latitude), dtype=np.float32)
        east, poleward = self.eastness() * 0.5**0.5, self._poleward * 0.5**0.5
        # The folded aspect is the angle from north-east, or from south-east in the south.
        cos, sin = poleward + east, np.abs(east - poleward)
        tilted = 0.607 * sin - (1.5 * cos + 0.262) * np.sin(latitude)
        return np.exp(-1.467 + (1.582 * np.cos(latitude) + tilted * self.steepness) / self.surface_area_ratio())

    def curvature(self) -> np.ndarray:
        ground, (cos, sin) = self.ground, self.ground.corner
        along = self._stencil(lambda z: (z[..., 1:-1, :-2] - _middle(z)) + (z[..., 1:-1, 2:] - _middle(z)))
        across = self._stencil(lambda z: (z[..., :-2, 1:-1] - _middle(z)) + (z[..., 2:, 1:-1] - _middle(z)))
        bend = along / ground.width**2 + across / ground.height**2
        if not ground.square:
            twist = self._stencil(lambda z: (z[..., :-2, 2:] - z[..., :-2, :-2]) - (z[..., 2:, 2:] - z[..., 2:, :-2]))
            bend = (bend - cos * twist / (2 * ground.width * ground.height)) / sin**2
        return -100 * bend

    def relief(self) -> np.ndarray:
        return self._highest - self._lowest

    def dissection(self) -> np.ndarray:
        return self._within_relief(self.centre)

    def surface_relief_ratio(self) -> np.ndarray:
        return self._within_relief(self._mean)

    def roughness(self) -> np.ndarray:
        size = self._window
        squares = moving_window(self._around(size).astype(float) ** 2, size, np.add) / size**2
        variance = np.where(self.relief() == 0, 0, squares - self._mean**2).clip(min=0)
        return self._fill_edges(variance, size, lambda windows: windows.var(axis=(1, 2), dtype=float))

    def slope_position(self) -> np.ndarray:
        return self.centre - self._mean_of(self._position_window)

    @cached_property
    def steepness(self) -> np.ndarray:
        """The tangent of the slope."""
        along, across = self._rise
        return np.sqrt(along * along + across * across)

    @cached_property
    def gradient(self) -> tuple[np.ndarray, np.ndarray]:
        """The rise in a metre to true east, and to true north."""
        (along, across), (cos, sin) = self._rise, self.ground.turn
        return along * cos - across * sin, along * sin + across * cos

    @cached_property
    def per_cell(self) -> tuple[np.ndarray, np.ndarray]:
        """The rise in eight columns rightwards and in eight rows upwards, by Horn's weights."""

        def rightwards(z: np.ndarray) -> np.ndarray:
            rise = z[..., 2:] - z[..., :-2]
            pairs = rise[..., 1:, :] + rise[..., :-1, :]
            return pairs[..., 1:, :] + pairs[..., :-1, :]

        def upwards(z: np.ndarray) -> np.ndarray:
            rise = z[..., :-2, :] - z[..., 2:, :]
            pairs = rise[..., 1:] + rise[..., :-1]
            return pairs[..., 1:] + pairs[..., :-1]

        return self._stencil(rightwards), self._stencil(upwards)

    @cached_property
    def _rise(self) -> tuple[np.ndarray, np.ndarray]:
        """The rise in a metre along the row, and at right angles to it."""
        along, up = self.per_cell[0] / (8 * self.ground.width), self.per_cell[1] / (8 * self.ground.height)
        cos, sin = self.ground.corner
        return along, up if self.ground.square else (up - cos * along) / sin

    @cached_property
    def _downhill(self) -> np.ndarray:
        """The factor that turns the gradient into the sine and cosine of the aspect, both 0 on level ground."""
        return -1 / (self.steepness + np.float32(1e-20))

    @cached_property
    def _poleward(self) -> np.ndarray:
        return np.where(self.ground.latitude < 0, np.float32(-1), np.float32(1)) * self.northness()

    @cached_property
    def _lowest(self) -> np.ndarray:
        return self._extreme(np.minimum)

    @cached_property
    def _highest(self) -> np.ndarray:
        return self._extreme(np.maximum)

    @cached_property
    def _mean(self) -> np.ndarray:
        return self._mean_of(self._window)

    def _extreme(self, pick: np.ufunc) -> np.ndarray:
        found = moving_window(self._around(self._window), self._window, pick)
        return self._fill_edges(found, self._window, lambda windows: pick.reduce(windows, axis=(1, 2)))

    def _mean_of(self, size: int) -> np.ndarray:
        found = moving_window(self._around(size).astype(float), size, np.add) / size**2
        return self._fill_edges(found, size, lambda windows: windows.mean(axis=(1, 2), dtype=float))

    def _within_relief(self, heights: np.ndarray) -> np.ndarray:
        relief = self.relief()
        return np.divide(heights - self._lowest, relief, out=np.full(relief.shape, 0.5), where=relief != 0).clip(0, 1)

    def _around(self, size: int) -> np.ndarray:
        """Return the tile with just the margin that windows of this size need."""
        spare, (rows, columns) = self.margin - size // 2, self.heights.shape
        return self.heights[spare : rows - spare, spare : columns - spare]

    @cached_property
    def _gaps(self) -> np.ndarray | None:
        return np.isnan(self.centre) if np.isnan(self.heights.min()) else None

    def _stencil(self, formula: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Apply a formula of 3 × 3 cells, over the last two axes."""
        return self._fill_edges(formula(self._around(3)), 3, lambda windows: formula(windows)[:, 0, 0])

    def _fill_edges(self, found: np.ndarray, size: int, summary: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
        """Work out again, from completed windows, the cells that a missing neighbour has made NaN."""
        if self._gaps is None:
            return found
        rows, columns = np.divmod(np.flatnonzero(np.isnan(found) & ~self._gaps), found.shape[1])
        windows, batch = sliding_window_view(self._around(size), (size, size)), _VALUES_AT_ONCE // size**2
        for start in range(0, len(rows), batch):
            checkpoint()
            cells = rows[start : start + batch], columns[start : start + batch]
            found[cells] = summary(extrapolate_missing(windows[cells]))
        found[self._gaps] = np.nan
        return found


def _middle(heights: np.ndarray) -> np.ndarray:
    return heights[..., 1:-1, 1:-1]


def extrapolate_missing(windows: np.ndarray) -> np.ndarray:
    """Continue the ground into missing cells, so that a ridge or a valley runs on past an edge.

    A cell is as far above the middle of its column as its opposite there is below. Failing that, the same holds in
    its row, or through the centre; what is left lies on the centre's slope.
    """
    half = windows.shape[1] // 2
    middle, centre = slice(half, half + 1), windows[:, half, half, None, None]
    rises = windows - centre
    for mirrored in (2 * rises[:, middle] - rises[:, ::-1], 2 * rises[:, :, middle] - rises[:, :, ::-1]):
        np.copyto(rises, mirrored, where=np.isnan(rises))
    if np.isnan(rises).any():
        np.copyto(rises, -rises[:, ::-1, ::-1], where=np.isnan(rises))
        right, down = np.nan_to_num([rises[:, half, half + 1, None, None], rises[:, half + 1, half, None, None]])
        steps = np.arange(-half, half + 1, dtype=windows.dtype)
        np.copyto(rises, right * steps + down * steps[:, None], where=np.isnan(rises))
    return np.where(np.isnan(windows), centre + rises, windows)
