from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial import cKDTree
from support import points, virtual_samples, virtual_table

from redstart.algorithms.errors import InputError
from redstart.algorithms.samples.blocks import block_size
from redstart.algorithms.samples.folds import FoldSettings, assign_folds, with_folds
from redstart.algorithms.samples.reading import read_samples


def with_columns(table, **columns):
    return replace(table, frame=table.frame.assign(**columns))


def test_ids_coordinates_dates_and_giveaways_are_not_predictors():
    table = virtual_table()
    n, y = len(table), table.frame["presence"]
    extra = {"site_id": np.arange(n) * 7, "Longitude": table.x, "year": 2000, "n": np.arange(n), "name": "x"}
    table = with_columns(table, **extra, occ=y, individuals=np.where(y, 3, np.nan))
    assert read_samples(table).names == ["a", "b", "c", "kind", "twin"]


@given(st.randoms(use_true_random=False))
def test_the_order_of_rows_and_columns_does_not_matter(random):
    table = virtual_table(presences=20, zeros=40)
    rows, columns = np.array(random.sample(range(60), 60)), random.sample(list(table.frame.columns), 6)
    shuffled = replace(table, frame=table.frame[columns]).take(rows)
    first, second = (assign_folds(read_samples(t, categorical=["kind"]), FoldSettings(), 0) for t in (table, shuffled))
    pd.testing.assert_frame_equal(first.X, second.X)
    np.testing.assert_array_equal(first.fold, second.fold)
    np.testing.assert_array_equal(first.source, rows[second.source])


def test_text_numbers_words_and_gaps(log):
    table = points([1, 2, 3, 4], [1] * 4, Presence=["yes", "0", "", "1"], a=["1,5", " 2 ", "3", "NA"], b=list("uvuv"))
    samples = read_samples(table, categorical=["B"])
    assert (list(samples.y), list(samples.X["a"]), list(samples.X["b"])) == ([1, 0], [1.5, 2], ["u", "v"])
    assert sum("Left out 1 row" in line for line in log) == 2


@pytest.mark.parametrize(
    ("columns", "options", "message"),
    [
        ({"presence": 2}, {}, "must be 1 for a presence"),
        ({}, {"response": "occ"}, "no field “occ”"),
        ({}, {"fields": ["a", "rain"]}, "“rain” matches none"),
        ({}, {"fields": ["presence"]}, "cannot also be a predictor"),
        ({}, {"categorical": ["a"]}, "“a” has 7.. classes"),
        ({"c": "wet"}, {"fields": ["c"]}, "not a number in row 1"),
        ({"presence": 1}, {}, "0 background points"),
        ({"a": 3.0}, {"fields": ["a"]}, "No predictor varies"),
    ],
)
def test_bad_tables_name_the_cause(columns, options, message):
    with pytest.raises(InputError, match=message):
        read_samples(with_columns(virtual_table(), **columns), **options).require_enough()


def test_codes_are_not_taken_for_numbers_silently(log):
    read_samples(virtual_table())
    assert "few whole values: kind" in log[-1]


def test_neighbours_share_a_fold_and_presences_are_shared_out():
    samples = assign_folds(virtual_samples(), FoldSettings(block_km=150), 0)
    neighbours = cKDTree(samples.xy_km).query(samples.xy_km, 2)[1][:, 1]
    assert (samples.fold == samples.fold[neighbours]).mean() > 0.85
    assert np.bincount(samples.fold[samples.y == 1])[1:].min() >= 20


def test_block_edges_avoid_clusters_of_records():
    table, random = virtual_table(presences=200), np.random.default_rng(0)
    cluster = np.arange(200) // 20
    table.x[:200], table.y[:200] = (random.uniform(0, 10, (10, 2))[cluster] + random.uniform(-0.1, 0.1, (200, 2))).T
    samples = assign_folds(read_samples(table), FoldSettings(block_km=200), 0)
    assert pd.Series(samples.fold[:200]).groupby(cluster[samples.source[:200]]).nunique().max() == 1


@pytest.mark.parametrize("clusters", [2, 4, 9])
def test_default_folds_keep_each_cluster_whole_whatever_the_seed(clusters):
    table, random = virtual_table(presences=180, zeros=2000), np.random.default_rng(clusters)
    cluster = np.arange(180) % clusters
    centres = np.column_stack([2 + 3 * (cluster % 3), 2 + 3 * (cluster // 3)])
    table.x[:180], table.y[:180] = (centres + random.normal(0, 0.2, (180, 2))).T
    samples = assign_folds(read_samples(with_columns(table, a=table.x), fields=["a"]), FoldSettings(), 0)
    assert pd.Series(samples.fold[:180]).groupby(cluster[samples.source[:180]]).nunique().max() == 1
    assert samples.fold.max() == min(clusters, 5)
    assert (assign_folds(samples, FoldSettings(), 1).fold == samples.fold).all()


def test_stray_records_do_not_become_folds_of_their_own():
    table, random = virtual_table(presences=104, zeros=2000), np.random.default_rng(0)
    table.x[:100], table.y[:100] = random.normal(5, 0.1, (2, 100))
    samples = assign_folds(read_samples(table), FoldSettings(), 0)
    assert np.bincount(samples.fold[samples.y == 1])[1:].min() >= 7


def test_blocks_grow_with_autocorrelation():
    table, random, sizes = virtual_table(presences=400, zeros=2000), np.random.default_rng(0), []
    for sigma in (0, 2.5, 40):
        field = ndimage.gaussian_filter(random.normal(size=(200, 200)), sigma)
        values = field[(table.x * 20).astype(int), (table.y * 20).astype(int)]
        sizes.append(block_size(read_samples(with_columns(table, a=values), fields=["a"])))
    # At σ = 2.5 cells of 5.5 km, correlation falls to 0.1 at 42 km. The area of 1,100 km allows about 120 km.
    assert sizes[0] < 70 < sizes[1] <= 100 < sizes[2] < 140


@given(st.integers(2, 25), st.integers(2, 8), st.sampled_from(["blocks", "random"]), st.integers(0, 99))
def test_every_fold_has_both_classes(presences, folds, method, seed):
    samples = assign_folds(virtual_samples(seed, presences, 300), FoldSettings(method, folds), seed)
    assert (
        set(samples.fold[samples.y == 1]) == set(samples.fold[samples.y == 0]) == set(range(1, samples.fold.max() + 1))
    )
    assert 2 <= samples.fold.max() <= folds


def test_the_count_of_folds_drops_and_the_log_says_so(log):
    assert assign_folds(virtual_samples(), FoldSettings(block_km=560), 0).fold.max() == 3
    assert any("3 folds, not 5" in line for line in log)
    with pytest.raises(InputError, match="smaller blocks"):
        assign_folds(virtual_samples(), FoldSettings(block_km=500_000), 0)


def test_own_folds_are_kept_and_one_class_folds_merged(log):
    table = virtual_table()
    fold = np.where(np.arange(len(table)) > 700, "z", np.where(table.x < 5, "west", "east"))
    samples = with_folds(read_samples(with_columns(table, fold=fold)), FoldSettings(), 0)
    assert set(samples.fold) == {1, 2} and "1 fold lacked a class" in log[-1]


def test_a_body_weight_on_the_records_is_not_a_row_weight():
    table = virtual_table()
    samples = read_samples(with_columns(table, weight=np.where(table.frame["presence"], "14 g", None)))
    assert samples.weight is None and len(samples) == len(table)
