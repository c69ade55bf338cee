"""A range assessed from records and maps: the measures of the Red List's criterion B, and its share in polygons."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import defaults
from ..background.areas import Polygons
from ..conservation import shapes
from ..conservation.hull import Hull
from ..conservation.measuring import FINE_KM, RangeMeasurer, RangeSize
from ..conservation.range_maps import BINARY, CHANGE, RANGE, SUITABILITY, RangeMap, map_kind
from ..conservation.sphere import unit_vectors
from ..conservation.squares import occupancy_of_points
from ..conservation.zones import Zones
from ..errors import InputError
from ..geodesy import WGS84
from ..learners.model import Model
from ..mapping.comparing import map_names
from ..rasters.map_area import describe_window
from ..rasters.scenarios import PRESENT
from ..rasters.sources import RasterSource
from ..records.cleaning import CleaningRules, find_faults, find_outliers
from ..records.fields import identify_fields
from ..records.locating import degrees, sample_points
from ..records.occurrences import ABSENT, NO_POSITION, NO_RESULT, OTHER_SPECIES
from ..records.species import choose_species
from ..runtime.gdal_errors import host_exception_mode
from ..runtime.monitor import note, stage, warn
from ..tables.table import Table
from ..text import count, km2, listing, unique_names
from ..verdict import Verdict
from .thresholds import ThresholdChoice, map_verdict

RECORDS, LIKELY_RANGE, SUITABLE_LAND = "records", "likely range", "suitable land"
STILL_SUITABLE, WITHIN_REACH = "likely range still suitable", "suitable land within reach"
_COLUMNS = (
    *("scenario", "basis", "records", "range_km2", "no_analogue_km2", "present_km2", "uncertain_km2", "percent_change"),
    *("eoo_km2", "polygon_km2", "b1_under_km2", "aoo_km2", "aoo_is_upper_bound", "b2_under_km2"),
    *("inside_records", "inside_km2", "inside_no_analogue_km2", "inside_percent", "cell_km", "mapped_km2", "extent"),
)
_ZONE_COLUMNS = (
    *("name", "scenario", "basis", "inside_records", "inside_km2", "inside_no_analogue_km2", "inside_percent"),
    *("area_km2", "percent_of_area"),
)
# A record this far from the others is named in a warning, since one stray record can multiply the extent.
_STRAY_KM = 100


@dataclass(frozen=True)
class RangeInputs:
    """What to assess. Records, a likely `range` or a `present` map are enough, and `futures` add rows."""

    records: Table | None = None
    range: RasterSource | None = None
    present: RasterSource | None = None
    futures: Sequence[RasterSource] = ()
    areas: Polygons | None = None
    name_field: str = ""
    species: str = ""


@dataclass(frozen=True)
class RangeAssessment:
    """`table` has a row for each basis and scenario, with its hull in `hulls`. `by_area` repeats them for each name.

    `records` holds longitudes and latitudes. `threshold` is in words, and empty if no map needed one.
    """

    species: str
    table: pd.DataFrame
    by_area: pd.DataFrame
    hulls: list[Hull]
    records: np.ndarray
    first_map: RangeMap | None
    areas: Polygons | None
    threshold: str
    verdict: Verdict | None

    @property
    def leading(self) -> pd.Series:
        """The row of the first map, or else that of the records."""
        return self.table.iloc[int(self.first_map is not None and len(self.records) > 0)]

    def extents(self) -> Polygons:
        """Return the convex polygons that have an area, in WGS 84, cut at the date line."""
        rows = [at for at, hull in enumerate(self.hulls) if hull.km2 > 0]
        with host_exception_mode():
            wkb = [shapes.union([shapes.enclosed(self.hulls[at].outline())]).ExportToWkb() for at in rows]
        described = self.table.loc[rows, ["scenario", "basis", "eoo_km2", "polygon_km2"]]
        return Polygons(tuple(map(bytes, wkb)), WGS84, described.reset_index(drop=True))


class _Planned(NamedTuple):
    scenario: str
    basis: str
    map: RangeMap
    today: RangeMap | None = None


def assess_range(inputs: RangeInputs, choice: ThresholdChoice, model: Model | None = None) -> RangeAssessment:
    """Measure the range from the records and from each map. A future is compared only with its like."""
    if inputs.records is None and not (inputs.range or inputs.present or inputs.futures):
        raise InputError("There is nothing to assess. Give the species' records, a map of its range, or both.")
    planned, threshold = _plan(inputs, choice, model)
    verdict = map_verdict([*(each.map.source for each in planned), *inputs.futures], model)
    species, points = inputs.species.strip("*"), np.empty((0, 2))
    if inputs.records is not None:
        species, points = _presences(inputs.records, inputs.species, planned[0].map if planned else None)
    areas = inputs.areas and inputs.areas.checked("The layer of areas")
    with host_exception_mode():
        with stage(0, 0.15, "Joining the polygons" if inputs.areas else ""):
            zones = Zones([], []) if areas is None else Zones.of(areas, inputs.name_field)
        if len(zones.names) * (len(planned) + 1) > defaults.MAX_ROWS:
            raise InputError(f"The table of areas would have over {defaults.MAX_ROWS:,} rows. Give fewer polygons.")
        rows = [_of_records(points, zones)] if len(points) else []
        measurer, sizes = RangeMeasurer(zones.shapes), []
        for at, each in enumerate(planned):
            with stage(
                0.15 + 0.85 * at / len(planned), 0.15 + 0.85 * (at + 1) / len(planned), f"Measuring {each.scenario}"
            ):
                sizes.append(measurer.measure(each.map, each.today, each.basis == STILL_SUITABLE))
        zone_km2 = np.array(list(map(shapes.true_km2, zones.shapes)))
    measured = _without_repeats(list(zip(planned, sizes)))
    _warn_of_limits(measured)
    rows += [_of_map(each, size) for each, size in measured]
    table = pd.DataFrame([{**row, **(inside.iloc[-1] if len(inside) else {})} for row, inside, _ in rows])
    table = _with_thresholds(table.assign(polygon_km2=[hull.km2 for _, _, hull in rows]))
    for row in table.itertuples():
        extent = km2(row.eoo_km2) if row.eoo_km2 >= 0 else "not defined"
        note(f"{row.scenario}, {row.basis}: extent of occurrence {extent}, area of occupancy {km2(row.aoo_km2)}.")
    by_area = pd.concat(
        inside[:-1].assign(name=zones.names, scenario=row["scenario"], basis=row["basis"], area_km2=zone_km2[:-1])
        for row, inside, _ in rows
    ).reindex(columns=_ZONE_COLUMNS)
    by_area["percent_of_area"] = 100 * by_area["inside_km2"] / by_area["area_km2"].where(by_area["area_km2"] > 0)
    by_area = by_area.astype({"inside_records": "Int64"}).reset_index(drop=True)
    hulls, first = [row[2] for row in rows], planned[0].map if planned else None
    return RangeAssessment(species, table, by_area, hulls, points, first, areas, threshold, verdict)


def _presences(table: Table, species: str, first: RangeMap | None) -> tuple[str, np.ndarray]:
    """Return the species, and its presences' longitudes and latitudes, sorted by longitude."""
    table.require_positions()
    table = identify_fields(table, species)
    name, other = choose_species(table, species)
    if first:
        # This finds the CRS of a plain table, and swapped columns.
        table = sample_points(table, first.open())[0].plain()
    elif not table.crs:
        if not table.looks_like_degrees():
            raise InputError("The points have no CRS, and are not in degrees. Set the layer's CRS in its properties.")
        note("The points have no CRS. They were read as longitude and latitude (WGS 84).")
        table = replace(table, crs=WGS84)
    faults = {OTHER_SPECIES: other, NO_POSITION: ~table.placed, **find_faults(table, CleaningRules())}
    faults.update({ABSENT: table.absent, NO_RESULT: table.without_result})
    fate = pd.Series(np.select(list(faults.values()), list(faults), ""))
    left_out = listing(f"{number:,} {why}" for why, number in fate[fate != ""].value_counts().sort_index().items())
    table = table.take(np.flatnonzero(fate == ""))
    if len(table) == 0:
        raise InputError(f"No record can be used: {left_out}. Give presences with coordinates.")
    if left_out:
        note(f"Records left out: {left_out}.")
    if strays := int(find_outliers(table, _STRAY_KM).sum()):
        warn(
            f"The extent of occurrence includes {count(strays, 'record')} far from all others. If such a record is "
            "an error or a vagrant, remove it with “Clean occurrences”."
        )
    lon, lat = degrees(table)
    points = np.column_stack([(lon + 180) % 360 - 180, lat])
    return name, points[np.lexsort(points.T[::-1])]


