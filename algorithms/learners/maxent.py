"""MaxEnt (Phillips et al. 2006, 2017), with the features, penalties and outputs of the R package maxnet."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache

import numpy as np
import pandas as pd
from scipy.special import expit, softmax

from .. import defaults
from ..errors import InputError
from . import maxent_features as mf
from .base import Arrays, Learner, row_keys
from .maxent_solver import solve
from .predictors import Predictor

# maxnet's logistic form makes every presence count as this much of a background point. That also keeps
# the fit finite when presences lie outside the background's range.
_PRESENCE_AS_BACKGROUND = 0.01

# The two predictors, the range that their product is clamped to, and its coefficient.
_Product = tuple[int, int, float, float, float]


class MaxEnt(Learner):
    """MaxEnt: the distribution closest to the background that matches the presences' mean features.

    It has the features, penalties and outputs of the R package maxnet (Phillips et al. 2017).

    Parameters
    ----------
    features : str, default="auto"
        MaxEnt's feature classes, as letters: l (linear), q (quadratic), p (product), h (hinge) and t (threshold).
        "auto" chooses by the number of presences, as maxnet does.
    regularization : float, default=1.0
        The multiplier of MaxEnt's penalties. A higher one gives smoother responses.
    add_presences : bool, default=True
        Whether MaxEnt adds to the background those presences whose values it lacks.
    scale : {"cloglog", "logistic", "raw"}, default="cloglog"
        The output. All three rank places alike, and the raw one sums to 1 over the background.
    tolerance : float, default=1e-5
        The fit ends when a step promises less gain than this.
    clamp : bool, default=True
        Whether predictors and features are held within their training range.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The labels. The second marks the presences.
    predictors_ : list of Predictor
        Each predictor's name, and its training range or classes.
    gain : float
        The regularised training gain.

    Examples
    --------
    >>> X = [[degrees] for degrees in range(40)]
    >>> model = MaxEnt().fit(X, [degrees >= 30 for [degrees] in X])
    >>> model.predict([[5], [36]]).tolist()
    [False, True]
    """

    method_name = "maxent"
    link_name = "logarithm of the raw output"

    def __init__(
        self,
        features: str = "auto",
        regularization: float = 1.0,
        add_presences: bool = True,
        scale: str = "cloglog",
        tolerance: float = 1e-5,
        clamp: bool = True,
    ) -> None:
        self.features = features
        self.regularization = regularization
        self.add_presences = add_presences
        self.scale = scale
        self.tolerance = tolerance
        self.clamp = clamp

    def start_from(self, other: MaxEnt | None) -> MaxEnt:
        """Begin the next fit at the solution of a similar model. It ends at the same optimum, sooner."""
        self._start = {} if other is None else other._coefficients()
        return self

    @property
    def gain(self) -> float:
        """The regularised training gain."""
        return float(self.arrays_["gain"])

    def log_density(self, values: np.ndarray) -> np.ndarray:
        """Return the logarithm of the raw output, which sums to 1 over the training background."""
        return self._terms(values, *self._collapsed) + self.arrays_["intercept"]

    link = log_density

    def rescorer(self, values: np.ndarray) -> Callable[[int, np.ndarray], np.ndarray]:
        """Return a rescorer that computes again only the terms that hold the replaced predictor."""
        whole = self.log_density(values)

        @lru_cache(maxsize=1)
        def without(index: int) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
            tables = {at: table for at, table in self._collapsed[0].items() if at == index}
            products = [product for product in self._collapsed[1] if index in product[:2]]

            def terms(row: np.ndarray) -> np.ndarray:
                return self._terms([*values[:index], row, *values[index + 1 :]], tables, products)

            return whole - terms(values[index]), terms

        # Rounding keeps equal rows tied, whichever way their sums were formed.
        return lambda index, row: np.round(without(index)[0] + without(index)[1](row), 9)

    def gain_by_predictor(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Return each predictor's part of the regularised training gain, given the training data. The parts sum to it.

        All coefficients grow together from zero to their fitted values, and each feature is credited with the
        gain that its own growth brings, less its penalty (the Aumann-Shapley value). A product's credit is
        shared equally. Unlike maxent.jar's, this does not depend on the solver's path.
        """
        features, prior, _ = self._problem(values, present, weight)
        beta = _starting_point(features, self.predictors_, self._coefficients())
        if beta is None:
            return np.zeros(len(values))
        exponent, density = self.log_density(values), np.zeros(len(prior))
        for node, share in zip(*np.polynomial.legendre.leggauss(16)):
            # Most of the gain comes early, so the nodes crowd towards zero.
            root = (node + 1) / 2
            density += share * root * softmax(root**2 * exponent + np.log(prior))
        credit = beta * (
            features.target - features.rows.means(density)
        ) - self.regularization * features.penalty * np.abs(beta)
        partner = np.where(features.kind == mf.PRODUCT, features.detail, features.predictor)
        return np.bincount(np.append(features.predictor, partner), np.tile(credit / 2, 2), len(values))

    def _terms(
        self, values: Sequence[np.ndarray] | np.ndarray, tables: dict[int, _LookupTable], products: list[_Product]
    ) -> np.ndarray:
        """Return the sum of these look-up tables and products at each row."""
        total, scaled = np.zeros(max((row.shape for row in values), key=len)), {}
        for index in sorted({*tables, *(at for product in products for at in product[:2])}):
            predictor = self.predictors_[index]
            if predictor.levels:
                total += tables[index].levels.take(values[index].astype(np.intp))
                continue
            clamped = np.clip(values[index], predictor.low, predictor.high)
            if index in tables:
                tables[index].add_to(total, (clamped - predictor.low) / (predictor.high - predictor.low))
            if not self.clamp:
                # Hinges and thresholds level off by their definition, so only the other features go on.
                total += (tables[index].slope if index in tables else 0) * (values[index] - clamped)
                clamped = np.array(values[index], float)
            clamped /= mf.magnitude(predictor)
            scaled[index] = clamped
        term = np.empty_like(total)
        for first, second, low, high, coefficient in products:
            np.multiply(scaled[first], scaled[second], out=term)
            if self.clamp:
                term.clip(low, high, out=term)
            term *= coefficient
            total += term
        return total

    def _problem(
        self, values: np.ndarray, present: np.ndarray, weight: np.ndarray
    ) -> tuple[mf.Features, np.ndarray, np.ndarray]:
        """Return the features, and each row's share of the density's base and its weight as background."""
        classes = feature_classes(self.features, int(present.sum()))
        if not self.regularization > 0:
            raise InputError("MaxEnt's regularisation multiplier must be above 0. The usual value is 1.")
        background = ~present
        if self.add_presences:
            background |= ~has_equal_row(values, background)
        relative = weight / np.where(present, weight[present].mean(), weight[~present].mean())
        prior = relative * (background + _PRESENCE_AS_BACKGROUND * present)
        return (
            mf.Features(self.predictors_, values, present, weight, classes),
            prior / prior.sum(),
            relative * background,
        )

    def _fit(self, values: np.ndarray, present: np.ndarray, weight: np.ndarray) -> Arrays:
        features, prior, share = self._problem(values, present, weight)
        start = _starting_point(features, self.predictors_, self.__dict__.pop("_start", {}))
        solution = solve(features, prior, self.regularization, start, self.tolerance)
        exponent, share = solution.exponent[share > 0], share[share > 0]
        peak = exponent.max()
        mass = share * np.exp(exponent - peak)
        intercept = -peak - np.log(mass.sum())
        chosen = solution.features
        return {
            **{key: getattr(features, key)[chosen] for key in ("kind", "predictor", "detail", "low", "high")},
            "coefficient": solution.coefficients,
            "intercept": np.array(intercept),
            "entropy": np.array(-mass @ exponent / mass.sum() - intercept),
            "gain": np.array(solution.gain),
        }

    def _prepare(self, arrays: Arrays) -> None:
        if self.scale not in defaults.MAXENT_SCALES:
            raise InputError(f"MaxEnt has no output “{self.scale}”. Choose {', '.join(defaults.MAXENT_SCALES)}.")
        self.__dict__.pop("_collapsed", None)

    @cached_property
    def _collapsed(self) -> tuple[dict[int, _LookupTable], list[_Product]]:
        """The terms as look-up tables and products. They are made on first use: most fits never predict."""
        tables: dict[int, _LookupTable] = {}
        products = []
        keys = ("kind", "predictor", "detail", "low", "high", "coefficient")
        for kind, index, detail, low, high, coefficient in zip(*(self.arrays_[key].tolist() for key in keys)):
            if kind in (mf.PRODUCT, mf.QUADRATIC):
                products.append((index, detail if kind == mf.PRODUCT else index, low, high, coefficient))
            else:
                if index not in tables:
                    tables[index] = _LookupTable(self.predictors_[index])
                tables[index].include(kind, detail, coefficient)
        return tables, products

    def _predict(self, values: np.ndarray) -> np.ndarray:
        log_raw = self.log_density(values)
        if self.scale == "raw":
            return np.exp(np.minimum(log_raw, 80))
        log_raw += self.arrays_["entropy"]
        return expit(log_raw) if self.scale == "logistic" else -np.expm1(-np.exp(np.minimum(log_raw, 80)))

    def _coefficients(self) -> dict[tuple[int, str, object], float]:
        """Return the coefficients by kind, predictor name and detail, which mean the same in any model."""
        names = [predictor.name for predictor in self.predictors_]
        listed = zip(*(self.arrays_[key].tolist() for key in ("kind", "predictor", "detail", "coefficient")))
        return {
            (kind, names[at], names[detail] if kind == mf.PRODUCT else detail): beta
            for kind, at, detail, beta in listed
        }


