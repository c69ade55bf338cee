"""Records cleaned by every rule, each species apart."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geodesy import WGS84
from ..rasters.stack import RasterStack
from ..records import cleaning, occurrences
from ..records.fields import identify_fields
from ..records.locating import locate, sample_points
from ..records.species import species_rows
from ..runtime.monitor import note, warn
from ..tables.table import Table
from ..text import count


def clean_records(
    table: Table,
    rules: cleaning.CleaningRules,
    duplicates: bool,
    outlier_km: float,
    stack: RasterStack | None,
    move_km: float,
) -> tuple[Table, np.ndarray, np.ndarray]:
    """Return the table with coastal points moved, each record's reason for rejection or "", and its move in km."""
    table.require_positions()
    if rules.last_year and rules.first_year > rules.last_year:
        raise InputError(f"The first year, {rules.first_year}, is after the last, {rules.last_year}. Swap them.")
    table = identify_fields(table)
    if stack is not None:
        table, values = sample_points(table, stack)
    elif not table.crs:
        if not table.looks_like_degrees():
            raise InputError(
                "The points have no CRS, and their coordinates are not degrees. Set the layer's CRS."
                + table.mixed_units()
            )
        table = replace(table, crs=WGS84)
    found = {occurrences.NO_POSITION: ~table.placed, **cleaning.find_faults(table, rules)}
    found[occurrences.NO_RESULT] = table.without_result
    reason = np.select(list(found.values()), list(found), "").astype(object)
    column = table.fields.species
    species = np.zeros(len(table), int)
    for number, rows in enumerate(species_rows(table.frame, column).values() if column else (), 1):
        species[rows] = number
    # An absence is neither a duplicate of a presence nor its neighbour.
    species = 2 * species + table.absent
    for group in pd.Series(np.arange(len(table)))[reason == ""].groupby(species[reason == ""]).groups.values():
        rows = np.asarray(group)
        if outlier_km:
            reason[rows[cleaning.find_outliers(table.take(rows), outlier_km)]] = cleaning.OUTLIER
        if duplicates:
            repeats = pd.DataFrame({"x": table.x[rows], "y": table.y[rows]}).duplicated().to_numpy()
            reason[rows[repeats & (reason[rows] == "")]] = cleaning.DUPLICATE
    moves = np.full(len(table), np.nan)
    if stack is not None:
        stranded = np.isnan(values).any(axis=0) & (reason == "")
        located = locate(table, stack.grid)
        on_rasters = stack.window.holds(*located.cells)
        table, moves = cleaning.move_ashore(located, stack, stranded, move_km or occurrences.default_move_km(stack))
        lost = stranded & np.isnan(moves)
        reason[lost] = np.where(on_rasters[lost], occurrences.ON_NODATA, occurrences.OFF_RASTERS)
    rejected = ", ".join(f"{n:,} {why}" for why, n in pd.Series(reason[reason != ""]).value_counts().items())
    note(f"Kept {(reason == '').sum():,} of {count(len(table), 'record')}; moved {np.isfinite(moves).sum():,} ashore.")
    note(f"Rejected: {rejected or 'none'}.")
    if (reason != "").all():
        warn(f"No record is left ({rejected}). Check the rules and the rasters.")
    return table, reason, moves
