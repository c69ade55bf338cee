"""Background points and pseudo-absences. Chance follows true area, and none lands on nodata."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84, chord, destination, geocentric, transform
from ..rasters.grid import Window
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..records.locating import LocatedTable, sample_points
from ..records.occurrences import ABSENT, OFF_AREA, USED_AS_ABSENCE, Occurrences
from ..records.presence import find_presence_field
from ..records.roles import Roles
from ..runtime.monitor import checkpoint, note, warn
from ..tables.table import Table
from ..text import count, listing
from .areas import Area, Buffer, Polygon, Polygons, Ring, WholeExtent
from .bias import biased_cells, thin
from .dissimilar import Dissimilar
from .random_cells import draw_cells


@dataclass(frozen=True)
class BackgroundSettings:
    """How to draw the background.

    The method sets the area, and a target group or a bias raster sets where in it points fall.

    Parameters
    ----------
    method : str, default="auto"
        "auto" is real absences if there are any, else the polygons, else a buffer.
    points : int, default=10000
        The number of background points.
    km : float, optional
        The distance from the records. 0 is the method's default.
    polygons, target_group, bias, absences, thinning_km, inner_km, clean : optional
        As in `redstart.api.draw_background`.
    """

    method: str = "auto"
    points: int = defaults.BACKGROUND_POINTS
    km: float = 0
    polygons: Polygons | None = None
    target_group: Table | None = None
    bias: RasterSource | None = None
    absences: Table | None = None
    thinning_km: float = 0
    inner_km: float = 0
    clean: bool = True


@dataclass(frozen=True)
class Background:
    """Background points, in the records' CRS.

    `values` is predictors × points. `source_rows` are the points' rows among the records, or -1.
    """

    x: np.ndarray
    y: np.ndarray
    values: np.ndarray
    window: Window
    description: str
    absence_type: str = "background"
    source_rows: np.ndarray | int = -1
    # How sampling bias is allowed for: by a "target group", by a "bias raster", or not at all.
    bias_correction: str = ""
    # The study area, if polygons or a distance from the records bound it.
    area: Area | None = None


def draw_background(
    records: Occurrences, stack: RasterStack, settings: BackgroundSettings, seed: int
) -> tuple[Occurrences, Background]:
    """Return the background, and the records less those outside a polygon, which would inflate every score."""
    table, grid = records.table, stack.grid
    method = _method(records, settings)
    area: Area = WholeExtent(stack.window)
    if settings.polygons:
        area = Polygon(grid, settings.polygons)
        records = records.without(~area.contains(*table.cells), OFF_AREA)
        if len(records.used) == 0:
            raise InputError("No record lies in the study area. Check the polygon layer and its CRS.")
    if method == "absences":
        records, background = _absences(records, stack, area, settings.absences)
    if settings.thinning_km:
        records = thin(records, settings.thinning_km, seed)
    lon, lat = table.lonlat[:, records.used]
    bounded = area if settings.polygons else None
    if method == "absences":
        return records, replace(background, area=bounded)
    if method == "nearby":
        return records, _nearby(stack, lon, lat, table.crs, settings.km or defaults.NEARBY_KM, seed)
    if method in ("buffer", "ring", "dissimilar") and not settings.polygons:
        area = bounded = buffer = Buffer(grid, lon, lat, settings.km)
        if settings.inner_km >= buffer.km:
            raise InputError(f"The ring's inner distance must be under its outer one, {buffer.km:g} km. Change either.")
    if method == "ring":
        area = Ring(area, grid, lon, lat, settings.inner_km)
    if method == "dissimilar":
        area = Dissimilar(area, stack, records.values[:, records.used])
    if method in ("ring", "dissimilar"):
        warn("These pseudo-absences avoid the places that are hard to tell from presences, so every score is too high.")
    if settings.target_group is not None:
        background = _target_group(records, stack, area, settings.target_group, settings.points, seed)
        return records, replace(background, area=bounded)
    window, description = area.window.overlap(stack.window), area.description
    check_size(window, "The background area", "Use a smaller area or coarser rasters.")
    if settings.bias is None:
        rows, columns, values = draw_cells(stack, area, window, settings.points, seed)
    else:
        rows, columns, values = biased_cells(stack, area, window, settings.bias, settings.points, seed)
        description += ", weighted by sampling effort"
    if len(rows) == 0:
        raise InputError(f"No cell with data has its centre in {area.description}. Use a larger area.")
    note(
        f"Drew {count(len(rows), 'background point')} from {description}."
        + (" It has no room for more." if len(rows) < settings.points else "")
    )
    x, y = grid.points(rows, columns, table)
    correction = "" if settings.bias is None else "bias raster"
    return records, Background(x, y, values, window, description, bias_correction=correction, area=bounded)


def _method(records: Occurrences, settings: BackgroundSettings) -> str:
    """Return the background method, with “auto” resolved. Fail if it conflicts with another setting."""
    sources = {"a target group": settings.target_group, "a bias raster": settings.bias, "absences": settings.absences}
    given, method = [name for name, source in sources.items() if source is not None], settings.method
    if method == "auto":
        # A download's few stray absences are no survey.
        enough = max(defaults.MIN_ABSENCES, len(records.used) * defaults.SURVEY_ABSENCE_SHARE)
        surveyed = (records.fate == ABSENT).sum() >= enough and not records.table.stray_absences
        method = "ring" if settings.inner_km else "polygon" if settings.polygons else "buffer"
        method = "absences" if given == ["absences"] or (surveyed and not given) else method
    if len(given) > 1:
        raise InputError(f"The zeros can come from only one of {listing(given)}. Clear the others.")
    if given and (method == "nearby" or (method == "absences") != (given == ["absences"])):
        raise InputError(
            f"The background method “{method}” does not use {given[0]}. Choose “auto”, or clear that input."
        )
    if (method == "ring") != bool(settings.inner_km):
        raise InputError("The background method “ring” and its inner distance go together. Set both, or neither.")
    if method == "polygon" and settings.polygons is None:
        raise InputError("The background method “polygon” needs a study area. Choose a polygon layer.")
    if settings.polygons and method not in ("polygon", "ring", "dissimilar", "absences"):
        raise InputError(f"The background method “{method}” does not use a study area. Choose “polygon”, or remove it.")
    return method


def _sites(
    table: Table, stack: RasterStack, area: Area, crs: str, what: str
) -> tuple[np.ndarray, LocatedTable, Background]:
    """Choose one point for each cell of the area that has data. Return their rows, the table and the background."""
    try:
        table, values = sample_points(table, stack)
    except InputError as error:
        raise InputError(f"{what}: {error}") from error
    usable = np.flatnonzero(~np.isnan(values).any(axis=0))
    usable = table.one_per_cell(usable[area.contains(*table.cells[:, usable])])
    if len(usable) < defaults.MIN_PRESENCES:
        raise InputError(f"{what}: only {len(usable)} cells with data hold one, in {area.description}. Add more.")
    x, y = transform(table.x[usable], table.y[usable], table.crs, crs)
    return usable, table, Background(x, y, values[:, usable], Window.around(*table.cells[:, usable]), "")


def _subset(background: Background, chosen: np.ndarray, **changes: Any) -> Background:
    return replace(
        background, x=background.x[chosen], y=background.y[chosen], values=background.values[:, chosen], **changes
    )


def _target_group(
    records: Occurrences, stack: RasterStack, area: Area, group: Table, points: int, seed: int
) -> Background:
    """Return the target group's sites in the area as background, one to a cell."""
    *_, sites = _sites(group, stack, area, records.table.crs, "The target group's records")
    chosen = np.sort(np.random.default_rng(seed).permutation(len(sites.x))[:points])
    note(f"The target group's {count(len(group), 'record')} give {len(chosen):,} background points, one to a cell.")
    if len(chosen) < 2 * len(records.used):
        warn(f"The target group has only {count(len(chosen), 'cell')}, so it says little about where people looked.")
    return _subset(
        sites, chosen, description=f"the target group's sites in {area.description}", bias_correction="target group"
    )


