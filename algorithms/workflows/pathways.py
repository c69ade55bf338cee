"""Scenarios summarised by pathway and period, and the refugia of each pathway."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from ..mapping import legends
from ..mapping.change import ClassMap, ThresholdedMap, overlapping
from ..mapping.consensus import consensus_maps, refugia_map
from ..mapping.intervals import LIMITED, WITH, WITHOUT, FoldPredictions, Intervals, area_ends, change_ends
from ..mapping.map_tag import read_tag
from ..mapping.mapset import MapSet
from ..mapping.marks import SUITABLE
from ..rasters.futures import Future, FutureGroup
from ..rasters.sources import RasterSource
from ..runtime.monitor import stage, warn
from ..text import file_stems

# The key of the refugia of all the scenarios together.
OVERALL = ""
_AREAS = "no_analogue_km2", "mapped_km2", "present_km2", "lost_km2", "kept_km2", "gained_km2", "uncertain_km2"


@dataclass
class Outcome:
    """A scenario's row of the table, and what the folds' models give for its area and its change."""

    row: dict[str, Any]
    fold_areas: np.ndarray
    fold_shares: dict[str, np.ndarray] = field(default_factory=dict)


def summary_row(group: FutureGroup, outcomes: Sequence[Outcome]) -> dict[str, Any]:
    """Return the means over a group's climate models, with their 95% intervals and the models' least and greatest."""
    rows = pd.DataFrame([outcome.row for outcome in outcomes])
    means, suitable = rows.mean(numeric_only=True, skipna=False).to_dict(), rows["suitable_km2"]
    shares = {
        key: np.mean([outcome.fold_shares[key] for outcome in outcomes], axis=0)
        for key in outcomes[0].fold_shares
        if all(outcome.fold_shares for outcome in outcomes)
    }
    row = {
        "group": group.name,
        "pathway": group.pathway,
        "period": group.period,
        "climate_models": len(outcomes),
        "suitable_km2": means["suitable_km2"],
        **area_ends("suitable", means["suitable_km2"], np.mean([outcome.fold_areas for outcome in outcomes], axis=0)),
        "suitable_min_km2": suitable.min(),
        "suitable_max_km2": suitable.max(),
        **{key: means[key] for key in (*_AREAS, "dispersal_km", "reached_km2") if key in means},
    }
    for key in filter(means.__contains__, (WITH, LIMITED, WITHOUT)):
        ends = change_ends({key: shares[key]}, means) if shares else {}
        row.update({key: means[key], **ends, f"{key}_min": rows[key].min(), f"{key}_max": rows[key].max()})
    return {**row, "extent": "; ".join(rows["extent"].unique()), "scenarios": ";".join(group.members)}


def write_consensus(groups: Sequence[FutureGroup], futures: Mapping[str, ThresholdedMap], maps: MapSet) -> None:
    """Write the agreement of all the futures and, if some are pooled, each group's mean, spread and agreement."""
    pooled = {group.name: group.members for group in groups if any(len(other.members) > 1 for other in groups)}
    wanted, ends = {**({OVERALL: list(futures)} if len(futures) > 1 else {}), **pooled}, {}
    for at, (name, members) in enumerate(wanted.items()):
        own, kinds = [futures[member] for member in members], ["agreement"]
        if not (stack := overlapping(own)):
            if name:
                warn(f"The scenarios of “{name}” do not overlap, so they have no mean map.")
            continue
        if name and len({each.threshold for each in own}) > 1:
            warn(f"The maps of “{name}” are on different scales, so they have no mean map.")
        elif name:
            kinds += ["mean", *["deviation"] * (len(own) > 1)]
        paths = {kind: maps.add(name, kind, legends.AGREEMENT, stack) for kind in kinds}
        with stage(at / len(wanted), (at + 1) / len(wanted)):
            ends[name] = consensus_maps(own, stack, paths)
    if means := [each["mean"] for each in ends.values() if "mean" in each]:
        tags = [read_tag(RasterSource(str(file.path))) for file in maps.files["mean"].values()]
        own_scale = replace(legends.suitability(float(np.max(means)) or 1), low=float(np.min(means)))
        scale = known if isinstance(known := maps.legends.get("suitability"), legends.Ramp) else own_scale
        marked = all(tag and tag.marked_cells for tag in tags)
        maps.legends["mean"] = replace(scale, title=f"Mean {scale.title.lower()}", marked=marked)
    if deviations := [each["deviation"][1] for each in ends.values() if "deviation" in each]:
        maps.legends["deviation"] = legends.amount("Spread between climate models", max(deviations))


class Refugia:
    """The land that is suitable today and in every scenario, of each pathway and of all together."""

    def __init__(self, lattice: Intervals, present: FoldPredictions) -> None:
        self._lattice, self._present = lattice, present.counted
        self._members: dict[str, dict[str, Mapping[str, float]]] = {}
        self._stable: dict[str, np.ndarray] = {}

    def add(self, name: str, pathway: str, change: Mapping[str, float], votes: FoldPredictions) -> None:
        """Count a scenario in. Its `votes` are on the present's lattice."""
        for key in dict.fromkeys((OVERALL, pathway)):
            self._members.setdefault(key, {})[name] = change
            self._stable[key] = self._stable.get(key, self._present) & votes.counted

    def measure(self, maps: MapSet) -> dict[str, dict[str, float]]:
        """Return the areas by pathway, from the maps of change. Several scenarios also get maps of their refugia."""
        found: dict[str, dict[str, float]] = {}
        files = maps.files.get("change", {})
        changes = {name: ClassMap(RasterSource(str(file.path)), SUITABLE, True) for name, file in files.items()}
        stems = dict(zip(self._members, [OVERALL, *file_stems(list(self._members)[1:])]))
        for at, (key, members) in enumerate(self._members.items()):
            if key and OVERALL in found and len(members) == len(self._members[OVERALL]):
                areas = found[OVERALL]
            elif len(self._members[OVERALL]) == 1:
                (change,) = members.values()
                kept, uncertain, present = (change.get(f"{fate}_km2", 0) for fate in ("kept", "uncertain", "present"))
                areas = {"refugia_km2": kept, "refugia_uncertain_km2": uncertain, "refugia_present_km2": present}
            elif stack := overlapping([changes[name] for name in members]):
                maps.titles[stems[key]] = Future(pathway=key).title or "All scenarios"
                with stage(at / len(self._members), (at + 1) / len(self._members)):
                    areas = refugia_map(stack, maps.add(stems[key], "refugia", legends.REFUGIA, stack))
            else:
                continue
            area = areas["refugia_km2"]
            ends = area_ends("refugia", area, self._lattice.fold_areas(self._stable[key], area))
            found[key] = {"refugia_km2": area, **ends, **areas}
        return found
