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
        from ...algorithms.workflows.recommending import recommend_species
        from .reading import training, write_lists

        model, path = job.choice("LEARNER"), job.out.file("MODEL")
        data, settings = training(job, [model], model=model, inputs=job.choice("INPUTS"), values=job.choice("VALUES"))
        return write_lists(job, lambda query: recommend_species(data, settings, job.flag("TUNE"), query, path))
