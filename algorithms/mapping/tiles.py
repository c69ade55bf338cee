"""Rasters computed from a stack, a tile at a time."""

from __future__ import annotations

from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import TypeVar

import numpy as np

from ..rasters.geotiff import NO_CLASS, NODATA, GeoTiff
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from ..runtime.tasks import run_tasks

Summary = TypeVar("Summary")


def write_rasters(
    stack: RasterStack,
    window: Window,
    paths: Mapping[str, Path],
    compute: Callable[[np.ndarray, Window, np.ndarray], tuple[Sequence[np.ndarray] | np.ndarray, Summary]],
    metadata: Mapping[str, Mapping[str, str]] | None = None,
    classes: Collection[str] = (),
    remote: bool = False,
) -> list[Summary]:
    """Write a file for each name in `paths`, and return each tile's summary.

    `compute` gets the values of a tile's complete cells, the tile, and the cells' flat positions in it.
    It gives outputs × cells, with NaN for nodata, and a summary. The outputs named in `classes` hold codes under 255.
    """
    kinds = [(np.uint8, NO_CLASS) if name in classes else (np.float32, NODATA) for name in paths]

    def work(tile: Window) -> tuple[list[np.ndarray], Summary]:
        indices, values = stack.read_tile(tile)
        results, summary = compute(values, tile, indices)
        layers = [np.full(tile.size, nodata, kind) for kind, nodata in kinds]
        for layer, result, (_, nodata) in zip(layers, results, kinds):
            layer[indices] = np.where(np.isnan(result), nodata, result) if result.dtype.kind == "f" else result
        return [layer.reshape(tile.shape) for layer in layers], summary

    tiles, summaries = window.tiles(*stack.tile_shape(2**20 // max(len(paths) // 4, 1))), []
    with ExitStack() as open_files:
        files = [
            open_files.enter_context(GeoTiff(path, stack.grid, window, name, *kind))
            for (name, path), kind in zip(paths.items(), kinds)
        ]
        for file, name in zip(files, paths):
            file.band.SetMetadata({key: value for key, value in (metadata or {}).get(name, {}).items() if value})
        for (cells, summary), tile in zip(run_tasks(work, tiles, remote), tiles):
            for file, layer in zip(files, cells):
                file.write(tile, layer)
            summaries.append(summary)
    return summaries
