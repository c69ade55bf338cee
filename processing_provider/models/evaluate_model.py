from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.selection import SELECTORS
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class EvaluateModel(Algorithm):
    """Scores a learner by cross-validation: AUC with its interval, TSS, the Boyce index, accuracy, kappa, F1
    and omission rate. It uses the table's “fold” field, or else makes spatial blocks.

    Predictors chosen on these same rows would score too well. To include the choosing in the test,
    leave the fields empty and name a selection method.
    """

    title = "Evaluate a model"
    section = "models"
    keywords = "cross-validation auc tss boyce score"

    def declare(self) -> list[Any]:
        automatic = (
            "auto: none, unless the fields are just what selecting, ranking or eliminating predictors picks from "
            "these rows; then that selection is repeated."
        )
        return [
            *shared.samples(),
            selecting.method(("auto", *SELECTORS), automatic),
            *shared.learner(),
            *declare.advanced(
                selecting.max_predictors(), *selecting.in_folds(), *shared.folds(), shared.sensitive(), shared.seed()
            ),
            declare.table_output("OUTPUT", "Fold scores", "A row for each fold.", points=False),
            shared.report(),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.evaluation.crossvalidation import Procedure, cross_validate
        from ...algorithms.monitor import stage
        from ...algorithms.reports.documents import evaluation_report
        from ...algorithms.workflows.modelling import selection_behind
        from .. import readers
        from ..rows import Rows

        table, word = job.features("SAMPLES").table, job.word("SELECTION")
        samples = readers.folded_samples(job, table)
        selector = readers.selector(job, word.replace("auto", "none"), samples.names)
        if word == "auto" and job.names("FIELDS"):
            with stage(0, 0.2):
                found = selection_behind(samples, lambda: readers.folded_samples(job, table, True), job.integer("SEED"))
            samples, selector = found or (samples, selector)
        with stage(0.2, 0.9, "Cross-validating"):
            evaluation = cross_validate(Procedure(selector, readers.learner(job)), samples)
        evaluation_report(job.out.file("REPORT"), samples, evaluation, job.settings(), job.flag("SENSITIVE"))
        job.out.write("OUTPUT", Rows(evaluation.table))
        return readers.scores(evaluation)
