"""The maps that one run writes into a folder."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path

from ..rasters.geotiff import MapFile
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from .legends import Legend


class MapSet:
    """A run's maps and their legends. `files` goes by kind of map and then by scenario. Each kind has one legend.

    `leading` are the kinds that matter most, in order, and `titles` names scenarios as people read them.
    """

    def __init__(self, path_for: Callable[[str], Path]) -> None:
        self._path_for = path_for
        self.files: dict[str, dict[str, MapFile]] = {}
        self.legends: dict[str, Legend] = {}
        self.leading: list[str] = []
        self.titles: dict[str, str] = {}

    @property
    def kinds(self) -> list[str]:
        """The kinds of map that there are, the leading ones first."""
        return [kind for kind in dict.fromkeys([*self.leading, *self.files]) if kind in self.files]

    def add(self, scenario: str, kind: str, legend: Legend, stack: RasterStack, window: Window | None = None) -> Path:
        """Register a map, and return where to write it."""
        path = self._path_for("_".join(filter(None, (scenario, kind))))
        self.files.setdefault(kind, {})[scenario] = MapFile(path, stack.grid, window or stack.window)
        self.legends[kind] = legend
        return path
