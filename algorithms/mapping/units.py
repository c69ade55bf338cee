"""Stops a projection onto layers in other units, which would give a plausible, wrong map."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
from scipy.stats import theilslopes

from ..errors import InputError
from ..geodesy import WGS84
from ..learners.model import Model
from ..learners.predictors import Predictor
from ..rasters.stack import RasterStack
from ..rasters.variable_names import is_precipitation, is_temperature, variable_of

_KELVIN = 273.15
# No air is warmer than this in °C, and few study areas stay under it in °C × 10.
_HOTTEST = 70
_LEAST_PAIRS = 12


def check_units(model: Model, stack: RasterStack, owner: str) -> None:
    """Raise `InputError` if the rasters seem to be in other units than the model's predictors.

    Where the rasters cover the training area, the same places are compared. Elsewhere only ranges can be.
    """
    measured = {at: p for at, p in enumerate(model.predictors) if not p.levels and p.low < p.high}
    problems = _same_places(model, stack, measured) if model.core is model.learner else None
    if problems is None:
        problems = _anywhere(stack, measured)
    if problems:
        raise InputError(
            f"{owner} seem to be in other units. {' '.join(problems)} Convert with the raster calculator, "
            "or turn off the check of units if the values are right."
        )


def _same_places(model: Model, stack: RasterStack, measured: Mapping[int, Predictor]) -> list[str] | None:
    """Return the problems that show at the training places.

    Reading every place can cost as much as a map, so a few are tried first. None if the rasters lack them.
    """
    training = model.training
    for every in (len(training.places) // 5 + 1, 1):
        lon, lat = training.places[::every].T
        given = stack.values_at(*stack.grid.cells(lon, lat, WGS84))
        known = np.isfinite(given).all(axis=0)
        trained, given = training.place_values[:, ::every][:, known], given[:, known]
        if known.sum() >= 4 and all(_plainly_alike(trained[at], given[at], p) for at, p in measured.items()):
            return []
    if known.sum() < _LEAST_PAIRS:
        return None
    causes = {at: _from_pairs(variable_of(p.name), trained[at], given[at]) for at, p in measured.items()}
    return [_problem(measured[at], given[at], cause) for at, cause in causes.items() if cause]


def _anywhere(stack: RasterStack, measured: Mapping[int, Predictor]) -> list[str]:
    """Return the problems that show in the rasters' ranges.

    Ever more cells are read, until they show that all is well.
    """
    for steps in (4, 7, 42):
        rows, columns = (
            part.reshape(steps, steps)[1:-1, 1:-1].ravel().astype(int) for part in stack.window.lattice(steps)
        )
        given = stack.values_at(rows, columns)
        given = given[:, np.isfinite(given).all(axis=0)]
        causes = {at: _from_ranges(p, given[at]) for at, p in measured.items() if given.size}
        problems = [_problem(measured[at], given[at], cause) for at, cause in causes.items() if cause]
        if given.size and not problems:
            break
    return problems


def _problem(predictor: Predictor, given: np.ndarray, cause: str) -> str:
    return (
        f"“{predictor.name}” runs from {given.min():.4g} to {given.max():.4g}, but from "
        f"{predictor.low:.4g} to {predictor.high:.4g} in training: {cause}."
    )


def _plainly_alike(trained: np.ndarray, given: np.ndarray, predictor: Predictor) -> bool:
    shift, spans = abs(given.mean() - trained.mean()), sorted([np.ptp(trained), np.ptp(given)])
    return bool(spans[1] <= 2.5 * spans[0] and shift < max(_HOTTEST, (predictor.high - predictor.low) / 3))


def _from_pairs(variable: str, trained: np.ndarray, given: np.ndarray) -> str:
    """Return why values at the same places seem to be in other units, or an empty string.

    A change of climate shifts a variable. A change of units also stretches its pattern, or shifts it by 273.
    """
    means = np.array([trained.mean(), given.mean()])
    for unit in (1, 10):
        apart = abs(np.ptp(means) / unit - _KELVIN) < 25 and np.ptp(means) > 3 * trained.std()
        if apart and 220 < means.max() / unit < 330 and not is_precipitation(variable):
            return "one is in kelvin"
    if min(trained.std(), given.std()) == 0 or np.corrcoef(trained, given)[0, 1] < 0.5:
        in_degrees = is_temperature(variable) and np.abs(means).min() < _HOTTEST < np.ptp(means)
        return "one is not in °C" if in_degrees else ""
    ratio = given.std() / trained.std()
    # One extreme cell must not pass for a stretch, so the median slope between places has to agree.
    if 1 / 6 < ratio < 6 or 1 / 4 < theilslopes(given, trained)[0] < 4:
        return ""
    return f"it varies about {max(ratio, 1 / ratio):.0f} times {'more' if ratio > 1 else 'less'} over the same places"


def _from_ranges(predictor: Predictor, given: np.ndarray) -> str:
    variable = variable_of(predictor.name)
    if is_temperature(variable):
        trained = max(-predictor.low, predictor.high)
        differ = (trained < _HOTTEST) != (abs(given).max() < _HOTTEST)
        return "one is in °C, and the other in °C × 10 or kelvin" if differ else ""
    if is_precipitation(variable) or variable == "elevation":
        return ""

    def inside(values: np.ndarray) -> float:
        return float(((values >= predictor.low) & (values <= predictor.high)).mean())

    conversions = {"divided by 10": given / 10, "less 273.15": given - _KELVIN, "plus 273.15": given + _KELVIN}
    fitting = [words for words, values in conversions.items() if inside(values) > 0.9]
    return f"it would fit {fitting[0]}" if fitting and inside(given) < 0.01 else ""