def _plan(inputs: RangeInputs, choice: ThresholdChoice, model: Model | None) -> tuple[list[_Planned], str]:
    """Return the maps to measure, today's first, and their threshold in words."""
    if len(inputs.futures) > 10 * defaults.MAX_SCENARIOS:
        raise InputError(f"There are {len(inputs.futures):,} maps. Give at most {10 * defaults.MAX_SCENARIOS:,}.")
    has_own_threshold = choice != ThresholdChoice()
    foreign = SUITABILITY if has_own_threshold or model else BINARY
    today: dict[bool, RangeMap] = {}
    for source, usual in ((inputs.range, RANGE), (inputs.present, foreign)):
        if source:
            if (kind := map_kind(source)) in (None, CHANGE):
                raise InputError(
                    f"“{source.label}” is no map of today's range. Give a range, binary or suitability map."
                )
            own = RangeMap(source, kind or usual)
            if today.setdefault(own.kind == RANGE, own) is not own:
                raise InputError("Both of today's maps are of the same kind. Give only one of them.")
    futures = _future_maps(inputs.futures, foreign, SUITABILITY if has_own_threshold else BINARY)
    if own_present := futures.pop((PRESENT, False), None):
        today.setdefault(False, own_present)
    maps = [*today.values(), *futures.values()]
    sources, threshold = [each.source for each in maps if each.kind == SUITABILITY], ""
    cut = {}
    if sources:
        thresholded, threshold = choice.for_maps(sources, model)
        cut = dict(zip(sources, thresholded))
    elif has_own_threshold and maps:
        warn("The threshold was not used, since the maps are already split into classes.")
    likely, suitable = (
        replace(today[key], thresholded=cut.get(today[key].source)) if key in today else None for key in (True, False)
    )
    planned = [
        _Planned(PRESENT, basis, own) for basis, own in ((LIKELY_RANGE, likely), (SUITABLE_LAND, suitable)) if own
    ]
    for (name, is_change), future in futures.items():
        future = replace(future, thresholded=cut.get(future.source))
        if likely and not (is_change and (name, False) in futures):
            planned.append(_Planned(name, STILL_SUITABLE, future, likely))
        planned.append(_Planned(name, WITHIN_REACH if is_change else SUITABLE_LAND, future, suitable))
    if futures and not suitable:
        warn(
            "The futures' suitable land is not compared with today's. For that, give today's binary or suitability map."
        )
    return planned, threshold


