"""What becomes of a species' likely range in each scenario."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..geodesy import geocentric
from ..learners.model import Model
from ..rasters.grid import Grid, Window, cell_keys
from ..rasters.stack import RasterStack
from .change import GAINED, KEPT, LOST, NEVER, UNCERTAIN, UNKNOWN
from .dispersal import Origin
from .marks import NO_ANALOGUE, SUITABLE, classes
from .measuring import CellAreas
from .prediction import map_values
from .tiles import write_rasters

# Not a class of the map: the part of the range where a scenario has no data.
UNMAPPED = 6
# Some systems allow only 256 open files.
_MAPS_AT_ONCE = 12
# The side of the blocks of cells that are tested for reach as one.
_BLOCK = 9


@dataclass(frozen=True)
class RangeToday:
    """A model with its threshold, its predictors today, and its range, whose cells are 1 in the one band of `map`.

    The species can gain land only in `surroundings`.
    """

    model: Model
    threshold: float
    predictors: RasterStack
    map: RasterStack
    origin: Origin
    surroundings: Window


@dataclass(frozen=True)
class Outlook:
    """A scenario's model and predictors, how far the species can move by then, and where to write the change."""

    model: Model
    predictors: RasterStack
    reach_km: float
    path: Path


def fates(in_range: np.ndarray, now: np.ndarray, then: np.ndarray, threshold: float, marked: bool) -> np.ndarray:
    """Return the class of change of cells within reach, from their suitability now and in a scenario.

    An unchanged climate changes nothing. So land that suits the species today, but that it has not reached, is never
    gained, and a recorded cell under the threshold is lost only if its suitability falls. NaN in `then` is a class
    of a predictor that training lacked, which has no analogue.
    """
    later = np.where(np.isnan(then), NO_ANALOGUE, classes(then, threshold, marked))
    is_open = ~in_range & (classes(now, threshold, marked) != SUITABLE)
    conditions = {
        UNCERTAIN: in_range & (later == NO_ANALOGUE),
        KEPT: in_range & ((later == SUITABLE) | (then >= now)),
        LOST: in_range,
        GAINED: is_open & (later == SUITABLE),
        UNKNOWN: is_open & (later == NO_ANALOGUE),
    }
    return np.select(list(conditions.values()), list(conditions), NEVER).astype(np.uint8)


def shift_range(today: RangeToday, outlooks: Mapping[str, Outlook], window: Window) -> dict[str, list[float]]:
    """Write each scenario's map of change, and return its km² in each class. Only cells within reach are predicted."""
    names, areas = list(outlooks), {}
    for start in range(0, len(names), _MAPS_AT_ONCE):
        areas.update(_shift(today, {name: outlooks[name] for name in names[start : start + _MAPS_AT_ONCE]}, window))
    return areas


def _shift(today: RangeToday, outlooks: Mapping[str, Outlook], window: Window) -> dict[str, list[float]]:
    measure, marked = CellAreas(today.predictors.grid, window), today.model.marks_no_analogue

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[list[np.ndarray], list[np.ndarray]]:
        in_range = next(today.map.read_layers(tile, np.float32)).ravel()[indices] == SUITABLE
        near = _within_reach(today, tile.cells(indices), in_range, {own.reach_km for own in outlooks.values()})
        now = np.full(len(indices), np.nan, np.float32)
        now[near[max(near)]] = map_values(today.model, values[:, near[max(near)]])
        maps, sums = [], []
        for outlook in outlooks.values():
            own, later = outlook.predictors.read_tile(tile)
            places = np.full(tile.size, -1)
            places[own] = np.arange(len(own))
            known = places[indices] >= 0
            asked = known & near[outlook.reach_km]
            then = map_values(outlook.model, later[:, places[indices[asked]]])
            codes = np.where(known, np.float32(NEVER), np.float32(np.nan))
            codes[asked] = fates(in_range[asked], now[asked], then, today.threshold, marked)
            maps.append(codes)
            measured = np.where(known, codes, UNMAPPED * in_range).astype(np.uint8)
            sums.append(measure.class_sums(tile, indices, measured, UNMAPPED + 1, skip=1)[:, 0])
        return maps, sums

    paths = {name: outlook.path for name, outlook in outlooks.items()}
    areas = np.sum(write_rasters(today.predictors, window, paths, compute, classes=paths), axis=0)
    return dict(zip(outlooks, areas.tolist()))


def _within_reach(
    today: RangeToday, cells: tuple[np.ndarray, np.ndarray], in_range: np.ndarray, reaches: Iterable[float]
) -> dict[float, np.ndarray]:
    """Return, for each distance, which cells are in the range or in its surroundings and no further from it."""
    grid, (rows, columns), near = today.predictors.grid, cells, {}
    outside = ~in_range & today.surroundings.holds(rows, columns)
    for km in sorted(reaches, reverse=True):
        outside[outside] = cells_within(today.origin, grid, rows[outside], columns[outside], km)
        near[km] = in_range | outside
    return near


def cells_within(origin: Origin, grid: Grid, rows: np.ndarray, columns: np.ndarray, km: float) -> np.ndarray:
    """Return whether each cell is within `km` of an origin on the same grid.

    Most blocks of cells are wholly in or out of reach, which their middle cell shows. Only the rest are asked singly.
    """
    _, first, block = np.unique(cell_keys(rows // _BLOCK, columns // _BLOCK), return_index=True, return_inverse=True)
    top, left = rows[first] // _BLOCK * _BLOCK, columns[first] // _BLOCK * _BLOCK
    x, y = grid.centres(top + _BLOCK // 2, left + _BLOCK // 2)
    corners = [grid.position(top + down, left + across) for down in (0, _BLOCK) for across in (0, _BLOCK)]
    offsets = np.array([geocentric(*corner, grid.crs) for corner in corners]) - geocentric(x, y, grid.crs)
    radii = np.linalg.norm(offsets, axis=2).max(axis=0)
    # A block that is partly off the Earth has no radius.
    known = np.isfinite(radii)
    radius = float(radii[known].max(initial=0))
    surely, maybe = np.zeros(len(x), bool), np.ones(len(x), bool)
    maybe[known] = origin.within(x[known], y[known], grid.crs, km + radius)
    if km > radius:
        surely[known] = origin.within(x[known], y[known], grid.crs, km - radius)
    near, asked = surely[block], (maybe & ~surely)[block]
    near[asked] = origin.within(*grid.centres(rows[asked], columns[asked]), grid.crs, km)
    return near
