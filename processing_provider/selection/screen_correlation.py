from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ScreenCorrelation(Algorithm):
    """Shows which predictors are collinear, and drops some until none is. Those that do not vary go first,
    and the report has a scatterplot of every pair. It does not look at the species,
    so it can be run before any model without inflating the score.

    By correlation, of the strongest pair the member more correlated with the rest goes first. By VIF,
    the predictor that the others explain best goes first. Categorical predictors are always kept.
    """

    title = "Screen correlated predictors"
    section = "predictors"
    keywords = "collinearity pearson spearman vif"

    def declare(self) -> list[Any]:
        return [
            shared.samples_table(),
            *shared.predictor_fields(),
            declare.choice(
                "METHOD",
                "Measure",
                "Spearman's rank correlation, Pearson's linear one, or the variance inflation factor.",
                defaults.CORRELATION_METHODS,
            ),
            declare.number("THRESHOLD", "Threshold", "If not set: 0.7 for |r|, and 10 for VIF.", None, 0),
            selecting.keep(),
            *declare.advanced(
                shared.response(optional=True), selecting.uninformative(), selecting.correlation_sample()
            ),
            declare.table_output("OUTPUT", "Correlated pairs", "Every pair with its r, strongest first.", points=False),
            shared.report(),
            shared.selected(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.documents import correlation_report
        from ...algorithms.workflows.predictor_analysis import screen_correlation
        from .. import readers

        source, settings = readers.sample_table(job), readers.selection_settings(job)
        samples, screen, pairs = screen_correlation(source, job.choice("METHOD"), readers.selection_log(), **settings)
        correlation_report(job.out.file("REPORT"), samples, screen, job.settings())
        job.out.write("OUTPUT", pairs)
        return {"SELECTED": ";".join(screen.selected_)}
