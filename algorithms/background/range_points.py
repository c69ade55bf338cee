"""Presence points from a range polygon, evenly spread over true area."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd
from osgeo import ogr

from .. import defaults
from ..errors import InputError
from ..geodesy import equal_area_crs, geocentric, transform
from ..rasters.grid import Grid
from ..runtime.monitor import advance, note
from ..tables.table import Table
from ..text import count
from .areas import Polygon, Polygons

# Random points are centres of a lattice with about this many cells for each point wanted.
_FINER = 400
_MAX_CELLS = 200_000_000


def range_points(polygons: Polygons, gaps: Polygons | None, regular: bool, points: int, km: float, seed: int) -> Table:
    """Return presence points in the polygons, less the gaps.

    Regular points lie `km` apart or, without that, at the spacing that gives about so many `points`.
    """
    polygons = polygons.checked("The range")
    west, east, south, north = np.array([ogr.CreateGeometryFromWkb(wkb).GetEnvelope() for wkb in polygons.wkb]).T
    crs = equal_area_crs(geocentric((west + east) / 2, (south + north) / 2, polygons.crs))
    area = Polygon(Grid(crs, 0, 0, 1, 1, 1, 1), polygons).area
    if not area > 0:
        raise InputError("The range has no area. Check the polygon layer.")
    spacing = 1000 * km if regular and km else np.sqrt(area / points)
    if area / spacing**2 > defaults.MAX_BACKGROUND_POINTS * 1.01:
        raise InputError(f"That spacing gives {area / spacing**2:,.0f} points; the limit is a million. Widen it.")
    if not regular:
        spacing /= np.sqrt(np.clip(4e6 / points, 4, _FINER))
    grid = Grid(crs, 0, 0, spacing, spacing, 1, 1)
    inside = Polygon(grid, polygons)
    holes = Polygon(grid, replace(gaps, crs=polygons.crs)) if gaps and gaps.wkb else None
    tiles, found = inside.tiles(1024), []
    if sum(tile.size for tile in tiles) > 20 * _MAX_CELLS:
        raise InputError("The range is too thinly spread for so many points. Ask for fewer, or a wider spacing.")
    for done, tile in enumerate(tiles):
        advance(done / len(tiles))
        mask = inside.mask(tile) if holes is None else inside.mask(tile) & ~holes.mask(tile)
        found.append(tile.cells(np.flatnonzero(mask)))
    cells = np.hstack(found)
    if cells.shape[1] == 0:
        raise InputError("No point falls in the range at that spacing. Ask for more points, or a closer spacing.")
    if not regular:
        cells = cells[:, np.sort(np.random.default_rng(seed).permutation(cells.shape[1])[:points])]
    x, y = transform(*grid.centres(*cells), crs, polygons.crs)
    note(f"Placed {count(len(x), 'point')}" + (f", {spacing / 1000:.3g} km apart." if regular else " at random."))
    return Table(pd.DataFrame({"presence": np.ones(len(x), int)}), x, y, polygons.crs)
