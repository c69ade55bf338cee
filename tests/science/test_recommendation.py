import json
import zipfile
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy import sparse
from sklearn.metrics import top_k_accuracy_score
from sklearn.tree import DecisionTreeClassifier
from support import ROOT

from redstart.algorithms.errors import InputError
from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.learners.archive import read_archive, write_archive
from redstart.algorithms.recommendation import INPUTS, MODELS, forest, network
from redstart.algorithms.recommendation.community import Community, Sites
from redstart.algorithms.recommendation.comparison import compare, variants
from redstart.algorithms.recommendation.cooccurrence import CooccurrenceTable
from redstart.algorithms.recommendation.encoding import Encoding
from redstart.algorithms.recommendation.file import load_recommender, save_recommender
from redstart.algorithms.recommendation.models import Settings, train
from redstart.algorithms.recommendation.recommender import best_first
from redstart.algorithms.recommendation.scoring import ranks_in, spatial_blocks, tuned
from redstart.algorithms.runtime.tasks import workers

SAVED = ROOT / "tests" / "models" / "recommender1"
NAMES = ["heat", "noise", "soil"]
QUICK = {"trees": 8, "epochs": 2, "rounds": 10}


def virtual(n, seed=0):
    """Records of five species, which part by heat, soil and longitude; and the true chances."""
    random = np.random.default_rng(seed)
    x, y = random.uniform(0, 5, (2, n))
    heat, soil = np.sin(2 * x) + np.cos(3 * y), random.choice([1.0, 4.0, 9.0], n)
    scores = np.column_stack([3 * heat - 2, -3 * heat - 2, 1 - 2 * heat**2, 5 * (soil == 4) - 3, 3 * (x - 4)])
    codes = (scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    return Sites(geocentric(x, y), np.array([heat, random.normal(size=n), soil])), codes, scores


def community_of(sites, codes):
    return Community.of([f"s{at:03}" for at in range(max(codes) + 1)], np.array(codes), sites, NAMES, ["soil"])


@pytest.fixture(scope="module")
def community():
    return community_of(*virtual(400)[:2])


def usable(model):
    if model == "lightgbm":
        pytest.importorskip("lightgbm")
    return model


def accuracy(recommender, sites, codes):
    best = np.array(recommender.community.species)[recommender.probabilities(sites).argmax(axis=1)]
    return np.mean(best == [f"s{code:03}" for code in codes])


@pytest.mark.parametrize("model", [model for model in MODELS if model != "frequency"])
def test_every_model_learns_and_survives_its_file(model, community, tmp_path):
    sites, codes, _ = virtual(1000, 1)
    recommender = train(community, Settings(usable(model)))
    assert accuracy(recommender, sites, codes) > accuracy(train(community, Settings("frequency")), sites, codes) + 0.08
    assert recommender.probabilities(sites).sum(axis=1) == pytest.approx(1, abs=1e-5)
    save_recommender(recommender, tmp_path / "saved")
    assert np.array_equal(load_recommender(tmp_path / "saved").probabilities(sites), recommender.probabilities(sites))


def test_the_default_comes_close_to_the_truth_on_few_records(community):
    sites, codes, scores = virtual(2000, 1)
    assert accuracy(train(community, Settings()), sites, codes) > np.mean(scores.argmax(axis=1) == codes) - 0.05


@pytest.mark.parametrize("model", MODELS)
@settings(max_examples=4)
@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 60)), min_size=1, max_size=40), st.sampled_from(INPUTS))
def test_no_model_fails_on_rare_species_or_few_sites(model, records, inputs):
    places, codes = np.array(records).T
    sites = virtual(30)[0]
    community = community_of(sites.take(places), codes)
    chances = train(community, Settings(usable(model), inputs, trees=2, epochs=1)).probabilities(sites)
    assert chances.shape == (30, len(set(codes))) and (chances > 0).all()
    assert chances.sum(axis=1) == pytest.approx(1, abs=1e-5)


def test_frequency_is_each_species_share_of_the_records():
    sites = virtual(3)[0].take(np.array([0, 0, 0, 1, 1, 2]))
    recommender = train(community_of(sites, [2, 2, 0, 2, 1, 1]), Settings("frequency"))
    assert recommender.community.species == ["s002", "s001", "s000"]
    assert recommender.probabilities(sites)[0] == pytest.approx([3 / 6, 2 / 6, 1 / 6])


def test_nearest_records_vote_with_falling_weights():
    sites = Sites(geocentric(np.array([0.0, 1, 2, 3, 9]), np.zeros(5)), np.ones((3, 5)))
    recommender = train(community_of(sites, [0, 1, 1, 2, 3]), Settings("nearest", "location", neighbours=4))
    assert recommender.community.species == ["s001", "s000", "s002", "s003"]
    assert recommender.probabilities(sites)[0] == pytest.approx([0.5, 0.4, 0.1, 0], abs=1e-3)


