"""Survey sites, chosen one at a time among candidate cells. Positions are geocentric, in km."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial import cKDTree

from ..evaluation.applicability import Applicability
from ..geodesy import arc, chord
from ..learners.model import Model
from ..learners.predictors import Predictor
from ..learners.training_rows import TrainingRows
from ..runtime.monitor import advance, checkpoint

# Fold models disagree most where the records are, so their full deviation would keep the sites there. Its power, and
# the weights of the predictors, were chosen on virtual species that the benchmark `survey_sites` does not use.
_DOUBT_POWER = 0.3
_MOST_KNOWN, _MOST_LEVELS = 5_000, 20


class Choice(NamedTuple):
    """The chosen candidates in order, with the score that each had when it was chosen."""

    cells: np.ndarray
    scores: np.ndarray


def default_spacing(places: np.ndarray, sites: int) -> float:
    """Return a quarter of the km between so many sites, if they were spread evenly over the candidates' land."""
    if len(places) < 9:
        return 0.0
    # Among random points, the circle out to the eighth neighbour usually has the area of 7.67 points.
    reach = np.median(cKDTree(places).query(places[:: len(places) // 2000 + 1], 9)[0][:, 8])
    return float(f"{np.sqrt(len(places) * np.pi * reach**2 / 7.67 / sites) / 4:.2g}")


def km_to_nearest(places: np.ndarray, others: np.ndarray) -> np.ndarray:
    return arc(cKDTree(others).query(places)[0])


def best_spaced(scores: np.ndarray, places: np.ndarray, free: np.ndarray, sites: int, km: float) -> Choice:
    """Return the `free` candidates of the highest score, each at least `km` from those before it."""
    return _choose(scores, places, free, sites, km, np.empty((len(scores), 0)), None)


def most_informative(
    doubt: np.ndarray, space: np.ndarray, known: np.ndarray, places: np.ndarray, free: np.ndarray, sites: int, km: float
) -> Choice:
    """Return spaced candidates where the model is in `doubt`, and which are far in `space` from all that is `known`.

    Each chosen site counts as known from then on, so the sites differ from each other too.
    """
    weight = doubt**_DOUBT_POWER if doubt.any() else np.ones(len(doubt))
    return _choose(weight, places, free, sites, km, space, distance_to_nearest(space, known))


def _choose(
    weight: np.ndarray,
    places: np.ndarray,
    free: np.ndarray,
    sites: int,
    km: float,
    space: np.ndarray,
    gap: np.ndarray | None,
) -> Choice:
    free, cells, scores = free.copy(), [], []
    for done in range(sites):
        if not free.any():
            break
        advance(done / sites)
        score = np.where(free, weight if gap is None else weight * gap, -np.inf)
        cells.append(best := int(score.argmax()))
        scores.append(score[best])
        free &= np.linalg.norm(places - places[best], axis=1) >= max(chord(km), 1e-9)
        if gap is not None:
            gap = np.minimum(gap, np.linalg.norm(space - space[best], axis=1))
    return Choice(np.array(cells, int), np.array(scores))


def distance_to_nearest(space: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Return each row's distance to the nearest `known` row. In many dimensions, this is faster than a tree."""
    known, squares = known[:: len(known) // _MOST_KNOWN + 1], np.empty(len(space))
    lengths = (known**2).sum(axis=1)
    for start in range(0, len(space), 512):
        checkpoint()
        some = space[start : start + 512]
        squares[start : start + 512] = (lengths - 2 * some @ known.T).min(axis=1) + (some**2).sum(axis=1)
    return np.sqrt(squares.clip(0))


def environments(model: Model, values: np.ndarray, candidates: int) -> np.ndarray:
    """Return cells × axes for the core's values, of which the first are those of the `candidates`.

    A predictor counts by its rank among the candidates, weighted by the root of its importance.
    """
    predictors: Sequence[Predictor] = model.core.predictors_
    training = model.training
    if isinstance(training, TrainingRows):
        scales = Applicability.fit(model.core, training.samples(), pooled=False).scales
    else:
        scales = training.scales
    axes = []
    for predictor, row, scale in zip(predictors, values, scales):
        own = np.sort(row[:candidates])
        if predictor.levels:
            common = np.argsort(-np.bincount(own.astype(int)), kind="stable")[:_MOST_LEVELS]
            axes += [np.sqrt(scale) / 2 * (row == level) for level in common]
        else:
            ranks = (np.searchsorted(own, row) + np.searchsorted(own, row, "right")) / (2 * candidates)
            axes.append(np.sqrt(scale * own.std()) * ranks)
    return standardised(np.column_stack(axes), candidates)


def standardised(points: np.ndarray, candidates: int) -> np.ndarray:
    """Return the points, moved and scaled so that the first `candidates` have a total variance of 1 around 0."""
    own = points[:candidates]
    return (points - own.mean(axis=0)) / (np.sqrt(own.var(axis=0).sum()) or 1)
