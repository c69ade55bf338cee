from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from ...algorithms.learners import LEARNERS
from ...algorithms.selection import RANKERS
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class RankPredictors(Algorithm):
    """Scores every predictor by one or more methods, ranks them, and keeps the top ones. With several
    methods, the ranking is their consensus.

    Use it to see how predictors compare, or to repeat a published filter. To choose predictors for a
    model, “Select predictors” does better, since it also decides how many and avoids redundant ones.
    """

    title = "Rank predictors"
    section = "predictors"
    keywords = "filter relieff anova fisher mutual information mrmr multisurf permutation shap boruta importance"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            declare.choice(
                "METHODS",
                "Methods",
                "The first seven are filters. Permutation importance, SHAP and Boruta ask a fitted model.",
                RANKERS,
                list(defaults.RANKERS),
            ),
            declare.integer(
                "MAX_PREDICTORS",
                "Number of predictors to keep",
                "If neither this nor a share is set, half are kept; Boruta alone keeps those it confirms.",
                None,
                0,
                defaults.MAX_BANDS,
            ),
            declare.number("SHARE", "Or the share to keep, in %", "Rounded up to whole predictors.", None, 0, 100),
            selecting.keep(),
            *declare.advanced(
                declare.choice(
                    "CONSENSUS",
                    "Consensus of several methods",
                    "borda sums the ranks. reciprocal sums 1 / rank, which favours any method's top picks.",
                    ("borda", "reciprocal"),
                ),
                declare.choice("LEARNER", "Learner", "For permutation importance and SHAP.", LEARNERS, "forest"),
                declare.integer(
                    "SAMPLE_SIZE",
                    "Rows for MultiSURF",
                    "Its time grows with the square.",
                    defaults.MULTISURF_ROWS,
                    20,
                    10_000,
                ),
                shared.seed(),
            ),
            declare.table_output("OUTPUT", "Ranking", "Each predictor's scores and ranks, best first.", points=False),
            shared.report(),
            shared.selected(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.comparison import ranking_report
        from ...algorithms.workflows.predictor_analysis import rank_predictors
        from .. import readers

        selector = rank_predictors(
            source := readers.sample_table(job),
            readers.selection_log(),
            methods=job.choices("METHODS"),
            consensus=job.choice("CONSENSUS"),
            max_predictors=job.integer("MAX_PREDICTORS"),
            share=job.number("SHARE"),
            ranking_learner=job.choice("LEARNER"),
            sample_size=job.integer("SAMPLE_SIZE"),
            seed=job.integer("SEED"),
        )
        ranking_report(job.out.file("REPORT"), source.samples, selector, job.settings())
        job.out.write("OUTPUT", selector.ranking_)
        return {"SELECTED": ";".join(selector.selected_)}
