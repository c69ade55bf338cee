"""Short ways to declare parameters and outputs. Each takes a name, a label and help."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from qgis import core

_SOURCE = core.QgsProcessing.SourceType
_TEMPORARY = core.QgsProcessing.TEMPORARY_OUTPUT
MODEL_FILES = "Redstart models (*.redstart)"


def _with_help(parameter: Any, help: str) -> Any:
    parameter.setHelp(help)
    return parameter


def with_own_widget(parameter: Any) -> Any:
    """Give a choice or a species field its widget from `dialog_widgets`, and return it."""
    parameter.setMetadata({"widget_wrapper": {"class": f"{__package__}.dialog_widgets.Wrapper"}})
    return parameter


def advanced(*parameters: Any) -> list[Any]:
    for parameter in parameters:
        parameter.setFlags(parameter.flags() | core.QgsProcessingParameterDefinition.Flag.FlagAdvanced)
    return list(parameters)


def table(name: str, label: str, help: str, optional: bool = False) -> Any:
    """Return a parameter for points, or for a table with coordinate columns."""
    return _with_help(core.QgsProcessingParameterFeatureSource(name, label, [_SOURCE.TypeVector], None, optional), help)


def polygons(name: str, label: str, help: str, optional: bool = True) -> Any:
    return _with_help(
        core.QgsProcessingParameterFeatureSource(name, label, [_SOURCE.TypeVectorPolygon], None, optional), help
    )


def rasters(name: str, label: str, help: str, optional: bool = False) -> Any:
    return _with_help(core.QgsProcessingParameterMultipleLayers(name, label, _SOURCE.TypeRaster, None, optional), help)


def raster(name: str, label: str, help: str, optional: bool = True) -> Any:
    return _with_help(core.QgsProcessingParameterRasterLayer(name, label, None, optional), help)


def file(name: str, label: str, help: str, kinds: str = MODEL_FILES, optional: bool = False) -> Any:
    kinds = f"{kinds};;All files (*.*)"
    return _with_help(core.QgsProcessingParameterFile(name, label, fileFilter=kinds, optional=optional), help)


def folder(name: str, label: str, help: str, optional: bool = False) -> Any:
    kind = core.QgsProcessingParameterFile.Behavior.Folder
    return _with_help(core.QgsProcessingParameterFile(name, label, kind, optional=optional), help)


def field(
    name: str, label: str, help: str, default: str | None = None, parent: str = "SAMPLES", optional: bool = False
) -> Any:
    return _with_help(core.QgsProcessingParameterField(name, label, default, parent, optional=optional), help)


def fields(name: str, label: str, help: str) -> Any:
    return _with_help(
        core.QgsProcessingParameterField(name, label, None, "SAMPLES", allowMultiple=True, optional=True), help
    )


def text(
    name: str, label: str, help: str, default: str | None = None, lines: bool = False, required: bool = False
) -> Any:
    return _with_help(
        core.QgsProcessingParameterString(name, label, default, lines, default is None and not required), help
    )


def choice(
    name: str, label: str, help: str, words: Iterable[str], default: str | list[str] = "", optional: bool = False
) -> Any:
    """Return a choice among words. The first is the default, and a list as the default allows several."""
    options = list(words)
    several = isinstance(default, list)
    first = (default or None) if several else default or options[0]
    optional |= default == []
    parameter = core.QgsProcessingParameterEnum(name, label, options, several, first, optional, True)
    return _with_help(with_own_widget(parameter), help)


def flag(name: str, label: str, help: str, default: bool) -> Any:
    # QGIS 3.22's modeller calls a saved model invalid if it lacks a newer parameter that is not marked optional.
    return _with_help(core.QgsProcessingParameterBoolean(name, label, default, optional=True), help)


def integer(name: str, label: str, help: str, default: int | None, least: int, most: int = 2**31 - 2) -> Any:
    kind = core.QgsProcessingParameterNumber.Type.Integer
    return _with_help(core.QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most), help)


def number(name: str, label: str, help: str, default: float | None, least: float, most: float = 1e6) -> Any:
    kind = core.QgsProcessingParameterNumber.Type.Double
    parameter = core.QgsProcessingParameterNumber(name, label, kind, default, default is None, least, most)
    parameter.setMetadata({"widget_wrapper": {"decimals": 3}})
    return _with_help(parameter, help)


def crs(name: str, label: str, help: str) -> Any:
    return _with_help(core.QgsProcessingParameterCrs(name, label, optional=True), help)


def point(name: str, label: str, help: str) -> Any:
    return _with_help(core.QgsProcessingParameterPoint(name, label), help)


def pairs(name: str, label: str, help: str, headers: list[str]) -> Any:
    return _with_help(core.QgsProcessingParameterMatrix(name, label, 1, False, headers, None, True), help)


def extent(name: str, label: str, help: str) -> Any:
    return _with_help(core.QgsProcessingParameterExtent(name, label, optional=True), help)


def table_output(name: str, label: str, help: str, points: bool = True, optional: bool = False) -> Any:
    kind = _SOURCE.TypeVectorAnyGeometry if points else _SOURCE.TypeVector
    default = None if optional else _TEMPORARY
    return _with_help(core.QgsProcessingParameterFeatureSink(name, label, kind, default, optional, not optional), help)


def polygon_output(name: str, label: str, help: str, by_default: bool = False) -> Any:
    """Return an output of polygons that the user may skip. Unless `by_default`, it is made only on request."""
    default = _TEMPORARY if by_default else None
    return _with_help(
        core.QgsProcessingParameterFeatureSink(name, label, _SOURCE.TypeVectorPolygon, default, True, by_default), help
    )


def raster_output(name: str, label: str, help: str, optional: bool = False) -> Any:
    default = None if optional else _TEMPORARY
    return _with_help(core.QgsProcessingParameterRasterDestination(name, label, default, optional, not optional), help)


def extra_raster(name: str, label: str, help: str) -> Any:
    """Return an output that is made unless the user skips it."""
    return _with_help(core.QgsProcessingParameterRasterDestination(name, label, _TEMPORARY, True, True), help)


def file_output(name: str, label: str, help: str, kinds: str = MODEL_FILES, optional: bool = False) -> Any:
    default = None if optional else _TEMPORARY
    return _with_help(
        core.QgsProcessingParameterFileDestination(name, label, kinds, default, optional, not optional), help
    )


def folder_output(name: str, label: str, help: str, optional: bool = False) -> Any:
    default = None if optional else _TEMPORARY
    return _with_help(core.QgsProcessingParameterFolderDestination(name, label, default, optional, not optional), help)


html_result = core.QgsProcessingOutputHtml
text_result = core.QgsProcessingOutputString
number_result = core.QgsProcessingOutputNumber
layers_result = core.QgsProcessingOutputMultipleLayers