def _future_maps(sources: Sequence[RasterSource], foreign: str, preferred: str) -> dict[tuple[str, bool], RangeMap]:
    """Return the maps by scenario, and by whether they are of change. A scenario may come with all its maps."""
    kinds = {source: map_kind(source) for source in sources}
    usable = [source for source, kind in kinds.items() if kind not in (None, RANGE)]
    if sources and not usable:
        raise InputError("None of the futures is a binary, suitability or change map. Give those of the projection.")
    if others := [source.label for source in kinds if source not in usable]:
        note(f"Not assessed, since they show no future range: {listing(others, 6)}.")
    found: dict[tuple[str, bool], RangeMap] = {}
    for source, name in zip(usable, unique_names(map_names(usable))):
        own = RangeMap(source, kinds[source] or foreign)
        # A layer's name in the project need not tell the scenario, but its file's does.
        name = source.file.stem if kinds[source] and len({each.file.parent for each in usable}) == 1 else name
        key = re.sub(f"_{own.kind}$", "", name), own.kind == CHANGE
        if key not in found or own.kind == preferred:
            found[key] = own
    return found


def _without_repeats(measured: list[tuple[_Planned, RangeSize]]) -> list[tuple[_Planned, RangeSize]]:
    """Return the rows. Where dispersal limits nothing, a map of change shows only the suitable land."""
    if any(size.has_unreached for _, size in measured):
        return measured
    known = {each.scenario for each, _ in measured if each.basis == SUITABLE_LAND}
    return [
        (each._replace(basis=SUITABLE_LAND) if each.basis == WITHIN_REACH else each, size)
        for each, size in measured
        if each.basis != WITHIN_REACH or each.scenario not in known
    ]


