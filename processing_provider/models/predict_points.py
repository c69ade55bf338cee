from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class PredictPoints(Algorithm):
    """Applies a saved model to a table that has its predictors as fields, and adds “suitability”.

    Fields are matched by name. A row with a missing value, or with a class that the model never saw,
    gets NULL and is counted in the log.
    """

    title = "Predict at points"
    section = "models"
    keywords = "apply score table"

    def declare(self) -> list[Any]:
        return [
            *shared.model_input(),
            declare.table(
                "SAMPLES", "Samples", "A field for each of the model's predictors, as “Sample rasters” adds."
            ),
            declare.table_output("OUTPUT", "Predictions", "The input with the field “suitability”."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.predicting import predict_table
        from .. import readers

        source = job.features("SAMPLES")
        job.out.write("OUTPUT", {"suitability": predict_table(readers.model(job), source.table.frame)}, source=source)
        return {}
