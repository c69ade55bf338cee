from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from ...algorithms.selection import PROCEDURES
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class CompareProcedures(Algorithm):
    """Repeats a study of Fagus hayatae on your species. It makes subsets of the predictors by correlation (R),
    contribution (C), expert choice (E) and the synthetic strategy (S), and compares them on the same folds.
    Stepwise regression and linear or non-linear PCA can join them.

    Given the rasters, it also maps every subset, compares the maps, and checks them against a known range.
    """

    title = "Compare selection procedures"
    section = "predictors"
    keywords = "fagus backward elimination expert synthetic pca anova scott-knott"

    def declare(self) -> list[Any]:
        return [
            *shared.samples(),
            declare.choice(
                "PROCEDURES", "Procedures", "The full set is always compared too.", PROCEDURES, list(PROCEDURES)[:4]
            ),
            declare.integer(
                "SIZE",
                "Cut each to this many predictors",
                "If not set, each level gives a subset.",
                None,
                0,
                defaults.MAX_BANDS,
            ),
            selecting.keep(),
            selecting.expert(),
            declare.rasters(
                "PREDICTORS", "Predictor rasters", "Those that the samples came from. They add the maps.", True
            ),
            declare.polygons("RANGE", "Known range", "The maps are compared with it."),
            *shared.learner("maxent"),
            *declare.advanced(
                shared.scale(("logistic", "cloglog")),
                *selecting.measures(),
                *shared.folds(count=defaults.PROCEDURE_FOLDS),
                shared.seed(),
                shared.scheduler(),
            ),
            declare.table_output("OUTPUT", "Subsets", "A row for each, with its scores.", points=False),
            shared.report(),
            declare.folder_output("FOLDER", "Folder for the maps", "Used only with rasters."),
            declare.table_output("CORRELATIONS", "Correlations between the maps", "Only with rasters.", False, True),
            declare.layers_result("LAYERS", "Mean, deviation, average and difference maps"),
            declare.text_result("WINNER", "The best subset's label; empty if it is no better than chance"),
            declare.text_result("SELECTED", "Its predictors; likewise"),
            declare.text_result("SMALLEST", "Predictors of the smallest subset in the best cluster"),
            *shared.scores(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.procedures import procedures_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.estimators import build_eliminator
        from ...algorithms.workflows.studies import run_procedure_study, subset_legends
        from .. import readers

        samples, log, layers = readers.folded_samples(job), readers.selection_log(), []
        template = build_eliminator(samples.names, **readers.selection_settings(job))
        mapping = job.rasters("PREDICTORS"), job.polygons("RANGE"), job.out.layer_file
        with stage(0, 0.97):
            study, mapped = run_procedure_study(
                samples, job.choices("PROCEDURES"), template, job.integer("SIZE"), *mapping, log
            )
        procedures_report(job.out.file("REPORT"), study, mapped, job.settings())
        table = study.table
        if mapped:
            maps, layers = mapped[0], job.out.style_layers(subset_legends(mapped[0]))
            job.out.show_rasters("LAYERS", [layers[table["rank"].idxmin()]], "")
            job.out.write("CORRELATIONS", maps.correlations.rename_axis("subset").reset_index())
            table = table if maps.agreement is None else table.join(maps.agreement, on="subset")
        job.out.write("OUTPUT", table)
        winner, smallest = study.winner, study.smallest
        names = {"WINNER": winner["subset"], "SELECTED": winner["selected"], "SMALLEST": smallest["selected"]}
        names = names if study.estimate.beats_chance else dict.fromkeys(names, "")
        return {**names, "LAYERS": layers, **readers.score_results(study.estimate, study.corrected)}
