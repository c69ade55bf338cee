"""Binary maps, and how a range changes from one to another. Cells with no analogue are always counted apart."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..geodesy import arc, geocentric
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from .comparing import open_maps, stack_maps
from .marks import NO_ANALOGUE, SUITABLE, classes
from .measuring import CellAreas, centre
from .tiles import write_rasters

# The class of change, by whether a cell is suitable now and by its class in the future. See `legends.CHANGE`.
_CHANGE = np.array([[0, 2, 4], [1, 3, 5]], np.uint8)
NEVER, LOST, GAINED, KEPT, UNKNOWN, UNCERTAIN, OUT_OF_REACH = range(7)

# Says whether a species can reach each of some points in a CRS.
Reach = Callable[[np.ndarray, np.ndarray, str], np.ndarray]


@dataclass(frozen=True)
class ThresholdedMap:
    """A suitability map and its threshold. `marked` says that it marks the cells with no analogue.

    `alternatives` are thresholds that give the areas which the models of the folds would give.
    """

    source: RasterSource
    threshold: float
    marked: bool = False
    alternatives: Sequence[float] = ()

    @cached_property
    def band(self) -> Band:
        """The map's band, which is searched for fill values only once."""
        return open_maps([self.source], [self.marked]).bands[0]

    def classes(self, values: np.ndarray) -> np.ndarray:
        return classes(values, self.threshold, self.marked)


class ClassMap(ThresholdedMap):
    """A map whose values are already the classes of a binary map."""

    def classes(self, values: np.ndarray) -> np.ndarray:
        return np.nan_to_num(values).clip(0, NO_ANALOGUE).astype(np.uint8)


def open_thresholded_maps(maps: Sequence[ThresholdedMap]) -> RasterStack:
    """Return the maps on one grid. A marked map is never averaged, which would lose its marks."""
    return stack_maps([thresholded.band for thresholded in maps], [thresholded.marked for thresholded in maps])


def overlapping(maps: Sequence[ThresholdedMap]) -> RasterStack | None:
    """Return the maps as one stack, or None if they share no cell."""
    bands = [each.band for each in maps]
    return open_thresholded_maps(maps) if RasterStack(bands, (), bands[0].grid).window.size else None


def binary_map(thresholded: ThresholdedMap, path: Path | None) -> dict[str, float]:
    """Return the area and centre of the map's suitable cells, and its whole area. With a path, also write it."""
    sums = _classify([thresholded], "binary", path)
    longitude, latitude = centre(sums[SUITABLE])
    apart = {"no_analogue_km2": sums[NO_ANALOGUE, 0]} if thresholded.marked else {}
    areas = {"suitable_km2": sums[SUITABLE, 0], **apart, "mapped_km2": sums[:, 0].sum()}
    return {**areas, "centre_longitude": longitude, "centre_latitude": latitude}


def range_change(
    present: ThresholdedMap, future: ThresholdedMap, path: Path, reach: Reach | None = None
) -> dict[str, float]:
    """Return the change over the cells that both maps have, and write its map.

    With dispersal, the species reaches all that becomes suitable. Without, it holds only what is kept. With a
    `reach`, there is a third case, in which it gains only the land within that. Suitable land whose future has no
    analogue is neither lost nor kept, but uncertain. The percent changes lie midway between losing all of that land
    and keeping it.
    """
    _, lost, reached, kept, _, uncertain, too_far = _classify([present, future], "change", path, reach)
    gained = reached + too_far
    before, after = lost + kept + uncertain, gained + kept
    (lon, lat), (new_lon, new_lat) = np.radians(centre(before)), np.radians(centre(after))
    ends = geocentric(np.degrees([lon, new_lon]), np.degrees([lat, new_lat]))
    north = np.cos(lat) * np.sin(new_lat) - np.sin(lat) * np.cos(new_lat) * np.cos(new_lon - lon)
    shift = float(arc(np.linalg.norm(ends[1] - ends[0])))
    bearing = np.degrees(np.arctan2(np.sin(new_lon - lon) * np.cos(new_lat), north)) % 360
    change = partial(percent_change, lost[0], kept[0], uncertain[0])
    limited = {"reached_km2": reached[0], "percent_change_limited_dispersal": change(reached[0])}
    return {
        "present_km2": before[0],
        "lost_km2": lost[0],
        "kept_km2": kept[0],
        "gained_km2": gained[0],
        **({"uncertain_km2": uncertain[0]} if future.marked else {}),
        "percent_change_with_dispersal": change(gained[0]),
        "percent_change_without_dispersal": change(0),
        "shift_km": shift,
        "shift_bearing": float(bearing) if shift > 0 else np.nan,
        **(limited if reach else {}),
    }


def percent_change(lost: float, kept: float, uncertain: float, gained: float) -> float:
    """Return the change of an area, midway between losing its uncertain part and keeping it."""
    return 100 * (gained - (lost + uncertain / 2)) / (lost + kept + uncertain or np.nan)


def _classify(maps: Sequence[ThresholdedMap], name: str, path: Path | None, reach: Reach | None = None) -> np.ndarray:
    """Return `CellAreas.sums` for each class of one map, or of the change between two."""
    stack = open_thresholded_maps(maps)
    measure, count = CellAreas(stack.grid, stack.window), 1 + (NO_ANALOGUE if len(maps) == 1 else OUT_OF_REACH)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        *before, codes = (thresholded.classes(row) for thresholded, row in zip(maps, values))
        codes = _CHANGE[(before[0] == SUITABLE).view(np.uint8), codes] if before else codes
        if reach:
            gained = np.flatnonzero(codes == GAINED)
            near = reach(*stack.grid.centres(*tile.cells(indices[gained])), stack.grid.crs)
            codes[gained[~near]] = OUT_OF_REACH
        return codes[None], measure.class_sums(tile, indices, codes, count)

    sums = np.sum(write_rasters(stack, stack.window, {name: path} if path else {}, compute, classes=[name]), axis=0)
    if sums[:, 0].sum() == 0:
        raise InputError(f"No cell has a value in {' and '.join(stack.names)}. Check that the maps hold data.")
    return sums
