from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from support import virtual_samples

from redstart.algorithms.evaluation.crossvalidation import Procedure, refit_in_folds
from redstart.algorithms.evaluation.stability import stability_index
from redstart.algorithms.learners import make_learner
from redstart.algorithms.measures.correlation import correlated_pairs, correlations, inflation_factors
from redstart.algorithms.measures.importance import held_out_importance
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.folds import FoldSettings, assign_folds
from redstart.algorithms.selection import make_selector
from redstart.algorithms.workflows.modelling import select_and_score

SAMPLES = virtual_samples(0, 300, 1500)


def select(word, samples=SAMPLES, **settings):
    return make_selector(word, **settings).fit_samples(samples)


@pytest.mark.parametrize("method", ["pearson", "spearman"])
def test_correlations_equal_pandas(method):
    X = SAMPLES.X.assign(c=SAMPLES.X["c"].round())
    pd.testing.assert_frame_equal(correlations(X.assign(flat=1.0), method), X.drop(columns="kind").corr(method))


def test_correlations_equal_sdmtune(data):
    stack = RasterStack.open((data / "americas").glob("*.tif"))
    cells = pd.DataFrame(stack.read_tile(stack.window)[1].T, columns=stack.names).drop(columns="biome")
    expected = [0.9514, 0.9448, -0.8734, 0.8460, 0.7471, 0.7287, -0.7119, -0.7028, 0.7024]
    np.testing.assert_allclose(correlated_pairs(correlations(cells), 0.7)["r"], expected, atol=1e-4)


def test_vif_equals_its_definition():
    X = SAMPLES.X.drop(columns="kind")
    fit = LinearRegression().fit(X.drop(columns="a"), X["a"]).score(X.drop(columns="a"), X["a"])
    assert inflation_factors(correlations(X, "pearson"))["a"] == pytest.approx(1 / (1 - fit))


@pytest.mark.parametrize(("word", "threshold"), [("spearman", 0.7), ("pearson", 0.7), ("vif", 5)])
def test_screens_keep_one_of_each_group_and_every_category(word, threshold):
    screen = select(word, replace(SAMPLES, X=SAMPLES.X.assign(copy=2 * SAMPLES.X["b"], flat=0.0)), threshold=threshold)
    assert set(screen.selected_) in ({"a", "b", "c", "kind"}, {"twin", "b", "c", "kind"})
    assert "same value" in screen.reasons_["flat"]


@pytest.mark.parametrize("seed", range(4))
def test_forward_selection_finds_the_drivers(seed):
    selector = select("forward", virtual_samples(seed, 300, 1500))
    assert set(selector.selected_) == {"a", "b", "kind"} and len(selector.reasons_) == 5


def test_forward_selection_drops_a_composite_that_its_parts_replace():
    samples = virtual_samples(0, 1200, 4000)
    X = samples.X
    blend = 1.2 * X["a"] - X["b"] ** 2 + 0.6 * np.random.default_rng(0).normal(size=len(X))
    selector = select("forward", replace(samples, X=X.assign(blend=blend)))
    assert selector.path_[1].names == ("blend",) and set(selector.selected_) == {"a", "b", "kind"}


def test_the_limit_and_the_stopping_rule():
    assert len(select("forward", max_predictors=2).selected_) == 2
    assert len(select("forward", max_predictors=4, stopping=False).selected_) == 4


def test_noise_has_no_skill_no_evidence_and_no_importance():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(len(SAMPLES), 15))).add_prefix("n")
    samples = assign_folds(replace(SAMPLES, X=noise), FoldSettings(), 0)
    fitted, assessment, _ = assessed(samples)
    assert assessment.verdict.skill == "none" and not assessment.verdict.has_evidence
    models = [fit.learner for fit in assessment.evaluation.fits]
    fair, flattering = (
        held_out_importance(own, samples, 0, fitted.selector.selected_).mean()
        for own in (models, refit_in_folds(fitted.learner, samples))
    )
    assert fair.mean() < 0.015 and fair.sum() < flattering.sum()


def assessed(samples):
    procedure = Procedure(make_selector("forward"), make_learner("maxent"))
    return select_and_score(assign_folds(samples, FoldSettings(), 0), procedure, 10, 0)


def test_stand_ins_form_a_group_and_the_curve_levels_off_at_the_chosen_size():
    """`echo` is all but a copy of a driver. `twin` is correlated with one at 0.85, which is not as good."""
    close, loose = np.random.default_rng(3).normal(size=(2, len(SAMPLES)))
    X = SAMPLES.X.assign(echo=SAMPLES.X["b"] + 0.02 * close, twin=SAMPLES.X["a"] + 0.65 * loose)
    fitted, _, stability = assessed(replace(SAMPLES, X=X))
    ((name, others),) = stability.stand_ins.items()
    assert {name, *others} == {"b", "echo"} and stability.phrase(name) == f"{name}, or equally {others[0]}"
    assert stability.times(name, or_stand_in=True) == stability.times("a") == len(stability.chosen) == 10
    assert stability.index <= stability.group_index > 0.8
    curve = stability.sizes.set_index("predictors")
    assert list(curve.index[curve["chosen"]]) == [len(fitted.selector.selected_)] == [3]
    assert curve["auc"][1] < curve["auc"][2] < curve["auc"][3] == pytest.approx(curve["auc"][6], abs=0.01)
    assert ((curve["low"] < curve["auc"]) & (curve["auc"] < curve["high"])).all()


def test_the_stability_index_is_one_for_agreement_and_zero_for_chance():
    assert stability_index(np.tile([True, False, False], (5, 1))) == 1
    assert stability_index(np.random.default_rng(0).random((300, 30)) < 0.3) == pytest.approx(0, abs=0.01)


@pytest.mark.parametrize(("presences", "most"), [(5, 1), (10, 2), (20, 4)])
def test_few_records_give_a_small_model(presences, most):
    assert 1 <= len(select("forward", virtual_samples(1, presences, 500)).selected_) <= most
