"""A model of presence from position alone: a smooth surface, as smooth as the records allow."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import expit

from ..learners.base import subsample_per_class
from ..measures.metrics import auc
from ..runtime.monitor import checkpoint
from ..runtime.tasks import run_tasks
from ..samples.folds import splits
from ..samples.samples import Samples

_MAX_PRESENCES, _MAX_ZEROS = 1_000, 3_000
# More knots cost time, and found no more of the drivers of virtual species.
_KNOTS = 50
# A normal prior with a deviation of 2 on the log odds, which is the usual weakly informative one.
TERM_PENALTY = 1 / 2**2
_INTERCEPT_PENALTY = 1 / 10**2
# From a surface that is nearly flat to one that is nearly free.
_VARIANCES = 4.0 ** np.arange(-2, 6)


@dataclass(frozen=True)
class LogisticFit:
    """A penalised logistic regression. `information` is the Hessian of its loss, and `evidence` its marginal
    log likelihood in Laplace's approximation."""

    inputs: np.ndarray
    coefficients: np.ndarray
    fitted: np.ndarray
    information: np.ndarray
    evidence: float


def surface_basis(xy: np.ndarray, present: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return rows × functions whose sum, with standard normal weights, is a Gaussian process over the positions.

    Its kernel is Matérn's of order 3/2, with the points' spread as its range. The knots are k-means centres of as
    many presences as zeros, so the surface has detail where the records are.
    """
    points = np.vstack([xy[rng.choice(np.flatnonzero(present == side), 8 * _KNOTS)] for side in (False, True)])
    knots = _cluster_centres(points, rng)
    reach = np.sqrt(xy.var(axis=0).sum() / 3) or 1

    def kernel(first: np.ndarray) -> np.ndarray:
        distance = cdist(first, knots) / reach
        return (1 + distance) * np.exp(-distance)

    variances, vectors = np.linalg.eigh(kernel(knots))
    kept = variances > 1e-9 * variances[-1]
    return kernel(xy) @ (vectors[:, kept] / np.sqrt(variances[kept]))


def fit_surface(basis: np.ndarray, y: np.ndarray, weight: np.ndarray, terms: np.ndarray | None = None) -> LogisticFit:
    """Fit an intercept, any `terms` and the surface, whose variance is the one with the highest marginal likelihood."""
    terms = np.empty((len(y), 0)) if terms is None else terms
    inputs = np.column_stack([np.ones(len(y)), terms, basis])
    fixed = np.append(_INTERCEPT_PENALTY, np.full(terms.shape[1], TERM_PENALTY))
    fits: list[LogisticFit] = []
    for variance in _VARIANCES:
        start = fits[-1].coefficients if fits else None
        fits.append(fit_logistic(inputs, y, weight, np.append(fixed, np.full(basis.shape[1], 1 / variance)), start))
        if len(fits) > 1 and fits[-1].evidence < fits[-2].evidence:
            break
    return max(fits, key=lambda fit: fit.evidence)


def fit_logistic(
    inputs: np.ndarray, y: np.ndarray, weight: np.ndarray, penalty: np.ndarray, start: np.ndarray | None = None
) -> LogisticFit:
    """Fit by Newton's method, with a ridge `penalty` for each column of the inputs."""
    beta = np.zeros(inputs.shape[1]) if start is None else start

    def likelihood(beta: np.ndarray) -> float:
        odds = inputs @ beta
        return float(weight @ (y * odds - np.logaddexp(0, odds)) - penalty @ beta**2 / 2)

    best = likelihood(beta)
    for _ in range(50):
        checkpoint()
        fitted = expit(inputs @ beta)
        scaled = inputs * np.sqrt(weight * fitted * (1 - fitted))[:, None]
        information, slope = scaled.T @ scaled + np.diag(penalty), (weight * (y - fitted)) @ inputs - penalty * beta
        step = np.linalg.solve(information, slope)
        if slope @ step < 1e-2:
            break
        while (trial := likelihood(beta + step)) < best and slope @ step > 1e-6:
            step /= 2
        beta, best = beta + step, trial
    evidence = best + (np.log(penalty).sum() - np.linalg.slogdet(information)[1]) / 2
    return LogisticFit(inputs, beta, fitted, information, float(evidence))


def _cluster_centres(points: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return k-means centres. Unlike the libraries' routines, it is silent when points repeat."""
    centres, nearest = [points[0]], np.full(len(points), np.inf)
    while len(centres) < _KNOTS and (nearest := np.minimum(nearest, ((points - centres[-1]) ** 2).sum(axis=1))).any():
        centres.append(points[rng.choice(len(points), p=nearest / nearest.sum())])
    found = np.array(centres)
    for _ in range(10):
        group = np.unique(cdist(points, found).argmin(axis=1), return_inverse=True)[1]
        found = np.column_stack([np.bincount(group, axis) / np.bincount(group) for axis in points.T])
    return found


def subsample_rows(samples: Samples, seed: int) -> Samples:
    """Return at most 1,000 presences and 3,000 zeros. More add little, since neighbours are not independent."""
    rows = subsample_per_class(samples.y, _MAX_ZEROS, seed)
    return samples.take(rows[: int((samples.y[rows] == 0).sum()) + _MAX_PRESENCES])


def position_auc(samples: Samples, seed: int) -> float | None:
    """Return the mean AUC that position alone gets in the samples' folds, or None if they have no positions."""
    if samples.xy_km is None:
        return None
    samples = subsample_rows(samples, seed)
    y, basis = samples.y, surface_basis(np.asarray(samples.xy_km), samples.y == 1, np.random.default_rng(seed))

    def held_out(split: tuple[np.ndarray, np.ndarray]) -> float:
        train, test = split
        return auc(y[test], basis[test] @ fit_surface(basis[train], y[train], np.ones(len(train))).coefficients[1:])

    folds = [split for split in splits(np.asarray(samples.fold)) if all(np.ptp(y[rows]) for rows in split if len(rows))]
    return float(np.mean(list(run_tasks(held_out, folds)))) if folds else None
