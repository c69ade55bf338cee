"""Forward selection on MaxEnt's fit, with swaps and removals that undo early mistakes."""

from __future__ import annotations

import math
from collections.abc import Sequence

import pandas as pd

from ..learners.bounds import limiting_predictors
from ..measures.correlation import quick_correlations
from ..runtime import monitor
from ..runtime.monitor import advance, quietly
from ..samples.samples import Samples
from .base import Selector
from .gains import FittedSubset, GainScorer

# A predictor must add this share of the gain, and this many times log(candidates) over all presences together.
# Stricter penalties drop real but weak predictors, and laxer ones let in those that only patch the model's shape.
_SHARE_OF_GAIN = 0.025
_PENALTY = 0.3
_PRESENCES_FOR_EACH = 5
# From this many predictors on, the search ends unless this share of the gain holds on held-out folds.
_CHECKED_FROM, _MIN_HELD_OUT = 4, 0.25
_SWAP_FROM, _MAX_SWAPS = 0.5, 3
_SIMILAR = 0.7


class ForwardSelector(Selector):
    """Add, step by step, the predictor that most raises MaxEnt's regularised gain.

    The first pick is often a blend of the true drivers, so after each addition every earlier member may give way to a
    correlated predictor that now fits better, or go if it has become redundant. At least one predictor is kept. If the
    samples come with a wider area, the predictors that set the study area apart from it are kept too.

    Parameters
    ----------
    max_predictors : int, default=0
        The most predictors to keep. 0 sets no limit.
    stopping : bool, default=True
        Whether the search ends when the best addition gains too little. Otherwise it runs to `max_predictors`.
    keep : list of str, default=()
        Predictors that are never dropped.
    uninformative : {"all", "presences"}, default="all"
        Predictors that are constant over these rows are dropped first.

    Attributes
    ----------
    selected_ : list of str
        The names of the kept predictors.
    reasons_ : dict
        Why each predictor is in or out.
    path_ : dict
        The best subset of each size that the search met.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(300, 3))
    >>> ForwardSelector().fit(X, X[:, 1] > 1).selected_
    ['x1']
    """

    method_name = "forward"

    def __init__(
        self, max_predictors: int = 0, stopping: bool = True, keep: Sequence[str] = (), uninformative: str = "all"
    ) -> None:
        self.max_predictors = max_predictors
        self.stopping = stopping
        self.keep = keep
        self.uninformative = uninformative

    def _select(self, samples: Samples) -> list[str]:
        candidates, gains = self._varying(samples), GainScorer(samples)
        matrix = quick_correlations(samples)
        affordable = math.ceil(samples.presences / _PRESENCES_FOR_EACH) if self.stopping else len(candidates)
        limit = min(self.max_predictors or len(candidates), len(candidates), affordable)
        least = _PENALTY * math.log(len(candidates)) / samples.presences

        def min_rise(subset: FittedSubset) -> float:
            return max(least, _SHARE_OF_GAIN * subset.gain) if self.stopping else -math.inf

        current = gains.fit(self.keep, FittedSubset()) if self.keep else FittedSubset()
        # The best set of each size that the search has met.
        self.path_ = {len(current.names): current} if self.keep else {}
        # The gain of every set that the search has fitted, and why it stopped.
        met: dict[frozenset[str], float] = {frozenset(): 0.0}
        stopped = ""
        path: list[float] = []
        for step in range(1, 2 * limit + 1):
            if len(current.names) >= limit:
                break
            with quietly():
                # Noise goes on raising the training gain for as long as there are predictors to add.
                checked = self.stopping and len(current.names) >= _CHECKED_FROM
                if checked and gains.held_out(current) < _MIN_HELD_OUT * current.gain:
                    stopped = "More predictors would only fit noise: the kept ones already hold poorly in other places."
                    break
                larger = add_best_predictor(gains, current, candidates)
                met[frozenset(current.names)], rise = current.gain, larger.gain - current.gain
                self.path_[len(larger.names)] = larger
                if current.names and rise < min_rise(larger):
                    stopped = "It adds too little to the fit beside the kept predictors."
                    break
                current = self._swap_or_drop(gains, larger, matrix, min_rise(larger), met)
            self.path_[len(current.names)] = current
            path.append(current.gain)
            monitor.current().trace(monitor.SearchProgress(self, tuple(path), current.names))
            # The length of the path is not known, so each step takes a fifth of what is left.
            advance(1 - 0.8**step)
        for name in candidates:
            self.reasons_[name] = (
                _what_it_adds(name, current, gains, met)
                if name in current.names
                else _repeated(name, current.names, matrix) or stopped or self._at_limit(limit)
            )
        kept = list(current.names)
        for name in (
            limiting_predictors(samples.X, samples.wider) if self.stopping and samples.wider is not None else ()
        ):
            if name not in kept and len(kept) < (self.max_predictors or math.inf):
                kept.append(name)
                self.reasons_[name] = "It sets the study area apart from the rest of the rasters, which bounds the map."
        return kept

    def _swap_or_drop(
        self,
        gains: GainScorer,
        current: FittedSubset,
        matrix: pd.DataFrame,
        min_rise: float,
        met: dict[frozenset[str], float],
    ) -> FittedSubset:
        """Return the subset with each earlier member dropped if redundant, or swapped for a better fit."""
        for old in [name for name in current.names[:-1] if name not in self.keep]:
            rest = gains.fit([name for name in current.names if name != old], current)
            met[frozenset(rest.names)] = rest.gain
            if current.gain - rest.gain < min_rise:
                current = rest
                continue
            alike = (
                matrix[old].abs().drop(list(current.names), errors="ignore")
                if old in matrix
                else pd.Series(dtype=float)
            )
            rivals = alike[alike >= _SWAP_FROM].nlargest(_MAX_SWAPS).index
            if len(rivals):
                best = gains.best_of([[new if name == old else name for name in current.names] for new in rivals], rest)
                if best.gain > current.gain + 1e-3:
                    current = best
        return current

    def _at_limit(self, limit: int) -> str:
        if limit == self.max_predictors:
            return f"Others add more to the fit, and the limit is {limit}."
        return f"Others add more to the fit, and so few presences can support only {limit}."


