"""The L1-penalised log-linear fit behind MaxEnt: Newton steps on a small working set of features."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import nnls

from ..runtime.monitor import checkpoint
from .maxent_features import HINGE, THRESHOLD, Features

_MAX_STEPS = 200


class Solution(NamedTuple):
    """The features in use, their coefficients, and each row's linear predictor.

    `gain` is the mean log density at the presences over that of a uniform model, less the penalty.
    """

    features: np.ndarray
    coefficients: np.ndarray
    exponent: np.ndarray
    gain: float


def solve(
    features: Features, prior: np.ndarray, multiplier: float, start: np.ndarray | None, tolerance: float
) -> Solution:
    """Maximise the gain, until a step promises less than `tolerance`.

    `prior` is each row's share of the background. `start` holds a coefficient for every feature.
    """
    penalty, target = multiplier * features.penalty, features.target
    working = _WorkingSet(features, len(prior))
    if start is not None:
        working.add(np.flatnonzero(start))
        working.beta = start[working.members]
    exponent = working.beta @ working.columns

    def assess(exponent: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray]:
        peak = exponent.max()
        density = prior * np.exp(np.maximum(exponent - peak, -200))
        total = density.sum()
        gain = -np.abs(beta) @ penalty[working.members] - peak - np.log(total)
        return float(gain), density / total

    gain, density = assess(exponent, working.beta)
    if len(working.members) and gain < 0:
        return solve(features, prior, multiplier, None, tolerance)
    for _ in range(_MAX_STEPS):
        checkpoint()
        slope = target - features.rows.means(density)
        working.add(_worst_violators(features, np.abs(slope) / penalty, working.members))
        members, beta = working.members, working.beta
        if len(members) == 0:
            break
        sign = np.sign(np.where(beta != 0, beta, slope[members]))
        ascent = slope[members] - sign * penalty[members]
        step = _newton_step(working.covariance(density, -slope[members]), ascent, beta, sign)
        promised, change = float(ascent @ step), step @ working.columns
        for length in 0.5 ** np.arange(30):
            trial, trial_density = assess(exponent + length * change, beta + length * step)
            if trial >= gain + 0.1 * length * promised:
                gain, density = trial, trial_density
                working.beta, exponent = beta + length * step, exponent + length * change
                break
        else:
            promised = 0
        working.drop_zeros()
        if promised < tolerance:
            break
    order = np.argsort(working.members)
    return Solution(
        working.members[order], working.beta[order], exponent + working.beta @ target[working.members], gain
    )


class _WorkingSet:
    """The features in play, with their coefficients and values. Fresh memory is slow, so it is reused.

    Values are stored less their mean at the presences, which keeps the covariance accurate.
    """

    def __init__(self, features: Features, rows: int) -> None:
        self._features = features
        self._store = np.empty((128, rows))
        self.members, self.beta = np.empty(0, int), np.empty(0)

    @property
    def columns(self) -> np.ndarray:
        return self._store[: len(self.members)]

    def add(self, entering: np.ndarray) -> None:
        size = len(self.members)
        if size + len(entering) > len(self._store):
            kept, self._store = self.columns, np.empty((2 * (size + len(entering)), self._store.shape[1]))
            self._store[:size] = kept
        for out, feature in zip(self._store[size:], entering.tolist()):
            self._features.column(feature, out)
            out -= self._features.target[feature]
        self.members, self.beta = np.append(self.members, entering), np.append(self.beta, np.zeros(len(entering)))

    def drop_zeros(self) -> None:
        """Remove the features whose coefficient is 0. The last members move into the gaps."""
        used = np.flatnonzero(self.beta)
        for gap, last in zip(np.flatnonzero(self.beta[: len(used)] == 0), used[::-1]):
            self._store[gap], self.members[gap], self.beta[gap] = self._store[last], self.members[last], self.beta[last]
        self.members, self.beta = self.members[: len(used)], self.beta[: len(used)]

    def covariance(self, density: np.ndarray, means: np.ndarray) -> np.ndarray:
        """Return the features' covariance under the density, summed over slabs of rows that fit the cache."""
        total, root = -np.outer(means, means), np.sqrt(density)
        width = max(2**16 // len(means), 256)
        scratch = np.empty((len(means), width))
        for start in range(0, len(density), width):
            part = self.columns[:, start : start + width]
            slab = np.multiply(part, root[start : start + width], out=scratch[:, : part.shape[1]])
            total += slab @ slab.T
        return total


def _worst_violators(features: Features, pull: np.ndarray, active: np.ndarray) -> np.ndarray:
    """Return unused features whose slope outweighs their penalty: of neighbouring knots, only the strongest."""
    pull[active] = 0
    knotted = (features.kind >= HINGE) & (features.kind <= THRESHOLD)
    neighbours = knotted[1:] & (np.diff(features.detail) == 1) & (np.diff(features.predictor) == 0)
    wanted = pull > 1 + 1e-6
    wanted[1:] &= ~neighbours | (pull[1:] > pull[:-1])
    wanted[:-1] &= ~neighbours | (pull[:-1] >= pull[1:])
    candidates = np.flatnonzero(wanted)
    return candidates[np.argsort(-pull[candidates], kind="stable")[: max(40, len(active))]]


def _newton_step(hessian: np.ndarray, ascent: np.ndarray, beta: np.ndarray, sign: np.ndarray) -> np.ndarray:
    """Return the best step of the quadratic model that changes no coefficient's sign.

    With signs fixed the lasso is non-negative least squares, which is solved exactly, however alike
    neighbouring hinges are. A coefficient that wants the other sign stops at zero and re-enters later.
    """
    scale = sign / np.sqrt(np.abs(np.diag(hessian)) + 1e-14)
    system = hessian * np.outer(scale, scale)
    # Features can be exactly dependent. Damping the step, not the coefficients, leaves the optimum as it is.
    for damping in 10.0 ** np.arange(-8, 8, 3):
        np.fill_diagonal(system, 1 + damping)
        factor, failed = lapack.dpotrf(system, clean=True)
        if not failed:
            break
    pulled, _ = lapack.dtrtrs(factor, ascent * scale, trans=1)
    size, _ = nnls(factor, factor @ (beta / scale) + pulled, maxiter=50 * len(beta) + 100)
    return size * scale - beta
