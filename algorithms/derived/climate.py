"""Climate predictors from monthly rasters."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from itertools import chain
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geodesy import WGS84, transform
from ..rasters.grid import Grid, Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import note, warn
from ..text import count
from . import CLIMATE_GROUPS, bioclim
from .ground import CellGeometry
from .layer_files import BLOCK, LayerFiles, Ranges, is_striped
from .months import monthly_bands
from .temperature_units import Unit, temperature_unit

_SAMPLED_TILES = 3


def open_months(
    low: Sequence[RasterSource],
    high: Sequence[RasterSource],
    rain: Sequence[RasterSource],
    mean: Sequence[RasterSource] = (),
) -> RasterStack:
    """Return twelve bands of each variable, in the order of the arguments."""
    given = {"minimum temperature": low, "maximum temperature": high, "precipitation": rain}
    if mean:
        given["mean temperature"] = mean
    variables = [monthly_bands(sources, what) for what, sources in given.items()]
    if {(band.source.path, band.number) for band in variables[2]} & {
        (band.source.path, band.number) for bands in (*variables[:2], *variables[3:]) for band in bands
    }:
        raise InputError("The same layers are given as precipitation and as temperature. Check each input.")
    return RasterStack.on_common_grid(list(chain(*variables)), ())


def derive_climate(
    stack: RasterStack, groups: Sequence[str], unit_name: str, path_for: Callable[[str], Path]
) -> Ranges:
    """Write the layers of `groups`. A cell has data only if every month of every variable does."""
    if not groups:
        raise InputError(f"No layers were chosen. Choose from {', '.join(CLIMATE_GROUPS)}.")
    check_size(stack.window, "The climate", "Crop the layers first.")
    rows, columns = stack.window.shape
    strip = min(max(BLOCK**2 // columns, 1), rows) if is_striped(stack) else 0
    tiles = stack.window.tiles(strip, columns) if strip else stack.window.tiles(BLOCK, 2 * BLOCK)
    unit = _checked_unit(_sample(stack, tiles), unit_name)
    paths = {name: path_for(name) for group in groups for name in CLIMATE_GROUPS[group]}

    def compute(tile: Window) -> Iterator[tuple[str, Window, np.ndarray]]:
        complete, values = _read(stack, tile)
        low, high, rain = unit.celsius(values[0]), unit.celsius(values[1]), values[2].clip(min=0)
        mean = unit.celsius(values[3]) if len(values) > 3 else (low + high) / 2
        southern = np.broadcast_to(_southern(stack.grid, tile), tile.shape)[complete]
        layers = {
            "bioclim": bioclim.bioclim(low, high, mean, rain),
            "monthly": bioclim.monthly(mean, rain),
            "indices": bioclim.indices(mean, rain, southern),
        }
        cells = np.full(tile.shape, np.nan, np.float32)
        for name, result in chain(*(layers[group] for group in groups)):
            cells[complete] = result
            yield name, tile, cells

    ranges = LayerFiles(stack, paths, strip=strip).fill(tiles, compute)
    note(f"Wrote {count(len(paths), 'layer')} of {columns:,} × {rows:,} cells, in °C and mm.")
    return ranges


def _read(stack: RasterStack, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return which cells are complete, and their variables × months × cells."""
    layers = stack.read_layers(tile, np.float32)
    first = next(layers)
    complete = ~np.isnan(first)
    values = np.empty((len(stack.bands), np.count_nonzero(complete)), np.float32)
    if values.size:
        for row, layer in zip(values, chain([first], layers)):
            row[:] = layer[complete]
        if not (kept := ~np.isnan(values.min(axis=0))).all():
            complete[complete.copy()], values = kept, np.compress(kept, values, axis=1)
    return complete, values.reshape(len(values) // 12, 12, values.shape[1])


def _southern(grid: Grid, tile: Window) -> np.ndarray:
    """Return whether each cell is south of the equator. Only near the equator is each cell's latitude needed."""
    latitude = transform(*grid.position(*tile.lattice(9)), grid.crs, WGS84)[1]
    if (latitude > 1).all() or (latitude < -1).all():
        return latitude[:1] < 0
    return CellGeometry(grid, tile).latitude < 0


def _sample(stack: RasterStack, tiles: Sequence[Window]) -> np.ndarray:
    """Return some cells of a few scattered tiles that have data."""
    found = []
    for index in np.random.default_rng(0).permutation(len(tiles)):
        values = _read(stack, tiles[index])[1]
        if values.size:
            found.append(values[..., :: values.shape[2] // 5000 + 1].copy())
        if len(found) == _SAMPLED_TILES:
            break
    if not found:
        raise InputError("No cell has a value in every monthly layer. Check that none of them is empty.")
    return np.concatenate(found, axis=2)


def _checked_unit(sample: np.ndarray, unit_name: str) -> Unit:
    low, high, rain = sample[:3]
    if rain.min() < -1:
        raise InputError(
            f"The precipitation goes down to {rain.min():.5g}. Check that the layers are precipitation, and that "
            "their nodata value is set."
        )
    unit = temperature_unit(low, high, unit_name)
    if len(sample) > 3 and np.mean((sample[3] < low - unit.per_degree) | (sample[3] > high + unit.per_degree)) > 0.1:
        raise InputError(
            "The mean temperature does not lie between the minimum and the maximum. Give all three in the same unit, "
            "or leave the mean out."
        )
    if rain.max() < 15:
        warn(
            f"The wettest month in a sample of cells has {rain.max():.3g}. Precipitation is read as mm a month: "
            "convert it first if it is in inches, metres or mm a day."
        )
    return unit
