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
        from ...algorithms.rasters.stack import RasterStack
        from ...algorithms.records.roles import Roles
        from ...algorithms.workflows.reduction import transform_source
        from ...algorithms.workflows.sampling import sample_rasters
        from ..rows import Rows

        stack = RasterStack.open(job.rasters("PREDICTORS"), job.names("CATEGORICAL"))
        source = job.features("INPUT", points_only=True)
        sampled = sample_rasters(source.table, stack)
        roles = Roles(tuple(stack.names), tuple(stack.categorical), transform=transform_source(stack.bands))
        job.out.write("OUTPUT", Rows(sampled.frame, sampled, source, roles=roles))
        return {}
