"""Whether the predictors matter: a test against random maps of the same smoothness.

Any smooth map can stand in for position, so a good held-out score is no evidence for its predictors. Here the
real predictors and many random stacks each go through the same search, for what they add to a model of position.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.linalg import solve_triangular
from scipy.spatial.distance import cdist

from .. import defaults
from ..runtime.monitor import quietly
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples
from .position import TERM_PENALTY, LogisticFit, fit_surface, subsample_rows, surface_basis
from .random_maps import RandomMaps

# With these numbers of random stacks, 0.05 is a possible p-value.
_STACKS, _STACKS_FOR_ONE = 199, 59
# Values drawn at once, which bounds the memory of a task.
_BATCH = 2_000_000
# Each test of a single predictor takes the same first stacks, so up to this many of their values are kept.
_KEPT = 4 * _BATCH
# The next three had the most power on the development species of the benchmark `evidence` among the settings that
# held its controls at 5%. They shape the statistic. Real and random maps share them, so none shifts the p-value.
_STEPS = 3
_SOFT_LIMIT = 1.5
_CROWDING_REACH = 1 / 15


@dataclass(frozen=True)
class Evidence:
    """The real predictors' `statistic`, and the same for each random stack in `null`.

    `p_values` has each kept predictor's p-value, beside those with evidence and allowing for the search.
    """

    statistic: float
    null: np.ndarray
    p_values: dict[str, float]

    @property
    def p_value(self) -> float:
        return _p_value(self.statistic, self.null)

    @property
    def passed(self) -> bool:
        return self.p_value <= defaults.SIGNIFICANCE

    @property
    def supported(self) -> list[str]:
        return [name for name, p in self.p_values.items() if p <= defaults.SIGNIFICANCE]


def weigh_evidence(samples: Samples, kept: Sequence[str], seed: int) -> Evidence | None:
    """Test all the samples' predictors together, and each of those that were `kept`. Without positions, None."""
    if samples.xy_km is None or not np.ptp(samples.xy_km, axis=0).any():
        return None
    search = _ScoreTests(samples, seed)
    if not search.maps.owners:
        return Evidence(0, np.zeros(_STACKS), dict.fromkeys(kept, 1.0))
    position = search.baseline(())
    # Each step counts again in every later sum, so that the first pick weighs most.
    statistic = search.gains(search.maps.real[None], position, _STEPS).cumsum(axis=1).sum()
    null = search.random_gains(position, _STEPS, _STACKS).cumsum(axis=1).sum(axis=1)
    overall = _p_value(statistic, null)
    with quietly():
        single = _single_p_values(search, kept) if overall <= defaults.SIGNIFICANCE else {}
    # No predictor has more evidence than the stack that it was picked from.
    return Evidence(float(statistic), null, {name: max(single.get(name, 1.0), overall) for name in kept})


def _single_p_values(search: _ScoreTests, kept: Sequence[str]) -> dict[str, float]:
    """Accept the best of the kept predictors, one by one, while it adds more than the best of a random stack.

    The first one is often a blend of the true drivers, so each must then hold beside all the others too.
    """
    accepted: list[str] = []
    found: dict[str, float] = {}
    while rest := [name for name in kept if name not in accepted]:
        gains, null = search.single_gains(rest, accepted)
        found.update({name: _p_value(gain, null) for name, gain in gains.items()})
        best = max(gains, key=gains.__getitem__)
        if found[best] > defaults.SIGNIFICANCE:
            break
        accepted.append(best)
    for name in accepted[:-1]:
        gains, null = search.single_gains([name], [other for other in accepted if other != name])
        found[name] = _p_value(gains[name], null)
        if found[name] > defaults.SIGNIFICANCE:
            accepted.remove(name)
    return found


def _p_value(statistic: float, null: np.ndarray) -> float:
    return float((1 + (null >= statistic).sum()) / (1 + len(null)))


@dataclass(frozen=True)
class _Baseline:
    """A fitted model, in the form that every score test beside it takes.

    `root` is the square root of each row's variance. `columns` are its residuals and then its orthonormal inputs.
    """

    fit: LogisticFit
    root: np.ndarray
    columns: np.ndarray


