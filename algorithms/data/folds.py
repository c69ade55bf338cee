"""Cross-validation folds: spatial blocks sized from the data, or random rows."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial import cKDTree
from scipy.spatial.distance import pdist
from scipy.stats import rankdata

from .. import defaults
from ..errors import InputError
from ..monitor import note, quietly, warn
from ..text import count
from .grid import cell_keys
from .samples import Samples, is_categorical

# Predictors count as independent where their correlation has fallen to this.
_INDEPENDENT = 0.1


@dataclass(frozen=True)
class FoldSettings:
    """`block_km` of 0 sizes the blocks from the data."""

    method: str = "blocks"
    folds: int = defaults.FOLDS
    block_km: float = 0


def assign_folds(samples: Samples, settings: FoldSettings, seed: int) -> Samples:
    """Number the folds from 1. Each holds both classes, even if that takes fewer folds."""
    if samples.presences in (0, len(samples)):
        samples.require_enough()
    rng = np.random.default_rng(seed)
    if settings.method == "random":
        km, method = 0.0, "random"
    elif samples.plane is None:
        raise InputError(
            "The samples have no positions, so spatial blocks cannot be made. Use a point layer or a table "
            "with X and Y columns, add a “fold” field, or choose random folds."
        )
    else:
        samples = replace(samples, reach_km=None if settings.block_km else autocorrelation_range(samples))
        km = settings.block_km or block_size(samples, settings.folds)
        method = f"blocks of {km:,g} km"
    for folds in range(min(settings.folds, samples.presences), 1, -1):
        fold = _best_layout(samples, km, folds, rng) if km else _deal(np.arange(len(samples)), samples.y, folds, rng)
        if _holds_both(fold, samples.y, folds):
            if folds < settings.folds:
                warn(f"There are {folds} folds, not {settings.folds}: with more, one would lack a class.")
            note(f"Made {folds} folds ({method}).")
            return replace(samples, fold=fold + 1, fold_method=method)
    remedy = "Add records." if method == "random" else "Use smaller blocks, or add records from more places."
    raise InputError(f"{samples.describe()} cannot make two folds ({method}) that both hold each class. {remedy}")


def with_folds(samples: Samples, settings: FoldSettings, seed: int) -> Samples:
    """Keep the table's own folds if it has any, and otherwise assign some."""
    if samples.fold is None:
        if samples.plane is None:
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
    """Folds for a selector: the samples' own, or new ones if they are a single fold. Too few rows make one."""
    if samples.fold is not None and len(np.unique(samples.fold)) > 1:
        return samples.fold
    if min(samples.presences, len(samples) - samples.presences) < 2:
        return np.zeros(len(samples), int)
    with quietly():
        try:
            fold = assign_folds(samples, FoldSettings("blocks"), seed).fold
        except InputError:
            fold = assign_folds(samples, FoldSettings("random"), seed).fold
    return np.asarray(fold)


def quick_folds(samples: Samples, seed: int) -> np.ndarray:
    """Like `inner_folds`, but from the widest blocks and without a search for their best layout."""
    if samples.fold is None and samples.plane is not None:
        blocks = square_blocks(samples.plane, block_size(samples.keep([])))
        samples = replace(samples, fold=_deal(blocks, samples.y, defaults.FOLDS, np.random.default_rng(seed)))
    if samples.fold is not None:
        labels, fold = np.unique(samples.fold, return_inverse=True)
        if len(labels) > 1 and _holds_both(fold, samples.y, len(labels)):
            return samples.fold
    return inner_folds(replace(samples, fold=None), seed)


def splits(fold: np.ndarray) -> list[tuple[np.ndarray, np.ndarray]]:
    """Training and test rows of each fold."""
    return [(np.flatnonzero(fold != label), np.flatnonzero(fold == label)) for label in np.unique(fold)]


def square_blocks(plane: np.ndarray, km: float, shift: np.ndarray | float = 0) -> np.ndarray:
    """Each row's block, numbered from 0. `shift` moves the lattice by that share of a block."""
    column, row = np.floor((plane - plane.min(axis=0)) / km + shift).astype(np.int64).T
    return np.unique(cell_keys(column, row), return_inverse=True)[1]


