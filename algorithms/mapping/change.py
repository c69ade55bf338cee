"""Binary maps, and how a range changes from one to another. Cells with no analogue are always counted apart."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geodesy import arc, geocentric
from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from .comparing import open_maps
from .marks import NO_ANALOGUE, SUITABLE, classes
from .measuring import CellAreas, centre
from .tiles import write_rasters

# The class of change, by whether a cell is suitable now and by its class in the future. See `legends.CHANGE`.
_CHANGE = np.array([[0, 2, 4], [1, 3, 5]], np.uint8)


@dataclass(frozen=True)
class ThresholdedMap:
    """A suitability map and its threshold. `marked` says that it marks the cells with no analogue.

    `alternatives` are thresholds that give the areas which the models of the folds would give.
    """

    source: RasterSource
    threshold: float
    marked: bool = False
    alternatives: Sequence[float] = ()

    def classes(self, values: np.ndarray) -> np.ndarray:
        return classes(values, self.threshold, self.marked)


def open_thresholded_maps(maps: Sequence[ThresholdedMap]) -> RasterStack:
    """Return the maps on one grid. A marked map is never averaged, which would lose its marks."""
    return open_maps([thresholded.source for thresholded in maps], [thresholded.marked for thresholded in maps])


def binary_map(thresholded: ThresholdedMap, path: Path | None) -> dict[str, float]:
    """Return the area and centre of the map's suitable cells, and its whole area. With a path, also write it."""
    sums = _classify([thresholded], "binary", path)
    longitude, latitude = centre(sums[SUITABLE])
    apart = {"no_analogue_km2": sums[NO_ANALOGUE, 0]} if thresholded.marked else {}
    areas = {"suitable_km2": sums[SUITABLE, 0], **apart, "mapped_km2": sums[:, 0].sum()}
    return {**areas, "centre_longitude": longitude, "centre_latitude": latitude}


def range_change(present: ThresholdedMap, future: ThresholdedMap, path: Path) -> dict[str, float]:
    """Return the change over the cells that both maps have, and write its map.

    With dispersal, the species reaches all that becomes suitable. Without, it holds only what is kept. Suitable land
    whose future has no analogue is neither lost nor kept, but uncertain. The percent changes lie midway between
    losing all of that land and keeping it.
    """
    _, lost, gained, kept, _, uncertain = _classify([present, future], "change", path)
    before, after = lost + kept + uncertain, gained + kept
    (lon, lat), (new_lon, new_lat) = np.radians(centre(before)), np.radians(centre(after))
    ends = geocentric(np.degrees([lon, new_lon]), np.degrees([lat, new_lat]))
    north = np.cos(lat) * np.sin(new_lat) - np.sin(lat) * np.cos(new_lat) * np.cos(new_lon - lon)
    shift = float(arc(np.linalg.norm(ends[1] - ends[0])))
    bearing = np.degrees(np.arctan2(np.sin(new_lon - lon) * np.cos(new_lat), north)) % 360
    decline = lost[0] + uncertain[0] / 2
    return {
        "present_km2": before[0],
        "lost_km2": lost[0],
        "kept_km2": kept[0],
        "gained_km2": gained[0],
        **({"uncertain_km2": uncertain[0]} if future.marked else {}),
        "percent_change_with_dispersal": 100 * (gained[0] - decline) / (before[0] or np.nan),
        "percent_change_without_dispersal": -100 * decline / (before[0] or np.nan) + 0.0,
        "shift_km": shift,
        "shift_bearing": float(bearing) if shift > 0 else np.nan,
    }


def agreement_map(maps: Sequence[ThresholdedMap], path: Path) -> None:
    """Write the share of the maps that call each cell suitable."""

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, None]:
        return np.mean([thresholded.classes(row) == SUITABLE for thresholded, row in zip(maps, values)], axis=0)[
            None
        ], None

    stack = open_thresholded_maps(maps)
    write_rasters(stack, stack.window, {"agreement": path}, compute)


def _classify(maps: Sequence[ThresholdedMap], name: str, path: Path | None) -> np.ndarray:
    """Return `CellAreas.sums` for each class of one map, or of the change between two."""
    stack = open_thresholded_maps(maps)
    measure, count = CellAreas(stack.grid, stack.window), 3 * len(maps)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        *before, codes = (thresholded.classes(row) for thresholded, row in zip(maps, values))
        codes = _CHANGE[(before[0] == SUITABLE).view(np.uint8), codes] if before else codes
        return codes[None], measure.class_sums(tile, indices, codes, count)

    sums = np.sum(write_rasters(stack, stack.window, {name: path} if path else {}, compute, classes=[name]), axis=0)
    if sums[:, 0].sum() == 0:
        raise InputError(f"No cell has a value in {' and '.join(stack.names)}. Check that the maps hold data.")
    return sums
