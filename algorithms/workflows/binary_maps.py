"""A suitability map as a binary map, and as polygons."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from osgeo import gdal

from ..background.areas import Polygons
from ..learners.model import Model
from ..mapping.change import ClassMap, binary_map
from ..mapping.marks import SUITABLE
from ..mapping.parts import suitable_parts
from ..rasters.bands import describe_bands
from ..rasters.sources import RasterSource
from ..runtime.gdal_errors import gdal_errors
from ..runtime.monitor import note, warn
from ..text import count, km2
from .ranges import measure_map
from .thresholds import ThresholdChoice, map_verdict


def make_binary_map(
    source: RasterSource, path: Path, choice: ThresholdChoice, model: Model | None = None
) -> tuple[float, dict[str, Any]]:
    """Write the binary form of a suitability map, and return its threshold and its areas.

    One of Redstart's binary maps or likely ranges keeps its classes, whatever the choice.
    """
    if _holds_classes(source):
        areas = binary_map(ClassMap(source, SUITABLE, True), path)
        note(f"“{source.label}” holds classes, so no threshold is used. Class 1 covers {km2(areas['suitable_km2'])}.")
        return float(SUITABLE), areas
    (thresholded,), _ = choice.for_maps([source], model)
    map_verdict([source], model)
    areas = measure_map(thresholded, path)
    note(f"Of the {km2(areas['mapped_km2'])} mapped ({areas['extent']}), {km2(areas['suitable_km2'])} are suitable.")
    return thresholded.threshold, areas


def make_polygons(binary: Path) -> Polygons:
    """Return the suitable parts of a map that `make_binary_map` wrote, the largest first."""
    parts = suitable_parts(RasterSource(str(binary)))
    if parts.wkb:
        note(f"They lie in {count(len(parts.wkb), 'part')}, of which the largest is {km2(parts.attributes.km2[0])}.")
    else:
        warn("No cell is suitable, so there are no polygons. Try a lower threshold.")
    return parts


def _holds_classes(source: RasterSource) -> bool:
    if not describe_bands(source)[0].whole_numbers:
        return False
    with gdal_errors(f"“{source.label}” cannot be read", "Check the file."):
        dataset = source.open()
        band = dataset.GetRasterBand(1)
        return band.DataType == gdal.GDT_Byte and band.GetDescription() in ("binary", "range")
