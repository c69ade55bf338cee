"""Faults that species records commonly have."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from scipy.spatial import cKDTree

from ..geodesy import arc, chord, could_be_degrees, geocentric, is_geographic
from ..rasters.stack import RasterStack
from ..runtime.monitor import checkpoint
from ..tables.columns import as_numbers, as_text, find_column
from ..tables.dates import record_years
from ..tables.table import Table
from .locating import LocatedTable, degrees, locate
from .presence import as_presence

IMPOSSIBLE = "with impossible coordinates"
NULL_ISLAND = "at 0, 0"
FOSSIL = "of a fossil"
CAPTIVE = "captive or cultivated"
UNCERTAIN = "with too uncertain a position"
OTHER_YEARS = "outside the years"
DUPLICATE = "at the same coordinates as another record"
OUTLIER = "far from all other records"

_MAX_CELLS_MOVED = 50


@dataclass(frozen=True)
class CleaningRules:
    """The rules that judge each record by itself.

    0 turns a rule off. A record that does not say its uncertainty or year passes.
    """

    uncertainty_km: float = 0
    first_year: int = 0
    last_year: int = 0
    fossil_and_captive: bool = True
    date_field: str = ""


def find_faults(table: Table, rules: CleaningRules) -> dict[str, np.ndarray]:
    """Return a mask of the records for each fault that a record can have by itself."""
    frame = table.frame

    def column(*patterns: str) -> pd.Series:
        name = find_column(frame.columns, *patterns)
        return pd.Series(np.nan, frame.index) if name is None else frame[name]

    def says(header: str, words: str) -> np.ndarray:
        codes, values = pd.factorize(column(header))
        return np.append(
            as_text(pd.Series(values, dtype=object)).str.contains(words, case=False).to_numpy(bool), False
        )[codes]

    lon, lat = (table.x, table.y) if is_geographic(table.crs) else degrees(table)
    found = {IMPOSSIBLE: table.placed & ~could_be_degrees(lon, lat), NULL_ISLAND: (table.x == 0) & (table.y == 0)}
    if rules.fossil_and_captive:
        found[FOSSIL] = says("basisofrecord", "fossil")
        found[CAPTIVE] = says("basisofrecord", "living") | (as_presence(column("captivecultivated|captive")) == 1)
        for header in ("establishmentmeans", "degreeofestablishment"):
            found[CAPTIVE] |= says(header, "^(?:managed|captive|cultivated)")
    if rules.uncertainty_km:
        metres = column("publicpositionalaccuracy", "coordinateuncertainty(inmeters|m)?", "positionalaccuracy")
        found[UNCERTAIN] = as_numbers(metres)[0] > 1000 * rules.uncertainty_km
    if rules.first_year or rules.last_year:
        years = record_years(frame, rules.date_field)
        found[OTHER_YEARS] = (years < rules.first_year) | (years > (rules.last_year or np.inf))
    return found


def find_outliers(table: Table, km: float) -> np.ndarray:
    """Return which records are far from the rest.

    Such a site, alone or in a pair, has its other neighbours over `km` away and ten times as far as is usual.
    """
    sites, which = np.unique(geocentric(*degrees(table)), axis=0, return_inverse=True)
    if len(sites) < 10:
        return np.zeros(len(table), bool)
    gaps = arc(cKDTree(sites).query(sites, 3)[0][:, 2])
    return (gaps > max(km, 10 * np.median(gaps)))[which.ravel()]


def move_ashore(
    table: LocatedTable, stack: RasterStack, stranded: np.ndarray, km: float
) -> tuple[LocatedTable, np.ndarray]:
    """Move the stranded points to the centre of the nearest cell with data, if that is within `km`.

    Return the table, and each point's move in km, or NaN.
    """
    grid, x, y, moves = stack.grid, table.x.copy(), table.y.copy(), np.full(len(table), np.nan)
    rows, columns = table.cells
    # Cells narrow towards the poles, so the search looks three times as far east and west.
    reach = min(int(np.ceil(km / grid.cell_km())) + 1, _MAX_CELLS_MOVED)
    down, across = (part.ravel() for part in np.mgrid[-reach : reach + 1, -3 * reach : 3 * reach + 1])
    near = stack.window._replace(top=stack.window.top - reach, bottom=stack.window.bottom + reach)
    near = near._replace(left=near.left - 3 * reach, right=near.right + 3 * reach)
    waiting = np.flatnonzero(stranded & near.holds(rows, columns))
    for batch in np.array_split(waiting, len(waiting) * len(down) // 200_000 + 1) if len(waiting) else ():
        checkpoint()
        around = (rows[batch, None] + down).ravel(), (columns[batch, None] + across).ravel()
        centres = grid.centres(*around)
        gaps = geocentric(*centres, grid.crs) - np.repeat(geocentric(*table.lonlat[:, batch]), len(down), axis=0)
        distances = np.linalg.norm(gaps, axis=1)
        close = np.flatnonzero(distances <= chord(km))
        usable = close[~np.isnan(stack.values_at(around[0][close], around[1][close])).any(axis=0)]
        options = np.full(len(distances), np.inf)
        options[usable] = distances[usable]
        best = options.reshape(len(batch), -1).argmin(axis=1) + len(down) * np.arange(len(batch))
        found = np.isfinite(options[best])
        x[batch[found]], y[batch[found]] = grid.points(around[0][best[found]], around[1][best[found]], table)
        moves[batch[found]] = arc(options[best[found]])
    moved, cells, lonlat = np.flatnonzero(np.isfinite(moves)), table.cells.copy(), table.lonlat.copy()
    if len(moved):
        ashore = locate(Table(pd.DataFrame(), x[moved], y[moved], table.crs), grid)
        cells[:, moved], lonlat[:, moved] = ashore.cells, ashore.lonlat
    return replace(table, x=x, y=y, cells=cells, lonlat=lonlat), moves
