"""Maps of how many species a scenario brings to each cell and takes from it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from .change import GAINED, KEPT, LOST, UNCERTAIN
from .comparing import open_maps
from .measuring import CellAreas
from .richness import ClassCounts, Richness
from .tiles import write_rasters

KINDS = ("richness", "loss", "gain", "turnover", "uncertain")


class CommunityChange(ClassCounts):
    """The number of species that each cell loses, gains and keeps in one scenario, and of those that are uncertain."""

    def __init__(self, present: Richness, scratch: Path) -> None:
        super().__init__(present.grid, present.window, (LOST, GAINED, KEPT, UNCERTAIN), scratch)
        self._present = present

    def write(self, stack: RasterStack, paths: Mapping[str, Path]) -> tuple[dict[str, float], dict[str, float]]:
        """Write a map of each of `KINDS` where the scenario's `stack` has data. Return their highest and mean values.

        The means are weighted by area, over the land that holds a species today. They include that
        of the present richness, as "present_richness".
        """
        measure = CellAreas(self.grid, self.window)

        def compute(_: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
            lost, gained, kept, uncertain = self.sums(tile).reshape(-1, 4)[indices].T
            before = self._present.sums(tile).ravel()[indices]
            turnover = (lost + gained) / np.maximum(lost + gained + kept, 1)
            maps = np.array([before - lost - uncertain + gained, lost, gained, turnover, uncertain], np.float32)
            weights = np.zeros((len(maps) + 2, tile.size), np.float32)
            weights[:, indices] = [*maps, before, np.ones(len(before))] * (before > 0).astype(np.float32)
            return maps, [maps.max(axis=1, initial=0), measure.sums(tile, weights.reshape(-1, *tile.shape))[:, 0]]

        highs, sums = zip(*write_rasters(stack, self.window, {kind: paths[kind] for kind in KINDS}, compute))
        *totals, area = np.sum(sums, axis=0)
        means = np.array(totals) / (area or np.nan)
        return dict(zip(KINDS, np.max(highs, axis=0).tolist())), dict(zip((*KINDS, "present_richness"), means.tolist()))


def write_mean(paths: Sequence[Path], name: str, path: Path) -> None:
    """Write the mean of maps of one window, where they all have a value."""
    stack = open_maps([RasterSource(str(own)) for own in paths])
    write_rasters(stack, stack.window, {name: path}, lambda values, *_: (values.mean(axis=0)[None], None))
