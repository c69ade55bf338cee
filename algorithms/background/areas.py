"""Study areas: the cells from which background may be drawn."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Protocol

import numpy as np
import pandas as pd
from osgeo import gdal, ogr
from scipy.spatial import cKDTree

from ..errors import InputError
from ..geodesy import (
    WGS84,
    arc,
    chord,
    could_be_degrees,
    destination,
    geocentric,
    is_geographic,
    same_crs,
    spatial_reference,
    transform,
)
from ..rasters.grid import Grid, Window, cell_keys
from ..records.presence import as_presence
from ..runtime.gdal_errors import host_exception_mode
from ..runtime.monitor import note, warn
from ..tables.columns import find_column
from ..text import match_names


class Area(Protocol):
    """A set of cells, all of which lie in `window`."""

    window: Window
    description: str

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Return whether the centre of each cell is in the area."""


@dataclass(frozen=True)
class Polygons:
    """Shapes in well-known binary. `attributes` has a row for each."""

    wkb: tuple[bytes, ...]
    crs: str
    attributes: pd.DataFrame = field(default_factory=pd.DataFrame, compare=False)

    def checked(self, what: str) -> Polygons:
        """Return the polygons with a CRS, which is inferred if the coordinates could be degrees."""
        if not self.wkb:
            raise InputError(f"{what} has no polygon. Check the layer's filter or selection.")
        if self.crs:
            return self
        corners = np.array([ogr.CreateGeometryFromWkb(wkb).GetEnvelope() for wkb in self.wkb])
        if not could_be_degrees(corners[:, :2], corners[:, 2:]).all():
            raise InputError(f"{what} has no CRS. Set it in the layer's properties, under Source.")
        warn(f"{what} has no CRS, and was read as longitude and latitude (WGS 84), which fits its extent.")
        return replace(self, crs=WGS84)

    def split_gaps(self, name: str = "") -> tuple[Polygons, Polygons]:
        """Return the occupied shapes, and those that a field marks with 0. Little's tree atlas does so with CODE."""
        headers = list(self.attributes.columns)
        column = (
            match_names([name], headers, "gap field", "fields")[0] if name else find_column(headers, "code|presence")
        )
        marks = np.ones(len(self.wkb)) if column is None else as_presence(self.attributes[column])
        gaps = (marks == 0) & bool(name or (np.isin(marks, (0, 1)).all() and marks.any()))
        if gaps.any():
            note(f"The {gaps.sum():,} polygons whose “{column}” is 0 are gaps in the range.")
        return Polygons(tuple(compress(self.wkb, ~gaps)), self.crs), Polygons(tuple(compress(self.wkb, gaps)), self.crs)


class WholeExtent:
    """Every cell of a window."""

    description = "the whole extent of the rasters"

    def __init__(self, window: Window) -> None:
        self.window = window

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return np.ones(len(rows), bool)


class Buffer:
    """Everything within a true distance of any point.

    Without `km`, that is the points' median distance from their centre, so it suits a valley as well
    as a continent and ignores stray records. It is at least ten cells.
    """

    def __init__(self, grid: Grid, lon: np.ndarray, lat: np.ndarray, km: float = 0) -> None:
        positions = geocentric(lon, lat)
        if not km:
            spread = arc(np.median(np.linalg.norm(positions - np.median(positions, axis=0), axis=1)))
            km = float(f"{max(spread, 10 * grid.cell_km()):.2g}")
        self.km = km
        self.description = f"the area within {km:,g} km of the records"
        self._grid = grid
        self._tree = cKDTree(positions)
        self.window = self._bounds(lon, lat, positions)

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        positions = geocentric(*self._grid.centres(rows, columns), self._grid.crs)
        inside = np.isfinite(positions[:, 0])
        inside[inside] = np.isfinite(self._tree.query(positions[inside], distance_upper_bound=chord(self.km))[0])
        return inside

    def _bounds(self, lon: np.ndarray, lat: np.ndarray, positions: np.ndarray) -> Window:
        # One circle, drawn a fifth wider, stands for all the points in a cube a tenth of its radius across.
        _, some = np.unique(np.floor(positions / (self.km / 10)), axis=0, return_index=True)
        bearings = np.linspace(0, 2 * np.pi, 32, endpoint=False)
        ring = destination(lon[some, None], lat[some, None], bearings, 1.2 * self.km)
        rows, columns = self._grid.cells(ring[0].ravel(), ring[1].ravel(), WGS84)
        # A circle that holds a pole, or half the world, reaches further than its outline.
        more_rows, more_columns = (part.astype(int) for part in self._grid.window.lattice())
        inside = self.contains(more_rows.clip(max=self._grid.rows - 1), more_columns.clip(max=self._grid.columns - 1))
        return Window.around(np.append(rows, more_rows[inside]), np.append(columns, more_columns[inside]), 1)


