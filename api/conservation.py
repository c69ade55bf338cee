"""A range's assessment, and sites for the next survey."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..algorithms import defaults
from ..algorithms.errors import InputError
from ..algorithms.reports.conservation import assessment_report, survey_report
from ..algorithms.workflows import assessment, surveying
from ..algorithms.workflows.predicting import model_on_rasters
from .checks import PathLike, as_path, check_choice, check_number
from .display import Displayed, Summary
from .frames import Points, as_frame, as_polygons, as_table
from .models import as_model
from .rasters import Rasters, as_source, as_sources, sources_for
from .running import running
from .settings import as_threshold, shown_settings

_SHOWN = "scenario", "basis", "range_km2", "eoo_km2", "aoo_km2", "aoo_is_upper_bound", "inside_percent"
_HTML = ".html", ".htm"


@dataclass(frozen=True, repr=False, eq=False)
class RangeAssessment(Displayed):
    """The measures of a range, which `assess_range` returns.

    Attributes
    ----------
    warnings : list of str
        What may change how the figures are read.
    """

    warnings: list[str]
    _details: assessment.RangeAssessment

    @property
    def table(self) -> pd.DataFrame:
        """A row for the records and for each map, with the extent of occurrence and the area of occupancy."""
        return self._details.table.copy()

    @property
    def by_area(self) -> pd.DataFrame:
        """The part of each of those rows that lies in each polygon or name."""
        return self._details.by_area.copy()

    @property
    def extents(self) -> pd.DataFrame:
        """The convex polygons, with their shapes in WGS 84 as well-known binary in the column `wkb`."""
        polygons = self._details.extents()
        return polygons.attributes.assign(wkb=polygons.wkb)

    def _summary(self) -> Summary:
        table = self._details.table[list(_SHOWN)].dropna(axis=1, how="all")
        return Summary("Range assessment", self._details.verdict, {}, table, self.warnings)


def assess_range(
    records: Points = None,
    *,
    likely_range: Any = None,
    present: Any = None,
    futures: Rasters = (),
    areas: Any = None,
    name_field: str = "",
    threshold: float | str = "auto",
    model: Any = None,
    species: str = "",
    crs: str | int = "",
    report: PathLike | None = None,
    sensitive: bool = False,
    threads: int = 0,
) -> RangeAssessment:
    """Measure the extent of occurrence, the area of occupancy and the share in polygons, as “Assess a range” does.

    Parameters
    ----------
    records : points, optional
        The species' records.
    likely_range : raster, optional
        The range from `model_species`, or any map of 0 and 1.
    present : raster, optional
        Today's binary or suitability map, with which the futures are compared.
    futures : rasters, optional
        A binary, suitability or change map for each scenario, or the folder of a projection.
    areas : path, layer or GeoDataFrame, optional
        Polygons, such as reserves. Where they overlap, the land counts once.
    name_field : str, optional
        The field that names the areas. Polygons of one name are joined.
    threshold : float or str, default="auto"
        For suitability maps: a value, or the name of one of the model's `thresholds`.
    model : model, optional
        The model that made the maps, if they lack their thresholds.
    species, crs : optional
        Which species to use, and the CRS of records that have none.
    report : str or Path, optional
        An HTML file to write.
    sensitive : bool, default=False
        Whether to keep maps and places out of the report.
    threads : int, optional
        By default, there is one for each core.

    Returns
    -------
    RangeAssessment

    Examples
    --------
    >>> today = api.predict_raster(model, rasters, folder / "today.tif")
    >>> api.assess_range(records, present=today).table["basis"].tolist()
    ['records', 'suitable land']
    """
    if name_field and areas is None:
        raise InputError("“name_field” names a field of the areas, but there are none. Give “areas” too.")
    today = [None if each is None else as_source(each) for each in (likely_range, present)]
    later, choice = as_sources(futures), as_threshold(threshold)
    with running([records, areas, model, *today, *later], threads) as run:
        page = None if report is None else run.outputs.stage(as_path(report, "report", _HTML))
        table = None if records is None else as_table(records, crs)
        polygons = None if areas is None else as_polygons(areas, with_gaps=True)
        inputs = assessment.RangeInputs(table, today[0], today[1], later, polygons, name_field, species)
        found = assessment.assess_range(inputs, choice, None if model is None else as_model(model))
        if page:
            assessment_report(page, found, sensitive, shown_settings(threshold=threshold, name_field=name_field))
    return RangeAssessment(run.warnings, found)


def survey_sites(
    model: Any,
    rasters: Rasters,
    records: Points,
    *,
    aim: str = "populations",
    sites: int = defaults.SURVEY_SITES,
    spacing_km: float = 0,
    areas: Any = None,
    distance_km: float = 0,
    species: str = "",
    crs: str | int = "",
    report: PathLike | None = None,
    sensitive: bool = False,
    check_units: bool = True,
    seed: int = defaults.SEED,
    threads: int = 0,
) -> pd.DataFrame:
    """Rank well-spaced sites for the next survey, as “Choose survey sites” does.

    Parameters
    ----------
    model : model
        The species' model.
    rasters : rasters
        Its predictors.
    records : points
        The known records. Absences count as places that have been surveyed.
    aim : {"populations", "model"}, default="populations"
        Whether to find new populations, or to improve the model.
    sites : int, default=20
        How many sites to choose.
    spacing_km : float, optional
        The least distance between sites, and from the records. By default, it follows from the area and `sites`.
    areas : path, layer or GeoDataFrame, optional
        Polygons to search within.
    distance_km : float, optional
        Without polygons, how far from the records to search. By default, their median distance from their centre.
    species, crs, report, sensitive, threads : optional
        As in `assess_range`.
    check_units : bool, default=True
        As in `predict_raster`.
    seed : int, default=0
        It draws the candidate cells of a large area.

    Returns
    -------
    DataFrame
        A row for each site, the best first, with its position and the reason for it.

    Examples
    --------
    >>> api.survey_sites(model, rasters, records, aim="model", sites=3)["rank"].tolist()
    [1, 2, 3]
    """
    sources = as_sources(rasters)
    with running([model, records, areas, *sources], threads) as run:
        page = None if report is None else run.outputs.stage(as_path(report, "report", _HTML))
        settings = surveying.SurveySettings(
            check_choice("aim", aim, defaults.SURVEY_AIMS),
            check_number("sites", sites, 1, defaults.MAX_SURVEY_SITES, whole=True),
            check_number("spacing_km", spacing_km, 0),
            None if areas is None else as_polygons(areas),
            check_number("distance_km", distance_km, 0),
            species,
            check_number("seed", seed, 0, 2**31 - 2, whole=True),
        )
        fitted = as_model(model)
        fitted, stack = model_on_rasters(fitted, sources_for(fitted, sources), check_units)
        plan = surveying.plan_survey(fitted, stack, as_table(records, crs), settings)
        if page:
            survey_report(page, plan, fitted, stack, sensitive, shown_settings(aim=aim, sites=sites, seed=seed))
    return as_frame(plan.sites)
