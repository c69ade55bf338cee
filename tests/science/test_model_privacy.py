"""A model file names no record's cell, and still serves everything that once needed its training rows."""

import io
import json
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import ROOT, virtual_samples

from redstart.algorithms import defaults
from redstart.algorithms.evaluation.thresholds import threshold_of
from redstart.algorithms.learners import LEARNERS, make_learner
from redstart.algorithms.learners.modelfile import load_model, save_model
from redstart.algorithms.learners.pooling import MIN_GROUP_ROWS, pooled_rows, pooled_values
from redstart.algorithms.learners.predictors import Predictor, encode
from redstart.algorithms.learners.reduced import Reduced
from redstart.algorithms.mapping.extras import extras_for
from redstart.algorithms.mapping.novelty import Mess
from redstart.algorithms.measures.shapley import explain_rows
from redstart.algorithms.workflows.training import train_model

SAMPLES = virtual_samples()
MODELS = ROOT / "tests" / "models"


def stored_arrays(path):
    with zipfile.ZipFile(path) as archive:
        arrays = {name: np.load(io.BytesIO(archive.read(name))) for name in archive.namelist()[1:]}
    return {name: array for name, array in arrays.items() if array.dtype.kind == "f"}


@pytest.mark.parametrize("word", [*LEARNERS, "reduced"])
def test_no_array_holds_a_rows_value_or_position(word, tmp_path):
    if word == "lightgbm":
        pytest.importorskip("lightgbm")
    # Twelve records in one cell must not make that cell a group of its own.
    samples = SAMPLES.take(np.append(np.arange(len(SAMPLES)), [40] * 11))
    learner = (
        Reduced("svm", components=3)
        if word == "reduced"
        else make_learner(word, trees=5, rounds=5, passes=2, ignore_unknown=True)
    )
    model = train_model(samples, learner, 0)
    save_model(model, tmp_path / "model")
    values = model.learner.core_values(encode(samples.X, model.predictors))[:3]
    # The ends of each predictor's range are stored, as any MaxEnt model's are.
    ends = [end for part in (model.core, *model.fold_models) for p in part.predictors_ for end in (p.low, p.high)]
    inner = [row[~np.isin(row, ends)] for row in values]
    scaled = [(own - row.mean()) / row.std() for own, row in zip(inner, values)]
    secrets = np.round(np.concatenate([*inner, *scaled, samples.lonlat.ravel()]), 11)
    for name, array in stored_arrays(tmp_path / "model").items():
        assert not np.isin(np.round(array, 11), secrets).any(), name


def test_the_nearest_row_to_a_centre_is_no_more_often_a_presence_than_any_row():
    shares = []
    for samples in (virtual_samples(seed).keep(["a", "b", "c"]) for seed in range(8)):
        centres = train_model(samples, make_learner("glm"), 0).training.centres
        shares.append(
            samples.y[np.linalg.norm(centres.T[:, None] - samples.X.to_numpy(), axis=2).argmin(axis=1)].mean()
        )
    assert np.mean(shares) < SAMPLES.y.mean() + 0.06


def test_a_sensitive_species_keeps_no_place():
    assert len(train_model(SAMPLES, make_learner("glm"), 0).training.places) > 20
    assert len(train_model(SAMPLES, make_learner("glm"), 0, sensitive=True).training.places) == 0


@pytest.mark.parametrize(("presences", "zeros"), [(10, 20), (150, 600), (400, 3000)])
def test_a_saved_svm_predicts_as_the_fitted_one(presences, zeros):
    train, test = virtual_samples(0, presences, zeros), virtual_samples(1)
    exact = make_learner("svm").fit(train.X, train.y).suitability(test.X)
    assert np.abs(train_model(train, make_learner("svm"), 0).learner.suitability(test.X) - exact).mean() < 0.01


@given(st.integers(0, 2**32), st.integers(10, 400), st.integers(1, 8))
def test_every_centre_is_the_mean_of_several_rows(seed, rows, classes):
    random = np.random.default_rng(seed)
    # Each row has a column of its own, so a centre shows which rows made it.
    values = np.vstack([random.integers(classes, size=rows), np.eye(rows)])
    predictors = [Predictor("class", levels=tuple(range(classes))), *(Predictor(str(n)) for n in range(rows))]
    centres = pooled_rows(predictors, values, np.ones(rows + 1), random.integers(5, size=rows))[0]
    assert (centres[1:] > 0).sum(axis=0).min() >= MIN_GROUP_ROWS and ((centres[1:] > 0).sum(axis=1) == 1).all()


@pytest.mark.parametrize("shape", [lambda z: z, np.exp, lambda z: np.round(8 * z) / 10, lambda z: z.clip(0.8)])
def test_mess_from_the_summary_is_that_of_the_rows(shape):
    reference, cells = shape(np.random.default_rng(0).normal(size=(2, 10_000)) * [[1], [1.5]])
    exact, ours = (Mess(rows[None])(cells[None])[0] for rows in (reference, pooled_values(reference)))
    assert np.abs(exact - ours).max() < 1.5 and ((exact < 0) == (ours < 0)).all()


def results_of(model):
    """What a model gives beside its predictions."""
    rows = np.array(
        [np.arange(7) % len(p.levels) if p.levels else np.linspace(p.low, p.high + 1, 7) for p in model.predictors]
    )
    core = model.learner.core_values(rows)
    results = {rule: [threshold_of(model, rule)] for rule in {*defaults.HELD_OUT_RULES, *model.thresholds}}
    for extra in extras_for(model, defaults.EXTRA_MAPS, spread="folds"):
        results.update(zip(extra.legends, np.array(extra.compute(core, np.empty(0)), float).tolist()))
    return {**results, "shap": explain_rows(model, rows, 0, link=False).values.ravel().tolist()}


@pytest.mark.parametrize("path", sorted(MODELS.glob("format*/results.json")), ids=lambda path: path.parent.name)
def test_stored_models_give_the_thresholds_and_maps_that_their_release_gave(path):
    for word, then in json.loads(path.read_text(encoding="utf-8")).items():
        now = results_of(load_model(path.with_name(f"{word}.redstart")))
        assert set(now) == set(then)
        for name, values in then.items():
            np.testing.assert_allclose(now[name], values, rtol=1e-3, atol=1e-4, err_msg=f"{word}: {name}")


def test_a_model_knows_its_own_presences_only_as_a_whole():
    model = train_model(SAMPLES, make_learner("glm"), 0)
    own = model.learner.suitability(SAMPLES.X[SAMPLES.y == 1])
    assert model.was_fitted_to(own[::-1].astype(np.float32)) and not model.was_fitted_to(own[1:])
    assert not replace(model, settings={}).was_fitted_to(own)
