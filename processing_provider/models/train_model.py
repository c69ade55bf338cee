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
        from ...algorithms.rasters.missing_crs import region_setting
        from ...algorithms.records.roles import Roles
        from ...algorithms.workflows.reduction import on_original_predictors, transform_in
        from ...algorithms.workflows.training import train_model
        from .. import readers

        table = job.features("SAMPLES").table
        model = train_model(
            readers.with_wider(job, readers.samples(job, table)),
            readers.learner(job),
            job.integer("SEED"),
            job.flag("SENSITIVE"),
        )
        model.settings.update(region_setting(table, table.crs))
        model = on_original_predictors(model, transform_in(Roles.of(table.frame).transform))
        save_model(model, job.out.file("MODEL"))
        return {}
