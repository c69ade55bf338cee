from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm
from .range_change import dispersal, read_dispersal

if TYPE_CHECKING:
    from ..job import Job


class CheckScenarios(Algorithm):
    """Tells in a moment what a projection would make of your layers: which scenarios they form, and which layer
    serves for each predictor. Use it before a long run.

    It looks for missing layers, layers in other units, and scenarios without the year that dispersal needs.
    Bad input does not stop it: each problem is a row of the table, and the log shows each match.
    """

    title = "Check scenarios"
    section = "maps"
    keywords = "future match layers validate diagnose"

    def declare(self) -> list[Any]:
        return [
            declare.file("MODEL", "Model", shared.model().help(), optional=True),
            declare.folder("BATCH", "Or the folder of a batch", "The output folder of “Model many species”.", True),
            declare.rasters(
                "SCENARIOS", "Rasters of the scenarios", "The layers of every future or other place.", True
            ),
            declare.rasters("PREDICTORS", "Rasters of the present", "For layers that do not change.", True),
            *dispersal(),
            *declare.advanced(shared.matches(), shared.check_units()),
            declare.table_output("OUTPUT", "Findings", "A row for each warning or error.", points=False),
            declare.file_output(
                "DETAILS",
                "Details",
                "For scripts: the findings, each scenario's matches, and the area that scenarios should cover.",
                "JSON files (*.json)",
            ),
            declare.number_result("READY", "1 if the scenarios can be mapped, else 0"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        import json
        from pathlib import Path

        from ...algorithms.errors import InputError
        from ...algorithms.workflows.projection import ProjectionSettings
        from ...algorithms.workflows.scenario_check import check_batch_scenarios, check_scenarios
        from .. import readers

        settings = ProjectionSettings(matches=job.pairs("MATCHES"), check_units=job.flag("CHECK_UNITS"))
        inputs = job.rasters("PREDICTORS"), job.rasters("SCENARIOS"), settings, read_dispersal(job)
        if job.given("MODEL") == job.given("BATCH"):
            raise InputError("Give either a model or the folder of a batch.")
        if job.given("MODEL"):
            check = check_scenarios(readers.model(job), *inputs)
        else:
            check = check_batch_scenarios(Path(job.text("BATCH")), *inputs)
        job.out.write("OUTPUT", check.table())
        job.out.file("DETAILS").write_text(json.dumps(vars(check)), encoding="utf-8")
        return {"READY": int(check.ready)}
