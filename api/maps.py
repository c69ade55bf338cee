"""Suitability maps, from a model or from any fitted classifier."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from ..algorithms.mapping import legends
from ..algorithms.rasters.bands import describe_bands
from ..algorithms.rasters.geotiff import MapFile
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.records.fields import identify_fields
from ..algorithms.reports.maps import single_map, thumbnail
from ..algorithms.workflows import predicting
from .checks import Names, PathLike, as_names, as_path
from .classifiers import map_classifier
from .display import Displayed, Summary
from .frames import Points, as_table
from .models import as_model, is_model
from .plots import Plot, record_marks, require_map
from .rasters import Extent, Rasters, as_box, as_sources, sources_for
from .running import running

_GEOTIFF = ".tif", ".tiff"


@dataclass(frozen=True, repr=False, eq=False)
class Map(Displayed):
    """A suitability map in a GeoTIFF, which `predict_raster` returns. It serves wherever a path does.

    Attributes
    ----------
    path : Path
        The file.
    extrapolated : float or None
        The share of the map in which a predictor is outside its training range. A bare classifier does not tell it.
    warnings : list of str
        What may change how the map is read.
    """

    path: Path
    extrapolated: float | None
    warnings: list[str]
    _legend: legends.Ramp

    def read(self) -> np.ndarray:
        """Return all the cells as an array of rows and columns, with NaN for nodata."""
        file = self._file()
        return thumbnail(file, file.window, max(file.window.shape)).filled(np.nan)

    def plot(self, records: Points = None, crs: str | int = "") -> Plot:
        """Draw the map, with the presences among any `records` on it."""
        with running():
            table = None if records is None else identify_fields(as_table(records, crs))
            if table is not None:
                table.require_positions()
                table = table.take(np.flatnonzero(table.placed & ~table.absent & ~table.without_result))
            file = self._file()
            return Plot(single_map("suitability_map", file, self._legend, marks=record_marks(file, table)))

    def __fspath__(self) -> str:
        return os.fspath(self.path)

    __str__ = __fspath__

    def _file(self) -> MapFile:
        grid = describe_bands(RasterSource(str(require_map(self.path))))[0].grid
        return MapFile(self.path, grid, grid.window)

    def _summary(self) -> Summary:
        share = {} if self.extrapolated is None else {"Extrapolated": f"{self.extrapolated:.1%} of the map"}
        return Summary(f"{self._legend.title} map", None, {"File": self.path, **share}, None, self.warnings)

    def _preview(self) -> Plot | None:
        return self.plot() if self.path.is_file() else None


def predict_raster(
    model: Any,
    rasters: Rasters,
    path: PathLike,
    *,
    extent: Extent | None = None,
    no_analogue: PathLike | None = None,
    check_units: bool = True,
    categorical: Names = (),
    threads: int = 0,
) -> Map:
    """Write a suitability map, as “Predict a map” does. It works a tile at a time, so rasters of any size fit.

    Parameters
    ----------
    model : model or fitted classifier
        A classifier needs `predict_proba`, and may be a pipeline.
    rasters : rasters
        They are matched to the predictors by name or meaning, so bio_1 serves for bio01. A classifier that was fitted
        to an array knows no names, and gets the rasters in the order in which `sample_rasters` gives them.
    path : str or Path
        The GeoTIFF to write.
    extent : (west, south, east, north), optional
        The part to map, in the rasters' CRS. By default, it is all of them.
    no_analogue : str or Path, optional
        A second GeoTIFF to write, which is 1 where a predictor is outside its training range. It needs a model.
    check_units : bool, default=True
        Whether to refuse rasters that seem to be in other units than those that trained a model.
    categorical : list of str, optional
        For a classifier of another library, the predictors that hold class codes, as in `sample_rasters`.
    threads : int, optional
        By default, there is one for each core.

    Returns
    -------
    Map

    Examples
    --------
    >>> suitability = api.predict_raster(model, rasters, folder / "suitability.tif")
    >>> suitability.read().ndim
    2
    >>> suitability.plot(records).save(folder / "suitability.png")
    """
    sources, box = as_sources(rasters), as_box(extent)
    given = {"suitability": as_path(path, "path", _GEOTIFF)}
    given.update({"no_analogue": as_path(no_analogue, "no_analogue", _GEOTIFF)} if no_analogue else {})
    with running([model, *sources], threads) as run:
        paths = {kind: run.outputs.stage(target) for kind, target in given.items()}
        if is_model(model):
            fitted = as_model(model)
            summary = predicting.predict_raster(fitted, sources_for(fitted, sources), paths, box, check_units)
            extrapolated, legend = summary.extrapolated, legends.of_model(fitted, summary.top)
        else:
            extrapolated, legend = None, map_classifier(model, sources, paths, box, as_names(categorical))
    return Map(Path(given["suitability"]).absolute(), extrapolated, run.warnings, legend)
