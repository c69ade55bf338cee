"""Analysis of variance, and Scott and Knott's (1974) clustering of means into groups that do not overlap."""

from __future__ import annotations

import numpy as np
from scipy.stats import chi2, f


def scott_knott(scores: np.ndarray, blocked: bool = False, alpha: float = 0.05) -> np.ndarray:
    """Return the cluster of each row of treatments × replicates; 1 has the highest means.

    With `blocked`, each column is a block, such as a fold, and what it adds to all rows is not error.
    """
    k, means = len(scores), scores.mean(axis=1)
    error, freedom = _error(scores, blocked)
    order = np.argsort(-means, kind="stable")
    starts = np.zeros(k, int)
    pending = [(0, k)] if freedom else []
    while pending:
        low, high = pending.pop()
        group, size = means[order[low:high]], high - low
        if size < 2 or np.ptp(group) < 1e-12:
            continue
        centred, first = group - group.mean(), np.arange(1, size)
        between = np.cumsum(centred)[:-1] ** 2 * size / (first * (size - first))
        variance = (centred @ centred + error) / (size + freedom)
        if chi2.sf(np.pi / (2 * (np.pi - 2)) * between.max() / variance, size / (np.pi - 2)) < alpha:
            cut = low + 1 + int(between.argmax())
            starts[cut] = 1
            pending += [(low, cut), (cut, high)]
    clusters = np.empty(k, int)
    clusters[order] = 1 + np.cumsum(starts)
    return clusters


def anova(scores: np.ndarray) -> tuple[float, float]:
    """Return F and p for a difference between the rows of treatments × blocks."""
    error, freedom = _error(scores, blocked=True)
    if error < 1e-24:
        return np.nan, np.nan
    ratio = float(scores.mean(axis=1).var(ddof=1) * freedom / error)
    return ratio, float(f.sf(ratio, len(scores) - 1, freedom))


def _error(scores: np.ndarray, blocked: bool) -> tuple[float, int]:
    """Return the residual sum of squares over the number of replicates, and its degrees of freedom."""
    residuals = scores - scores.mean(axis=1, keepdims=True)
    if blocked:
        residuals = residuals - residuals.mean(axis=0)
    return float((residuals**2).sum() / scores.shape[1]), (len(scores) - blocked) * (scores.shape[1] - 1)
