import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score
from support import virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.learners.maxent import MaxEnt
from redstart.algorithms.learners.maxent_features import Features
from redstart.algorithms.learners.predictors import Predictor, encode


@pytest.mark.parametrize("features", ["l", "lq", "lqp", "h", "lqph"])
def test_agrees_with_r_maxnet(data, features):
    rows = pd.read_csv(data / "reference" / "maxnet.csv")
    X = rows.filter(regex="^bio").astype({"biome": "category"})
    train, test = rows["part"] != "test", rows["part"] != "train"
    ours = MaxEnt(features, add_presences=False).fit(X[train], rows["presence"][train]).suitability(X)
    theirs = rows[f"maxnet_{features}_cloglog"]
    assert np.corrcoef(ours, theirs)[0, 1] >= 0.999
    y = rows["presence"][test]
    assert roc_auc_score(y, ours[test]) == pytest.approx(roc_auc_score(y, theirs[test]), abs=0.003)


def dense_features(samples, classes):
    predictors = [Predictor.from_column(samples.X[name]) for name in samples.names]
    values = encode(samples.X, predictors)
    features = Features(predictors, values, samples.y == 1, np.ones(len(samples)), classes)
    matrix = np.empty((len(features.kind), len(samples)))
    for index, out in enumerate(matrix):
        features.column(index, out)
    return features, matrix


@given(st.integers(0, 999), st.sampled_from(["l", "lq", "h", "t", "p", "lqpht"]))
def test_binned_sums_equal_the_full_feature_matrix(seed, classes):
    samples = virtual_samples(seed, 20, 50)
    features, matrix = dense_features(samples, classes)
    weight = np.random.default_rng(seed).dirichlet(np.ones(len(samples)))
    for power in (1, 2):
        np.testing.assert_allclose(features.rows.means(weight, power), matrix**power @ weight, atol=1e-10)
    np.testing.assert_allclose([features.low, features.high], [matrix.min(axis=1), matrix.max(axis=1)], atol=1e-12)


@given(st.integers(0, 999), st.integers(5, 120), st.sampled_from([0.3, 1, 4]))
def test_the_fit_is_the_optimum(seed, presences, multiplier):
    """At the optimum, no feature's fitted mean is further from its mean at the presences than its penalty."""
    samples = virtual_samples(seed, presences, 300)
    model = MaxEnt("lqpht", multiplier, add_presences=False, scale="raw", tolerance=1e-10).fit(samples.X, samples.y)
    features, matrix = dense_features(samples, "lqpht")
    density = model.suitability(samples.X) * np.where(samples.y == 1, 0.01, 1)
    gap = np.abs(features.target - matrix @ density / density.sum()) / (multiplier * features.penalty)
    assert gap.max() <= 1.01
    assert (gap > 0.99).sum() >= len(model.arrays_["coefficient"])


def test_the_three_outputs():
    samples = virtual_samples()
    model = MaxEnt(add_presences=False, scale="raw").fit(samples.X, samples.y)
    raw = model.suitability(samples.X)
    background = raw[samples.y == 0]
    assert background.sum() == pytest.approx(1)
    odds = raw * np.exp(-background @ np.log(background))
    np.testing.assert_allclose(model.set_params(scale="cloglog").suitability(samples.X), 1 - np.exp(-odds), atol=1e-12)
    np.testing.assert_allclose(model.set_params(scale="logistic").suitability(samples.X), odds / (1 + odds))


def test_presences_join_the_background_only_if_it_lacks_them():
    X, y = pd.DataFrame({"a": [1.0, 9, 1, 2, 3]}), np.array([1, 1, 0, 0, 0])
    assert MaxEnt(scale="raw").fit(X, y).suitability(X)[1:].sum() == pytest.approx(1)


def test_predictors_are_clamped():
    samples = virtual_samples()
    model = MaxEnt().fit(samples.X, samples.y)
    far, edge = samples.X.assign(a=1e9), samples.X.assign(a=samples.X["a"].max())
    np.testing.assert_array_equal(model.suitability(far), model.suitability(edge))


def test_a_warm_start_ends_at_the_same_optimum():
    samples = virtual_samples()
    earlier = MaxEnt().fit(samples.X[["b", "twin", "kind"]], samples.y)
    assert MaxEnt().start_from(earlier).fit(samples.X, samples.y).gain == pytest.approx(
        MaxEnt().fit(samples.X, samples.y).gain, abs=1e-4
    )


def test_unknown_features_are_refused():
    samples = virtual_samples()
    with pytest.raises(InputError, match="“linear” is not a set of MaxEnt features"):
        MaxEnt("linear").fit(samples.X, samples.y)
