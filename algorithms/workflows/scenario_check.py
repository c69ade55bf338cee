"""What a projection would make of its scenarios' layers, found without drawing a map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import InputError
from ..geodesy import box_in_degrees
from ..learners.model import Model
from ..learners.modelfile import load_model
from ..mapping.dispersal import Dispersal
from ..rasters.futures import Future, futures_of, group_futures
from ..rasters.grid import Window
from ..rasters.map_area import default_window, spread_cells
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..rasters.variable_names import variable_of
from ..runtime.monitor import checkpoint, quietly, warn
from ..text import natural_key
from ..verdict import NONE
from .batch_contents import read_contents
from .batch_scenarios import plan_batch
from .checking import Check
from .predicting import model_on_rasters
from .projection import ProjectionSettings, plan_scenarios

# Each cell of a huge raster costs the reading of a whole block.
_LATTICE_STEPS = 20


@dataclass
class ScenarioCheck(Check):
    """The findings, which are about matches or dispersal, and a description of the scenarios as plain data.

    `layers` are the names that a predictor can be matched with, and `groups` hold the scenarios of each pathway and
    period. `area` is west, south, east and north of the land that scenarios should cover, and `cell_degrees` is the
    height of the present's cells.
    """

    predictors: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    layers: list[str] = field(default_factory=list)
    scenarios: list[dict[str, Any]] = field(default_factory=list)
    groups: list[dict[str, Any]] = field(default_factory=list)
    pathways: dict[str, str] = field(default_factory=dict)
    area: list[float] | None = None
    cell_degrees: float | None = None


def check_scenarios(
    model: Model,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    settings: ProjectionSettings,
    dispersal: Dispersal | None = None,
) -> ScenarioCheck:
    """Return how a projection would sort the layers into scenarios and match them to the model's predictors."""
    check, scenarios = ScenarioCheck(), []
    _add_predictors(check, model)
    with check.about("matches"):
        if present:
            with quietly():
                stack = model_on_rasters(model, present, check_units=False)[1]
            _describe_area(check, stack, default_window(stack, model.study_box, "auto", for_shift=True))
        if layers:
            check.layers = _layer_names(layers)
            for scenario, _, stack in plan_scenarios(model, present, layers, settings):
                scenarios.append(scenario)
                _warn_if_empty(scenario, stack)
    return _concluded(check, scenarios, dispersal)


def check_batch_scenarios(
    batch: Path,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    settings: ProjectionSettings,
    dispersal: Dispersal | None = None,
) -> ScenarioCheck:
    """Return the same for all the models in a batch's folder."""
    if not present:
        raise InputError("A batch needs the rasters of the present. Give those that it was modelled on.")
    check, scenarios, contents = ScenarioCheck(), [], read_contents(batch)
    with check.about("matches"):
        with quietly():
            stack = RasterStack.open(present, ())
        window = stack.grid.covered_by_box(*contents.area).overlap(stack.window) if contents.area else stack.window
        _describe_area(check, stack, window)
        for species in contents.species:
            checkpoint()
            if species.folder and ((model := load_model(species.model)).verdict is None or model.verdict.skill != NONE):
                _add_predictors(check, model)
        check.predictors.sort(key=natural_key)
        if layers:
            check.layers = _layer_names(layers)
            scenarios = plan_batch(contents, present, layers, settings.matches, settings.check_units).scenarios
    return _concluded(check, scenarios, dispersal)


def _add_predictors(check: ScenarioCheck, model: Model) -> None:
    check.labels.update({name: model.labels.brief(name) for name in model.names})
    check.predictors = list(check.labels)


def _describe_area(check: ScenarioCheck, stack: RasterStack, window: Window) -> None:
    if window.size:
        check.area = list(map(float, box_in_degrees(stack.grid.bounds(window), stack.grid.crs)))
        check.cell_degrees = (check.area[3] - check.area[1]) / window.shape[0]


def _warn_if_empty(scenario: Scenario, stack: RasterStack) -> None:
    """Warn if no cell of a lattice has every predictor. Data may lie between them, so it is no error."""
    if np.isnan(stack.values_at(*spread_cells(stack.window, _LATTICE_STEPS))).any(axis=0).all():
        warn(f"In “{scenario.name}”, hardly any cell has a value for every predictor. Check that its layers hold data.")


def _concluded(check: ScenarioCheck, planned: Sequence[Scenario], dispersal: Dispersal | None) -> ScenarioCheck:
    """Describe the scenarios and their groups, and check that each has the year that dispersal needs."""
    scenarios = {scenario.name: scenario for scenario in planned if scenario.name != PRESENT}
    futures = futures_of(list(scenarios.values()))
    for group in group_futures(futures):
        check.groups.append({"name": group.name, "title": group.title, "members": list(group.members)})
        check.pathways.update({group.pathway: Future(pathway=group.pathway).title} if group.pathway else {})
        check.scenarios += [_describe(scenarios[name], futures[name].title) for name in group.members]
    if dispersal is not None and scenarios:
        with check.about("dispersal"):
            dispersal.reaches(futures)
    check.conclude(bool(scenarios))
    return check


def _layer_names(layers: Sequence[RasterSource]) -> list[str]:
    """Return a name for each variable among the layers: their own if they share it, and else the part that they do."""
    names: dict[str, set[str]] = {}
    for source in layers:
        checkpoint()
        with quietly():
            bands = open_bands([source])
        for band in bands:
            names.setdefault(variable_of(band.name), set()).add(band.name)
    return sorted((min(own) if len(own) == 1 else variable for variable, own in names.items()), key=natural_key)


def _describe(scenario: Scenario, title: str) -> dict[str, Any]:
    matches = {
        name: {"layer": band.name, "origin": scenario.origin(name), "reused": name in scenario.reused}
        for name, band in scenario.matches.items()
    }
    return {"name": scenario.name, "title": title or scenario.name, "matches": matches}
