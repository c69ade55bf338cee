"""Learners, selectors and the splitter behave as scikit-learn's own do."""

import doctest
from dataclasses import replace
from importlib import import_module
from importlib.util import find_spec
from unittest import SkipTest

import numpy as np
import pandas as pd
import pytest
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC
from sklearn.utils import estimator_checks
from support import ROOT, cells, raster, virtual_samples, virtual_table

from redstart.algorithms.errors import InputError
from redstart.algorithms.evaluation.crossvalidation import Procedure, cross_validate
from redstart.algorithms.evaluation.splitter import SpatialBlockKFold
from redstart.algorithms.learners import LEARNERS, make_learner
from redstart.algorithms.learners.adapter import ClassifierAdapter, as_learner
from redstart.algorithms.learners.modelfile import save_model
from redstart.algorithms.mapping.prediction import predict_points, write_maps
from redstart.algorithms.measures.correlation import cluster_predictors, correlations
from redstart.algorithms.measures.metrics import auc
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.folds import FoldSettings, assign_folds
from redstart.algorithms.selection import SELECTORS, make_selector, model_rankers
from redstart.algorithms.workflows.training import train_model

SAMPLES = assign_folds(virtual_samples(0, 100, 300), FoldSettings(), 0)
X, Y = SAMPLES.X, SAMPLES.y
NUMBERS = X.drop(columns="kind")
LIBRARIES = {"lightgbm": "lightgbm", "multisurf": "skrebate"}
SMALL = {"trees": 5, "rounds": 10, "passes": 1, "units": 8, "permutations": 1, "ignore_unknown": True}

# Checks that cannot pass: the start of the check's name, the methods that it concerns, and why.
EXCEPTIONS = [
    (
        "check_sample_weight_equivalence",
        {*LEARNERS, *SELECTORS} - {"none", "informative"},
        "A weight corrects for effort, and is no repeat: penalties and class balance go by the number of rows.",
    ),
    (
        "check_sample_weights_invariance",
        {"svm", "network"},
        "Before version 1.6, this check shuffles the rows, and seeded draws of rows depend on their order.",
    ),
    (
        "check_dict_unchanged",
        {"maxent"},
        "Its look-up tables are built at the first prediction, since selection fits many models that never predict.",
    ),
    ("check_fit2d_1", {"pca", "nlpca"}, "One row or one column is refused, but not in scikit-learn's words."),
]


def small(word):
    if word in LIBRARIES and not find_spec(LIBRARIES[word]):
        pytest.skip(f"{LIBRARIES[word]} is not installed")
    if word == "classifier":
        return ClassifierAdapter(LogisticRegression())
    if word in LEARNERS:
        return make_learner(word, **SMALL)
    quick = {"ranking_learner": make_learner("forest", trees=2), "learner": make_learner("maxent", features="l")}
    return make_selector(word, methods=("anova", "mrmr"), priorities={"x0": 1, "a": 1}, **quick, **SMALL)


def checks_of(estimator):
    if hasattr(estimator_checks, "estimator_checks_generator"):
        return estimator_checks.estimator_checks_generator(estimator)
    return estimator_checks.check_estimator(estimator, generate_only=True)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("word", [*LEARNERS, "classifier", *SELECTORS])
def test_scikit_learns_estimator_checks(word, monkeypatch):
    # Non-linear PCA, Boruta and stepwise elimination have no setting that makes them quick.
    monkeypatch.setattr("redstart.algorithms.learners.nlpca._MAX_STEPS", 5)
    monkeypatch.setattr(model_rankers, "_BORUTA_ROUNDS", 4)
    for module in ("model_rankers", "removals"):
        monkeypatch.setattr(f"redstart.algorithms.selection.{module}.Forest", lambda **_: small("forest"))
    failures, passed = {}, 0
    for estimator, check in checks_of(small(word)):
        name = getattr(check, "func", check).__name__
        if any(name.startswith(start) and word in words for start, words, _ in EXCEPTIONS):
            continue
        try:
            check(estimator)
            passed += 1
        except SkipTest:
            continue
        except Exception as error:
            failures[name] = repr(error)[:300]
    assert not failures, "\n".join(f"{name}: {error}" for name, error in failures.items())
    assert passed > 25


@pytest.mark.parametrize("labels", [(1, 2), (-1, 1), (False, True), ("absent", "present")])
def test_any_two_labels_give_the_same_model(labels):
    y, usual = np.array(labels)[Y], make_learner("maxent").fit(X, Y)
    learner = make_learner("maxent").fit(X, pd.Series(y))
    assert tuple(learner.classes_) == labels
    np.testing.assert_array_equal(learner.predict_proba(X), usual.predict_proba(X))
    np.testing.assert_array_equal(learner.predict(X), np.array(labels)[usual.predict(X)])
    assert make_selector("forward").fit(X, y).selected_ == make_selector("forward").fit(X, Y).selected_


