"""A run as a script for the Python console. No script holds a credential, and a report's holds no folder."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProperty, QgsProviderRegistry

from ..algorithms.geodesy import same_crs
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.redaction import MASK, layer_name, without_credentials
from ..algorithms.text import listing
from .layers import extent_text

# Whoever knows a Dask scheduler's address can run code on its cluster. It does not change the result.
PRIVATE_PARAMETERS = ("SCHEDULER",)
_CLASSES = (
    "QgsCoordinateReferenceSystem",
    "QgsFeatureRequest",
    "QgsProcessingFeatureSourceDefinition",
    "QgsProperty",
    "QgsRasterLayer",
    "QgsRasterRange",
)
# A layer's name, CRS and nodata may be set in the project, and not in its file.
_RASTER = """
def raster(path, name, crs="", nodata=()):
    layer = QgsRasterLayer(path, name)
    if crs:
        layer.setCrs(QgsCoordinateReferenceSystem(crs))
    for band in {band for band, _, _ in nodata}:
        ranges = [QgsRasterRange(float(low), float(high)) for number, low, high in nodata if number == band]
        layer.dataProvider().setUserNoDataValue(band, ranges)
    return layer

"""


def as_script(
    algorithm: Any,
    parameters: Mapping[str, Any],
    context: Any,
    rasters: Mapping[str, Sequence[RasterSource]],
    shared: bool = False,
) -> str:
    """Return code that repeats the run into temporary outputs. If it is to be `shared`, its folders are variables.

    Every setting is spelled out, so that a later default does not change the result.
    """
    lines, inputs = [], _Inputs(algorithm, context, shared)
    for definition in algorithm.parameterDefinitions():
        name, value = definition.name(), parameters.get(definition.name())
        value = definition.defaultValue() if value is None else value
        blank = value is None or (isinstance(value, (str, list)) and not value) or str(value) == "NULL"
        if definition.isDestination() or name in PRIVATE_PARAMETERS or blank:
            continue
        if definition.type() == "multilayer":
            lines += [f"{name!r}: [", *(f"    {inputs.raster(source)}," for source in rasters[name]), "],"]
        elif name in rasters:
            lines.append(f"{name!r}: {inputs.raster(rasters[name][0])},")
        else:
            lines.append(f"{name!r}: {inputs.value(definition, value)},")
    code = "\n".join([f"result = processing.run({algorithm.id()!r}, {{", *(f"    {line}" for line in lines), "})"])
    code = _RASTER * any(line.lstrip().startswith("raster(") or ": raster(" in line for line in lines) + "\n" + code
    needed = [name for name in _CLASSES if name in code]
    imports = f"from qgis.core import {', '.join(needed)}\n" * bool(needed)
    imports = "import os\n" * bool(inputs.folders) + f"import processing\n{imports}"
    return f"{imports}{inputs.preamble()}{code}\nprint(result)\n"


class _Inputs:
    """A writer of inputs as code, which notes what the script's reader must supply."""

    def __init__(self, algorithm: Any, context: Any, shared: bool) -> None:
        self._algorithm, self._context, self._shared = algorithm, context, shared
        self.folders: dict[str, list[str]] = {}
        self._to_load: list[str] = []
        self._masked = False

    def preamble(self) -> str:
        lines = ["# Set each folder to where its files are on your computer."] * bool(self.folders)
        for number, files in enumerate(self.folders.values(), 1):
            lines.append(f"folder_{number} = os.getcwd()  # {listing(map(repr, dict.fromkeys(files)), 3)}")
        if self._to_load:
            lines.append(f"# The project must have these layers: {listing(map(repr, dict.fromkeys(self._to_load)))}.")
        if self._masked:
            lines.append(f"# Replace each {MASK} with the password or key.")
        return "\n" * bool(lines) + "".join(f"{line}\n" for line in lines)

    def raster(self, source: RasterSource) -> str:
        path = self._address("gdal", source.path)
        if path is None or without_credentials(source.path) != source.path:
            layers = self._context.project().mapLayers().values() if self._context.project() else ()
            loaded = next((x for x in layers if (x.source(), x.name()) == (source.path, source.label)), None)
            if loaded is not None or path is None:
                return self._in_project(loaded, source.label)
            self._masked = True
        crs = ""
        if source.crs:
            with source.errors():
                own = source.open().GetProjection()
            crs = "" if own and same_crs(own, source.crs) else source.crs
        if source.label == Path(source.path).stem and not crs and not source.nodata_ranges:
            return path
        nodata = [(band, repr(low), repr(high)) for band, low, high in source.nodata_ranges]
        settings = "".join(f", {key}={value!r}" for key, value in (("crs", crs), ("nodata", nodata)) if value)
        return f"raster({path}, {source.label!r}{settings})"

    def value(self, definition: Any, value: Any) -> str:
        if definition.type() == "source":
            return self._features(definition, value)
        if definition.type() == "extent":
            return repr(extent_text(self._algorithm, definition.name(), value, self._context))
        if all(isinstance(part, (str, int, float)) for part in (value if isinstance(value, list) else [value])):
            return repr(value)
        return without_credentials(definition.valueAsPythonString(value, self._context))

    def _features(self, definition: Any, value: Any) -> str:
        name = definition.name()
        if not isinstance(value, QgsProcessingFeatureSourceDefinition):
            layer = self._algorithm.parameterAsVectorLayer({name: value}, name, self._context)
            if layer is not None:
                return self._vector(layer)
            # Redstart reads files that QGIS cannot open as layers.
            path = self._algorithm.parameterAsString({name: value}, name, self._context)
            return self._address("ogr", path) or repr(Path(path).name)
        layer = self._algorithm.parameterAsVectorLayer({name: value.source}, name, self._context)
        options, blank = QgsProcessingFeatureSourceDefinition(value), "<layer>"
        options.source = QgsProperty.fromValue(blank)
        # A selection exists only on the project's layer.
        code = self._vector(layer, only_in_project=value.selectedFeaturesOnly)
        return definition.valueAsPythonString(options, self._context).replace(repr(blank), code, 1)

    def _vector(self, layer: Any, only_in_project: bool = False) -> str:
        """Return code for a vector layer.

        A scratch layer, or one whose CRS or password is set in the project, is found there.
        """
        provider, source, project = layer.providerType(), layer.source(), self._context.project()
        loaded, secret = project and project.mapLayer(layer.id()), without_credentials(source) != source
        only_in_project |= provider == "memory" or layer.crs() != layer.dataProvider().crs() or bool(secret and loaded)
        code = None if only_in_project else self._address(provider, source)
        if code is None:
            return self._in_project(loaded, layer_name(layer.name(), source))
        self._masked |= secret
        return code

    def _in_project(self, layer: Any, name: str) -> str:
        """Return code for a layer of the project, as its id or its name.

        An id is sure in this project, and a name serves in another. An id is made from the layer's name.
        """
        self._to_load.append(name)
        return repr(layer.id() if layer and not self._shared and layer.name() == name else name)

    def _address(self, provider: str, source: str) -> str | None:
        """Return code for a layer's source, or None if a shared script cannot give it as a file in a folder."""
        if not self._shared:
            return repr(f"{provider}://" * (provider not in ("gdal", "ogr")) + without_credentials(source))
        inner = source.removeprefix("vrt://").rpartition("?")[0] if source.startswith("vrt://") else source
        path = QgsProviderRegistry.instance().decodeUri(provider, inner).get("path") or ""
        if provider not in ("gdal", "ogr") or path not in source or not os.path.exists(path):
            return None
        before, _, after = without_credentials(source).partition(path)
        folder, file = os.path.split(os.path.abspath(path))
        self.folders.setdefault(folder, []).append(file)
        code = f"os.path.join(folder_{list(self.folders).index(folder) + 1}, {file + after!r})"
        return f"{before!r} + {code}" if before else code
