"""Random maps that are as smooth, and as correlated with each other, as the real predictors.

They are simulated at the sample points alone, so no raster is needed.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.optimize import nnls
from scipy.spatial import cKDTree
from scipy.special import ndtri, owens_t
from scipy.stats import rankdata

from ..samples.samples import is_categorical

# A variogram is measured on random pairs for long distances, and on nearest neighbours for short ones.
_RANDOM_PAIRS, _NEIGHBOURHOODS, _NEIGHBOURS = 20_000, 600, 20
# The usual least number of pairs for one point of a variogram.
_MIN_PAIRS = 30
_RINGS = 20
# Nine scales lie about a factor of two apart over the distances of a usual study. Each has so many random waves.
_SCALES, _WAVES = 9, 24
# A predictor with one value in so many of the rows is a map of patches, not a surface.
_MOSTLY_CONSTANT = 0.8
_MAX_CLASSES = 30


@dataclass(frozen=True)
class RandomMaps:
    """The real predictors as `real`, an array of layers × rows, and the means to draw random ones like it.

    The first layers are surfaces, as standardised normal scores. The rest are patches, such as one class of a
    categorical predictor, as 0 or 1. `owners` names each layer's predictor.
    """

    real: np.ndarray
    owners: list[str]
    surfaces: int
    _xy: np.ndarray
    _rotation: np.ndarray
    _scales: np.ndarray
    _variances: np.ndarray

    @classmethod
    def fit(cls, X: pd.DataFrame, xy: np.ndarray, rng: np.random.Generator) -> RandomMaps:
        """Measure the predictors `X` at the positions `xy`.

        Surfaces are turned into uncorrelated factors. The variogram of each factor, and of the Gaussian field
        that would give each kind of patch, is fitted as a sum of white noise and Gaussian kernels of several scales.
        """
        surfaces, patches = _layers(X)
        scores = np.reshape([layer for _, layer in surfaces], (-1, len(X)))
        marks = np.reshape([layer for _, layer in patches], (-1, len(X))).astype(float)
        first, second, distance = _pairs(xy, rng)
        factors, rotation = _factors(
            scores, *(rows[distance <= np.quantile(distance, 0.25)] for rows in (first, second))
        )
        shortest = np.quantile(distance, 0.003)
        scales = np.geomspace(shortest, distance.max(), _SCALES)
        ring = np.searchsorted(np.geomspace(shortest, distance.max(), _RINGS), distance)
        pairs = np.bincount(ring)
        ring_means = sparse.csr_matrix((1 / pairs[ring], (ring, np.arange(len(ring)))))[pairs >= _MIN_PAIRS]
        kernels = ring_means @ (1 - np.exp(-0.5 * (distance[:, None] / np.append(1e-9 * shortest, scales)) ** 2))

        def variogram(layer: np.ndarray) -> np.ndarray:
            return ring_means @ (layer[first] - layer[second]) ** 2 / 2

        measured = [*map(variogram, factors), *(_latent_variogram(variogram(m), m.mean()) for m in marks)]
        mixes = np.reshape([_kernel_variances(kernels, semivariance) for semivariance in measured], (-1, _SCALES + 1))
        owners = [name for name, _ in (*surfaces, *patches)]
        real = np.vstack([scores, marks]).astype(np.float32)
        return cls(real, owners, len(scores), xy, rotation.astype(np.float32), scales, mixes)

    def draw(self, count: int, rng: np.random.Generator) -> np.ndarray:
        """Return `count` random stacks, as stacks × layers × rows."""
        rows = len(self._xy)
        frequencies = rng.normal(size=(_SCALES, _WAVES, 2)) / self._scales[:, None, None]
        phases = (frequencies.reshape(-1, 2) @ self._xy.T).astype(np.float32)
        waves = np.vstack([np.cos(phases), np.sin(phases)])
        heights = np.tile(np.repeat(np.sqrt(self._variances[:, 1:] / _WAVES), _WAVES, axis=1), 2).astype(np.float32)
        weights = self._as_layers(rng.standard_normal((count, *heights.shape), np.float32) * heights)
        stacks = (weights.reshape(-1, len(waves)) @ waves).reshape(count, -1, rows)
        # White noise is dear to draw, so each stack reads one long strip of it from another offset.
        strip = rng.standard_normal((len(heights), rows + count), np.float32)
        strip = self._as_layers(strip * np.sqrt(self._variances[:, :1]).astype(np.float32))[:, None]
        order = rng.permutation(rows)
        for offset, stack in enumerate(stacks):
            stack += strip[:, 0, offset : offset + rows].take(order, axis=1)
        # Scaled like the real ones, the smoothest maps come out a little rougher, which makes the test stricter.
        stacks -= stacks.mean(axis=2, keepdims=True)
        stacks /= np.sqrt(np.einsum("slr,slr->sl", stacks, stacks) / rows)[:, :, None] + np.float32(1e-9)
        for layer in range(self.surfaces, len(self.real)):
            outside = rows - int(self.real[layer].sum())
            stacks[:, layer] = stacks[:, layer] >= np.partition(stacks[:, layer], outside)[:, outside, None]
        return stacks

    def _as_layers(self, fields: np.ndarray) -> np.ndarray:
        """Rotate the factors back to surfaces, along the last axis but one. The fields of patches stay."""
        factors = self._rotation.shape[1]
        return np.concatenate([self._rotation @ fields[..., :factors, :], fields[..., factors:, :]], axis=-2)


def _layers(X: pd.DataFrame) -> tuple[list[tuple[str, np.ndarray]], list[tuple[str, np.ndarray]]]:
    """Return the surfaces and the patches that the predictors make, each with its predictor's name."""
    surfaces, patches = [], []
    for name, column in X.items():
        shares = column.value_counts(normalize=True).sort_index().sort_values(ascending=False, kind="stable")
        shares = shares[shares > 0]
        if is_categorical(column) or len(shares) <= 2:
            marks = [column == level for level in shares.index[int(len(shares) == 2) : _MAX_CLASSES]]
        elif shares.iloc[0] >= _MOSTLY_CONSTANT:
            usual = shares.index[0]
            marks = [column < usual, column > usual, column > column[column > usual].median()]
        else:
            scores, marks = ndtri(rankdata(column) / (len(column) + 1)), []
            surfaces.append((name, (scores - scores.mean()) / scores.std()))
        patches += [(name, mark.to_numpy()) for mark in marks if 0 < mark.sum() < len(mark)]
    return surfaces, patches


