from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ExplainPoint(Algorithm):
    """Says why suitability is high or low at one place. It gives each predictor's value there and its effect,
    which with the baseline sum to the suitability, and names the predictor that limits the place.

    The baseline is the mean suitability of the study area. The panel's map tool runs this for a click.
    """

    title = "Explain a place"
    section = "maps"
    keywords = "shap cell click why limiting"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            shared.predictors(),
            declare.point(
                "POINT", "Place", "As x,y [EPSG:4326]. Without a CRS, in that of the project or the rasters."
            ),
            declare.table_output("OUTPUT", "Effects", "A row for each predictor, the strongest first.", points=False),
            declare.number_result("SUITABILITY", "Suitability"),
            declare.number_result("BASELINE", "Mean suitability of the background"),
            declare.text_result("LIMITING", "Limiting predictor"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.explaining import explain_cell
        from .. import readers

        result = explain_cell(readers.model(job), job.rasters("PREDICTORS"), *job.point("POINT"))
        job.out.write("OUTPUT", result.table)
        return {"SUITABILITY": result.suitability, "BASELINE": result.baseline, "LIMITING": result.limiting}
