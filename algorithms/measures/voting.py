"""Several rankings as one. Scores are voters × candidates, higher is better, and NaN is worst."""

from __future__ import annotations

import numpy as np
from scipy.stats import rankdata


def ranks(scores: np.ndarray) -> np.ndarray:
    """Return each candidate's rank, where 1 is best. Ties share the mean of their places."""
    return rankdata(-np.nan_to_num(np.asarray(scores, float), nan=-np.inf), axis=-1)


def borda(scores: np.ndarray) -> np.ndarray:
    """Return Borda counts: from each voter, the last candidate gets one point, the one before it two, and so on."""
    return (np.shape(scores)[1] + 1 - ranks(scores)).sum(axis=0)


def reciprocal_rank(scores: np.ndarray) -> np.ndarray:
    """Return the sum of 1 / rank, which favours a candidate that any voter puts near the top."""
    return (1 / ranks(scores)).sum(axis=0)
