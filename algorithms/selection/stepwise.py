"""Backward stepwise logistic regression by AIC."""

from __future__ import annotations

from collections.abc import Collection, Iterator

import numpy as np
from scipy.special import expit

from ..learners.encoding import fit_scaling, scaled_inputs
from ..learners.predictors import encoded
from ..runtime.monitor import checkpoint
from ..runtime.tasks import run_tasks
from ..samples.samples import Samples


def stepwise_removals(samples: Samples, keep: Collection[str]) -> Iterator[tuple[str, float]]:
    """Yield, step by step, the predictor whose removal gives the lowest AIC, and the change in AIC.

    A predictor's linear and squared terms, or its indicators, leave together.
    """
    predictors, values = encoded(samples.X)
    blocks = []
    for predictor, row in zip(predictors, values[:, None]):
        block = scaled_inputs([predictor], row, fit_scaling(row), squares=True)
        blocks.append(block[:, 1:] if predictor.levels else block)
    design = np.column_stack([np.ones(len(samples)), *blocks])
    owner = np.repeat(["", *samples.names], [1, *(block.shape[1] for block in blocks)])
    weight = samples.row_weights / samples.row_weights.mean()
    aic, beta = _logistic(design, samples.y, weight, np.zeros(len(owner)))
    while len(set(owner)) > 2 and (options := [name for name in dict.fromkeys(owner[1:]) if name not in keep]):
        tasks = [(design, beta, owner != name) for name in options]
        fits = list(run_tasks(lambda task: _logistic(task[0][:, task[2]], samples.y, weight, task[1][task[2]]), tasks))
        best = min(range(len(options)), key=lambda at: fits[at][0])
        yield str(options[best]), fits[best][0] - aic
        (aic, beta), design, owner = fits[best], design[:, tasks[best][2]], owner[tasks[best][2]]


def _logistic(design: np.ndarray, y: np.ndarray, weight: np.ndarray, beta: np.ndarray) -> tuple[float, np.ndarray]:
    """Return AIC and coefficients, by Newton's method from `beta`. A faint ridge keeps separated classes finite."""

    def cost(beta: np.ndarray) -> float:
        odds = design @ beta
        return float(weight @ (np.logaddexp(0, odds) - y * odds) + 0.5e-6 * beta @ beta)

    beta = min(beta, np.zeros(len(beta)), key=cost)
    now = cost(beta)
    for _ in range(100):
        checkpoint()
        chance = expit(design @ beta)
        slope = design.T @ (weight * (y - chance)) - 1e-6 * beta
        rooted = design * np.sqrt(weight * chance * (1 - chance))[:, None]
        step = np.linalg.solve(rooted.T @ rooted + 1e-6 * np.eye(len(beta)), slope)
        while (after := cost(beta + step)) > now and np.abs(step).max() > 1e-9:
            step /= 2
        beta, gained, now = beta + step, now - after, after
        if gained < 1e-3:
            break
    return 2 * now + 2 * len(beta), beta
