"""Rankers that ask a fitted model: permutation importance, SHAP and Boruta."""

from __future__ import annotations

import numpy as np
from scipy.stats import binom
from sklearn.base import clone

from ..learners.base import Learner, subsample_per_class
from ..learners.forest import Forest
from ..learners.predictors import encode, encoded
from ..measures.importance import permutation_drops
from ..measures.shapley import shap_values
from ..runtime.monitor import advance, stage
from ..runtime.tasks import run_tasks
from ..samples.folds import inner_folds, splits
from ..samples.samples import Samples

_ROWS_PER_CLASS = 1000
_SHAP_ROWS_PER_CLASS = 150
_BORUTA_ROUNDS = 100
_BORUTA_BATCH = 4
_BORUTA_ALPHA = 0.01


def permutation_importance(samples: Samples, learner: Learner, seed: int) -> np.ndarray:
    """Return the mean fall in AUC on held-out folds when a predictor is shuffled."""

    def drops(split: tuple[np.ndarray, np.ndarray]) -> np.ndarray:
        test = samples.take(split[1])
        train = samples.take(split[0]) if len(split[0]) else test
        fitted = clone(learner).fit(train.X, train.y, train.weight)
        return permutation_drops(fitted, test.take(subsample_per_class(test.y, _ROWS_PER_CLASS, seed)), seed)

    return np.mean(list(run_tasks(drops, splits(inner_folds(samples, seed)))), axis=0)


def shap_importance(samples: Samples, learner: Learner, seed: int) -> np.ndarray:
    """Return the mean absolute SHAP value, over as many presences as zeros."""
    fitted = clone(learner).fit(samples.X, samples.y, samples.weight)
    most = min(_SHAP_ROWS_PER_CLASS, samples.presences, len(samples) - samples.presences)
    values = encode(samples.X.iloc[subsample_per_class(samples.y, most, seed)], fitted.predictors_)
    reference = values[:, np.random.default_rng(seed).permutation(values.shape[1])[:12]]
    return np.abs(shap_values(fitted.predict_encoded, values, reference, seed)).mean(axis=1)


def boruta(samples: Samples, seed: int) -> np.ndarray:
    """Return the scores of Boruta (Kursa and Rudnicki 2010) on the down-sampled forest's impurity importance.

    In each round a predictor scores a hit if it beats the best shuffled copy of its own type, since
    impurity favours continuous predictors. Binomial tests confirm or reject it. The score is 2 if
    confirmed, 1 if still undecided and 0 if rejected, plus its mean importance, which is under 1.
    """
    predictors, values = encoded(samples.X)
    weight = samples.row_weights
    categorical = np.array([bool(predictor.levels) for predictor in predictors])
    verdict = np.ones(len(predictors))
    hits, importance, rounds_run = np.zeros((3, len(predictors)))

    def run_round(number: int) -> np.ndarray:
        rng = np.random.default_rng([seed, number])
        real = np.flatnonzero(verdict > 0)
        kinds = [real[categorical[real] == kind] for kind in (False, True)]
        shadows = np.concatenate([np.resize(kind, max(len(kind), 5)) for kind in kinds if len(kind)])
        inputs = np.vstack([values[real], rng.permuted(values[shadows], axis=1)])
        forest = Forest(seed=int(rng.integers(2**31)))
        forest.fit_encoded([predictors[at] for at in (*real, *shadows)], inputs, samples.y == 1, weight)
        own, copies = np.split(forest.importances_, [len(real)])
        return np.array([own, [copies[categorical[shadows] == categorical[at]].max() for at in real]])

    for done in range(_BORUTA_BATCH, _BORUTA_ROUNDS + 1, _BORUTA_BATCH):
        with stage((done - _BORUTA_BATCH) / _BORUTA_ROUNDS, done / _BORUTA_ROUNDS):
            rounds = np.array(list(run_tasks(run_round, range(done - _BORUTA_BATCH, done))))
        active = verdict > 0
        hits[active] += (rounds[:, 0] > rounds[:, 1]).sum(axis=0)
        importance[active] += rounds[:, 0].sum(axis=0)
        rounds_run[active] = done
        level, undecided = _BORUTA_ALPHA / len(predictors), verdict == 1
        verdict[undecided & (binom.sf(hits - 1, done, 0.5) < level)] = 2
        verdict[undecided & (binom.cdf(hits, done, 0.5) < level)] = 0
        if not (verdict == 1).any():
            break
    advance(1)
    return verdict + 0.999 * importance / rounds_run
