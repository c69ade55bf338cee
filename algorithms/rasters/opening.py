"""Raster files as bands with distinct names and a CRS, and the grid that most of them share."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84, crs_name
from ..runtime.monitor import note, warn
from ..text import listing, natural_key
from .bands import Band, describe_bands
from .grid import Grid
from .missing_crs import fits_degrees, shares_cells
from .sources import RasterSource


def open_bands(sources: Iterable[RasterSource | str]) -> list[Band]:
    """Return every band of the sources, sorted by name, each with a CRS."""
    unique = dict.fromkeys(s if isinstance(s, RasterSource) else RasterSource(str(s)) for s in sources)
    bands = sorted((b for source in unique for b in describe_bands(source)), key=lambda b: natural_key(b.name))
    if not bands:
        raise InputError("No predictor was given. Choose at least one raster layer.")
    if len(bands) > defaults.MAX_BANDS:
        raise InputError(f"{len(bands):,} predictors were given. Choose at most {defaults.MAX_BANDS:,}.")
    bands = sorted(_with_unique_names(bands), key=lambda band: natural_key(band.name))
    return [band if band.grid.crs else _with_inferred_crs(band, bands) for band in bands]


def _with_unique_names(bands: Sequence[Band]) -> list[Band]:
    """Return the bands under distinct names.

    Bands that share a name get their file's name before it or, failing that, their folder's.
    """
    groups: dict[str, list[Band]] = {}
    for band in bands:
        groups.setdefault(band.name.casefold(), []).append(band)
    renamed = []
    for group in groups.values():
        paths, options = [band.source.file for band in group], [[""] * len(group)]
        options += [[f"{path.stem}_" for path in paths], [f"{path.parent.name}_" for path in paths]]
        for prefixes in options:
            names = [(prefix + band.name).replace(";", "_") for prefix, band in zip(prefixes, group)]
            keys = {name.casefold() for name in names}
            if len(keys) == len(group) and (len(group) == 1 or keys.isdisjoint(groups)):
                break
        else:
            raise InputError(f"Two predictors are named “{group[0].name}”, in {listing(paths)}. Rename or remove one.")
        if len(group) > 1:
            warn(
                f"{len(group)} predictors are named “{group[0].name}”, so they are called {listing(names)}. "
                "If one is for another time or place, leave it out."
            )
        renamed += [replace(band, name=name) for band, name in zip(group, names)]
    return renamed


def _with_inferred_crs(band: Band, bands: Sequence[Band]) -> Band:
    for other in bands:
        grid = replace(band.grid, crs=other.grid.crs)
        if grid.crs and shares_cells(other.grid, grid):
            note(f"“{band.name}” has no CRS. It shares the grid of “{other.name}”, so it takes that CRS.")
            return replace(band, grid=grid)
    if fits_degrees(band.grid):
        warn("Rasters without a CRS were read as longitude and latitude (WGS 84), which fits their extent.")
        return replace(band, grid=replace(band.grid, crs=WGS84))
    west, _, east, _ = band.grid.bounds(band.grid.window)
    raise InputError(
        f"The raster “{band.source.label}” has no CRS, and its extent (x from {west:.0f} to {east:.0f}) is "
        "not in degrees. Set its CRS in the layer's properties, under Source, or give points that have the "
        "same CRS and fall on it."
    )


def common_grid(bands: Sequence[Band]) -> Grid:
    """Return the grid that the most bands share; among equals, the finest."""
    groups: list[list[Grid]] = []
    for band in bands:
        group = next((group for group in groups if group[0].aligned(band.grid)), None)
        if group is None:
            groups.append([band.grid])
        else:
            group.append(band.grid)
    sizes = [group[0].cell_km() for group in groups]
    for group, size in zip(groups, sizes):
        if not math.isfinite(size):
            name = next(band.name for band in bands if band.grid == group[0])
            raise InputError(
                f"The extent of “{name}” is impossible in its CRS ({crs_name(group[0].crs)}). "
                "Set its true CRS in the layer's properties, under Source."
            )
    return min(zip(groups, sizes), key=lambda pair: (-len(pair[0]), pair[1]))[0][0]
