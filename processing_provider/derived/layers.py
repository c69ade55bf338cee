"""The outputs that these algorithms share, and the colours of each layer."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from qgis.core import QgsPalettedRasterRenderer, QgsRandomColorRamp

from ...algorithms.mapping import legends, palette
from .. import declare, styles

if TYPE_CHECKING:
    from ..job import Job

_HEAT = ("#2b4a8b", "#7fb2d6", "#f6f1c8", "#f2a25c", "#a8231b")
_WATER = ("#fbf6dc", "#b5dfb8", "#4fb0c2", "#2566ac", "#0d1f5c")
_HEIGHT = ("#2f6b4f", "#8fb573", "#e8dca0", "#b08654", "#f4f0ec")
_LIGHT = ("#14142b", "#5b4a7a", "#d08a5b", "#fdf3c0")
# The first pattern that matches a whole name gives its colours.
_COLOURS = {
    r".*_deviation_\d+x\d+|bio([2-47]|15)|temperature_range|pet_ratio": palette.DEVIATION_COLOURS,
    r".*_\d+x\d+|latitude|longitude": palette.SUITABILITY_COLOURS,
    r"bio1[2-9]|.*precipitation.*|humidity_index|compound_topographic_index": _WATER,
    r"bio\d+|.*(temperature|warmth).*|heat_load|radiation_aspect_index": _HEAT,
    r"coldness_index": _HEAT[:3],
    r"elevation": _HEIGHT,
    r"solar_radiation|sky_view": _LIGHT,
    r"dissection|surface_relief_ratio": palette.DIVERGING_COLOURS,
    r".*": palette.DEVIATION_COLOURS,
}


def outputs(label: str) -> list[Any]:
    return [
        declare.folder_output("FOLDER", "Folder for the layers", "It gets a GeoTIFF and a style file for each."),
        declare.layers_result("LAYERS", label),
    ]


def publish(job: Job, ranges: dict[str, tuple[float, float]], group: str) -> dict[str, Any]:
    """Style and load the folder's layers, given the range of values that each one's colours should span."""
    paths = job.out.files_in("FOLDER")
    for path, (name, (low, high)) in zip(paths, ranges.items()):
        job.out.style(path, _style(name, low, high))
    return job.out.show_layers(group)


def _style(name: str, low: float, high: float) -> styles.Style:
    if re.fullmatch(r".*_commonest_\d+x\d+", name):
        return _classes
    if re.fullmatch(r".*_share[^_]+_\d+x\d+", name):
        return styles.ramp(palette.SUITABILITY_COLOURS, 0, 1)
    if name == "northness":
        return styles.ramp(palette.DIVERGING_COLOURS[::-1], -1, 1)
    if name in ("eastness", "curvature", "slope_position"):
        return styles.style_of(legends.difference(max(-low, high)))
    return styles.ramp(next(colours for names, colours in _COLOURS.items() if re.fullmatch(names, name)), low, high)


def _classes(layer: Any) -> None:
    classes = QgsPalettedRasterRenderer.classDataFromRaster(layer.dataProvider(), 1, QgsRandomColorRamp())
    layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
