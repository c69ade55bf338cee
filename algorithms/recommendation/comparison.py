"""Models and inputs compared on the same held-out blocks."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..errors import InputError
from ..learners.boosting import import_lightgbm
from ..runtime.monitor import note, stage, warn
from ..text import count
from . import MODELS
from .community import Community
from .models import Settings, train
from .recommender import Recommender
from .scoring import Blocks, held_out_ranks, spatial_blocks, tuned

# Species by their number of records.
RARITY = {"under 10": 0, "10 to 99": 10, "100 or more": 100}


@dataclass(frozen=True)
class Comparison:
    """The held-out scores of several recommenders.

    `table` is best first. Its index leads into `curves`, the share found by each rank, and `by_rarity`.
    """

    table: pd.DataFrame
    curves: np.ndarray
    by_rarity: np.ndarray
    rarity_shares: np.ndarray
    community: Community
    blocks: Blocks
    top: int


def variants(base: Settings, models: Sequence[str], inputs: Sequence[str], values: Sequence[str]) -> list[Settings]:
    """Return each combination that differs from the others. Frequency is always there, as the score to beat."""
    if "lightgbm" in models and len(models) > 1:
        try:
            import_lightgbm()
        except InputError as error:
            warn(f"The boosted trees are left out. {error}")
            models = [model for model in models if model != "lightgbm"]
    found = [
        replace(base, model=model, inputs=used, values=value)
        for model in models
        for used in inputs
        for value in (values[:1] if used == "location" else values)
        if model != "frequency"
    ]
    return [replace(base, model="frequency", values=values[0]), *found]


def compare(
    communities: Mapping[str, Community], options: Sequence[Settings], top: int, folds: int, km: float, tune: bool
) -> Comparison:
    """Score each option on the same held-out blocks.

    `communities` holds the same records for each choice of values. Tuning is repeated inside each fold.
    """
    community = communities[options[0].values]
    blocks = spatial_blocks(community, folds, km, options[0].seed)
    made = int(blocks.fold.max()) + 1
    note(f"Made {made} folds from {count(int(blocks.block.max()) + 1, 'block')} of {blocks.km:,g} km.")
    if made < folds:
        warn(f"There are {made} folds, not {folds}: the records lie in too few blocks.")
    if len(community.species) <= top:
        warn(f"A list of {top} holds all {len(community.species)} species, so go by the reciprocal rank.")

    def fit(option: Settings, part: Community) -> Recommender:
        return train(part, tuned(part, option, top) if tune else option)

    found = []
    for at, option in enumerate(options):
        with stage(at / len(options), (at + 1) / len(options), f"Scoring: {MODELS[option.model]}"):
            found.append(held_out_ranks(communities[option.values], blocks.fold, partial(fit, option)))
    ranks, counts = np.array(found), community.counts
    weight, block = counts.data.astype(float), np.repeat(blocks.block, np.diff(counts.indptr))
    table = pd.DataFrame([_described(option) for option in options], columns=["model", "inputs", "values"])
    scores = {"top_k": (ranks <= top).astype(float), "mrr": 1 / ranks}
    for name, each in scores.items():
        table[name], table[f"{name}_se"] = _mean_and_error(each, weight, block)
    order = np.argsort(-(table["top_k"] + table["mrr"]).to_numpy(), kind="stable")
    both = scores["top_k"] + scores["mrr"]
    gap, error = _mean_and_error(both[order[0]] - both, weight, block)
    table["as_good"] = gap <= 2 * error
    longest = min(max(100, top), len(community.species))
    curves = np.array([np.bincount(np.minimum(row, longest + 1).astype(int), weight, longest + 2) for row in ranks])
    rarity = np.searchsorted(list(RARITY.values()), community.by_species[counts.indices], "right") - 1
    held = np.bincount(rarity, weight, len(RARITY))
    hits = np.array([np.bincount(rarity, weight * row, len(RARITY)) for row in scores["top_k"]])
    shares = curves[:, 1:-1].cumsum(axis=1) / weight.sum()
    by_rarity = hits / np.where(held > 0, held, np.nan)
    return Comparison(table.iloc[order], shares, by_rarity, held / held.sum(), community, blocks, top)


def _described(option: Settings) -> tuple[str, str | None, str | None]:
    if option.model == "frequency":
        return option.model, None, None
    return option.model, option.inputs, None if option.inputs == "location" else option.values


def _mean_and_error(scores: np.ndarray, weight: np.ndarray, block: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the weighted mean of each row and its standard error.

    Records of one block are not independent, so the error counts blocks.
    """
    mean = scores @ weight / weight.sum()
    residuals = np.array([np.bincount(block, weight * row) for row in scores - mean[:, None]])
    blocks = residuals.shape[1]
    return mean, np.sqrt((residuals**2).sum(axis=1) * blocks / (blocks - 1)) / weight.sum()
