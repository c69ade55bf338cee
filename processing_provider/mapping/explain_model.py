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
        from functools import partial

        from ...algorithms.mapping.extras import extras_for
        from ...algorithms.mapping.prediction import write_maps
        from ...algorithms.rasters.geotiff import MapFile
        from ...algorithms.records.roles import Roles
        from ...algorithms.reports.explanation import explanation_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.samples.samples import read_samples
        from ...algorithms.workflows.explaining import explain_model, samples_for
        from .. import readers
        from ..rows import Rows
        from ..selections import selection_log
        from ..styles import style_of

        source, limiting = job.features("SAMPLES"), None
        model = readers.model(job, list(source.table.frame.columns), Roles.of(source.table.frame).transform)
        samples = samples_for(model, source.table, job.text("RESPONSE"))
        if job.rasters("PREDICTORS"):
            with stage(0, 0.3, "Mapping the limiting factor"):
                mapped, stack, window = readers.model_on_rasters(job)
                extras, file = extras_for(mapped, ["limiting"]), MapFile(job.out.file("LIMITING"), stack.grid, window)
                write_maps(mapped, stack, window, {"limiting": file.path}, extras)
            limiting = file, extras[0].legends["limiting"]
            job.out.show("LIMITING", style=style_of(limiting[1]))
        with stage(0.3 * bool(limiting), 0.9):
            found = explain_model(
                model,
                samples,
                readers.folds(job),
                job.names("PAIRS"),
                job.integer("SHAP_ROWS"),
                job.integer("SEED"),
                job.flag("INDEPENDENT"),
                selection_log().selection_behind(samples, partial(read_samples, source.table, job.text("RESPONSE"))),
            )
        explanation_report(job.out.file("REPORT"), found, limiting, job.settings())
        job.out.write("OUTPUT", Rows(found.table()))
        picks = found.samples.source[found.rows]
        job.out.write("SHAP", Rows(found.shap_table(), source.table.take(picks), source, picks))
        return {} if limiting else {"LIMITING": None}
