"""A north-up lattice of cells, and rectangles on it."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..geodesy import geocentric, is_geographic, same_crs, transform
from ..tables.table import Table

# Grids whose cell edges agree to this share of a cell differ only by rounding.
_ROUNDING = 0.02
_NOWHERE = -(2**30)


def cell_keys(rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return one number for each pair of a row and a column, which sorts by row and then by column."""
    # numpy's default integer has only 32 bits on Windows, before numpy 2.
    return (rows.astype(np.int64) << 32) + columns


class Window(NamedTuple):
    """A rectangle of rows `top` to `bottom` and columns `left` to `right`, ends excluded.

    It may reach past the grid.
    """

    top: int
    left: int
    bottom: int
    right: int

    @classmethod
    def around(cls, rows: np.ndarray, columns: np.ndarray, margin: int = 0) -> Window:
        top, left, bottom, right = int(rows.min()), int(columns.min()), int(rows.max()), int(columns.max())
        return cls(top - margin, left - margin, bottom + 1 + margin, right + 1 + margin)

    @property
    def shape(self) -> tuple[int, int]:
        return max(self.bottom - self.top, 0), max(self.right - self.left, 0)

    @property
    def size(self) -> int:
        return self.shape[0] * self.shape[1]

    def overlap(self, other: Window) -> Window:
        return Window(*map(max, self[:2], other[:2]), *map(min, self[2:], other[2:]))

    def holds(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return (rows >= self.top) & (rows < self.bottom) & (columns >= self.left) & (columns < self.right)

    def cells(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the rows and columns of flat positions in the window."""
        rows, columns = np.divmod(np.asarray(indices, np.int64), self.shape[1])
        return rows + self.top, columns + self.left

    def within(self, outer: Window) -> tuple[slice, slice]:
        """Return where these cells are in an array of the cells of `outer`."""
        top, left = outer[:2]
        return slice(self.top - top, self.bottom - top), slice(self.left - left, self.right - left)

    def grown(self, before: int, after: int) -> Window:
        """Return the window with more cells to the north and west, and to the south and east."""
        return Window(self.top - before, self.left - before, self.bottom + after, self.right + after)

    def tiles(self, height: int, width: int) -> list[Window]:
        return [
            Window(top, left, min(top + height, self.bottom), min(left + width, self.right))
            for top in range(self.top, self.bottom, height)
            for left in range(self.left, self.right, width)
        ]

    def lattice(self, steps: int = 41) -> tuple[np.ndarray, np.ndarray]:
        """Return evenly spaced fractional rows and columns, from edge to edge."""
        rows, columns = np.meshgrid(
            np.linspace(self.top, self.bottom, steps), np.linspace(self.left, self.right, steps)
        )
        return rows.ravel(), columns.ravel()


@dataclass(frozen=True)
class Grid:
    crs: str
    west: float
    north: float
    cell_width: float
    cell_height: float
    rows: int
    columns: int

    @property
    def window(self) -> Window:
        return Window(0, 0, self.rows, self.columns)

    def columns_around(self) -> int:
        """Return how many columns go once round the globe, or 0 if no whole number does."""
        turn = 360 / self.cell_width
        return round(turn) if is_geographic(self.crs) and abs(turn - round(turn)) <= _ROUNDING else 0

    def position(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the coordinates of fractional rows and columns; whole numbers are cells' north-west corners."""
        return self.west + columns * self.cell_width, self.north - rows * self.cell_height

    def centres(self, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return self.position(rows + 0.5, columns + 0.5)

    def points(self, rows: np.ndarray, columns: np.ndarray, like: Table) -> tuple[np.ndarray, np.ndarray]:
        """Return cell centres in a table's CRS, with longitudes up to 180 unless the table's own run past that."""
        x, y = transform(*self.centres(rows, columns), self.crs, like.crs)
        if is_geographic(like.crs) and np.nanmax(like.x) <= 180:
            x = np.where(x > 180, x - 360, x)
        return x, y

    def bounds(self, window: Window) -> tuple[float, float, float, float]:
        """Return a window's west, south, east and north edges."""
        x, y = self.position(np.array([window.bottom, window.top]), np.array([window.left, window.right]))
        return float(x[0]), float(y[0]), float(x[1]), float(y[1])

    def geotransform(self, window: Window) -> tuple[float, ...]:
        west, _, _, north = self.bounds(window)
        return west, self.cell_width, 0.0, north, 0.0, -self.cell_height

    def fractions(self, x: np.ndarray, y: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the fractional rows and columns of points in any CRS, as the inverse of `position`."""
        x, y = transform(x, y, crs, self.crs)
        return (self.north - y) / self.cell_height, (x - self.west) / self.cell_width

    def cells(self, x: np.ndarray, y: np.ndarray, crs: str) -> tuple[np.ndarray, np.ndarray]:
        """Return the row and column of each point. A point on an edge belongs to the cell south or east of it."""
        rows, columns = self.fractions(x, y, crs)
        if is_geographic(self.crs):
            # A grid may count longitude from 0 to 360, or run across the date line.
            turn, middle = 360 / self.cell_width, self.columns / 2
            columns = columns - np.clip(np.floor((columns - middle + 1e-7) / turn + 0.5), -1, 1) * turn
        both = np.floor(np.nan_to_num([rows, columns], nan=_NOWHERE).clip(_NOWHERE, -_NOWHERE) + 1e-7)
        return both[0].astype(np.int64), both[1].astype(np.int64)

    def cell_areas(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return true areas in km²."""
        west, east, north, south = (
            geocentric(*self.position(rows + down, columns + right), self.crs)
            for down, right in ((0.5, 0), (0.5, 1), (0, 0.5), (1, 0.5))
        )
        return np.linalg.norm(np.cross(east - west, north - south), axis=1)

    def largest_cell(self, window: Window) -> float:
        """Return the area of the window's largest cell in km², going by a lattice of its cells."""
        rows, columns = window.lattice()
        return float(np.nanmax(self.cell_areas(rows.clip(max=window.bottom - 1), columns)))

    def cell_km(self) -> float:
        """Return the side of a square as large as the central cell."""
        return math.sqrt(self.cell_areas(np.array([self.rows // 2]), np.array([self.columns // 2]))[0])

    def aligned(self, other: Grid) -> Window | None:
        """Return where `other` lies on this grid, if it has the same cells up to rounding."""
        if not same_crs(self.crs, other.crs):
            return None
        west, south, east, north = other.bounds(other.window)
        own_west, _, own_east, _ = self.bounds(self.window)
        if is_geographic(self.crs) and (
            (east - 360 > own_west + 1e-3 and west > own_west + 1e-3)
            or (west + 360 < own_east - 1e-3 and east < own_east - 1e-3)
        ):
            # Part of it lies on this grid only a full turn away, as when one counts longitude from 0 to 360.
            return None
        rows, columns = self.fractions(np.array([west, east]), np.array([north, south]), self.crs)
        top, left = round(rows[0]), round(columns[0])
        window = Window(top, left, top + other.rows, left + other.columns)
        error = np.array([rows[0], columns[0], rows[1], columns[1]]) - window
        return window if np.abs(error).max() <= _ROUNDING else None

    def covered_by(self, other: Grid) -> Window:
        """Return the smallest window that holds every cell of this lattice that `other` reaches."""
        rows, columns = self.fractions(*other.position(*other.window.lattice(101)), other.crs)
        if is_geographic(self.crs) and np.isfinite(columns).any():
            turn = 360 / self.cell_width
            turned = [columns + shift for shift in (0, -turn, turn)]
            reaching = [c for c in turned if np.nanmax(c) > _ROUNDING and np.nanmin(c) < self.columns - _ROUNDING] or [
                columns
            ]
            rows, columns = np.tile(rows, len(reaching)), np.concatenate(reaching)
        if not same_crs(self.crs, other.crs):
            # A world map has no sensible outline in a local CRS, so also ask the other way round.
            own_rows, own_columns = self.window.lattice()
            inside = other.window.holds(*other.cells(*self.position(own_rows, own_columns), self.crs))
            rows, columns = np.append(rows, own_rows[inside]), np.append(columns, own_columns[inside])
        known = np.isfinite(rows)
        if not known.any():
            return Window(0, 0, 0, 0)
        both = np.clip([rows[known], columns[known]], _NOWHERE / 2, -_NOWHERE / 2)
        edges = [*np.floor(both.min(axis=1) + _ROUNDING), *np.ceil(both.max(axis=1) - _ROUNDING)]
        return Window(*map(int, edges))

    def covered_by_box(self, bounds: tuple[float, float, float, float], crs: str) -> Window:
        """Return the cells under a rectangle, given as west, south, east, north in any CRS."""
        west, south, east, north = bounds
        return self.covered_by(Grid(crs, west, north, east - west, north - south, 1, 1))
