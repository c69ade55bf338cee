"""Where to survey next, either to find new populations or to improve a model."""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from .. import defaults
from ..background.areas import Area, Buffer, Polygon, Polygons
from ..background.random_cells import draw_cells
from ..conservation import sites
from ..errors import InputError
from ..geodesy import WGS84, geocentric, transform
from ..learners.model import Model
from ..learners.predictors import encode_cells
from ..mapping import legends
from ..mapping.extras import beyond_range, fold_models
from ..mapping.prediction import write_maps
from ..rasters.geotiff import MapFile
from ..rasters.grid import Grid, Window, cell_keys
from ..rasters.stack import RasterStack, check_size
from ..records.locating import LocatedTable
from ..records.occurrences import ABSENT, OFF_RASTERS, ON_NODATA, SAME_CELL, USED, Occurrences, place_records
from ..runtime.monitor import note, quietly, stage, warn
from ..tables.table import Table
from ..text import count, rounded
from ..verdict import Verdict
from .thresholds import ThresholdChoice

_OVERVIEW_CELLS = 400


@dataclass(frozen=True)
class SurveySettings:
    """A `spacing_km` or `distance_km` of 0 is chosen from the data. `areas` replace the land near the records."""

    aim: str = defaults.SURVEY_AIMS[0]
    sites: int = defaults.SURVEY_SITES
    spacing_km: float = 0
    areas: Polygons | None = None
    distance_km: float = 0
    species: str = ""
    seed: int = defaults.SEED


@dataclass(frozen=True)
class SurveyPlan:
    """The ranked `sites`, in the records' CRS. `searched` describes the land, whose cells lie in `window`."""

    sites: Table
    settings: SurveySettings
    searched: str
    candidates: int
    window: Window
    records: LocatedTable
    verdict: Verdict | None


def plan_survey(model: Model, stack: RasterStack, table: Table, settings: SurveySettings) -> SurveyPlan:
    """Choose sites that are spaced from each other and from the records, including those of absence."""
    if settings.aim not in defaults.SURVEY_AIMS:
        raise InputError(f"There is no aim “{settings.aim}”. Choose {' or '.join(defaults.SURVEY_AIMS)}.")
    with stage(0, 0.1, "Placing the records"):
        records = place_records(table, stack, settings.species)
    note(f"{records.summary()}.")
    lon, lat = records.used_points.lonlat
    area: Area = Buffer(stack.grid, lon, lat, settings.distance_km)
    searched = area.description
    if areas := settings.areas and settings.areas.checked("The layer of areas"):
        area, searched = Polygon(stack.grid, areas), "the given polygons"
    with stage(0.1, 0.4, "Reading the candidates"):
        rows, columns, values = _candidates(model, stack, area, settings.seed)
    if len(rows) == 0:
        raise InputError(f"No cell with data has its centre in {searched}. Give a larger area, or finer rasters.")
    places = geocentric(*stack.grid.centres(rows, columns), stack.grid.crs)
    spacing = settings.spacing_km or sites.default_spacing(places, settings.sites)
    with stage(0.4, 0.7, "Scoring the candidates"):
        facts, space, known = _describe(model, values, places, records)
    visited = records.table.take(
        np.flatnonzero(np.isin(records.fate, (USED, SAME_CELL, ABSENT, ON_NODATA, OFF_RASTERS)))
    )
    facts["nearest_record_km"] = sites.km_to_nearest(places, geocentric(*visited.lonlat))
    free = (facts["nearest_record_km"].to_numpy() >= spacing) & ~np.isin(cell_keys(rows, columns), visited.cell_keys)
    with stage(0.7, 1, "Choosing the sites"):
        if settings.aim == "model":
            doubt = facts["deviation"].fillna(0).to_numpy()
            choice = sites.most_informative(doubt, space, known, places, free, settings.sites, spacing)
        else:
            free &= facts["no_analogue"].to_numpy() == 0
            choice = sites.best_spaced(facts["suitability"].to_numpy(), places, free, settings.sites, spacing)
    _check_number(len(choice.cells), settings.sites, spacing, searched)
    chosen = facts.iloc[choice.cells].reset_index(drop=True)
    cells = rows[choice.cells], columns[choice.cells]
    lon, lat = transform(*stack.grid.centres(*cells), stack.grid.crs, WGS84)
    frame = pd.DataFrame({"rank": np.arange(1, len(chosen) + 1), "score": choice.scores}).join(chosen)
    frame = frame.assign(longitude=(lon + 180) % 360 - 180, latitude=lat, reason=_reasons(chosen, model, settings.aim))
    note(f"Chose {count(len(frame), 'site')} in {searched}, at least {spacing:,g} km apart and from any record.")
    points = Table(frame, *stack.grid.points(*cells, records.table), records.table.crs)
    used = replace(settings, spacing_km=spacing, areas=areas, species=records.species)
    window = Window.around(rows, columns, 1).overlap(stack.window)
    return SurveyPlan(points, used, searched, len(rows), window, records.used_points, model.verdict)


