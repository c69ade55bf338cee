"""Points located on a grid. Each is reprojected here once, and carries its cell and its degrees from then on."""

from __future__ import annotations

from dataclasses import dataclass, field, fields, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geodesy import WGS84, is_geographic, same_crs, transform
from ..rasters.grid import Grid, cell_keys
from ..rasters.stack import RasterStack
from ..runtime.monitor import note, warn
from ..tables.table import Table
from ..text import count


@dataclass(frozen=True)
class LocatedTable(Table):
    """A table that has met a `grid`. `cells` holds the points' rows and columns, and `lonlat` their WGS 84 degrees."""

    grid: Grid | None = None
    cells: np.ndarray = field(default_factory=lambda: np.empty((2, 0), np.int64))
    lonlat: np.ndarray = field(default_factory=lambda: np.empty((2, 0)))

    @property
    def cell_keys(self) -> np.ndarray:
        """One number for each point's cell."""
        return cell_keys(*self.cells)

    def take(self, rows: np.ndarray) -> LocatedTable:
        taken = {**vars(super().take(rows)), "cells": self.cells[:, rows], "lonlat": self.lonlat[:, rows]}
        return LocatedTable(**taken)

    def plain(self) -> Table:
        """Return the table without its location."""
        return Table(*(getattr(self, own.name) for own in fields(Table)))

    def one_per_cell(self, rows: np.ndarray) -> np.ndarray:
        """Return the westernmost of these rows in each cell, from west to east."""
        rows = rows[np.lexsort((self.y[rows], self.x[rows]))]
        return rows[~pd.Index(self.cell_keys[rows]).duplicated()]


def locate(table: Table, grid: Grid) -> LocatedTable:
    """Return a table of known CRS with its cells and degrees. One that has met this grid comes back as it is."""
    if isinstance(table, LocatedTable) and table.grid == grid:
        return table
    lon, lat = degrees(table)
    cells = grid.cells(lon, lat, WGS84) if same_crs(grid.crs, WGS84) else grid.cells(table.x, table.y, table.crs)
    return LocatedTable(**{**vars(table), "grid": grid, "cells": np.array(cells), "lonlat": np.array([lon, lat])})


def degrees(table: Table) -> np.ndarray:
    """Return the longitudes and latitudes of a table's points. Without a CRS, its coordinates are taken as degrees."""
    if isinstance(table, LocatedTable):
        return table.lonlat
    return np.array(transform(table.x, table.y, table.crs or WGS84, WGS84))


def sample_points(table: Table, stack: RasterStack) -> tuple[LocatedTable, np.ndarray]:
    """Return the located table, and the predictors at its points. Fail if the points miss the rasters."""
    table.require_positions()
    table = locate(_with_crs(table, stack), stack.grid)
    values = stack.values_at(*table.cells)
    total, found = int(table.placed.sum()), int(np.isfinite(values).any(axis=0).sum())
    if found < total / 2:
        other_way = stack.values_at(*stack.grid.cells(table.y, table.x, table.crs))
        swapped = int(np.isfinite(other_way).any(axis=0).sum())
        seen = f"Only {found:,}" if found else "None"
        seen += f" of the {count(total, 'record')} {'fall' if found > 1 else 'falls'} on the rasters' data."
        if swapped > 2 * found and (found == 0 or swapped > 0.8 * total):
            axes = "longitude and latitude" if is_geographic(table.crs) else "X and Y"
            raise InputError(f"{seen} With {axes} swapped, {swapped:,} would. Check the X and Y columns.")
        if found == 0:
            raise InputError(f"{seen} {_describe_mismatch(table, stack)}")
    return table, values


def _describe_mismatch(table: LocatedTable, stack: RasterStack) -> str:
    """Return where the points and the rasters lie, when no point has data."""
    if stack.window.holds(*table.cells).any():
        return "Those within the rasters' extent are all on nodata. Check that the rasters have values there."
    x, y = transform(table.x, table.y, table.crs, stack.grid.crs)
    west, south, east, north = stack.grid.bounds(stack.window)
    where = f"lie around x = {np.nanmedian(x):.7g}, y = {np.nanmedian(y):.7g}" if np.isfinite(x).any() else ""
    return (
        f"Swapping X and Y does not help. In the rasters' CRS, the records {where or 'have no place'}, and the "
        f"rasters span x {west:.7g} to {east:.7g}, y {south:.7g} to {north:.7g}. "
        "Check each layer's CRS, and that they cover the same region."
    )


def _with_crs(table: Table, stack: RasterStack) -> Table:
    """Return the table with a CRS. If it has none, that of the rasters or WGS 84 serves where it fits."""
    if table.crs:
        return table
    on_rasters = stack.reaches(table.x, table.y, stack.grid.crs)
    if not is_geographic(stack.grid.crs) and on_rasters.sum() > table.placed.sum() / 2:
        warn("The points have no CRS. They fall on the rasters in the rasters' CRS, so that was used.")
        return replace(table, crs=stack.grid.crs)
    if table.looks_like_degrees():
        note("The points have no CRS. They were read as longitude and latitude (WGS 84).")
        return replace(table, crs=WGS84)
    raise InputError(
        f"The points have no CRS, and their coordinates (around x = {np.nanmedian(table.x):.0f}, "
        f"y = {np.nanmedian(table.y):.0f}) are neither degrees nor on the rasters. Set the layer's CRS in its "
        f"properties, or give it in “Import occurrences”.{table.mixed_units()}"
    )
