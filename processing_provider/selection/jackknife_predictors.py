from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class JackknifePredictors(Algorithm):
    """Fits a model with only each predictor, and another without it. The first shows how much a predictor
    tells by itself, and the second how much it holds that the others lack.

    Scores come from the test set, or else from cross-validation.
    """

    title = "Jackknife the predictors"
    section = "predictors"
    keywords = "importance leave-one-out maxent"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            selecting.test(),
            declare.choice("METRIC", "Metric", "TSS uses the training rows' threshold.", ("auc", "tss")),
            *shared.learner("maxent"),
            *declare.advanced(*shared.folds(), shared.seed()),
            declare.table_output("OUTPUT", "Jackknife scores", "A row for each predictor.", points=False),
            shared.report(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.jackknife import jackknife_report
        from ...algorithms.workflows.predictor_analysis import jackknife_predictors
        from .. import readers

        source, test, metric = readers.sample_table(job), job.optional(job.table, "TEST"), job.choice("METRIC")
        table = jackknife_predictors(
            source, readers.learner(job), test, readers.folds(job), metric, job.integer("SEED")
        )
        jackknife_report(job.out.file("REPORT"), table, metric, source.samples.labels, job.settings())
        job.out.write("OUTPUT", table)
        return {}
