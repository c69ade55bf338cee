"""Relief filters: a good predictor differs between near rows of unlike class, and not between those of like class."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree

from .. import defaults
from ..errors import InputError
from ..learners.predictors import encoded
from ..runtime.monitor import checkpoint, note
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples
from .neighbours import neighbour_search

NEIGHBOURS = 10
# Beyond this, more rows still serve as neighbours but are not themselves scored.
MAX_QUERIES = 50_000


def relieff(samples: Samples, seed: int = 0) -> np.ndarray:
    """Return ReliefF scores with 10 hits and 10 misses, by skrebate's rules for distance and for mixed data."""
    predictors, values = encoded(samples.X)
    categorical = np.array([bool(predictor.levels) for predictor in predictors])
    spans = np.array([1 if p.levels else p.high - p.low or 1 for p in predictors])
    unit = np.ascontiguousarray((values.T - [p.low for p in predictors]) / spans)
    # A difference beyond this counts in full. Any two level codes are that far apart.
    limit = np.where(categorical, 0.5, unit.std(axis=0) if categorical.any() else np.inf)
    indicators = [values[at][:, None] == np.arange(len(p.levels)) for at, p in enumerate(predictors) if p.levels]
    places = np.hstack([unit[:, ~categorical], *(one * len(predictors) / (2 * len(indicators)) for one in indicators)])

    classes = [np.flatnonzero(samples.y == label) for label in (0, 1)]
    sizes = [min(NEIGHBOURS + 1, len(rows)) for rows in classes]
    searches = {
        (label, same): neighbour_search(places[rows], size if same else min(size, NEIGHBOURS))
        for label, (rows, size) in enumerate(zip(classes, sizes))
        for same in (True, False)
    }

    def score(task: tuple[int, np.ndarray]) -> np.ndarray:
        own, rows = task
        total = np.zeros(len(predictors))
        for label in (0, 1):
            near = classes[label][searches[label, label == own](places[rows])]
            gaps = np.abs(unit[near] - unit[rows, None])
            if categorical.any():
                gaps = np.where(gaps > limit, 1, gaps)
            # Among its hits a row finds itself, which adds nothing to the sum and is not counted.
            total += gaps.sum(axis=(0, 1)) / (-max(near.shape[1] - 1, 1) if label == own else near.shape[1])
        return total

    chosen = np.random.default_rng(seed).permutation(len(samples)) < MAX_QUERIES
    # Queries in a tree's order visit the same leaves one after another, which the processor's cache likes.
    ordered = [rows[cKDTree(places[rows]).indices] for rows in (rows[chosen[rows]] for rows in classes)]
    tasks = [(own, rows[at : at + 512]) for own, rows in enumerate(ordered) for at in range(0, len(rows), 512)]
    return np.sum(list(run_tasks(score, tasks)), axis=0) / chosen.sum()


def multisurf(samples: Samples, size: int, seed: int = 0) -> np.ndarray:
    """Return skrebate's MultiSURF scores on at most `size` rows, half of each class if possible."""
    try:
        from skrebate import MultiSURF
    except ImportError as error:
        raise InputError(f"MultiSURF needs the Python package “skrebate”. {defaults.HOW_TO_INSTALL}") from error
    rng = np.random.default_rng(seed)
    rare, common = sorted((rng.permutation(np.flatnonzero(samples.y == label)) for label in (0, 1)), key=len)
    rare = rare[: size // 2]
    rows = np.sort(np.concatenate([rare, common[: size - len(rare)]]))
    note(f"MultiSURF uses {len(rows):,} of the {len(samples):,} rows.")
    predictors, values = encoded(samples.X.iloc[rows])
    # skrebate divides by each range, so a column that is constant here must count as a category.
    discrete = [at for at, predictor in enumerate(predictors) if predictor.high == predictor.low]

    class Interruptible(MultiSURF):
        """MultiSURF that can be cancelled. If a release drops the private hook, it is only slower to stop."""

        def _find_neighbors(self, *arguments: object, **keywords: object) -> object:
            checkpoint()
            return super()._find_neighbors(*arguments, **keywords)

    return Interruptible(categorical_features=discrete).fit(values.T.copy(), samples.y[rows]).feature_importances_
