"""The number of species that each cell holds, gains or loses, added one species at a time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..rasters.geotiff import NODATA, GeoTiff
from ..rasters.grid import Grid, Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..runtime.monitor import checkpoint
from .marks import SUITABLE


class ClassCounts:
    """For each cell of a window, the number of maps that give it each of the classes `codes`.

    The running sums are kept in a file, so memory depends on neither the maps' size nor their number.
    """

    def __init__(self, grid: Grid, window: Window, codes: Sequence[int], scratch: Path) -> None:
        self.grid, self.window, self._codes, self._scratch = grid, window, np.array(codes), scratch
        # The zeros are written out, since a disk that filled up under a memory map would end the process.
        with scratch.open("wb") as file:
            for strip in window.tiles(256, window.shape[1]):
                checkpoint()
                file.write(bytes(4 * len(codes) * strip.size))

    def add(self, path: Path) -> None:
        """Add a map of classes on the same grid."""
        source = RasterSource(str(path))
        whole = self.grid.covered_by(open_bands([source])[0].grid)
        own = whole.overlap(self.window)
        with source.errors():
            dataset = source.open()
            for strip in own.tiles(256, own.shape[1]) if own.size else ():
                checkpoint()
                classes = dataset.ReadAsArray(strip.left - whole.left, strip.top - whole.top, *strip.shape[::-1])
                dataset.FlushCache()
                self.sums(strip)[:] += classes.reshape(*strip.shape, 1) == self._codes

    def sums(self, part: Window) -> np.ndarray:
        """Return the counts in a part of the window, as rows × columns × classes."""
        shape = part.shape[0], self.window.shape[1], len(self._codes)
        rows = np.memmap(self._scratch, np.int32, "r+", 4 * (part.top - self.window.top) * shape[1] * shape[2], shape)
        return rows[:, part.within(self.window)[1]]


class Richness(ClassCounts):
    """The number of species whose range holds each cell."""

    def __init__(self, stack: RasterStack, window: Window, scratch: Path) -> None:
        super().__init__(stack.grid, window, [SUITABLE], scratch)
        self._stack = stack

    def add_cells(self, rows: np.ndarray, columns: np.ndarray) -> None:
        """Add one species to each of these cells, as often as the cell is given."""
        inside = self.window.holds(rows, columns)
        np.add.at(self.sums(self.window), (rows[inside] - self.window.top, columns[inside] - self.window.left, 0), 1)

    def write(self, path: Path) -> int:
        """Write the sums, and return the highest. A cell without a species needs every predictor to count as 0."""
        most = 0
        with GeoTiff(path, self.grid, self.window, "richness", np.int32) as file:
            for strip in self.window.tiles(256, self.window.shape[1]):
                checkpoint()
                sums = self.sums(strip)[..., 0]
                known = np.array(sums > 0)
                known.flat[self._stack.read_tile(strip)[0]] = True
                most = max(most, int(sums.max()))
                file.write(strip, np.where(known, sums, int(NODATA)))
        return most
