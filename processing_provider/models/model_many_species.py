from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, record_fields, shared
from ..base import Algorithm
from .model_species import procedure_parameters

if TYPE_CHECKING:
    from ..job import Job


class ModelManySpecies(Algorithm):
    """Runs “Model a species” for every species of a layer. Each gets a folder with its model, maps and report.
    A summary table, a richness map and an index page cover them all.

    Where there are enough of them, the other species' sites are each one's background, which cancels uneven
    sampling. Name a group field to keep, say, fungi from serving for reptiles. A species that fails, or has
    too few records, is a row with its reason.

    To go on after a stop, run it again into the same folder. Only results of the very same inputs and
    settings are reused.
    """

    title = "Model many species"
    section = "community"
    keywords = "batch stacked richness multi-species cluster dask"

    def declare(self) -> list[Any]:
        return [
            shared.occurrences(),
            record_fields.species_of_many(),
            shared.predictors(),
            shared.categorical_rasters(),
            declare.field(
                "GROUP_FIELD",
                "Group field",
                "Only species of one group are each other's background.",
                None,
                "OCCURRENCES",
                True,
            ),
            *declare.advanced(
                declare.text(
                    "SPECIES", "Species to model", "Separated by semicolons. The rest still serve as background."
                ),
                declare.integer(
                    "MIN_RECORDS",
                    "Fewest occupied cells",
                    "A species with fewer gets no model.",
                    defaults.MIN_PRESENCES,
                    defaults.MIN_PRESENCES,
                ),
                declare.flag(
                    "OTHERS_AS_BACKGROUND", "Other species as background", "Where they have enough sites.", True
                ),
                *shared.sampling_bias(),
            ),
            *record_fields.parameters(with_species=False),
            *procedure_parameters(resamples=0),
            declare.folder_output("OUTPUT", "Folder for the species", "It gets a subfolder for each, and index.html."),
            declare.table_output(
                "SUMMARY", "Summary", "A row for each species, with its scores or its reason.", points=False
            ),
            declare.raster_output("RICHNESS", "Richness", "The number of species whose likely range holds each cell."),
            declare.html_result("REPORT", "Index page"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from functools import partial
        from pathlib import Path

        from ...algorithms.mapping import legends
        from ...algorithms.rasters.labels import label_bands
        from ...algorithms.reports.batch import batch_report
        from ...algorithms.reports.documents import species_report
        from ...algorithms.reports.outlines import keeping_world_map
        from ...algorithms.workflows.batch import BatchSettings, model_many_species
        from ...algorithms.workflows.batch_folder import index_name
        from .. import readers

        stack, folder = readers.stack(job), Path(job.out.results["OUTPUT"]).resolve()
        settings = BatchSettings(
            job.text("SPECIES_FIELD"),
            job.text("GROUP_FIELD"),
            job.flag("OTHERS_AS_BACKGROUND"),
            job.integer("MIN_RECORDS"),
            job.names("SPECIES"),
        )
        job.out.files.check(folder / (index := index_name(folder)))
        table = job.points("OCCURRENCES")
        report = keeping_world_map(partial(species_report, settings=job.settings(), brief=True))
        each, richness = readers.species_settings(job, stack), job.out.file("RICHNESS")
        batch = model_many_species(table, stack, each, settings, folder, richness, report, job.out.files)
        labels = label_bands(stack.bands).with_own(each.labels, stack.names)
        batch_report(job.out.file_in("OUTPUT", index), folder, batch, job.settings(), each.sensitive, labels)
        job.out.write("SUMMARY", batch.summary)
        job.out.show("RICHNESS", legends.richness(batch.most_species))
        job.out.style_all(batch.summary["map"].dropna(), legends.suitability(batch.top))
        job.out.style_all(batch.summary["binary"].dropna(), legends.BINARY)
        job.out.style_all(batch.summary["range"].dropna(), legends.RANGE)
        return {"REPORT": job.out.files_in("OUTPUT")[0]}
