"""Boosted trees. LightGBM's are stored as neutral arrays too, so a saved model predicts without it."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.ensemble import GradientBoostingClassifier

from .. import defaults
from ..errors import InputError
from ..runtime.monitor import checkpoint
from . import trees
from .base import Arrays, balanced, subsample_per_class
from .encoding import fit_level_scores, tree_inputs
from .forest import TreeLearner

_MAX_PER_CLASS = 2_000
_SPLIT_KEYS = {"left": "left_child", "right": "right_child", "feature": "split_feature", "threshold": "threshold"}


class _Boosting(TreeLearner):
    """Trees whose leaves sum to the log odds of presence."""

    link_name = "log odds"
    skips_duplicates = True

    def link(self, values: np.ndarray) -> np.ndarray:
        return self._trees.total(tree_inputs(self.predictors_, values, self.arrays_))

    def _predict(self, values: np.ndarray) -> np.ndarray:
        return expit(self.link(values))


class Boosted(_Boosting):
    """scikit-learn's gradient boosting, on at most 2,000 rows of each class, with the classes weighted equally.

    Parameters
    ----------
    rounds : int, default=100
        The number of trees.
    rate : float, default=0.05
        The learning rate.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Boosted().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "boosted"

    def __init__(self, rounds: int = 100, rate: float = 0.05, seed: int = 0) -> None:
        self.rounds = rounds
        self.rate = rate
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        rows = subsample_per_class(present, _MAX_PER_CLASS, self.seed)
        model = GradientBoostingClassifier(
            init="zero",
            n_estimators=self.rounds,
            learning_rate=self.rate,
            subsample=0.5 if len(rows) > 100 else 1,
            max_depth=4,
            max_features="sqrt",
            min_samples_leaf=min(len(rows) // 10 + 1, 20),
            min_weight_fraction_leaf=0.02,
            random_state=self.seed,
        )
        inputs = tree_inputs(self.predictors_, values[:, rows], arrays)
        model.fit(inputs, present[rows], balanced(present[rows], weight[rows]), monitor=lambda *_: checkpoint())
        return {**arrays, **trees.join(trees.from_sklearn(tree.tree_, self.rate) for tree in model.estimators_[:, 0])}


class LightGbm(_Boosting):
    """LightGBM's boosted trees, on equally weighted classes. Fitting needs the package lightgbm.

    The trees are small and learn slowly, since presences are usually few.

    Parameters
    ----------
    rounds : int, default=150
        The number of trees.
    rate : float, default=0.04
        The learning rate.
    leaves : int, default=8
        The most leaves of a tree.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = LightGbm().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "lightgbm"

    def __init__(self, rounds: int = 150, rate: float = 0.04, leaves: int = 8, seed: int = 0) -> None:
        self.rounds = rounds
        self.rate = rate
        self.leaves = leaves
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_level_scores(self.predictors_, values, present, weight)
        settings = {
            "learning_rate": self.rate,
            "num_leaves": self.leaves,
            "min_data_in_leaf": int(np.clip(len(present) // 10, 1, 20)),
            "lambda_l2": 1.0,
            "feature_fraction": 0.7,
            "bagging_fraction": 0.7,
            "bagging_freq": 1,
        }
        inputs = tree_inputs(self.predictors_, values, arrays)
        return {**arrays, **boost(inputs, present, balanced(present, weight), self.rounds, self.seed, settings)}

    def _prepare(self, arrays: Arrays) -> None:
        """Check the layout too: LightGBM follows indices unchecked, and wants a tree's splits before its leaves."""
        super()._prepare(arrays)
        sizes = arrays["tree_size"]
        is_split = np.concatenate([np.arange(size) < size // 2 for size in sizes])
        if arrays["rows"].shape != is_split.shape or (sizes % 2 == 0).any() or (is_split != (arrays["left"] > 0)).any():
            raise ValueError("its trees are not laid out as LightGBM's")
        if arrays["rows"].dtype.kind != "i" or arrays["rows"].min() < 1:
            raise ValueError("a node of a tree has no rows")

    def contributions(self, values: np.ndarray) -> np.ndarray:
        """Return LightGBM's own SHAP values in log odds: a row for each predictor, and then the baseline."""
        booster = import_lightgbm().Booster(model_str=_model_text(self.arrays_, len(values)))
        inputs = tree_inputs(self.predictors_, values, self.arrays_)
        return booster.predict(inputs, pred_contrib=True, num_threads=1, verbosity=-1).T


def import_lightgbm() -> Any:
    """Return the module lightgbm, or raise an `InputError` that says how to install it."""
    try:
        import lightgbm
    except (ImportError, OSError) as error:
        raise InputError(
            f"The Python package “lightgbm” cannot be loaded ({error}). {defaults.HOW_TO_INSTALL} "
            "On macOS it also needs libomp. Or choose another learner."
        ) from error
    return lightgbm


def boost(
    inputs: np.ndarray, present: np.ndarray, weight: np.ndarray, rounds: int, seed: int, settings: dict[str, Any]
) -> Arrays:
    """Fit LightGBM, and return trees whose leaves sum to the log odds of presence."""
    lightgbm = import_lightgbm()
    fixed = {"objective": "binary", "seed": seed, "num_threads": 1, "verbosity": -1, "force_col_wise": True}
    settings = {**fixed, "use_missing": False, **settings}
    booster = lightgbm.Booster(settings, lightgbm.Dataset(inputs, present.astype(int), weight=weight, params=settings))
    for _ in range(rounds):
        checkpoint()
        booster.update()
    return _parse(booster.model_to_string())


def _parse(text: str) -> Arrays:
    """Return the trees in LightGBM's model text as arrays.

    LightGBM numbers a tree's splits in the order it made them, and writes leaf n as −n − 1. Leaves go last.
    """

    def read(key: str) -> np.ndarray:
        return np.array(" ".join(part.partition("\n")[0] for part in text.split(f"\n{key}=")[1:]).split(), float)

    splits = read("num_leaves").astype(int) - 1
    is_split = np.repeat(np.tile([True, False], len(splits)), np.column_stack([splits, splits + 1]).ravel())
    nodes = {key: np.full(len(is_split), -1.0) for key in ("left", "right", "feature", "threshold", "value")}
    for key, name in _SPLIT_KEYS.items():
        part = read(name)
        nodes[key][is_split] = (
            np.where(part < 0, np.repeat(splits, splits) - part - 1, part) if "child" in name else part
        )
    nodes["value"][~is_split] = read("leaf_value")
    rows = np.ones(len(is_split), np.int64)
    rows[is_split] = read("internal_count")
    # A tree without a split has no counts in some versions.
    counted = ~is_split & (np.repeat(splits, 2 * splits + 1) > 0)
    lists = (part.partition("\n")[0].split() for part in text.split("\nleaf_count=")[1:])
    rows[counted] = [int(number) for numbers in lists if len(numbers) > 1 for number in numbers]
    return {**trees.join([nodes]), "tree_size": 2 * splits + 1, "rows": rows}


def _model_text(arrays: Arrays, features: int) -> str:
    """Return trees as LightGBM's model text, the inverse of `_parse`."""
    names = " ".join(f"x{number}" for number in range(features))
    header = {"version": "v4", "num_class": 1, "num_tree_per_iteration": 1, "label_index": 0}
    header.update(max_feature_idx=features - 1, feature_names=names, feature_infos=" ".join(["none"] * features))
    blocks = ["tree\n" + "".join(f"{key}={value}\n" for key, value in header.items())]
    for number, (end, size) in enumerate(zip(np.cumsum(arrays["tree_size"]), arrays["tree_size"])):
        splits, leaves = slice(end - size, end - size // 2 - 1), slice(end - size // 2 - 1, end)
        lines = {"num_leaves": [size // 2 + 1], "num_cat": [0], "decision_type": [2] * (size // 2)}
        for key, name in _SPLIT_KEYS.items():
            part = arrays[key][splits]
            lines[name] = (np.where(part < size // 2, part, size // 2 - part - 1) if "child" in name else part).tolist()
        for name, key in (("leaf_value", "value"), ("leaf_count", "rows"), ("internal_count", "rows")):
            lines[name] = arrays[key][leaves if "leaf" in name else splits].tolist()
        blocks.append(f"Tree={number}\n" + "".join(f"{key}={' '.join(map(str, row))}\n" for key, row in lines.items()))
    return "\n".join([*blocks, "end of trees\n"])
