"""Rows written into a GeoPackage through SQLite, which is several times faster than one feature at a time."""

from __future__ import annotations

import sqlite3
import struct
from collections.abc import Iterable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from osgeo import gdal

from ..runtime.gdal_errors import load_layers, writing
from ..runtime.outputs import WriteError


def point_wkb(x: np.ndarray, y: np.ndarray) -> list[bytes]:
    """Return each point as well-known binary, or as empty bytes if it has no position."""
    points = np.ones(len(x), [("byte_order", "u1"), ("type", "<u4"), ("x", "<f8"), ("y", "<f8")])
    points["x"], points["y"] = x, y
    return np.where(np.isfinite(x + y), points.view("V21").astype(object), b"").tolist()


def insert_rows(
    path: Path, table: str, batches: Iterable[tuple[Sequence[bytes], list[Sequence[Any]]]], corners: np.ndarray
) -> None:
    """Fill an empty table that has no spatial index yet, and then index it.

    A batch holds its rows' geometries as well-known binary, and the cells of each column but the primary key.
    `corners` is (x, y) × points, whose bounds are the table's extent.
    """
    quoted = table.replace('"', '""')
    try:
        with closing(sqlite3.connect(path)) as database, database:
            database.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF")
            query = "SELECT column_name, srs_id FROM gpkg_geometry_columns WHERE table_name = ?"
            geometry, crs = database.execute(query, [table]).fetchone() or ("", 0)
            header = bytearray(struct.pack("<2sBBi", b"GP", 0, 1, crs))
            for shapes, columns in batches:
                if geometry:
                    columns = [[header + shape if shape else None for shape in shapes], *columns]
                insert = f'INSERT INTO "{quoted}" VALUES (?{", ?" * len(columns)})'  # nosec B608
                # SQLite stores NaN as NULL, for which it numbers the row, and Python passes NaN faster than None.
                database.executemany(insert, zip([np.nan] * len(shapes), *columns))
            if geometry and (corners := corners[:, np.isfinite(corners).all(axis=0)]).size:
                update = "UPDATE gpkg_contents SET min_x = ?, min_y = ?, max_x = ?, max_y = ? WHERE table_name = ?"
                database.execute(update, [*corners.min(axis=1).tolist(), *corners.max(axis=1).tolist(), table])
    except sqlite3.Error as error:
        raise WriteError(path.name, error) from error
    if geometry:
        name = table.replace("'", "''")
        with writing(path):
            file = gdal.OpenEx(str(path), gdal.OF_VECTOR | gdal.OF_UPDATE)
            load_layers(file)
            file.ReleaseResultSet(file.ExecuteSQL(f"SELECT CreateSpatialIndex('{name}', '{geometry}')"))
            del file
