"""Which species are recorded together, and what that adds to a prediction."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy import sparse

from ..learners.base import Arrays
from ..samples.blocks import square_blocks
from . import nearest
from .community import Community
from .encoding import TrainingData

_SQUARES_ACROSS = 100
# The table is dense, so only the commonest species are in it.
_MOST_SPECIES = 3_000
# Each species also has this many squares' worth of average companions, so one shared square proves little.
_PRIOR_SQUARES = 3
# The power of the evidence. On held-out blocks, anything from 1 to 1.5 does as well.
_TRUST = 1.25


class CooccurrenceTable:
    """A table that gives, for each species, the shares of the others in the small squares where it was recorded."""

    def __init__(self, community: Community) -> None:
        xy_km = community.sites.position @ community.axes[:, :2]
        squares = square_blocks(xy_km, community.width_km / _SQUARES_ACROSS)
        merging = sparse.csr_matrix((np.ones(len(squares), np.float32), (squares, np.arange(len(squares)))))
        present = (merging @ community.counts[:, :_MOST_SPECIES]).sign()
        richness = np.asarray(present.sum(axis=1)).ravel()
        table = (present.T @ sparse.diags(1 / np.maximum(richness - 1, 1)) @ present).toarray()
        np.fill_diagonal(table, 0)
        usual = community.frequency[:_MOST_SPECIES]
        table += _PRIOR_SQUARES * usual / usual.sum()
        self._table = table / table.sum(axis=1, keepdims=True)

    def spread(self, shares: np.ndarray, part: float) -> np.ndarray:
        """Hand that part of each species' share to its companions."""
        size, result = len(self._table), shares.copy()
        result[:, :size] += part * (shares[:, :size] @ self._table - shares[:, :size])
        return result

    def given(self, shares: np.ndarray, known: sparse.csr_matrix) -> np.ndarray:
        """Favour the companions of the species known at each site, as far as the prediction did not expect them."""
        size, result = len(self._table), shares.copy()
        known = known[:, :size]
        number = np.asarray(known.sum(axis=1))
        expected = shares[:, :size] @ self._table
        expected /= expected.sum(axis=1, keepdims=True)
        result[:, :size] *= ((known @ self._table + expected) / ((number + 1) * expected)) ** _TRUST
        return result / result.sum(axis=1, keepdims=True)


def fit(training: TrainingData, seed: int, records: int, part: float) -> Arrays:
    """Fit the vote of the nearest records, filled out with the species that usually accompany them."""
    return {**nearest.fit(training, seed, records), "part": np.array(part)}


def predictor(training: TrainingData, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    vote, companions = nearest.predictor(training, arrays), CooccurrenceTable(training.community)
    return lambda inputs: companions.spread(vote(inputs), float(arrays["part"]))
