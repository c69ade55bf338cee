"""Trees predict the same whichever traversal runs, and whatever a new scikit-learn does to its private parts."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import ExtraTreesRegressor

from redstart.algorithms.learners import tree_traversal, trees
from redstart.algorithms.learners.tree_traversal import NumpyTraversal, SklearnTraversal


def grown(seed, features, rows):
    """A forest of scikit-learn's, its arrays, and rows of which some lie on its thresholds."""
    rng = np.random.default_rng(seed)
    inputs = rng.normal(size=(120, features)).astype(np.float32)
    forest = ExtraTreesRegressor(4, min_samples_leaf=int(rng.choice([1, 5, 100])), random_state=seed)
    forest.fit(inputs, rng.random(len(inputs)))
    arrays = trees.join(trees.from_sklearn(tree.tree_) for tree in forest.estimators_)
    pool = np.append(arrays["threshold"], inputs).astype(np.float32)
    return forest, arrays, rng.choice(pool, (rows, features))


@given(st.integers(0, 10**6), st.integers(1, 9), st.sampled_from([1, 50, 9000, 40_000]))
def test_numpy_finds_the_leaves_that_scikit_learn_does(seed, features, rows):
    forest, arrays, inputs = grown(seed, features, rows)
    np.testing.assert_array_equal(list(NumpyTraversal(arrays).leaves(inputs)), forest.apply(inputs).T)


@given(st.integers(0, 10**6), st.integers(1, 9))
def test_the_fast_traversal_is_in_use_and_finds_the_same_leaves(seed, features):
    forest, arrays, inputs = grown(seed, features, 300)
    chosen = tree_traversal.traversal(arrays, features)
    assert isinstance(chosen, SklearnTraversal)
    np.testing.assert_array_equal(list(chosen.leaves(inputs)), forest.apply(inputs).T)


def test_both_traversals_take_no_rows_any_memory_order_and_extreme_values():
    _, arrays, inputs = grown(3, 4, 200)
    arrays["threshold"][:3] = 1e300, -1e300, 1e-300
    inputs[:4] = np.array([np.nan, np.inf, -np.inf, 0])[:, None]
    for rows in (inputs[:0], np.asfortranarray(inputs), inputs[::2]):
        slow, fast = (list(way.leaves(rows)) for way in (NumpyTraversal(arrays), SklearnTraversal(arrays, 4)))
        assert np.shape(slow) == (4, len(rows))
        np.testing.assert_array_equal(slow, fast)


@given(st.integers(0, 10**6), st.sampled_from([1e-4, 0.01, 1]), st.integers(4096, 4110))
def test_runs_of_similar_rows_reach_the_same_leaves_as_single_rows(seed, roughness, rows):
    rng, arrays = np.random.default_rng(seed), grown(seed, 3, 1)[1]
    arrays = {key: np.tile(part, 6) for key, part in arrays.items()}
    inputs = (2 * np.sin(rng.normal(0, roughness, (3, rows)).cumsum(axis=1))).astype(np.float32).T
    inputs[rng.random(inputs.shape) < 0.01] = np.nan
    fast, slow = (list(way.leaves(inputs)) for way in (SklearnTraversal(arrays, 3), NumpyTraversal(arrays)))
    np.testing.assert_array_equal(fast, slow)


def another_argument(make, arguments, state):
    return make, arguments[:-1], state


def renamed_fields(make, arguments, state):
    return make, arguments, {**state, "nodes": np.zeros(3, [("children", np.intp, 2)])}


def strict_comparison(make, arguments, state):
    class Tree:
        def __setstate__(self, state):
            self.real = make(*arguments)
            self.real.__setstate__(state)

        def apply(self, inputs):
            return self.real.apply(np.nextafter(inputs, np.float32(np.inf)))

    return Tree, (), state


@pytest.mark.parametrize("change", [another_argument, renamed_fields, strict_comparison])
def test_numpy_takes_over_when_scikit_learn_changes(change, monkeypatch, request):
    forest, arrays, inputs = grown(3, 3, 500)
    stump = tree_traversal._pickled_stump
    monkeypatch.setattr(tree_traversal, "_pickled_stump", lambda features: change(*stump(features)))
    tree_traversal.sklearn_agrees.cache_clear()
    request.addfinalizer(tree_traversal.sklearn_agrees.cache_clear)
    assert isinstance(tree_traversal.traversal(arrays, 3), NumpyTraversal)
    np.testing.assert_allclose(trees.CompiledTrees(arrays, 3).total(inputs) / 4, forest.predict(inputs))
