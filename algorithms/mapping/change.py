"""Binary maps, and how a range changes from one to another."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..data.geodesy import arc, geocentric
from ..data.grid import Window
from ..data.stack import RasterStack
from ..errors import InputError
from .extras import is_suitable
from .measuring import Measure, centre
from .tiles import write_rasters


def binary_map(stack: RasterStack, threshold: float, path: Path | None) -> dict[str, float]:
    """The area and centre of the one layer's suitable cells. Without a path, they are only measured."""
    _, suitable = _classify(stack, [threshold], "binary", path)
    longitude, latitude = centre(suitable)
    return {"suitable_km2": suitable[0], "centre_longitude": longitude, "centre_latitude": latitude}


def range_change(stack: RasterStack, thresholds: Sequence[float], path: Path) -> dict[str, float]:
    """From the stack's first layer to its second, over the cells that both have.

    With dispersal, the species reaches all that becomes suitable. Without, it holds only what is kept.
    """
    _, lost, gained, kept = _classify(stack, thresholds, "change", path)
    before, after = lost + kept, gained + kept
    (lon, lat), (new_lon, new_lat) = np.radians(centre(before)), np.radians(centre(after))
    ends = geocentric(np.degrees([lon, new_lon]), np.degrees([lat, new_lat]))
    north = np.cos(lat) * np.sin(new_lat) - np.sin(lat) * np.cos(new_lat) * np.cos(new_lon - lon)
    shift = float(arc(np.linalg.norm(ends[1] - ends[0])))
    bearing = np.degrees(np.arctan2(np.sin(new_lon - lon) * np.cos(new_lat), north)) % 360
    return {
        "present_km2": before[0],
        "lost_km2": lost[0],
        "kept_km2": kept[0],
        "gained_km2": gained[0],
        "percent_change_with_dispersal": 100 * (gained[0] - lost[0]) / (before[0] or np.nan),
        "percent_change_without_dispersal": -100 * lost[0] / (before[0] or np.nan) + 0.0,
        "shift_km": shift,
        "shift_bearing": float(bearing) if shift > 0 else np.nan,
    }


def agreement_map(stack: RasterStack, thresholds: Sequence[float], path: Path) -> None:
    """The share of the layers that call each cell suitable."""

    def compute(values: np.ndarray, tile: Window, picks: np.ndarray) -> tuple[np.ndarray, None]:
        return np.mean(list(map(is_suitable, values, thresholds)), axis=0)[None], None

    write_rasters(stack, stack.window, {"agreement": path}, compute)


def _class_sums(measure: Measure, tile: Window, picks: np.ndarray, codes: np.ndarray, classes: int) -> np.ndarray:
    """`Measure.sums` of each class. Class 0 is not measured, and has only its count of cells."""
    cells = np.zeros(tile.size, np.uint8)
    cells[picks] = codes
    masks = cells.reshape(tile.shape) == np.arange(1, classes, dtype=np.uint8)[:, None, None]
    return np.vstack([[len(picks), 0, 0, 0], measure.sums(tile, masks)])


def _classify(stack: RasterStack, thresholds: Sequence[float], name: str, path: Path | None) -> np.ndarray:
    """Each layer that calls a cell suitable sets one bit of its class."""
    measure = Measure(stack.grid, stack.window)

    def compute(values: np.ndarray, tile: Window, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes = np.zeros(len(picks), np.uint8)
        for bit, (row, threshold) in enumerate(zip(values, thresholds)):
            codes += is_suitable(row, threshold).view(np.uint8) << bit
        return codes[None], _class_sums(measure, tile, picks, codes, 2 ** len(values))

    sums = np.sum(write_rasters(stack, stack.window, {name: path} if path else {}, compute, classes=[name]), axis=0)
    if sums[0, 0] == 0:
        raise InputError(f"No cell has a value in {' and '.join(stack.names)}. Check that the maps hold data.")
    return sums
