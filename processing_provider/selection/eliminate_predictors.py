from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.selection import ELIMINATIONS
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class EliminatePredictors(Algorithm):
    """Starts from all the predictors and removes them one at a time, by a published rule. Each step is
    logged as it happens, with its reason and its training and held-out scores.

    The synthetic strategy drops the weaker of each correlated pair, going by expert priority and then
    contribution. varsel and reducevar follow the R package SDMtune. The final score comes from the test
    set, or else from repeating the elimination in each fold.
    """

    title = "Eliminate predictors"
    section = "predictors"
    keywords = "backward varsel reducevar sdmtune expert contribution stepwise aic"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            declare.choice(
                "METHOD",
                "Rule",
                "correlation: |r| from 0.95 down. contribution: from 0.1% up. expert: by priority. synthetic: all "
                "three. varsel: correlated groups, by the training metric. reducevar: the least important. "
                "stepwise: forest importance, then regression by AIC.",
                ELIMINATIONS,
            ),
            selecting.threshold(),
            selecting.max_predictors(),
            selecting.keep(),
            selecting.expert(),
            selecting.test(),
            *shared.learner("maxent"),
            *declare.advanced(
                declare.choice(
                    "METRIC",
                    "Metric",
                    "It scores the steps, and guides varsel and the jackknife.",
                    ("auc", "tss", "aicc"),
                ),
                declare.flag(
                    "JACKKNIFE", "reducevar: remove only if the held-out metric holds", "As SDMtune's use_jk.", False
                ),
                *selecting.measures(),
                selecting.landscape(),
                *shared.folds(),
                shared.seed(),
            ),
            declare.table_output("OUTPUT", "Steps", "A row for each removal.", points=False),
            shared.report(),
            shared.selected(),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.elimination import elimination_report
        from ...algorithms.workflows.elimination import eliminate
        from ...algorithms.workflows.estimators import build_eliminator
        from .. import readers

        samples = readers.folded_samples(job)
        selector = build_eliminator(
            samples.names,
            method=job.choice("METHOD"),
            metric=job.choice("METRIC"),
            jackknife=job.flag("JACKKNIFE"),
            landscape=readers.landscape(job, samples),
            **readers.selection_settings(job),
        )
        result = eliminate(selector, samples, readers.test_set(job, samples))
        readers.selection_log().add(samples, selector, selector.selected_)
        elimination_report(job.out.file("REPORT"), samples, result, job.settings())
        job.out.write("OUTPUT", result.steps)
        return {"SELECTED": ";".join(selector.selected_), **readers.score_results(result.estimate, result.means)}
