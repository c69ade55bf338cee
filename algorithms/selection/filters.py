"""Filters that score predictors by simple statistics, without a model."""

from __future__ import annotations

import numpy as np
from scipy.spatial import cKDTree
from scipy.special import digamma
from sklearn.metrics import mutual_info_score

from ..learners.predictors import encoded
from ..runtime.monitor import checkpoint
from ..samples.samples import Samples


def explained_share(samples: Samples) -> np.ndarray:
    """Return each predictor's r² with the response. Correlation, ANOVA F and the Fisher score rise with it.

    For a categorical predictor it is the share of the response's variance between classes, adjusted to
    one degree of freedom, so that having many classes earns nothing.
    """
    predictors, values = encoded(samples.X)
    y, n = samples.y - samples.y.mean(), len(samples)
    shares = np.zeros(len(predictors))
    for at, (predictor, row) in enumerate(zip(predictors, values)):
        if len(predictor.levels) > 1:
            share = (_class_means(row, y) ** 2).sum() / (y @ y)
            shares[at] = 1 - (1 - share) * (n - 2) / max(n - len(predictor.levels), 1)
        elif predictor.high > predictor.low:
            shares[at] = np.corrcoef(row, y)[0, 1] ** 2
    return shares.clip(0, 1 - 1e-15)


def correlation(samples: Samples) -> np.ndarray:
    """Return each predictor's |r| with the response."""
    return np.sqrt(explained_share(samples))


def fisher_score(samples: Samples) -> np.ndarray:
    """Return the variance between the two classes over that within them, each weighted by its size."""
    share = explained_share(samples)
    return share / (1 - share)


def anova_f(samples: Samples) -> np.ndarray:
    """Return each predictor's F statistic between the two classes."""
    return fisher_score(samples) * (len(samples) - 2)


def mutual_information(samples: Samples, seed: int = 0) -> np.ndarray:
    """Return scikit-learn's estimate: from three nearest neighbours, or from counts for a categorical predictor.

    Its own function resets the process's warning filters as it goes, so it cannot run in several threads.
    """
    predictors, values = encoded(samples.X)
    scores, measured = np.zeros(len(predictors)), [at for at, p in enumerate(predictors) if p.high > p.low]
    # A trace of noise parts equal values.
    noise = np.random.RandomState(seed).standard_normal((len(samples), len(measured)))
    for at, own in zip(measured, noise.T):
        checkpoint()
        scaled = values[at] / values[at].std()
        scores[at] = _information_by_neighbours(scaled + 1e-10 * max(1, np.abs(scaled).mean()) * own, samples.y)
    for at, predictor in enumerate(predictors):
        if len(predictor.levels) > 1:
            scores[at] = mutual_info_score(values[at].astype(int), samples.y)
    return scores


def _information_by_neighbours(x: np.ndarray, y: np.ndarray) -> float:
    """Return the estimate of Ross (2014), from how many rows lie nearer than the third neighbour of the same class."""
    sizes = np.bincount(y.astype(int))[y.astype(int)]
    points, y, sizes = x[sizes > 1, None], y[sizes > 1], sizes[sizes > 1]
    neighbours, radius = np.minimum(3, sizes - 1), np.empty(len(y))
    for own in (y == label for label in np.unique(y)):
        radius[own] = cKDTree(points[own]).query(points[own], neighbours[own][0] + 1, p=np.inf)[0][:, -1]
    nearer = cKDTree(points).query_ball_point(points, np.nextafter(radius, 0), p=np.inf, return_length=True)
    return max(0.0, float(digamma(len(y)) + np.mean(digamma(neighbours) - digamma(sizes) - digamma(nearer))))


def mrmr(samples: Samples) -> np.ndarray:
    """Rank by minimum redundancy and maximum relevance: pick by F over the mean |r| with the earlier picks.

    The score is the number of predictors for the first pick, down to 1 for the last. For redundancy, a
    class stands for its share of presences.
    """
    predictors, values = encoded(samples.X)
    for predictor, row in zip(predictors, values):
        row[:] = _class_means(row, samples.y) if predictor.levels else row
        row -= row.mean()
        row /= np.linalg.norm(row) or 1
    relevance, alike = anova_f(samples), np.maximum(np.abs(values @ values.T), 0.001)
    scores = np.zeros(len(predictors))
    for left in range(len(predictors), 0, -1):
        picked = scores > 0
        merit = relevance / (alike[picked].mean(axis=0) if picked.any() else 1)
        scores[np.argmax(np.where(picked, -1, merit))] = left
    return scores


def _class_means(codes: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Return, for each row, the mean of `y` in its class."""
    codes = codes.astype(int)
    return (np.bincount(codes, y) / np.bincount(codes))[codes]
