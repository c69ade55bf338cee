"""Which file, and which table of it, a layer or a destination names."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from osgeo import gdal
from qgis.core import QgsDataSourceUri, QgsProviderRegistry

from ..algorithms.errors import InputError
from ..algorithms.rasters.source_files import source_files
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.runtime.outputs import Place
from ..algorithms.runtime.sidecars import sidecars
from ..algorithms.tables.database import DRIVERS, Database

# "memory:", "ogr:…" or "postgres:…", but not a Windows drive.
PROVIDER = re.compile(r"\w{2,}:")


def is_database(path: str | Path) -> bool:
    return Path(path).suffix.lower() in DRIVERS


def split_destination(target: str) -> tuple[str, str]:
    """Return the file and the table, if any, of `x.gpkg|layername=a` or `ogr:dbname='x.gpkg' table="a"`."""
    if target.startswith("ogr:"):
        uri = QgsDataSourceUri(target[4:])
        if is_database(uri.database()):
            return uri.database(), uri.table()
        if not uri.database():
            return split_destination(target[4:])
    if PROVIDER.match(target) or "|" not in target:
        return target, ""
    path, options = target.split("|", 1)
    key, _, table = options.partition("|")[0].partition("=")
    if key.lower() != "layername" or not table:
        raise InputError(f"The output {target} names no table. Write it as {path}|layername=NAME.")
    if is_database(path):
        return path, table
    if table != Path(path).stem:
        raise InputError(f"A table named “{table}” cannot be added to {Path(path).name}. Choose a GeoPackage.")
    return path, ""


def default_table(database: Database) -> str:
    """Return the table that a bare file name stands for: the file's stem, as an earlier run may have spelled it."""
    stem, tables = database.path.stem, database.tables()
    plain = re.sub(r"(?ia)^(?=gpkg|sqlite)|\W", "_", stem)
    return plain if stem.lower().startswith(("gpkg", "sqlite")) or (plain in tables and stem not in tables) else stem


def place_of(source: str, provider: str = "ogr") -> Place | None:
    """Return where a layer reads from, or None if that is no file."""
    parts = QgsProviderRegistry.instance().decodeUri(provider, source)
    if not os.path.isfile(parts.get("path") or ""):
        return None
    path, table = Path(parts["path"]).resolve(), parts.get("layerName") or ""
    if provider != "ogr" or not is_database(path):
        return Place(path)
    if not table:
        number = parts.get("layerId") or 0
        table = "".join(Database(path).tables()[number : number + 1])
    return Place(path, table)


def input_places(uris: Sequence[str], rasters: Mapping[str, Sequence[RasterSource]]) -> Iterator[Place]:
    """Yield every file and table that the inputs read, such as the members of a virtual layer."""
    for source in (source for sources in rasters.values() for source in sources):
        yield from (Place(Path(file)) for file, _ in source_files(source.path))
    for uri in uris:
        if (place := place_of(uri)) is None:
            continue
        tables, database = {""}, Database(place.path)
        if place.table:
            tables = database.tables_behind(place.table)
            tables |= set() if "|" in uri else database.tables_behind(database.first_with_rows())
        yield from (Place(place.path, table) for table in tables)
        yield from map(Place, sidecars(place.path))
        if place.path.suffix.lower() == ".vrt":
            for file, _ in source_files(str(place.path), gdal.OF_VECTOR):
                yield from (Place(Path(file), table) for table in ("", *Database(Path(file)).tables()))
