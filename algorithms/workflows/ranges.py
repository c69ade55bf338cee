"""The suitable area of maps, and its change from the present to other scenarios."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from ..errors import InputError
from ..learners.model import Model
from ..mapping import legends
from ..mapping.change import ClassMap, ThresholdedMap, binary_map, open_thresholded_maps, overlapping, range_change
from ..mapping.comparing import map_names
from ..mapping.dispersal import Dispersal, Origin
from ..mapping.intervals import FoldPredictions, FoldPredictor, Intervals, area_ends, change_ends, predictor_from_map
from ..mapping.map_tag import MapTag, read_tag
from ..mapping.mapset import MapSet
from ..mapping.marks import SUITABLE
from ..rasters.futures import Future, FutureGroup, future_of_file, group_futures, settle_futures
from ..rasters.map_area import describe_window
from ..rasters.scenarios import PRESENT, Scenario
from ..rasters.sources import RasterSource
from ..runtime.monitor import stage, warn
from ..text import file_stems, listing, rounded
from ..verdict import Verdict
from .pathways import OVERALL, Outcome, Refugia, summary_row, write_consensus
from .thresholds import ThresholdChoice, map_verdict


@dataclass(frozen=True)
class RangePlan:
    """What each scenario is and, with limited dispersal, the km that the species covers by then.

    `origin` is where it starts, if that is not all the land that is suitable today.
    """

    futures: Mapping[str, Future]
    groups: Sequence[FutureGroup]
    dispersal: Dispersal | None
    reaches: Mapping[str, float]
    origin: Origin | None


@dataclass(frozen=True)
class RangeSettings:
    """How to compare ranges. `present_range` has 1 where dispersal starts. See `settle_futures` for the `labels`."""

    dispersal: Dispersal | None = None
    present_range: RasterSource | None = None
    labels: Mapping[str, str] = field(default_factory=dict)

    def plan(self, futures: Mapping[str, Future], has_present: bool) -> RangePlan:
        """Check these settings against the scenarios, before any map is made."""
        if self.dispersal and not has_present:
            raise InputError("Dispersal starts from the present range. Give the present rasters, or leave it empty.")
        reaches, origin = self.dispersal.reaches(futures) if self.dispersal else {}, None
        if self.present_range and not self.dispersal:
            warn(
                f"“{self.present_range.label}” is not used, since it only says where dispersal starts, and none is set."
            )
        elif self.present_range and (origin := Origin(ClassMap(self.present_range, SUITABLE))).is_empty:
            raise InputError(
                f"No cell of “{self.present_range.label}” is 1, so dispersal has nowhere to start. Give a map with 1 "
                "where the species lives, such as the likely range."
            )
        return RangePlan(futures, group_futures(futures), self.dispersal, reaches, origin)


class Ranges(NamedTuple):
    """A row for each map, a row for each pathway and period, and the areas of the refugia by pathway."""

    table: pd.DataFrame
    summary: pd.DataFrame
    refugia: dict[str, dict[str, float]]


@dataclass(frozen=True)
class RangeComparison:
    """The `Ranges` of several maps, with what they came from. `description` gives the threshold in words."""

    table: pd.DataFrame
    summary: pd.DataFrame
    refugia: dict[str, dict[str, float]]
    plan: RangePlan
    maps: MapSet
    threshold: float
    description: str
    verdict: Verdict | None
    species: str
    sensitive: bool
    model: Model | None = None
    scenarios: Sequence[Scenario] = ()

    @property
    def title(self) -> str:
        return ("Projection" if self.scenarios else "Range change") + f" of {self.species}" * bool(self.species)

    @property
    def refugia_km2(self) -> float | None:
        return float(self.refugia[OVERALL]["refugia_km2"]) if OVERALL in self.refugia else None


def measure_range_change(
    sources: Sequence[RasterSource], choice: ThresholdChoice, model: Model | None, maps: MapSet, settings: RangeSettings
) -> RangeComparison:
    """Compare the first suitability map, of the present, with each of the others."""
    (present, *futures), description = choice.for_maps(sources, model)
    named = dict(zip(file_stems([PRESENT, *map_names(sources[1:])])[1:], futures))
    told = {name: future_of_file(future.source.label, future.source.file) for name, future in named.items()}
    plan = settings.plan(settle_futures(told, settings.labels), True)
    tags = [*([MapTag.of(model)] if model else []), *filter(None, map(read_tag, sources))]
    about = next((tag.species for tag in tags if tag.species), ""), any(tag.sensitive for tag in tags)
    ranges, verdict = compare_ranges(present, named, plan, maps), map_verdict(sources, model)
    return RangeComparison(*ranges, plan, maps, present.threshold, description, verdict, *about, model)


def measure_map(thresholded: ThresholdedMap, path: Path | None = None) -> dict[str, Any]:
    """Return a map's suitable area with its interval, and the area that it is of. With a path, write the binary map."""
    return _measure(thresholded, path, predictor_from_map(thresholded))[0].row


