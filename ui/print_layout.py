"""A print layout of a run: its map with a title, a legend, a scale bar and a north arrow."""

from __future__ import annotations

from typing import Any

from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCsException,
    QgsLayoutItemLabel,
    QgsLayoutItemLegend,
    QgsLayoutItemMap,
    QgsLayoutItemPicture,
    QgsLayoutItemScaleBar,
    QgsLegendRenderer,
    QgsLegendStyle,
    QgsMapLayerLegendUtils,
    QgsPrintLayout,
    QgsProject,
    QgsRasterLayer,
    QgsRectangle,
    QgsScaleBarSettings,
    QgsTextFormat,
    QgsUnitTypes,
)
from qgis.PyQt.QtCore import QCoreApplication, QRectF, QSizeF
from qgis.PyQt.QtGui import QFont

from ..algorithms.text import unique_names
from . import runs
from .layout_layers import country_outlines, study_area_outline
from .run_group import layer_of

# An A4 page on its side, in millimetres.
_LEFT, _TOP, _WIDTH, _HEIGHT = 12, 28, 218, 160
_SIDE = _LEFT + _WIDTH + 5
_ARROW = ":/images/north_arrows/layout_default_north_arrow.svg"
# In a map that spans more degrees of longitude, no one scale holds.
_WIDEST_WITH_SCALE = 100
# The world map is out by a few kilometres, which would mislead in a view of fewer degrees than this.
_NARROWEST_WITH_COUNTRIES = 0.7


def add_layout(run: runs.Run) -> Any:
    """Add a layout of the run to the project, under a name of its own, and return it."""
    project, details = QgsProject.instance(), run.details
    layout = QgsPrintLayout(project)
    layout.initializeDefaults()
    taken = [other.name() for other in project.layoutManager().layouts()]
    layout.setName(unique_names([*taken, runs.title_of(run.layer)])[-1])

    degrees = _extent_in(run.layer, QgsCoordinateReferenceSystem("EPSG:4326"))
    span = 360 if degrees is None else degrees.width()
    sensitive = details.get("sensitive", False)
    layers = [
        None if sensitive else layer_of(run, "RECORDS"),
        study_area_outline(run),
        country_outlines(run) if span >= _NARROWEST_WITH_COUNTRIES else None,
        layer_of(run, "NO_ANALOGUE"),
        run.layer,
    ]
    frame = _add_map(layout, [layer for layer in layers if layer is not None], degrees)

    species = details.get("species", "")
    title = QCoreApplication.translate("Layout", "Habitat suitability")
    _add_text(layout, "title", species or title, QRectF(_LEFT, 9, 273, 10), 20, italic=bool(species))
    _add_text(layout, "verdict", details["headline"], QRectF(_LEFT, 20, 273, 7), 10)
    left_out = QCoreApplication.translate("Layout", "The records of this sensitive species are not shown.")
    # The slider may grey out the map at another threshold.
    areas = QCoreApplication.translate("Layout", "Areas are at the report's threshold.")
    sentences = [details["range_sentence"], areas] if "range_sentence" in details else []
    _add_text(
        layout,
        "caption",
        " ".join(sentences + [left_out] * sensitive),
        QRectF(_LEFT, _TOP + _HEIGHT + 3, _WIDTH, 14),
        8,
    )
    _add_legend(layout, frame)
    _add_north_arrow(layout, frame)
    if span <= _WIDEST_WITH_SCALE:
        _add_scale_bar(layout, frame)
    layout.undoStack().stack().clear()
    project.layoutManager().addLayout(layout)
    return layout


def _extent_in(layer: Any, crs: Any) -> QgsRectangle | None:
    try:
        box = QgsCoordinateTransform(layer.crs(), crs, QgsProject.instance()).transformBoundingBox(layer.extent())
    except QgsCsException:
        return None
    return box if box.isFinite() and not box.isEmpty() else None


def _place(layout: Any, item: Any, name: str, box: QRectF) -> Any:
    item.setId(name)
    layout.addLayoutItem(item)
    item.attemptSetSceneRect(box)
    return item


