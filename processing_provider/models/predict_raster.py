from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class PredictRaster(Algorithm):
    """Applies a saved model to rasters, and gives a suitability map.

    Rasters are matched to the model's predictors by name or meaning, never by order. All of them
    are mapped, and cells beyond the training range are marked as having no analogue. A class that the model
    never saw gives nodata, and the log counts those cells.
    """

    title = "Predict a map"
    section = "models"
    keywords = "apply project suitability raster"

    def declare(self) -> list[Any]:
        return [
            *shared.model_input(),
            shared.predictors(),
            *declare.advanced(shared.check_units(), shared.map_extent(), shared.scheduler()),
            shared.suitability(),
            shared.no_analogue(),
            shared.extrapolated(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping import legends
        from ...algorithms.workflows.predicting import predict_raster
        from .. import readers

        model, paths = readers.model(job), job.out.paths("SUITABILITY", "NO_ANALOGUE")
        summary = predict_raster(model, job.rasters("PREDICTORS"), paths, job.extent("EXTENT"), job.flag("CHECK_UNITS"))
        job.out.show_suitability("", legends.suitability(summary.top), {"NO_ANALOGUE": legends.NO_ANALOGUE})
        return {"EXTRAPOLATED": summary.extrapolated}
