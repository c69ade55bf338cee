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
        from ...algorithms.measures.correlation import correlated_pairs
        from ...algorithms.reports.documents import correlation_report
        from ...algorithms.samples.samples import read_samples
        from ...algorithms.text import find_name
        from ...algorithms.workflows.estimators import build_selector
        from .. import readers

        table, response = job.table("SAMPLES"), job.text("RESPONSE")
        labelled = find_name(response, table.frame.columns) is not None or job.word("UNINFORMATIVE") == "presences"
        samples = read_samples(table, response, job.names("FIELDS"), job.names("CATEGORICAL"), labelled=labelled)
        screen = build_selector(job.word("METHOD"), samples.names, **readers.selection_settings(job)).fit_samples(
            samples
        )
        if labelled:
            readers.selection_log().add(samples, screen, screen.selected_)
        correlation_report(job.out.file("REPORT"), samples, screen, job.settings())
        job.out.write("OUTPUT", correlated_pairs(screen.matrix_))
        return {"SELECTED": ";".join(screen.selected_)}
