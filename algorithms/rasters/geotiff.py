"""Compressed, tiled GeoTIFFs, written a window at a time."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from osgeo import gdal, gdal_array

from ..errors import InputError
from ..runtime.gdal_errors import close, writing
from ..runtime.outputs import WriteError
from ..runtime.tasks import worker_count
from .grid import Grid, Window

NODATA = -9999.0
NO_CLASS = 255
COMPRESSED = ("COMPRESS=DEFLATE", "ZLEVEL=1")
_BLOCK = 256


class MapFile(NamedTuple):
    """A written map, which covers `window` of `grid`."""

    path: Path
    grid: Grid
    window: Window


def create(file: MapFile, name: str, options: Sequence[str], dtype: Any = np.float32, nodata: float = NODATA) -> Any:
    """Create an empty one-band dataset, which the caller must `close`."""
    path, grid, window = file
    with writing(path):
        kind = gdal_array.NumericTypeCodeToGDALTypeCode(dtype)
        dataset = gdal.GetDriverByName("GTiff").Create(
            str(path), *window.shape[::-1], 1, kind, [*options, "BIGTIFF=IF_SAFER"]
        )
        dataset.SetGeoTransform(grid.geotransform(window))
        dataset.SetProjection(grid.crs)
        dataset.GetRasterBand(1).SetNoDataValue(nodata)
        dataset.GetRasterBand(1).SetDescription(name)
    return dataset


class GeoTiff:
    """A one-band file that covers `window` of `grid`. Write its tiles from the top down."""

    def __init__(
        self, path: Path, grid: Grid, window: Window, name: str, dtype: Any = np.float32, nodata: float = NODATA
    ) -> None:
        self._path, self._window, self._flushed = path, window, window.top
        options = ["TILED=YES", *COMPRESSED, f"NUM_THREADS={worker_count()}"]
        self._dataset = create(MapFile(path, grid, window), name, options, dtype, nodata)

    @property
    def band(self) -> Any:
        return self._dataset.GetRasterBand(1)

    def write(self, tile: Window, values: np.ndarray) -> None:
        with writing(self._path):
            self.band.WriteArray(values, tile.left - self._window.left, tile.top - self._window.top)
            # GDAL holds blocks until told. Only whole ones are let go, so none is compressed twice.
            whole = (tile.bottom - self._window.top) % _BLOCK == 0 and tile.right == self._window.right
            if whole and (tile.bottom - self._flushed) * self._window.shape[1] >= 2**19:
                self.band.FlushCache()
                self._flushed = tile.bottom

    def __enter__(self) -> GeoTiff:
        return self

    def __exit__(self, failure: object, *_: object) -> None:
        try:
            close(self._dataset, self._path)
        except WriteError:
            if failure is None:
                raise
        finally:
            self._dataset = None


def check_geotiff_name(path: str | Path) -> None:
    if Path(path).suffix.lower() not in (".tif", ".tiff"):
        raise InputError(f"Maps are written as GeoTIFF. End the name of {Path(path).name} with .tif.")
