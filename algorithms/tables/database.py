"""Tables written into an existing GeoPackage or SQLite file, whose other layers stay."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr

from ..errors import InputError
from ..runtime.gdal_errors import gdal_errors, load_layers, writing

DRIVERS = {".gpkg": "GPKG", ".sqlite": "SQLite"}
_REMEDY = "Close it where it is in use, or choose another file."
# GDAL lists a GeoPackage's tables in the order of their rows here.
_REGISTERS = ("gpkg_contents", "gpkg_geometry_columns")


@dataclass(frozen=True)
class Database:
    """A file of tables. It is changed in place, in one transaction, since others may have its other tables open."""

    path: Path

    def exists(self) -> bool:
        """Return whether the file is there and is an SQLite database."""
        if not self.path.is_file():
            return False
        driver = gdal.IdentifyDriver(str(self.path))
        return driver is not None and driver.ShortName in DRIVERS.values()

    def tables(self) -> list[str]:
        """Return the names of the vector layers and plain tables, in GDAL's order."""
        if not self.exists():
            return []
        # A file that holds only rasters does not open as a vector file.
        with self._errors():
            return _layer_names(self._open(gdal.OF_RASTER))

    def first_with_rows(self) -> str:
        """Return the table that Redstart's own reader takes from the file, or nothing."""
        with self._errors():
            file = self._open(gdal.OF_RASTER)
            return next((name for name in _layer_names(file) if file.GetLayerByName(name).GetFeatureCount()), "")

    def tables_behind(self, table: str) -> set[str]:
        """Return the table's name and, if it is a view, every word of its definition, all in lower case."""
        with self._errors():
            views = _rows(self._open(gdal.OF_RASTER), "SELECT name, sql FROM sqlite_master WHERE type = 'view'")
        definitions, found, pending = {name.lower(): sql.lower() for name, sql in views}, set(), [table.lower()]
        while pending:
            found.add(name := pending.pop())
            sql = definitions.pop(name, "")
            pending += [*re.findall(r"\w+", sql), *re.findall(r'"([^"]+)"', sql)]
        return found

    def check(self, table: str) -> None:
        """Fail now if the table could not be written later."""
        if table.lower().startswith(("gpkg", "sqlite_")):
            raise InputError(f"A table cannot be named “{table}”, which the file format reserves. Choose another name.")
        if not self.exists():
            return
        with self._errors():
            file = self._open(gdal.OF_UPDATE)
            try:
                with writing(self.path):
                    # The comments keep GDAL from taking these for a transaction of its own, which locks nothing.
                    file.ExecuteSQL("/* trial */ BEGIN EXCLUSIVE")
                    file.ExecuteSQL("/* trial */ ROLLBACK")
            except InputError:
                raise InputError(f"{self.path} is locked by another program or by edits in QGIS. {_REMEDY}") from None
            taken = {name.lower() for (name,) in _rows(file, "SELECT name FROM sqlite_master")}
            layers = {name.lower() for name in _layer_names(file)}
            del file
        if table.lower() in taken - layers:
            raise InputError(f"“{table}” in {self.path} is a raster or belongs to another layer. Choose another name.")

    @contextmanager
    def receiving(self, new: Path) -> Iterator[Callable[[], None]]:
        """Copy in the tables of `new`, and yield the function that commits them. Without that call, nothing changes."""
        with self._errors():
            file = self._open(gdal.OF_UPDATE)
            file.StartTransaction()

        committed = False

        def commit() -> None:
            nonlocal committed
            with writing(self.path):
                file.CommitTransaction()
            committed = True

        try:
            with writing(self.path):
                _copy_tables(new, file)
            yield commit
        finally:
            if not committed:
                with suppress(InputError), self._errors():
                    file.RollbackTransaction()
            file = None

    def _open(self, flags: int) -> Any:
        return gdal.OpenEx(str(self.path), gdal.OF_VECTOR | gdal.OF_VERBOSE_ERROR | flags, list(DRIVERS.values()))

    def _errors(self) -> AbstractContextManager[None]:
        return gdal_errors(f"{self.path} cannot be changed", _REMEDY)


def _copy_tables(new: Path, file: Any) -> None:
    source = gdal.OpenEx(str(new), gdal.OF_VECTOR)
    registers = _REGISTERS if file.GetDriver().ShortName == "GPKG" else ()
    for layer in load_layers(source):
        name, existing = layer.GetName(), [name.lower() for name in _layer_names(file)]
        its_row = "WHERE lower(table_name) = lower('{}')".format(name.replace("'", "''"))
        places = {}
        if name.lower() in existing:
            places = {part: _rows(file, f"SELECT rowid + 0 FROM {part} {its_row}") for part in registers}  # nosec B608
            file.DeleteLayer(existing.index(name.lower()))
        options = [f"FID={layer.GetFIDColumn()}", *([] if registers else ["LAUNDER=NO"])]
        if layer.GetGeometryColumn():
            options.append(f"GEOMETRY_NAME={layer.GetGeometryColumn()}")
        copy = file.CreateLayer(name, layer.GetSpatialRef(), layer.GetGeomType(), options)
        copy.CreateFields(layer.schema)
        definition = copy.GetLayerDefn()
        for feature in layer:
            row = ogr.Feature(definition)
            row.SetFrom(feature)
            row.SetFID(feature.GetFID())
            if copy.CreateFeature(row):
                return
        copy.SyncToDisk()
        # A project that names only the file shows its first table, so a replaced table keeps its place.
        for part, rows in places.items():
            for (place,) in rows:
                file.ExecuteSQL(f"UPDATE {part} SET rowid = {int(place)} {its_row}")  # nosec B608


def _layer_names(file: Any) -> list[str]:
    return [layer.GetName() for layer in load_layers(file)]


def _rows(file: Any, query: str) -> list[list[Any]]:
    result = file.ExecuteSQL(query)
    try:
        return [[row.GetField(at) for at in range(row.GetFieldCount())] for row in result]
    finally:
        file.ReleaseResultSet(result)
