"""Records meet rasters: which can be used, and what became of the others."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84, is_geographic, transform
from ..rasters.grid import Grid, cell_keys
from ..rasters.stack import RasterStack
from ..runtime.monitor import note, warn
from ..tables.table import Table
from ..text import count, listing
from .cleaning import CleaningRules, find_faults, move_ashore
from .fields import identify_fields
from .species import choose_species

USED = "used"
SAME_CELL = "in the same cell as another record"
USED_AS_ABSENCE = "used as an absence"
THINNED = "too close to another record"
OTHER_SPECIES = "of another species"
ABSENT = "marked as absent"
NO_RESULT = "without a survey result"
NO_POSITION = "without coordinates"
OFF_RASTERS = "outside the rasters"
ON_NODATA = "on a cell without data"
OFF_AREA = "outside the study area"


@dataclass(frozen=True)
class Occurrences:
    """Every input record with its fate. `values` is predictors × records."""

    table: Table
    species: str
    fate: np.ndarray
    values: np.ndarray

    @property
    def used(self) -> np.ndarray:
        """Positions of the used records, in an order that does not depend on the input's."""
        rows = np.flatnonzero(self.fate == USED)
        return rows[np.lexsort((self.table.y[rows], self.table.x[rows]))]

    def counts(self) -> dict[str, int]:
        totals = pd.Series(self.fate).value_counts()
        return {fate: int(totals[fate]) for fate in sorted(totals.index, key=lambda f: (f != USED, f))}

    def summary(self) -> str:
        parts = ", ".join(f"{number:,} {fate}" for fate, number in self.counts().items())
        return f"{count(len(self.fate), 'record')}: {parts}"

    def without(self, dropped: np.ndarray, fate: str) -> Occurrences:
        return replace(self, fate=np.where(dropped & np.isin(self.fate, (USED, SAME_CELL)), fate, self.fate))


def cell_numbers(table: Table, grid: Grid) -> np.ndarray:
    return cell_keys(*grid.cells(table.x, table.y, table.crs))


def one_per_cell(rows: np.ndarray, table: Table, grid: Grid) -> np.ndarray:
    """Of these rows of the table, the westernmost in each cell, from west to east."""
    rows = rows[np.lexsort((table.y[rows], table.x[rows]))]
    return rows[~pd.Index(cell_numbers(table, grid)[rows]).duplicated()]


def shore_km(stack: RasterStack) -> float:
    """Far enough to reach the centre of a neighbouring cell."""
    return 1.5 * stack.grid.cell_km()


def place_records(
    table: Table, stack: RasterStack, species: str = "", distinct: bool = True, clean: bool = True
) -> Occurrences:
    """Decide each record's fate. With `distinct`, the westernmost record of a cell stands for it."""
    table.require_positions()
    table = identify_fields(table, species)
    name, other = choose_species(table, species)
    table, values = sample_points(table, stack)
    found = {}
    if clean:
        # Only what is surely wrong at this resolution: years and outliers are the user's call.
        found = find_faults(
            table, CleaningRules(uncertainty_km=max(defaults.SAFE_UNCERTAINTY_KM, 3 * stack.grid.cell_km()))
        )
        stranded = ~on_land(values) & ~np.any([other, *found.values()], axis=0)
        stranded &= stack.reaches(table.x, table.y, table.crs)
        table, moves = move_ashore(table, stack, stranded, shore_km(stack))
        if (moved := np.isfinite(moves)).any():
            values[:, moved] = stack.values_at(*stack.grid.cells(table.x[moved], table.y[moved], table.crs))
            warn(f"Moved {count(int(moved.sum()), 'record')} ashore, by at most {moves[moved].max():.3g} km.")
    reasons = {
        OTHER_SPECIES: other,
        NO_POSITION: ~table.placed,
        **found,
        ABSENT: table.absent,
        NO_RESULT: table.without_result,
        OFF_RASTERS: ~stack.reaches(table.x, table.y, table.crs),
        ON_NODATA: np.isnan(values).any(axis=0),
    }
    fate = np.select(list(reasons.values()), list(reasons), USED).astype(object)
    records = Occurrences(table, name, fate, values)
    if distinct:
        fate[np.setdiff1d(records.used, one_per_cell(records.used, table, stack.grid))] = SAME_CELL
    if len(records.used) == 0:
        raise InputError(f"No record can be used ({records.summary()}). {_nodata_advice(values, stack)}")
    lost = np.isin(fate, (NO_POSITION, OFF_RASTERS, ON_NODATA)).sum()
    if lost > (~other).sum() / 5:
        warn(f"{lost:,} of the records have no predictor values. {_nodata_advice(values, stack)}")
    if costs := gaps_by_layer(values[:, fate == ON_NODATA], stack.names):
        warn(f"Records lost to gaps in single rasters: {listing(f'{n:,} to {name}' for name, n in costs.items())}.")
    return records