def _absences(
    records: Occurrences, stack: RasterStack, area: Area, given: Table | None
) -> tuple[Occurrences, Background]:
    """Return the given absences, or else the records marked as absent.

    A cell that also holds a presence is a presence.
    """
    table, marked = records.table, np.flatnonzero(records.fate == ABSENT)
    if given is None and len(marked) == 0:
        raise InputError("There are no absences. Give a layer of them, or mark records with 0 in a “presence” field.")
    if given is not None and (results := find_presence_field(given.frame).values == 0).any():
        # A whole survey was given, with its presences.
        given = given.take(np.flatnonzero(results))
    usable, located, sites = _sites(
        table.take(marked) if given is None else given, stack, area, table.crs, "The absences"
    )
    free = np.flatnonzero(~np.isin(located.cell_keys[usable], table.cell_keys[records.used]))
    total = len(marked if given is None else given)
    note(f"Using {len(free):,} of the {total:,} absences: one for each cell that has data and no presence.")
    source_rows = marked[usable[free]] if given is None else -1
    # The zeros of a table from "Draw pseudo-absences" stay what they were.
    absence_type = (given is None and Roles.of(table.frame).absence_type) or "absences"
    fate = records.fate.copy()
    if given is None:
        fate[source_rows] = USED_AS_ABSENCE
    description = "the absences" if absence_type == "absences" else "the background that came with them"
    return replace(records, fate=fate), _subset(
        sites, free, description=description, absence_type=absence_type, source_rows=source_rows
    )


