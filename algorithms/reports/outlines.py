"""The lines on a map figure: countries, coasts and the edges of areas.

A line is an array of (x, y) × points, in shares of the view's width and height from its top left corner. A column of
NaN lifts the pen.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, suppress
from contextvars import ContextVar
from functools import lru_cache, partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from osgeo import gdal, ogr

from ..background.areas import Area, Polygon, Polygons
from ..errors import InputError
from ..geodesy import WGS84, box_in_degrees, is_geographic
from ..rasters.grid import Grid, Window
from ..runtime.gdal_errors import gdal_errors
from ..runtime.monitor import setting

_T = TypeVar("_T")
_world_map: ContextVar[Path | None] = ContextVar("world_map", default=None)
_NO_LINE = np.empty((2, 0))
# A line has about so many steps across a view.
_STEPS = 512
# The world map is out by a few kilometres, which would mislead in a view of fewer degrees than this.
_LEAST_DEGREES = 0.7


def using_world_map(path: Path | None) -> AbstractContextManager[None]:
    """Draw countries and coasts on the maps that are made within the block.

    `path` is a vector file in WGS 84 with a layer "countries", such as the one that QGIS ships.
    """
    return setting(_world_map, path)


def keeping_world_map(draw: Callable[..., _T]) -> Callable[..., _T]:
    """Return a function that has the present world map wherever it is called, also on a cluster's worker."""
    return partial(_call_with, _world_map.get(), draw)


def _call_with(path: Path | None, draw: Callable[..., _T], *arguments: Any) -> _T:
    with using_world_map(path):
        return draw(*arguments)


def countries(grid: Grid, view: Window, steps: int = _STEPS) -> np.ndarray:
    """Return the borders and coasts in a view that is so many `steps` across.

    Without a world map, or in a CRS off the Earth, there are none.
    """
    path = _world_map.get()
    with suppress(InputError):
        return _countries(path, grid, view, steps) if path else _NO_LINE
    return _NO_LINE


def edge_of(area: Area | Polygons, grid: Grid, view: Window, steps: int = _STEPS) -> np.ndarray:
    """Return the outline of polygons, or of a set of the grid's cells."""
    area = Polygon(grid, area) if isinstance(area, Polygons) else area
    if not isinstance(area, Polygon):
        return _cell_edges(area, view, steps)
    x, y = _rings(map(ogr.CreateGeometryFromWkb, area.wkb))
    turns = (0, -360, 360) if is_geographic(grid.crs) else (0,)
    return np.hstack([_clipped(in_view(*grid.fractions(x + turn, y, grid.crs), view)) for turn in turns])


@lru_cache(maxsize=16)
def _countries(path: Path, grid: Grid, view: Window, steps: int) -> np.ndarray:
    west, south, east, north = box_in_degrees(grid.bounds(view), grid.crs)
    span = max(east - west, north - south)
    if span < _LEAST_DEGREES:
        return _NO_LINE
    lon, lat = _world_lines(path, 2.0 ** np.round(np.log2(min(span, 2 * (north - south)) / steps)))
    # A view that holds a pole, or the rim of a world projection, reaches further than its box.
    margin = 1.5 + span / 10
    near = (lat > south - margin) & (lat < north + margin)
    near[near] = (lon[near] - west + margin) % 360 < east - west + 2 * margin
    degrees = _parted(np.array([lon, lat]), near)
    rows, columns = grid.fractions(degrees[0], degrees[1], WGS84)
    if is_geographic(grid.crs):
        turn = 360 / grid.cell_width
        columns = columns - turn * np.round((columns - (view.left + view.right) / 2) / turn)
    line = in_view(rows, columns, view)
    # Where the projection cuts the globe, a short step on the ground leaps across the map.
    step = np.hypot(*np.diff(line))
    stretch = step / np.maximum(np.hypot(*np.diff(degrees)), 1e-9)
    if not np.isfinite(stretch).any():
        return _NO_LINE
    leaps = np.flatnonzero((stretch > 10 * np.nanmedian(stretch)) & (step > 0.02))
    return _clipped(np.insert(line, leaps + 1, np.nan, axis=1))


@lru_cache(maxsize=16)
def _world_lines(path: Path, degrees: float) -> np.ndarray:
    """Return the countries' rings as longitudes and latitudes, with a point about every so many `degrees`."""
    return _thinned(_read_world(path), degrees)


