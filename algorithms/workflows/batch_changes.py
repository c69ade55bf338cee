"""The tables of a batch's projection: one by species and scenario, and one by scenario."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from ..mapping.change import GAINED, KEPT, LOST, UNCERTAIN, UNKNOWN, percent_change
from ..mapping.range_shift import UNMAPPED
from ..rasters.futures import Future
from ..runtime.monitor import warn
from ..text import listing
from .batch_contents import BatchContents
from .batch_scenarios import Candidate

PROJECTED, NO_SKILL, NO_MODEL = "projected", "no skill", "no model"

# Layers of two sources always differ a little along coasts.
_MUCH_UNMAPPED = 0.05
_LABELS = ["scenario", "climate_model", "pathway", "period"]
_AREAS = {
    "lost_km2": LOST,
    "kept_km2": KEPT,
    "gained_km2": GAINED,
    "uncertain_km2": UNCERTAIN,
    "no_analogue_km2": UNKNOWN,
    "unmapped_km2": UNMAPPED,
}
_PERCENTS = ["percent_change_with_dispersal", "percent_change_without_dispersal"]
_COLUMNS = {
    **dict.fromkeys(["species", *_LABELS, "status", "skill"], object),
    "in_doubt": "Int64",
    **dict.fromkeys(["present_km2", *_AREAS, *_PERCENTS, "dispersal_km"], float),
    **dict.fromkeys(["verdict", "change"], object),
}


def species_table(
    contents: BatchContents,
    candidates: Sequence[Candidate],
    futures: Mapping[str, Future],
    reaches: Mapping[str, float],
    areas: Mapping[str, Mapping[str, Sequence[float]]],
    files: Mapping[str, Mapping[str, Path]],
) -> pd.DataFrame:
    """Return a row for each species and scenario. `areas` has the km² of each class of change of those projected."""
    verdicts, rows = {candidate.species.name: candidate.verdict for candidate in candidates}, []
    for species in contents.species:
        name = species.name
        about: dict[str, Any] = {"status": PROJECTED if name in areas else NO_SKILL if species.folder else NO_MODEL}
        if verdict := verdicts.get(name):
            about.update(skill=verdict.skill, in_doubt=int(verdict.in_doubt), verdict=verdict.headline)
        elif species.reason:
            about.update(verdict=f"It has no model ({species.reason}).")
        for scenario, future in futures.items():
            labels = [scenario, *(part or None for part in (future.climate_model, future.pathway, future.period))]
            rows.append({"species": name, **dict(zip(_LABELS, labels)), **about})
            if name in areas:
                own = areas[name][scenario]
                rows[-1].update({column: own[code] for column, code in _AREAS.items()})
                for column, gained in zip(_PERCENTS, (own[GAINED], 0)):
                    rows[-1][column] = percent_change(own[LOST], own[KEPT], own[UNCERTAIN], gained)
                rows[-1].update(present_km2=own[LOST] + own[KEPT] + own[UNCERTAIN], dispersal_km=reaches[scenario])
                rows[-1].update(change=str(files[name][scenario]))
    table = pd.DataFrame(rows, columns=list(_COLUMNS)).astype(_COLUMNS)
    if len(cut := table["species"][table["unmapped_km2"] > _MUCH_UNMAPPED * table["present_km2"]].unique()):
        warn(
            f"A scenario has no data for a large part of the range of {listing(cut, 5)}. "
            "Changes are measured on the rest."
        )
    return table


def scenario_table(table: pd.DataFrame, means: Mapping[str, Mapping[str, float]]) -> pd.DataFrame:
    """Return a row for each scenario, over the projected species. `means` are those of its maps."""
    rows = []
    for scenario, own in table[table["status"] == PROJECTED].groupby("scenario", sort=False):
        change = own["percent_change_with_dispersal"]
        rows.append(
            {
                **own.iloc[0][_LABELS],
                "species": len(own),
                "shrinking": int((change < 0).sum()),
                "halved": int((change <= -50).sum()),
                "growing": int((change > 0).sum()),
                **{f"median_{column}": own[column].dropna().median() for column in _PERCENTS},
                **{f"mean_{kind}": means[scenario][kind] for kind in sorted(means[scenario], key=_present_first)},
                "dispersal_km": own["dispersal_km"].iloc[0],
            }
        )
    return pd.DataFrame(rows)


def _present_first(kind: str) -> bool:
    return not kind.startswith("present")