class _ScoreTests:
    """Score tests of what layers add to a logistic model. A surface adds a slope and, if it fits, a hump."""

    def __init__(self, samples: Samples, seed: int) -> None:
        samples = subsample_rows(samples, seed)
        rng, xy, present = np.random.default_rng(seed), np.asarray(samples.xy_km), samples.y == 1
        self._seed, self._y = seed, samples.y
        self.maps = RandomMaps.fit(samples.X, xy, rng)
        self._drawn: dict[tuple[int, int], np.ndarray] = {}
        self._basis = surface_basis(xy, present, rng)
        weight = samples.row_weights
        self._weight = weight / np.where(present, weight[present].mean(), weight[~present].mean())
        # Crowded records say more about where people go than about the species, so they count for less.
        reach = _CROWDING_REACH * np.sqrt(xy.var(axis=0).sum())
        self._weight[present] /= np.sqrt(np.exp(-0.5 * (cdist(xy[present], xy[present]) / reach) ** 2).sum(axis=1))

    def baseline(self, names: Sequence[str]) -> _Baseline:
        """Fit position and these predictors. They get free shapes, so that no other gains by mending their curves."""
        layers = [at for at, owner in enumerate(self.maps.owners) if owner in names]
        bounded = [np.tanh(self.maps.real[at] / _SOFT_LIMIT) for at in layers if at < self.maps.surfaces]
        terms = [
            *(np.cos(order * np.arccos(layer)) for layer in bounded for order in range(1, 5)),
            *(first * second for first, second in combinations(bounded, 2)),
            *(self.maps.real[at] for at in layers if at >= self.maps.surfaces),
        ]
        fit = fit_surface(self._basis, self._y, self._weight, np.reshape(terms, (-1, len(self._y))).T)
        root = np.sqrt(self._weight * fit.fitted * (1 - fit.fitted) + 1e-30)
        known = solve_triangular(np.linalg.cholesky(fit.information), fit.inputs.T * root, lower=True)
        residual = self._weight * (self._y - fit.fitted) / root
        return _Baseline(fit, root.astype(np.float32), np.vstack([residual, known]).T.astype(np.float32))

    def single_gains(self, names: Sequence[str], beside: Sequence[str]) -> tuple[dict[str, float], np.ndarray]:
        """Return what each named predictor adds to position and the others, and what the best random maps add."""
        baseline, real, owners = self.baseline(beside), self.maps.real[None], np.array(self.maps.owners)
        gains = {name: float(self.gains(real, baseline, 1, owners == name)[0, 0]) for name in names}
        return gains, self.random_gains(baseline, 1, _STACKS_FOR_ONE)[:, 0]

    def random_gains(self, baseline: _Baseline, steps: int, count: int) -> np.ndarray:
        """Return the `gains` of `count` random stacks."""
        size = max(_BATCH // self.maps.real.size, 1)

        def batch(start: int) -> np.ndarray:
            number = min(size, count - start)
            if (stacks := self._drawn.get((start, number))) is None:
                stacks = self.maps.draw(number, np.random.default_rng([self._seed, start]))
                if start < _STACKS_FOR_ONE and (start + number) * self.maps.real.size <= _KEPT:
                    self._drawn[start, number] = stacks
            return self.gains(stacks, baseline, steps)

        return np.vstack(list(run_tasks(batch, range(0, count, size))))

    def gains(
        self, stacks: np.ndarray, baseline: _Baseline, steps: int, allowed: np.ndarray | None = None
    ) -> np.ndarray:
        """Return, as stacks × steps, the χ² of the layer that adds most at each step of a greedy search."""
        count, layers, rows = stacks.shape
        surfaces, each = self.maps.surfaces, np.arange(count)
        # Terms are stacks × (slope, hump) × layers × rows, weighted so that their products are covariances.
        terms = np.empty((count, 2, layers, rows), np.float32)
        np.tanh(stacks[:, :surfaces] / np.float32(_SOFT_LIMIT), out=terms[:, 0, :surfaces])
        terms[:, 0, surfaces:] = stacks[:, surfaces:]
        terms[:, 1] = terms[:, 0]
        terms[:, 0] *= baseline.root
        terms[:, 1] *= terms[:, 0]
        terms[:, 1, surfaces:] = 0
        products = terms.reshape(-1, rows) @ baseline.columns
        products = products.reshape(count, 2, layers, -1).astype(float)
        # `explained` holds each term's part along what is in the model already, and grows with every pick.
        score, explained = products[..., 0], products[..., 1:]
        pairs = (0, 0), (0, 1), (1, 1)
        own = [np.einsum("slr,slr->sl", terms[:, a], terms[:, b]) + TERM_PENALTY * (a == b) for a, b in pairs]
        free = np.tile(True if allowed is None else allowed, (count, layers if allowed is None else 1))
        found = np.zeros((count, steps))
        for step in range(steps):
            slope, cross, hump = (
                total - np.einsum("slk,slk->sl", explained[:, a], explained[:, b]) for total, (a, b) in zip(own, pairs)
            )
            slope = np.maximum(slope, TERM_PENALTY)
            # Species have an optimum, not a worst value between two good ones, so only a hump counts.
            curve = np.minimum(score[:, 1] - cross / slope * score[:, 0], 0)
            gain = free * (score[:, 0] ** 2 / slope + curve**2 / np.maximum(hump - cross**2 / slope, TERM_PENALTY))
            best = gain.argmax(axis=1)
            found[:, step], free[each, best] = gain[each, best], False
            for kind, used in enumerate((np.ones(count), curve[each, best] < 0)) if step < steps - 1 else ():
                covariance = (terms.reshape(count, -1, rows) @ terms[each, kind, best, :, None]).reshape(score.shape)
                covariance = covariance - np.einsum("stlk,sk->stl", explained, explained[each, kind, best])
                covariance[each, kind, best] += TERM_PENALTY
                scale = used / np.sqrt(np.maximum(covariance[each, kind, best], TERM_PENALTY))
                part = covariance * scale[:, None, None]
                score = score - part * (score[each, kind, best] * scale)[:, None, None]
                explained = np.concatenate([explained, part[..., None]], axis=3)
        return found
