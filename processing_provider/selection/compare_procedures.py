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
        from ...algorithms.mapping.subset_maps import legend_for
        from ...algorithms.reports.procedures import procedures_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.estimators import build_eliminator
        from ...algorithms.workflows.procedures import ProcedureContest, compare_procedures, map_study, mapping_inputs
        from .. import readers
        from ..styles import style_of

        samples = readers.folded_samples(job)
        stack, known_range = mapping_inputs(samples, job.rasters("PREDICTORS"), job.polygons("RANGE"))
        template = build_eliminator(samples.names, **readers.selection_settings(job))
        with stage(0, 0.7 if stack else 0.97):
            study = compare_procedures(samples, job.words("PROCEDURES"), template, job.integer("SIZE"))
        for smallest, row in ((True, study.smallest), (False, study.winner)):
            contest = ProcedureContest(job.words("PROCEDURES"), template, job.integer("SIZE"), smallest)
            readers.selection_log().add(samples, contest, row["selected"].split(";"))
        table, mapped, layers = study.table, None, []
        if stack:
            with stage(0.7, 0.97, "Mapping the subsets"):
                maps = map_study(study, stack, known_range, job.out.layer_file)
            mapped, layers = (maps, stack.grid, known_range), job.out.files_in("FOLDER")
            for path, (name, row) in zip(layers, maps.statistics.iterrows()):
                job.out.style(path, style_of(legend_for(name, max(row["maximum"], -row["minimum"]))))
            job.out.show_rasters("LAYERS", [layers[table["rank"].idxmin()]], "")
            table = table if maps.agreement is None else table.join(maps.agreement, on="subset")
            job.out.write("CORRELATIONS", maps.correlations.rename_axis("subset").reset_index())
        procedures_report(job.out.file("REPORT"), study, mapped, job.settings())
        job.out.write("OUTPUT", table)
        names = {
            "WINNER": study.winner["subset"],
            "SELECTED": study.winner["selected"],
            "SMALLEST": study.smallest["selected"],
        }
        names = names if study.estimate.beats_chance else dict.fromkeys(names, "")
        return {**names, "LAYERS": layers, **readers.score_results(study.estimate, study.corrected)}
