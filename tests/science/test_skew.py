"""The default selection and ensemble withstand outliers and skew."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import virtual_samples

from redstart.algorithms.evaluation.crossvalidation import Procedure
from redstart.algorithms.evaluation.responses import response_curves
from redstart.algorithms.learners import make_learner
from redstart.algorithms.learners.normal_scores import NormalScores
from redstart.algorithms.learners.predictors import Predictor
from redstart.algorithms.measures.metrics import auc
from redstart.algorithms.selection import make_selector

TRAIN, TEST = (virtual_samples(seed, 150, 1500).keep(["a", "b", "c"]) for seed in (0, 1))
DISTORTIONS = {
    "outliers in the background": lambda b: np.where(np.arange(len(b)) >= len(b) - 3, 1e6, b),
    "outliers at both ends, and at a presence": lambda b: np.append([1e6, -1e9], b[2:]),
    "skew": lambda b: np.exp(4 * b),
    "skew to the left": lambda b: -np.exp(-6 * b),
}


def fit_and_score(distort):
    train, test = (replace(part, X=part.X.assign(b=distort(part.X["b"].to_numpy()))) for part in (TRAIN, TEST))
    fitted = Procedure(make_selector("forward"), make_learner("ensemble", trees=30)).fit(train)
    return fitted, train, auc(test.y, fitted.learner.suitability(test.X))


@pytest.mark.parametrize("name", DISTORTIONS)
def test_a_distorted_driver_is_found_and_predicts_as_well(name):
    fitted, train, score = fit_and_score(DISTORTIONS[name])
    assert set(fitted.selector.selected_) == {"a", "b"} and score > fit_and_score(lambda b: b)[2] - 0.01
    if "outliers" in name:
        assert np.abs(response_curves(fitted.learner, [], train, 0)[1].x).max() < 5


@given(st.lists(st.one_of(st.integers(0, 3).map(float), st.floats(-1e9, 1e9)), min_size=2, max_size=200))
def test_normal_scores_keep_the_order_of_any_values(values):
    row = np.sort(values)[None]
    scale = NormalScores.fit([Predictor("x", row.min(), row.max())], row)
    scores, scored = scale.apply(row)[0], scale.scored_predictors[0]
    assert (np.diff(scores) >= -1e-9).all() and scored.low - 1e-9 <= scores.min() <= scores.max() <= scored.high + 1e-9
    assert np.ptp(scores) > 0 or np.ptp(row) < 1e-300
