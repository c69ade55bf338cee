from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class TuneMaxent(Algorithm):
    """Tries MaxEnt with every pair of a feature set and a regularisation multiplier, and picks the best by
    cross-validation or AICc. Its results feed the same settings of “Train a model”.

    The score is corrected for the tuning: each fold is scored by settings that were chosen without it.
    """

    title = "Tune MaxEnt"
    section = "models"
    keywords = "enmeval regularization features aicc hyperparameters"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            declare.text(
                "FEATURE_SETS", "Feature sets to try", "Separated by semicolons.", "; ".join(defaults.TUNED_FEATURES)
            ),
            declare.text(
                "MULTIPLIERS",
                "Multipliers to try",
                "Separated by semicolons.",
                "; ".join(map(str, defaults.TUNED_MULTIPLIERS)),
            ),
            declare.choice(
                "METRIC",
                "Choose by",
                "aicc needs no folds to choose; the others are held-out means.",
                ("auc", "tss", "boyce", "aicc"),
            ),
            *declare.advanced(shared.add_presences(), selecting.landscape(), *shared.folds(), shared.seed()),
            declare.table_output("OUTPUT", "Settings tried", "A row for each, best first.", points=False),
            shared.report(),
            declare.text_result("FEATURES", "The best feature set"),
            declare.number_result("REGULARIZATION", "The best multiplier"),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.tuning import tuning_report
        from ...algorithms.text import numbers
        from ...algorithms.workflows.tuning import tune_maxent
        from .. import readers

        samples = readers.folded_samples(job)
        tuning = tune_maxent(
            samples,
            " ".join(job.names("FEATURE_SETS")).replace(",", " ").split(),
            numbers(job.names("MULTIPLIERS"), "multipliers above 0", "0.5; 1; 2"),
            job.choice("METRIC"),
            job.flag("ADD_PRESENCES"),
            readers.landscape(job, samples),
        )
        tuning_report(job.out.file("REPORT"), tuning, job.settings())
        job.out.write("OUTPUT", tuning.table)
        best = {"FEATURES": tuning.table["features"][0], "REGULARIZATION": float(tuning.table["regularization"][0])}
        return {**best, **readers.score_results(tuning.estimate, tuning.corrected)}
