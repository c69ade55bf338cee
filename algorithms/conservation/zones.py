"""Named polygons, such as reserves or countries, and the exact share of each cell that they cover."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from .. import defaults
from ..background.areas import Polygons
from ..errors import InputError
from ..geodesy import WGS84, is_geographic, spatial_reference, transform
from ..rasters.grid import Grid, Window
from ..runtime.monitor import advance, checkpoint
from ..text import match_names, natural_key
from .shapes import STEP_DEGREES, in_degrees, parts_of, pieces_within, signed_area, union

_UNNAMED = "(no name)"


@dataclass(frozen=True)
class Zones:
    """A shape in degrees for each name and, last of the `shapes`, the union of them all."""

    names: list[str]
    shapes: list[Any]

    @classmethod
    def of(cls, polygons: Polygons, name_field: str = "") -> Zones:
        """Join the polygons that share a name. Without a field, each polygon is named by its number, from 1."""
        if len(polygons.wkb) > defaults.MAX_POLYGONS:
            raise InputError(
                f"There are {len(polygons.wkb):,} polygons; the limit is {defaults.MAX_POLYGONS:,}. "
                "Select those of the species' region."
            )
        names = [str(number + 1) for number in range(len(polygons.wkb))]
        if name_field:
            field = match_names([name_field], list(polygons.attributes.columns), "name field", "polygons' fields")[0]
            names = list(map(_as_name, polygons.attributes[field]))
        members: dict[str, list[Any]] = {name: [] for name in sorted(set(names), key=natural_key)}
        for done, (name, wkb) in enumerate(zip(names, polygons.wkb)):
            advance(done / len(names))
            members[name].append(in_degrees(wkb, polygons.crs))
        shapes = [union(own) if len(own) > 1 else own[0] for own in members.values()]
        return cls(list(members), [*shapes, union(shapes)])


def _as_name(value: Any) -> str:
    if pd.isna(value):
        return _UNNAMED
    return f"{value:.15g}" if isinstance(value, float) else str(value).strip() or _UNNAMED


class Cover:
    """Shapes in degrees, laid on a window of a grid."""

    def __init__(self, shapes: Sequence[Any], grid: Grid, window: Window) -> None:
        self.count, box = len(shapes), _box_in_degrees(grid, window)
        self._parts = [
            (number, _edges(piece, grid)) for number, shape in enumerate(shapes) for piece in pieces_within(shape, box)
        ]
        ends = [[*np.floor(edges[0].min(axis=0)), *np.ceil(edges[0].max(axis=0))] for _, edges in self._parts]
        self._windows = np.reshape(ends, (-1, 4)).astype(np.int64)

    def shares(self, tile: Window, wanted: np.ndarray) -> Iterator[tuple[int, Window, np.ndarray]]:
        """Yield a shape's number, a window and the covered share of its cells, for each part near `wanted` cells."""
        near = ((self._windows[:, :2] < tile[2:]) & (self._windows[:, 2:] > tile[:2])).all(axis=1)
        for at in np.flatnonzero(near):
            checkpoint()
            window = Window(*self._windows[at].tolist()).overlap(tile)
            if wanted[window.within(tile)].any():
                yield self._parts[at][0], window, covered_shares(self._parts[at][1], window)


def _box_in_degrees(grid: Grid, window: Window) -> tuple[float, float, float, float]:
    """Return a box around a window that crosses no seam of the grid's CRS."""
    x, y = grid.position(*window.lattice(101))
    lon, lat = transform(x, y, grid.crs, WGS84)
    if is_geographic(grid.crs):
        lon = x + (lon - x + 180) % 360 - 180
        return np.nanmin(lon) - 0.1, np.nanmin(lat) - 0.1, np.nanmax(lon) + 0.1, np.nanmax(lat) + 0.1
    system = spatial_reference(grid.crs)
    middle = system.GetNormProjParm("central_meridian", system.GetNormProjParm("longitude_of_center", 0))
    west, east, south, north = middle - 180 + 1e-7, middle + 180 - 1e-7, -90.0, 90.0
    if np.isnan(lon).any():
        # The corners of a world map lie off the Earth.
        return west, south, east, north
    lon, margin = (lon - west) % 360 + west, 0.02 * max(np.ptp(lat), 1)
    poles = window.holds(*grid.cells(np.full(2, middle), np.array([south, north]), WGS84))
    south, north = np.where(poles, (south, north), np.clip([lat.min() - margin, lat.max() + margin], -89.999, 89.999))
    if not poles.any():
        west, east = max(lon.min() - margin, west), min(lon.max() + margin, east)
    return west, south, east, north


def _edges(piece: Any, grid: Grid) -> np.ndarray:
    """Return a polygon as ends × edges × fractional row and column. Holes run the other way round."""
    piece.Segmentize(2 * STEP_DEGREES)
    edges = []
    for at, ring in enumerate(next(parts_of(piece))):
        x, y = transform(ring[:, 0], ring[:, 1], WGS84, grid.crs)
        if np.isnan(x).any():
            raise InputError("A polygon reaches beyond the map's CRS. Clip the polygons to the region of the map.")
        if is_geographic(grid.crs):
            x = x + 360 * np.round((ring[:, 0] - x) / 360)
        cells = np.column_stack(grid.fractions(x, y, grid.crs))
        cells = cells if (signed_area(cells) > 0) == (at == 0) else cells[::-1]
        edges.append(np.array([cells[:-1], cells[1:]]))
    return np.concatenate(edges, axis=1)


def covered_shares(edges: np.ndarray, window: Window) -> np.ndarray:
    """Return the share of each cell that a polygon covers.

    Edges are cut at the cells' sides. Each piece adds its height to all that lies east of it in its row, or takes it
    away if it runs north.
    """
    (height, width), edges = window.shape, edges - np.array(window[:2])
    rows = edges[..., 0]
    edges = edges[:, (rows.max(axis=0) > 0) & (rows.min(axis=0) < height) & (edges[..., 1].min(axis=0) < width)]
    start, end = _cut(_cut(edges, 0, height), 1, width).clip(0, (height, width))
    rise, middle = end[:, 0] - start[:, 0], (start + end) / 2
    row, column = np.minimum(middle.astype(np.int64), (height - 1, width - 1)).T
    beyond, cell = rise * (middle[:, 1] - column), row * (width + 1) + column
    steps = np.bincount(np.append(cell, cell + 1), np.append(rise - beyond, beyond), height * (width + 1))
    return steps.reshape(height, width + 1).cumsum(axis=1)[:, :-1].clip(0, 1).round(12)


def _cut(edges: np.ndarray, axis: int, last: int) -> np.ndarray:
    """Return the edges, cut wherever one coordinate passes a whole number from 0 to `last`."""
    start, end = edges[..., axis]
    first = np.maximum(np.floor(np.minimum(start, end)) + 1, 0)
    cuts = (np.minimum(np.ceil(np.maximum(start, end)) - 1, last) - first + 1).clip(0).astype(np.int64)
    edge = np.repeat(np.arange(len(cuts)), cuts + 1)
    piece = np.arange(len(edge)) - (np.cumsum(cuts + 1) - cuts - 1)[edge]
    line = first[edge] + np.where((end > start)[edge], piece, cuts[edge] - 1 - piece)
    is_last, span = piece == cuts[edge], (end - start)[edge]
    until = np.where(is_last, 1, (line - start[edge]) / np.where(is_last, 1, span))
    since = np.where(piece == 0, 0, np.roll(until, 1))
    return edges[0, edge] + np.array([since, until])[..., None] * (edges[1] - edges[0])[edge]
