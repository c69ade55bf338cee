"""MaxEnt's features and penalties as the R package maxnet defines them, without the feature matrix.

Every predictor is scaled, which changes nothing since each penalty scales with its feature. A
feature is a kind, a predictor, and a detail: the knot, the level or the other predictor.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import lru_cache
from typing import Any

import numpy as np

from .predictors import Predictor

LINEAR, QUADRATIC, PRODUCT, HINGE, REVERSE_HINGE, THRESHOLD, CATEGORY = range(7)

# Hinges have 50 knots, so 49 intervals. Thresholds sit on knots 2 to 50 of 52.
HINGE_BINS = 49
THRESHOLD_BINS = 51

# Regularisation against the number of presences.
_LINEAR = ((0, 10, 30, 100), (1, 1, 0.2, 0.05))
_QUADRATIC = ((0, 10, 17, 30, 100), (1.3, 0.8, 0.5, 0.25, 0.05))
_PRODUCT = ((0, 10, 17, 30, 100), (2.6, 1.6, 0.9, 0.55, 0.05))
_CATEGORY = ((0, 10, 17), (0.65, 0.5, 0.25))
_THRESHOLD = ((0, 100), (2, 1))


def default_classes(presences: int) -> str:
    """Return the letters of the feature classes that maxnet uses for this number of presences."""
    return "l" if presences < 10 else "lq" if presences < 15 else "lqh" if presences < 80 else "lqph"


def magnitude(predictor: Predictor) -> float:
    """Return the number by which linear, quadratic and product features divide a predictor."""
    return max(abs(predictor.low), abs(predictor.high)) or 1.0


class FeatureRows:
    """Some rows of data, prepared for sums over all features at once."""

    def __init__(self, predictors: Sequence[Predictor], values: np.ndarray, classes: str) -> None:
        self.classes = classes
        self.continuous = [i for i, p in enumerate(predictors) if p.high > p.low]
        self.levels = {i: len(p.levels) for i, p in enumerate(predictors) if len(p.levels) > 1}
        self.codes = {i: values[i].astype(np.intp) for i in self.levels}
        low, high, size = np.reshape(
            [(predictors[i].low, predictors[i].high, magnitude(predictors[i])) for i in self.continuous], (-1, 3)
        ).T[:, :, None]
        x = values[self.continuous]
        self.linear = x / size
        self.pairs = _pairs(len(x))
        if "h" in classes or "t" in classes:
            self.unit = (x - low) / (high - low)
        if "h" in classes:
            self.hinge_bin = np.minimum((self.unit * HINGE_BINS).astype(np.intp), HINGE_BINS - 1)
        if "t" in classes:
            self.threshold_bin = (self.unit * THRESHOLD_BINS).astype(np.intp)

    def means(self, weight: np.ndarray, power: int = 1) -> np.ndarray:
        """Return the mean of every feature (or of its square) under weights that sum to 1."""
        x = self.linear if power == 1 else self.linear**2
        parts = [np.empty(0)]
        if "l" in self.classes:
            parts.append(x @ weight)
        if "q" in self.classes or "p" in self.classes:
            second = (x * weight) @ x.T
            parts += [np.diag(second)] * ("q" in self.classes) + [second[self.pairs]] * ("p" in self.classes)
        if "h" in self.classes:
            parts.extend(part.ravel() for part in self._hinge_means(weight, power))
        if "t" in self.classes:
            parts.extend(_reverse_cumsum(np.bincount(b, weight, THRESHOLD_BINS + 1))[2:-1] for b in self.threshold_bin)
        parts.extend(np.bincount(self.codes[i], weight, size) for i, size in self.levels.items())
        return np.concatenate(parts)

    def _hinge_means(self, weight: np.ndarray, power: int) -> tuple[np.ndarray, np.ndarray]:
        """Return the means of the forward hinges, and of the reverse ones.

        A hinge is linear beyond its knot, so its mean follows from sums over the bins on that side.
        """
        sums = np.empty((power + 1, len(self.unit), HINGE_BINS))
        for index, (bins, unit) in enumerate(zip(self.hinge_bin, self.unit)):
            term = weight
            sums[0, index] = np.bincount(bins, term, HINGE_BINS)
            for order in range(1, power + 1):
                term = term * unit
                sums[order, index] = np.bincount(bins, term, HINGE_BINS)
        above, below = _reverse_cumsum(sums), np.cumsum(sums, axis=2)
        knots = np.arange(HINGE_BINS + 1) / HINGE_BINS
        start, end = knots[:-1], knots[1:]
        rising = above[1] - start * above[0]
        if power == 2:
            rising = above[2] - start * (above[1] + rising)
        return rising / (1 - start) ** power, below[power] / end**power + above[0] - sums[0]


def _reverse_cumsum(sums: np.ndarray) -> np.ndarray:
    return np.cumsum(sums[..., ::-1], axis=-1)[..., ::-1]


@lru_cache(maxsize=64)
def _pairs(size: int) -> tuple[np.ndarray, ...]:
    return np.triu_indices(size, 1)


@lru_cache(maxsize=64)
def _feature_table(indices: tuple[int, ...], levels: tuple[tuple[int, int], ...], classes: str) -> np.ndarray:
    """Return each feature's kind, predictor and detail, in the order of `FeatureRows.means`."""
    continuous, knots, (first, second) = np.array(indices, int), np.arange(HINGE_BINS), _pairs(len(indices))
    groups: list[tuple[Any, ...]] = [
        ("l", LINEAR, continuous, 0),
        ("q", QUADRATIC, continuous, 0),
        ("p", PRODUCT, continuous[first], continuous[second]),
        ("h", HINGE, continuous[:, None], knots),
        ("h", REVERSE_HINGE, continuous[:, None], knots + 1),
        ("t", THRESHOLD, continuous[:, None], np.arange(2, THRESHOLD_BINS)),
        *(("", CATEGORY, index, np.arange(size)) for index, size in levels),
    ]
    parts = [np.reshape(np.broadcast_arrays(*group), (3, -1)) for letter, *group in groups if letter in classes]
    return np.concatenate(parts, axis=1)


