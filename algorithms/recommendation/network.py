"""Softmax networks, trained with Adam on each site's counts. scikit-learn's have no dropout and need a row a record."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..learners.base import Arrays
from ..runtime.monitor import checkpoint
from .community import Community
from .encoding import TrainingData


@dataclass(frozen=True)
class NetworkSettings:
    """The architecture of a network, and how it is trained.

    `dropout` has a rate for each hidden layer. `noise` is added to the inputs in training.

    `waves` sines and cosines of the location let a small network follow ranges; `detail` is their typical frequency.
    """

    units: tuple[int, ...]
    dropout: tuple[float, ...]
    steps: int
    batch: int
    rate: float
    anneal: bool = False
    decay: float = 0
    noise: float = 0
    waves: int = 0
    detail: float = 0


def deep(community: Community, epochs: int) -> NetworkSettings:
    """Return the design of the GeoLifeCLEF 2019 network.

    A batch holds 2,000 records on average, or a twentieth of them if that is less.
    """
    batches = max(community.records / 2000, 20)
    batch = int(np.ceil(len(community.sites) / batches))
    return NetworkSettings((256,) * 5, (0, 0.02, 0, 0.02, 0), round(epochs * batches), batch, 1e-3)


def compact(community: Community, waves: int, detail: float, noise: float) -> NetworkSettings:
    steps = int(np.clip(len(community.sites) / 8, 100, 4000))
    return NetworkSettings((128, 128), (0.1, 0.1), steps, 128, 4e-3, True, 0.05, noise, waves, detail)


def fit(training: TrainingData, seed: int, design: NetworkSettings) -> Arrays:
    community, rng = training.community, np.random.default_rng(seed)
    waves = design.waves if training.spatial else 0
    frequencies = rng.normal(size=(training.spatial, waves)) * design.detail * np.geomspace(0.3, 2, waves)
    arrays = {"waves": frequencies.astype(np.float32)}
    own = _own_outputs(community)
    pooled = sparse.csr_matrix(community.counts[:, own:].sum(axis=1))
    targets = sparse.hstack([community.counts[:, :own], pooled], "csr") / np.float32(community.by_site.mean())
    widths = [training.inputs.shape[1] + 2 * waves, *design.units, own + 1]
    weights = [
        rng.standard_normal(shape, np.float32) / np.float32(shape[0] ** 0.5) for shape in zip(widths, widths[1:])
    ]
    biases = [np.zeros(width, np.float32) for width in widths[1:]]
    # It starts as the frequency model, so it spends no steps on learning which species are rare.
    weights[-1] *= 0.1
    biases[-1][:] = np.log(np.asarray(targets.mean(axis=0)).ravel() + 1e-8)
    moments = [(np.zeros_like(part), np.zeros_like(part)) for part in (*weights, *biases)]
    for step in range(1, design.steps + 1):
        checkpoint()
        rows = rng.integers(len(training.inputs), size=design.batch)
        inputs = _with_fourier_features(training.inputs[rows], arrays["waves"])
        if design.noise:
            inputs += np.float32(design.noise) * rng.standard_normal(inputs.shape, np.float32)
        masks = [
            (rng.random((design.batch, units), np.float32) >= rate) / np.float32(1 - rate) if rate else None
            for units, rate in zip(design.units, design.dropout)
        ]
        slopes = gradients(weights, biases, inputs, targets[rows].toarray().astype(np.float32), masks)
        rate = design.rate * (min(step / 20, 1) * (1 - step / design.steps) if design.anneal else 1)
        for weight in weights if design.decay else ():
            weight *= 1 - rate * design.decay
        for part, slope, (mean, square) in zip((*weights, *biases), slopes, moments):
            mean += 0.1 * (slope - mean)
            # The constant keeps idle units' moments from fading into subnormal numbers, which are slow.
            square += 0.001 * (slope * slope + 1e-16 - square)
            part -= rate * (1 - 0.999**step) ** 0.5 / (1 - 0.9**step) * mean / np.sqrt(square)
    for layer, (weight, bias) in enumerate(zip(weights, biases)):
        arrays.update({f"weight{layer}": weight, f"bias{layer}": bias})
    return arrays


def predictor(training: TrainingData, arrays: Arrays) -> Callable[[np.ndarray], np.ndarray]:
    layers = range(sum(key.startswith("weight") for key in arrays))
    weights, biases = ([arrays[f"{key}{layer}"] for layer in layers] for key in ("weight", "bias"))
    rare = training.community.frequency[len(biases[-1]) - 1 :]

    def predict(inputs: np.ndarray) -> np.ndarray:
        shares = _forward(weights, biases, _with_fourier_features(inputs, arrays["waves"]), [None] * len(layers))[-1]
        return np.hstack([shares[:, :-1], shares[:, -1:] * (rare / rare.sum())])

    return predict


def gradients(
    weights: list[np.ndarray],
    biases: list[np.ndarray],
    inputs: np.ndarray,
    counts: np.ndarray,
    masks: list[np.ndarray | None],
) -> list[np.ndarray]:
    """Return the gradients of the cross-entropy of the counts, averaged over rows: for the weights, then for the
    biases.
    """
    *layers, shares = _forward(weights, biases, inputs, masks)
    error = (shares * counts.sum(axis=1, keepdims=True) - counts) / len(counts)
    for_weights, for_biases = [], []
    for at in reversed(range(len(weights))):
        for_weights.append(layers[at].T @ error)
        for_biases.append(error.sum(axis=0))
        if at:
            error = (error @ weights[at].T) * (layers[at] > 0)
            if (mask := masks[at - 1]) is not None:
                error *= mask
    return for_weights[::-1] + for_biases[::-1]


def _forward(
    weights: list[np.ndarray], biases: list[np.ndarray], inputs: np.ndarray, masks: list[np.ndarray | None]
) -> list[np.ndarray]:
    layers = [inputs]
    for weight, bias, mask in zip(weights[:-1], biases, masks):
        hidden = np.maximum(layers[-1] @ weight + bias, 0)
        layers.append(hidden if mask is None else hidden * mask)
    scores = layers[-1] @ weights[-1] + biases[-1]
    shares = np.exp(np.maximum(scores - scores.max(axis=1, keepdims=True), -40))
    return [*layers, shares / shares.sum(axis=1, keepdims=True)]


def _with_fourier_features(inputs: np.ndarray, waves: np.ndarray) -> np.ndarray:
    phase = inputs[:, : len(waves)] @ waves
    return np.hstack([inputs, np.sin(phase), np.cos(phase)])


def _own_outputs(community: Community) -> int:
    """Return how many species have an output of their own.

    The species that hold 95% of the records have an output each. The others share the last, by frequency.
    """
    needed = np.searchsorted(np.cumsum(community.by_species), 0.95 * community.records) + 1
    return min(int(np.clip(needed, 255, 2047)), len(community.species))
