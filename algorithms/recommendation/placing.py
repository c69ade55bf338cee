"""Records and sites meet the rasters."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import defaults
from ..derived.neighbourhood import patch_means
from ..errors import InputError
from ..geodesy import WGS84, could_be_degrees, geocentric, is_geographic
from ..rasters.stack import RasterStack
from ..records.fields import identify_species_fields
from ..records.locating import degrees, locate, sample_points
from ..records.occurrences import NO_POSITION, OFF_RASTERS, ON_NODATA, Occurrences, place_records
from ..records.species import POOL, species_codes
from ..runtime.monitor import note
from ..tables.table import Table
from ..text import count
from . import MAX_SPECIES
from .community import Community, Sites

LISTED = "listed"
UNNAMED = "without a species name"


class Records:
    """The usable records of every species. Several in one cell all count, since the shares are what is modelled."""

    def __init__(self, table: Table, field: str, stack: RasterStack, clean: bool = True) -> None:
        table.require_positions()
        table = identify_species_fields(replace(table, fields=replace(table.fields, species=field)))
        self._stack, field = stack, table.fields.species
        self._species, self._codes = species_codes(table.frame, field)
        if len(self._species) > MAX_SPECIES:
            raise InputError(
                f"The field “{field}” holds {len(self._species):,} names; the limit is {MAX_SPECIES:,}. "
                "Check that it is the species field."
            )
        note(f"{stack.describe()}.")
        self.placed: Occurrences = place_records(table, stack, POOL, False, clean).without(self._codes < 0, UNNAMED)
        if len(self.placed.used) == 0:
            raise InputError(f"No usable record has a name in the field “{field}”. Choose the species field.")
        note(f"{self.placed.summary()}.")

    def community(self, patch: int) -> Community:
        used, stack = self.placed.used, self._stack
        table = self.placed.table.take(used)
        values = self.placed.values[:, used] if patch == 1 else _patches(table, stack, patch)
        for name in stack.categorical:
            if (levels := len(np.unique(values[stack.names.index(name)]))) > defaults.MAX_LEVELS:
                raise InputError(
                    f"The categorical predictor “{name}” has {levels:,} classes; the limit is {defaults.MAX_LEVELS}. "
                    "Merge classes, or use it as a number."
                )
        records = Sites(geocentric(*table.lonlat), values)
        community = Community.of(self._species, self._codes[used], records, stack.names, stack.categorical)
        note(f"{len(community.species):,} species at {count(len(community.sites), 'position')}.")
        return community


def place_sites(table: Table, stack: RasterStack | None, patch: int) -> tuple[Sites, np.ndarray]:
    """Return every row as a site, and its fate. Without a stack, a position is all that a site needs."""
    if len(table) == 0:
        raise InputError("The layer of sites is empty. Check its filter or selection.")
    table.require_positions()
    values, reasons = np.empty((0, len(table))), {}
    if stack is not None:
        try:
            table, values = sample_points(table, stack)
        except InputError as error:
            raise InputError(str(error).replace("record", "site")) from None
        values = values if patch == 1 else np.where(np.isnan(values), np.nan, _patches(table, stack, patch))
        reasons = {OFF_RASTERS: ~stack.window.holds(*table.cells), ON_NODATA: np.isnan(values).any(axis=0)}
    elif not table.crs:
        if not table.looks_like_degrees():
            raise InputError("The sites have no CRS, and are not in degrees. Set the layer's CRS in its properties.")
        note("The sites have no CRS. They were read as longitude and latitude (WGS 84).")
        table = replace(table, crs=WGS84)
    position = geocentric(*degrees(table))
    nowhere = np.isnan(position).any(axis=1) | (is_geographic(table.crs) & ~could_be_degrees(table.x, table.y))
    reasons = {NO_POSITION: nowhere, **reasons}
    return Sites(position, values), np.select(list(reasons.values()), list(reasons), LISTED).astype(object)


def _patches(table: Table, stack: RasterStack, patch: int) -> np.ndarray:
    rows, columns = locate(table, stack.grid).cells
    return patch_means(stack, rows, columns, patch)
