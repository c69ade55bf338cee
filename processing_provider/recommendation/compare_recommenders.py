from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults, recommendation
from ...algorithms.errors import InputError
from .. import declare, shared
from ..base import Algorithm
from . import parameters

if TYPE_CHECKING:
    from ..job import Job


class CompareRecommenders(Algorithm):
    """Scores ways of recommending species on spatial blocks that they were not trained on.

    Top-K is the share of held-out records whose species is in the list. The mean reciprocal rank also rewards
    putting it early. Every chosen model is tried with every chosen kind of inputs and values, beside a list of the
    commonest species. The best one's results feed the same settings of “Recommend species for sites”.
    """

    title = "Compare recommenders"
    section = "community"
    keywords = "evaluate top-30 reciprocal rank geolifeclef cross-validation"

    def declare(self) -> list[Any]:
        models = list(recommendation.MODELS)
        return [
            *parameters.records(),
            declare.choice("LEARNERS", "Models", parameters.MODEL_HELP, models, models),
            declare.choice("INPUTS", "Inputs", parameters.INPUTS_HELP, recommendation.INPUTS, ["both"]),
            declare.choice("VALUES", "Predictor values", parameters.VALUES_HELP, recommendation.VALUES, ["cell"]),
            parameters.top(),
            *parameters.training(),
            *declare.advanced(
                declare.integer(
                    "FOLDS", "Number of folds", "It drops if there are fewer blocks.", defaults.FOLDS, 2, 100
                ),
                declare.number(
                    "BLOCK_SIZE", "Block size, in km", "If not set, a twentieth of the area's width.", None, 0
                ),
            ),
            declare.table_output("OUTPUT", "Recommenders compared", "A row for each, best first.", points=False),
            shared.report(),
            declare.text_result("LEARNER", "The best model"),
            declare.text_result("BEST_INPUTS", "Its inputs"),
            declare.text_result("BEST_VALUES", "Its predictor values"),
            declare.number_result("TOP_K", "Its held-out Top-K"),
            declare.number_result("MRR", "Its held-out mean reciprocal rank"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.recommenders import recommenders_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.recommending import compare_recommenders
        from .reading import training

        if not all(choices := [job.choices(name) for name in ("LEARNERS", "INPUTS", "VALUES")]):
            raise InputError("Choose at least one model, one kind of inputs and one kind of predictor values.")
        scoring = job.integer("TOP"), job.integer("FOLDS"), job.number("BLOCK_SIZE"), job.flag("TUNE")
        data, base = training(job, choices[0])
        with stage(0, 0.98):
            comparison, best, records = compare_recommenders(data, base, choices, *scoring)
        recommenders_report(job.out.file("REPORT"), comparison, records, job.settings())
        job.out.write("OUTPUT", comparison.table)
        scores = {name: float(comparison.table[name.lower()].iloc[0]) for name in ("TOP_K", "MRR")}
        return {"LEARNER": best.model, "BEST_INPUTS": best.inputs, "BEST_VALUES": best.values, **scores}
