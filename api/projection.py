"""A model applied to other climates or places."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..algorithms import defaults
from ..algorithms.mapping.dispersal import Dispersal
from ..algorithms.mapping.mapset import MapSet
from ..algorithms.reports.maps import map_panels
from ..algorithms.reports.projection import projection_report
from ..algorithms.workflows.projection import ProjectionSettings, project
from ..algorithms.workflows.ranges import RangeComparison, RangeSettings
from .checks import Names, PathLike, as_names, as_path, check_choice, check_number
from .display import Displayed, Summary
from .models import as_model
from .plots import Plot, require_map
from .rasters import Extent, Rasters, as_box, as_sources, sources_for
from .running import running
from .settings import as_threshold, shown_settings

_MOST_PANELS = 20
_SHOWN = "scenario", "suitable_km2", "lost_km2", "kept_km2", "gained_km2", "no_analogue_km2", "extrapolated"


@dataclass(frozen=True, repr=False, eq=False)
class Projection(Displayed):
    """The maps and areas of several scenarios, which `project_model` returns.

    Attributes
    ----------
    report : Path
        The report, which is in the folder of the maps.
    warnings : list of str
        What may change how the maps are read.
    """

    report: Path
    warnings: list[str]
    _details: RangeComparison

    @property
    def table(self) -> pd.DataFrame:
        """A row for the present, if it was given, and for each scenario, with areas in km² and their intervals."""
        return self._details.table.copy()

    @property
    def summary(self) -> pd.DataFrame:
        """A row for each pathway and period, with the mean over its climate models, their range, and the refugia."""
        return self._details.summary.copy()

    @property
    def refugia_km2(self) -> float | None:
        """The area that is suitable today and in every scenario, or None without the present."""
        return self._details.refugia_km2

    @property
    def threshold(self) -> float:
        """The suitability from which a cell counts as suitable."""
        return self._details.threshold

    @property
    def maps(self) -> dict[str, dict[str, Path]]:
        """The files, by kind of map and then by scenario, as in `maps["suitability"]["present"]`."""
        return {
            kind: {scenario: self.report.with_name(file.path.name) for scenario, file in files.items()}
            for kind, files in self._details.maps.files.items()
        }

    def plot(self, kind: str = "suitability", scenarios: Names = None) -> Plot:
        """Draw one kind of map, such as "change", side by side for some `scenarios`, or else for the first 20."""
        maps = self._details.maps
        paths = self.maps[check_choice("kind", kind, maps.files)]
        names = [check_choice("scenarios", name, paths) for name in as_names(scenarios)] or list(paths)[:_MOST_PANELS]
        files = {name: maps.files[kind][name]._replace(path=require_map(paths[name])) for name in names}
        return Plot(map_panels(files, maps.legends[kind]))

    def _summary(self) -> Summary:
        details = self._details
        facts = {"Threshold": details.description, "Maps": ", ".join(self.maps), "Report": self.report}
        table = details.table[[name for name in _SHOWN if name in details.table]]
        return Summary("Projection", details.verdict, facts, table, self.warnings)


def project_model(
    model: Any,
    scenarios: Rasters,
    folder: PathLike,
    *,
    present: Rasters = (),
    threshold: float | str = "auto",
    dispersal: float | None = None,
    baseline_year: int = defaults.BASELINE_YEAR,
    present_range: PathLike | None = None,
    scenario_labels: Mapping[str, str] | None = None,
    extra_maps: Names = (),
    matches: Mapping[str, str] | None = None,
    extent: Extent | None = None,
    map_area: str = "auto",
    check_units: bool = True,
    threads: int = 0,
) -> Projection:
    """Map other climates or places and measure the change in range, as “Project to other climates or places” does.

    Parameters
    ----------
    model : model
        The model to apply.
    scenarios : rasters
        The layers of all the scenarios together. A multi-band file is a scenario, and so are the layers of one
        folder, or those named alike, such as bio1_2070 and bio12_2070.
    folder : str or Path
        It gets the maps and report.html.
    present : rasters, optional
        Today's predictors, for the change in range, and for the layers that no scenario has.
    threshold : float or str, default="auto"
        The suitability from which a cell is suitable, or the name of one of the model's `thresholds`.
    dispersal : float, optional
        The km that the species can spread in a year. It adds a case between no dispersal and full dispersal.
    baseline_year : int, default=2000
        The year in which dispersal starts. It lasts until the middle of each scenario's period.
    present_range : str or Path, optional
        A map with 1 where the species lives, from which dispersal starts. By default, all land that is suitable today.
    scenario_labels : dict, optional
        For a part of some scenarios' names, what they are, as in `{"hot": "MIROC6 / ssp585 / 2081-2100"}`. An empty
        part stays as the names tell it.
    extra_maps : list of str, optional
        Any of "mess", "clamping", "applicability", "spread" and "limiting".
    matches : dict, optional
        For a predictor whose layers' names do not tell, the part of the names that marks them, or "present" to hold
        it as it is.
    extent : (west, south, east, north), optional
        The part to map, in the CRS of each scenario's rasters.
    map_area : {"auto", "surroundings", "whole"}, default="auto"
        Without an extent, "auto" maps regional rasters whole, and else only the study area's surroundings.
    check_units, threads : optional
        As in `predict_raster`.

    Returns
    -------
    Projection

    Examples
    --------
    >>> _, elsewhere = api.example_data(folder / "elsewhere", seed=1)
    >>> projection = api.project_model(model, elsewhere, folder / "projection", present=rasters)
    >>> projection.table["scenario"].tolist()
    ['present', 'elsewhere']
    >>> projection.plot("change").save(folder / "change.png")
    """
    now, layers, folder = as_sources(present), as_sources(scenarios), Path(as_path(folder, "folder")).absolute()
    extras = [check_choice("extra_maps", kind, defaults.EXTRA_MAPS) for kind in as_names(extra_maps)]
    area = check_choice("map_area", map_area, defaults.MAP_AREAS)
    origin = as_sources(() if present_range is None else as_path(present_range, "present_range"))
    year = check_number("baseline_year", baseline_year, 1800, 2300, whole=True)
    speed = None if dispersal is None else Dispersal(check_number("dispersal", dispersal), year)
    ranges = RangeSettings(speed, next(iter(origin), None), dict(scenario_labels or {}))
    settings = ProjectionSettings(
        as_threshold(threshold), extras, "auto", dict(matches or {}), as_box(extent), check_units, area, ranges
    )
    with running([model, *now, *layers, *origin], threads) as run:
        fitted, report = as_model(model), run.outputs.stage(folder / "report.html")
        sources = sources_for(fitted, [*now, *layers])
        maps = MapSet(lambda stem: run.outputs.stage(folder / f"{stem}.tif"))
        found = project(fitted, sources[: len(now)], sources[len(now) :], settings, maps)
        shown = shown_settings(learner=fitted.core.title, predictors=", ".join(fitted.names), map_area=area)
        projection_report(report, found, shown)
    return Projection(folder / "report.html", run.warnings, found)
