from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class TrainModel(Algorithm):
    """Fits a model to all the rows of a samples table, and saves it for “Predict a map” and “Predict at
    points”. The file holds no code and no record, and later versions open it. Its map still shows where the
    species is likely to live.

    It gives no score, since a model cannot be judged on the rows it was fitted to. Use “Evaluate a
    model”, or the score from “Select predictors”.
    """

    title = "Train a model"
    section = "models"
    keywords = "fit maxent forest lightgbm svm glm ensemble"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            *shared.learner(),
            *declare.advanced(
                shared.scale(), shared.clamp(), shared.wider_rasters(), shared.sensitive(), shared.seed()
            ),
            shared.model_output(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.learners.modelfile import save_model
        from ...algorithms.workflows.training import train_on_table
        from .. import readers

        source, learner, rasters = readers.sample_table(job), readers.learner(job), job.rasters("PREDICTORS")
        model = train_on_table(source, learner, job.integer("SEED"), rasters, job.flag("SENSITIVE"))
        save_model(model, job.out.file("MODEL"))
        return {}
