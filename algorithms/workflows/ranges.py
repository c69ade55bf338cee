"""The suitable area of maps, and its change from the present to other scenarios."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import ThresholdedMap, agreement_map, binary_map, open_thresholded_maps, range_change
from ..mapping.comparing import map_names
from ..mapping.intervals import FoldPredictions, FoldPredictor, Intervals, predictor_from_map
from ..mapping.mapset import MapSet
from ..rasters.map_area import describe_window
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..runtime.monitor import stage, warn
from ..text import file_stems
from ..verdict import Verdict
from .thresholds import ThresholdChoice, map_verdict


@dataclass(frozen=True)
class RangeComparison:
    """The areas of several maps, with a row of `table` for each. `description` gives the threshold in words."""

    table: pd.DataFrame
    maps: MapSet
    threshold: float
    description: str
    verdict: Verdict | None
    scenarios: Sequence[Scenario] = ()


def measure_range_change(
    sources: Sequence[RasterSource], choice: ThresholdChoice, model: Model | None, maps: MapSet
) -> RangeComparison:
    """Compare the first suitability map, of the present, with each of the others."""
    (present, *futures), description = choice.for_maps(sources, model)
    table = compare_ranges(present, futures, maps)
    return RangeComparison(table, maps, present.threshold, description, map_verdict(sources, model))


def measure_map(thresholded: ThresholdedMap, path: Path | None = None) -> dict[str, Any]:
    """Return a map's suitable area with its interval, and the area that it is of. With a path, write the binary map."""
    return _measure(thresholded, path, predictor_from_map(thresholded))[0]


def _measure(
    thresholded: ThresholdedMap, path: Path | None, predictor: FoldPredictor
) -> tuple[dict[str, Any], Intervals, FoldPredictions]:
    """Return a map's areas, with the lattice and the fold predictions that gave their intervals."""
    areas, intervals, stack = (
        binary_map(thresholded, path),
        Intervals(thresholded),
        open_thresholded_maps([thresholded]),
    )
    votes = intervals.votes(predictor)
    ends = intervals.of_area(votes, areas["suitable_km2"])
    return {**areas, **ends, "extent": describe_window(stack.grid, stack.window)}, intervals, votes


def compare_ranges(
    present: ThresholdedMap | None,
    futures: Sequence[ThresholdedMap],
    maps: MapSet,
    predictors: Mapping[RasterSource, FoldPredictor] | None = None,
) -> pd.DataFrame:
    """Return a row for each map, the present first. Write each one's change, and their agreement.

    Intervals come from a map's fold predictor or, without one, from its alternative thresholds.
    """

    def predictor(thresholded: ThresholdedMap) -> FoldPredictor:
        return (predictors or {}).get(thresholded.source) or predictor_from_map(thresholded)

    rows = []
    if present:
        areas, lattice, now = _measure(present, None, predictor(present))
        rows.append({"scenario": PRESENT, **areas})
    names = file_stems([PRESENT, *map_names([future.source for future in futures])])[1:]

    for at, (name, future) in enumerate(zip(names, futures)):
        with stage(at / (len(futures) + 1), (at + 1) / (len(futures) + 1)):
            with stage(0, 0.5):
                areas, own_lattice, votes = _measure(future, None, predictor(future))
            if present and (both := _overlapping([present, future])):
                with stage(0.5, 1):
                    change = range_change(present, future, maps.add(name, "change", legends.CHANGE, both))
                then = votes if own_lattice.same_as(lattice) else lattice.votes(predictor(future))
                areas.update(change, **lattice.of_change(now, then, change))
            elif present:
                warn(f"“{name}” does not overlap the present, so it has no range change.")
            rows.append({"scenario": name, **areas})
    if len(futures) > 1 and (stack := _overlapping(futures)):
        with stage(len(futures) / (len(futures) + 1), 1):
            agreement_map(futures, maps.add("", "agreement", legends.AGREEMENT, stack))
    return pd.DataFrame(rows)


def _overlapping(thresholded: Sequence[ThresholdedMap]) -> RasterStack | None:
    """Return the maps as one stack, or None if they share no cell."""
    bands = [open_thresholded_maps([each]).bands[0] for each in thresholded]
    return open_thresholded_maps(thresholded) if RasterStack(bands, (), bands[0].grid).window.size else None
