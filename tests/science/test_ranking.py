from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn.feature_selection import f_classif, mutual_info_classif
from support import virtual_samples

from redstart.algorithms.errors import InputError
from redstart.algorithms.evaluation.scott_knott import scott_knott
from redstart.algorithms.measures import voting
from redstart.algorithms.measures.shapley import shap_values
from redstart.algorithms.selection import RANKERS, filters, make_selector, relief
from redstart.algorithms.selection.neighbours import neighbour_search
from redstart.algorithms.selection.ranking import RankSelector, top_count
from redstart.algorithms.text import percentages

SAMPLES = virtual_samples(0, 200, 300)
NUMERIC = SAMPLES.keep(["a", "b", "c", "twin"])


@pytest.mark.parametrize("names", [NUMERIC.names, SAMPLES.names, ["a"]])
def test_relieff_equals_skrebate(names):
    skrebate, samples = pytest.importorskip("skrebate"), SAMPLES.keep(names)
    discrete = [names.index(name) for name in samples.categorical]
    theirs = skrebate.ReliefF(n_neighbors=10, categorical_features=discrete).fit(
        samples.X.to_numpy(float).copy(), samples.y
    )
    np.testing.assert_allclose(relief.relieff(samples), theirs.feature_importances_, atol=1e-12)


@given(st.integers(0, 99), st.integers(1, 20), st.sampled_from([None, 0]), st.sampled_from([1, 4]))
def test_neighbours_are_exact_by_tree_or_by_scan(seed, columns, decimals, k):
    points = np.random.default_rng(seed).standard_t(3, (600, columns))
    points = points if decimals is None else points.round(decimals)
    distances = cdist(points[:60], points[30:], "cityblock")
    found = neighbour_search(points[30:], k)(points[:60])
    np.testing.assert_allclose(np.take_along_axis(distances, found, 1), np.sort(distances)[:, :k], atol=1e-9)


def test_filters_equal_scipy_and_scikit_learn():
    X, y = NUMERIC.X.to_numpy(), NUMERIC.y
    np.testing.assert_allclose(filters.correlation(NUMERIC), [abs(stats.pearsonr(x, y)[0]) for x in X.T])
    np.testing.assert_allclose(filters.anova_f(NUMERIC), f_classif(X, y)[0])
    np.testing.assert_allclose(
        filters.mutual_information(NUMERIC), mutual_info_classif(X, y, random_state=0), atol=1e-4
    )
    between = sum((y == c).sum() * (X[y == c].mean(axis=0) - X.mean(axis=0)) ** 2 for c in (0, 1))
    within = sum((y == c).sum() * X[y == c].var(axis=0) for c in (0, 1))
    np.testing.assert_allclose(filters.fisher_score(NUMERIC), between / within)


@pytest.mark.parametrize("word", RANKERS)
def test_every_ranker_puts_drivers_over_noise_whatever_the_class_codes(word):
    if word == "multisurf":
        pytest.importorskip("skrebate")
    # With these codes, the class has no linear relation to the response.
    kind = pd.Categorical(SAMPLES.X["kind"].map({1: 1, 2: 4, 7: 2, 30: 3}).astype(float))
    many = pd.Categorical(np.random.default_rng(0).integers(40, size=len(SAMPLES)))
    selector = make_selector(word, sample_size=300, ignore_unknown=True).fit_samples(
        replace(SAMPLES, X=SAMPLES.X.assign(kind=kind, many=many, flat=1.0))
    )
    rank = selector.ranking_.set_index("predictor")["rank"]
    assert max(rank["a"], rank["kind"]) < min(rank["c"], rank["many"]) and rank["flat"] == 7
    assert list(selector.ranking_.query("selected")["predictor"]) == selector.selected_


def test_boruta_keeps_what_it_confirms():
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(SAMPLES), 8))).add_prefix("n")
    selector = make_selector("boruta").fit_samples(replace(SAMPLES, X=SAMPLES.X.join(noise)))
    assert set(selector.selected_) == {"a", "b", "kind", "twin"}


def test_mrmr_passes_over_a_near_copy():
    top = {word: make_selector(word, max_predictors=2).fit_samples(SAMPLES).selected_ for word in ("anova", "mrmr")}
    assert set(top["anova"]) == {"a", "twin"} and "kind" in top["mrmr"]


def test_shap_is_exact_for_pairs_and_sums_to_the_prediction():
    values, reference = np.random.default_rng(0).normal(size=(2, 4, 9))
    found = shap_values(lambda v: 2 * v[0] + v[1] * v[2], values, reference, 0)
    mean = reference.mean(axis=1)
    second = (values[1] * values[2] + values[1] * mean[2] - mean[1] * values[2] - reference[1] @ reference[2] / 9) / 2
    np.testing.assert_allclose(found[[0, 1, 3]], [2 * (values[0] - mean[0]), second, np.zeros(9)], atol=1e-12)
    found = shap_values(lambda v: v.prod(axis=0), values, reference, 0)
    np.testing.assert_allclose(found.sum(axis=0), values.prod(axis=0) - reference.prod(axis=0).mean())


def test_votes():
    scores = np.array([[3, 2, 1], [1, 2, 3], [5, 5, np.nan]])
    assert list(voting.borda(scores)) == [6.5, 6.5, 5]
    assert voting.reciprocal_rank(scores) == pytest.approx([2, 5 / 3, 5 / 3])


def test_shares_round_up_and_are_read_as_typed():
    assert [top_count(share, 19) for share in (5, 10, 20, 40, 50)] == [1, 2, 4, 8, 10]
    assert [top_count(share, 20) for share in (5, 10, 15, 100)] == [1, 2, 3, 20]
    assert percentages(["10,5 20%"]) == percentages(["5", " 10 %", "20"]) == [5, 10, 20]
    assert percentages(["2,5", "10"]) == [2.5, 10]
    for text in ("half", "0.2 0.4", "150"):
        with pytest.raises(InputError, match="percentages"):
            percentages([text])
    with pytest.raises(InputError, match="Give one of them"):
        RankSelector(max_predictors=2, share=10).fit_samples(SAMPLES)


def test_one_way_scott_knott_equals_r(data):
    scores = pd.read_csv(data / "reference/scott_knott_input.csv").pivot(
        index="variant", columns="fold", values="accuracy"
    )
    for _, expected in pd.read_csv(data / "reference/scott_knott_clusters.csv").groupby("set"):
        assert list(scott_knott(scores.loc[expected["variant"]].to_numpy())) == list(expected["cluster"])


def test_blocks_take_fold_effects_out_of_the_error():
    random = np.random.default_rng(0)
    scores = np.repeat([0.0, 0.05], 4)[:, None] + random.normal(0, 0.2, 5) + random.normal(0, 0.005, (8, 5))
    assert list(scott_knott(scores)) == [1] * 8 and list(scott_knott(scores, blocked=True)) == [2] * 4 + [1] * 4
    assert list(scott_knott(np.ones((3, 5)), blocked=True)) == [1, 1, 1]
