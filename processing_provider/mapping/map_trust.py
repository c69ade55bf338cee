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
        from ...algorithms.mapping.extras import extras_for
        from ...algorithms.mapping.prediction import write_maps
        from ...algorithms.runtime.monitor import stage
        from .. import readers

        (model, stack, window), maps = readers.model_on_rasters(job), job.out.maps("FOLDER")
        with stage(0, 0.2):
            extras = extras_for(model, job.words("MAPS"), spread=job.word("SPREAD"))
        paths = {k: maps.add("", k, legend, stack, window) for extra in extras for k, legend in extra.legends.items()}
        with stage(0.2, 1):
            summary = write_maps(model, stack, window, paths, extras)
        shown = {"LAYERS": job.out.show_maps("FOLDER", maps), "APPLICABLE": summary.means.get("applicability")}
        return {**shown, **readers.extrapolation(summary)}
