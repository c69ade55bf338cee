from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class SampleRasters(Algorithm):
    """Adds a field for each predictor to a point layer. With a “presence” field, the result is the samples
    table that the selection and model algorithms take.

    Layers are read on the grid that most of them share, as maps are. Categories are never
    interpolated, and a point on nodata gets NULL. The field “redstart” records which fields are
    predictors, so keep it.
    """

    title = "Sample rasters"
    section = "prepare"
    keywords = "extract values points swd"

    def declare(self) -> list[Any]:
        return [
            declare.table("INPUT", "Points", "Usually the output of “Draw pseudo-absences”."),
            shared.predictors(),
            shared.categorical_rasters(),
            declare.table_output("OUTPUT", "Samples", "Every input point, with the predictors' values."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.sampling import sample_rasters
        from .. import readers

        stack, source = readers.stack(job), job.features("INPUT", points_only=True)
        sampled, roles = sample_rasters(source.table, stack)
        job.out.write("OUTPUT", sampled.frame, sampled, source, roles=roles)
        return {}
