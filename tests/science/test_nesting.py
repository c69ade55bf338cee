"""The score of a winner comes from a choice that never saw the scored fold."""

from dataclasses import replace

import numpy as np
import pytest
from support import virtual_samples

from redstart.algorithms.evaluation import nesting
from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate
from redstart.algorithms.evaluation.variants import Grid
from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.samples.folds import FoldSettings
from redstart.algorithms.selection.base import KeepAll
from redstart.algorithms.selection.elimination import Eliminator
from redstart.algorithms.workflows.comparison import compare_filters
from redstart.algorithms.workflows.procedures import compare_procedures
from redstart.algorithms.workflows.tuning import tune_maxent

CONTESTS = {
    "tuning": lambda samples: tune_maxent(samples, ["l", "lq"], [0.5, 2, 8], "auc", True, None),
    "procedures": lambda samples: compare_procedures(samples, ["contribution"], Eliminator(learner=MaxEnt("lq"))),
    "filters": lambda samples: compare_filters({"": samples}, Grid(["anova"], [20, 60], ["glm"]), FoldSettings()),
}


def folded(folds, presences=60):
    samples = virtual_samples(presences=presences, zeros=200)
    return replace(samples, fold=np.arange(len(samples)) % folds)


@pytest.mark.parametrize("folds", [2, 3, 5, 7, 20])
def test_no_inner_model_sees_the_fold_that_it_chooses_for(folds):
    samples = folded(folds)
    inner = nesting.NestedFolds(samples).folds
    assert len(inner) <= 10
    for outer in range(folds):
        tested = []
        for fold in inner:
            for rows in (rows for rows, group in zip(fold.tests, fold.groups) if group == outer % 5):
                assert outer not in samples.fold[np.append(fold.train, rows)] and not np.isin(rows, fold.train).any()
                tested += list(rows)
        assert sorted(tested) == list(np.flatnonzero(samples.fold % 5 != outer % 5))


@pytest.mark.parametrize("contest", CONTESTS)
def test_the_labels_of_a_fold_do_not_reach_its_choice(contest, monkeypatch):
    seen, winners = [], nesting.NestedFolds.winners

    def watched(self, scores, choose):
        seen.append(given := [])
        return winners(self, scores, lambda own, behind: given.append(own) or choose(own, behind))

    monkeypatch.setattr(nesting.NestedFolds, "winners", watched)
    samples = folded(4)
    y = samples.y.copy()
    y[samples.fold == 0] = y[samples.fold == 0][::-1]
    CONTESTS[contest](samples), CONTESTS[contest](replace(samples, y=y))
    assert [np.array_equal(*pair, equal_nan=True) for pair in zip(*seen)] == [True, False, False, False]


def test_tuning_equals_a_nested_cross_validation_written_out():
    samples, scores = folded(4), []
    learners = [MaxEnt(letters, multiplier, True) for letters in ("l", "lq") for multiplier in (8, 2, 0.5)]
    for fold in range(4):
        rest = samples.take(np.flatnonzero(samples.fold != fold))
        best = max(learners, key=lambda learner: cross_validate(Procedure(KeepAll(), learner), rest).means()["auc"])
        scores.append(cross_validate(Procedure(KeepAll(), best), samples).table["auc"][fold])
    assert CONTESTS["tuning"](samples).corrected["auc"] == pytest.approx(np.mean(scores), abs=2e-3)


@pytest.mark.parametrize("folds", [2, 3, 5])
@pytest.mark.parametrize("contest", CONTESTS)
def test_the_fewest_presences_can_be_nested(contest, folds):
    result = CONTESTS[contest](folded(folds, presences=5))
    assert 0 <= (result[0] if contest == "filters" else result).estimate.auc <= 1
