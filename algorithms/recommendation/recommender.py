"""A trained recommender: the records, and a weighted mean of parts that predict from plain arrays."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from ..learners.base import Arrays
from ..runtime.tasks import run_tasks
from . import boosting, cooccurrence, forest, nearest, network
from .community import Sites
from .encoding import Encoding

Result = TypeVar("Result")

# Each has `fit(training, seed, ...)`, which gives arrays, and `predictor(training, arrays)`.
KINDS: dict[str, Any] = {
    "forest": forest,
    "network": network,
    "boosting": boosting,
    "nearest": nearest,
    "cooccurrence": cooccurrence,
}

_CHUNK_VALUES = 2**20
# Species that no part expects at a site still rank by their frequency.
_FLOOR = 1e-3


@dataclass(frozen=True)
class Part:
    kind: str
    weight: float
    columns: np.ndarray
    arrays: Arrays


class Recommender:
    """A weighted mean of fitted parts.

    With no parts it is the frequency model. `patch` is the side, in cells, over which values were averaged.
    """

    def __init__(self, encoding: Encoding, parts: Sequence[Part], patch: int, settings: dict[str, Any]) -> None:
        self.community, self.encoding = encoding.community, encoding
        self.parts, self.patch, self.settings = list(parts), patch, settings
        self._predictors = list(
            run_tasks(lambda part: KINDS[part.kind].predictor(encoding.training(part.columns), part.arrays), self.parts)
        )

    def probabilities(self, sites: Sites) -> np.ndarray:
        """Return sites × species: the chance that a record made at the site is of each species. For few sites only."""
        inputs = self.encoding.encode(sites)
        total = np.tile(_FLOOR * self.community.frequency, (len(sites), 1))
        for part, predict in zip(self.parts, self._predictors):
            scores = predict(inputs.take(part.columns, axis=1))
            total += scores * (part.weight / np.maximum(scores.sum(axis=1, keepdims=True), 1e-20))
        return total / total.sum(axis=1, keepdims=True)

    def in_chunks(self, sites: Sites, use: Callable[[slice, np.ndarray], Result]) -> Iterator[Result]:
        """Yield `use(rows, probabilities)` for runs of sites, so that the whole matrix is never in memory."""
        step = int(np.clip(_CHUNK_VALUES // len(self.community.species), 64, 2048))
        chunks = [slice(start, start + step) for start in range(0, len(sites), step)]
        return run_tasks(lambda rows: use(rows, self.probabilities(sites.take(rows))), chunks)


def order_keys(probabilities: np.ndarray) -> np.ndarray:
    """Return distinct integers that sort as the probabilities do. In a tie the earlier, commoner species is higher."""
    bits = np.ascontiguousarray(probabilities, np.float32).view(np.int32)
    return (bits.astype(np.int64) << 32) - np.arange(probabilities.shape[1])


def best_first(probabilities: np.ndarray, top: int) -> np.ndarray:
    """Return the columns of each row's `top` highest values."""
    keys = np.partition(-order_keys(probabilities), top - 1, axis=1)[:, :top]
    return np.sort(keys, axis=1) & 0xFFFFFFFF