def block_size(samples: Samples, folds: int = defaults.FOLDS) -> float:
    """Twice the reach of the predictors' autocorrelation, or the most that the records' spread allows.

    Most of a block is then out of reach of its neighbours. The spread allows a size if presences fall
    in three blocks for each fold, and no block holds much more than one fold's share of them. Many folds
    ask less of each, so that they do not force small blocks.
    """
    plane = samples.plane
    if plane is None:
        raise ValueError("blocks need positions")
    present = samples.y == 1
    span = max(float(np.ptp(plane, axis=0).max()), 1e-6)
    # Records cluster, whatever the predictors do, so blocks start at a twentieth of the area's width.
    reach = autocorrelation_range(samples) if samples.reach_km is None else samples.reach_km
    km = min(max(2 * reach, span / 20), span / 2)
    _, at_one_place = np.unique(plane[present], axis=0, return_counts=True)
    wanted = min(
        max(3 * min(folds, defaults.FOLDS), int(1.5 * folds)),
        max(len(at_one_place) // 2, min(folds, len(at_one_place))),
    )
    most = max(1.5 * samples.presences / min(folds, 2 * defaults.FOLDS), int(at_one_place.max()), 2)
    allowed = km
    for _ in range(80):
        size = float(f"{km:.2g}")
        blocks = square_blocks(plane, size)
        held = np.bincount(blocks[present], minlength=blocks.max() + 1)
        if (held > 0).sum() >= wanted and held.max() <= most:
            return size
        # Shrinking further would cut a tight cluster into neighbours, which is what blocks are to prevent.
        if (held > 0).sum() < wanted:
            allowed = km * 0.9
        elif km < allowed / 2:
            break
        km *= 0.9
    return float(f"{km:.2g}")


def autocorrelation_range(samples: Samples) -> float:
    """The distance in km at which the smoothest predictor stops resembling itself, if that is short."""
    if samples.plane is None or not samples.names:
        return np.inf
    rows = np.random.default_rng(0).permutation(len(samples))[:1500]
    distance = pdist(samples.plane[rows])
    edges = distance.max() * np.geomspace(1 / 200, 1 / 2, 25)
    ring = np.searchsorted(edges, distance)
    pairs = np.bincount(ring, minlength=len(edges) + 1)[:-1]
    reach = 0.0
    for _, column in samples.X.iloc[rows].items():
        if is_categorical(column):
            unlike = pdist(column.cat.codes.to_numpy(float)[:, None], "hamming")
        else:
            unlike = pdist(rankdata(column)[:, None], "sqeuclidean")
        if unlike.any():
            variogram = np.bincount(ring, unlike, len(edges) + 1)[:-1] / np.maximum(pairs, 1) / unlike.mean()
            independent = (pairs >= 30) & (variogram >= 1 - _INDEPENDENT)
            reach = max(reach, edges[independent][0] if independent.any() else np.inf)
        # No block is wider than half the area, so a longer reach would change nothing.
        if 4 * reach >= np.ptp(samples.plane, axis=0).max():
            break
    return reach


def _holds_both(fold: np.ndarray, y: np.ndarray, folds: int) -> bool:
    return all(np.bincount(fold[y == label], minlength=folds).all() for label in (0, 1))


def _best_layout(samples: Samples, km: float, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Of many placings of the lattice and dealings of its blocks, the one that parts the fewest close presences.

    A cluster of records that straddles two folds lets a model predict one half from the other.
    """
    plane, present = np.asarray(samples.plane), np.flatnonzero(samples.y == 1)
    some = rng.permutation(present)[:1000]
    first, second = cKDTree(plane[some]).query_pairs(km / 2, output_type="ndarray").T.copy()
    closeness = np.exp(-((np.linalg.norm(plane[some[first]] - plane[some[second]], axis=1) / (km / 4)) ** 2))

    def cost(fold: np.ndarray) -> tuple[bool, float, float]:
        # Any layout whose smallest fold has two thirds of its share of presences is even enough.
        unevenness = max(2 / 3 - np.bincount(fold[present], minlength=folds).min() * folds / len(present), 0)
        own = fold[some].astype(np.int8)
        parted = closeness[own.take(first) != own.take(second)].sum()
        return not _holds_both(fold, samples.y, folds), unevenness, parted

    effort = square_blocks(plane, km).max() + len(plane) / 100
    shifts = rng.random((int(np.clip(8000 / (effort + 1), 1, 40)), 2))
    lattices = (square_blocks(plane, km, shift) for shift in shifts)
    return min((_deal(blocks, samples.y, folds, rng) for blocks in lattices for _ in range(4)), key=cost)


def _deal(units: np.ndarray, y: np.ndarray, folds: int, rng: np.random.Generator) -> np.ndarray:
    """Give each unit, largest first, to the fold with the fewest presences; then likewise the other units."""
    ones = np.bincount(units, y)
    zeros = np.bincount(units) - ones
    held = [[0.0, 0.0] for _ in range(folds)]
    fold_of = np.zeros(len(ones), int)
    # The jitter lets the seed vary the folds without unbalancing them.
    size = np.where(ones > 0, ones, zeros) * rng.uniform(0.5, 1, len(ones))
    for unit in np.lexsort((-size, ones == 0)).tolist():
        chosen = min(range(folds), key=(lambda f: held[f][0]) if ones[unit] else (lambda f: held[f][1]))
        held[chosen][0] += ones[unit]
        held[chosen][1] += zeros[unit]
        fold_of[unit] = chosen
    return fold_of[units]
