"""The number of species whose range holds each cell, added one species at a time."""

from __future__ import annotations

from pathlib import Path

import numpy as np

from ..rasters.geotiff import NODATA, GeoTiff
from ..rasters.grid import Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..runtime.monitor import checkpoint
from .marks import SUITABLE


class Richness:
    """The running sum is kept in a file, so memory depends on neither the maps' size nor their number."""

    def __init__(self, stack: RasterStack, window: Window, scratch: Path) -> None:
        self._grid, self._window, self._scratch = stack.grid, window, scratch
        self._strips = window.tiles(256, window.shape[1])
        with scratch.open("wb") as file:
            for strip in self._strips:
                checkpoint()
                sums = np.full(strip.size, -1, np.int32)
                sums[stack.read_tile(strip)[0]] = 0
                file.write(sums.data)

    def add(self, path: Path) -> None:
        """Add a range map, which covers a part of the window."""
        source = RasterSource(str(path))
        own = self._grid.covered_by(open_bands([source])[0].grid).overlap(self._window)
        with source.errors():
            dataset = source.open()
            for strip in own.tiles(256, own.shape[1]):
                checkpoint()
                inside = (
                    dataset.ReadAsArray(0, strip.top - own.top, *strip.shape[::-1]).reshape(strip.shape) == SUITABLE
                )
                dataset.FlushCache()
                sums = self._sums(strip)
                np.copyto(sums, np.maximum(sums, 0) + 1, where=inside)

    def add_cells(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """Add a species that is known only from these cells. Those without data are passed over."""
        inside, sums = self._window.holds(rows, columns), self._sums(self._window)
        cells = rows[inside] - self._window.top, columns[inside] - self._window.left
        sums[cells] += sums[cells] >= 0

    def write(self, path: Path) -> int:
        """Write the sums, and return the highest."""
        most = 0
        with GeoTiff(path, self._grid, self._window, "richness", np.int32) as file:
            for strip in self._strips:
                sums = self._sums(strip)
                most = max(most, int(sums.max()))
                file.write(strip, np.where(sums < 0, int(NODATA), sums))
        return most

    def _sums(self, part: Window) -> np.ndarray:
        width = self._window.shape[1]
        rows = np.memmap(
            self._scratch, np.int32, "r+", 4 * (part.top - self._window.top) * width, (part.shape[0], width)
        )
        return rows[:, part.within(self._window)[1]]
