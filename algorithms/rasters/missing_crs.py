"""A CRS for projected rasters that have none, taken from the other inputs of a run."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from ..errors import InputError
from ..geodesy import could_be_degrees, crs_name, is_geographic, transform
from ..runtime.monitor import checkpoint, warn
from ..tables.table import Table
from .bands import describe_bands
from .grid import Grid
from .sources import RasterSource

# A model keeps its region in steps of this many map units, which is too coarse to show where the records are.
_STEP = 1_000_000


class CrsHint(NamedTuple):
    """A CRS that rasters without one may have.

    `fits` says whether a grid, once it has this `crs`, lies where the input called `origin` does.
    """

    origin: str
    crs: str
    fits: Callable[[Grid], bool]


def crs_hint_from_points(table: Table) -> CrsHint:
    def fits(grid: Grid) -> bool:
        return bool(grid.window.holds(*grid.cells(table.x, table.y, grid.crs)).sum() > table.placed.sum() / 10)

    return CrsHint("the points that fall on them", table.crs, fits)


def region_setting(table: Table, crs: str) -> dict[str, Any]:
    """Return the setting by which a model of these samples later places rasters, whose CRS was `crs`."""
    if not crs or not table.crs or is_geographic(crs) or not table.placed.any():
        return {}
    x, y = transform(table.x, table.y, table.crs, crs)
    if not np.isfinite(x).any():
        return {}
    steps = np.floor(np.array([np.nanmin(x), np.nanmin(y), np.nanmax(x), np.nanmax(y)]) / _STEP) + np.array(
        [0, 0, 1, 1]
    )
    return {"region": {"crs": crs, "bounds": (steps * _STEP).tolist()}}


def crs_hints_from_model(settings: Mapping[str, Any]) -> Iterator[CrsHint]:
    with suppress(KeyError, TypeError, ValueError):
        crs, (west, south, east, north) = str(settings["region"]["crs"]), map(float, settings["region"]["bounds"])

        def fits(grid: Grid) -> bool:
            left, bottom, right, top = grid.bounds(grid.window)
            return bool(left < east and west < right and bottom < north and south < top)

        yield CrsHint("the model", crs, fits)


def with_crs(sources: Sequence[RasterSource], hints: Iterable[CrsHint]) -> list[RasterSource]:
    """Return the sources, with a CRS for those that have none and cannot be in degrees, where a hint fits.

    Another raster on the same grid is the first hint. The `hints` are drawn only if they are needed.
    """
    bare = {source: grid for source, grid in _grids(s for s in sources if not s.crs) if not grid.crs}
    bare = {source: grid for source, grid in bare.items() if not fits_degrees(grid)}
    found: dict[RasterSource, RasterSource] = {}

    def neighbours() -> Iterator[CrsHint]:
        for grid, source in {grid: source for source, grid in _grids(found.get(s, s) for s in sources)}.items():
            yield CrsHint(f"“{source.label}”, whose grid they share", grid.crs, partial(shares_cells, grid))

    for hint in chain(neighbours(), hints, neighbours()) if bare else ():
        if hint.crs and not is_geographic(hint.crs):
            for source, grid in bare.items():
                if source not in found and hint.fits(replace(grid, crs=hint.crs)):
                    found[source] = replace(source, crs=hint.crs)
                    warn(f"Rasters without a CRS were read in {crs_name(hint.crs)}, the CRS of {hint.origin}.")
        if len(found) == len(bare):
            break
    return [found.get(source, source) for source in sources]


def shares_cells(grid: Grid, other: Grid) -> bool:
    at = grid.aligned(other)
    return at is not None and at.overlap(grid.window).size > 0


def fits_degrees(grid: Grid) -> bool:
    west, south, east, north = grid.bounds(grid.window)
    return bool(could_be_degrees(np.array([west, east]), np.array([south, north])).all())


def _grids(sources: Iterable[RasterSource]) -> Iterator[tuple[RasterSource, Grid]]:
    """Yield each source with its grid.

    A raster that does not open is passed over here, and reported where it is used.
    """
    for source in sources:
        checkpoint()
        with suppress(InputError):
            yield source, describe_bands(source)[0].grid
