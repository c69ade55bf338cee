"""Where a run's outputs go. Files stay in scratch folders until the whole run has succeeded."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from qgis.core import (
    QgsFeatureSink,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProperty,
    QgsRasterLayer,
    QgsVectorFileWriter,
)

from ..algorithms.errors import InputError
from ..algorithms.mapping.legends import Legend
from ..algorithms.mapping.mapset import MapSet
from ..algorithms.rasters.geotiff import check_geotiff_name
from ..algorithms.redaction import without_credentials
from ..algorithms.runtime.gdal_errors import writing
from ..algorithms.runtime.monitor import Monitor, monitored
from ..algorithms.runtime.outputs import Outputs, Place, WriteError, check_folder
from ..algorithms.tables.database import DRIVERS, Database
from ..algorithms.tables.geopackage import insert_rows
from ..algorithms.text import check_path_encoding, unique_names
from .layer_groups import LayerGroups
from .loaded_layers import LoadedLayers
from .places import PROVIDER, default_table, is_database, place_of, split_destination
from .rows import Rows
from .styles import style_of, style_on_load


class Destinations:
    """The outputs of one run: where each is written, and how it is styled and loaded."""

    def __init__(
        self, algorithm: Any, parameters: dict[str, Any], context: Any, files: Outputs, loaded: LoadedLayers
    ) -> None:
        self._algorithm, self._parameters, self._context = algorithm, parameters, context
        self.files, self._loaded = files, loaded
        self._tables: dict[str, Place] = {}
        self.results: dict[str, Any] = {}
        self._scratch: dict[str, Path] = {}
        self._members: dict[str, list[str]] = {}
        self._for_databases: dict[str, Rows] = {}
        self._zoom_to = ""
        self._to_load: list[tuple[str, Any]] = []
        self._styles: dict[str, Callable[[Any], None]] = {}
        self._placings: dict[str, Callable[[Any], None]] = {}
        self._vector_styles: dict[str, Callable[[Any], None]] = {}
        for definition in algorithm.destinationParameterDefinitions():
            name, target = definition.name(), self._target(definition)
            if not target:
                continue
            self.results[name] = target
            if definition.type() == "rasterDestination":
                check_geotiff_name(target)
            if definition.type() == "sink":
                self._stage_sink(name, *split_destination(target))
            elif definition.type() == "folderDestination":
                check_folder(target)
            else:
                self._scratch[name] = files.stage(target)

    def wanted(self, name: str) -> bool:
        return name in self.results

    def file(self, name: str) -> Path:
        """Return the scratch path of a file output."""
        return self._scratch[name]

    def paths(self, *names: str) -> dict[str, Path]:
        """Return the scratch path of each of these outputs that is wanted, by its name in lower case."""
        return {name.lower(): self.file(name) for name in names if self.wanted(name)}

    def layer_file(self, stem: str) -> Path:
        """Return the scratch path of a GeoTIFF in the output FOLDER."""
        return self.file_in("FOLDER", f"{stem}.tif")

    def file_in(self, folder: str, name: str) -> Path:
        """Return the scratch path of a file in a folder output."""
        self._members.setdefault(folder, []).append(str(Path(self.results[folder]) / name))
        return self.files.stage(self._members[folder][-1])

    def files_in(self, folder: str) -> list[str]:
        """Return the final paths of a folder output's files, in the order they were asked for."""
        return self._members.get(folder, [])

    def style(self, path: str, style: Callable[[Any], None]) -> None:
        self._styles[path] = style

    def style_vector(self, name: str, style: Callable[[Any], None]) -> None:
        """Style a written table output when it is loaded."""
        if self.wanted(name):
            self._vector_styles[self.results[name]] = style

    def style_all(self, paths: Iterable[str], legend: Legend) -> None:
        self._styles.update(dict.fromkeys(paths, style_of(legend)))

    def write(self, name: str, *layout: Any, **options: Any) -> None:
        """Write a table output, if it is wanted. The other arguments are those of `Rows`."""
        if not self.wanted(name):
            return
        rows = Rows(*layout, **options)
        scratch = self._scratch.get(name)
        rows.fit_format(scratch.suffix.lower() if scratch else "")
        if scratch:
            with writing(scratch):
                self._fill(name, str(scratch), rows)
        elif self.results[name].startswith("memory:"):
            self.results[name] = self._fill(name, self.results[name], rows)
        else:
            self._for_databases[name] = rows
            return
        self.show(name)

    def write_to_databases(self) -> None:
        """Write the tables that go to database servers.

        These tables have no scratch copy, so they wait until the work has succeeded, and cannot be cancelled.
        """
        with monitored(Monitor()):
            for name, rows in self._for_databases.items():
                with writing(Path(self._algorithm.parameterDefinition(name).description())):
                    self.results[name] = self._fill(name, self.results[name], rows)
                # QGIS logs the results, so an address with a password is given as a layer.
                if without_credentials(address := self.results[name]) != address:
                    layer = QgsProcessingUtils.mapLayerFromString(address, self._context)
                    self.results[name] = layer.id() if layer else without_credentials(address)
                self.show(name)

    def show(self, name: str, legend: Legend | None = None, label: str = "") -> None:
        """Load a layer output when the run ends, if the caller asked for that."""
        value = self._parameters.get(name)
        if legend:
            self._styles[self.results[name]] = style_of(legend)
        if isinstance(value, QgsProcessingOutputLayerDefinition) and value.destinationProject:
            title = value.destinationName or label or self._algorithm.parameterDefinition(name).description()
            details = QgsProcessingContext.LayerDetails(title, value.destinationProject, name)
            details.forceName = bool(label or value.destinationName)
            self._to_load.append((self.results[name], details))

    def show_suitability(
        self, label: str, legend: Legend, over: Mapping[str, Legend], under: Mapping[str, Legend] | None = None
    ) -> None:
        """Load the suitability map and zoom to it, with the wanted outputs that lie `over` and `under` it."""
        self._zoom_to, first, legends = self.results["SUITABILITY"], len(self._to_load), {**over, **(under or {})}
        for name in filter(self.wanted, [*over, "SUITABILITY", *(under or ())]):
            self.show(name, legends.get(name, legend), legends[name].title if name in legends else label)
        for place, (_, details) in enumerate(self._to_load[first:]):
            details.layerSortKey = -place

    def show_rasters(self, name: str, paths: Iterable[str], group: str) -> None:
        """Load each raster into a group, which Processing does not do for a list of layers."""
        for path in paths:
            hint = QgsProcessingUtils.LayerHint.Raster
            details = QgsProcessingContext.LayerDetails(Path(path).stem, self._context.project(), name, hint)
            details.forceName = True
            details.groupName = group
            # QGIS puts the highest key on top.
            details.layerSortKey = -len(self._to_load)
            self._to_load.append((path, details))

    def style_layers(self, legends: Iterable[Legend]) -> list[str]:
        """Give each raster of the output FOLDER its legend, and return their paths."""
        self._styles.update(zip(self.files_in("FOLDER"), map(style_of, legends)))
        return self.files_in("FOLDER")

    def show_layers(self, group: str) -> dict[str, Any]:
        """Load the rasters of the output FOLDER into a group, and return them as the result LAYERS."""
        self.show_rasters("LAYERS", self.files_in("FOLDER"), group)
        return {"LAYERS": self.files_in("FOLDER")}

    def maps(self, folder: str) -> MapSet:
        return MapSet(lambda stem: self.file_in(folder, f"{stem}.tif"))

    def show_maps(self, folder: str, maps: MapSet, title: str = "") -> list[str]:
        """Style the maps and give their final paths. They load under `title` in a group for each kind, one showing."""
        paths = {
            kind: [str(Path(self.results[folder]) / file.path.name) for file in files.values()]
            for kind, files in maps.files.items()
        }
        groups = LayerGroups(title or self._algorithm.displayName())
        for kind in maps.kinds:
            self.style_all(paths[kind], maps.legends[kind])
            self.show_rasters("LAYERS", paths[kind], "")
            self._placings.update({path: groups.place_in(maps.legends[kind].title) for path in paths[kind]})
        return [path for of_kind in paths.values() for path in of_kind]

    def finish(self, context: Any) -> None:
        """Style and load the outputs. This runs on the main thread, after the files are in place."""
        saved: dict[Callable[[Any], None], bytes] = {}
        for path, style in self._styles.items():
            sidecar = Path(path).with_suffix(".qml")
            try:
                if _styles_another_layer(sidecar, Path(path)):
                    continue
                if style not in saved:
                    saved[style] = _style_file(path, style, sidecar)
                sidecar.write_bytes(saved[style])
            except OSError:
                # The map is whole without its style, but QGIS would trip over half of one.
                with suppress(OSError):
                    sidecar.unlink()
        paths = [
            *(self.results[name] for name in self._scratch),
            *self._styles,
            *(path for paths in self._members.values() for path in paths),
        ]
        places = {path: place for path in paths if (place := place_of(path))}
        styles = {places[path]: style for path, style in self._styles.items() if path in places}
        shown = self._loaded.show(set(places.values()), styles, context)
        for path, details in self._to_load:
            if places.get(path) in shown:
                continue
            context.addLayerToLoadOnCompletion(path, details)
            if style_of_layer := self._styles.get(path) or self._vector_styles.get(path):
                context.layerToLoadOnCompletionDetails(path).setPostProcessor(
                    style_on_load(style_of_layer, path == self._zoom_to, self._placings.get(path))
                )

    def _stage_sink(self, name: str, target: str, table: str) -> None:
        """Check a table output, and give it a scratch file if it goes to a file."""
        self.results[name] = target
        if PROVIDER.match(target):
            return
        check_path_encoding(target)
        path = Path(target).resolve()
        if not is_database(path):
            self._scratch[name] = self.files.stage(path)
        else:
            database = Database(path)
            shared = any(place.path == path for place in self._tables.values())
            if not table:
                self.files.check_no_input(path)
            self._tables[name] = Place(path, table or default_table(database))
            self._scratch[name] = self.files.stage_table(database, self._tables[name].table)
            # The bare file name will do only while the file has no other table.
            others = shared or {own.lower() for own in database.tables()} - {self._tables[name].table.lower()}
            for output, place in self._tables.items():
                if place.path == path and (table or others):
                    self.results[output] = f"{self.results[output].partition('|')[0]}|layername={place.table}"
        if path.exists():
            self._loaded.check_not_edited(self._tables.get(name, Place(path)))

    def _sink(self, name: str, target: str, rows: Rows) -> tuple[Any, str]:
        """Return a sink for the rows, and its layer's identifier."""
        layout, flag = (rows.fields, rows.geometry_type, rows.crs), QgsFeatureSink.SinkFlag.RegeneratePrimaryKey
        if name not in self._tables:
            definition = QgsProcessingOutputLayerDefinition(target)
            definition.createOptions = {"fileEncoding": "UTF-8"}
            return self._algorithm.parameterAsSink({name: definition}, name, self._context, *layout, flag)
        options = QgsVectorFileWriter.SaveVectorOptions()
        options.driverName, options.fileEncoding = DRIVERS[Path(target).suffix.lower()], "UTF-8"
        options.layerName = self._tables[name].table
        options.layerOptions = ["LAUNDER=NO"]
        if options.driverName == "GPKG":
            # An index and a count of rows would be updated for every row that is inserted.
            geometry = unique_names([*rows.fields.names(), "geom"])[-1]
            options.layerOptions = ["SPATIAL_INDEX=NO", f"GEOMETRY_NAME={geometry}"]
            options.datasourceOptions = ["ADD_GPKG_OGR_CONTENTS=NO"]
        if Path(target).exists():
            options.actionOnExistingFile = QgsVectorFileWriter.ActionOnExistingFile.CreateOrOverwriteLayer
        writer = QgsVectorFileWriter.create(target, *layout, self._context.transformContext(), options, flag)
        if writer.hasError():
            raise QgsProcessingException(writer.errorMessage())
        return writer, target

    def _fill(self, name: str, target: str, rows: Rows) -> str:
        """Write the rows, and return the new layer's identifier."""
        shown = Path(without_credentials(self.results[name]).partition("|")[0]).name
        try:
            sink, identifier = self._sink(name, target, rows)
        except QgsProcessingException as error:
            raise WriteError(shown, str(error).replace(target, shown)) from None
        if name in self._tables and Path(target).suffix.lower() == ".gpkg":
            # QGIS has only laid out the table.
            del sink
            insert_rows(Path(target), self._tables[name].table, rows.column_batches(), rows.corners())
            return identifier
        try:
            for batch in rows.batches():
                if not sink.addFeatures(batch, QgsFeatureSink.Flag.FastInsert):
                    refused = WriteError(shown, sink.lastError().replace(target, shown))
                    raise InputError(f"{refused} Or choose a GeoPackage.")
            sink.flushBuffer()
        finally:
            # This closes the file, without which Windows could not remove the scratch folder.
            del sink
        return identifier

    def _target(self, definition: Any) -> str:
        """Return the destination that the user gave, with its extension, or an empty string."""
        value = self._parameters.get(definition.name())
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._context.expressionContext())[0]
        target = str(value or definition.defaultValue() or "")
        if target == QgsProcessing.TEMPORARY_OUTPUT:
            return "memory:" if definition.type() == "sink" else definition.generateTemporaryDestination()
        if "|" in target and definition.type() == "sink":
            return target
        if "|layername=" in target.lower():
            raise InputError(f"“{definition.description()}” is not a table. Remove “|layername=” from {target}.")
        if target and not (Path(target).suffix or PROVIDER.match(target) or definition.type() == "folderDestination"):
            target += f".{definition.defaultFileExtension()}"
        return target


def _styles_another_layer(sidecar: Path, path: Path) -> bool:
    """Return whether the style file is the user's own, for a vector layer or another raster of the same stem."""
    if not sidecar.is_file():
        return False
    rasters = (path.with_suffix(suffix) for suffix in (".tif", ".tiff", ".asc", ".img", ".vrt", ".nc", ".grd", ".bil"))
    others = any(raster.exists() and not raster.samefile(path) for raster in rasters)
    return others or b"<renderer-v2" in sidecar.read_bytes()


def _style_file(path: str, style: Callable[[Any], None], sidecar: Path) -> bytes:
    layer = QgsRasterLayer(path, "", "gdal", QgsRasterLayer.LayerOptions(loadDefaultStyle=False))
    style(layer)
    layer.saveNamedStyle(str(sidecar))
    content = sidecar.read_bytes()
    if not content.rstrip().endswith(b"</qgis>"):
        raise OSError("the style was cut short")
    return content
