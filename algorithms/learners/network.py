"""A small neural network."""

from __future__ import annotations

import numpy as np
from scipy.special import expit
from sklearn.neural_network import MLPClassifier

from ..runtime.monitor import checkpoint
from .base import Arrays, Learner
from .encoding import fit_scaling, scaled_inputs


class Network(Learner):
    """A neural network with one hidden layer of rectified units.

    Parameters
    ----------
    units : int, default=32
        The size of the hidden layer.
    passes : int, default=30
        The number of training passes, each over 2,000 draws from each class.
    seed : int, default=0
        The seed of the random draws.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = Network().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "network"

    def __init__(self, units: int = 32, passes: int = 30, seed: int = 0) -> None:
        self.units = units
        self.passes = passes
        self.seed = seed

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        arrays = fit_scaling(values)
        inputs = scaled_inputs(self.predictors_, values, arrays)
        rng = np.random.default_rng(self.seed)
        classes = np.flatnonzero(~present), np.flatnonzero(present)
        # Weight decay grows as the smaller class shrinks, so that a few records are not learned by heart.
        decay = 200 / min(map(len, classes))
        model = MLPClassifier((self.units,), alpha=decay, learning_rate_init=0.005, random_state=self.seed)
        for _ in range(self.passes):
            checkpoint()
            rows = np.concatenate([rng.choice(c, 2000, p=weight[c] / weight[c].sum()) for c in classes])
            model.partial_fit(inputs[rows], present[rows], classes=[False, True])
        (hidden, output), (hidden_bias, output_bias) = model.coefs_, model.intercepts_
        layers = {"hidden": hidden, "hidden_bias": hidden_bias, "output": output[:, 0], "intercept": output_bias}
        return {**arrays, **layers}

    def _predict(self, values: np.ndarray) -> np.ndarray:
        arrays = self.arrays_
        hidden = scaled_inputs(self.predictors_, values, arrays) @ arrays["hidden"] + arrays["hidden_bias"]
        return expit(np.maximum(hidden, 0) @ arrays["output"] + arrays["intercept"])