def _measure(
    thresholded: ThresholdedMap, path: Path | None, predictor: FoldPredictor
) -> tuple[Outcome, Intervals, FoldPredictions]:
    """Return a map's areas, with the lattice and the fold predictions that gave their intervals."""
    areas, lattice, stack = binary_map(thresholded, path), Intervals(thresholded), open_thresholded_maps([thresholded])
    votes = lattice.votes(predictor)
    by_fold = lattice.fold_areas(votes.counted, areas["suitable_km2"])
    ends = area_ends("suitable", areas["suitable_km2"], by_fold)
    return Outcome({**areas, **ends, "extent": describe_window(stack.grid, stack.window)}, by_fold), lattice, votes


def compare_ranges(
    present: ThresholdedMap | None,
    futures: Mapping[str, ThresholdedMap],
    plan: RangePlan,
    maps: MapSet,
    predictors: Mapping[RasterSource, FoldPredictor] | None = None,
) -> Ranges:
    """Measure each map, the present first. Write each future's change, and what the futures have in common.

    Intervals come from a map's fold predictor or, without one, from its alternative thresholds.
    """

    def predictor(thresholded: ThresholdedMap) -> FoldPredictor:
        return (predictors or {}).get(thresholded.source) or predictor_from_map(thresholded)

    rows, outcomes, step = [], {}, 0.8 / len(futures)
    if present:
        with stage(0, 0):
            today, lattice, now = _measure(present, None, predictor(present))
            origin, refugia = _origin(present, plan), Refugia(lattice, now)
        rows.append({"scenario": PRESENT, **today.row})
    groups = {name: group.name for group in plan.groups for name in group.members}
    for at, (name, future) in enumerate(futures.items()):
        with stage(at * step, (at + 0.5) * step):
            outcome, own_lattice, votes = _measure(future, None, predictor(future))
        if present and (both := overlapping([present, future])):
            reach = partial(origin.within, km=plan.reaches[name]) if origin else None
            path = maps.add(name, "change", legends.LIMITED_CHANGE if reach else legends.CHANGE, both)
            with stage((at + 0.5) * step, (at + 1) * step):
                change = range_change(present, future, path, reach)
            with stage((at + 1) * step, (at + 1) * step):
                then = votes if own_lattice.same_as(lattice) else lattice.votes(predictor(future))
                outcome.fold_shares = lattice.fold_shares(now, then, reach)
            outcome.row.update(change, **change_ends(outcome.fold_shares, change))
            outcome.row.update({"dispersal_km": plan.reaches[name]} if reach else {})
            refugia.add(name, plan.futures[name].pathway, change, then)
        elif present:
            warn(f"“{name}” does not overlap the present, so it has no range change.")
        outcomes[name] = outcome
        rows.append({"scenario": name, **outcome.row, **plan.futures[name]._asdict(), "group": groups[name]})
    with stage(0.8, 0.95):
        write_consensus(plan.groups, futures, maps)
    with stage(0.95, 1):
        stable = refugia.measure(maps) if present else {}
    summary = [
        {**summary_row(group, [outcomes[name] for name in group.members]), **stable.get(group.pathway, {})}
        for group in plan.groups
    ]
    maps.leading = ["mean", "deviation", "agreement"] if "mean" in maps.files else []
    maps.leading += ["change", "refugia", "suitability"]
    maps.titles.update({group.name: group.title for group in plan.groups})
    maps.titles.update({name: future.title for name, future in plan.futures.items() if future.climate_model})
    return Ranges(_in_order(pd.DataFrame(rows), [*Future._fields, "group"]), pd.DataFrame(summary), stable)


def _in_order(table: pd.DataFrame, last: list[str]) -> pd.DataFrame:
    """Return the table with some text columns last, and empty where the present has none."""
    return table.drop(columns=last).join(table[last].fillna(""))


def _origin(present: ThresholdedMap, plan: RangePlan) -> Origin | None:
    """Return the land that dispersal starts from, if it is limited."""
    if not plan.dispersal:
        return None
    cell = present.band.grid.cell_km()
    if short := [name for name, km in plan.reaches.items() if 0 < km < cell]:
        warn(
            f"In {listing(short, 4)}, the species spreads less than one cell ({rounded(cell)} km), so it hardly gains."
        )
    return plan.origin or Origin(present)
