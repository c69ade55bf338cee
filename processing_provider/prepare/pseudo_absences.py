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
        import numpy as np

        from ...algorithms.records.roles import Roles
        from ...algorithms.workflows.sampling import labelled_points, records_and_background, with_coordinate_fields
        from .. import readers
        from ..rows import Rows

        source = job.features("OCCURRENCES", points_only=True)
        records, background = records_and_background(
            source.table,
            readers.stack(job),
            readers.background(job, "METHOD"),
            job.integer("SEED"),
            job.text("SPECIES"),
            job.flag("ONE_PER_CELL"),
        )
        points = with_coordinate_fields(labelled_points(records, background), records)
        picks = np.append(records.used, np.full(len(background.x), background.picks))
        job.out.write(
            "OUTPUT",
            Rows(points.frame, points, source, picks, Roles(absence_type=background.absence_type), replace=True),
        )
        return {}
