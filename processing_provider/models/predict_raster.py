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
        from ...algorithms.mapping.extras import extras_for
        from ...algorithms.mapping.prediction import write_maps
        from .. import readers
        from ..styles import suitability_style

        model, stack, window = readers.model_on_rasters(job)
        paths = {name.lower(): job.out.file(name) for name in ("SUITABILITY", "NO_ANALOGUE") if job.out.wanted(name)}
        summary = write_maps(model, stack, window, paths, extras_for(model, list(paths)[1:]))
        job.out.show_suitability("", suitability_style(summary.top), {"NO_ANALOGUE": legends.NO_ANALOGUE})
        return readers.extrapolation(summary)