def test_a_tree_splits_and_predicts_as_scikit_learns_classifier():
    sites, codes, _ = virtual(400)
    community = community_of(sites, codes)
    encoding = Encoding.fit(community)
    training = encoding.training(encoding.columns(False, ["heat"]))
    ours = forest.predictor(training, forest.fit(training, 0, 1, 40))(training.inputs)
    drawn, labels = np.random.RandomState(0).choice(400, 400), community.counts.indices
    leaves = (
        DecisionTreeClassifier(min_samples_leaf=40).fit(training.inputs[drawn], labels[drawn]).apply(training.inputs)
    )
    assert ours == pytest.approx(pd.crosstab(leaves, labels, normalize="index").loc[leaves].to_numpy(), abs=1e-5)


def test_the_networks_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    weights, biases = [random.normal(size=shape) for shape in ((3, 5), (5, 4))], [random.normal(size=n) for n in (5, 4)]
    inputs, counts, mask = random.normal(size=(6, 3)), random.poisson(1, (6, 4)), 2.0 * random.integers(2, size=(6, 5))

    def loss():
        scores = (np.maximum(inputs @ weights[0] + biases[0], 0) * mask) @ weights[1] + biases[1]
        return -(counts * (scores - np.log(np.exp(scores).sum(axis=1, keepdims=True)))).sum() / 6

    for part, slope in zip([*weights, *biases], network.gradients(weights, biases, inputs, counts, [mask])):
        for at in np.ndindex(part.shape):
            before = loss()
            part[at] += 1e-7
            assert (loss() - before) / 1e-7 == pytest.approx(slope[at], abs=1e-4)


def test_the_networks_have_the_published_shape_and_their_own_predictors(community, log):
    (part,) = train(community, Settings("network", epochs=1)).parts
    assert [part.arrays[f"weight{layer}"].shape for layer in range(6)] == [(7, 256), *[(256, 256)] * 4, (256, 6)]
    assert network.deep(community, 10).dropout == (0, 0.02, 0, 0.02, 0)
    grouped = train(community, Settings("groups", epochs=1, groups=[["noise"], ["heat", "soil"]]))
    assert [part.columns.tolist() for part in grouped.parts] == [[0, 1, 3], [2, 4, 5, 6]]
    assert train(community, Settings("selected", "environment", epochs=1)).parts[0].columns.tolist() == [2, 4, 5, 6]
    assert "The network uses heat and soil." in log


def test_a_model_sees_only_the_chosen_inputs(community):
    sites, other = virtual(20, 1)[0], virtual(20, 2)[0]
    changes = {"location": replace(sites, values=other.values), "environment": replace(sites, position=other.position)}
    for inputs, changed in changes.items():
        recommender = train(community, Settings(inputs=inputs, **QUICK))
        assert np.array_equal(recommender.probabilities(sites), recommender.probabilities(changed))


def test_location_works_across_the_date_line_and_round_the_globe():
    for lon in (np.linspace(170, 190, 200), np.linspace(0, 358, 200)):
        sites = Sites(geocentric((lon + 180) % 360 - 180, np.sin(lon)), np.ones((3, 200)))
        codes = np.arange(200) // 50
        assert accuracy(train(community_of(sites, codes), Settings("nearest", "location")), sites, codes) > 0.95


def test_row_order_and_threads_change_nothing(tmp_path):
    sites, codes, _ = virtual(200)
    for threads, order in ((1, np.arange(200)), (3, np.random.default_rng(0).permutation(200))):
        with workers(threads):
            recommender = train(community_of(sites.take(order), codes[order]), Settings(**QUICK))
        save_recommender(recommender, tmp_path / str(threads))
    assert (tmp_path / "1").read_bytes() == (tmp_path / "3").read_bytes()


def test_a_known_species_lifts_its_companions():
    """Species 0 and 1 share half of the sites, 2 and 3 the others, in no pattern on the map."""
    sites = virtual(200)[0].take(np.repeat(np.arange(200), 2))
    companions = CooccurrenceTable(community_of(sites, np.tile([0, 1, 2, 3], 100)))
    chances = companions.given(np.full((2, 4), 0.25), sparse.csr_matrix([[1, 0, 0, 0], [0, 0, 0, 0]]))
    assert chances[0, 1] > 2 * chances[0, 2] and chances[1] == pytest.approx(0.25)
    assert companions.spread(np.array([[1.0, 0, 0, 0]]), 0.5)[0] == pytest.approx([0.5, 0.5, 0, 0], abs=0.03)


