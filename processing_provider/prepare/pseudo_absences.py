from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class PseudoAbsences(Algorithm):
    """Adds background points to species records, so that a model can compare where the species is with
    what was available to it. The field “presence” is 1 for records and 0 for the new points.

    Distances and areas are true ones in any CRS, and no point falls on nodata. Records that have no
    predictor values are left out and counted. If people looked harder in some places,
    give a target group or a bias raster, or thin the records. Next, run “Sample rasters”.
    """

    title = "Draw pseudo-absences"
    section = "prepare"
    keywords = "background random buffer"

    def declare(self) -> list[Any]:
        return [
            shared.occurrences(),
            shared.predictors(),
            *shared.background("METHOD"),
            *shared.sampling_bias(),
            *declare.advanced(
                declare.flag(
                    "ONE_PER_CELL",
                    "Keep one record in each cell",
                    "Repeats give much-visited places undue weight.",
                    True,
                ),
                shared.categorical_rasters(),
                shared.species(),
                shared.seed(),
            ),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Presences and pseudo-absences", "Records keep their fields."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.sampling import draw_pseudo_absences
        from .. import readers

        source, stack = job.features("OCCURRENCES", points_only=True), readers.stack(job)
        settings, seed = readers.background(job, "METHOD"), job.integer("SEED")
        points, rows, roles = draw_pseudo_absences(
            source.table, stack, settings, seed, job.text("SPECIES"), job.flag("ONE_PER_CELL")
        )
        job.out.write("OUTPUT", points.frame, points, source, rows, roles, replace=True)
        return {}
