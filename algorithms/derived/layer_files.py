"""Many GeoTIFFs of one window, which every thread writes to as it goes."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from ..rasters.bands import CATEGORICAL_KEY
from ..rasters.geotiff import COMPRESSED, NODATA, MapFile, create
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from ..rasters.variable_titles import DERIVED_UNITS
from ..runtime.gdal_errors import close, writing
from ..runtime.monitor import checkpoint
from ..runtime.outputs import WriteError
from ..runtime.tasks import run_tasks

BLOCK = 256
# The low and high end of each layer's colours.
Ranges = dict[str, tuple[float, float]]
_SAMPLED_CELLS = 40_000


class LayerFiles:
    """A file for each name. Tiles must be whole blocks, which go straight to the disk, so memory stays flat.

    The blocks are squares, or with `strip` that many whole rows.
    """

    def __init__(
        self,
        stack: RasterStack,
        paths: Mapping[str, Path],
        compress: bool = True,
        strip: int = 0,
        categorical: Collection[str] = (),
    ) -> None:
        self._window, self._grid, self._paths, self._categorical = stack.window, stack.grid, paths, categorical
        self._options = [f"BLOCKYSIZE={strip}" if strip else "TILED=YES"]
        self._options += COMPRESSED if compress else ["SPARSE_OK=TRUE"]
        self.has_data = False
        self._files: dict[str, Any] = {}
        self._locks = {name: threading.Lock() for name in paths}
        self._samples: dict[str, list[np.ndarray]] = {name: [] for name in paths}
        self._step = math.isqrt(stack.window.size // _SAMPLED_CELLS) + 1

    def fill(
        self, parts: Sequence[Window], compute: Callable[[Window], Iterable[tuple[str, Window, np.ndarray]]]
    ) -> Ranges:
        """Compute and write every part, and return each layer's range.

        `compute` yields names, tiles and their values for a part. The ranges hold 96% of each layer's cells.
        """

        def work(part: Window) -> None:
            for name, tile, values in compute(part):
                checkpoint()
                self._write(name, tile, values)

        try:
            for name in self._paths:
                self._create(name)
            list(run_tasks(work, parts))
            while self._files:
                self._close()
        finally:
            while self._files:
                with suppress(WriteError):
                    self._close()
        return {name: _range(np.concatenate(parts)) for name, parts in self._samples.items()}

    def _close(self) -> None:
        name, file = self._files.popitem()
        close(file, self._paths[name])

    def _create(self, name: str) -> None:
        self._files[name] = create(MapFile(self._paths[name], self._grid, self._window), name, self._options)
        if unit := DERIVED_UNITS.get(name):
            self._files[name].GetRasterBand(1).SetUnitType(unit)
        if name in self._categorical:
            self._files[name].GetRasterBand(1).SetMetadataItem(CATEGORICAL_KEY, "yes")

    def _write(self, name: str, tile: Window, values: np.ndarray) -> None:
        top, left = tile.top - self._window.top, tile.left - self._window.left
        cells = values.astype(np.float32, order="C")
        sample = cells[-top % self._step :: self._step, -left % self._step :: self._step].flatten()
        gaps = np.isnan(cells)
        np.copyto(cells, NODATA, where=gaps)
        if not gaps.all():
            self.has_data = True
        with self._locks[name], writing(self._paths[name]):
            self._samples[name].append(sample)
            band = self._files[name].GetRasterBand(1)
            band.WriteArray(cells, left, top)
            band.FlushCache()


def _range(sample: np.ndarray) -> tuple[float, float]:
    known = sample[np.isfinite(sample)]
    if len(known) == 0:
        return 0.0, 1.0
    low, high = np.percentile(known, [2, 98])
    if low == high:
        low, high = known.min(), known.max()
    if low == high:
        high = low + 1
    # Round, for the legend.
    digits = 2 - math.floor(math.log10(float(high) - float(low) or 1))
    return round(float(low), digits), round(float(high), digits)


def is_striped(stack: RasterStack) -> bool:
    """Return whether most of the files can only be decoded in whole rows."""
    return 2 * sum(band.block[1] >= band.grid.columns and band.block[0] < BLOCK for band in stack.bands) > len(
        stack.bands
    )


def large_parts(stack: RasterStack) -> list[Window]:
    """Return the windows in which to read one layer with a margin, which touches every block around a part."""
    return stack.window.tiles(2 * BLOCK, 32 * BLOCK) if is_striped(stack) else stack.window.tiles(4 * BLOCK, 16 * BLOCK)


def small_tiles(part: Window, values: np.ndarray) -> Iterable[tuple[Window, np.ndarray]]:
    """Yield tiles that fit the processor's cache, each with as wide a margin as `values` has around the part."""
    extra = values.shape[0] - part.shape[0]
    for tile in part.tiles(BLOCK, 2 * BLOCK):
        yield tile, values[tile.grown(0, extra).within(part)]
