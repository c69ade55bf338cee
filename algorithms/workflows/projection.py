"""A model applied to other places and climates, and what that means for the range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from .. import defaults
from ..errors import InputError
from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import ThresholdedMap, agreement_map, binary_map, open_thresholded_maps, range_change
from ..mapping.comparing import map_names
from ..mapping.extras import extras_for
from ..mapping.intervals import FoldPredictions, FoldPredictor, Intervals, predictor_from_map, predictor_from_model
from ..mapping.mapset import Maps
from ..mapping.prediction import map_window, scenario_stack, write_maps
from ..mapping.units import check_units
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.map_area import default_window, describe_window
from ..rasters.opening import open_bands
from ..rasters.scenarios import PRESENT, Scenario, present_scenario, sort_scenarios
from ..rasters.sources import RasterSource
from ..rasters.stack import Box, RasterStack, check_size
from ..runtime.monitor import note, quietly, stage, warn
from ..text import file_stems, match_names
from .reduction import for_inputs, transform_source


@dataclass(frozen=True)
class ProjectionSettings:
    """`matches` gives some predictors a part of their layers' names, or "present".

    `fold_thresholds` are those of the fold models, from which the intervals come.
    """

    threshold: float
    extras: Sequence[str] = ()
    spread: str = "auto"
    matches: Mapping[str, str] = field(default_factory=dict)
    extent: Box | None = None
    check_units: bool = True
    fold_thresholds: Sequence[float] = ()
    map_area: str = "auto"


def project(
    model: Model,
    present: Sequence[RasterSource],
    layers: Sequence[RasterSource],
    settings: ProjectionSettings,
    maps: Maps,
) -> tuple[pd.DataFrame, list[Scenario]]:
    """A row for the present, if it is given, and for each scenario. Every input is checked before any map is made."""
    with stage(0, 0.05, "Matching the layers"):
        planned = _plan(model, present, layers, settings)
    words = ["binary", *["no_analogue"] * model.marks_no_analogue, *settings.extras]
    extras = extras_for(model, words, settings.threshold, settings.spread)
    kinds = {"suitability": legends.suitability(), **{k: v for extra in extras for k, v in extra.legends.items()}}
    rows, tops, cuts, voters = [], [], {}, {}
    for at, ((scenario, own, stack), window) in enumerate(zip(planned, _windows(model, planned, settings))):
        with stage(0.05 + 0.7 * at / len(planned), 0.05 + 0.7 * (at + 1) / len(planned), f"Mapping {scenario.name}"):
            paths = {kind: maps.add(scenario.name, kind, legend, stack, window) for kind, legend in kinds.items()}
            summary = write_maps(own, stack, window, paths, extras)
        tops.append(summary.top)
        note(f"{scenario.name}: {summary.extrapolated:.1%} of the map is extrapolated.")
        outside = {"outside_applicability": 1 - summary.means["applicability"]} if "applicability" in paths else {}
        rows.append({"scenario": scenario.name, "extrapolated": summary.extrapolated, **outside})
        source = RasterSource(str(paths["suitability"]), scenario.name)
        cut = cuts[scenario.name] = ThresholdedMap(source, settings.threshold, model.marks_no_analogue)
        if len(settings.fold_thresholds) > 1:
            voters[source] = predictor_from_model(own, stack, cut, settings.fold_thresholds)
    maps.legends["suitability"] = legends.of_model(model, max(tops))
    with stage(0.75, 1, "Measuring the ranges"):
        ranges = compare_ranges(cuts.pop(PRESENT, None), list(cuts.values()), maps, voters)
    return pd.concat([pd.DataFrame(rows), ranges.drop(columns="scenario")], axis=1), [plan[0] for plan in planned]


def measure_map(cut: ThresholdedMap, path: Path | None = None) -> dict[str, Any]:
    """Return a map's suitable area with its interval, and the area that it is of. With a path, write the binary map."""
    return _measured(cut, path, predictor_from_map(cut))[0]


def _measured(
    cut: ThresholdedMap, path: Path | None, voter: FoldPredictor
) -> tuple[dict[str, Any], Intervals, FoldPredictions]:
    areas, intervals, stack = binary_map(cut, path), Intervals(cut), open_thresholded_maps([cut])
    votes = intervals.votes(voter)
    ends = intervals.of_area(votes, areas["suitable_km2"])
    return {**areas, **ends, "extent": describe_window(stack.grid, stack.window)}, intervals, votes


