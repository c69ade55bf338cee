from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ExplainModel(Algorithm):
    """Shows what a saved model relies on: importance of each predictor and of each correlated group, response
    curves, two-way surfaces and SHAP values. With rasters, it also maps the factor that limits each cell.

    The model is refitted in folds of the samples, so that importance is measured on held-out rows. If none of
    the samples trained it, say so, and the model itself is measured on them.
    """

    title = "Explain a model"
    section = "maps"
    keywords = "importance permutation shap response curves partial dependence limiting factor"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            shared.samples_table(),
            shared.response(),
            declare.flag("INDEPENDENT", "The samples are new to the model", "None of them trained it.", False),
            declare.rasters("PREDICTORS", "Rasters for the limiting factor", "The model's predictors.", True),
            *declare.advanced(
                declare.text(
                    "PAIRS", "Pairs for surfaces", "As “bio1, bio12; bio1, bio5”. If empty, of the top three."
                ),
                declare.integer(
                    "SHAP_ROWS",
                    "Rows for SHAP values",
                    "At most half are of each class.",
                    defaults.SHAP_ROWS,
                    2,
                    100_000,
                ),
                *shared.folds(),
                shared.check_units(),
                shared.map_extent(),
                shared.seed(),
            ),
            declare.table_output("OUTPUT", "Importance", "A row for each predictor and group.", points=False),
            shared.report(),
            declare.table_output(
                "SHAP", "SHAP values", "With the baseline, they sum to the prediction.", optional=True
            ),
            declare.raster_output("LIMITING", "Limiting factor", "Written if there are rasters. See its legend."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.explanation import explanation_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.explaining import explain_model, map_limiting_factor
        from ...algorithms.workflows.sample_table import SampleTable
        from .. import readers

        source, model, limiting = job.features("SAMPLES"), readers.model(job), None
        if rasters := job.rasters("PREDICTORS"):
            with stage(0, 0.3, "Mapping the limiting factor"):
                path, extent = job.out.file("LIMITING"), job.extent("EXTENT")
                limiting = map_limiting_factor(model, rasters, path, extent, job.flag("CHECK_UNITS"))
            job.out.show("LIMITING", limiting[1])
        with stage(0.3 * bool(limiting), 0.9):
            result = explain_model(
                model,
                SampleTable(source.table, job.text("RESPONSE")),
                readers.folds(job),
                job.names("PAIRS"),
                job.integer("SHAP_ROWS"),
                job.integer("SEED"),
                job.flag("INDEPENDENT"),
                readers.selection_log(),
            )
        explanation_report(job.out.file("REPORT"), result, limiting, job.settings())
        job.out.write("OUTPUT", result.table())
        rows = result.samples.source[result.rows]
        job.out.write("SHAP", result.shap_table(), source.table.take(rows), source, rows)
        return {} if limiting else {"LIMITING": None}
