"""Corrections for uneven sampling: thinned records, and background that shares the records' bias."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from ..errors import InputError
from ..geodesy import chord, geocentric
from ..rasters.grid import Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..records.occurrences import SAME_CELL, THINNED, Occurrences
from ..runtime.monitor import checkpoint
from ..runtime.tasks import run_tasks
from .areas import Area

_TILE = 512
_MAX_DRAWS = 4_000_000


def thin(records: Occurrences, km: float, seed: int) -> Occurrences:
    """Visit the records in random order, and keep each that is over `km` from all those kept before it."""
    used, table = records.used, records.table
    positions = geocentric(*table.lonlat[:, used])
    tree, dropped = cKDTree(positions), np.zeros(len(table), bool)
    for at in np.random.default_rng(seed).permutation(len(used)).tolist():
        if not dropped[used[at]]:
            checkpoint()
            dropped[used[tree.query_ball_point(positions[at], chord(km))]] = True
            dropped[used[at]] = False
    return records.without(dropped & (records.fate != SAME_CELL), THINNED)


def biased_cells(
    stack: RasterStack, area: Area, window: Window, source: RasterSource, points: int, seed: int
) -> list[np.ndarray]:
    """Return the rows, columns and values of cells drawn in proportion to a bias raster and to area.

    A cell can be drawn more than once; otherwise the most visited ones could not get their share.
    """
    bands = open_bands([source])
    if len(bands) > 1:
        raise InputError(f"The bias raster “{source.label}” has {len(bands)} bands. Give one with a single band.")
    bias, tiles = RasterStack(bands, (), stack.grid), window.tiles(_TILE, _TILE)

    def effort(tile: Window) -> tuple[np.ndarray, np.ndarray]:
        picks, (values,) = bias.read_tile(tile)
        if (values < 0).any():
            raise InputError(f"The bias raster “{source.label}” has negative values. It must hold sampling effort.")
        return picks, values

    masses = np.array(list(run_tasks(lambda tile: effort(tile)[1].sum(), tiles)))
    largest = stack.grid.largest_cell(window)

    def draw(task: tuple[int, int, int]) -> list[np.ndarray]:
        attempt, at, size = task
        rng, tile, (picks, values) = np.random.default_rng([seed, attempt, at]), tiles[at], effort(tiles[at])
        rows, columns = tile.cells(rng.choice(picks, size, p=values / values.sum()))
        kept = area.contains(rows, columns) & (rng.random(size) * largest <= stack.grid.cell_areas(rows, columns))
        found = stack.values_at(rows[kept], columns[kept])
        return [part[..., ~np.isnan(found).any(axis=0)] for part in (rows[kept], columns[kept], found)]

    rng, size = np.random.default_rng(seed), 2 * points
    best = [np.empty(0, int), np.empty(0, int), np.empty((len(stack.names), 0))]
    for attempt in range(4 if masses.any() else 0):
        tasks = [(attempt, at, n) for at, n in enumerate(rng.multinomial(size, masses / masses.sum())) if n]
        best = [np.concatenate(parts, axis=-1) for parts in zip(best, *run_tasks(draw, tasks))]
        if len(best[0]) >= points:
            break
        size = int(min(1.5 * size * points / (len(best[0]) + 1), _MAX_DRAWS))
    if len(best[0]) == 0:
        raise InputError(f"The bias raster “{source.label}” is 0 or empty over {area.description}. Check its extent.")
    chosen = rng.permutation(len(best[0]))[:points]
    return [part[..., chosen[np.lexsort((best[1][chosen], best[0][chosen]))]] for part in best]
