from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare
from ..base import Algorithm
from . import parameters

if TYPE_CHECKING:
    from ..job import Job


class ApplyRecommender(Algorithm):
    """Lists the most likely species for each site, with a recommender that “Recommend species for sites” saved.

    Rasters are matched to its predictors by name, never by order, and others are ignored. One that uses the
    location alone needs none.
    """

    title = "Apply a recommender"
    section = "community"
    keywords = "what lives here checklist saved predict"

    def declare(self) -> list[Any]:
        return [
            declare.file("MODEL", "Recommender", "A file saved by “Recommend species for sites”.", parameters.FILES),
            declare.rasters("PREDICTORS", "Predictor rasters", "Named as those that it was trained on.", True),
            parameters.sites(),
            *parameters.lists(),
            *parameters.list_outputs(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.recommending import apply_recommender
        from .reading import write_lists

        return write_lists(job, lambda query: apply_recommender(job.text("MODEL"), job.rasters("PREDICTORS"), query))
