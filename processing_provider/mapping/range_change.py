from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared, thresholds
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class RangeChange(Algorithm):
    """Compares a present suitability map with future ones: the area lost, kept and gained in true km², with and
    without dispersal, the shift of the range's centre, and where the futures agree.

    Use it on maps that you already have, or to try another threshold without predicting again. For binary
    maps of 0 and 1, set the threshold to 1. “Project to other climates or places” does all this from a model.

    A threshold given as a value is on the present map's scale. It is converted for a future of another MaxEnt output.
    """

    title = "Measure range change"
    section = "maps"
    keywords = "loss gain stable shift centroid dispersal agreement"

    def declare(self) -> list[Any]:
        return [
            declare.raster("PRESENT", "Present suitability", "A map with one band.", False),
            declare.rasters("FUTURES", "Future suitability", "A map for each scenario."),
            thresholds.optional_model(),
            *thresholds.parameters(),
            shared.maps_folder(),
            declare.table_output("OUTPUT", "Range change", "A row for each map, with its areas.", points=False),
            shared.report(),
            declare.layers_result("LAYERS", "Maps"),
            thresholds.result(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.projection import projection_report
        from ...algorithms.workflows.projection import compare_ranges
        from ..rows import Rows

        sources, maps = [*job.rasters("PRESENT"), *job.rasters("FUTURES")], job.out.maps("FOLDER")
        cuts, words = thresholds.for_maps(job, sources)
        table = compare_ranges(cuts[0], cuts[1:], maps)
        projection_report(
            job.out.file("REPORT"), table, maps, words, (), thresholds.verdict_of(job, sources), job.settings()
        )
        job.out.write("OUTPUT", Rows(table))
        return {"LAYERS": job.out.show_maps("FOLDER", maps), "THRESHOLD": cuts[0].threshold}
