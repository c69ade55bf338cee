from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class SelectPredictors(Algorithm):
    """Finds which predictors matter and how many to keep. Each step adds the one that most improves a
    MaxEnt fit, until none is worth adding. The report says how firm the choice is, and which predictors
    would do equally well.

    Pass the selected predictors to “Train a model”. Report the AUC given here: it comes from repeating
    the selection in each fold and fitting the chosen learner, so it has not seen its test data.
    """

    title = "Select predictors"
    section = "predictors"
    keywords = "forward stepwise variable feature selection"

    def declare(self) -> list[Any]:
        stopping = declare.flag(
            "STOPPING", "Stop when the gain levels off", "If off, exactly the most predictors allowed are kept.", True
        )
        return [
            *shared.samples(),
            selecting.max_predictors(),
            selecting.keep(),
            *shared.learner(),
            *declare.advanced(
                stopping,
                selecting.resamples(),
                *shared.folds(),
                shared.wider_rasters(),
                shared.sensitive(),
                shared.seed(),
            ),
            declare.table_output(
                "OUTPUT", "Predictor choices", "A row for each predictor, with its reason.", points=False
            ),
            declare.table_output("SIZES", "Score by size", "Held-out AUC for each number of predictors.", False, True),
            shared.report(),
            shared.selected(),
            selecting.stability(),
            *shared.verdict(),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.documents import selection_report
        from ...algorithms.workflows.modelling import select_predictors
        from .. import readers

        source, folds, log = readers.sample_table(job), readers.folds(job), readers.selection_log()
        procedure, rasters = readers.procedure(job, "forward", source.samples.names), job.rasters("PREDICTORS")
        result = select_predictors(
            source, procedure, folds, job.integer("SEED"), job.integer("RESAMPLES"), rasters, log
        )
        parts = result.samples, result.selector, result.assessment, result.stability
        selection_report(job.out.file("REPORT"), *parts, job.settings(), job.flag("SENSITIVE"))
        job.out.write("OUTPUT", result.table())
        job.out.write("SIZES", result.stability.sizes)
        selected = {"SELECTED": ";".join(result.selector.selected_), "STABILITY": result.stability.group_index}
        return {**selected, **readers.scores(result.assessment)}