def overview_map(model: Model, stack: RasterStack, window: Window, path: Path) -> tuple[MapFile, legends.Ramp]:
    """Write a suitability map of a window for a report, on cells that are coarse enough to be quick."""
    step, grid = max(window.shape) // _OVERVIEW_CELLS + 1, stack.grid
    west, _, _, north = grid.bounds(window)
    shape = (-(-side // step) for side in window.shape)
    coarse = stack.on(Grid(grid.crs, west, north, step * grid.cell_width, step * grid.cell_height, *shape))
    with quietly():
        summary = write_maps(model, coarse, coarse.window, {"suitability": path})
    return MapFile(path, coarse.grid, coarse.window), legends.of_model(model, summary.top)


def _candidates(model: Model, stack: RasterStack, area: Area, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows, columns and encoded values of the area's cells, or of random ones if it is large."""
    window = area.window.overlap(stack.window)
    check_size(window, "The area to search", "Use a smaller area or coarser rasters.")
    if window.size > defaults.SURVEY_CANDIDATES:
        rows, columns, values = draw_cells(stack, area, window, defaults.SURVEY_CANDIDATES, seed)
    else:
        rows, columns = window.cells(np.arange(window.size))
        inside = area.contains(rows, columns)
        rows, columns = rows[inside], columns[inside]
        values = stack.values_at(rows, columns)
    usable, encoded = _predictable(model, values)
    return rows[usable], columns[usable], encoded


def _predictable(model: Model, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return which cells have every predictor and no class that is new to the model, and their encoded values."""
    complete = np.flatnonzero(~np.isnan(values).any(axis=0))
    encoded = encode_cells(values[:, complete], model.predictors)
    seen = ~model.unseen(encoded)[0]
    return complete[seen], encoded[:, seen]


def _describe(
    model: Model, values: np.ndarray, places: np.ndarray, records: Occurrences
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray]:
    """Return facts on the candidates, and the candidates and the records in the space of environment and position."""
    surveyed = np.flatnonzero(np.isin(records.fate, (USED, ABSENT)))
    surveyed = surveyed[np.lexsort(records.table.lonlat[:, surveyed])]
    usable, at_records = _predictable(model, records.values[:, surveyed])
    if len(usable) == 0:
        raise InputError(
            "Every record has a class that the model does not know. Give the model's own records and rasters."
        )
    number, core = len(places), model.learner.core_values(np.hstack([values, at_records]))
    own, predictors = core[:, :number], model.core.predictors_
    environments = sites.environments(model, core, number)
    unlike = sites.distance_to_nearest(environments[:number], environments[number:])
    deviation = np.full(number, np.nan)
    if len(model.fold_models) > 1 or not model.marks_no_analogue:
        scores = [member.predict_encoded(member.recode(own, predictors)) for member in fold_models(model)]
        deviation = np.std(scores, axis=0, ddof=1)
    else:
        warn("The model was saved without those of its folds, so their disagreement plays no part.")
    facts = {
        "suitability": model.core.predict_encoded(own).astype(float),
        "deviation": deviation.astype(float),
        "novelty_percent": 100 * np.searchsorted(np.sort(unlike), unlike) / number,
        "no_analogue": (beyond_range(predictors, own) > 0).astype(int),
    }
    positions = np.vstack([places, geocentric(*records.table.lonlat[:, surveyed[usable]])])
    space = np.hstack([environments, sites.standardised(positions, number)])
    return pd.DataFrame(facts), space[:number], space[number:]


def _check_number(found: int, wanted: int, spacing: float, searched: str) -> None:
    remedy = "Lower the spacing, or search a wider area."
    if found == 0:
        raise InputError(f"No cell that can be a site in {searched} is {spacing:,g} km from every record. {remedy}")
    if found < wanted:
        warn(f"There is room for only {count(found, 'site')} at a spacing of {spacing:,g} km. {remedy}")


def _reasons(chosen: pd.DataFrame, model: Model, aim: str) -> list[str]:
    """Return a sentence or two on why each site was chosen."""
    with quietly():
        threshold = ThresholdChoice().for_model(model)[0]
    if aim == "populations" and (poor := int((chosen["suitability"] < threshold).sum())):
        warn(
            f"Suitability is under the model's threshold at {count(poor, 'site')}. A lower spacing allows better ones."
        )
    reasons = []
    for site in chosen.itertuples():
        away = f"The nearest record is {rounded(site.nearest_record_km)} km away."
        if aim == "populations":
            rating = "Suitable" if site.suitability >= threshold else "The best that is left, but under the threshold"
            reasons.append(f"{rating} ({site.suitability:.2g}). {away}")
            continue
        unlike = f"Less like the records' environments than {int(site.novelty_percent)}% of the area."
        unlike = "Beyond the environments that trained the model." if site.no_analogue else unlike
        doubt = f" Suitability is {site.suitability:.2g} ± {site.deviation:.1g} across folds." * (site.deviation >= 0)
        reasons.append(f"{unlike}{doubt} {away}")
    return reasons
