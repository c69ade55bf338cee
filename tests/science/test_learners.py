import io
import json
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier
from support import ROOT, virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.learners import LEARNERS, make_learner, trees
from redstart.algorithms.learners.boosting import boost
from redstart.algorithms.learners.modelfile import load_model, save_model
from redstart.algorithms.learners.plain import plain_learner
from redstart.algorithms.learners.svm import kernel_sum
from redstart.algorithms.mapping.prediction import predict_points
from redstart.algorithms.measures.metrics import auc
from redstart.algorithms.selection import make_selector
from redstart.algorithms.workflows.training import train_model

TRAIN, TEST = virtual_samples(0), virtual_samples(1, 400, 1000)
every_learner = pytest.mark.parametrize("word", LEARNERS)


def fitted(word, X=TRAIN.X, y=TRAIN.y, weight=None):
    return make_learner(word, trees=30, ignore_unknown=True).fit(X, y, weight)


@every_learner
@pytest.mark.parametrize(("names", "least"), [(TRAIN.names, 0.8), (["a"], 0.68), (["kind"], 0.64)])
def test_learns_from_mixed_single_and_categorical_predictors(word, names, least):
    scores = fitted(word, TRAIN.X[names]).suitability(TEST.X)
    assert auc(TEST.y, scores) > least and 0 <= scores.min() <= scores.max() <= 1


@every_learner
def test_class_codes_are_only_labels(word):
    def relabelled(X):
        return X.assign(kind=pd.Categorical(X["kind"].map({1: "z", 2: "a", 7: "m", 30: "b"}).astype(str)))

    other = fitted(word, relabelled(TRAIN.X)).suitability(relabelled(TEST.X))
    assert np.corrcoef(other, fitted(word).suitability(TEST.X))[0, 1] > (0.98 if word == "network" else 0.9999)


@every_learner
@pytest.mark.parametrize(("factor", "shift"), [(1e-9, 0), (1e6, 0), (1, 280)])
def test_units_and_constant_columns_do_no_harm(word, factor, shift):
    def changed(X):
        return X.assign(a=X["a"] * factor + shift, c=5.0)

    assert auc(TEST.y, fitted(word, changed(TRAIN.X)).suitability(changed(TEST.X))) > 0.79


@every_learner
def test_five_presences_are_enough(word):
    few = virtual_samples(3, 5, 500)
    assert auc(TEST.y, fitted(word, few.X[["a", "b"]], few.y).suitability(TEST.X)) > 0.55


@every_learner
def test_weights_count(word):
    weight = np.where((TRAIN.y == 1) & (TRAIN.X["c"] < 0), 0.01, 1)
    scores = fitted(word, weight=weight).suitability(TEST.X)
    assert scores[TEST.X["c"] > 0.5].mean() > 1.3 * scores[TEST.X["c"] < -0.5].mean()


@every_learner
def test_a_saved_model_predicts_the_same_and_saves_the_same(word, tmp_path):
    model = train_model(TRAIN, make_learner(word, trees=10, ignore_unknown=True), 0)
    save_model(model, tmp_path / "first")
    loaded = load_model(tmp_path / "first")
    np.testing.assert_array_equal(loaded.learner.suitability(TEST.X), model.learner.suitability(TEST.X))
    save_model(loaded, tmp_path / "second")
    assert (tmp_path / "first").read_bytes() == (tmp_path / "second").read_bytes()


@pytest.mark.parametrize("path", sorted((ROOT / "tests" / "models").glob("*/*.redstart")), ids=lambda p: p.stem)
def test_models_of_every_format_version_still_predict(path):
    rows = pd.read_csv(path.parent / "predictions.csv")
    np.testing.assert_allclose(predict_points(load_model(path), rows), rows[path.stem], atol=1e-6)


def test_rebuilt_trees_equal_scikit_learn_and_lightgbm():
    inputs = TRAIN.X[["a", "b", "c"]].to_numpy(np.float32, copy=True).copy(order="C")
    tree = DecisionTreeClassifier(min_samples_leaf=20).fit(inputs, TRAIN.y)
    ours = trees.CompiledTrees(trees.grow([(inputs, TRAIN.y * 1.0, None)], 0, min_samples_leaf=20)[0], 3).total(inputs)
    np.testing.assert_allclose(ours, tree.predict_proba(inputs)[:, 1])
    lightgbm = pytest.importorskip("lightgbm")
    theirs = lightgbm.train({"objective": "binary", "verbosity": -1}, lightgbm.Dataset(inputs, TRAIN.y), 20)
    ours = trees.CompiledTrees(boost(inputs, TRAIN.y == 1, np.ones(len(inputs)), 20, 0, {}), 3).total(inputs)
    np.testing.assert_allclose(ours, theirs.predict(inputs, raw_score=True), atol=1e-6)


