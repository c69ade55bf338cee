from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from ...algorithms.learners import LEARNERS
from ...algorithms.selection import RANKERS
from .. import declare, selecting, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ...algorithms.samples.samples import Samples
    from ..job import Job


class CompareFilters(Algorithm):
    """Cross-validates every combination of a filter, a share of predictors to keep and a learner, and says
    which do best. The default grid is the 104 variants of Cherif, Idri and El Alaoui (2023).

    The winner's predictors and learner feed “Train a model”. Its score is corrected for having been
    picked from many. If it is no better than chance, nothing is recommended.
    """

    title = "Compare filters and learners"
    section = "predictors"
    keywords = "threshold scott-knott borda variants grid"

    def declare(self) -> list[Any]:
        species = declare.field(
            "SPECIES_FIELD", "Species field", "Compares each species apart. Rows without one serve all.", optional=True
        )
        return [*shared.samples(), species, *self.study()]

    def study(self) -> list[Any]:
        return [
            declare.choice(
                "PROTOCOL",
                "Protocol",
                "spatial: one row a cell, spatial folds, and ranking inside each. published: the paper's random "
                "folds, repeated cells, one ranking and plain learners, whose scores are too high.",
                ("spatial", "published"),
            ),
            declare.choice("FILTERS", "Filters", "How predictors are ranked.", RANKERS, list(defaults.PAPER_FILTERS)),
            declare.text(
                "SHARES",
                "Shares of predictors to keep, in %",
                "Separated by semicolons, and rounded up to whole predictors. All predictors are always tried too.",
                "; ".join(map(str, defaults.PAPER_SHARES)),
            ),
            declare.choice(
                "LEARNERS", "Learners", "Each is tried on every subset.", LEARNERS, list(defaults.PAPER_LEARNERS)
            ),
            *declare.advanced(
                declare.choice(
                    "METRIC",
                    "Metric for the Scott-Knott test",
                    "“auto” is accuracy if presences are 40 to 60% of the rows, and otherwise AUC.",
                    ("auto", "auc", "tss", "boyce", "accuracy", "kappa", "f1"),
                ),
                selecting.keep(),
                *shared.folds(),
                shared.seed(),
                shared.scheduler(),
            ),
            declare.table_output("OUTPUT", "Variants", "A row for each, best first.", points=False),
            shared.report(),
            declare.text_result("WINNER", "The winner's label; empty if none is recommended, or for several species"),
            declare.text_result("SELECTED", "The winner's predictors; likewise"),
            declare.text_result("LEARNER", "The winner's learner, or else the default one"),
            declare.text_result("SMALLEST", "Predictors of the smallest variant in the best cluster"),
            *shared.scores(),
        ]

    def species(self, job: Job) -> dict[str, Samples]:
        from ...algorithms.workflows.species_samples import samples_by_species
        from .. import readers

        return samples_by_species(readers.sample_table(job), job.text("SPECIES_FIELD"))

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.evaluation.variants import Grid
        from ...algorithms.reports.comparison import comparison_report, headline, score_sentence
        from ...algorithms.runtime.monitor import note, stage
        from ...algorithms.text import percentages
        from ...algorithms.workflows.comparison import variant_table
        from ...algorithms.workflows.studies import run_filter_study
        from .. import readers

        published = job.choice("PROTOCOL") == "published"
        shares = percentages(job.names("SHARES"))
        with stage(0, 0.02):
            species = self.species(job)
        grid = Grid(
            job.choices("FILTERS"), shares, job.choices("LEARNERS"), published, job.integer("SEED"), job.names("KEEP")
        )
        folds, log = readers.folds(job), readers.selection_log()
        with stage(0.02, 0.93):
            comparisons, grid = run_filter_study(species, grid, folds, job.choice("METRIC"), log)
        comparison_report(job.out.file("REPORT"), comparisons, grid, job.settings())
        job.out.write("OUTPUT", variant_table(comparisons))
        for comparison in comparisons:
            note(f"{comparison.species} {headline(comparison)} {score_sentence(comparison)}".strip())
        results = {"WINNER": "", "SELECTED": "", "LEARNER": defaults.LEARNER, "SMALLEST": ""}
        only, *others = comparisons
        if only.estimate.beats_chance and not others:
            winner = only.winner
            results.update(WINNER=winner["variant"], SELECTED=winner["selected"], LEARNER=winner["learner"])
            results.update(SMALLEST=only.smallest["selected"])
        return {**results, **({} if others else readers.score_results(only.estimate, only.corrected))}
