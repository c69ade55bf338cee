"""Each cell's horizon, and the sky and sunshine that it lets through."""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from ..runtime.monitor import checkpoint
from .surface import Surface

_DIRECTIONS = 16
_SECTOR = 2 * math.pi / _DIRECTIONS
_LEVELS = 512
# In MJ a square metre a minute (FAO 56).
_SOLAR_CONSTANT = 0.0820


class Sky:
    """The horizons of a tile's cells.

    Horizons are sought along lines that are fixed to the grid, and then turned to true directions for each cell.

    `cell` is the width and height in metres of the grid's central cell, and `reach` is in the same metres.
    """

    def __init__(self, surface: Surface, cell: tuple[float, float], reach: float) -> None:
        self._surface, self._cell, self._reach = surface, cell, reach
        # Not a cached property, which before Python 3.12 lets only one thread work at a time.
        self._horizons = self._find_horizons()

    def sky_view(self) -> np.ndarray:
        total = np.zeros_like(self._surface.centre)
        for own, horizon in self._horizons:
            squared_cos = 1 / (1 + horizon * horizon)
            total += squared_cos - own * (math.pi / 2 - np.arctan(horizon) - horizon * squared_cos)
        return (total / (_DIRECTIONS * self._surface.surface_area_ratio())).clip(0, 1)

    def solar_radiation(self) -> np.ndarray:
        surface = self._surface
        latitude = np.nan_to_num(surface.ground.latitude).clip(-90, 89.999)
        degrees = np.floor(latitude).astype(np.int32)
        tables = np.stack([_sunshine(degree) for degree in range(degrees.min(), degrees.max() + 2)], axis=1)
        # For each direction, rows of the sunshine at a whole degree and its change up to the next.
        tables = np.concatenate([tables[:, :-1], np.diff(tables, axis=1)], axis=3).reshape(_DIRECTIONS, -1, 6)
        first, total = (degrees - degrees.min()) * _LEVELS, np.zeros((*surface.centre.shape, 6), np.float32)
        for table, (_, horizon) in zip(tables, self._horizons):
            sine = np.fmin(horizon / np.sqrt(1 + horizon * horizon), 1)
            total += table.take(first + (sine * (_LEVELS - 1) + 0.5).astype(np.int32), axis=0)
        east, north, up = (total[..., axis] + (latitude - degrees) * total[..., axis + 3] for axis in range(3))
        caught = (up - east * surface.gradient[0] - north * surface.gradient[1]) / surface.surface_area_ratio()
        return (0.75 + 2e-5 * surface.centre) * caught.clip(min=0)

    def _find_horizons(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """Return, for each direction anticlockwise from true east: the tangents of the cell's own slope, and of its
        horizon.
        """
        surface, horizons = self._surface, []
        lines = np.array([self._above_slope(index * _SECTOR) for index in range(_DIRECTIONS)]).ravel()
        cells = np.arange(surface.centre.size).reshape(surface.centre.shape)
        for index in range(_DIRECTIONS):
            east, north = math.cos(index * _SECTOR), math.sin(index * _SECTOR)
            right, up = surface.ground.steps(east, north)
            x, y = np.asarray(right * self._cell[0], np.float32), np.asarray(up * self._cell[1], np.float32)
            place = np.fmax(np.arctan2(y, x) / _SECTOR, -_DIRECTIONS)
            line = np.floor(place)
            start = line.astype(np.intp) * cells.size + cells
            before, after = lines.take(start, mode="wrap"), lines.take(start + cells.size, mode="wrap")
            own = east * surface.gradient[0] + north * surface.gradient[1]
            above = (before + (place - line) * (after - before)) * np.sqrt(x * x + y * y)
            horizons.append((own, np.maximum(own + above, 0)))
        return horizons

    def _above_slope(self, angle: float) -> np.ndarray:
        """Return how much more steeply than the cell's own slope the ground along a line rises, at its most."""
        surface = self._surface
        right, up = math.cos(angle) / self._cell[0], math.sin(angle) / self._cell[1]
        own = (surface.per_cell[0] * right + surface.per_cell[1] * up) / 8
        steepest, rise, stride = own.copy(), np.empty_like(own), 1 / max(abs(right), abs(up))
        for steps in _steps(round(self._reach / stride)):
            checkpoint()
            metres = steps * stride
            # The line is on a whole row or a whole column, and between two cells of it.
            down, across = round(-up * metres, 6), round(right * metres, 6)
            near, share = self._shifted(math.floor(down), math.floor(across)), down % 1 + across % 1
            if share:
                np.subtract(self._shifted(math.ceil(down), math.ceil(across)), near, out=rise)
                rise *= share
                near = np.add(rise, near, out=rise)
            np.subtract(near, surface.centre, out=rise)
            rise *= 1 / metres
            np.fmax(steepest, rise, out=steepest)
        return steepest - own

    def _shifted(self, down: int, across: int) -> np.ndarray:
        (rows, columns), margin = self._surface.centre.shape, self._surface.margin
        return self._surface.heights[margin + down :, margin + across :][:rows, :columns]


def _steps(last: int) -> Iterator[int]:
    """Yield the steps to every near cell, and fewer with distance, where a cell fills less of the view."""
    step = 1
    while step < last:
        yield step
        step += 1 + step // 6
    yield max(last, 1)


@lru_cache(maxsize=200)
def _sunshine(degrees: int) -> np.ndarray:
    """Return a year's sunshine above each horizon in MJ/m², as directions × levels of its sine × east, north, up."""
    days, moments = np.arange(3, 366, 5)[:, None], 720
    season, latitude = 2 * np.pi * days / 365, math.radians(degrees)
    # Each day's moments are shifted a little, so that together they cover the sky evenly.
    hour = 2 * np.pi * (np.arange(moments) + days * 0.618 % 1) / moments
    declination = 0.409 * np.sin(season - 1.39)
    east = -np.cos(declination) * np.sin(hour)
    north = np.sin(declination) * math.cos(latitude) - np.cos(declination) * np.cos(hour) * math.sin(latitude)
    up = np.sin(declination) * math.sin(latitude) + np.cos(declination) * np.cos(hour) * math.cos(latitude)
    energy = _SOLAR_CONSTANT * (1 + 0.033 * np.cos(season)) * 5 * 1440 / moments * (up > 0)
    direction = np.rint(np.arctan2(north, east) / _SECTOR).astype(int) % _DIRECTIONS
    bins = (direction * _LEVELS + (up.clip(0, 1) * (_LEVELS - 1)).astype(int)).ravel()
    sums = [np.bincount(bins, (energy * part).ravel(), _DIRECTIONS * _LEVELS) for part in (east, north, up)]
    table = np.stack(sums, axis=1).reshape(_DIRECTIONS, _LEVELS, 3)
    return table[:, ::-1].cumsum(axis=1)[:, ::-1].astype(np.float32)
