from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.selection import SELECTORS
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class EvaluateModel(Algorithm):
    """Scores a learner by cross-validation: AUC with its interval, TSS, the Boyce index, accuracy, kappa, F1
    and omission rate. It uses the table's “fold” field, or else makes spatial blocks. It also tests the predictors
    against random maps of the same smoothness.

    Predictors chosen on these same rows would score too well. If one of Redstart's steps chose the fields on
    these rows, that selection is repeated in each fold. For any other list, leave the fields empty and name a
    selection method.
    """

    title = "Evaluate a model"
    section = "models"
    keywords = "cross-validation auc tss boyce score"

    def declare(self) -> list[Any]:
        automatic = (
            "auto: the selection that chose the fields on these rows, if a step of Redstart did. none: the fields "
            "are scored as they are."
        )
        return [
            *shared.samples(),
            selecting.method(("auto", *SELECTORS), automatic),
            *shared.learner(),
            *declare.advanced(
                selecting.max_predictors(),
                *selecting.in_folds(),
                *shared.folds(),
                shared.wider_rasters(),
                shared.sensitive(),
                shared.seed(),
            ),
            declare.table_output("OUTPUT", "Fold scores", "A row for each fold.", points=False),
            shared.report(),
            *shared.verdict(),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.documents import evaluation_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.modelling import evaluate_model
        from .. import readers

        source, method = readers.sample_table(job), job.choice("SELECTION")
        procedure = readers.procedure(job, method.replace("auto", "none"), source.samples.names)
        log, rasters = None if method == "none" else readers.selection_log(), job.rasters("PREDICTORS")
        with stage(0, 0.95):
            samples, assessment = evaluate_model(
                source, procedure, readers.folds(job), job.integer("SEED"), rasters, log
            )
        evaluation_report(job.out.file("REPORT"), samples, assessment, job.settings(), job.flag("SENSITIVE"))
        job.out.write("OUTPUT", assessment.evaluation.table)
        return readers.scores(assessment)
