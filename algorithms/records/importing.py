"""A file of records as a clean point layer."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geodesy import WGS84, could_be_degrees, is_geographic
from ..runtime.monitor import note, warn
from ..tables.columns import find_column
from ..tables.reading import read_table, warn_of_rows
from ..tables.table import Fields, Table
from ..text import count, unique_names
from .fields import UnclearFields, identify_fields
from .roles import RESPONSE_FIELD


def import_occurrences(path: str | Path, fields: Fields | None = None, crs: str = "") -> Table:
    """Read records with all their columns. Rows that are left out are counted in a warning.

    A survey keeps its absences, and a download's few stray ones are left out. A presence or species field that
    `fields` names is repeated under its usual name, so that later steps need not be told again.
    """
    path, fields = Path(path), fields or Fields()
    table = read_table(path, fields, crs)
    table = replace(table, crs=table.crs or WGS84)
    if not table.placed.any():
        raise InputError(f"{path.name} has no row with coordinates. Choose a file that holds records.")
    if degrees := is_geographic(table.crs):
        _check_degrees(table, path)
    try:
        table = identify_fields(table)
    except UnclearFields as doubt:
        # Every row and column is kept, so the question can wait for the step that needs the answer.
        warn(str(doubt))
    reasons = {
        "without coordinates": ~table.placed,
        "with impossible coordinates": ~could_be_degrees(table.x, table.y) & degrees,
        "marked as absent": table.absent & table.stray_absences,
        f"without a result in “{table.fields.presence}”": table.without_result,
    }
    dropped = np.zeros(len(table), bool)
    for reason, applies in reasons.items():
        if (applies & ~dropped).any():
            warn_of_rows(table.frame.index[applies & ~dropped], reason)
        dropped |= applies
    if dropped.all():
        raise InputError(f"{path.name} holds no presence with coordinates. Choose a file that does.")
    table = table.take(np.flatnonzero(~dropped)) if dropped.any() else table
    note(f"Read {count(len(table), 'record')}.")
    return replace(table, frame=_columns(table, fields), fields=Fields(), presence=None, stray_absences=False)


def _columns(table: Table, chosen: Fields) -> pd.DataFrame:
    """Return the table's columns, with the chosen roles under their usual names."""
    columns, found = dict(table.frame.items()), table.fields
    index = table.frame.index
    added = {}
    if chosen.presence and table.presence is not None:
        added[RESPONSE_FIELD] = pd.Series(table.presence, index).astype("Int64")
    if chosen.species and found.species in columns:
        added["species"] = columns[found.species]
    for name, column in added.items():
        earlier = find_column(columns, name)
        if earlier is not None and earlier not in (found.presence, found.species):
            columns[unique_names([*columns, f"{earlier}_old"])[-1]] = columns[earlier]
        columns[earlier or name] = column
    return pd.DataFrame(columns, copy=False).set_axis(range(len(table)))


def _check_degrees(table: Table, path: Path) -> None:
    x, y = table.x[table.placed], table.y[table.placed]
    if not table.looks_like_degrees():
        row = np.flatnonzero(~could_be_degrees(x, y))[0]
        raise InputError(
            f"The coordinates in {path.name} are not degrees (x = {x[row]:.10g}, y = {y[row]:.10g}). "
            f"If they are projected, such as UTM, give their CRS.{table.mixed_units()}"
        )
    impossible, if_swapped = (~could_be_degrees(x, y)).sum(), (~could_be_degrees(y, x)).sum()
    if impossible > max(if_swapped, len(x) / 10, 1):
        raise InputError(
            f"{impossible:,} of the {len(x):,} latitudes in {path.name} are beyond 90°, but would be fine as "
            "longitudes. The columns look swapped: name the X and Y columns the other way round."
        )
