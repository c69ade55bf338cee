"""Hierarchical non-linear PCA (Scholz and Vigário 2002).

An autoencoder with a tanh layer on each side of a linear bottleneck. Its error is the sum of the
reconstruction errors from the first component, the first two, and so on, which is what orders them.
"""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize

from ..runtime.monitor import advance

WEIGHT_DECAY = 0.001
# Small inputs start the tanh units in their linear range, and set the scale that the decay is meant for.
_SCALE = 0.1
_MAX_ROWS = 1_500
_MAX_STEPS = 3_000
_LAYERS = ("encoder", "bottleneck", "decoder", "output")

Weights = dict[str, np.ndarray]


def extract(weights: Weights, standard: np.ndarray) -> np.ndarray:
    """Return components × rows, from standardised predictors × rows."""
    return _layer(weights["bottleneck"], np.tanh(_layer(weights["encoder"], _SCALE * standard))) / _SCALE


def reconstruct(weights: Weights, components: np.ndarray) -> np.ndarray:
    """Return standardised predictors from the leading components, however many are given."""
    decoder = weights["decoder"][:, [*range(len(components)), -1]]
    return _layer(weights["output"], np.tanh(_layer(decoder, _SCALE * components))) / _SCALE


def train(standard: np.ndarray, rotation: np.ndarray, seed: int) -> Weights:
    """Return fitted weights. They start near linear PCA's `rotation`, so the result is at least about as good."""
    rng = np.random.default_rng(seed)
    data = _SCALE * standard[:, rng.permutation(standard.shape[1])[:_MAX_ROWS]]
    count, size = rotation.shape
    hidden = 4 + 2 * count
    shapes = [(hidden, size + 1), (count, hidden + 1), (hidden, count + 1), (size, hidden + 1)]
    start = [0.1 * rng.normal(size=shape) for shape in shapes]
    start[0][:count, :-1], start[3][:, :count] = rotation, rotation.T
    start[1][:, :count] = start[2][:count, :-1] = np.eye(count)
    start[2][count:] *= 10
    ends, steps = np.cumsum([part.size for part in start])[:-1], min(5 * data.shape[1], _MAX_STEPS)
    done = iter(range(1, 2 * steps + 2))

    def unpack(flat: np.ndarray) -> list[np.ndarray]:
        return [part.reshape(shape) for part, shape in zip(np.split(flat, ends), shapes)]

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        error, slopes = hierarchical_error(unpack(flat), data)
        return error + WEIGHT_DECAY * flat @ flat / 2, np.concatenate([s.ravel() for s in slopes]) + WEIGHT_DECAY * flat

    options = {"maxiter": steps, "maxfun": 2 * steps, "ftol": 1e-7, "maxcor": 20}
    flat = np.concatenate([part.ravel() for part in start])
    found = minimize(
        cost, flat, jac=True, method="L-BFGS-B", callback=lambda _: advance(next(done) / steps), options=options
    )
    weights = dict(zip(_LAYERS, unpack(found.x)))
    components = extract(weights, standard)
    left = [((reconstruct(weights, components[: k + 1]) - standard) ** 2).sum() for k in range(count)]
    return {**weights, "explained": -np.diff([1, *(np.array(left) / (standard**2).sum())])}


def hierarchical_error(layers: list[np.ndarray], data: np.ndarray) -> tuple[float, list[np.ndarray]]:
    """Return half the summed squared error of every nested set of components, and its gradient by layer."""
    encoder, bottleneck, decoder, output = layers
    hidden = np.tanh(_layer(encoder, data))
    components = _layer(bottleneck, hidden)
    # The output layer is linear, so its errors can be summed over rows in the small hidden space.
    weights, bias = output[:, :-1], output[:, -1:]
    centred = data - bias
    pulled, gram = weights.T @ centred, weights.T @ weights
    drive, error = decoder[:, -1:], len(components) * float((centred**2).sum()) / 2
    backs, total, products = [], np.zeros_like(pulled), np.zeros_like(gram)
    for at, component in enumerate(components):
        drive = drive + decoder[:, at : at + 1] * component
        active = np.tanh(drive)
        back = gram @ active - pulled
        error += float(np.vdot(active, back - pulled)) / 2
        total += active
        products += active @ active.T
        backs.append(back * (1 - active**2))
    # A component feeds every set that holds it.
    reaching = np.cumsum(backs[::-1], axis=0)[::-1]
    to_decoder = np.column_stack([np.einsum("khn,kn->hk", reaching, components), reaching[0].sum(axis=1)])
    to_bias = weights @ total.sum(axis=1) - len(components) * centred.sum(axis=1)
    to_output = np.column_stack([weights @ products - centred @ total.T, to_bias])
    at_components = np.einsum("khn,hk->kn", reaching, decoder[:, :-1])
    at_hidden = bottleneck[:, :-1].T @ at_components * (1 - hidden**2)
    return error, [_gradient(at_hidden, data), _gradient(at_components, hidden), to_decoder, to_output]


def _layer(weights: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    """Return a layer's output before its activation. The last column of the weights is the bias."""
    return weights[:, :-1] @ inputs + weights[:, -1:]


def _gradient(errors: np.ndarray, inputs: np.ndarray) -> np.ndarray:
    return np.column_stack([errors @ inputs.T, errors.sum(axis=1)])
