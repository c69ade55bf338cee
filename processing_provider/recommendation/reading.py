"""The recommenders' parameters as objects of the science, and their lists as outputs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...algorithms.errors import InputError
from ...algorithms.rasters.stack import RasterStack
from ...algorithms.recommendation.community import Community
from ...algorithms.recommendation.lists import Request, names_in, recommend, site_summary
from ...algorithms.recommendation.models import Settings
from ...algorithms.recommendation.placing import LISTED, Records, place_sites
from ...algorithms.recommendation.recommender import Recommender
from ...algorithms.runtime.monitor import note, stage
from ...algorithms.text import find_name, listing, match_names
from ..job import Job


def records(job: Job, stack: RasterStack) -> Records:
    table = job.points("OCCURRENCES")
    return Records(table, job.text("SPECIES_FIELD"), stack, job.flag("CLEAN"))


def settings(job: Job, names: Sequence[str], models: Sequence[str]) -> Settings:
    """All but the model and its inputs."""
    for name, model in {"GROUPS": "groups", "FIELDS": "selected"}.items():
        if job.given(name) and model not in models:
            raise InputError(f"{name} is only for the model “{model}”. Choose that model, or clear {name}.")
    groups = (match_names(line.split(";"), names, "predictor", "rasters") for line in job.lines("GROUPS").splitlines())
    numbers: dict[str, Any] = {
        name: job.integer(name.upper()) for name in ("trees", "leaf", "rounds", "depth", "epochs", "neighbours", "seed")
    }
    selected = match_names(job.names("FIELDS"), names, "selected predictor", "rasters")
    return Settings(groups=[group for group in groups if group], selected=selected, **numbers)


class Listing:
    """The sites of a run, and what to list at them."""

    def __init__(self, job: Job, community: Community, stack: RasterStack | None, patch: int) -> None:
        self._job, self._source = job, job.features("SITES")
        table = self._source.table
        # Each part of a multipoint was read as a row, but a site's number is its feature's position.
        ids = np.array([feature.id() for feature in self._source.features])
        first = np.diff(ids, prepend=ids[:1] - 1) != 0
        self._site = np.cumsum(first) - 1
        if not first.all():
            note("A site of several points stands at their centroid.")
            x, y = (np.bincount(self._site, part) / np.bincount(self._site) for part in (table.x, table.y))
            table = replace(table.take(np.flatnonzero(first)), x=x, y=y)
        sites, fate = place_sites(table, stack, patch)
        self._request = Request.of(
            community, sites, fate, job.integer("TOP"), _candidates(job), _known(job, table.frame)
        )

    def write(self, recommender: Recommender) -> dict[str, Any]:
        out, fate = self._job.out, self._request.fate
        with stage(0, 0.5, "Ranking the species"):
            table = recommend(recommender, self._request)
        with stage(0.5, 1, "Writing the lists"):
            out.write("OUTPUT", table)
            if out.wanted("SUMMARY"):
                out.write("SUMMARY", site_summary(table, fate).iloc[self._site], source=self._source)
        return {"SKIPPED": int((fate != LISTED).sum())}


def _candidates(job: Job) -> list[str]:
    names = job.names("CANDIDATES")
    if job.given("CANDIDATE_TABLE"):
        field = job.text("SPECIES_FIELD") if job.has("SPECIES_FIELD") else "species"
        names += names_in(job.table("CANDIDATE_TABLE").frame, field)
    return names


def _known(job: Job, frame: pd.DataFrame) -> pd.Series | None:
    if not job.given("KNOWN_FIELD"):
        return None
    name = find_name(job.text("KNOWN_FIELD"), frame.columns)
    if name is None:
        raise InputError(
            f"The sites have no field “{job.text('KNOWN_FIELD')}”. Choose from {listing(frame.columns, quote=True)}."
        )
    return frame[name]