@lru_cache(maxsize=1)
def _read_world(path: Path) -> np.ndarray:
    with suppress(InputError), gdal_errors("", ""):
        dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR)
        layer = dataset.GetLayerByName("countries")
        shapes = [f.geometry().Clone() for f in (() if layer is None else layer) if f.geometry() is not None]
        for shape in shapes:
            shape.Segmentize(1)
        rings = _rings(shapes)
        # The cuts along the date line and at the South Pole are no borders.
        return _parted(rings, (np.abs(rings[0]) < 179.89) & (rings[1] > -89.9))
    return _NO_LINE


def _rings(shapes: Iterable[Any]) -> np.ndarray:
    def parts(shape: Any) -> Iterator[np.ndarray]:
        for at in range(shape.GetGeometryCount()):
            yield from parts(shape.GetGeometryRef(at))
        if not shape.GetGeometryCount() and shape.GetPointCount():
            yield from (np.array(shape.GetPoints())[:, :2].T, np.full((2, 1), np.nan))

    return np.hstack([_NO_LINE, *(part for shape in shapes for part in parts(shape))])


def in_view(rows: np.ndarray, columns: np.ndarray, view: Window) -> np.ndarray:
    """Return fractional rows and columns as shares of a view's width and height."""
    return np.array([(columns - view.left) / view.shape[1], (rows - view.top) / view.shape[0]])


def _parted(line: np.ndarray, keep: np.ndarray) -> np.ndarray:
    """Return the points to `keep`, with the pen lifted where others were."""
    used = keep | np.roll(keep, 1)
    return np.where(keep[used], line[:, used], np.nan)


def _thinned(line: np.ndarray, step: float) -> np.ndarray:
    """Return a line without the points that lie in the same square as the one before."""
    return line[:, (np.diff(np.floor(line / step), prepend=np.nan) != 0).any(axis=0)]


def _clipped(line: np.ndarray) -> np.ndarray:
    """Return the parts of a line that are in the view, each cut where it crosses the edge."""
    line = _thinned(line, 0.5 / _STEPS)
    start, along = line[:, :-1], np.diff(line)
    along[along == 0] = 1e-12
    crossings = np.array([-start / along, (1 - start) / along])
    enters, leaves = crossings.min(axis=0).max(axis=0).clip(min=0), crossings.max(axis=0).min(axis=0).clip(max=1)
    seen = enters < leaves
    # Each segment gives a lift of the pen and its start, unless it goes on from the one before, and then its end.
    fresh = seen & ~np.append(False, seen & (leaves == 1))[:-1]
    points = np.stack([np.full_like(start, np.nan), start + enters * along, start + leaves * along], axis=2)
    return points[:, np.column_stack([fresh, fresh, seen])]


def _cell_edges(area: Area, view: Window, steps: int) -> np.ndarray:
    """Return the outline of a set of cells. A coarse lattice finds it, and a fine one follows it."""
    rows, columns = (
        np.unique(np.linspace(view[at], view[at + 2] - 1, steps * 3 // 4).round().astype(int)) for at in (0, 1)
    )
    inside, known = np.zeros((len(rows), len(columns)), bool), np.zeros((len(rows), len(columns)), bool)
    for every in [step for step in (8, 4, 2) if max(inside.shape) >= 24 * step] + [1]:
        lattice, asked = inside[::every, ::every], known[::every, ::every]
        down, across = np.nonzero((_beside_edge(lattice) | (not known.any())) & ~asked)
        lattice[down, across], asked[down, across] = area.contains(rows[down * every], columns[across * every]), True
        inside = lattice.repeat(every, axis=0).repeat(every, axis=1)[: len(rows), : len(columns)].copy()
    # In each square of four points, the line joins the middles of the sides that the edge crosses.
    level, upright = np.diff(inside, axis=1), np.diff(inside, axis=0)
    row, column, side = np.nonzero(np.stack([level[:-1], upright[:, :-1], level[1:], upright[:, 1:]], axis=2))
    middles = np.array([[1, 0.5, 1, 1.5], [0.5, 1, 1.5, 1]])[:, side]
    ends = (np.array([column, row]) + middles) / np.reshape(inside.shape[::-1], (2, 1))
    return np.insert(ends, np.arange(0, len(side), 2), np.nan, axis=1)


def _beside_edge(inside: np.ndarray) -> np.ndarray:
    """Return which points have a neighbour, diagonal ones too, on the other side of the edge."""
    padded, (height, width) = np.pad(inside, 1, "edge"), inside.shape
    return np.any([padded[i : i + height, j : j + width] != inside for i in range(3) for j in range(3)], axis=0)
