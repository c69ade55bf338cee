"""Probabilities of presence from suitability, where the zeros are real absences."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learners.base import Learner, apply_calibration, log_odds
from ..samples.folds import splits
from ..samples.samples import Samples
from .position import TERM_PENALTY, fit_logistic

# A model without skill gives nearly the same probability everywhere, but its map keeps its order.
_MIN_SLOPE = 0.01


@dataclass(frozen=True)
class Calibration:
    """The `line` that turns log odds of suitability into those of presence, and how well that works.

    `held_out` has each row's probability by the other folds' line.
    """

    line: np.ndarray
    y: np.ndarray
    held_out: np.ndarray

    @property
    def brier(self) -> float:
        return float(np.mean((self.held_out - self.y) ** 2))

    @property
    def brier_by_chance(self) -> float:
        """The score of giving every site the share of sites that are occupied."""
        return float(self.y.var())

    def tenths(self) -> pd.DataFrame:
        """Return `by_tenths` of the held-out probabilities."""
        return by_tenths(self.y, self.held_out)


def gives_probability(learner: Learner, samples: Samples) -> bool:
    """Return whether a model of these samples is calibrated. MaxEnt always keeps the outputs of maxnet."""
    return samples.absence_type == "absences" and learner.core.method_name != "maxent"


def calibrate(y: np.ndarray, held_out: np.ndarray, fold: np.ndarray) -> Calibration:
    """Fit Platt's line to held-out suitability."""
    probability = np.empty(len(y))
    for train, test in splits(fold):
        probability[test] = apply_calibration(held_out[test], _fit_platt(y[train], held_out[train]))
    return Calibration(_fit_platt(y, held_out), y, probability)


def by_tenths(y: np.ndarray, probability: np.ndarray) -> pd.DataFrame:
    """Return the sites, the mean probability and the share occupied, for each tenth of the sites by probability."""
    tenth = np.argsort(np.argsort(probability, kind="stable")) * 10 // len(y)
    rows = pd.DataFrame({"predicted": probability, "observed": y}).groupby(tenth)
    return rows.mean().assign(sites=rows.size())


def _fit_platt(y: np.ndarray, suitability: np.ndarray) -> np.ndarray:
    odds, weight, ones = log_odds(suitability), np.ones(len(y)), np.ones((len(y), 1))
    line = fit_logistic(np.column_stack([ones, odds]), y, weight, np.array([1e-4, TERM_PENALTY])).coefficients
    if line[1] >= _MIN_SLOPE:
        return line
    return np.array([log_odds(np.array(y.mean())) - _MIN_SLOPE * odds.mean(), _MIN_SLOPE])
