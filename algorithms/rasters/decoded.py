"""A stack decoded once into a plain file, from which many models then read at the speed of memory."""

from __future__ import annotations

import hashlib
import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from osgeo import gdal

from ..runtime.monitor import note
from ..runtime.tasks import run_tasks
from .grid import Window
from .stack import RasterStack

_FIT_FLOAT32 = ("Byte", "Int8", "Int16", "UInt16", "Float32")


class DecodedStack(RasterStack):
    """A stack that reads its values from a decoded copy. Cells outside `held` still come from the rasters."""

    def __init__(self, stack: RasterStack, path: Path, held: Window, dtype: str, places: Sequence[int]) -> None:
        super().__init__(stack.bands, stack.categorical, stack.grid)
        self.window = stack.window
        self._file, self._places = (path, held, dtype), list(places)

    def subset(self, names: Sequence[str]) -> RasterStack:
        places = [self._places[self.names.index(name)] for name in names]
        return DecodedStack(super().subset(names), *self._file, places)

    def _gather(self, window: Window, indices: np.ndarray | None) -> tuple[np.ndarray, np.ndarray]:
        path, held, dtype = self._file
        if window.overlap(held) != window:
            return super()._gather(window, indices)
        layers = np.memmap(path, dtype, "r").view(np.ndarray).reshape(-1, *held.shape)
        top, left, bottom, right = np.subtract(window, held[:2] * 2)
        if indices is None:
            indices = np.flatnonzero(~np.isnan(layers[self._places[0], top:bottom, left:right]))
        cells = indices + indices // window.shape[1] * (held.shape[1] - window.shape[1]) + (top * held.shape[1] + left)
        values = np.empty((len(self._places), len(indices)))
        for row, place in zip(values, self._places):
            row[:] = layers[place].take(cells, mode="clip")
        return indices, values


def decode(stack: RasterStack, window: Window, path: Path) -> tuple[RasterStack, str]:
    """Return the stack as it reads from `path`, and a digest of the window's values.

    Without room on the disk, itself.
    """
    dtype = np.dtype("float32" if all(_fits_float32(stack, name) for name in stack.names) else "float64")
    size = len(stack.names) * window.size * dtype.itemsize
    room = size < shutil.disk_usage(path.parent).free / 2
    path.write_bytes(b"")

    def copy(strip: Window) -> bytes:
        digest = hashlib.sha256()
        with path.open("r+b") as file:
            for index, layer in enumerate(stack.read_layers(strip, dtype)):
                digest.update(layer.data)
                if room:
                    file.seek((index * window.size + (strip.top - window.top) * window.shape[1]) * dtype.itemsize)
                    file.write(layer.data)
        return digest.digest()

    whole = hashlib.sha256(b"".join(run_tasks(copy, window.tiles(256, window.shape[1])))).hexdigest()
    if not room:
        note(f"A decoded copy of the rasters would take {size / 1e9:.1f} GB, so they are read for each species.")
    return DecodedStack(stack, path, window, dtype.name, range(len(stack.names))) if room else stack, whole


def _fits_float32(stack: RasterStack, name: str) -> bool:
    band = stack.bands[stack.names.index(name)]
    with band.source.errors():
        dataset = band.source.open()
        kind = gdal.GetDataTypeName(dataset.GetRasterBand(band.number).DataType)
    averaged = name not in stack.categorical and not stack.grid.aligned(band.grid)
    return kind in _FIT_FLOAT32 and (band.scale, band.offset) == (1, 0) and not averaged
