"""Linear and hierarchical non-linear principal components of the continuous predictors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import defaults
from ..errors import InputError
from . import nlpca
from .encoding import fit_scaling
from .predictors import Predictor

_PREFIXES = {"pca": "pc", "nlpca": "nlpc"}


@dataclass(frozen=True)
class Transform:
    """Fitted components of the standardised `inputs`. `arrays["explained"]` is each one's share of variance."""

    method: str
    inputs: Sequence[Predictor]
    arrays: dict[str, np.ndarray]

    @property
    def names(self) -> list[str]:
        return [f"{_PREFIXES[self.method]}{number + 1}" for number in range(len(self.arrays["explained"]))]

    def apply(self, values: np.ndarray) -> np.ndarray:
        """Return components × rows from inputs × rows, rounded as a raster would store them."""
        standard = (values - self.arrays["centre"][:, None]) / self.arrays["deviation"][:, None]
        found = self.arrays["rotation"] @ standard if self.method == "pca" else nlpca.extract(self.arrays, standard)
        return found.astype(np.float32).astype(float)

    def same_as(self, other: Transform) -> bool:
        """Return whether the other transform has the same inputs and arrays."""
        same_arrays = all(np.array_equal(array, other.arrays.get(key, ())) for key, array in self.arrays.items())
        return same_arrays and [p.name for p in self.inputs] == [p.name for p in other.inputs]


def fit_transform(
    method: str, inputs: Sequence[Predictor], values: np.ndarray, count: int = 0, seed: int = 0
) -> Transform:
    """Return components fitted to the encoded values, by the method "pca" or "nlpca".

    Without a `count`, there are as many as PCA needs for 95% of the variance, and at most six non-linear ones.
    """
    if len(inputs) < 2:
        raise InputError("Dimension reduction needs at least two continuous predictors that vary. Add some.")
    if count > len(inputs):
        raise InputError(f"{len(inputs)} continuous predictors cannot give {count} components. Ask for fewer.")
    arrays = fit_scaling(values)
    standard = (values - arrays["centre"][:, None]) / arrays["deviation"][:, None]
    variances, vectors = np.linalg.eigh(standard @ standard.T)
    shares, rotation = np.maximum(variances[::-1], 0) / variances.sum(), vectors.T[::-1]
    # An eigenvector's sign is arbitrary, so its largest weight is made positive.
    rotation = rotation * np.sign(rotation[np.arange(len(rotation)), np.abs(rotation).round(9).argmax(axis=1)])[:, None]
    needed = min(int(np.searchsorted(np.cumsum(shares), defaults.EXPLAINED_VARIANCE)) + 1, len(inputs))
    if method == "pca":
        count = count or needed
        return Transform(method, inputs, {**arrays, "rotation": rotation[:count], "explained": shares[:count]})
    count = count or min(needed, defaults.NONLINEAR_COMPONENTS)
    if count > defaults.MAX_NONLINEAR_COMPONENTS:
        raise InputError(f"Non-linear PCA gives at most {defaults.MAX_NONLINEAR_COMPONENTS} components. Ask for fewer.")
    return Transform(method, inputs, {**arrays, **nlpca.train(standard, rotation[:count], seed)})
