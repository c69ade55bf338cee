from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics as reference
from support import virtual_samples

from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate
from redstart.algorithms.evaluation.responses import response_curves
from redstart.algorithms.evaluation.uncertainty import estimate_auc
from redstart.algorithms.learners import make_learner
from redstart.algorithms.measures import metrics
from redstart.algorithms.measures.importance import permutation_drops
from redstart.algorithms.runtime.tasks import workers
from redstart.algorithms.samples.folds import FoldSettings, assign_folds
from redstart.algorithms.selection import make_selector


@given(st.lists(st.tuples(st.booleans(), st.integers(0, 9)), max_size=40), st.integers(0, 10))
def test_metrics_equal_scikit_learn(rows, threshold):
    y, scores = np.array([(1, 5), (0, 4), *rows], int).T
    found, predicted = metrics.all_metrics(y, scores, threshold), scores >= threshold
    expected = {
        "auc": reference.roc_auc_score(y, scores),
        "tss": reference.balanced_accuracy_score(y, predicted, adjusted=True),
        "accuracy": reference.accuracy_score(y, predicted),
        "kappa": reference.cohen_kappa_score(y, predicted),
        "f1": reference.f1_score(y, predicted),
        "omission": 1 - reference.recall_score(y, predicted),
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected)
    false, true, _ = reference.roc_curve(y, scores)
    best = metrics.at_threshold(y, scores, metrics.best_threshold(y, scores))
    assert best["tss"] == pytest.approx((true - false).max())


def test_boyce_on_known_densities():
    available = np.linspace(0, 1, 20_000)
    assert metrics.boyce(np.sqrt(available), available) == pytest.approx(1, abs=1e-3)
    assert metrics.boyce(1 - np.sqrt(available), available) == pytest.approx(-1, abs=1e-3)
    assert np.isnan(metrics.boyce(np.ones(5), np.ones(9)))


@pytest.mark.parametrize("shift", [0, 1.2])
def test_the_interval_covers_the_truth_when_rows_cluster(shift):
    random = np.random.default_rng(0)
    cluster = np.repeat(np.arange(20), 60)
    y, truth, covered = (np.arange(1200) % 3 == 0).astype(int), stats.norm.cdf(shift / np.sqrt(2 * 1.25)), 0
    for _ in range(200):
        scores = shift * y + random.normal(size=(20, 2))[cluster, y] + 0.5 * random.normal(size=1200)
        estimate = estimate_auc(y, scores, cluster % 5, cluster)
        covered += estimate.low < truth < estimate.high
        assert estimate.beats_chance == (estimate.p_value < 0.025)
    assert covered >= 190 and estimate.high - estimate.low < 0.6


def test_a_perfect_score_on_few_records_is_not_certain():
    y = np.repeat([1, 0], [5, 100])
    estimate = estimate_auc(y, y * 1.0, np.arange(105) % 5, np.arange(105))
    assert estimate.auc == 1 and estimate.low < 0.7


def test_four_groups_cannot_show_skill_however_well_they_score():
    y = np.repeat([1, 0], [200, 1000])
    four, five = (estimate_auc(y, y * 1.0, np.arange(1200) % k, np.arange(1200) % k) for k in (4, 5))
    assert (four.verdict.skill, five.verdict.skill) == ("unclear", "useful")


@pytest.fixture(scope="module")
def folded():
    return assign_folds(virtual_samples(), FoldSettings(), 0)


def test_nothing_fitted_sees_its_test_fold(folded):
    procedure = Procedure(make_selector("forward"), make_learner("ensemble", trees=10))
    held = folded.fold == 1
    y, X = folded.y.copy(), folded.X.copy()
    y[held], X.loc[held, "a"] = y[held][::-1], 99.0
    before, after = (cross_validate(procedure, s).fits[0] for s in (folded, replace(folded, X=X, y=y)))
    assert (before.thresholds, before.selector.selected_) == (after.thresholds, after.selector.selected_)
    np.testing.assert_array_equal(before.learner.suitability(folded.X), after.learner.suitability(folded.X))


def test_threads_do_not_change_the_result(folded):
    procedure, results = Procedure(make_selector("forward"), make_learner("ensemble", trees=10)), []
    for number in (1, 3):
        with workers(number):
            results.append(cross_validate(procedure, folded).held_out)
    np.testing.assert_array_equal(*results)


def test_importance_and_curves_show_the_truth(folded):
    learner = make_learner("glm").fit(folded.X, folded.y)
    drops = dict(zip(folded.names, permutation_drops(learner, folded, 0)))
    assert min(drops["a"], drops["b"], drops["kind"]) > 0.02 > 0.01 > abs(drops["c"])
    a, b, _, kind, _ = response_curves(learner, [learner], folded, 0)
    assert a.x[a.mean.argmax()] > 1.5 and abs(b.x[b.mean.argmax()]) < 0.3
    assert kind.mean[:2].min() > kind.mean[2:].max()
