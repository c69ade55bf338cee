"""What a projection would make of its scenarios' layers, found without drawing a map."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from ..geodesy import box_in_degrees
from ..learners.model import Model
from ..mapping.dispersal import Dispersal
from ..rasters.futures import futures_of
from ..rasters.map_area import default_window
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..rasters.variable_names import variable_of
from ..runtime.monitor import checkpoint, quietly
from ..text import natural_key
from .checking import Check
from .predicting import model_on_rasters
from .projection import ProjectionSettings, plan_scenarios


@dataclass
class ScenarioCheck(Check):
    """The findings, which are about matches or dispersal, and a description of the scenarios as plain data.

    `layers` are the names that a predictor can be matched with. `area` is west, south, east and north of the land
    that scenarios should cover, and `cell_degrees` is the height of the present's cells.
    """

    predictors: list[str] = field(default_factory=list)
    labels: dict[str, str] = field(default_factory=dict)
    layers: list[str] = field(default_factory=list)
    scenarios: list[dict[str, Any]] = field(default_factory=list)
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
    check = ScenarioCheck(predictors=list(model.names), labels={name: model.labels.brief(name) for name in model.names})
    scenarios: list[Scenario] = []
    with check.about("matches"):
        if present:
            with quietly():
                stack = model_on_rasters(model, present, check_units=False)[1]
            _describe_area(check, model, stack)
        if layers:
            with quietly():
                check.layers = _layer_names(layers)
            scenarios = [
                plan[0] for plan in plan_scenarios(model, present, layers, settings) if plan[0].name != PRESENT
            ]
    futures = futures_of(scenarios)
    check.scenarios = [_describe(scenario, futures[scenario.name].title) for scenario in scenarios]
    if dispersal is not None and scenarios:
        with check.about("dispersal"):
            dispersal.reaches(futures)
    check.conclude(bool(scenarios))
    return check


def _describe_area(check: ScenarioCheck, model: Model, stack: RasterStack) -> None:
    window = default_window(stack, model.study_box, "auto", for_shift=True)
    check.area = list(map(float, box_in_degrees(stack.grid.bounds(window), stack.grid.crs)))
    check.cell_degrees = (check.area[3] - check.area[1]) / window.shape[0]


def _layer_names(layers: Sequence[RasterSource]) -> list[str]:
    """Return a name for each variable among the layers: their own if they share it, and else the part that they do."""
    names: dict[str, set[str]] = {}
    for source in layers:
        checkpoint()
        for band in open_bands([source]):
            names.setdefault(variable_of(band.name), set()).add(band.name)
    return sorted((min(own) if len(own) == 1 else variable for variable, own in names.items()), key=natural_key)


def _describe(scenario: Scenario, title: str) -> dict[str, Any]:
    matches = {
        name: {"layer": band.name, "origin": scenario.origin(name), "reused": name in scenario.reused}
        for name, band in scenario.matches.items()
    }
    return {"name": scenario.name, "title": title or scenario.name, "matches": matches}
