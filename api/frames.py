"""Points in any form as the science's tables, and tables as data frames.

A frame that Redstart returns keeps in its `attrs` what a layer keeps elsewhere: its CRS, its coordinate columns, and
which columns are predictors.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms.background.areas import Polygons
from ..algorithms.errors import InputError
from ..algorithms.geodesy import crs_from_text, is_geographic
from ..algorithms.records.roles import ROLES_FIELD, Roles
from ..algorithms.runtime.monitor import note, quietly
from ..algorithms.tables.reading import read_table, with_fields
from ..algorithms.tables.table import Fields, Table
from ..algorithms.text import listing, unique_names
from .checks import as_path, describe, is_path
from .layers import has_shapes, points_of, polygons_of

# A data frame, a path, an array of x and y, a QGIS layer or a GeoDataFrame.
Points = Any

_CRS, _COORDINATES = "crs", "coordinates"


def as_crs(crs: object) -> str:
    """Return the WKT of a CRS that is given as text or as an EPSG number. Without one, it is empty."""
    return crs_from_text(f"EPSG:{crs}" if isinstance(crs, (int, np.integer)) else str(crs)) if crs else ""


def existing_file(path: object, kind: str) -> str:
    """Return the path of a file of this kind, which must exist."""
    if not Path(found := as_path(path, kind)).is_file():
        raise InputError(f"There is no file of {kind} at {found}. Check the path.")
    return found


def as_table(points: Points, crs: object = "", fields: Fields | None = None, need_positions: bool = True) -> Table:
    """Return points as a table. A `crs` and `fields` that are given come before those that the points have."""
    wkt, fields = as_crs(crs), fields or Fields()
    if isinstance(points, Table):
        return points
    if is_path(points):
        table = read_table(existing_file(points, "records"), fields, wkt, need_positions=need_positions)
    elif has_shapes(points):
        table = points_of(points)
        table = with_fields(replace(table, crs=wkt or table.crs), fields)
    else:
        frame = points if isinstance(points, pd.DataFrame) else _coordinates(points)
        known = frame.attrs.get(_COORDINATES, ())
        if not (fields.x or fields.y) and known and all(name in frame for name in known):
            fields = replace(fields, x=known[0], y=known[1])
        if known in ((), [fields.x, fields.y]) or not (fields.x or fields.y):
            wkt = wkt or as_crs(frame.attrs.get(_CRS))
        table = Table.from_columns(_with_plain_headers(frame), wkt, fields)
    frame = table.frame.reset_index(drop=True)
    if isinstance(points, pd.DataFrame) and ROLES_FIELD in points.attrs and ROLES_FIELD not in frame:
        frame[ROLES_FIELD] = points.attrs[ROLES_FIELD]
    return replace(table, frame=frame)


def as_polygons(area: Any, with_gaps: bool = False) -> Polygons:
    """Return the polygons of a file, a layer or a GeoDataFrame, by default without those marked as gaps."""
    if isinstance(area, Polygons):
        return area
    if not (is_path(area) or has_shapes(area)):
        raise InputError(f"A study area must be a file or a layer of polygons, but it is {describe(area)}.")
    polygons = polygons_of(existing_file(area, "polygons") if is_path(area) else area)
    return polygons if with_gaps else polygons.split_gaps()[0]


def as_frame(table: Table, roles: Roles | None = None) -> pd.DataFrame:
    """Return a table's rows with their positions as columns. The `roles` are added to those that it has."""
    roles = Roles.of(table.frame).joined(roles or Roles())
    frame = table.frame.drop(columns=ROLES_FIELD, errors="ignore")
    attrs: dict[str, Any] = {ROLES_FIELD: roles.text()} if roles != Roles() else {}
    if table.placed.any():
        x, y = _coordinate_names(table)
        frame = frame.assign(**{x: table.x, y: table.y})
        attrs.update({_COORDINATES: [x, y], _CRS: table.crs})
    frame.attrs = attrs
    return frame


def with_columns(table: Table, columns: pd.DataFrame) -> Table:
    """Return the table with more columns. An earlier one of the same name stays, with “_old” after its name."""
    frame, new = table.frame, {name.casefold() for name in columns}
    for name in [name for name in frame if name.casefold() in new]:
        other = unique_names([*frame, *columns, f"{name}_old"])[-1]
        note(f"The input's column “{name}” is kept as “{other}”.")
        frame = frame.rename(columns={name: other})
    return replace(table, frame=frame.join(columns))


def index_of(samples: Points, rows: int) -> pd.Index:
    """Return the labels of a table's rows."""
    return samples.index if isinstance(samples, pd.DataFrame) and len(samples) == rows else pd.RangeIndex(rows)


def with_index_of(points: Points, frame: pd.DataFrame) -> pd.DataFrame:
    """Give a frame that has a row for each of the points the index that those had."""
    frame.index = index_of(points, len(frame))
    return frame


def as_categories(frame: pd.DataFrame, names: Iterable[str]) -> pd.DataFrame:
    """Return the frame with these columns of class codes as categories, which are integers if they can be."""
    frame = frame.copy()
    for name in names:
        codes = pd.Categorical(frame[name].astype(float))
        whole = (codes.categories % 1 == 0).all()
        frame[name] = codes.rename_categories(codes.categories.astype(np.int64)) if whole else codes
    return frame


def is_array(points: Points) -> bool:
    return not (is_path(points) or has_shapes(points) or isinstance(points, pd.DataFrame))


def _coordinates(points: Any) -> pd.DataFrame:
    try:
        values = np.asarray(points, float)
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 2 or values.shape[1] != 2:
        seen = f"an array of the shape {values.shape}" if values.ndim and values.size else describe(points)
        raise InputError(
            "Points must be a data frame, the path of a file, a layer, or an array with a row of x and y for each "
            f"point, but these are {seen}."
        )
    return pd.DataFrame(values, columns=["x", "y"])


def _with_plain_headers(frame: pd.DataFrame) -> pd.DataFrame:
    frame = frame.set_axis(list(map(str, frame.columns)), axis=1).reset_index(drop=True)
    if frame.columns.has_duplicates:
        repeated = frame.columns[frame.columns.duplicated()].unique()
        raise InputError(f"The table has several columns named {listing(repeated, quote=True)}. Keep one of each.")
    return frame


def _coordinate_names(table: Table) -> list[str]:
    """Return the columns that hold the positions already, or else names for new ones."""
    x, y = table.fields.x, table.fields.y
    if not x:
        with quietly():
            listed = Table.from_columns(table.frame, table.crs)
        if (
            np.isclose([listed.x, listed.y], [table.x, table.y], 1e-6, 1e-4)[:, listed.placed].sum()
            > listed.placed.sum()
        ):
            x, y = listed.fields.x, listed.fields.y
    if x != y:
        return [x, y]
    usual = ["longitude", "latitude"] if table.crs and is_geographic(table.crs) else ["x", "y"]
    return unique_names([*table.frame, *usual])[-2:]
