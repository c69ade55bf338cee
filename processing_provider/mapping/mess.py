from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class Mess(Algorithm):
    """Maps how similar each cell is to a set of reference points, as dismo's mess does. Under 0, a predictor is
    outside the points' range. A second map names the predictor that is least similar.

    Use it to judge a transfer before there is a model, or against the presences alone. For a saved model,
    use “Map where a model can be trusted”. Categorical predictors are left out.
    """

    title = "Map environmental similarity (MESS)"
    section = "maps"
    keywords = "novelty extrapolation multivariate surface"

    def declare(self) -> list[Any]:
        return [
            declare.table("SAMPLES", "Reference samples", "A field for each predictor, as “Sample rasters” adds."),
            shared.predictors(),
            *shared.predictor_fields(),
            *declare.advanced(shared.map_extent()),
            declare.raster_output("MESS", "MESS", "From 100, the most typical, down past 0."),
            declare.raster_output(
                "MOST_DISSIMILAR", "Most dissimilar predictor", "Its number, from 1; see the legend."
            ),
            shared.extrapolated(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.raster_tools import map_similarity
        from ...algorithms.workflows.sample_table import SampleTable

        reference = SampleTable(job.table("SAMPLES"), fields=job.names("FIELDS"), categorical=job.names("CATEGORICAL"))
        paths = job.out.paths("MESS", "MOST_DISSIMILAR")
        share, legends = map_similarity(reference, job.rasters("PREDICTORS"), job.extent("EXTENT"), paths)
        for name, legend in legends.items():
            job.out.show(name.upper(), legend)
        return {"EXTRAPOLATED": share}
