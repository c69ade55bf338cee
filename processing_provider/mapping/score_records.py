from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.errors import InputError
from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ScoreRecords(Algorithm):
    """Tests a saved model, or any suitability map, against records that were not used to make it, such as a
    later survey. This is the strongest test that a model can get.

    Records with 0 in a “presence” field count as absences. Without absences, background is drawn around the
    records. A model file does not hold its records, so give the training records too: any record in one of their
    cells is left out. Without them, the score cannot be called independent.
    """

    title = "Score against other records"
    section = "maps"
    keywords = "independent validate test survey auc tss boyce external"

    def declare(self) -> list[Any]:
        return [
            shared.occurrences(),
            declare.file(
                "MODEL", "Model", "To be scored on the predictor rasters, or only to give a threshold.", optional=True
            ),
            declare.rasters("PREDICTORS", "Predictor rasters", "For the model.", True),
            declare.raster("SUITABILITY", "Suitability map", "To be scored instead, from any program."),
            declare.table("TRAINING", "Training records", "The records or samples that made the model or map.", True),
            *shared.threshold(),
            *declare.advanced(
                shared.species(),
                *shared.sampling_bias(),
                *shared.background("BACKGROUND"),
                shared.check_units(),
                shared.seed(),
            ),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Scores", "One row. Some scores need a threshold.", points=False),
            *shared.scores("The records'"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.scoring import score_records
        from .. import readers

        if (is_map := job.given("SUITABILITY")) == (job.given("MODEL") and job.given("PREDICTORS")):
            raise InputError("Give either a suitability map, or a model and its predictor rasters.")
        score = score_records(
            job.points("OCCURRENCES"),
            job.rasters("SUITABILITY" if is_map else "PREDICTORS"),
            readers.optional_model(job),
            readers.threshold(job),
            readers.background(job, "BACKGROUND"),
            job.text("SPECIES"),
            job.integer("SEED"),
            is_map,
            job.optional(job.points, "TRAINING"),
            job.flag("CHECK_UNITS"),
        )
        job.out.write("OUTPUT", score.table)
        return readers.score_results(score.estimate, score.metrics)
