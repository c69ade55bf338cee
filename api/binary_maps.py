"""Suitable land as a binary map, and as polygons."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd
from osgeo import ogr

from ..algorithms.text import km2
from ..algorithms.workflows import binary_maps
from .checks import PathLike, as_path
from .display import Displayed, Summary
from .models import as_model
from .plots import require_map
from .rasters import as_source
from .running import running
from .settings import as_threshold


@dataclass(frozen=True, repr=False, eq=False)
class BinaryMap(Displayed):
    """A map of suitable (1), unsuitable (0) and no analogue (2), which `make_binary_map` returns.

    Attributes
    ----------
    path : Path
        The file. The result itself serves wherever a path does.
    threshold : float
        The suitability from which a cell is suitable.
    km2, no_analogue_km2 : float
        The true area of the suitable cells, and that of the cells which the map marks as having no analogue.
    warnings : list of str
        What may change how the map is read.
    """

    path: Path
    threshold: float
    km2: float
    no_analogue_km2: float
    warnings: list[str]

    def polygons(self) -> pd.DataFrame:
        """Return a row for each group of suitable cells that share edges, the largest first.

        The columns are `part`, `km2` and `wkt`, which is the polygon as well-known text in the map's CRS.
        """
        with running():
            parts = binary_maps.make_polygons(require_map(self.path))
        return parts.attributes.assign(wkt=[ogr.CreateGeometryFromWkb(wkb).ExportToWkt() for wkb in parts.wkb])

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def _summary(self) -> Summary:
        areas = {"Suitable": km2(self.km2), "No analogue": km2(self.no_analogue_km2)}
        facts = {"File": self.path, "Threshold": f"{self.threshold:.3g}", **areas}
        return Summary("Binary map", None, facts, None, self.warnings)


def make_binary_map(
    suitability: Any, path: PathLike, *, threshold: float | str = "auto", model: Any = None
) -> BinaryMap:
    """Split a suitability map at a threshold and measure it, as “Make a binary map” does.

    Parameters
    ----------
    suitability : raster
        A map with one band. A binary map or a likely range from Redstart keeps its classes.
    path : str or Path
        The GeoTIFF to write.
    threshold : float or str, default="auto"
        The suitability from which a cell is suitable, or the name of one of the model's `thresholds`.
    model : model, optional
        The model that made the map, if the map lacks its thresholds.

    Returns
    -------
    BinaryMap

    Examples
    --------
    >>> suitability = api.predict_raster(model, rasters, folder / "today.tif")
    >>> binary = api.make_binary_map(suitability, folder / "binary.tif", threshold=0.5)
    >>> bool(abs(binary.polygons()["km2"].sum() - binary.km2) < 1)
    True
    """
    source, target, choice = as_source(suitability), as_path(path, "path", (".tif", ".tiff")), as_threshold(threshold)
    with running([model, source]) as run:
        fitted = None if model is None else as_model(model)
        value, areas = binary_maps.make_binary_map(source, run.outputs.stage(target), choice, fitted)
    suitable, apart = (float(areas.get(key, 0)) for key in ("suitable_km2", "no_analogue_km2"))
    return BinaryMap(Path(target).absolute(), value, suitable, apart, run.warnings)
