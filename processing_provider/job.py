"""One run's parameters, in the forms that the science takes."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, TypeVar

from qgis.core import QgsProcessing, QgsProcessingUtils, QgsProperty, QgsProviderRegistry

from ..algorithms.background.areas import Polygons
from ..algorithms.errors import InputError
from ..algorithms.geodesy import WGS84, box_in_degrees
from ..algorithms.rasters.missing_crs import CrsHint, crs_hint_from_points, crs_hints_from_model, with_crs
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.redaction import layer_name, without_credentials
from ..algorithms.reports.outlines import using_world_map
from ..algorithms.runtime.monitor import quietly, stage
from ..algorithms.runtime.outputs import Outputs
from ..algorithms.runtime.tasks import serial_blas, workers
from ..algorithms.tables.table import Table
from ..algorithms.text import check_path_encoding
from . import record_fields
from .choice_labels import choice_labels
from .destinations import Destinations
from .layers import Features, extent_text, raster_source, read_polygons, wkt
from .loaded_layers import LoadedLayers
from .places import input_places
from .script import PRIVATE_PARAMETERS, as_script
from .settings import world_map_file
from .table_files import TableInput

_T = TypeVar("_T")
_RASTER = QgsProcessingUtils.LayerHint.Raster
_LEARNERS_WITH = {
    **dict.fromkeys(("FEATURES", "REGULARIZATION", "ADD_PRESENCES"), ("maxent", "ensemble")),
    **dict.fromkeys(("SCALE", "CLAMP"), ("maxent",)),
    "TREES": ("forest", "ensemble"),
}


class Job:
    """One run of an algorithm: its parameters, its input layers and, in `out`, its outputs.

    Made on the main thread, which is where it takes what it needs from layers.
    """

    def __init__(self, algorithm: Any, parameters: dict[str, Any], context: Any) -> None:
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self._sources: dict[str, Any] = {}
        self._tables: dict[str, TableInput] = {}
        self._rasters: dict[str, list[RasterSource]] = {}
        self._shown: dict[str, str] = {}
        self._input_uris: list[str] = []
        for definition in algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if not self.given(name):
                continue
            if kind == "source":
                self._take_source(name)
            elif kind in ("multilayer", "raster"):
                self._take_rasters(name)
            elif kind == "file":
                if not os.path.exists(self.text(name)):
                    check_path_encoding(self.text(name))
                self._input_uris.append(self.text(name))
        self.script = self.report_script = ""
        if self.has("SCRIPT"):
            self.script = as_script(algorithm, parameters, context, self._rasters)
            self.report_script = as_script(algorithm, parameters, context, self._rasters, shared=True)

    @contextmanager
    def running(self, context: Any) -> Iterator[Destinations]:
        """Check every destination before the work starts, and publish them only if it succeeds."""
        self._context = context
        inputs, loaded = input_places(self._input_uris, self._rasters), LoadedLayers(context)
        threads = context.maximumThreads() if hasattr(context, "maximumThreads") else 0
        with Outputs(inputs, loaded) as files, serial_blas(), workers(max(threads, 0)):
            self.out = Destinations(self._algorithm, self._parameters, context, files, loaded)
            with self._cluster(), using_world_map(world_map_file()):
                yield self.out
            self.out.write_to_databases()

    def has(self, name: str) -> bool:
        return self._algorithm.parameterDefinition(name) is not None

    def given(self, name: str) -> bool:
        value = self._parameters.get(name)
        return not (value is None or (isinstance(value, (str, list)) and not value) or str(value) == "NULL")

    def optional(self, read: Callable[[str], _T], name: str) -> _T | None:
        """Return what `read` makes of the parameter, or None if it is not given."""
        return read(name) if self.given(name) else None

    def changed(self, name: str) -> bool:
        return self.text(name) != self._algorithm.parameterDefinition(name).defaultValue()

    def lines(self, name: str) -> str:
        """Return text of several lines. A list gives a line for each entry."""
        value = self._parameters.get(name)
        if isinstance(value, (list, tuple)):
            return "\n".join(entry if isinstance(entry, str) else ";".join(entry) for entry in value)
        return self.text(name)

    def text(self, name: str) -> str:
        return self._as("String", name).strip()

    def choice(self, name: str) -> str:
        return self._as("EnumString", name)

    def choices(self, name: str) -> list[str]:
        """Return the chosen words, in the order of the choices."""
        chosen = {word.strip() for entry in self.names(name) for word in entry.split(",")}
        return [word for word in self._algorithm.parameterDefinition(name).options() if word in chosen]

    def integer(self, name: str) -> int:
        return self._as("Int", name)

    def number(self, name: str) -> float:
        return self._as("Double", name)

    def flag(self, name: str) -> bool:
        return self._as("Boolean", name)

    def names(self, name: str) -> list[str]:
        """Return the names in a list, or in text joined by semicolons."""
        value = self._parameters[name] if self.given(name) else self._algorithm.parameterDefinition(name).defaultValue()
        if value is None:
            return []
        entries = value if isinstance(value, (list, tuple)) else [value]
        texts = (self.text(name) if isinstance(entry, QgsProperty) else str(entry) for entry in entries)
        return [part for text in texts for part in text.split(";") if part.strip()]

    def pairs(self, name: str) -> dict[str, str]:
        """Return the pairs in a table of two columns, or in text such as “a=b; c=d”."""
        value = self._parameters[name] if self.given(name) else []
        rows = value if isinstance(value, (list, tuple)) else re.split(r"[,;=\n]", self.text(name))
        cells = [str(cell).strip() for row in rows for cell in (row if isinstance(row, (list, tuple)) else [row])]
        cells = [cell for cell in cells if cell not in ("", "NULL", "None")]
        if len(cells) % 2:
            raise InputError(f"The table {name} has {len(cells)} entries, which make no pairs. Fill in both columns.")
        return dict(zip(cells[::2], cells[1::2]))

    def point(self, name: str) -> tuple[float, float, str]:
        point = self._as("Point", name)
        return point.x(), point.y(), wkt(self._as("PointCrs", name))

    def crs(self, name: str) -> str:
        return wkt(self._as("Crs", name)) if self.given(name) else ""

    def extent(self, name: str, default_crs: str = "") -> tuple[tuple[float, float, float, float], str] | None:
        """Return an extent's bounds and CRS, or None if it is not given."""
        if not self.given(name):
            return None
        box = self._as("Extent", name)
        if box.isEmpty():
            raise InputError("The extent is empty. Give it as xmin, xmax, ymin, ymax, or leave it out.")
        bounds = box.xMinimum(), box.yMinimum(), box.xMaximum(), box.yMaximum()
        return bounds, wkt(self._as("ExtentCrs", name)) or default_crs

    def rasters(self, name: str) -> list[RasterSource]:
        return [self._with_crs[source] for source in self._rasters.get(name, [])]

    def features(self, name: str, points_only: bool = False) -> Features:
        # Reading a file reports progress, which would otherwise fill the bar before the work starts.
        with stage(0, 0):
            return self._tables[name].read(points_only, record_fields.chosen(self) if name == "OCCURRENCES" else None)

    def table(self, name: str) -> Table:
        return self.features(name).table

    def points(self, name: str) -> Table:
        return self.features(name, points_only=True).table

    def polygons(self, name: str) -> Polygons | None:
        """Return the polygons that are not marked as gaps, or None if there is no layer."""
        return self.all_polygons(name).split_gaps()[0] if name in self._sources else None

    def all_polygons(self, name: str) -> Polygons:
        return read_polygons(self._sources[name])

    def degrees(self, name: str) -> tuple[float, float, float, float] | None:
        """Return an extent as west, south, east and north. Across the date line, east is over 180."""
        box = self.extent(name, WGS84)
        return None if box is None else box_in_degrees(*box)

    def settings(self) -> dict[str, str]:
        """Return every setting that has a value, for reports. Layers appear by name, since reports are shared."""
        shown = {}
        for definition in self._algorithm.parameterDefinitions():
            name, kind = definition.name(), definition.type()
            if definition.isDestination() or name in PRIVATE_PARAMETERS or self._is_for_other_learners(name):
                continue
            if kind == "boolean":
                value = "yes" if self.flag(name) else "no"
            elif kind == "number":
                value = f"{self.number(name):.10g}" if self.given(name) or definition.defaultValue() is not None else ""
            elif kind == "enum":
                labels = choice_labels(name, definition.options())
                chosen = self.choices(name) if definition.allowMultiple() else [self.choice(name)]
                value = "; ".join(labels.get(word, word).removesuffix(" (recommended)") for word in chosen)
            elif kind == "extent":
                value = extent_text(self._algorithm, name, self._parameters.get(name), self._context)
            elif kind == "file":
                value = Path(self.text(name)).name
            elif kind == "string" and definition.multiLine():
                value = "; ".join(filter(None, map(str.strip, self.lines(name).splitlines())))
            elif kind == "string" and self.text(name) == definition.defaultValue() == "auto":
                value = choice_labels(name, ["auto"])["auto"]
            else:
                value = self._shown.get(name) or ", ".join(map(str.strip, self.names(name)))
            if value:
                shown[f"{definition.description()} ({name})"] = value
        return shown

    @cached_property
    def _with_crs(self) -> dict[RasterSource, RasterSource]:
        sources = [source for sources in self._rasters.values() for source in sources]
        return dict(zip(sources, with_crs(sources, self._crs_hints())))

    def _is_for_other_learners(self, name: str) -> bool:
        """Return whether a parameter sets something that the chosen learner does not have."""
        return name in _LEARNERS_WITH and self.has("LEARNER") and self.choice("LEARNER") not in _LEARNERS_WITH[name]

    def _crs_hints(self) -> Iterator[CrsHint]:
        """Yield the inputs' hints for rasters without a CRS. One that cannot be read is reported where it is used."""
        from ..algorithms.learners.modelfile import load_model

        for name in self._sources:
            table = None
            with suppress(InputError), quietly():
                table = self.table(name)
            if table is not None:
                yield crs_hint_from_points(table)
        model = self._algorithm.parameterDefinition("MODEL")
        if model is not None and model.type() == "file" and self.given("MODEL"):
            with suppress(InputError):
                yield from crs_hints_from_model(load_model(self.text("MODEL")).settings)

    def _cluster(self) -> AbstractContextManager[None]:
        if not (self.has("SCHEDULER") and self.text("SCHEDULER")):
            return nullcontext()
        from ..algorithms.runtime.cluster import connected

        rasters = (source.path for sources in self._rasters.values() for source in sources)
        return connected(self.text("SCHEDULER"), list(filter(os.path.isfile, rasters)))

    def _as(self, kind: str, name: str) -> Any:
        return getattr(self._algorithm, f"parameterAs{kind}")(self._parameters, name, self._context)

    def _take_source(self, name: str) -> None:
        source, value = self._as("Source", name), getattr(self._parameters[name], "source", None)
        plain = {name: value if isinstance(value, QgsProperty) else self._parameters[name]}
        layer = self._algorithm.parameterAsVectorLayer(plain, name, self._context)
        path = self._algorithm.parameterAsString(plain, name, self._context) if source is None else ""
        is_table = QgsProcessing.SourceType.TypeVector in self._algorithm.parameterDefinition(name).dataTypes()
        if source is None and not (is_table and os.path.isfile(path)):
            raise InputError(f"{self._algorithm.invalidSourceError(self._parameters, name)}. Check the path.")
        self._sources[name], self._shown[name] = source, Path(path).stem if source is None else source.sourceName()
        self._tables[name] = TableInput(source, layer, self._parameters[name], path)
        self._input_uris += [path] * (source is None)
        if layer is not None:
            self._shown[name] = layer_name(layer.name(), layer.source())
            decoded = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
            self._input_uris.append(layer.source() if layer.providerType() == "ogr" else decoded.get("path") or "")

    def _take_rasters(self, name: str) -> None:
        given = self._parameters[name]
        entries = list(given) if isinstance(given, (list, tuple)) else [given]
        self._rasters[name] = [source for entry in entries for source in self._raster_sources(name, entry)]
        self._shown[name] = ", ".join(source.label for source in self._rasters[name])

    def _raster_sources(self, name: str, entry: Any) -> list[RasterSource]:
        """Return the rasters that one entry of a parameter names.

        A file that is not in the project needs no layer. One that is may have a name or CRS set there.
        """
        if isinstance(entry, (str, Path)) and os.path.isfile(entry):
            layer = QgsProcessingUtils.mapLayerFromString(str(entry), self._context, False, _RASTER)
            return [RasterSource(os.path.abspath(entry)) if layer is None else raster_source(layer)]
        # QGIS would log the address, with its credentials, whenever GDAL misses a file beside it.
        if isinstance(entry, str) and _is_one_protected_raster(entry):
            layer = QgsProcessingUtils.mapLayerFromString(entry, self._context, False)
            return [RasterSource(entry) if layer is None else raster_source(layer)]
        layers = self._algorithm.parameterAsLayerList({name: entry}, name, self._context)
        if not layers and isinstance(entry, str) and ";" in entry:
            return [source for part in entry.split(";") if part for source in self._raster_sources(name, part)]
        # Processing passes over a layer that does not open, which would quietly change the model.
        if not layers or not all(layer.isValid() for layer in layers):
            raise InputError(f"The raster {entry} cannot be opened. Check the path and the file.")
        return [raster_source(layer) for layer in layers]


def _is_one_protected_raster(entry: str) -> bool:
    return entry.startswith(("/vsi", "PG:")) and ";/" not in entry and without_credentials(entry) != entry
