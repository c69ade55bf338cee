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
        from ...algorithms.mapping.similarity import similarity_maps
        from ...algorithms.rasters.opening import open_bands
        from ...algorithms.samples.samples import read_samples

        table, bands = job.table("SAMPLES"), open_bands(job.rasters("PREDICTORS"))
        samples = read_samples(table, fields=job.names("FIELDS"), categorical=job.names("CATEGORICAL"), labelled=False)
        paths = {name.lower(): job.out.file(name) for name in ("MESS", "MOST_DISSIMILAR")}
        share, legends = similarity_maps(samples, bands, job.extent("EXTENT", bands[0].grid.crs), paths)
        for name, legend in legends.items():
            job.out.show(name.upper(), legend)
        return {"EXTRAPOLATED": share}