def _nearby(stack: RasterStack, lon: np.ndarray, lat: np.ndarray, crs: str, km: float, seed: int) -> Background:
    """Draw one point in the circle around each presence, as Cherif, Idri and El Alaoui (2023) do."""
    rng = np.random.default_rng(seed)
    home = geocentric(lon, lat)
    drawn = np.full((2 + len(stack.names), len(lon)), np.nan)
    for attempt in range(12):
        checkpoint()
        # Those that keep landing in the sea get more tries at once.
        waiting = np.flatnonzero(np.isnan(drawn[0]))
        if len(waiting) == 0:
            break
        owner = np.repeat(waiting, min(2**attempt, 200_000 // len(waiting) + 1))
        bearing, distance = rng.uniform(0, 2 * np.pi, len(owner)), km * np.sqrt(rng.random(len(owner)))
        tried = destination(lon[owner], lat[owner], bearing, distance)
        values = stack.values_at(*stack.grid.cells(*tried, WGS84))
        close = np.linalg.norm(geocentric(*tried) - home[owner], axis=1) <= chord(km)
        good = np.flatnonzero(close & ~np.isnan(values).any(axis=0))
        winners, first = np.unique(owner[good], return_index=True)
        drawn[:, winners] = np.vstack([*tried, values])[:, good[first]]
    failed = np.isnan(drawn[0])
    if failed.all():
        raise InputError(f"Almost nothing within {km:g} km of the records has data. Use a shorter distance.")
    if failed.any():
        warn(f"No pseudo-absence was found for {count(int(failed.sum()), 'record')} surrounded by nodata.")
    drawn = drawn[:, ~failed]
    window = Window.around(*stack.grid.cells(drawn[0], drawn[1], WGS84))
    description = f"the area within {km:,g} km of each record"
    note(f"Drew {count(drawn.shape[1], 'pseudo-absence')} from {description}.")
    return Background(*transform(drawn[0], drawn[1], WGS84, crs), drawn[2:], window, description)
