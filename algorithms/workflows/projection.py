"""A model applied to other places and climates, and what that means for the range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import ThresholdedMap
from ..mapping.extras import extras_for
from ..mapping.intervals import predictor_from_model
from ..mapping.mapset import MapSet
from ..mapping.prediction import map_window, write_maps
from ..mapping.units import check_units
from ..rasters.futures import futures_of
from ..rasters.grid import Window
from ..rasters.map_area import default_window
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import Box, RasterStack, check_size
from ..runtime.monitor import note, quietly, stage
from ..text import match_names
from .ranges import RangeComparison, RangeSettings, compare_ranges
from .reduction import model_for_bands
from .scenario_stacks import scenario_bands, scenario_stacks
from .thresholds import ThresholdChoice


@dataclass(frozen=True)
class ProjectionSettings:
    """How to project a model. `matches` gives some predictors a part of their layers' names, or "present"."""

    threshold: ThresholdChoice = field(default_factory=ThresholdChoice)
    extras: Sequence[str] = ()
    spread: str = "auto"
    matches: Mapping[str, str] = field(default_factory=dict)
    extent: Box | None = None
    check_units: bool = True
    map_area: str = "auto"
    ranges: RangeSettings = field(default_factory=RangeSettings)


def project(
    model: Model,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    settings: ProjectionSettings,
    maps: MapSet,
) -> RangeComparison:
    """Map the present, if it is given, and each scenario in `layers`, and compare their ranges.

    Every input is checked before any map is made.
    """
    with stage(0, 0.05):
        threshold, by_fold, description = settings.threshold.for_model(model)
    with stage(0.05, 0.1, "Matching the layers"):
        planned = plan_scenarios(model, present, layers, settings)
        scenarios = [scenario for scenario, _, _ in planned]
        plan = settings.ranges.plan(futures_of(scenarios, settings.ranges.labels), bool(present))
    wanted = ["binary", *["no_analogue"] * model.marks_no_analogue, *settings.extras]
    extras = extras_for(model, wanted, threshold, settings.spread)
    kinds = {"suitability": legends.suitability(), **{k: v for extra in extras for k, v in extra.legends.items()}}
    rows, tops, thresholded, predictors = [], [], {}, {}
    for at, ((scenario, own, stack), window) in enumerate(zip(planned, _windows(model, planned, settings))):
        with stage(0.1 + 0.65 * at / len(planned), 0.1 + 0.65 * (at + 1) / len(planned), f"Mapping {scenario.name}"):
            paths = {kind: maps.add(scenario.name, kind, legend, stack, window) for kind, legend in kinds.items()}
            summary = write_maps(own, stack, window, paths, extras)
        tops.append(summary.top)
        note(f"{scenario.name}: {summary.extrapolated:.1%} of the map is extrapolated.")
        outside = {"outside_applicability": 1 - summary.means["applicability"]} if "applicability" in paths else {}
        rows.append({"scenario": scenario.name, "extrapolated": summary.extrapolated, **outside})
        source = RasterSource(str(paths["suitability"]), scenario.name)
        thresholded[scenario.name] = ThresholdedMap(source, threshold, model.marks_no_analogue)
        if len(by_fold) > 1:
            predictors[source] = predictor_from_model(own, stack, thresholded[scenario.name], by_fold)
    maps.legends["suitability"] = legends.of_model(model, max(tops))
    with stage(0.75, 1, "Measuring the ranges"):
        ranges = compare_ranges(thresholded.pop(PRESENT, None), thresholded, plan, maps, predictors)
    ranges = ranges._replace(table=pd.concat([pd.DataFrame(rows), ranges.table.drop(columns="scenario")], axis=1))
    about = str(model.settings.get("species") or ""), bool(model.settings.get("sensitive"))
    return RangeComparison(*ranges, plan, maps, threshold, description, model.verdict, *about, model, scenarios)


def _windows(
    model: Model, planned: Sequence[tuple[Scenario, Model, RasterStack]], settings: ProjectionSettings
) -> list[Window]:
    """Return the cells to map in each scenario. Those of the study area get one area; other places are whole."""
    stacks, box = [stack for _, _, stack in planned], model.study_box
    if settings.extent:
        # An extent without a CRS is in that of the scenarios' rasters.
        bounds, crs = settings.extent
        first = next(stack for scenario, _, stack in planned if scenario.name != PRESENT)
        return [map_window(stack, (bounds, crs or first.grid.crs)) for stack in stacks]
    windows = [default_window(stack, box, settings.map_area, for_shift=True) for stack in stacks]
    if box and settings.map_area != "whole" and planned[0][0].name == PRESENT and box.window(stacks[0]).size:
        shared = stacks[0].grid.bounds(windows[0]), stacks[0].grid.crs
        for at, stack in enumerate(stacks[1:], 1):
            if box.window(stack).size and (cut := stack.grid.covered_by_box(*shared).overlap(stack.window)).size:
                windows[at] = cut
    for window in windows:
        check_size(window, "The map", "Set a smaller extent.")
    return windows


def plan_scenarios(
    model: Model, present: Sequence[RasterSource], layers: Sequence[RasterSource], settings: ProjectionSettings
) -> list[tuple[Scenario, Model, RasterStack]]:
    """Return each scenario with the form of the model that suits it, and its stack."""
    now = open_bands(present) if present else []
    bands = scenario_bands(layers)
    planned = []
    for given in filter(None, (now, bands)):
        own = model_for_bands(model, given)
        names = match_names(settings.matches, list({*own.names, *model.names}), "predictor to match", "model's")
        table = dict(zip(names, settings.matches.values()))
        for scenario, stack in scenario_stacks(own.predictors, given, now, table, "The model"):
            if settings.check_units:
                with quietly():
                    check_units(own, stack, f"Layers of “{scenario.name}”")
            planned.append((scenario, own, stack))
    return planned
