"""Maps of what several scenarios have in common: their mean, spread and agreement, and the refugia."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from .change import KEPT, LOST, UNCERTAIN, ThresholdedMap
from .map_tag import read_tag
from .marks import SUITABLE, has_mark, marked
from .measuring import CellAreas
from .tiles import write_rasters

# The class of a cell on a map of refugia, by its class of change in the worst scenario. See `legends.REFUGIA`.
_REFUGIUM = np.zeros(256, np.uint8)
_REFUGIUM[[KEPT, UNCERTAIN, LOST]] = 1, 2, 3


def consensus_maps(
    maps: Sequence[ThresholdedMap], stack: RasterStack, paths: Mapping[str, Path]
) -> dict[str, tuple[float, float]]:
    """Write any of the "mean", "deviation" and "agreement" of the maps in `stack`, and return the ends of each.

    The agreement is the share of the maps that call a cell suitable. The mean of one model's maps is a map of that
    model too, and marks the cells that have no analogue in any of them.
    """
    tag, *others = (read_tag(each.source) for each in maps) if "mean" in paths else [None]
    tag = tag if all(other == tag for other in others) else None

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
        made = {"agreement": np.mean([each.classes(row) == SUITABLE for each, row in zip(maps, values)], axis=0)}
        if "mean" in paths:
            mean = values.mean(axis=0)
            made["mean"] = marked(mean, has_mark(values).any(axis=0)) if tag and tag.marked_cells else mean
        if "deviation" in paths:
            made["deviation"] = values.std(axis=0, ddof=1)
        layers = [made[name] for name in paths]
        return layers, np.array([[-layer.min(initial=0), layer.max(initial=0)] for layer in layers])

    ends = np.max(write_rasters(stack, stack.window, paths, compute, {"mean": tag.metadata()} if tag else {}), axis=0)
    return {name: (0.0 - float(low), float(high)) for name, (low, high) in zip(paths, ends)}


def refugia_map(changes: RasterStack, path: Path) -> dict[str, float]:
    """Write and measure the land that is kept on every one of some maps of change.

    Land that is lost on none of them, but has no analogue on some, is uncertain.
    """
    measure = CellAreas(changes.grid, changes.window)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        codes = _REFUGIUM[values.astype(np.uint8)].max(axis=0)
        return codes[None], measure.class_sums(tile, indices, codes, 4, skip=1)[:, 0]

    areas = np.sum(write_rasters(changes, changes.window, {"refugia": path}, compute, classes=["refugia"]), axis=0)
    return {"refugia_km2": areas[1], "refugia_uncertain_km2": areas[2], "refugia_present_km2": areas.sum()}