@pytest.mark.parametrize(("name", "value"), [("a", np.nan), ("a", np.inf), ("kind", np.nan)])
def test_incomplete_rows_are_never_scored(name, value):
    forest, broken = small("forest").fit(X, Y), X.copy()
    broken.loc[3, name] = value
    for method in (forest.predict, forest.predict_proba, forest.suitability, lambda rows: forest.fit(rows, Y)):
        with pytest.raises(InputError, match=f"“{name}” are missing"):
            method(broken)


def test_frames_match_by_name_and_arrays_by_position():
    learner = make_learner("glm").fit(X, Y)
    expected = learner.suitability(X)
    np.testing.assert_array_equal(learner.suitability(X[X.columns[::-1]].assign(other=np.nan)), expected)
    np.testing.assert_array_equal(learner.suitability(X.to_numpy(float)), expected)
    with pytest.raises(InputError, match="lacks “a”"):
        learner.predict(X.drop(columns="a"))
    text = X.assign(kind=X["kind"].astype(str).astype(object) + " class")
    np.testing.assert_allclose(make_learner("glm").fit(text, Y).suitability(text), expected, atol=1e-6)


def test_intervals_are_classes_and_text_is_no_number():
    binned = X.assign(a=pd.qcut(X["a"], 3))
    assert len(make_learner("glm").fit(binned, Y).predictors_[0].levels) == 3
    with pytest.raises(InputError, match="“a” holds text"):
        make_learner("glm").fit(X, Y).predict(binned)


def test_selectors_keep_the_same_columns_of_frames_and_arrays():
    of_frame, of_array = (make_selector("forward").fit(table, Y) for table in (NUMBERS, NUMBERS.to_numpy()))
    assert list(of_frame.get_feature_names_out()) == list(of_array.get_feature_names_out(NUMBERS.columns)) == ["a", "b"]
    assert list(of_array.get_support()) == [True, True, False, False] and list(of_array.get_support(True)) == [0, 1]
    pd.testing.assert_frame_equal(of_frame.transform(NUMBERS), NUMBERS[["a", "b"]])
    np.testing.assert_array_equal(of_array.transform(NUMBERS.to_numpy()), NUMBERS[["a", "b"]])


def test_the_pca_selector_gives_components_in_a_pipeline():
    pipeline = make_pipeline(make_selector("pca", max_predictors=2), make_learner("glm")).fit(X, Y)
    assert list(pipeline[-1].feature_names_in_) == list(pipeline[0].get_feature_names_out()) == ["pc1", "pc2", "kind"]
    theirs = PCA(2).fit_transform(scale(NUMBERS))
    np.testing.assert_allclose(abs(pipeline[0].transform(X)[["pc1", "pc2"]]), abs(theirs), atol=1e-5)
    inside = Procedure(pipeline[0], pipeline[1]).fit(SAMPLES).learner
    np.testing.assert_allclose(pipeline.predict_proba(X), inside.predict_proba(X), atol=1e-6)


@pytest.mark.parametrize("table", [X, NUMBERS.to_numpy()], ids=["frame", "array"])
def test_a_pipeline_is_tuned_on_spatial_blocks(table):
    pipeline, folds = make_pipeline(make_selector("forward"), make_learner("glm")), SpatialBlockKFold(SAMPLES.lonlat)
    grid = {"forwardselector__max_predictors": [1, 3]}
    search = GridSearchCV(pipeline, grid, cv=folds, scoring="roc_auc", error_score="raise").fit(table, Y + 1)
    assert search.best_params_ == {"forwardselector__max_predictors": 3} and search.best_score_ > 0.75


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: make_learner("maxent", regularisation=2), "no setting “regularisation”.*regularization"),
        (lambda: make_selector("forward", max_predictor=2), "no setting “max_predictor”"),
        (lambda: make_selector("consensus", methods=["anva"]).fit(X, Y), "“anva” is no choice"),
        (lambda: make_selector("forward", keep=["z"]).fit(X, Y), "list of names"),
        (lambda: as_learner(LinearRegression()), "cannot be a learner"),
        (lambda: as_learner(KNeighborsClassifier()).fit(X, Y, 1 + Y), "takes no weights"),
        (lambda: next(SpatialBlockKFold(SAMPLES.lonlat[1:]).split(X, Y)), "399 coordinates"),
        (lambda: next(SpatialBlockKFold(SAMPLES.lonlat + np.array([0, 100])).split(X, Y)), "longitude first"),
    ],
)
def test_mistakes_are_named(make, message):
    with pytest.raises(InputError, match=message):
        make()