def compare_ranges(
    present: ThresholdedMap | None,
    futures: Sequence[ThresholdedMap],
    maps: Maps,
    voters: Mapping[RasterSource, FoldPredictor] | None = None,
) -> pd.DataFrame:
    """Return a row for each map, the present first. It writes each one's change, and their agreement.

    Intervals come from a map's voter or, without one, from its alternative thresholds.
    """

    def voter(cut: ThresholdedMap) -> FoldPredictor:
        return (voters or {}).get(cut.source) or predictor_from_map(cut)

    rows = []
    if present:
        areas, lattice, now = _measured(present, None, voter(present))
        rows.append({"scenario": PRESENT, **areas})
    names = file_stems([PRESENT, *map_names([future.source for future in futures])])[1:]

    for at, (name, future) in enumerate(zip(names, futures)):
        with stage(at / (len(futures) + 1), (at + 1) / (len(futures) + 1)):
            with stage(0, 0.5):
                areas, own_lattice, votes = _measured(future, None, voter(future))
            if present and (both := _overlapping([present, future])):
                with stage(0.5, 1):
                    change = range_change(present, future, maps.add(name, "change", legends.CHANGE, both))
                then = votes if own_lattice.same_as(lattice) else lattice.votes(voter(future))
                areas.update(change, **lattice.of_change(now, then, change))
            elif present:
                warn(f"“{name}” does not overlap the present, so it has no range change.")
            rows.append({"scenario": name, **areas})
    if len(futures) > 1 and (stack := _overlapping(futures)):
        with stage(len(futures) / (len(futures) + 1), 1):
            agreement_map(futures, maps.add("", "agreement", legends.AGREEMENT, stack))
    return pd.DataFrame(rows)


def _overlapping(cuts: Sequence[ThresholdedMap]) -> RasterStack | None:
    bands = [open_thresholded_maps([cut]).bands[0] for cut in cuts]
    return open_thresholded_maps(cuts) if RasterStack(bands, (), bands[0].grid).window.size else None


def _windows(
    model: Model, planned: Sequence[tuple[Scenario, Model, RasterStack]], settings: ProjectionSettings
) -> list[Window]:
    """Return the cells to map in each scenario. Those of the study area get one area; other places are whole."""
    stacks, box = [stack for _, _, stack in planned], model.study_box
    if settings.extent:
        return [map_window(stack, settings.extent) for stack in stacks]
    windows = [default_window(stack, box, settings.map_area, for_shift=True) for stack in stacks]
    if box and settings.map_area != "whole" and planned[0][0].name == PRESENT and box.window(stacks[0]).size:
        shared = stacks[0].grid.bounds(windows[0]), stacks[0].grid.crs
        for at, stack in enumerate(stacks[1:], 1):
            if box.window(stack).size and (cut := stack.grid.covered_by_box(*shared).overlap(stack.window)).size:
                windows[at] = cut
    for window in windows:
        check_size(window, "The map", "Set a smaller extent.")
    return windows


def _plan(
    model: Model, present: Sequence[RasterSource], layers: Sequence[RasterSource], settings: ProjectionSettings
) -> list[tuple[Scenario, Model, RasterStack]]:
    now = open_bands(present) if present else []
    # Opened one by one, layers keep their names, which repeat from one scenario to the next.
    bands = [band for source in dict.fromkeys(layers) for band in open_bands([source])]
    planned = []
    for given in filter(None, (now, bands)):
        own = _for(model, given)
        names = match_names(settings.matches, list({*own.names, *model.names}), "predictor to match", "model's")
        table = dict(zip(names, settings.matches.values()))
        if given is now:
            scenarios = [present_scenario(own.names, now, table, "The model")]
        else:
            scenarios = sort_scenarios(own.names, bands, now, table)
        if len(scenarios) > defaults.MAX_SCENARIOS:
            raise InputError(f"The layers make {len(scenarios):,} scenarios. Give at most {defaults.MAX_SCENARIOS:,}.")
        for scenario in scenarios:
            note(f"{scenario.name}: " + "; ".join(f"{name} ← {scenario.origin(name)}" for name in own.names))
            stack = scenario_stack(own.predictors, scenario)
            if settings.check_units:
                with quietly():
                    check_units(own, stack, f"Layers of “{scenario.name}”")
            planned.append((scenario, own, stack))
    return planned


def _for(model: Model, bands: Sequence[Band]) -> Model:
    return for_inputs(model, [band.name for band in bands], transform_source(bands))
