"""Intervals for areas and their change, from how far the models of the folds and their thresholds disagree."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import stats

from ..learners.model import Model
from ..learners.predictors import encode_cells
from ..rasters.map_area import spread_cells
from ..rasters.stack import RasterStack
from .change import Reach, ThresholdedMap, open_thresholded_maps
from .extras import fold_models
from .marks import has_mark, is_suitable

# The columns of the percent changes, from full dispersal to none.
WITH, LIMITED, WITHOUT = (f"percent_change_{case}_dispersal" for case in ("with", "limited", "without"))
# The folds' models share their predictors, so the jackknife misses the error of choosing them. Doubling its variance
# covered the true change for at least 95% of virtual species that the benchmark `warming` does not use.
_FOR_SELECTION = 2
# Areas are compared on a lattice of up to so many cells each way.
_LATTICE = 250
# No fold's model is asked where the model itself is under this share of its threshold.
_SKIPPED_BELOW = 0.1


@dataclass(frozen=True)
class FoldPredictions:
    """A record of whether the model (first row) and each fold's model call some places suitable.

    All are false without data.
    """

    suitable: np.ndarray
    no_analogue: np.ndarray
    known: np.ndarray

    @property
    def counted(self) -> np.ndarray:
        """Whether each model calls each place suitable, and the place has an analogue."""
        return self.suitable & ~self.no_analogue


# Gives the predictions at points in a CRS.
FoldPredictor = Callable[[np.ndarray, np.ndarray, str], FoldPredictions]


def interval(area: float, by_fold: np.ndarray) -> tuple[float, float]:
    """Return the 95% interval of a positive amount, from what the fit without each fold gives for it.

    It is the jackknife's, on the logarithm. Without folds, it is NaN.
    """
    folds = len(by_fold)
    if folds < 2:
        return np.nan, np.nan
    if min(area, by_fold.min()) <= 0:
        return 0.0, float(area + _half_width(by_fold))
    reach = min(_half_width(np.log(by_fold)), np.log(1000))
    return float(area / np.exp(reach)), float(area * np.exp(reach))


def _half_width(by_fold: np.ndarray) -> float:
    return float(stats.t.ppf(0.975, len(by_fold) - 1) * np.sqrt(_FOR_SELECTION * (len(by_fold) - 1) * by_fold.var()))


def predictor_from_map(thresholded: ThresholdedMap) -> FoldPredictor:
    """Return the predictions of a map under its threshold and the alternatives."""
    return partial(_read, thresholded, thresholded.alternatives)


def _read(
    thresholded: ThresholdedMap, others: Sequence[float], x: np.ndarray, y: np.ndarray, crs: str
) -> FoldPredictions:
    stack = open_thresholded_maps([thresholded])
    values = stack.values_at(*stack.grid.cells(x, y, crs))[0]
    known = ~np.isnan(values)
    suitable = np.array([is_suitable(values, threshold) for threshold in (thresholded.threshold, *others)])
    return FoldPredictions(suitable, has_mark(values) & known & thresholded.marked, known)


def predictor_from_model(
    model: Model, stack: RasterStack, thresholded: ThresholdedMap, fold_thresholds: Sequence[float]
) -> FoldPredictor:
    """Return the predictions of a model's map `thresholded`, and of its fold models on its predictors in `stack`."""

    def predict(x: np.ndarray, y: np.ndarray, crs: str) -> FoldPredictions:
        own = _read(thresholded, [_SKIPPED_BELOW * thresholded.threshold], x, y, crs)
        asked = np.flatnonzero(own.suitable[1])
        values = encode_cells(stack.values_at(*stack.grid.cells(x[asked], y[asked], crs)), model.predictors)
        whole = np.isfinite(values).all(axis=0)
        values, suitable = (
            model.learner.core_values(values[:, whole]),
            np.zeros((1 + len(fold_thresholds), len(x)), bool),
        )
        suitable[0] = own.suitable[0]
        for row, fold, threshold in zip(suitable[1:], fold_models(model), fold_thresholds):
            row[asked[whole]] = fold.predict_encoded(fold.recode(values, model.core.predictors_)) >= threshold
        return FoldPredictions(suitable, own.no_analogue, own.known)

    return predict


class Intervals:
    """A lattice of the cells of the map `like`, on which the intervals of areas are estimated."""

    def __init__(self, like: ThresholdedMap) -> None:
        stack = open_thresholded_maps([like])
        cells = spread_cells(stack.window, _LATTICE)
        self._points = (*stack.grid.centres(*cells), stack.grid.crs)
        self._areas = np.nan_to_num(stack.grid.cell_areas(*cells)) * stack.window.size / len(cells[0])

    def same_as(self, other: Intervals) -> bool:
        return self._points[2] == other._points[2] and np.array_equal(self._points[:2], other._points[:2])

    def votes(self, predictor: FoldPredictor) -> FoldPredictions:
        return predictor(*self._points)

    def fold_areas(self, cells: np.ndarray, area: float) -> np.ndarray:
        """Return the area of each fold's row of `cells`, given that the first row, the map's own, covers `area`."""
        own, *by_fold = cells @ self._areas
        # The lattice stands for the map, so its areas are scaled to the map's.
        return np.array(by_fold) * (area / own if own else 1)

    def fold_shares(
        self, present: FoldPredictions, future: FoldPredictions, reach: Reach | None = None
    ) -> dict[str, np.ndarray]:
        """Return the future range as a share of the present one: (least, most) × models, for each percent change.

        The least takes all that has no analogue as unsuitable. The most takes as suitable what is so today, and what
        the model calls so. Without folds, there are none.
        """
        areas = self._areas * (present.known & future.known)
        now, new = present.counted, future.no_analogue
        if len(now) != len(future.suitable) or len(now) < 3 or not (now @ areas).all():
            return {}
        cases = {WITH: np.ones_like(now), WITHOUT: now}
        if reach:
            (x, y, crs), near = self._points, (future.suitable & ~now).any(axis=0)
            near[near] = reach(x[near], y[near], crs)
            cases[LIMITED] = now | near
        shares = {}
        for key, reached in cases.items():
            then = future.suitable & reached
            shares[key] = np.array([(cells @ areas) / (now @ areas) for cells in (then & ~new, then | (now & new))])
        return shares


def area_ends(name: str, area: float, by_fold: np.ndarray) -> dict[str, float]:
    """Return the columns for the ends of an area's interval, if there are folds."""
    return dict(zip((f"{name}_low_km2", f"{name}_high_km2"), interval(area, by_fold))) if len(by_fold) else {}


def change_ends(shares: Mapping[str, np.ndarray], change: Mapping[str, float]) -> dict[str, float]:
    """Return the columns for the ends of each percent change's interval, from `Intervals.fold_shares`."""
    ends = {}
    for key, (least, most) in shares.items():
        low, high = interval(least[0], least[1:])[0], interval(most[0], most[1:])[1]
        high = min(high, 1) if key == WITHOUT else high
        ends[f"{key}_low"], ends[f"{key}_high"] = min(100 * (low - 1), change[key]), max(100 * (high - 1), change[key])
    return ends
