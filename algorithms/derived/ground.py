"""Where a grid's cells lie on the Earth, how large they are and which way they face."""

from __future__ import annotations

from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from ..geodesy import WGS84, geocentric, is_geographic, spatial_reference, transform
from ..rasters.grid import Grid, Window

# A projection that is this true to scale, as UTM is, is taken at its word, as other programs take it.
_TRUE_TO_SCALE = 0.01


class CellGeometry:
    """The facts about a window's cells, each of which broadcasts to its shape.

    In a projection they are interpolated between nodes that are fixed to the grid, so no tile leaves a seam.
    """

    def __init__(self, grid: Grid, window: Window) -> None:
        self._grid, self._window, self._geographic = grid, window, is_geographic(grid.crs)

    @cached_property
    def latitude(self) -> np.ndarray:
        return self._interpolate(self._nodes["latitude"])

    @cached_property
    def longitude(self) -> np.ndarray:
        if self._geographic:
            x, y = self._grid.centres(np.array(self._window.top), np.arange(self._window.left, self._window.right))
            return (transform(x, np.full(len(x), y), self._grid.crs, WGS84)[0][None] + 180) % 360 - 180
        angle = np.radians(self._nodes["longitude"])
        return np.degrees(np.arctan2(self._interpolate(np.sin(angle)), self._interpolate(np.cos(angle))))

    @cached_property
    def width(self) -> Any:
        """The metres from one column to the next."""
        return self._grid.cell_width * _metres(self._grid) or self._measurement("width")

    @cached_property
    def height(self) -> Any:
        return self._grid.cell_height * _metres(self._grid) or self._measurement("height")

    @cached_property
    def square(self) -> bool:
        """Whether columns cross rows at right angles."""
        return self._geographic or bool(_metres(self._grid))

    @cached_property
    def corner(self) -> tuple[Any, Any]:
        """The cosine and sine of the angle from a row, rightwards, to a column, upwards."""
        return (0.0, 1.0) if self.square else (self._measurement("corner_cos"), self._measurement("corner_sin"))

    @cached_property
    def turn(self) -> tuple[Any, Any]:
        """The cosine and sine of the angle from true east to a row, anticlockwise."""
        return (1.0, 0.0) if self._geographic else (self._measurement("turn_cos"), self._measurement("turn_sin"))

    def distance(self, right: float, up: float) -> Any:
        """Return the metres of a step of so many columns and rows."""
        x, y = right * self.width, up * self.height
        return (x * x + y * y + 2 * x * y * self.corner[0]) ** 0.5

    def area(self) -> Any:
        return self.width * self.height * abs(self.corner[1])

    def steps(self, east: float, north: float) -> tuple[Any, Any]:
        """Return the columns rightwards and rows upwards of a step of so many metres."""
        (cos, sin), (corner_cos, corner_sin) = self.turn, self.corner
        up = (north * cos - east * sin) / corner_sin
        return (east * cos + north * sin - up * corner_cos) / self.width, up / self.height

    def _measurement(self, name: str) -> np.ndarray:
        return self._interpolate(self._nodes[name].astype(np.float32))

    @cached_property
    def _nodes(self) -> dict[str, np.ndarray]:
        top, left, bottom, right = self._window
        if self._geographic:
            rows = np.arange(top, bottom)[:, None]
            return _measure(self._grid, rows, np.zeros_like(rows))
        step = _node_step(self._grid)
        rows, columns = (np.arange(a // step, (b - 1) // step + 2) * step for a, b in ((top, bottom), (left, right)))
        return _measure(self._grid, *np.meshgrid(rows, columns, indexing="ij"))

    def _interpolate(self, nodes: np.ndarray) -> np.ndarray:
        if self._geographic:
            return nodes
        step, (top, left, bottom, right) = _node_step(self._grid), self._window
        for first, last in ((left, right), (top, bottom)):
            nodes = np.ascontiguousarray(nodes.T)[:, None]
            between = np.diff(nodes, axis=0) * (np.arange(step, dtype=nodes.dtype) / step)[:, None]
            between += nodes[:-1]
            nodes = between.reshape(-1, nodes.shape[2])[first % step :][: last - first]
        return nodes


@lru_cache(maxsize=16)
def _node_step(grid: Grid) -> int:
    """Return the number of cells between the nodes of a projected grid.

    Nodes are closer on a world map, where one that is off the Earth leaves its cells without a place.
    """
    on_earth = np.isfinite(transform(*grid.position(*grid.window.grown(64, 64).lattice(9)), grid.crs, WGS84)).all()
    return int(np.clip((100 if on_earth else 20) / grid.cell_km(), 1, 64))


@lru_cache(maxsize=16)
def _metres(grid: Grid) -> float:
    """Return the metres in a unit of the CRS, or 0 if that differs over the grid or from what the CRS says."""
    if is_geographic(grid.crs):
        return 0
    unit, measurements = float(spatial_reference(grid.crs).GetLinearUnits()), _measure(grid, *grid.window.lattice(9))
    scales = [measurements["width"] / (grid.cell_width * unit), measurements["height"] / (grid.cell_height * unit)]
    errors = np.abs([scales[0] - 1, scales[1] - 1, measurements["corner_cos"], measurements["corner_sin"] - 1])
    return unit if (errors < _TRUE_TO_SCALE).all() else 0


def _measure(grid: Grid, rows: np.ndarray, columns: np.ndarray) -> dict[str, np.ndarray]:
    shape, rows, columns = rows.shape, rows.ravel(), columns.ravel()
    down, across = np.array([[0, 0, 0, -0.25, 0.25], [0, -0.25, 0.25, 0, 0]])[..., None]
    degrees = transform(*grid.centres((rows + down).ravel(), (columns + across).ravel()), grid.crs, WGS84)
    longitude, latitude = (part[: len(rows)] for part in degrees)
    _, left, right, above, below = geocentric(*degrees).reshape(5, -1, 3)
    lon, lat = np.radians(longitude), np.radians(latitude)
    east = np.column_stack([-np.sin(lon), np.cos(lon), 0 * lon])
    north = np.column_stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)])
    # As complex numbers, with east as the real part. Each step is half a cell, in km.
    row, column = (2000 * (step * (east + 1j * north)).sum(axis=1) for step in (right - left, above - below))
    turn, corner = np.angle(row), np.angle(column) - np.angle(row)
    measurements = {
        "longitude": longitude,
        "latitude": latitude,
        # A row that is centred on a pole has no width.
        "width": np.maximum(np.abs(row), 1e-6),
        "height": np.abs(column),
        "turn_cos": np.cos(turn),
        "turn_sin": np.sin(turn),
        "corner_cos": np.cos(corner),
        "corner_sin": np.sin(corner),
    }
    return {name: values.reshape(shape) for name, values in measurements.items()}
