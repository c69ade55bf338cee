"""The layers of the present and of the scenarios, matched with predictors and opened as stacks."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from .. import defaults
from ..errors import InputError
from ..learners.predictors import Predictor
from ..mapping.prediction import scenario_stack
from ..rasters.bands import Band
from ..rasters.opening import open_bands
from ..rasters.scenarios import Scenario, present_scenario, sort_scenarios
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..runtime.monitor import note


def scenario_bands(layers: Sequence[RasterSource]) -> list[Band]:
    """Open the layers one by one, so that they keep their names, which repeat from one scenario to the next."""
    return [band for source in dict.fromkeys(layers) for band in open_bands([source])]


def scenario_stacks(
    predictors: Sequence[Predictor], given: Sequence[Band], now: Sequence[Band], table: Mapping[str, str], owner: str
) -> Iterator[tuple[Scenario, RasterStack]]:
    """Yield and log each scenario in the `given` bands, with its stack. If they are `now` itself, it is the present."""
    names = [predictor.name for predictor in predictors]
    scenarios = (
        [present_scenario(names, now, table, owner)] if given is now else sort_scenarios(names, given, now, table)
    )
    if len(scenarios) > defaults.MAX_SCENARIOS:
        raise InputError(f"The layers make {len(scenarios):,} scenarios. Give at most {defaults.MAX_SCENARIOS:,}.")
    for scenario in scenarios:
        note(f"{scenario.name}: " + "; ".join(f"{name} ← {scenario.origin(name)}" for name in names))
        yield scenario, scenario_stack(predictors, scenario)
