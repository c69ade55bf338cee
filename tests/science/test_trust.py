"""Novelty, areas and SHAP values against their definitions."""

import itertools
import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import cdist, pdist
from support import crs, virtual_samples

from redstart.algorithms.evaluation.applicability import Applicability
from redstart.algorithms.evaluation.thresholds import threshold_of
from redstart.algorithms.learners import make_learner
from redstart.algorithms.learners.boosting import LightGbm, boost
from redstart.algorithms.learners.predictors import Predictor
from redstart.algorithms.mapping.extras import limiting_factor
from redstart.algorithms.mapping.measuring import CellAreas, centre
from redstart.algorithms.mapping.novelty import Mess
from redstart.algorithms.measures.importance import correlated_groups, group_drops, permutation_drops
from redstart.algorithms.measures.shapley import explain_rows
from redstart.algorithms.rasters.grid import Grid
from redstart.algorithms.samples.folds import FoldSettings, with_folds
from redstart.algorithms.workflows.training import train_model

SAMPLES = virtual_samples()
numbers = st.one_of(st.integers(-5, 5).map(float), st.floats(-100, 100, width=32))


def mess_of(value, reference):
    below, span = 100 * np.mean(reference <= value), np.ptp(reference)
    if below in (0, 100):
        return 100 * (value - reference.min() if below == 0 else reference.max() - value) / span
    return 2 * min(below, 100 - below)


@given(st.lists(numbers, min_size=2, max_size=30).filter(lambda r: np.ptp(r) > 1e-3), st.lists(numbers, max_size=30))
def test_mess_follows_its_definition_on_ties_and_ends(reference, values):
    reference, values = np.array(reference), np.array(values + reference)
    expected = [mess_of(value, reference) for value in values]
    np.testing.assert_allclose(Mess(reference[None])(values[None])[0], expected, atol=1e-9)


def test_mess_gives_what_dismo_gave():
    reference, cells = (
        np.array([[1.0, 2, 3, 4, 5], [10, 30, 30, 70, 90]]),
        np.array([[3, 0, 5, 2.5, 1], [30, 50, 20, 110, 10]]),
    )
    np.testing.assert_allclose(Mess(reference)(cells), [[80, -25, 0, -25, 40], [1, 1, 1, 2, 1]])


def test_the_area_of_applicability_equals_a_brute_force_one():
    samples, weights = with_folds(SAMPLES.keep(["a", "b", "c"]), FoldSettings(), 0), np.array([3, 2, 0.5])
    learner, rows, fold = make_learner("glm").fit(samples.X, samples.y), samples.X.to_numpy().T, samples.fold
    scale, new = weights / rows.std(axis=1, ddof=1), np.random.default_rng(0).normal(0, 2, (3, 200))
    unit = pdist(rows.T * scale).mean()
    apart = np.where(fold[:, None] == fold, np.inf, cdist(rows.T * scale, rows.T * scale)).min(axis=1) / unit
    lower, upper = np.percentile(apart, [25, 75])
    ours = Applicability.fit(learner, samples, False, weights)
    assert ours.limit == pytest.approx(upper + 1.5 * (upper - lower))
    np.testing.assert_allclose(ours(new)[0], cdist(new.T * scale, rows.T * scale).min(axis=1) / unit)
    assert 0.2 < ours(new)[1].mean() < 0.8
    pooled = Applicability.fit(learner, samples, True, weights)
    assert (pooled(new)[1] == ours(new)[1]).mean() > 0.8 and np.corrcoef(pooled(new)[0], ours(new)[0])[0, 1] > 0.9


@pytest.mark.parametrize(
    ("grid", "km2"),
    [
        (Grid(crs(4326), -180, 90, 0.25, 0.25, 720, 1440), 510_065_622),
        (Grid(crs(4326), 10, 61, 0.01, 0.01, 100, 100), 6123.141),
        (Grid(crs(3035), 4e6, 3e6, 1000, 1000, 500, 400), 200_000),
        (Grid(crs(3857), 0, 8_625_823.203, 1113.1949079, 2260.8531331, 100, 100), 6123.141),
    ],
)
def test_areas_are_true_whatever_the_tiles(grid, km2):
    """The Earth; the degree square north of 60° on the ellipsoid, also in Mercator; and an equal-area grid."""
    measure = CellAreas(grid, grid.window)
    for side in (97, 5000):
        total = sum(measure.sums(tile, np.ones((1, *tile.shape)))[0] for tile in grid.window.tiles(side, side))
        assert total[0] == pytest.approx(km2, rel=1e-4)


