"""How output layers look."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

import qgis.utils
from qgis.core import (
    QgsColorRampShader,
    QgsCsException,
    QgsGradientColorRamp,
    QgsGradientStop,
    QgsPalettedRasterRenderer,
    QgsProcessingLayerPostProcessorInterface,
    QgsRasterShader,
    QgsSingleBandPseudoColorRenderer,
)
from qgis.PyQt.QtGui import QColor

from ..algorithms.mapping import palette
from ..algorithms.mapping.legends import Legend, Ramp

Style = Callable[[Any], None]


def suitability_style(top: float = 1, threshold: float = 0) -> Style:
    return ramp(palette.SUITABILITY_COLOURS, 0, top, threshold)


def style_of(legend: Legend) -> Style:
    """Return a function that gives a raster layer this legend."""
    if isinstance(legend, Ramp):
        return ramp(legend.colours, legend.low, legend.high)

    def apply(layer: Any) -> None:
        listed = enumerate(zip(legend.labels, legend.colours))
        classes = [
            QgsPalettedRasterRenderer.Class(at, QColor(colour), label) for at, (label, colour) in listed if label
        ]
        layer.setRenderer(QgsPalettedRasterRenderer(layer.dataProvider(), 1, classes))
        layer.renderer().setOpacity(legend.opacity)

    return apply


def ramp(names: Sequence[str], low: float, top: float, grey_under: float | None = None) -> Style:
    """Return a style with colours spread evenly from `low` to `top`."""

    def apply(layer: Any) -> None:
        colours = [QColor(name) for name in names]
        places = [index / (len(colours) - 1) for index in range(len(colours))]
        stops = [QgsGradientStop(place, colour) for place, colour in zip(places[1:-1], colours[1:-1])]
        gradient = QgsGradientColorRamp(colours[0], colours[-1], False, stops)
        items = [(low + at * (top - low), colour) for at, colour in zip(places, colours)]
        if grey_under is not None and grey_under > low:
            grey, edge = QColor(palette.UNSUITABLE), gradient.color((grey_under - low) / (top - low))
            above = [item for item in items if item[0] > grey_under]
            items = [(low, grey), (grey_under - 1e-6 * (top - low), grey), (grey_under, edge), *above]
        function = QgsColorRampShader(low, top, gradient)
        function.setColorRampItemList([QgsColorRampShader.ColorRampItem(*item, f"{item[0]:.3g}") for item in items])
        shader = QgsRasterShader(low, top)
        shader.setRasterShaderFunction(function)
        renderer = QgsSingleBandPseudoColorRenderer(layer.dataProvider(), 1, shader)
        renderer.setClassificationMin(low)
        renderer.setClassificationMax(top)
        layer.setRenderer(renderer)

    return apply


def restyle(layer: Any, style: Style) -> None:
    """Fit a raster layer's style to its new values, unless the user has chosen other colours."""
    if layer.renderer() is None:
        return
    earlier = layer.renderer().clone()
    style(layer)
    # The labels of classes belong to the result, so they are always renewed.
    if earlier.type() == layer.renderer().type() and _top_colour(earlier) == _top_colour(layer.renderer()):
        layer.renderer().setOpacity(earlier.opacity())
    else:
        layer.setRenderer(earlier)
    layer.triggerRepaint()


def _top_colour(renderer: Any) -> str:
    if not isinstance(renderer, QgsSingleBandPseudoColorRenderer) or renderer.shader() is None:
        return ""
    return "".join(colour.name() for _, colour in renderer.legendSymbologyItems()[-1:])


def zoom_to(canvas: Any, layer: Any) -> None:
    with suppress(QgsCsException):
        extent = canvas.mapSettings().layerExtentToOutputExtent(layer, layer.extent())
        if extent.isFinite() and not extent.isEmpty():
            extent.scale(1.08)
            canvas.setExtent(extent)
            canvas.refresh()


class _Styler(QgsProcessingLayerPostProcessorInterface):
    def __init__(self, style: Style, zoom: bool, place: Callable[[Any], None] | None) -> None:
        super().__init__()
        self._style, self._zoom, self._place = style, zoom, place

    def postProcessLayer(self, layer: Any, context: Any, feedback: Any) -> None:
        self._style(layer)
        layer.triggerRepaint()
        if self._place:
            self._place(layer)
        if self._zoom and qgis.utils.iface is not None:
            zoom_to(qgis.utils.iface.mapCanvas(), layer)


# Without a reference from Python, a post-processor is collected before QGIS calls it.
_stylers: list[_Styler] = []


def style_on_load(
    style: Style, zoom: bool = False, place: Callable[[Any], None] | None = None
) -> QgsProcessingLayerPostProcessorInterface:
    """Return what styles a layer once Processing has loaded it. It may also `place` it, and `zoom` to it."""
    _stylers.append(_Styler(style, zoom, place))
    return _stylers[-1]