class _LookupTable:
    """All of one predictor's linear, hinge, threshold or level terms, collapsed into look-ups."""

    _KNOTS = np.linspace(0, 1, mf.HINGE_BINS + 1)

    def __init__(self, predictor: Predictor) -> None:
        self._predictor = predictor
        # The extra entry is where an unseen level's code of -1 lands.
        self.levels = np.zeros(len(predictor.levels) + 1)
        self.slope = 0.0
        self._at_knots = np.zeros(mf.HINGE_BINS + 1)
        self._steps = np.zeros(mf.THRESHOLD_BINS + 1)

    def include(self, kind: int, detail: int, coefficient: float) -> None:
        """Add one feature's term to the table."""
        predictor, unit, knot = self._predictor, self._KNOTS, detail / mf.HINGE_BINS
        if kind == mf.CATEGORY:
            self.levels[detail] += coefficient
        elif kind == mf.THRESHOLD:
            self._steps[detail:] += coefficient
        elif kind == mf.HINGE:
            self._at_knots += coefficient * np.maximum(unit - knot, 0) / (1 - knot)
        elif kind == mf.REVERSE_HINGE:
            self._at_knots += coefficient * np.minimum(unit / knot, 1)
        elif kind == mf.LINEAR:
            value = predictor.low + unit * (predictor.high - predictor.low)
            self._at_knots += coefficient * value / mf.magnitude(predictor)
            self.slope += coefficient / mf.magnitude(predictor)
        else:
            raise ValueError("unknown kind of feature")

    def add_to(self, total: np.ndarray, unit: np.ndarray) -> None:
        """Add the terms for values scaled to the range 0 to 1."""
        if self._steps.any():
            total += self._steps.take((unit * mf.THRESHOLD_BINS).astype(np.intp), mode="clip")
        if self._at_knots.any():
            slope = np.diff(self._at_knots) * mf.HINGE_BINS
            bins = (unit * mf.HINGE_BINS).astype(np.intp)
            total += (self._at_knots[:-1] - slope * self._KNOTS[:-1]).take(bins, mode="clip")
            unit *= slope.take(bins, mode="clip")
            total += unit


