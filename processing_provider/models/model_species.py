from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, record_fields, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


def procedure_parameters(resamples: int) -> list[Any]:
    """Return the parameters that say how a species is modelled, alone or in a batch."""
    return [
        selecting.max_predictors(),
        *declare.advanced(
            *shared.background("BACKGROUND"), selecting.method(), *selecting.in_folds(), selecting.resamples(resamples)
        ),
        *shared.learner(),
        *declare.advanced(
            shared.scale(),
            shared.clamp(),
            *shared.folds(),
            shared.map_area(),
            shared.map_extent(),
            shared.labels(),
            shared.sensitive(),
            shared.seed(),
            shared.scheduler(),
        ),
    ]


class ModelSpecies(Algorithm):
    """Goes from species records and environmental rasters to a suitability map, a report and a saved model.
    Only those two inputs are needed. To try it, run “Make example data” first.

    It keeps one record in each cell, draws background around the records, and selects predictors. It
    then tests the whole procedure on spatial blocks that were held out, so the score tells how the model
    does in places it has not seen. A second test says whether the predictors do better than random maps.

    Open the report from the Results Viewer. It starts with the answer in plain words.
    """

    title = "Model a species"
    section = "start"
    keywords = "distribution habitat suitability maxent"

    def declare(self) -> list[Any]:
        return [
            shared.occurrences(),
            shared.predictors(),
            shared.categorical_rasters(),
            *shared.sampling_bias(),
            *declare.advanced(shared.species()),
            *record_fields.parameters(),
            *procedure_parameters(defaults.RESAMPLES),
            shared.suitability(),
            shared.no_analogue(),
            declare.extra_raster("BINARY", "Suitable or not", "1 is suitable, 0 is not, and 2 has no analogue."),
            declare.extra_raster("RANGE", "Likely range", "1 where it is suitable and near enough to the records."),
            shared.report(),
            shared.model_output(),
            declare.table_output("RECORDS", "Records with their fates", "Why each was used or not.", optional=True),
            declare.table_output("OUTPUT", "Samples", "With folds and held-out suitability.", optional=True),
            *declare.advanced(
                declare.folder_output(
                    "FIGURES", "Folder for the figures", "The report's, as SVG and 300 dpi PNG.", True
                ),
                declare.file_output(
                    "SCRIPT", "Script", "Repeats the run. It holds paths, but no password.", "Python (*.py)", True
                ),
                declare.file_output(
                    "DETAILS", "Details", "The answer, importance and curves as JSON.", "JSON (*.json)", True
                ),
            ),
            shared.selected(),
            declare.number_result("AREA", "The likely range, in km²"),
            declare.number_result("AREA_LOW", "Lower end of its 95% interval"),
            declare.number_result("AREA_HIGH", "Upper end of its 95% interval"),
            declare.number_result("SUITABLE_AREA", "The map's suitable area, in km²"),
            declare.number_result("THRESHOLD_USED", "Suitability from which a cell is suitable"),
            declare.number_result("BRIER", "Held-out Brier score, if the map gives probabilities"),
            shared.extrapolated(),
            selecting.stability(),
            *shared.verdict(),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from dataclasses import replace

        from ...algorithms.learners.modelfile import save_model
        from ...algorithms.mapping import legends
        from ...algorithms.reports.details import write_details
        from ...algorithms.reports.documents import species_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.species import MapPaths, model_species
        from .. import readers

        source, stack = job.features("OCCURRENCES", points_only=True), readers.stack(job)
        over = {"NO_ANALOGUE": legends.NO_ANALOGUE, "RANGE": legends.RANGE, "BINARY": legends.BINARY}
        paths = MapPaths(**job.out.paths("SUITABILITY", *over))
        settings = replace(readers.species_settings(job, stack), species=job.text("SPECIES"))
        with stage(0, 0.85):
            result = model_species(source.table, stack, paths, settings)
        with stage(0.85, 1, "Writing the report"):
            pictures = species_report(job.out.file("REPORT"), result, paths, job.settings(), job.report_script)
        for name, picture in pictures.items() if job.out.wanted("FIGURES") else ():
            job.out.file_in("FIGURES", f"{name}.svg").write_bytes(picture.svg)
            job.out.file_in("FIGURES", f"{name}.png").write_bytes(picture.png)
        if job.out.wanted("SCRIPT"):
            job.out.file("SCRIPT").write_text(job.script, encoding="utf-8")
        if job.out.wanted("DETAILS"):
            write_details(job.out.file("DETAILS"), result, paths.suitability)
        readers.selection_log().add(result.samples, settings.procedure.selector, result.selector.selected_)
        save_model(result.model, job.out.file("MODEL"))
        title = f"{result.legend.title} {result.records.species}".strip()
        job.out.show_suitability(title, result.legend, {"NO_ANALOGUE": over.pop("NO_ANALOGUE")}, over)
        job.out.write("RECORDS", {"fate": result.records.fate}, result.records.table, source)
        if job.out.wanted("OUTPUT"):
            table, roles = result.samples_table()
            job.out.write("OUTPUT", table.frame, table, roles=roles)
        selected = {"SELECTED": ";".join(result.selector.selected_), "STABILITY": result.stability.group_index}
        areas = {
            "AREA": result.range.km2,
            "AREA_LOW": readers.or_null(result.range.low),
            "AREA_HIGH": readers.or_null(result.range.high),
            "SUITABLE_AREA": float(result.areas["suitable_km2"]),
            "THRESHOLD_USED": result.threshold,
            "BRIER": result.model.scores.get("brier"),
        }
        return {**selected, **areas, "EXTRAPOLATED": result.map.extrapolated, **readers.scores(result.assessment)}