def test_a_centre_lies_on_the_date_line_when_the_cells_straddle_it():
    grid, mask = Grid(crs(4326), -180, 41, 1, 1, 1, 360), np.isin(np.arange(360), (0, 359))
    longitude, latitude = centre(CellAreas(grid, grid.window).sums(grid.window, mask[None, None])[0])
    assert (abs(longitude), latitude) == pytest.approx((180, 40.5), abs=0.01)


@pytest.mark.parametrize("word", ["maxent", "lightgbm", "ensemble", "boosted", "svm"])
def test_shap_values_sum_to_the_prediction_and_find_the_driver(word):
    if word == "lightgbm":
        pytest.importorskip("lightgbm")
    model = train_model(SAMPLES.keep(["a", "b", "c", "kind"]), make_learner(word, trees=10, ignore_unknown=True), 0)
    rows = model.reference(20, 1)
    shap = explain_rows(model, rows, 0)
    np.testing.assert_allclose(shap.values.sum(axis=0) + shap.baseline, model.learner.link(rows), atol=1e-7)
    assert np.abs(shap.values).mean(axis=1).argmin() == 2


def test_maxent_shap_values_equal_the_sum_over_all_coalitions():
    model = train_model(SAMPLES.keep(["a", "b", "twin", "kind"]), make_learner("maxent", features="lqph"), 0)
    row, reference = model.reference(1, 1), model.reference(100)

    def worth(members):
        return model.learner.link(np.where(np.isin(range(4), members)[:, None], row, reference)).mean()

    exact = [
        sum(
            (worth([*others, at]) - worth(others)) / (4 * math.comb(3, size))
            for size in range(4)
            for others in itertools.combinations(set(range(4)) - {at}, size)
        )
        for at in range(4)
    ]
    np.testing.assert_allclose(explain_rows(model, row, 0).values[:, 0], exact, atol=1e-9)


@pytest.mark.parametrize("least", [20, 10_000])
def test_a_saved_lightgbm_model_gives_the_shap_values_of_the_original(least):
    """Under the larger limit no tree splits."""
    lightgbm, inputs = pytest.importorskip("lightgbm"), SAMPLES.X[["a", "b", "c"]].to_numpy(np.float32)
    settings = {"min_data_in_leaf": least, "objective": "binary", "verbosity": -1}
    theirs = lightgbm.train(settings, lightgbm.Dataset(inputs, SAMPLES.y), 20).predict(inputs, pred_contrib=True)
    arrays = boost(inputs, SAMPLES.y == 1, np.ones(len(inputs)), 20, 0, settings)
    ours = LightGbm().restore([Predictor(name, -5, 5) for name in "abc"], arrays).contributions(inputs.T)
    np.testing.assert_allclose(ours.T, theirs, atol=1e-6)


def test_twins_matter_more_together_than_apart():
    samples = SAMPLES.keep(["a", "b", "twin"])
    samples.X["twin"] = samples.X["a"]
    learner, groups = make_learner("glm").fit(samples.X, samples.y), correlated_groups(samples)
    assert groups == [["a", "twin"]]
    assert group_drops(learner, samples, groups, 0)[0] > permutation_drops(learner, samples, 0)[[0, 2]].sum()


@pytest.mark.parametrize("word", ["maxent", "forest"])
def test_the_limiting_factor_is_the_predictor_that_is_wrong(word):
    model = train_model(SAMPLES.keep(["a", "b", "kind"]), make_learner(word), 0)
    cells = np.repeat(model.training.typical[:, None], 4, axis=1)
    cells[[0, 1, 2], [1, 2, 3]] = -2, 2.5, 3
    assert limiting_factor(model, cells).tolist() == [0, 1, 2, 3]


def test_thresholds_of_a_trained_model_come_from_held_out_rows():
    model = train_model(SAMPLES.keep(["a", "b", "c"]), make_learner("forest", leaf=1), 0)
    fresh = virtual_samples(1, 500)
    missed = model.learner.suitability(fresh.X[fresh.y == 1]) < threshold_of(model, "tenth_percentile")
    flattering = np.quantile(model.learner.suitability(SAMPLES.X[SAMPLES.y == 1]), 0.1)
    assert 0.05 < missed.mean() < 0.17 and threshold_of(model, "tenth_percentile") < flattering - 0.2
