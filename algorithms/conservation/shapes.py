"""Polygons in longitude and latitude, cut at the date line, so that those of any CRS can be joined and measured."""

from __future__ import annotations

import struct
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.path import Path
from osgeo import gdal, ogr

from ..errors import InputError
from ..geodesy import WGS84, could_be_degrees, is_geographic, spatial_reference, transform
from ..runtime.monitor import checkpoint
from .sphere import RADIUS_KM, authalic

# An edge of this length bends by less than a metre in another CRS.
STEP_DEGREES, _STEP_METRES = 0.05, 2_000


def polygon(rings: Sequence[np.ndarray]) -> Any:
    """Return the geometry of closed rings of points × 2. The first is the outer one."""
    parts = (struct.pack("<I", len(ring)) + np.ascontiguousarray(ring, "<f8").tobytes() for ring in rings)
    return ogr.CreateGeometryFromWkb(struct.pack("<BII", 1, ogr.wkbPolygon, len(rings)) + b"".join(parts))


def parts_of(shape: Any) -> Iterator[list[np.ndarray]]:
    """Yield the rings of each polygon in a geometry. Its lines and points are passed over."""
    members = [shape.GetGeometryRef(at) for at in range(shape.GetGeometryCount())]
    if ogr.GT_Flatten(shape.GetGeometryType()) != ogr.wkbPolygon:
        for member in members:
            yield from parts_of(member)
    elif members and members[0].GetPointCount() > 3:
        yield [np.array(ring.GetPoints())[:, :2] for ring in members if ring.GetPointCount() > 3]


def union(shapes: Iterable[Any]) -> Any:
    """Return one multipolygon of all that the valid shapes cover."""
    whole = ogr.Geometry(ogr.wkbMultiPolygon)
    for shape in shapes:
        for rings in parts_of(shape):
            whole.AddGeometry(polygon(rings))
    checkpoint()
    return ogr.ForceToMultiPolygon(_checked(whole.UnionCascaded())) if whole.GetGeometryCount() > 1 else whole


def in_degrees(wkb: bytes, crs: str) -> Any:
    """Return a shape of any CRS as a valid one in WGS 84, within 180° west and east."""
    shape = ogr.CreateGeometryFromWkb(wkb).GetLinearGeometry()
    west, east, south, north = shape.GetEnvelope()
    geographic = is_geographic(crs)
    step = STEP_DEGREES if geographic else _STEP_METRES / spatial_reference(crs).GetLinearUnits()
    # A wrong CRS can make a shape seem millions of steps wide.
    shape.Segmentize(max(step, (east - west) / 1e4, (north - south) / 1e4))
    pieces = []
    for rings in parts_of(shape):
        outer, *holes = (_ring_in_degrees(ring, crs, geographic) for ring in rings)
        pieces.append(_checked(outer.Difference(union(holes))) if holes else outer)
    return union(pieces)


def _ring_in_degrees(ring: np.ndarray, crs: str, geographic: bool) -> Any:
    lon, lat = transform(ring[:, 0], ring[:, 1], crs, WGS84)
    if not (np.isfinite(lon) & could_be_degrees(lon % 360, lat)).all() or (geographic and np.abs(ring).max() > 720):
        raise InputError("A polygon lies nowhere on Earth. Set the layer's true CRS in its properties.")
    return enclosed(np.column_stack([lon, lat]))


def enclosed(ring: np.ndarray) -> Any:
    """Return what a closed ring of longitudes and latitudes encloses. It may cross the date line or circle a pole."""
    lon, lat = ring[:, 0] - 360 * np.cumsum(np.round(np.diff(ring[:, 0], prepend=ring[0, 0]) / 360)), ring[:, 1]
    if abs(lon[-1] - lon[0]) > 180:
        pole = np.copysign(90, np.sum(np.abs(np.diff(lon)) * lat[1:]))
        lon, lat = np.append(lon, [lon[-1], lon[0], lon[0]]), np.append(lat, [pole, pole, lat[0]])
    shape = polygon([np.column_stack([lon, lat])])
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        shape = shape if shape.IsValid() else union([_checked(shape.MakeValid())])
    finally:
        gdal.PopErrorHandler()
    return shape if np.abs(lon).max() <= 180 else union(pieces_within(shape, (-180, -90, 180, 90)))


def pieces_within(shape: Any, box: tuple[float, float, float, float]) -> Iterator[Any]:
    """Yield the polygons of a shape within west, south, east and north, moved by whole turns to get there."""
    low, high, bottom, top = shape.GetEnvelope()
    west, south, east, north = box
    if shape.IsEmpty() or bottom >= north or top <= south:
        return
    for turn in 360 * np.arange(np.floor((west - high) / 360) + 1, np.ceil((east - low) / 360)):
        corners = np.array([(west, south), (east, south), (east, north), (west, north), (west, south)]) - (turn, 0)
        is_within = west <= low + turn and high + turn <= east and south <= bottom and top <= north
        for rings in parts_of(shape if is_within else _checked(shape.Intersection(polygon([corners])))):
            yield polygon([ring + np.array([turn, 0]) for ring in rings])


def signed_area(ring: np.ndarray) -> float:
    """Return a closed ring's area on the plane, which is positive if it runs counter-clockwise."""
    x, y = (ring - ring[0]).T
    return float(x[:-1] @ y[1:] - x[1:] @ y[:-1]) / 2


def true_km2(shape: Any) -> float:
    """Return the area on the ellipsoid of a shape in degrees, whose edges are short."""
    total = 0.0
    for rings in parts_of(shape):
        areas = [abs(signed_area(np.column_stack([np.radians(r[:, 0]), np.sin(authalic(r[:, 1]))]))) for r in rings]
        total += areas[0] - sum(areas[1:])
    return total * RADIUS_KM**2


def count_inside(shape: Any, points: np.ndarray) -> int:
    """Return how many points × longitude and latitude lie in a shape. They must be sorted by longitude."""
    total = 0
    for outer, *holes in parts_of(shape):
        checkpoint()
        near = points[slice(*np.searchsorted(points[:, 0], [outer[:, 0].min(), outer[:, 0].max()]))]
        near = near[(near[:, 1] >= outer[:, 1].min()) & (near[:, 1] <= outer[:, 1].max())]
        near = near[Path(outer).contains_points(near)]
        total += len(near) - sum(int(Path(hole).contains_points(near).sum()) for hole in holes)
    return total


def _checked(shape: Any) -> Any:
    if shape is None:
        raise InputError("The polygons cannot be joined. Run QGIS's “Fix geometries” on them first.")
    return shape
