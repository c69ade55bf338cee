from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields, shared, thresholds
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
            *thresholds.parameters(),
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
        from ...algorithms.errors import InputError
        from ...algorithms.learners.modelfile import load_model
        from ...algorithms.learners.scales import on_scale, scale_of
        from ...algorithms.mapping.comparing import open_maps
        from ...algorithms.mapping.map_tag import read_tag
        from ...algorithms.workflows.scoring import score_records
        from .. import readers
        from ..rows import Rows

        if job.given("SUITABILITY") == (job.given("MODEL") and job.given("PREDICTORS")):
            raise InputError("Give either a suitability map, or a model and its predictor rasters.")
        if is_map := job.given("SUITABILITY"):
            model = load_model(job.text("MODEL")) if job.given("MODEL") else None
            if model and (tag := read_tag(job.rasters("SUITABILITY")[0])) and tag.scale and scale_of(model.learner)[0]:
                model = on_scale(model, tag.scale)
            stack = open_maps(job.rasters("SUITABILITY"))
            thresholds.verdict_of(job, job.rasters("SUITABILITY"))
        else:
            model, stack, _ = readers.model_on_rasters(job)
        threshold = None
        if is_map and (model or job.given("THRESHOLD")):
            threshold = thresholds.for_maps(job, job.rasters("SUITABILITY"), model)[0][0].threshold
        elif model:
            threshold = thresholds.for_model(job, model)[0]
        records, background = job.features("OCCURRENCES", points_only=True).table, readers.background(job, "BACKGROUND")
        training = job.features("TRAINING", points_only=True).table if job.given("TRAINING") else None
        species, seed = job.text("SPECIES"), job.integer("SEED")
        score = score_records(records, stack, model, threshold, background, species, seed, is_map, training)
        job.out.write("OUTPUT", Rows(score.table))
        return readers.score_results(score.estimate, score.metrics)