def test_settings_that_a_method_lacks_can_be_ignored():
    assert make_learner("glm", trees=5, ridge=2, ignore_unknown=True).get_params() == {"ridge": 2}


def test_cross_validating_a_classifier_equals_scikit_learn():
    samples = SAMPLES.keep(list(NUMBERS))
    ours = cross_validate(Procedure(make_selector("none"), LogisticRegression()), samples).table["auc"]
    theirs = cross_val_score(LogisticRegression(), NUMBERS, Y, cv=SpatialBlockKFold(samples.lonlat), scoring="roc_auc")
    np.testing.assert_allclose(ours, theirs)


@pytest.mark.parametrize(
    ("word", "classifier"),
    [
        ("pca", LogisticRegression()),
        ("forward", make_pipeline(StandardScaler(), SVC())),
        ("reducevar", RandomForestClassifier(10, min_samples_leaf=5, random_state=0)),
        ("permutation", LogisticRegression()),
    ],
)
def test_any_classifier_serves_in_selection(word, classifier):
    selector = make_selector(word, learner=classifier, ranking_learner=classifier, ignore_unknown=True)
    fitted, fresh = Procedure(selector, classifier).fit(replace(SAMPLES, weight=1.0 + Y)), virtual_samples(1)
    assert auc(fresh.y, fitted.learner.suitability(fresh.X)) > 0.7


@pytest.mark.parametrize("absence_type", ["background", "absences"])
def test_any_classifier_makes_a_map_but_no_model_file(absence_type, tmp_path):
    model = train_model(replace(SAMPLES.keep(["a"]), absence_type=absence_type), LogisticRegression(), 0)
    values = np.array([[-1, 0], [1, np.nan]])
    stack = RasterStack.open([RasterSource(raster(tmp_path / "a.tif", values))], [])
    write_maps(model, stack, stack.window, {"suitability": tmp_path / "map.tif"}, [])
    expected = predict_points(model, pd.DataFrame({"a": values.ravel()}))
    assert expected[0] < expected[1] < expected[2] and np.isnan(expected[3])
    np.testing.assert_allclose(cells(tmp_path / "map.tif").ravel(), expected, atol=1e-3)
    with pytest.raises(InputError, match="LogisticRegression classifier cannot be saved"):
        save_model(model, tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_the_splitter_gives_the_plugins_folds_for_rows_in_any_order():
    table, fold = virtual_table(0, 100, 300), np.zeros(400, int)
    frame = table.frame.astype({"kind": "category"})
    splitter = SpatialBlockKFold(pd.DataFrame({"latitude": table.y, "longitude": table.x}))
    for number, (_, test) in enumerate(splitter.split(frame[SAMPLES.names], frame["presence"]), 1):
        fold[test] = number
    np.testing.assert_array_equal(fold[SAMPLES.source], SAMPLES.fold)


def test_the_splitter_takes_metres_needs_no_labels_and_warns_of_fewer_folds():
    towns = np.repeat([[400e3, 4000e3], [500e3, 4300e3], [600e3, 4600e3]], 4, axis=0)
    for crs in ("", "EPSG:32629"):
        splitter = SpatialBlockKFold(towns, block_km=50, crs=crs)
        with pytest.warns(UserWarning, match="3 folds, not 5"):
            assert [list(test // 4) for _, test in splitter.split(towns)] == [[0] * 4, [1] * 4, [2] * 4]
        assert splitter.get_n_splits(towns) == 3


def test_clustering_puts_correlated_predictors_together():
    clustering = cluster_predictors(correlations(X))
    assert abs(clustering.order.index("a") - clustering.order.index("twin")) == 1
    assert sorted(clustering.groups) == [["a", "twin"], ["b"], ["c"]]


FOLDERS = [ROOT / "algorithms" / name for name in ("learners", "selection", "evaluation")]
WITH_EXAMPLES = [p for folder in FOLDERS for p in sorted(folder.glob("*.py")) if ">>>" in p.read_text(encoding="utf-8")]


@pytest.mark.parametrize("path", WITH_EXAMPLES, ids=lambda path: path.stem)
def test_the_examples_in_docstrings(path):
    if path.stem == "boosting":
        pytest.importorskip("lightgbm")
    failed, attempted = doctest.testmod(import_module(f"redstart.algorithms.{path.parent.name}.{path.stem}"))
    assert attempted and not failed


def test_settings_may_be_numpy_numbers_as_in_a_parameter_grid():
    plain, from_grid = (make_learner("ensemble", trees=trees).fit(X, Y) for trees in (4, np.int64(4)))
    np.testing.assert_array_equal(plain.suitability(X), from_grid.suitability(X))
