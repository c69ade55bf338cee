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
        from functools import partial

        from ...algorithms.evaluation.crossvalidation import Procedure, cross_validate_and_fit
        from ...algorithms.reports.documents import evaluation_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.samples.folds import with_folds
        from ...algorithms.samples.samples import read_samples
        from ...algorithms.workflows.modelling import assess
        from ...algorithms.workflows.selection_log import whole_selection
        from .. import readers
        from ..rows import Rows
        from ..selections import selection_log

        table, word = job.features("SAMPLES").table, job.word("SELECTION")
        samples = readers.samples(job, table)
        selector = readers.selector(job, word.replace("auto", "none"), samples.names)
        if word != "none":
            read = partial(read_samples, table, job.text("RESPONSE"), absence_type=samples.absence_type)
            samples, selector = whole_selection(samples, selector, selection_log(), read, job.given("FIELDS"))
        samples = readers.with_wider(job, with_folds(samples, readers.folds(job), job.integer("SEED")))
        with stage(0, 0.8, "Cross-validating"):
            evaluation, fitted = cross_validate_and_fit(Procedure(selector, readers.learner(job)), samples)
        with stage(0.8, 0.95):
            assessment = assess(samples, evaluation, fitted.selector.selected_, job.integer("SEED"))
        evaluation_report(job.out.file("REPORT"), samples, assessment, job.settings(), job.flag("SENSITIVE"))
        job.out.write("OUTPUT", Rows(evaluation.table))
        return readers.scores(assessment)
