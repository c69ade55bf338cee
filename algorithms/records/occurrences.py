"""Records meet rasters: which can be used, and what became of the others."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..rasters.stack import RasterStack
from ..runtime.monitor import warn
from ..tables.table import Table
from ..text import count, listing
from .cleaning import CleaningRules, find_faults, move_ashore
from .fields import identify_fields
from .locating import LocatedTable, sample_points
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

    table: LocatedTable
    species: str
    fate: np.ndarray
    values: np.ndarray

    @property
    def used(self) -> np.ndarray:
        """Positions of the used records, in an order that does not depend on the input's."""
        rows = np.flatnonzero(self.fate == USED)
        return rows[np.lexsort((self.table.y[rows], self.table.x[rows]))]

    @property
    def used_points(self) -> LocatedTable:
        """The used records, in the order of `used`."""
        return self.table.take(self.used)

    def counts(self) -> dict[str, int]:
        totals = pd.Series(self.fate).value_counts()
        return {fate: int(totals[fate]) for fate in sorted(totals.index, key=lambda f: (f != USED, f))}

    def summary(self) -> str:
        parts = ", ".join(f"{number:,} {fate}" for fate, number in self.counts().items())
        return f"{count(len(self.fate), 'record')}: {parts}"

    def without(self, dropped: np.ndarray, fate: str) -> Occurrences:
        """Return the records with this fate for the `dropped` ones that were still in use."""
        return replace(self, fate=np.where(dropped & np.isin(self.fate, (USED, SAME_CELL)), fate, self.fate))


def default_move_km(stack: RasterStack) -> float:
    """Return a distance that reaches the centre of a neighbouring cell."""
    return 1.5 * stack.grid.cell_km()


def place_records(
    table: Table, stack: RasterStack, species: str = "", one_per_cell: bool = True, clean: bool = True
) -> Occurrences:
    """Decide each record's fate. With `one_per_cell`, the westernmost record of a cell stands for it."""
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
        stranded &= stack.window.holds(*table.cells)
        table, moves = move_ashore(table, stack, stranded, default_move_km(stack))
        if (moved := np.isfinite(moves)).any():
            values[:, moved] = stack.values_at(*table.cells[:, moved])
            warn(f"Moved {count(int(moved.sum()), 'record')} ashore, by at most {moves[moved].max():.3g} km.")
    reasons = {
        OTHER_SPECIES: other,
        NO_POSITION: ~table.placed,
        **found,
        ABSENT: table.absent,
        NO_RESULT: table.without_result,
        OFF_RASTERS: ~stack.window.holds(*table.cells),
        ON_NODATA: np.isnan(values).any(axis=0),
    }
    fate = np.select(list(reasons.values()), list(reasons), USED).astype(object)
    records = Occurrences(table, name, fate, values)
    if one_per_cell:
        fate[np.setdiff1d(records.used, table.one_per_cell(records.used))] = SAME_CELL
    if len(records.used) == 0:
        raise InputError(f"No record can be used ({records.summary()}). {_nodata_advice(values, stack)}")
    lost = np.isin(fate, (NO_POSITION, OFF_RASTERS, ON_NODATA)).sum()
    if lost > (~other).sum() / 5:
        warn(f"{lost:,} of the records have no predictor values. {_nodata_advice(values, stack)}")
    if costs := gaps_by_layer(values[:, fate == ON_NODATA], stack.names):
        warn(f"Records lost to gaps in single rasters: {listing(f'{n:,} to {name}' for name, n in costs.items())}.")
    return records


def on_land(values: np.ndarray) -> np.ndarray:
    """Return where at least half of the predictors have data. A few, such as land cover, may also cover the sea."""
    return np.isfinite(values).mean(axis=0) >= 0.5


def gaps_by_layer(values: np.ndarray, names: list[str]) -> dict[str, int]:
    """Return the number of gaps at the points on land, for each predictor that has any, most first."""
    gaps = np.isnan(values[:, on_land(values)]).sum(axis=1)
    return {names[at]: int(gaps[at]) for at in np.argsort(-gaps, kind="stable") if gaps[at]}


def _nodata_advice(values: np.ndarray, stack: RasterStack) -> str:
    for name, number in gaps_by_layer(values, stack.names).items():
        return f"“{name}” lacks data at {number:,} of them; consider leaving it out."
    return "Check that the records are presences and that the rasters cover them."