def feature_classes(features: str, presences: int) -> str:
    """Return the letters of the feature classes, with "auto" resolved for this number of presences."""
    letters = "".join(filter(str.isalnum, features.lower()))
    if letters in ("", "auto", "default"):
        return mf.default_classes(presences)
    if set(letters) - set("lqpht"):
        raise InputError(
            f"“{features}” is not a set of MaxEnt features. Use “auto”, or letters such as “lqh” from "
            "l (linear), q (quadratic), p (product), h (hinge) and t (threshold)."
        )
    return letters


def has_equal_row(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return whether each row has an equal among the marked rows."""
    key = row_keys(values)
    found = among.copy()
    found[~among] = pd.Index(key[~among]).isin(key[among])
    return found


def _starting_point(
    features: mf.Features, predictors: Sequence[Predictor], earlier: dict[tuple[int, str, object], float]
) -> np.ndarray | None:
    """Return an earlier model's coefficients in the order of these features, or None if it had none."""
    if not earlier:
        return None
    place = {predictor.name: index for index, predictor in enumerate(predictors)}
    rows = [
        (kind, place.get(name, -1), place.get(str(detail), -1) if kind == mf.PRODUCT else detail)
        for kind, name, detail in earlier
    ]
    radix = np.array([2**40, 2**20, 1])
    keys = radix @ [features.kind, features.predictor, features.detail]
    wanted = np.array(rows) @ radix
    start = np.zeros(len(keys))
    if len(keys):
        at = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        found = keys[at] == wanted
        start[at[found]] = np.fromiter(earlier.values(), float)[found]
    return start