def _factors(scores: np.ndarray, first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the layers' maximum autocorrelation factors, and the matrix that turns those back into the layers.

    Unlike principal components, they are uncorrelated between the nearby rows `first` and `second` too, so a rough
    layer does not lend its roughness to a smooth one.
    """
    variances, axes = np.linalg.eigh(scores @ scores.T / scores.shape[1])
    axes, deviations = axes[:, variances > 1e-8], np.sqrt(variances[variances > 1e-8])
    whitened = (axes / deviations).T @ scores
    steps = whitened[:, first] - whitened[:, second]
    turn = np.linalg.eigh(steps @ steps.T)[1]
    return turn.T @ whitened, (axes * deviations) @ turn


def _pairs(xy: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the two rows and the distance of each pair on which variograms are measured."""
    origins, neighbours = rng.integers(len(xy), size=_NEIGHBOURHOODS), min(_NEIGHBOURS, len(xy) - 1)
    nearest = cKDTree(xy).query(xy[origins], neighbours + 1)[1][:, 1:]
    first = np.append(rng.integers(len(xy), size=_RANDOM_PAIRS), np.repeat(origins, neighbours))
    second = np.append(rng.integers(len(xy), size=_RANDOM_PAIRS), nearest)
    distance = np.linalg.norm(xy[first] - xy[second], axis=1)
    return first[distance > 0], second[distance > 0], distance[distance > 0]


def _latent_variogram(semivariance: np.ndarray, share: float) -> np.ndarray:
    """Return the variogram of the Gaussian field whose top `share` makes patches with this variogram.

    Where the field's correlation is r, the patches' semivariance is 2 T(t, √((1 − r) / (1 + r))), with T being
    Owen's function and t the level at which the field is cut.
    """
    field = np.append(0, np.geomspace(1e-6, 1.9, 200))
    return np.interp(semivariance, 2 * owens_t(ndtri(share), np.sqrt(field / (2 - field))), field)


def _kernel_variances(kernels: np.ndarray, semivariance: np.ndarray) -> np.ndarray:
    """Return the variance of white noise and of each kernel. Errors are relative, so that short distances count."""
    known = semivariance > 0
    if not known.any():
        return np.eye(kernels.shape[1])[-1]
    return nnls(kernels[known] / semivariance[known, None], np.ones(known.sum()), maxiter=1000)[0]
