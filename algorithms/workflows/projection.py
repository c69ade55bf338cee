"""A model applied to other places and climates, and what that means for the range."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from .. import defaults
from ..data.bands import Band, RasterSource
from ..data.opening import open_bands
from ..data.scenarios import PRESENT, Scenario, present_scenario, sort_scenarios
from ..data.stack import Box, RasterStack
from ..errors import InputError
from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import agreement_map, binary_map, range_change
from ..mapping.comparing import map_names, open_maps
from ..mapping.extras import extras_for
from ..mapping.mapset import Maps
from ..mapping.prediction import map_window, scenario_stack, write_maps
from ..mapping.units import check_units
from ..monitor import note, quietly, stage, warn
from ..text import file_stems, match_names
from .reduction import for_inputs, transform_source


@dataclass(frozen=True)
class ProjectionSettings:
    """`matches` gives some predictors a part of their layers' names, or "present"."""

    threshold: float
    extras: Sequence[str] = ()
    spread: str = "auto"
    matches: Mapping[str, str] = field(default_factory=dict)
    extent: Box | None = None
    check_units: bool = True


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
    extras = extras_for(model, ["binary", *settings.extras], settings.threshold, settings.spread)
    kinds = {"suitability": legends.suitability(), **{k: v for extra in extras for k, v in extra.legends.items()}}
    rows, tops = [], []
    for at, (scenario, own, stack) in enumerate(planned):
        with stage(0.05 + 0.8 * at / len(planned), 0.05 + 0.8 * (at + 1) / len(planned), f"Mapping {scenario.name}"):
            window = map_window(stack, settings.extent)
            paths = {kind: maps.add(scenario.name, kind, legend, stack, window) for kind, legend in kinds.items()}
            summary = write_maps(own, stack, window, paths, extras)
        tops.append(summary.top)
        note(f"{scenario.name}: {summary.extrapolated:.1%} of the map is extrapolated.")
        outside = {"outside_applicability": 1 - summary.means["applicability"]} if "applicability" in paths else {}
        rows.append({"scenario": scenario.name, "extrapolated": summary.extrapolated, **outside})
    maps.legends["suitability"] = legends.suitability(max(tops))
    binaries = {name: RasterSource(str(file.path), name) for name, file in maps.files["binary"].items()}
    with stage(0.85, 1, "Measuring the ranges"):
        halves = dict.fromkeys(binaries.values(), 0.5)
        ranges = compare_ranges(binaries.pop(PRESENT, None), list(binaries.values()), halves, maps)
    return pd.concat([pd.DataFrame(rows), ranges.drop(columns="scenario")], axis=1), [plan[0] for plan in planned]


def compare_ranges(
    present: RasterSource | None, futures: Sequence[RasterSource], thresholds: Mapping[RasterSource, float], maps: Maps
) -> pd.DataFrame:
    """A row for each map, the present first. It writes each one's change, and their agreement."""
    rows = [{"scenario": PRESENT, **binary_map(open_maps([present]), thresholds[present], None)}] if present else []
    names = file_stems([PRESENT, *map_names(futures)])[1:]
    for at, (name, future) in enumerate(zip(names, futures)):
        with stage(at / (len(futures) + 1), (at + 1) / (len(futures) + 1)):
            own, both = open_maps([future]), present and _overlapping([present, future])
            change: dict[str, float] = {}
            if present and both:
                pair = thresholds[present], thresholds[future]
                change = range_change(both, pair, maps.add(name, "change", legends.CHANGE, both))
            elif present:
                warn(f"“{name}” does not overlap the present, so it has no range change.")
            rows.append({"scenario": name, **binary_map(own, thresholds[future], None), **change})
    if len(futures) > 1 and (stack := _overlapping(futures)):
        with stage(len(futures) / (len(futures) + 1), 1):
            agreement_map(
                stack, [thresholds[future] for future in futures], maps.add("", "agreement", legends.AGREEMENT, stack)
            )
    return pd.DataFrame(rows)


def _overlapping(sources: Sequence[RasterSource]) -> RasterStack | None:
    bands = [open_maps([source]).bands[0] for source in sources]
    return open_maps(sources) if RasterStack(bands, (), bands[0].grid).window.size else None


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
            map_window(stack, settings.extent)
            if settings.check_units:
                with quietly():
                    check_units(own, stack, f"Layers of “{scenario.name}”")
            planned.append((scenario, own, stack))
    return planned


def _for(model: Model, bands: Sequence[Band]) -> Model:
    return for_inputs(model, [band.name for band in bands], transform_source(bands))
