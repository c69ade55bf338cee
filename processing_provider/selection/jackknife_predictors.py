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
        from ...algorithms.evaluation.jackknife import jackknife
        from ...algorithms.reports.jackknife import jackknife_report
        from .. import readers

        samples = readers.sample_table(job).samples if job.given("TEST") else readers.folded_samples(job)
        table = jackknife(
            samples, readers.learner(job), readers.test_set(job, samples), job.word("METRIC"), job.integer("SEED")
        )
        jackknife_report(job.out.file("REPORT"), table, job.word("METRIC"), job.settings())
        job.out.write("OUTPUT", table)
        return {}
