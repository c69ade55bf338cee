import json

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import approx_fprime
from scipy.stats import spearmanr
from sklearn.decomposition import PCA
from sklearn.preprocessing import scale
from support import ROOT

from redstart.algorithms.errors import InputError
from redstart.algorithms.learners import nlpca
from redstart.algorithms.learners.components import fit_transform
from redstart.algorithms.learners.modelfile import load_model
from redstart.algorithms.learners.predictors import encoded
from redstart.algorithms.learners.transform_file import load_transform, parse_transform, transform_text


def fit(method, rows, count=0):
    predictors, values = encoded(pd.DataFrame(rows).add_prefix("x"))
    return fit_transform(method, predictors, values, count), values


def test_pca_equals_scikit_learn():
    rows = (
        np.random.default_rng(0).normal(size=(300, 6)) @ np.random.default_rng(1).normal(size=(6, 6)) * np.arange(1, 7)
    )
    transform, values = fit("pca", rows)
    theirs = PCA(0.95).fit(scale(rows))
    np.testing.assert_allclose(transform.arrays["explained"], theirs.explained_variance_ratio_)
    np.testing.assert_allclose(abs(transform.apply(values).T), abs(theirs.transform(scale(rows))), atol=1e-5)


def test_the_error_is_the_nested_sum_and_the_gradient_is_its_slope():
    random = np.random.default_rng(0)
    data, layers = random.normal(size=(4, 20)), [random.normal(size=s) for s in ((5, 5), (3, 6), (5, 4), (4, 6))]
    weights = dict(zip(("encoder", "bottleneck", "decoder", "output"), layers))
    found = nlpca.extract(weights, data * 10)
    error, slopes = nlpca.hierarchical_error(layers, data)
    assert error == pytest.approx(
        sum(((nlpca.reconstruct(weights, found[:k]) / 10 - data) ** 2).sum() / 2 for k in (1, 2, 3))
    )
    for at, layer in enumerate(layers):

        def cost(flat, at=at, layer=layer):
            return nlpca.hierarchical_error([*layers[:at], flat.reshape(layer.shape), *layers[at + 1 :]], data)[0]

        np.testing.assert_allclose(slopes[at].ravel(), approx_fprime(layer.ravel(), cost, 1e-7), rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("seed", range(3))
def test_a_curve_is_recovered_by_the_first_component(seed):
    random = np.random.default_rng(seed)
    t = random.uniform(-1, 1, 600)
    rows = np.column_stack([np.sin(2.2 * t), np.cos(2.2 * t), t]) + random.normal(0, 0.03, (600, 3))
    (linear, _), (curved, values) = fit("pca", rows, 2), fit("nlpca", rows, 2)
    assert 1 - curved.arrays["explained"][0] < (1 - linear.arrays["explained"][0]) / 20
    assert abs(spearmanr(curved.apply(values)[0], t)[0]) > 0.99


def test_components_are_ordered():
    random = np.random.default_rng(0)
    a, b, c = random.uniform(-1, 1, (3, 800))
    transform, values = fit("nlpca", np.column_stack([a, a**2, np.sin(2 * a), a**3, b, b + 0.5 * b**2, c]), 3)
    assert (np.diff(transform.arrays["explained"]) < 0).all() and transform.arrays["explained"].sum() > 0.97
    assert abs(spearmanr(transform.apply(values)[0], a)[0]) > 0.9


def test_a_saved_transform_is_the_same_and_a_damaged_one_is_refused():
    transform, values = fit("nlpca", np.random.default_rng(0).normal(size=(40, 3)), 2)
    text = transform_text(transform)
    np.testing.assert_array_equal(parse_transform(text, "file").apply(values), transform.apply(values))
    for changed in (text[:-9], "[]", json.dumps({**json.loads(text), "predictors": []})):
        with pytest.raises(InputError, match="damaged"):
            parse_transform(changed, "file")


def test_a_transform_of_format_1_still_opens():
    folder = ROOT / "tests" / "models" / "format1"
    saved = load_transform(folder / "transform.json")
    assert saved.names == ["nlpc1", "nlpc2"] and saved.same_as(
        load_model(folder / "reduced.redstart").learner.transform_
    )
