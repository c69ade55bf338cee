"""Cross-validation folds: spatial blocks sized from the data, or random rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from .. import defaults
from ..errors import InputError
from ..runtime.monitor import note, quietly, warn
from ..text import count
from .blocks import autocorrelation_range, block_size, cluster_blocks
from .samples import Samples

# A model must be trained on at least a third of the presences, and a fold must hold a third of its fair share.
_MIN_SHARE = 1 / 3


@dataclass(frozen=True)
class FoldSettings:
    """How to make folds. A `block_km` of 0 sizes the blocks from the data."""

    method: str = "blocks"
    folds: int = defaults.FOLDS
    block_km: float = 0


def assign_folds(samples: Samples, settings: FoldSettings, seed: int) -> Samples:
    """Number the folds from 1. Each holds both classes, even if that takes fewer folds.

    Spatial folds follow from the positions alone, so that a verdict does not hang on the seed.
    """
    if samples.presences in (0, len(samples)):
        samples.require_enough()
    if settings.method == "random":
        units, method = np.random.default_rng(seed).permutation(len(samples)), "random"
    elif samples.xy_km is None:
        raise InputError(
            "The samples have no positions, so spatial blocks cannot be made. Use a point layer or a table "
            "with X and Y columns, add a “fold” field, or choose random folds."
        )
    else:
        samples = replace(
            samples, autocorrelation_range_km=None if settings.block_km else autocorrelation_range(samples)
        )
        units, km = _blocks(samples, settings)
        method = f"blocks of {km:,g} km"
    for folds in range(min(settings.folds, samples.presences), 1, -1):
        fold = _distribute(units, samples.y, folds)
        smallest = np.bincount(fold, samples.y, folds).min() * folds / samples.presences
        if _has_both_classes(fold, samples.y, folds) and (
            smallest >= _MIN_SHARE or folds == 2 or folds > defaults.FOLDS
        ):
            if folds < settings.folds:
                warn(f"There are {folds} folds, not {settings.folds}: with more, one would have too few records.")
            note(f"Made {folds} folds ({method}).")
            return replace(samples, fold=fold + 1, fold_method=method)
    remedy = "Add records." if method == "random" else "Use smaller blocks, or add records from more places."
    raise InputError(f"{samples.describe()} cannot make two folds ({method}) that both hold each class. {remedy}")


def _blocks(samples: Samples, settings: FoldSettings) -> tuple[np.ndarray, float]:
    """Return each row's block, and their size. Clusters are cut only if the folds could not be made otherwise."""
    xy_km, present = np.asarray(samples.xy_km), samples.y == 1
    km = settings.block_km or block_size(samples)
    at_one_place = np.unique(xy_km[present], axis=0, return_counts=True)[1]
    wanted = min(settings.folds if settings.folds > defaults.FOLDS else 2, len(at_one_place))
    most = max((1 - _MIN_SHARE) * samples.presences, int(at_one_place.max()))
    for _ in range(60):
        blocks = cluster_blocks(xy_km, present, km)
        held = np.bincount(blocks[present])
        if settings.block_km or (len(held) >= wanted and held.max() <= most):
            break
        km = float(f"{0.8 * km:.2g}")
    return blocks, km


def with_folds(samples: Samples, settings: FoldSettings, seed: int) -> Samples:
    """Keep the table's own folds if it has any, and otherwise assign some."""
    if samples.fold is None:
        if samples.xy_km is None:
            settings = replace(settings, method="random")
        samples = assign_folds(samples, settings, seed)
    else:
        note("Using the folds in the field “fold”.")
        samples = _merge_one_class_folds(samples, samples.fold)
    if samples.fold_method == "random":
        warn(
            "The folds are random, so neighbouring points fall on both sides and the scores are likely too "
            "high. Spatial blocks, which need positions, give the score to report."
        )
    return samples


def _merge_one_class_folds(samples: Samples, fold: np.ndarray) -> Samples:
    whole = np.intersect1d(fold[samples.y == 1], fold[samples.y == 0])
    if len(whole) < 2:
        raise InputError(
            "Fewer than two of the folds in the field “fold” hold both classes. Run “Assign folds” on the table."
        )
    partial = np.setdiff1d(fold, whole)
    if len(partial):
        warn(f"{count(len(partial), 'fold')} lacked a class and joined others, which leaves {len(whole)}.")
        fold = np.where(np.isin(fold, partial), whole[np.searchsorted(partial, fold) % len(whole)], fold)
    return replace(samples, fold=fold)


def inner_folds(samples: Samples, seed: int) -> np.ndarray:
    """Return the samples' own folds if each has both classes, and otherwise new ones. Too few rows make one."""
    if samples.fold is not None:
        labels, own = np.unique(samples.fold, return_inverse=True)
        if len(labels) > 1 and _has_both_classes(own, samples.y, len(labels)):
            return samples.fold
    if min(samples.presences, len(samples) - samples.presences) < 2:
        return np.zeros(len(samples), int)
    with quietly():
        try:
            fold = assign_folds(samples, FoldSettings("blocks"), seed).fold
        except InputError:
            fold = assign_folds(samples, FoldSettings("random"), seed).fold
    return np.asarray(fold)


def splits(fold: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Return the training and test rows of each fold."""
    return [(np.flatnonzero(fold != label), np.flatnonzero(fold == label)) for label in np.unique(fold)]


def _has_both_classes(fold: np.ndarray, y: np.ndarray, folds: int) -> bool:
    return all(np.bincount(fold[y == label], minlength=folds).all() for label in (0, 1))


def _distribute(units: np.ndarray, y: np.ndarray, folds: int) -> np.ndarray:
    """Give each unit, largest first, to the fold with the fewest presences; then the others, by the fewest zeros."""
    ones = np.bincount(units, y)
    zeros = np.bincount(units) - ones
    held = [[0.0, 0.0] for _ in range(folds)]
    fold_of = np.zeros(len(ones), int)
    for unit in np.lexsort((-np.where(ones > 0, ones, zeros), ones == 0)).tolist():
        chosen = min(range(folds), key=(lambda f: held[f][0]) if ones[unit] else (lambda f: held[f][1]))
        held[chosen][0] += ones[unit]
        held[chosen][1] += zeros[unit]
        fold_of[unit] = chosen
    return fold_of[units]