class Features:
    """Every candidate feature over the training rows, with its mean at the presences and its penalty."""

    def __init__(
        self, predictors: Sequence[Predictor], values: np.ndarray, present: np.ndarray, weight: np.ndarray, classes: str
    ) -> None:
        self.rows = FeatureRows(predictors, values, classes)
        self._place = {predictor: place for place, predictor in enumerate(self.rows.continuous)}
        self.kind, self.predictor, self.detail = _feature_table(
            tuple(self.rows.continuous), tuple(self.rows.levels.items()), classes
        )
        self.low, self.high = self._ranges()
        presences = FeatureRows(predictors, values[:, present], classes)
        share = weight[present] / weight[present].sum()
        self.target = presences.means(share)
        n = len(share)
        variance = np.maximum(presences.means(share, 2) - self.target**2, 0) * n / max(n - 1, 1)
        self.penalty = self._penalties(np.sqrt(variance), n)

    def column(self, feature: int, out: np.ndarray) -> None:
        """Write one feature's values at every row."""
        rows, kind, detail = self.rows, self.kind[feature], self.detail[feature]
        if kind == CATEGORY:
            np.equal(rows.codes[self.predictor[feature]], detail, out=out, casting="unsafe")
            return
        place, knot = self._place[self.predictor[feature]], detail / HINGE_BINS
        if kind == HINGE:
            np.subtract(rows.unit[place], knot, out=out)
            np.maximum(out, 0, out=out)
            out *= 1 / (1 - knot)
        elif kind == REVERSE_HINGE:
            np.multiply(rows.unit[place], 1 / knot, out=out)
            np.minimum(out, 1, out=out)
        elif kind == THRESHOLD:
            np.greater_equal(rows.threshold_bin[place], detail, out=out, casting="unsafe")
        elif kind == LINEAR:
            out[:] = rows.linear[place]
        else:
            other = place if kind == QUADRATIC else self._place[detail]
            np.multiply(rows.linear[place], rows.linear[other], out=out)

    def _ranges(self) -> tuple[np.ndarray, np.ndarray]:
        """Return each feature's lowest and highest value over the training rows."""
        low, high = np.zeros(len(self.kind)), np.ones(len(self.kind))
        x = self.rows.linear
        for kind, parts in {
            LINEAR: [x],
            QUADRATIC: [x**2],
            PRODUCT: (x[place] * x[place + 1 :] for place in range(len(x) - 1)),
        }.items():
            if (chosen := self.kind == kind).any():
                low[chosen], high[chosen] = np.hstack([(part.min(axis=1), part.max(axis=1)) for part in parts])
        return low, high

    def _penalties(self, deviation: np.ndarray, n: int) -> np.ndarray:
        """Return maxnet's penalty for each feature, given its deviation at the `n` presences."""
        kind = self.kind
        richest = _PRODUCT if (kind == PRODUCT).any() else _QUADRATIC if (kind == QUADRATIC).any() else _LINEAR
        smooth, threshold, category = (np.interp(n, *table) for table in (richest, _THRESHOLD, _CATEGORY))
        rate = np.array([smooth, smooth, smooth, 0.5, 0.5, threshold, category])[kind]
        hinge = (kind == HINGE) | (kind == REVERSE_HINGE)
        deviation = np.where(hinge, np.maximum(deviation, n**-0.5), deviation)
        penalty = np.maximum(deviation * rate / np.sqrt(n), 0.001 * (self.high - self.low))
        penalty[(kind == THRESHOLD) & (np.minimum(self.target, 1 - self.target) < 1e-9)] = 1
        penalty[self.high == self.low] = 1
        return penalty
