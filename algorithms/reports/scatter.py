"""The scatterplot matrix."""

from __future__ import annotations

import numpy as np
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure

from ..learners.predictors import encoded
from ..samples.samples import Samples
from .drawing import ACCENT, as_picture, short

MOST_IN_MATRIX = 64


@as_picture
def scatter_matrix(samples: Samples) -> Figure:
    """Draw every pair of predictors, painted as one picture, since thousands of small axes would take minutes."""
    predictors, values = encoded(samples.X.iloc[:, :MOST_IN_MATRIX])
    n = len(predictors)
    side = int(np.clip(1500 // n, 24, 160))
    low, span = values.min(axis=1, keepdims=True), np.ptp(values, axis=1, keepdims=True)
    pixels = (2 + np.where(span > 0, (values - low) / np.where(span > 0, span, 1), 0.5) * (side - 6)).astype(int)
    picture = np.full((n * side, n * side, 3), 255, np.uint8)
    for label, colour, most in ((0, "#8fb4cc", 4000), (1, ACCENT, 500)):
        shown = pixels[:, np.random.default_rng(0).permutation(np.flatnonzero(samples.y == label))[:most]]
        for row in range(n):
            down, across = (row + 1) * side - 2 - shown[row], shown[: row + 1] + side * np.arange(row + 1)[:, None]
            for shift in range(1 if side < 50 else 4):
                picture[down + shift // 2, across + shift % 2] = np.multiply(to_rgb(colour), 255)
    for row in range(n):
        picture[(row + 1) * side - 1, : (row + 1) * side] = picture[row * side :, (row + 1) * side - 1] = 215
    inches = min(1.5 + 0.9 * n, 9.5)
    figure = Figure((inches, inches))
    axes = figure.subplots()
    axes.imshow(picture, extent=(-0.5, n - 0.5, n - 0.5, -0.5), interpolation="none")
    names, size = [short(samples.labels.code(predictor.name), 20) for predictor in predictors], min(9.5, 480 / n)
    axes.set_xticks(range(n), names, rotation=90, size=size)
    axes.set_yticks(range(n), names, size=size)
    axes.tick_params(length=0)
    return figure
