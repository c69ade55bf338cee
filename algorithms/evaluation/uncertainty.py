"""How sure a cross-validated AUC is, when neighbouring rows are not independent."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats

from ..measures.metrics import placements
from ..verdict import USEFUL, Verdict


@dataclass(frozen=True)
class AucEstimate:
    """The mean over folds, its 95% interval, the one-sided p-value against 0.5, and the groups of presences."""

    auc: float
    low: float
    high: float
    p_value: float
    clusters: int

    @property
    def verdict(self) -> Verdict:
        """What the score alone says, with no test of the predictors."""
        return Verdict(self.auc, self.low, self.high, self.clusters)

    @property
    def beats_chance(self) -> bool:
        return self.verdict.skill == USEFUL


def estimate_auc(y: np.ndarray, scores: np.ndarray, fold: np.ndarray, cluster: np.ndarray) -> AucEstimate:
    """Return the mean AUC of the folds, with an interval for the AUC in other clusters like these.

    Each row's influence on the mean is summed by cluster (Obuchowski 1997). Folds share training rows, so their
    scores correlate, by about 1 / k for k folds (Nadeau and Bengio 2003). That multiplies the variance of their mean
    by 1 + (k − 1) / k. The interval is symmetric on the arcsine scale, where the variance of a share is constant.
    """
    labels = np.unique(fold)
    k = len(labels)
    influence, share, aucs = np.zeros(len(y)), np.zeros(len(y)), np.zeros(k)
    null_variance = 0.0
    for index, label in enumerate(labels):
        ones, zeros = np.flatnonzero((fold == label) & (y == 1)), np.flatnonzero((fold == label) & (y == 0))
        wins = placements(scores[ones], scores[zeros])
        aucs[index] = wins.mean()
        influence[ones] = (wins - aucs[index]) / len(ones)
        influence[zeros] = (1 - placements(scores[zeros], scores[ones]) - aucs[index]) / len(zeros)
        share[ones] = 1 / len(ones)
        null_variance += (1 / len(ones) + 1 / len(zeros)) / 12 / k**2
    auc = float(aucs.mean())
    influence += share * (aucs[np.searchsorted(labels, fold)] - auc)

    held = np.bincount(cluster, share)
    effective_clusters = max(held.sum() ** 2 / (held**2).sum(), 2)
    variance = (np.bincount(cluster, influence / k) ** 2).sum() * effective_clusters / (effective_clusters - 1)
    # However alike the clusters happen to be, they tell no more than independent rows would (Hanley and McNeil 1982).
    most = 0.25 / null_variance * (1 + 1 / max(auc, 0.5)) / 3
    size = most if variance == 0 else min(auc * (1 - auc) / variance, most)
    error, freedom = np.sqrt((1 + (k - 1) / k) / (4 * size)), effective_clusters - 1
    angle, reach = np.arcsin(np.sqrt(auc)), stats.t.ppf(0.975, freedom) * error
    low, high = np.sin(np.clip([angle - reach, angle + reach], 0, np.pi / 2)) ** 2
    p_value = stats.t.sf((angle - np.pi / 4) / error, freedom)
    return AucEstimate(auc, float(low), float(high), float(p_value), int((held > 0).sum()))
