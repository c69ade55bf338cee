"""The size of a range: its area, its extent of occurrence, its area of occupancy and its part in each zone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from ..defaults import OCCUPANCY_SQUARE_KM
from ..errors import InputError
from ..geodesy import WGS84, transform
from ..mapping.comparing import open_maps
from ..mapping.marks import NO_ANALOGUE, SUITABLE
from ..mapping.measuring import CellAreas
from ..rasters.grid import Grid, Window
from ..runtime.monitor import stage
from ..runtime.tasks import run_tasks
from .hull import Hull
from .range_maps import CHANGE, OUT_OF_REACH, RangeMap
from .sphere import unit_vectors
from .squares import SQUARE_KM2, OccupiedSquares
from .zones import Cover

_TILE = 512
# Cells of 2 km in a projected CRS are a little larger or smaller on the ground.
FINE_KM = 1.01 * OCCUPANCY_SQUARE_KM


@dataclass(frozen=True)
class RangeSize:
    """The measures of a range, in km². `inside` has a row for each zone: the range, and the land with no analogue.

    `present` is the range of today's map on the same cells, and `uncertain` its part that has no analogue later.
    """

    km2: float
    no_analogue: float
    mapped: float
    present: float
    uncertain: float
    hull: Hull
    occupancy: float
    cell_km: float
    inside: np.ndarray
    reaches_edge: bool
    has_unreached: bool
    grid: Grid
    window: Window


class RangeMeasurer:
    """Measures maps against the same zones, which are laid on each grid once."""

    def __init__(self, zones: Sequence[Any]) -> None:
        self._zones = zones
        self._covers: dict[tuple[Grid, Window], Cover] = {}

    def _cover(self, grid: Grid, window: Window) -> Cover:
        if (grid, window) not in self._covers:
            self._covers = {(grid, window): Cover(self._zones, grid, window)}
        return self._covers[grid, window]

    def measure(self, own: RangeMap, today: RangeMap | None = None, stays: bool = False) -> RangeSize:
        """Measure a map, on the cells that it shares with that of `today`. With `stays`, only today's range counts."""
        maps = [today, own] if today else [own]
        stack = open_maps([each.source for each in maps], [each.exact for each in maps])
        grid, window = stack.grid, stack.window
        areas, cover = CellAreas(grid, window), self._cover(grid, window)

        def read(tile: Window) -> tuple[np.ndarray, bool]:
            """Return masks of the range, no analogue, all data, today's range, and its uncertain part."""
            indices, values = stack.read_tile(tile)
            before, after = maps[0].classes(values[0]) == SUITABLE, own.classes(values[-1])
            after = after * before if stays else after
            masks = np.zeros((5, tile.size), bool)
            masks[:, indices] = after == SUITABLE, after == NO_ANALOGUE, after >= 0, before, after == NO_ANALOGUE
            masks[4] &= masks[3]
            return masks.reshape(5, *tile.shape), own.kind == CHANGE and bool((values[-1] == OUT_OF_REACH).any())

        def summarise(tile: Window) -> tuple[np.ndarray, np.ndarray, Hull, tuple[bool, bool]]:
            (masks, unreached), inside = read(tile), np.zeros((cover.count, 2))
            for zone, part, shares in cover.shares(tile, masks[0] | masks[1]):
                inside[zone] += areas.sums(part, masks[(slice(2), *part.within(tile))] * shares)[:, 0]
            rows, columns = _outermost_cells(masks[0], tile)
            corners = grid.position(
                np.add.outer(rows, (0, 0, 1, 1)).ravel(), np.add.outer(columns, (0, 1, 0, 1)).ravel()
            )
            at_edge = not window.grown(-1, -1).holds(rows, columns).all()
            return areas.sums(tile, masks), inside, Hull.around(_on_sphere(corners, grid)), (at_edge, unreached)

        tiles, occupied = window.tiles(_TILE, _TILE), []
        sums, inside, hull, flags = np.zeros((5, 4)), np.zeros((cover.count, 2)), Hull(np.empty((0, 3))), np.zeros(2)
        with stage(0, 0.7):
            for found, tile in zip(run_tasks(summarise, tiles), tiles):
                sums, inside, hull, flags = sums + found[0], inside + found[1], hull.joined(found[2]), flags + found[3]
                occupied += [tile] * bool(found[0][0, 0])
        km2, no_analogue, mapped, present, uncertain = sums[:, 0].tolist()
        if mapped == 0:
            raise InputError(f"No cell has a value in {' and '.join(stack.names)}. Check that the maps hold data.")
        cell_km = float(np.sqrt(grid.largest_cell(reduce(_around, occupied) if occupied else window)))
        squares = OccupiedSquares(sums[0, 1:])
        if cell_km <= FINE_KM:
            with stage(0.7, 1):
                for points in run_tasks(
                    lambda tile: _on_sphere(grid.centres(*tile.cells(np.flatnonzero(read(tile)[0][0]))), grid), occupied
                ):
                    squares.add(points)
        # Every square of a coarse cell counts, which makes the figure an upper bound.
        occupancy = max(squares.km2, SQUARE_KM2 * np.ceil(km2 / SQUARE_KM2 * (1 - 1e-6)))
        at_edge, unreached = flags > 0
        return RangeSize(
            km2,
            no_analogue,
            mapped,
            present,
            uncertain,
            hull,
            occupancy,
            cell_km,
            inside,
            at_edge,
            unreached,
            grid,
            window,
        )


def _outermost_cells(mask: np.ndarray, tile: Window) -> tuple[np.ndarray, np.ndarray]:
    """Return the first and the last cell of each row and column. The others cannot be corners of the hull."""
    ends = np.zeros_like(mask)
    for own, marked in ((mask, ends), (mask.T, ends.T)):
        lines = np.flatnonzero(own.any(axis=1))
        marked[lines, own[lines].argmax(axis=1)] = marked[lines, -1 - own[lines, ::-1].argmax(axis=1)] = True
    return tile.cells(np.flatnonzero(ends))


def _on_sphere(positions: tuple[np.ndarray, np.ndarray], grid: Grid) -> np.ndarray:
    return unit_vectors(*transform(*positions, grid.crs, WGS84))


def _around(first: Window, second: Window) -> Window:
    return Window(*map(min, first[:2], second[:2]), *map(max, first[2:], second[2:]))
