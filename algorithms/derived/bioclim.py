"""Climate indices from arrays of months × cells, in °C and mm. docs/derived-predictors.md gives the formulas."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

Layers = Iterator[tuple[str, np.ndarray]]
# Quarters whose sums are this close are tied, whatever rounding a unit's conversion brought.
_TIE = 1e-3


def bioclim(low: np.ndarray, high: np.ndarray, mean: np.ndarray, rain: np.ndarray) -> Layers:
    warmth, wetness = _quarters(mean), _quarters(rain)
    daily, hottest, coldest = (high - low).mean(axis=0), high.max(axis=0), low.min(axis=0)
    yearly, total = hottest - coldest, rain.sum(axis=0)
    warmest, coolest, wettest, driest = warmth.max(axis=0), warmth.min(axis=0), wetness.max(axis=0), wetness.min(axis=0)
    yield "bio1", mean.mean(axis=0)
    yield "bio2", daily
    yield "bio3", 100 * daily / np.maximum(yearly, _TIE)
    yield "bio4", 100 * mean.std(axis=0)
    yield "bio5", hottest
    yield "bio6", coldest
    yield "bio7", yearly
    yield "bio8", _at_first(wetness >= wettest - _TIE, warmth) / 3
    yield "bio9", _at_first(wetness <= driest + _TIE, warmth) / 3
    yield "bio10", warmest / 3
    yield "bio11", coolest / 3
    yield "bio12", total
    yield "bio13", rain.max(axis=0)
    yield "bio14", rain.min(axis=0)
    yield "bio15", 100 * rain.std(axis=0) / (1 + total / 12)
    yield "bio16", wettest
    yield "bio17", driest
    yield "bio18", _at_first(warmth >= warmest - _TIE, wetness)
    yield "bio19", _at_first(warmth <= coolest + _TIE, wetness)


def monthly(mean: np.ndarray, rain: np.ndarray) -> Layers:
    for kind, months in (("temperature", mean), ("precipitation", rain)):
        for month, values in enumerate(months, 1):
            yield f"{kind}{month}", values


def indices(mean: np.ndarray, rain: np.ndarray, southern: np.ndarray) -> Layers:
    """Yield the climate indices by name.

    A ratio divides by at least 1, since nodata would drop deserts and ice caps from every model.
    """
    warmth, spread = (mean - 5).clip(min=0).sum(axis=0), np.ptp(mean, axis=0)
    biotemperature = mean.clip(0, 30).mean(axis=0)
    middle, ends = rain[3:9].sum(axis=0), rain[:3].sum(axis=0) + rain[9:].sum(axis=0)
    total, summer = middle + ends, np.where(southern, ends, middle)
    share = np.divide(summer, total, out=np.full_like(total, 0.5), where=total > 0)
    yield "warmth_index", warmth
    yield "coldness_index", (mean - 5).clip(max=0).sum(axis=0)
    yield "effective_warmth_index", warmth * (1 - spread / 100)
    yield "biotemperature", biotemperature
    yield "pet_ratio", 58.93 * biotemperature / np.maximum(total, 1)
    yield "humidity_index", total / np.maximum(warmth, 1)
    yield "summer_precipitation", summer
    yield "winter_precipitation", np.where(southern, middle, ends)
    yield "summer_precipitation_ratio", share
    yield "winter_precipitation_ratio", 1 - share
    yield "temperature_range", spread


def _quarters(months: np.ndarray) -> np.ndarray:
    """Return the sum of the three months that start with each month."""
    wrapped = np.concatenate([months, months[:2]])
    return wrapped[:-2] + wrapped[1:-1] + wrapped[2:]


def _at_first(marks: np.ndarray, values: np.ndarray) -> np.ndarray:
    # Eight-bit arithmetic on whole rows is several times quicker than argmax down the columns.
    first = 12 - (marks * np.arange(12, 0, -1, dtype=np.uint8)[:, None]).max(axis=0)
    return values[first, np.arange(values.shape[1])]
