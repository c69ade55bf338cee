"""The one reader of files of records, sites and samples."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geodesy import could_be_degrees, is_geographic
from ..runtime.monitor import checkpoint, warn
from ..text import count, listing
from .archives import read_cells
from .columns import as_numbers
from .delimited import NoHeader
from .positions import position_fields, read_positions
from .table import Fields, Table
from .vectors import VECTORS, read_points

_EMPTY = np.array(np.nan, object)
_TOTALS = ("total", "totals", "sum", "mean", "average")


def read_table(
    path: str | Path, fields: Fields | None = None, crs: str = "", sheet: str = "", need_positions: bool = True
) -> Table:
    """Read every row of a text table, a workbook, an archive or a vector file. The frame's index is the line number.

    `fields` names the columns that the user chose. Columns are numbers where all their cells are. Unless
    `need_positions`, a table without coordinate columns is read too.
    """
    path, fields = Path(path), fields or Fields()
    if path.suffix.lower() in VECTORS:
        points = read_points(path)
        return with_fields(replace(points, crs=crs or points.crs), fields)
    frame = table_cells(path, fields, sheet, need_positions)
    totals = frame.iloc[:, 0].isin([case(word) for word in _TOTALS for case in (str.lower, str.title, str.upper)])
    if totals.any():
        warn_of_rows(frame.index[totals], "of totals")
        frame = frame[~totals]
    found = read_positions(frame, fields.x, fields.y, is_geographic(crs) if crs else None)
    if found.unreadable.any() and need_positions:
        if not np.isfinite(found.x + found.y).any():
            first = frame.loc[found.unreadable, [found.x_field, found.y_field]].iloc[0]
            raise InputError(
                f"The coordinates in {path.name} cannot be read: line {first.name} has "
                f"{listing(first, quote=True)}. Write them as -7.524 or 7°31′26″W, each under its own header."
            )
        lines = frame.index[found.unreadable]
        warn(f"Found {count(len(lines), 'row')} with coordinates that are not numbers (line {listing(lines, 10)}).")
    # In a table of samples, “y” may be a response of yes and no.
    numeric = found.x_field != found.y_field and (need_positions or not found.unreadable.any())
    read = {found.x_field: found.x, found.y_field: found.y} if numeric else {}
    typed = {name: pd.Series(read[name]) if name in read else _infer_type(frame[name]) for name in frame}
    frame = pd.DataFrame(typed, copy=False).set_axis(frame.index)
    return Table(frame, found.x, found.y, crs, replace(fields, x=found.x_field, y=found.y_field))


def table_cells(path: Path, fields: Fields, sheet: str, need_positions: bool) -> pd.DataFrame:
    """Return the cells under the header with the coordinate columns, as text."""
    try:
        return read_cells(path, lambda header: bool(position_fields(header, fields.x, fields.y)), sheet)
    except NoHeader as first_line:
        if need_positions:
            wanted = f"“{fields.x}” and “{fields.y}”" if fields.x else "for longitude and latitude (or X and Y)"
            raise NoHeader(
                f"{path.name} has no header with columns {wanted}. Its first line is “{first_line}”. "
                "Name the X and Y columns (X_FIELD and Y_FIELD) as they are written there, or add a header."
            ) from None
    return read_cells(path, None, sheet)


def with_fields(table: Table, fields: Fields) -> Table:
    """Return a table of points with the user's choice of fields. Named coordinate columns take the points' place."""
    if not fields.x and not fields.y:
        return replace(table, fields=fields)
    placed = Table.from_columns(table.frame, "", fields)
    degrees = could_be_degrees(placed.x, placed.y).sum() > placed.placed.sum() / 2
    return replace(placed, crs=table.crs if table.crs and is_geographic(table.crs) == degrees else "")


def warn_of_rows(lines: pd.Index, reason: str) -> None:
    warn(f"Left out {count(len(lines), 'row')} {reason} (line {listing(lines, 10)}).")


def _infer_type(column: pd.Series) -> pd.Series:
    """Return numbers where the whole column is numbers. Codes with leading zeros and long ids stay text."""
    checkpoint()
    cells = column.to_numpy()
    if not _plain_numbers(pd.Series(pd.unique(cells[:200]), name=column.name, dtype=object), needed=False):
        return pd.Series(np.where(cells == "", _EMPTY, cells), dtype=object, copy=False)
    codes, distinct = pd.factorize(cells)
    column = pd.Series(distinct, name=column.name, dtype=object)
    if not _plain_numbers(column):
        return pd.Series(np.where(distinct == "", _EMPTY, distinct)[codes], dtype=object, copy=False)
    values = as_numbers(column)[0]
    whole = not re.search("[.,eE]", "".join(distinct[np.isfinite(values)]))
    return pd.Series(values[codes]).astype("Int64" if whole else float)


def _plain_numbers(cells: pd.Series, needed: bool = True) -> bool:
    """Return whether all are numbers or missing, and, if `needed`, at least one is a number."""
    try:
        values, unreadable = as_numbers(cells)
    except InputError:
        return not needed
    codes = re.search(r"(?m)^[-+]?0\d|^[-+]?\d{16}|_", "\n".join(cells))
    return not (unreadable.any() or codes) and (not needed or bool(np.isfinite(values).any()))
