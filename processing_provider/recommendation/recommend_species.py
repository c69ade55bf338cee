from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import recommendation
from .. import declare
from ..base import Algorithm
from . import parameters

if TYPE_CHECKING:
    from ..job import Job


class RecommendSpecies(Algorithm):
    """What lives here? Learns from the records of many species, and lists the most likely ones for each site.

    A probability is the chance that a record made at the site is of that species. It reflects what people record
    as well as what lives there, and it is not the chance that the species is present.

    “site” is the site's position in its layer, from 0. A site without a position or predictor values gets no
    list, and the log counts those. “Compare recommenders” says how good the lists are.
    """

    title = "Recommend species for sites"
    section = "community"
    keywords = "what lives here checklist top geolifeclef co-occurrence"

    def declare(self) -> list[Any]:
        return [
            *parameters.records(),
            parameters.sites(),
            *parameters.lists(),
            declare.choice("LEARNER", "Model", parameters.MODEL_HELP, recommendation.MODELS),
            declare.choice("INPUTS", "Inputs", parameters.INPUTS_HELP, recommendation.INPUTS),
            declare.choice("VALUES", "Predictor values", parameters.VALUES_HELP, recommendation.VALUES),
            *parameters.training(),
            *parameters.list_outputs(),
            declare.file_output(
                "MODEL", "Recommender", "A file for “Apply a recommender”. It holds the records.", parameters.FILES
            ),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from dataclasses import replace

        from ...algorithms.recommendation.file import save_recommender
        from ...algorithms.recommendation.models import train
        from ...algorithms.recommendation.scoring import tuned
        from ...algorithms.runtime.monitor import stage
        from .. import readers
        from . import reading

        stack, model = readers.stack(job), job.word("LEARNER")
        settings = reading.settings(job, stack.names, [model])
        settings = replace(settings, model=model, inputs=job.word("INPUTS"), values=job.word("VALUES"))
        with stage(0, 0.1, "Placing the records"):
            community = reading.records(job, stack).community(settings.patch)
        community = community if settings.needs_predictors else community.without_predictors()
        with stage(0.1, 0.15, "Placing the sites"):
            listing = reading.Listing(job, community, stack if community.names else None, settings.patch)
        start = 0.65 if job.flag("TUNE") else 0.15
        if job.flag("TUNE"):
            with stage(0.15, start, "Tuning"):
                settings = tuned(community, settings, job.integer("TOP"))
        with stage(start, 0.75, "Training"):
            recommender = train(community, settings)
        save_recommender(recommender, job.out.file("MODEL"))
        with stage(0.75, 1):
            return listing.write(recommender)
