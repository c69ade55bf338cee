"""Random cells of a raster stack, each drawn with a chance in proportion to its true area."""

from __future__ import annotations

import numpy as np

from ..errors import InputError
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from ..runtime.tasks import run_tasks
from .areas import Area, WholeExtent

_DRAW_TILE = 512


def draw_cells(stack: RasterStack, area: Area, window: Window, points: int, seed: int) -> list[np.ndarray]:
    """Return the rows, columns and values of distinct cells, each drawn with a chance in proportion to its area.

    Every cell gets a random key, divided by its share of the largest cell's area, and the lowest keys under 1 win. Once
    enough cells are in hand, only those with a lower key are looked at.
    """
    largest = stack.grid.largest_cell(window)
    best = [np.empty(0), np.empty(0, int), np.empty(0, int), np.empty((len(stack.names), 0))]
    limit = 1.0

    def candidates(tile: Window) -> list[np.ndarray]:
        # The main thread may lower the limit at any moment.
        bound = limit
        keys = np.random.default_rng([seed, tile.top - window.top, tile.left - window.left]).random(tile.size)
        picks = np.flatnonzero(keys < bound)
        rows, columns = tile.cells(picks)
        found = []
        # The lowest keys come first, so a tile that alone has enough cells is not searched to its end.
        order = np.argsort(keys[picks])
        for batch in np.array_split(order, len(order) // max(3 * points, 30_000) + 1):
            chosen = batch[area.contains(rows[batch], columns[batch])]
            key = keys[picks[chosen]] * largest / stack.grid.cell_areas(rows[chosen], columns[chosen])
            chosen, key = chosen[key < bound], key[key < bound]
            values = stack.values_at(rows[chosen], columns[chosen])
            complete = ~np.isnan(values).any(axis=0)
            found.append([part[..., complete] for part in (key, rows[chosen], columns[chosen], values)])
            reached = keys[picks[batch]].max(initial=0)
            if sum((part[0] <= reached).sum() for part in found) >= points:
                break
        return [np.concatenate(parts, axis=-1) for parts in zip(*found)]

    for found in run_tasks(candidates, window.tiles(_DRAW_TILE, _DRAW_TILE)):
        merged = [np.concatenate(pair, axis=-1) for pair in zip(best, found)]
        lowest = np.argsort(merged[0], kind="stable")[:points]
        best = [part[..., lowest] for part in merged]
        if len(lowest) == points:
            limit = best[0][-1]
    order = np.lexsort((best[2], best[1]))
    return [part[..., order] for part in best[1:]]


def random_cells(stack: RasterStack, most: int, seed: int) -> np.ndarray:
    """Return predictors × cells, drawn over the whole extent in proportion to area."""
    values = draw_cells(stack, WholeExtent(stack.window), stack.window, most, seed)[2]
    if values.shape[1] < 2:
        raise InputError("Hardly any cell has a value for every predictor. Leave out the rasters that are empty.")
    return values
