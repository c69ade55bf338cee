"""A map figure's scale bar, measured on the ground in any CRS."""

from __future__ import annotations

import math

import numpy as np

from ..errors import InputError
from ..geodesy import geocentric, is_geographic
from ..rasters.grid import Grid, Window
from .canvas import Canvas, Scale
from .drawing import INK

_SIZE = 8.5


def add_scale_bar(canvas: Canvas, x: Scale, y: float, grid: Grid, view: Window, qualified: bool = True) -> None:
    """Add a bar of a round length at the height `y`, from the left edge of the map that `x` places.

    Where the scale changes over the map, a `qualified` bar says where it is true.
    """
    widths = _widths_km(grid, view)
    middle = widths[1, 1]
    if not middle > 0:
        return
    power = 10.0 ** math.floor(math.log10(middle / 3))
    km = max(step * power for step in (1, 2, 5) if step * power <= middle / 2.999)
    text = f"{km:,g} km" if km >= 1 else f"{1000 * km:g} m"
    if qualified and not np.abs(widths / middle - 1).max() < 0.1:
        latitude = round(np.mean(grid.bounds(view)[1::2]))
        parallel = f"{abs(latitude)}°{'SN'[latitude > 0]}" if latitude else "the equator"
        text += f" at {parallel if is_geographic(grid.crs) else 'the centre'}"
    end = x(km / middle)
    canvas.lines([x.start, x.start, end, end], [y - 2.5, y + 2, y + 2, y - 2.5], INK, 1)
    canvas.text(end + 5, y, text, "left", _SIZE)


def _widths_km(grid: Grid, view: Window) -> np.ndarray:
    """Return how wide the view would be at the scale of each of 3 × 3 places in it."""
    (rows, columns), step = view.lattice(3), view.shape[1] / 1000
    try:
        west, east = (geocentric(*grid.position(rows, columns + side * step / 2), grid.crs) for side in (-1, 1))
    except InputError:
        return np.full((3, 3), np.nan)
    return 1000 * np.linalg.norm(east - west, axis=1).reshape(3, 3)