class Ring:
    """An area, less everything within `km` of any point."""

    def __init__(self, area: Area, grid: Grid, lon: np.ndarray, lat: np.ndarray, km: float) -> None:
        self._area, self._core, self.window = area, Buffer(grid, lon, lat, km), area.window
        self.description = f"{area.description}, but over {km:,g} km from any"

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        return self._area.contains(rows, columns) & ~self._core.contains(rows, columns)


class Polygon:
    """The cells whose centre is in any of the polygons."""

    description = "the study area polygon"

    def __init__(self, grid: Grid, polygons: Polygons) -> None:
        polygons = polygons.checked("The study area")
        self._grid = grid
        shapes = [ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry() for wkb in polygons.wkb]
        if not same_crs(polygons.crs, grid.crs):
            for shape in shapes:
                _reproject(shape, polygons.crs, grid.crs)
        self.wkb = [bytes(shape.ExportToWkb()) for shape in shapes]
        west, east, south, north = np.array([shape.GetEnvelope() for shape in shapes]).T
        self.window = grid.covered_by_box((west.min(), south.min(), east.max(), north.max()), grid.crs)
        self.area = sum(shape.GetArea() for shape in shapes)
        self._envelopes = np.column_stack([west, south, east, north])

    def tiles(self, side: int) -> list[Window]:
        """Return the squares of the window that some shape reaches."""
        return [tile for tile in self.window.tiles(side, side) if len(self._near(tile, 0))]

    def contains(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        inside = np.zeros(len(rows), bool)
        tiles = cell_keys(rows // 1024, columns // 1024)
        for tile in np.unique(tiles[self.window.holds(rows, columns)]):
            here = tiles == tile
            window = Window.around(rows[here], columns[here])
            inside[here] = self.mask(window)[rows[here] - window.top, columns[here] - window.left]
        return inside

    @host_exception_mode()
    def mask(self, window: Window) -> np.ndarray:
        """Return whether each cell of the window is inside."""
        raster = gdal.GetDriverByName("MEM").Create("", *window.shape[::-1], 1, gdal.GDT_Byte)
        raster.SetProjection(self._grid.crs)
        driver = ogr.GetDriverByName("MEM" if int(gdal.VersionInfo()) >= 3110000 else "Memory")
        west, *rest = self._grid.geotransform(window)
        for turn in (0, -360, 360) if is_geographic(self._grid.crs) else (0,):
            source = driver.CreateDataSource("")
            layer = source.CreateLayer("area", spatial_reference(self._grid.crs))
            for at in self._near(window, turn):
                feature = ogr.Feature(layer.GetLayerDefn())
                feature.SetGeometryDirectly(ogr.CreateGeometryFromWkb(self.wkb[at]))
                layer.CreateFeature(feature)
            raster.SetGeoTransform((west + turn, *rest))
            gdal.RasterizeLayer(raster, [1], layer, burn_values=[1])
        return raster.ReadAsArray().astype(bool)

    def _near(self, window: Window, turn: float) -> np.ndarray:
        bounds = np.add(self._grid.bounds(window), (turn, 0, turn, 0))
        return np.flatnonzero(
            ((self._envelopes[:, :2] <= bounds[2:]) & (self._envelopes[:, 2:] >= bounds[:2])).all(axis=1)
        )


def _reproject(shape: ogr.Geometry, source: str, target: str) -> None:
    """Reproject a shape in place. Long edges get more vertices first, since they bend."""
    if shape.GetGeometryCount():
        for part in range(shape.GetGeometryCount()):
            _reproject(shape.GetGeometryRef(part), source, target)
        return
    west, east, south, north = shape.GetEnvelope()
    shape.Segmentize(max(east - west, north - south, 1e-9) / 100)
    points = np.array(shape.GetPoints())
    x, y = transform(points[:, 0], points[:, 1], source, target)
    if np.isnan(x).any():
        raise InputError("The study area reaches beyond the rasters' CRS. Clip it to the region you study.")
    for index, point in enumerate(zip(x.tolist(), y.tolist())):
        shape.SetPoint_2D(index, *point)