def _add_map(layout: Any, layers: list[Any], degrees: QgsRectangle | None) -> Any:
    """Add the map of the last layer's extent. A region in degrees gets an equal-area projection about its centre."""
    frame = _place(layout, QgsLayoutItemMap(layout), "map", QRectF(_LEFT, _TOP, _WIDTH, _HEIGHT))
    crs, extent = layers[-1].crs(), layers[-1].extent()
    if crs.isGeographic() and degrees is not None and degrees.width() <= _WIDEST_WITH_SCALE:
        centre = degrees.center()
        local = QgsCoordinateReferenceSystem.fromProj(
            f"+proj=laea +lat_0={centre.y():.1f} +lon_0={centre.x():.1f} +datum=WGS84 +units=m +no_defs"
        )
        if (projected := _extent_in(layers[-1], local)) is not None:
            crs, extent = local, projected
    extent.scale(1.04)
    frame.setCrs(crs)
    frame.zoomToExtent(extent)
    frame.setLayers(layers)
    frame.setKeepLayerSet(True)
    frame.setFrameEnabled(True)
    return frame


def _font(points: int, italic: bool = False) -> QFont:
    font = QFont()
    font.setPointSize(points)
    font.setItalic(italic)
    return font


def _add_text(layout: Any, name: str, text: str, box: QRectF, points: int, italic: bool = False) -> None:
    item = QgsLayoutItemLabel(layout)
    # QGIS would evaluate what stands between [% and %], and put the day in the place of $CURRENT_DATE.
    item.setText(text.replace("[%", "[\u200b%").replace("$", "$\u200b"))
    # Text formats came with QGIS 3.24.
    if hasattr(item, "setTextFormat"):
        item.setTextFormat(QgsTextFormat.fromQFont(_font(points, italic)))
    else:
        item.setFont(_font(points, italic))
    _place(layout, item, name, box)


def _add_legend(layout: Any, frame: Any) -> None:
    legend = QgsLayoutItemLegend(layout)
    legend.setLinkedMap(frame)
    legend.setAutoUpdateModel(False)
    legend.setBackgroundEnabled(False)
    root = legend.model().rootGroup()
    root.removeAllChildren()
    for layer in reversed(frame.layers()):
        node = root.addLayer(layer)
        entries = [entry.data(0) for entry in legend.model().layerLegendNodes(node)]
        for at, entry in enumerate(legend.model().layerLegendNodes(node)):
            if entry.inherits("QgsColorRampLegendNode"):
                QgsMapLayerLegendUtils.setLegendNodeSymbolSize(node, at, QSizeF(7, 35))
        # A raster's first entry is its band's name.
        if isinstance(layer, QgsRasterLayer) and entries[:1] == [layer.dataProvider().displayBandName(1)]:
            QgsMapLayerLegendUtils.setLegendNodeOrder(node, list(range(1, len(entries))))
        legend.model().refreshLayerLegend(node)
        if layer.name() in entries:
            QgsLegendRenderer.setNodeLegendStyle(node, QgsLegendStyle.Style.Hidden)
    for part in (QgsLegendStyle.Style.Subgroup, QgsLegendStyle.Style.SymbolLabel):
        style = legend.style(part)
        # Text formats came with QGIS 3.30.
        if hasattr(style, "setTextFormat"):
            style.setTextFormat(QgsTextFormat.fromQFont(_font(10)))
        else:
            style.setFont(_font(10))
        legend.setStyle(part, style)
    _place(layout, legend, "legend", QRectF(_SIDE, _TOP - 2, 50, 100))


def _add_north_arrow(layout: Any, frame: Any) -> None:
    arrow = QgsLayoutItemPicture(layout)
    arrow.setPicturePath(_ARROW)
    _place(layout, arrow, "north arrow", QRectF(_SIDE + 2, _TOP + _HEIGHT - 32, 12, 15))
    arrow.setNorthMode(QgsLayoutItemPicture.NorthMode.TrueNorth)
    arrow.setLinkedMap(frame)


def _add_scale_bar(layout: Any, frame: Any) -> None:
    bar = QgsLayoutItemScaleBar(layout)
    bar.setLinkedMap(frame)
    bar.setStyle("Single Box")
    bar.setUnits(QgsUnitTypes.DistanceUnit.DistanceKilometers)
    bar.setUnitLabel("km")
    bar.setNumberOfSegmentsLeft(0)
    bar.setNumberOfSegments(2)
    bar.setSegmentSizeMode(QgsScaleBarSettings.SegmentSizeMode.SegmentSizeFitWidth)
    bar.setMinimumBarWidth(20)
    bar.setMaximumBarWidth(42)
    bar.setHeight(2)
    bar.setLabelBarSpace(1.5)
    bar.setTextFormat(QgsTextFormat.fromQFont(_font(9)))
    _place(layout, bar, "scale bar", QRectF(_SIDE, _TOP + _HEIGHT - 8, 50, 9))
    bar.update()
