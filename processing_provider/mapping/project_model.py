from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared, thresholds
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ProjectModel(Algorithm):
    """Applies a saved model to other climates or places, many at once. Each scenario gets a suitability map
    and a binary one. With the present rasters too, it gives the range lost, kept and gained in km², with intervals.
    Land whose environment has no analogue in the training rows is counted apart.

    Give the layers of all the scenarios together: a multi-band file is a scenario, and so are the layers of
    one folder, or those named alike, such as bio1_2070 and bio12_2070. Layers match by meaning, so bio_1,
    bio01 and wc2.1_10m_bio_1 are the same, and the log shows each match. Layers that no scenario has, such
    as soil, come from the present.
    """

    title = "Project to other climates or places"
    section = "maps"
    keywords = "future scenario transfer climate change ssp cmip6 range"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            declare.rasters("SCENARIOS", "Rasters of the scenarios", "The layers of every future or other place."),
            declare.rasters(
                "PREDICTORS", "Rasters of the present", "For range change, and for layers that do not change.", True
            ),
            *thresholds.parameters(),
            shared.extra_maps([]),
            *declare.advanced(
                declare.pairs(
                    "MATCHES",
                    "Matches, where names do not tell",
                    "A predictor, and the part of its layers' names that marks them, or “present” to hold it as it is.",
                    ["Predictor", "Layer"],
                ),
                shared.check_units(),
                shared.spread(),
                shared.clamp(),
                shared.map_area(),
                shared.map_extent(),
                shared.scheduler(),
            ),
            shared.maps_folder(),
            declare.table_output("OUTPUT", "Scenarios", "A row for each, with its areas.", points=False),
            shared.report(),
            declare.layers_result("LAYERS", "Maps"),
            thresholds.result(),
            declare.number_result("EXTRAPOLATED", "Largest share of a map that is extrapolated"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.learners.modelfile import load_model
        from ...algorithms.learners.scales import without_clamping
        from ...algorithms.rasters.opening import open_bands
        from ...algorithms.reports.projection import projection_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.verdict import announce
        from ...algorithms.workflows.projection import ProjectionSettings, project
        from ..rows import Rows

        model, layers, maps = load_model(job.text("MODEL")), job.rasters("SCENARIOS"), job.out.maps("FOLDER")
        announce(model.verdict)
        if not job.flag("CLAMP"):
            without_clamping(model.core)
        with stage(0, 0.05):
            threshold, by_fold, words = thresholds.for_model(job, model)
        extent = job.extent("EXTENT", open_bands(layers[:1])[0].grid.crs)
        settings = ProjectionSettings(
            threshold,
            job.words("MAPS"),
            job.word("SPREAD"),
            job.pairs("MATCHES"),
            extent,
            job.flag("CHECK_UNITS"),
            by_fold,
            job.word("MAP_AREA"),
        )
        with stage(0.05, 0.9):
            table, scenarios = project(model, job.rasters("PREDICTORS"), layers, settings, maps)
        projection_report(job.out.file("REPORT"), table, maps, words, scenarios, model.verdict, job.settings())
        job.out.write("OUTPUT", Rows(table))
        shown = job.out.show_maps("FOLDER", maps)
        return {"LAYERS": shown, "THRESHOLD": threshold, "EXTRAPOLATED": float(table["extrapolated"].max())}
