"""Where held-out records' species come in the lists, and the tuning that rests on it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
from sklearn.model_selection import GroupKFold

from ..errors import InputError
from ..runtime.monitor import checkpoint, note, warn
from ..runtime.tasks import run_tasks
from ..samples.blocks import square_blocks
from ..samples.folds import splits
from .community import Community
from .models import Settings, train
from .recommender import Recommender, order_keys

# In a tie the first wins.
_SMOOTHING = (1.0, 2.0, 0.5, 4.0, 0.25)
_TUNING_FOLDS = 3


@dataclass(frozen=True)
class Blocks:
    """The spatial block and the fold of each site."""

    km: float
    block: np.ndarray
    fold: np.ndarray


def spatial_blocks(community: Community, folds: int, km: float, seed: int) -> Blocks:
    """Assign the sites to square blocks, and the blocks to folds.

    A `km` of 0 gives a twentieth of the area's width, or as much less as it takes to fill the folds.
    """
    xy_km, shift = community.sites.position @ community.axes[:, :2], np.random.default_rng(seed).random(2)
    for size in [km] if km else [float(f"{community.width_km / across:.2g}") for across in (20, 40, 80)]:
        block = square_blocks(xy_km, size, shift)
        if block.max() + 1 >= folds:
            break
    folds = min(folds, int(block.max()) + 1)
    if folds < 2:
        raise InputError(
            f"All the records lie in one block of {size:,g} km, so none can be held out. "
            "Use smaller blocks, or add records from more places."
        )
    fold = np.zeros(len(block), int)
    for number, (_, rows) in enumerate(GroupKFold(folds).split(block, groups=block)):
        fold[rows] = number
    return Blocks(size, block, fold)


def ranks_in(recommender: Recommender, tested: Community, rows: np.ndarray) -> np.ndarray:
    """Return the rank of each stored entry of those rows of the counts; infinite for a species it never saw."""
    counts = tested.counts[rows]
    columns = pd.Index(recommender.community.species).get_indexer(tested.species)

    def rank(chunk: slice, probabilities: np.ndarray) -> np.ndarray:
        checkpoint()
        keys, part = order_keys(probabilities), counts[chunk]
        own = np.split(columns[part.indices], part.indptr[1:-1])
        lower = [np.searchsorted(ordered, row[at]) for ordered, row, at in zip(np.sort(keys, axis=1), keys, own)]
        return np.where(np.concatenate(own) < 0, np.inf, keys.shape[1] - np.concatenate(lower))

    return np.concatenate(list(recommender.in_chunks(tested.sites.take(rows), rank)))


def held_out_ranks(community: Community, fold: np.ndarray, fit: Callable[[Community], Recommender]) -> np.ndarray:
    """Return, for each stored entry of the counts, its rank by a recommender that was made without its fold."""
    pairs, ranks = splits(fold), np.empty(community.counts.nnz)
    entry_fold = np.repeat(fold, np.diff(community.counts.indptr))
    found = run_tasks(lambda pair: ranks_in(fit(community.take(pair[0])), community, pair[1]), pairs)
    for (_, rows), part in zip(pairs, found):
        ranks[entry_fold == fold[rows[0]]] = part
    return ranks


def tuned(community: Community, settings: Settings, top: int) -> Settings:
    """Return the settings that have the smoothing with the highest sum of Top-K and mean reciprocal rank on held-out
    blocks.
    """
    if settings.model == "frequency":
        return settings
    try:
        fold = spatial_blocks(community, _TUNING_FOLDS, 0, settings.seed).fold
    except InputError:
        warn("The records are from too few places to tune on, so the usual settings are used.")
        return settings

    def score(option: Settings) -> float:
        ranks = held_out_ranks(community, fold, lambda part: train(part, option))
        return float(np.average((ranks <= top) + 1 / ranks, weights=community.counts.data))

    options = [replace(settings, smoothing=smoothing) for smoothing in _SMOOTHING]
    best = options[int(np.argmax(list(run_tasks(score, options))))]
    note(f"Tuning chose {best.smoothing:g} times the usual smoothing.")
    return best