def test_the_kernel_sum_equals_libsvm():
    inputs = TRAIN.X[["a", "b"]].to_numpy()
    machine = SVC(gamma=0.3).fit(inputs, TRAIN.y)
    ours = kernel_sum(inputs, machine.support_vectors_, machine.dual_coef_[0], 0.3) + machine.intercept_
    np.testing.assert_allclose(ours, machine.decision_function(inputs), atol=1e-9)


def test_forest_thresholds_come_from_out_of_bag_scores():
    forest = make_learner("forest").fit(TRAIN.X[["c"]], TRAIN.y)
    assert auc(TRAIN.y, forest.suitability(TRAIN.X)) > 0.75
    assert auc(TRAIN.y, forest.training_suitability(TRAIN.X)) < 0.58


def test_selectors_and_learners_work_in_a_scikit_learn_pipeline():
    pipeline = make_pipeline(make_selector("forward"), make_learner("glm"))
    assert cross_val_score(pipeline, TRAIN.X, TRAIN.y, cv=2, scoring="roc_auc").mean() > 0.7


def test_without_lightgbm_its_models_open_and_training_says_what_to_do(tmp_path, monkeypatch):
    save_model(train_model(TRAIN, make_learner("lightgbm"), 0), tmp_path / "model")
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    assert auc(TEST.y, load_model(tmp_path / "model").learner.suitability(TEST.X)) > 0.8
    with pytest.raises(InputError, match="“lightgbm” cannot be loaded.*Install libraries"):
        fitted("lightgbm")


def altered(source, target, name, change):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w") as new:
        for entry in old.namelist():
            content = old.read(entry)
            if entry == name == "model.json":
                content = json.dumps(change(json.loads(content)))
            elif entry == f"arrays/{name}.npy":
                np.save(buffer := io.BytesIO(), change(np.load(io.BytesIO(content))))
                content = buffer.getvalue()
            new.writestr(entry, content)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("model.json", lambda d: {**d, "version": 99}, "newer Redstart"),
        ("model.json", lambda d: {**d, "predictors": d["predictors"][:1]}, "damaged"),
        ("model.json", lambda d: [], "damaged"),
        ("left", lambda a: np.where(a > 0, 10**6, a), "points outside itself"),
        ("right", lambda a: np.where(a > 0, 0, a), "points outside itself"),
        ("feature", lambda a: a + 50, "points outside itself"),
        ("value", lambda a: a[:-1], "differ in length"),
        ("value", lambda a: a * np.nan, "not finite"),
        ("value", lambda a: a.astype(object), "damaged"),
    ],
)
def test_damaged_and_newer_files_are_refused(tmp_path, name, change, message):
    save_model(train_model(TRAIN, make_learner("tree"), 0), tmp_path / "good")
    altered(tmp_path / "good", tmp_path / "bad", name, change)
    with pytest.raises(InputError, match=message):
        load_model(tmp_path / "bad")


def test_plain_learners_equal_the_libraries_when_rows_repeat():
    rows = np.random.default_rng(0).choice(len(TRAIN), 1500)
    X, y, unseen = TRAIN.X[["a", "b"]].iloc[rows] * 100, TRAIN.y[rows], TEST.X[["a", "b"]] * 100
    margin = logit(plain_learner("svm", 0).fit(X, y).suitability(unseen))
    np.testing.assert_allclose(margin, SVC().fit(X, y).decision_function(unseen), atol=0.01)
    for word, model, least in (("tree", DecisionTreeClassifier, 0.9), ("forest", RandomForestClassifier, 0.97)):
        theirs = model(random_state=0).fit(X, y).predict_proba(unseen)[:, 1]
        assert np.corrcoef(plain_learner(word, 0).fit(X, y).suitability(unseen), theirs)[0, 1] > least


def test_boosted_trees_equal_scikit_learn(monkeypatch):
    models, fit = [], GradientBoostingClassifier.fit
    monkeypatch.setattr(GradientBoostingClassifier, "fit", lambda *given, **more: models.append(fit(*given, **more)))
    ours = fitted("boosted", TRAIN.X[["a", "b"]]).suitability(TEST.X)
    np.testing.assert_allclose(ours, models[0].predict_proba(TEST.X[["a", "b"]].to_numpy())[:, 1])


@every_learner
def test_repeated_and_extreme_rows_are_predicted_as_they_are_alone(word):
    learner = fitted(word)
    values = np.random.default_rng(0).integers(-9, 9, (len(learner.predictors_), 1500)) / 1.5
    values[[bool(predictor.levels) for predictor in learner.predictors_]] = 1
    together = learner.predict_encoded(np.tile(values, 2))
    np.testing.assert_allclose(together, np.tile(learner.predict_encoded(values), 2), atol=1e-12)
