from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class CheckInputs(Algorithm):
    """Tells in a moment what “Model a species” would make of your records and rasters. Use it before a long run,
    or to find out why one fails.

    It looks for records off the rasters, too few records, several species, and layers that look categorical.
    Bad input does not stop it: each problem is a row of the table. Either input can be checked alone.
    """

    title = "Check records and predictors"
    section = "prepare"
    keywords = "validate problems diagnose"

    def declare(self) -> list[Any]:
        return [
            declare.table("OCCURRENCES", "Species records", shared.occurrences().help(), optional=True),
            declare.rasters("PREDICTORS", "Predictor rasters", shared.predictors().help(), optional=True),
            shared.categorical_rasters(),
            shared.species(),
            *declare.advanced(
                declare.text("EXCLUDE", "Predictors to leave out", "Names separated by semicolons."),
                *shared.sampling_bias(),
                *shared.background("BACKGROUND"),
                shared.seed(),
            ),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Findings", "A row for each note, warning or error.", points=False),
            declare.file_output(
                "DETAILS",
                "Details",
                "For scripts: the findings, species, predictors, Spearman correlations and values to plot.",
                "JSON files (*.json)",
            ),
            declare.number_result("READY", "1 if a model can be fitted, else 0"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        import json

        from ...algorithms.workflows.checking import check_inputs
        from .. import readers

        check = check_inputs(
            (lambda: job.points("OCCURRENCES")) if job.given("OCCURRENCES") else None,
            job.rasters("PREDICTORS"),
            lambda: readers.background(job, "BACKGROUND"),
            job.text("SPECIES"),
            job.names("CATEGORICAL"),
            job.names("EXCLUDE"),
            job.integer("SEED"),
        )
        job.out.write("OUTPUT", check.table())
        job.out.file("DETAILS").write_text(json.dumps(vars(check)), encoding="utf-8")
        return {"READY": int(check.ready)}
