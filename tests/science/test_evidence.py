"""The test against random maps says no to smooth noise, and names true drivers."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import ndimage

from redstart.algorithms.evaluation import evidence
from redstart.algorithms.evaluation.evidence import weigh_evidence
from redstart.algorithms.evaluation.position import TERM_PENALTY, position_auc
from redstart.algorithms.evaluation.random_maps import RandomMaps
from redstart.algorithms.runtime.tasks import workers
from redstart.algorithms.samples.folds import FoldSettings, assign_folds
from redstart.algorithms.samples.samples import Samples
from redstart.algorithms.verdict import Verdict

SIDE = 96


def field(random, sigma):
    values = ndimage.gaussian_filter(random.normal(size=(2 * SIDE, 2 * SIDE)), sigma, mode="wrap")[:SIDE, :SIDE].ravel()
    return (values - values.mean()) / values.std()


def classes(random, sigma):
    return pd.Categorical(np.argmax([field(random, sigma) for _ in range(5)], axis=0).astype(float))


def sampled(random, layers, log_chance, presences=120, zeros=500):
    chance = np.exp(np.asarray(log_chance, float))
    rows = np.append(
        random.choice(SIDE**2, presences, False, chance / chance.sum()), random.choice(SIDE**2, zeros, False)
    )
    y, xy = np.repeat([1, 0], [presences, zeros]), np.column_stack(np.divmod(rows, SIDE)).astype(float)
    return Samples(pd.DataFrame(layers).iloc[rows].reset_index(drop=True), y, None, xy, None, np.arange(len(y)))


@pytest.mark.parametrize("make", [field, classes])
def test_smooth_noise_seldom_passes_though_the_records_cluster(make, monkeypatch):
    monkeypatch.setattr(evidence, "_STACKS", 19)
    found = []
    for seed in range(40):
        random = np.random.default_rng(seed)
        layers = {name: make(random, 3 + seed % 4 * 3) for name in "abc"}
        found.append(weigh_evidence(sampled(random, layers, 2 * field(random, 6)), (), seed).p_value)
    assert np.mean(np.less_equal(found, 0.05)) <= 0.125 and 0.4 < np.mean(found) < 0.75


def test_true_drivers_are_supported_and_their_companions_are_not():
    random = np.random.default_rng(0)
    layers = {"hump": field(random, 3), "cover": classes(random, 3), "noise": field(random, 8)}
    layers["echo"] = layers["hump"] + 0.7 * field(random, 3)
    liking = -1.5 * (layers["hump"] - 0.5) ** 2 + 2 * (np.asarray(layers["cover"]) == 3) + 0.5 * field(random, 10)
    samples = sampled(random, layers, liking, 250, 1500)
    found = weigh_evidence(samples, list(layers), 0)
    assert found.p_value == 1 / 200 and set(found.supported) == {"hump", "cover"}
    with workers(1):
        again = weigh_evidence(
            replace(samples, X=samples.X.assign(hump=np.exp(5 * samples.X["hump"]))), list(layers), 0
        )
    assert again.p_values == found.p_values and np.allclose(again.null, found.null)


def test_random_maps_are_as_smooth_and_as_correlated_as_the_real_ones():
    random = np.random.default_rng(0)
    layers = {"rough": field(random, 1), "smooth": field(random, 6), "cover": np.asarray(classes(random, 4)) == 0}
    layers["twin"] = layers["smooth"] + 0.5 * field(random, 2)
    samples = sampled(random, layers, np.zeros(SIDE**2), 500, 2500)
    maps = RandomMaps.fit(samples.X.astype(float), samples.xy_km, random)
    stacks = np.concatenate([maps.draw(10, random) for _ in range(5)])
    distance = np.linalg.norm(samples.xy_km[:800, None] - samples.xy_km, axis=2)
    for low, high in ((1, 2), (4, 6), (15, 20)):
        first, second = np.nonzero((distance >= low) & (distance < high))
        real, drawn = (((z[..., first] - z[..., second]) ** 2).mean(axis=-1) for z in (maps.real, stacks[:20]))
        np.testing.assert_allclose(drawn.mean(axis=0), real, rtol=0.4)
    assert maps.owners == ["rough", "smooth", "twin", "cover"] and np.allclose(
        stacks[:, 3].sum(axis=1), maps.real[3].sum(), atol=3
    )
    assert (stacks[:, 1] * stacks[:, 2]).mean() == pytest.approx((maps.real[1] * maps.real[2]).mean(), abs=0.05)


def test_the_greedy_gains_add_up_to_the_joint_score_test():
    random = np.random.default_rng(0)
    layers = {"a": field(random, 2), "b": field(random, 2)}
    search = evidence._ScoreTests(sampled(random, layers, -(layers["a"] ** 2) - (layers["b"] - 0.5) ** 2), 0)
    baseline = search.baseline(())
    position, u = baseline.fit, np.tanh(search.maps.real.T / 1.5)
    terms, variance = np.hstack([u, u**2]), search._weight * position.fitted * (1 - position.fitted)
    score, shared = terms.T @ (search._weight * (search._y - position.fitted)), (terms.T * variance) @ position.inputs
    information = (terms.T * variance) @ terms - shared @ np.linalg.solve(position.information, shared.T)
    joint = score @ np.linalg.solve(information + TERM_PENALTY * np.eye(4), score)
    assert search.gains(search.maps.real[None], baseline, 2).sum() == pytest.approx(joint, rel=1e-4)


def test_position_alone_predicts_a_range_but_not_scattered_records():
    random = np.random.default_rng(0)
    ranged, scattered = (
        assign_folds(sampled(random, {"a": field(random, 20)}, liking, 200, 1000), FoldSettings(), 0)
        for liking in (2 * field(random, 20), np.zeros(SIDE**2))
    )
    assert position_auc(ranged, 0) > 0.8 > 0.56 > position_auc(scattered, 0)


@pytest.mark.parametrize("rows", [np.r_[:5, -5:0], np.r_[:5, -200:0]])
def test_tiny_tables_and_constant_predictors_get_an_answer(rows):
    random = np.random.default_rng(0)
    samples = sampled(random, {"a": field(random, 3), "flat": np.ones(SIDE**2)}, np.zeros(SIDE**2)).take(rows)
    assert not weigh_evidence(samples, ["a", "flat"], 0).passed
    assert weigh_evidence(samples.keep(["flat"]), ["flat"], 0).p_value == 1
    assert weigh_evidence(replace(samples, xy_km=None), ["a"], 0) is None


@pytest.mark.parametrize(
    ("verdict", "words", "in_doubt"),
    [
        (Verdict(0.85, 0.7, 0.95, 12, 0.8, 0.01, ("a",)), "well, and its predictors do better", False),
        (Verdict(0.85, 0.7, 0.95, 12, 0.8, 0.4), "random maps would fit as well: do not interpret or project", True),
        (Verdict(0.85, 0.7, 0.95, 4, 0.8, 0.01), "predictors matter, but the records lie in too few", True),
        (Verdict(0.6, 0.4, 0.8, 12, 0.8, 0.4), "too few independent areas", True),
        (Verdict(0.42, 0.3, 0.55, 12), "does not predict", True),
        (Verdict(0.75, 0.6, 0.9, 12), "was not tested", False),
    ],
)
def test_the_headline_joins_both_answers(verdict, words, in_doubt):
    assert words in verdict.headline and verdict.in_doubt == in_doubt
    assert Verdict.from_scores(verdict.scores()) == verdict
