"""Summaries of the square patch around each cell. Cells without data are left out of a patch.

A patch of even size has no middle cell, so it reaches one cell further north and west than south and east.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from ..runtime.monitor import checkpoint


def padded_window(window: Window, size: int) -> Window:
    """Return the cells that the patches of a window's cells cover."""
    return window.grown(size // 2, (size - 1) // 2)


class Patches:
    """The patches of a window's cells, from the values of `padded_window` of that window.

    Each summary has the window's shape, and is NaN where the cell itself has no data.
    """

    def __init__(self, values: np.ndarray, size: int) -> None:
        self._values, self._size = values, size
        rows, columns = (length - size + 1 for length in values.shape)
        self.centre = values[size // 2 :, size // 2 :][:rows, :columns]
        missing = np.isnan(values)
        self._filled = values
        self._count: np.ndarray | float = float(size * size)
        if missing.any():
            self._filled = np.where(missing, 0, values)
            self._count = np.where(np.isnan(self.centre), np.nan, self._tally(~missing))

    def mean(self) -> np.ndarray:
        return self._sum(self._filled) / self._count

    def deviation(self) -> np.ndarray:
        """Return each patch's population standard deviation."""
        squares = self._sum(self._filled**2) / self._count
        variance = squares - self.mean() ** 2
        # Less than this is rounding.
        variance[variance < 4e-15 * squares] = 0
        return np.sqrt(variance)

    def share(self, code: float) -> np.ndarray:
        return self._tally(self._values == code) / self._count

    def commonest(self) -> np.ndarray:
        """Return each patch's commonest class. In a tie the cell's own class wins, or else the lowest code."""
        best, votes = np.full(self.centre.shape, np.nan), np.zeros(self.centre.shape)
        for code in np.unique(self._values[~np.isnan(self._values)]):
            checkpoint()
            own = self._tally(self._values == code) + 0.5 * (self.centre == code)
            best[own > votes] = code
            np.maximum(votes, own, out=votes)
        return best + 0 * self._count

    def _tally(self, marks: np.ndarray) -> np.ndarray:
        return self._sum(marks.astype(np.min_scalar_type(self._size**2)))

    def _sum(self, values: np.ndarray) -> np.ndarray:
        return moving_window(values, self._size, np.add)


def moving_window(values: np.ndarray, size: int, combine: Callable[..., np.ndarray]) -> np.ndarray:
    """Combine the cells of every patch that lies wholly within `values`."""
    return _runs(_runs(values, size, combine).T, size, combine).T


def _runs(values: np.ndarray, size: int, combine: Callable[..., np.ndarray]) -> np.ndarray:
    """Combine every run of `size` rows, by doubling. Unlike a running sum, it rounds alike wherever a tile starts."""
    result, length = values, 1
    for bit in f"{size:b}"[1:]:
        result, length = combine(result[:-length], result[length:]), 2 * length
        if bit == "1":
            result, length = combine(result[:-1], values[length:]), length + 1
    return result


def patch_means(stack: RasterStack, rows: np.ndarray, columns: np.ndarray, size: int) -> np.ndarray:
    """Return predictors × cells: the mean of each cell's patch or, for a categorical predictor, its commonest class."""

    def read(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        window, found = Window.around(rows, columns), []
        for name, values in zip(stack.names, stack.read_layers(padded_window(window, size))):
            patches = Patches(values, size)
            summary = patches.commonest() if name in stack.categorical else patches.mean()
            found.append(summary[rows - window.top, columns - window.left])
        return np.array(found)

    return stack.by_tile(rows, columns, read)
