"""LightGBM's trees for each common species against all others. Rare species keep their frequency."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import expit

from ..learners import trees
from ..learners.base import Arrays
from ..learners.boosting import boost, import_lightgbm
from ..runtime.tasks import run_tasks
from .encoding import TrainingData

_LEAST_RECORDS = 10
_MOST_SPECIES = 300


def fit(training: TrainingData, seed: int, rounds: int, depth: int) -> Arrays:
    import_lightgbm()
    community = training.community
    common = min(int((community.by_species >= _LEAST_RECORDS).sum()), _MOST_SPECIES)
    counts = community.counts[:, :common].tocsc()
    settings = {
        "learning_rate": 0.1,
        "max_depth": depth,
        "num_leaves": min(2**depth, 255),
        "min_data_in_leaf": int(np.clip(len(community.sites) // 20, 1, 20)),
        "lambda_l2": 5.0,
        "feature_fraction": 0.5,
        "max_bin": 63,
        "extra_trees": True,
    }

    def grow(species: int) -> Arrays:
        own = counts[:, species].toarray().ravel()
        weight = np.append(own, community.by_site - own)
        rows = np.flatnonzero(weight)
        return boost(training.inputs[rows % len(own)], rows < len(own), weight[rows], rounds, seed, settings)

    grown = list(run_tasks(grow, range(common)))
    sizes = [part["tree_size"] for part in grown]
    owners = {"species": np.repeat(np.arange(common), [len(part) for part in sizes])}
    return {**trees.join(grown), "tree_size": np.concatenate(sizes), **owners} if grown else owners


def predictor(training: TrainingData, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    owners, frequency = arrays["species"], training.community.frequency
    compiled = trees.CompiledTrees(arrays, training.inputs.shape[1]) if len(owners) else None

    def predict(inputs: np.ndarray) -> np.ndarray:
        shares = np.tile(frequency, (len(inputs), 1))
        if compiled is not None:
            odds = np.zeros_like(shares[:, : owners.max() + 1].T, order="C")
            for species, values in zip(owners, compiled.each(inputs)):
                odds[species] += values
            shares[:, : len(odds)] = expit(odds.T)
        return shares

    return predict
