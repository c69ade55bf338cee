from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class MapTrust(Algorithm):
    """Shows where a model's map can be trusted: MESS with its most dissimilar predictor, where values were
    held at their training limits, the area of applicability, and the spread across folds or ensemble members.

    Use it before relying on a map far from the records. The model file holds a summary of its training rows,
    so only the rasters are needed.
    """

    title = "Map where a model can be trusted"
    section = "maps"
    keywords = "mess novelty extrapolation clamping aoa applicability uncertainty"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            shared.predictors(),
            shared.extra_maps(list(defaults.EXTRA_MAPS[:4])),
            *declare.advanced(shared.spread(), shared.check_units(), shared.map_extent(), shared.scheduler()),
            shared.maps_folder(),
            declare.layers_result("LAYERS", "Maps"),
            shared.extrapolated(),
            declare.number_result("APPLICABLE", "Share of the map within the area of applicability"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.predicting import map_trust, model_on_rasters
        from .. import readers

        model, stack = model_on_rasters(readers.model(job), job.rasters("PREDICTORS"), job.flag("CHECK_UNITS"))
        maps = job.out.maps("FOLDER")
        summary = map_trust(model, stack, job.choices("MAPS"), job.choice("SPREAD"), job.extent("EXTENT"), maps)
        shares = {"APPLICABLE": summary.means.get("applicability"), "EXTRAPOLATED": summary.extrapolated}
        return {"LAYERS": job.out.show_maps("FOLDER", maps), **shares}
