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
        from ...algorithms.mapping.prediction import stack_for
        from ...algorithms.rasters.opening import open_bands
        from ...algorithms.recommendation.file import load_recommender
        from ...algorithms.runtime.monitor import stage
        from . import reading

        with stage(0, 0.1, "Opening the recommender"):
            recommender = load_recommender(job.text("MODEL"))
        predictors = recommender.community.predictors
        stack = stack_for(predictors, open_bands(job.rasters("PREDICTORS")), "The recommender") if predictors else None
        with stage(0.1, 0.3, "Placing the sites"):
            listing = reading.Listing(job, recommender.community, stack, recommender.patch)
        with stage(0.3, 1):
            return listing.write(recommender)