def sample_points(table: Table, stack: RasterStack) -> tuple[Table, np.ndarray]:
    """The table with a known CRS, and the predictors at its rows. Fails if the two do not meet."""
    table.require_positions()
    table = _with_crs(table, stack)
    values = stack.values_at(*stack.grid.cells(table.x, table.y, table.crs))
    total, found = int(table.placed.sum()), int(np.isfinite(values).any(axis=0).sum())
    if found < total / 2:
        other_way = stack.values_at(*stack.grid.cells(table.y, table.x, table.crs))
        swapped = int(np.isfinite(other_way).any(axis=0).sum())
        seen = f"Only {found:,}" if found else "None"
        seen += f" of the {count(total, 'record')} {'fall' if found > 1 else 'falls'} on the rasters' data."
        if swapped > 2 * found and (found == 0 or swapped > 0.8 * total):
            axes = "longitude and latitude" if is_geographic(table.crs) else "X and Y"
            raise InputError(f"{seen} With {axes} swapped, {swapped:,} would. Check the X and Y columns.")
        if found == 0:
            raise InputError(f"{seen} {_whereabouts(table, stack)}")
    return table, values


def _whereabouts(table: Table, stack: RasterStack) -> str:
    if stack.reaches(table.x, table.y, table.crs).any():
        return "Those within the rasters' extent are all on nodata. Check that the rasters have values there."
    x, y = transform(table.x, table.y, table.crs, stack.grid.crs)
    west, south, east, north = stack.grid.bounds(stack.window)
    where = f"lie around x = {np.nanmedian(x):.7g}, y = {np.nanmedian(y):.7g}" if np.isfinite(x).any() else ""
    return (
        f"Swapping X and Y does not help. In the rasters' CRS, the records {where or 'have no place'}, and the "
        f"rasters span x {west:.7g} to {east:.7g}, y {south:.7g} to {north:.7g}. "
        "Check each layer's CRS, and that they cover the same region."
    )


def on_land(values: np.ndarray) -> np.ndarray:
    """Where at least half of the predictors have data. A few, such as land cover, may also cover the sea."""
    return np.isfinite(values).mean(axis=0) >= 0.5


def gaps_by_layer(values: np.ndarray, names: list[str]) -> dict[str, int]:
    """For each predictor that has any, most first, its gaps at the points on land."""
    gaps = np.isnan(values[:, on_land(values)]).sum(axis=1)
    return {names[at]: int(gaps[at]) for at in np.argsort(-gaps, kind="stable") if gaps[at]}


def _nodata_advice(values: np.ndarray, stack: RasterStack) -> str:
    for name, number in gaps_by_layer(values, stack.names).items():
        return f"“{name}” lacks data at {number:,} of them; consider leaving it out."
    return "Check that the records are presences and that the rasters cover them."


def _with_crs(table: Table, stack: RasterStack) -> Table:
    if table.crs:
        return table
    on_rasters = stack.reaches(table.x, table.y, stack.grid.crs)
    if not is_geographic(stack.grid.crs) and on_rasters.sum() > table.placed.sum() / 2:
        warn("The points have no CRS. They fall on the rasters in the rasters' CRS, so that was used.")
        return replace(table, crs=stack.grid.crs)
    if table.looks_like_degrees():
        note("The points have no CRS. They were read as longitude and latitude (WGS 84).")
        return replace(table, crs=WGS84)
    raise InputError(
        f"The points have no CRS, and their coordinates (around x = {np.nanmedian(table.x):.0f}, "
        f"y = {np.nanmedian(table.y):.0f}) are neither degrees nor on the rasters. Set the layer's CRS in its "
        f"properties, or give it in “Import occurrences”.{table.mixed_units()}"
    )