@given(arrays(np.float32, (3, 12), elements=st.sampled_from([0, 2**-30, 0.25, 0.5, 1])), st.integers(1, 12))
def test_lists_are_a_stable_sort(chances, top):
    assert np.array_equal(best_first(chances, top), np.argsort(-chances, axis=1, kind="stable")[:, :top])


def test_ranks_agree_with_scikit_learn_and_an_unseen_species_is_missed(community):
    recommender = train(community, Settings("forest", **QUICK))
    sites, codes, _ = virtual(300, 1)
    tested = community_of(sites, np.append(codes[1:], 5))
    ranks = ranks_in(recommender, tested, np.arange(300))
    truth = pd.Index(community.species).get_indexer(tested.species)[tested.counts.indices]
    chances = recommender.probabilities(tested.sites)[truth >= 0]
    assert ranks[truth < 0].tolist() == [np.inf]
    for k in (1, 2, 4):
        assert np.mean(ranks[truth >= 0] <= k) == pytest.approx(top_k_accuracy_score(truth[truth >= 0], chances, k=k))


def test_blocks_hide_what_only_neighbouring_records_could_tell():
    """Each tight cluster has a species of its own choosing, which nothing else predicts."""
    random = np.random.default_rng(0)
    x, y = np.repeat(random.uniform(0, 5, (2, 80)), 8, axis=1) + random.normal(0, 1e-4, (2, 640))
    community = community_of(Sites(geocentric(x, y), np.ones((3, 640))), np.repeat(random.integers(8, size=80), 8))
    options = variants(Settings(neighbours=4), ["nearest"], ["location"], ["cell"])
    table = compare({"cell": community}, options, 1, 5, 0, False).table
    assert table["top_k"].max() < 0.3 and table["as_good"][0]
    with pytest.raises(InputError, match="one block"):
        spatial_blocks(community.take(np.arange(1)), 5, 0, 0)


def test_tuning_mends_a_bad_setting(community, log):
    assert tuned(community, Settings("nearest", neighbours=3), 2).smoothing > 1
    assert tuned(community, Settings("nearest", neighbours=400), 2).smoothing < 1
    assert tuned(community.take(np.arange(1)), Settings("nearest"), 2).smoothing == 1
    assert "too few places" in log[-1]


def test_a_file_of_the_first_format_still_predicts_the_same():
    """It holds a part of every kind."""
    recommender, table = load_recommender(SAVED / "every_part.recommender"), pd.read_csv(SAVED / "predictions.csv")
    sites = Sites(geocentric(table["x"].to_numpy(), table["y"].to_numpy()), table[NAMES].to_numpy().T)
    assert recommender.probabilities(sites) == pytest.approx(table[recommender.community.species].to_numpy(), abs=1e-5)


@pytest.mark.parametrize(
    "name, change",
    [
        ("records", lambda array: array + 1000),
        ("records", lambda array: array * 0),
        ("values", lambda array: array[:, 1:]),
        ("position", lambda array: array * np.nan),
        ("0/left", lambda array: array + 10_000),
        ("0/columns", lambda array: array + 50),
        ("1/weight0", lambda array: array[1:]),
        ("2/species", lambda array: array + 50),
        ("3/records", lambda array: -array),
        ("4/part", lambda array: array * -1000),
    ],
)
def test_arrays_that_do_not_fit_are_refused(name, change, tmp_path):
    description, stored = read_archive(SAVED / "every_part.recommender", "recommender", 1, lambda *both: both)
    write_archive(tmp_path / "bad", "recommender", 1, description, {**stored, name: change(stored[name])})
    with pytest.raises(InputError, match="damaged"):
        load_recommender(tmp_path / "bad")


def test_cut_foreign_newer_and_oversized_files_are_refused(tmp_path, monkeypatch):
    good = SAVED / "every_part.recommender"
    (tmp_path / "cut").write_bytes(good.read_bytes()[:-500])
    with zipfile.ZipFile(tmp_path / "newer", "w") as archive:
        archive.writestr("model.json", json.dumps({"format": "redstart-recommender", "version": 2}))
    foreign = SAVED.parent / "format1" / "glm.redstart"
    for path, message in {tmp_path / "cut": "damaged", tmp_path / "newer": "newer", foreign: "redstart-model"}.items():
        with pytest.raises(InputError, match=message):
            load_recommender(path)
    monkeypatch.setattr("redstart.algorithms.defaults.MAX_MODEL_BYTES", 1000)
    with pytest.raises(InputError, match="unpacks to over"):
        load_recommender(good)