def _what_it_adds(name: str, kept: FittedSubset, gains: GainScorer, met: dict[frozenset[str], float]) -> str:
    """Return how much of the gain would be lost without a kept predictor. Most such sets have been `met` already."""
    if not (others := [other for other in kept.names if other != name]):
        return "It gives all of the fit by itself."
    with quietly():
        without = met[frozenset(others)] if frozenset(others) in met else gains.fit(others, kept).gain
    share = (kept.gain - without) / kept.gain if kept.gain > 0 else 0
    if share < 0.005:
        return "It adds almost nothing beside the other kept predictors."
    return f"It adds what the other kept predictors lack: without it, the fit is {min(share, 1):.0%} worse."


def _repeated(name: str, kept: Sequence[str], matrix: pd.DataFrame) -> str:
    """Return which kept predictor a dropped one repeats, if any."""
    others = [other for other in kept if other in matrix]
    if name not in matrix or not others or not matrix.loc[name, others].abs().max() >= _SIMILAR:
        return ""
    twin = matrix.loc[name, others].abs().idxmax()
    r = f"{matrix.loc[name, twin]:.2f}".replace("-", "−")
    return f"It repeats “{twin}”, which is kept: their correlation is {r}."


def add_best_predictor(gains: GainScorer, current: FittedSubset, candidates: Sequence[str]) -> FittedSubset:
    """Return the set with the one predictor added that fits best."""
    options = [(*current.names, name) for name in candidates if name not in current.names]
    return gains.best_of(options, current, rough=bool(current.names))


def best_subsets_by_size(
    selector: ForwardSelector, samples: Samples, gains: GainScorer, most: int
) -> dict[int, FittedSubset]:
    """Return a fitted selector's best set of each size, with the search carried on past its stop up to `most`."""
    path = dict(selector.path_)
    candidates = [name for name in samples.names if samples.X[name].nunique() > 1]
    for size in range(max(path), min(most, len(candidates))):
        path[size + 1] = add_best_predictor(gains, path[size], candidates)
    return path
