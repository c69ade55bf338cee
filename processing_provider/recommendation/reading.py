"""The recommenders' parameters as objects of the science, and their lists as outputs."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ...algorithms.runtime.monitor import stage
from ...algorithms.workflows.recommending import SiteLists, SiteQuery, TrainingData
from .. import readers
from ..job import Job

_NUMBERS = ("trees", "leaf", "rounds", "depth", "epochs", "neighbours", "seed")


def training(job: Job, models: Sequence[str], **others: str) -> tuple[TrainingData, Any]:
    """Return the records with their predictors, and the settings of the models."""
    data = TrainingData(job.points("OCCURRENCES"), job.text("SPECIES_FIELD"), readers.stack(job), job.flag("CLEAN"))
    numbers = {name: job.integer(name.upper()) for name in _NUMBERS}
    return data, data.settings(models, job.lines("GROUPS"), job.names("FIELDS"), **numbers, **others)


def write_lists(job: Job, make_lists: Callable[[SiteQuery], SiteLists]) -> dict[str, Any]:
    """Read the sites, have their lists made, and write those."""
    source, field = job.features("SITES"), job.text("SPECIES_FIELD") if job.has("SPECIES_FIELD") else "species"
    # Each part of a multipoint was read as a row, but a site's number is its feature's position.
    ids = np.array([feature.id() for feature in source.features])
    site = np.cumsum(np.diff(ids, prepend=ids[:1] - 1) != 0) - 1
    candidates = job.names("CANDIDATES"), job.optional(job.table, "CANDIDATE_TABLE"), field
    with stage(0, 0.85):
        lists = make_lists(SiteQuery(source.table, site, job.integer("TOP"), *candidates, job.text("KNOWN_FIELD")))
    with stage(0.85, 1, "Writing the lists"):
        job.out.write("OUTPUT", lists.table)
        if job.out.wanted("SUMMARY"):
            job.out.write("SUMMARY", lists.summary().iloc[site], source=source)
    return {"SKIPPED": lists.skipped}