def _warn_of_limits(measured: Sequence[tuple[_Planned, RangeSize]]) -> None:
    whole = {each.map.source: size for each, size in measured if each.scenario == PRESENT}
    if partial := [e.scenario for e, size in measured if e.today and size.present < 0.99 * whole[e.today.source].km2]:
        warn(
            f"The maps of {listing(dict.fromkeys(partial), 6)} do not cover all of today's range. "
            "Their change is of the cells that both maps have."
        )
    if unknown := [each.scenario for each, size in measured if each.today and size.uncertain > 0.1 * size.present]:
        warn(
            f"In {listing(dict.fromkeys(unknown), 6)}, over a tenth of today's land has no analogue. It is left out of "
            "the extent and the occupancy, so these may be far too small."
        )
    if cut := [each.basis for each, size in measured if size.reaches_edge]:
        warn(f"The edge of the map cuts the {listing(dict.fromkeys(cut))}, so the true figures may be larger.")


def _of_records(points: np.ndarray, zones: Zones) -> tuple[dict[str, Any], pd.DataFrame, Hull]:
    """Return the records' row, their part in each zone, and their hull."""
    places = unit_vectors(*points.T)
    row = {"scenario": PRESENT, "basis": RECORDS, "records": len(points), "aoo_km2": occupancy_of_points(places)}
    counts = np.array([shapes.count_inside(shape, points) for shape in zones.shapes], float)
    inside = pd.DataFrame({"inside_records": counts, "inside_percent": 100 * counts / len(points)})
    return {**row, "aoo_is_upper_bound": 0}, inside, Hull.around(places)


def _of_map(planned: _Planned, size: RangeSize) -> tuple[dict[str, Any], pd.DataFrame, Hull]:
    """Return a map's row, its part in each zone, and its hull."""
    row = {
        "scenario": planned.scenario,
        "basis": planned.basis,
        "range_km2": size.km2,
        "no_analogue_km2": size.no_analogue,
        "aoo_km2": size.occupancy,
        "aoo_is_upper_bound": int(size.cell_km > FINE_KM),
        "cell_km": size.cell_km,
        "mapped_km2": size.mapped,
        "extent": describe_window(size.grid, size.window),
    }
    if planned.today:
        # As in a projection, the change lies midway between losing the uncertain land and keeping it.
        later = size.km2 + size.uncertain / 2
        row.update(present_km2=size.present, uncertain_km2=size.uncertain)
        row.update(percent_change=100 * (later / (size.present or np.nan) - 1))
    inside = pd.DataFrame(size.inside, columns=["inside_km2", "inside_no_analogue_km2"])
    return row, inside.assign(inside_percent=(100 * size.inside[:, 0] / (size.km2 or np.nan)).clip(max=100)), size.hull


def _with_thresholds(table: pd.DataFrame) -> pd.DataFrame:
    """Add the extent of occurrence, which is never under the area of occupancy, and the thresholds of criterion B."""
    if table["polygon_km2"].isna().any():
        warn("A range spans more than half of the globe, so it has no convex polygon and no extent of occurrence.")
    table = table.assign(eoo_km2=np.maximum(table["polygon_km2"], table["aoo_km2"]))
    for column, measure, limits in (
        ("b1_under_km2", "eoo_km2", defaults.EXTENT_THRESHOLDS_KM2),
        ("b2_under_km2", "aoo_km2", defaults.OCCUPANCY_THRESHOLDS_KM2),
    ):
        table[column] = [next((limit for limit in limits if value < limit), np.nan) for value in table[measure]]
    whole_numbers = "records", "inside_records", "b1_under_km2", "b2_under_km2"
    return table.reindex(columns=_COLUMNS).astype(dict.fromkeys(whole_numbers, "Int64")).fillna({"extent": ""})
