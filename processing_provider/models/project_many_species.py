from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm
from ..mapping import range_change

if TYPE_CHECKING:
    from ..job import Job


class ProjectManySpecies(Algorithm):
    """Projects every species of a folder from “Model many species” to other climates. Each scenario gets maps of
    richness, gain, loss and turnover, and a table gives the km² that each species loses, keeps and gains.

    A species starts from its likely range. It gains only land that becomes suitable near that range: within
    1,000 km, or within what it can travel at the rate that you give. A species whose map has no skill is not
    projected. Land whose future has no analogue in the training rows is counted apart.

    Give the layers of all the scenarios together, as for “Project to other climates or places”. To go on after a
    stop, run it again into the same folder. Only results of the very same inputs and settings are reused.
    """

    title = "Project many species"
    section = "community"
    keywords = "batch future scenario climate change richness turnover gain loss dispersal multi-species cluster dask"

    def declare(self) -> list[Any]:
        return [
            declare.folder("BATCH", "Folder of the batch", "The output folder of “Model many species”."),
            declare.rasters("PREDICTORS", "Rasters of the present", "Those that the batch was modelled on."),
            declare.rasters("SCENARIOS", "Rasters of the scenarios", "The layers of every future."),
            *range_change.dispersal(
                "A species gains only land that it can reach at this rate. If empty, up to 1,000 km."
            ),
            *declare.advanced(
                declare.text("SPECIES", "Species to project", "Separated by semicolons. If empty, all of the batch."),
                range_change.scenario_labels(),
                shared.matches(),
                shared.check_units(),
                shared.scheduler(),
            ),
            declare.folder_output(
                "FOLDER", "Folder for the maps", "It gets the maps, index.html and species' folders."
            ),
            declare.table_output("OUTPUT", "Change by species", "A row for each species and scenario.", points=False),
            declare.table_output("SUMMARY", "Change by scenario", "A row for each scenario.", points=False),
            declare.html_result("REPORT", "Index page"),
            declare.layers_result("LAYERS", "Maps"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from pathlib import Path

        from ...algorithms.mapping import legends
        from ...algorithms.reports.batch_projection import TITLE, batch_projection_report
        from ...algorithms.workflows.batch_folder import index_name
        from ...algorithms.workflows.batch_projection import BatchProjectionSettings, project_many_species

        settings = BatchProjectionSettings(
            range_change.read_dispersal(job),
            job.names("SPECIES"),
            job.pairs("MATCHES"),
            job.pairs("SCENARIO_LABELS"),
            job.flag("CHECK_UNITS"),
        )
        folder, maps = Path(job.out.results["FOLDER"]).resolve(), job.out.maps("FOLDER")
        job.out.files.check(folder / (index := index_name(folder, TITLE)))
        rasters = job.rasters("PREDICTORS"), job.rasters("SCENARIOS")
        result = project_many_species(Path(job.text("BATCH")), *rasters, settings, folder, maps, job.out.files)
        batch_projection_report(job.out.file_in("FOLDER", index), result, job.settings())
        job.out.write("OUTPUT", result.table)
        job.out.write("SUMMARY", result.summary)
        job.out.style_all(result.table["change"].dropna(), legends.LIKELY_RANGE_CHANGE)
        return {"REPORT": job.out.files_in("FOLDER")[-1], "LAYERS": job.out.show_maps("FOLDER", maps)}
