"""Points written straight into a GeoPackage, several times faster than one feature at a time."""

from __future__ import annotations

import re
import sqlite3
import struct
from contextlib import closing
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal, ogr

from ..errors import InputError
from ..geodesy import spatial_reference
from ..runtime.gdal_errors import gdal_errors
from ..runtime.monitor import advance
from .table import Table

_BATCH = 20_000
_KINDS = {"f": ogr.OFTReal, "i": ogr.OFTInteger64, "b": ogr.OFTInteger64}


def plain_table_name(name: str) -> str:
    """Return the name in ASCII letters, digits and underscores. GDAL indexes only a table so named."""
    return re.sub(r"(?ia)^(?=gpkg|sqlite)|\W", "_", name)


def write_points(path: Path, table: Table, name: str = "") -> None:
    """GDAL lays out the file and builds its index. Only the rows go in through SQLite."""
    name = plain_table_name(name or path.stem)
    frame, remedy = table.frame, "Check the free disk space."
    taken = {column.lower() for column in frame.columns}
    fid, geometry = (
        next(n for n in (word + "_" * k for k in range(len(taken) + 1)) if n not in taken) for word in ("fid", "geom")
    )
    with gdal_errors(f"{path.name} cannot be written", remedy):
        file = ogr.GetDriverByName("GPKG").CreateDataSource(str(path), ["ADD_GPKG_OGR_CONTENTS=NO"])
        options = ["SPATIAL_INDEX=NO", f"FID={fid}", f"GEOMETRY_NAME={geometry}"]
        layer = file.CreateLayer(name, spatial_reference(table.crs), ogr.wkbPoint, options)
        for column, values in frame.items():
            layer.CreateField(ogr.FieldDefn(column, _KINDS.get(values.dtype.kind, ogr.OFTString)))
        layer.SyncToDisk()
        del layer, file
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            (crs,) = database.execute("SELECT srs_id FROM gpkg_contents").fetchone()
            point = struct.Struct("<2sBBiBIdd")
            marks = ", ?" * (1 + frame.shape[1])
            insert = f'INSERT INTO "{name}" VALUES (NULL{marks})'  # nosec B608
            for start in range(0, len(table), _BATCH):
                advance(start / len(table))
                part = slice(start, start + _BATCH)
                shapes = [
                    point.pack(b"GP", 0, 1, crs, 1, 1, x, y)
                    for x, y in zip(table.x[part].tolist(), table.y[part].tolist())
                ]
                database.executemany(insert, zip(shapes, *(_cells(column) for _, column in frame.iloc[part].items())))
            bounds = map(float, (table.x.min(), table.y.min(), table.x.max(), table.y.max()))
            database.execute("UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ?", list(bounds))
    except sqlite3.Error as error:
        raise InputError(f"{path.name} cannot be written ({error}). {remedy}") from error
    with gdal_errors(f"{path.name} cannot be indexed", remedy):
        file = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
        file.ReleaseResultSet(file.ExecuteSQL(f"SELECT CreateSpatialIndex('{name}', '{geometry}')"))
        del file


def _cells(column: pd.Series) -> list[object]:
    """SQLite stores NaN as NULL, and Python passes it several times faster than None."""
    return (column if column.dtype in (object, float) else column.to_numpy(object, na_value=np.nan)).tolist()
