"""MaxEnt against the R package maxnet, on the generated data and results of tests/reference/maxnet.R."""

import numpy as np
import pandas as pd
import pytest
from support import ROOT

from redstart.algorithms.learners import maxent_features as mf
from redstart.algorithms.learners.maxent import MaxEnt, feature_classes
from redstart.algorithms.learners.predictors import encoded

FOLDER = ROOT / "tests" / "reference"
ROWS = pd.read_csv(FOLDER / "maxnet_rows.csv", index_col="part").astype({"soil": "category"})
FITS = pd.read_csv(FOLDER / "maxnet_fits.csv").replace({"features": {"default": "auto"}})
CLOGLOG = np.loadtxt(FOLDER / "maxnet_cloglog.csv", delimiter=",")
KINDS = {
    "linear": [mf.LINEAR],
    "quadratic": [mf.QUADRATIC],
    "product": [mf.PRODUCT],
    "hinge": [mf.HINGE, mf.REVERSE_HINGE],
    "threshold": [mf.THRESHOLD],
    "category": [mf.CATEGORY],
}

each_fit = pytest.mark.parametrize(
    "fit", list(FITS.itertuples()), ids=lambda fit: f"{fit.features}-{fit.presences}-{fit.multiplier}-{fit.add}"
)


def training(fit):
    X = pd.concat([ROWS.loc["presence"][: fit.presences], ROWS.loc["background"]], ignore_index=True)
    return X, np.arange(len(X)) < fit.presences


@each_fit
def test_predictions_equal_maxnets(fit):
    model = MaxEnt(fit.features, fit.multiplier, fit.add).fit(*training(fit))
    np.testing.assert_allclose(model.suitability(ROWS.loc["test"]), CLOGLOG[fit.Index], atol=0.01)
    assert model.arrays_["entropy"] == pytest.approx(fit.entropy, abs=0.01)


@each_fit
def test_each_feature_class_has_maxnets_penalty(fit):
    X, present = training(fit)
    features = mf.Features(*encoded(X), present, np.ones(len(X)), feature_classes(fit.features, fit.presences))
    relative = pd.Series(fit.multiplier * features.penalty / (features.high - features.low))
    ours = [relative[np.isin(features.kind, kinds)].mean() for kinds in KINDS.values()]
    np.testing.assert_allclose(ours, [getattr(fit, name) for name in KINDS], rtol=1e-4)
