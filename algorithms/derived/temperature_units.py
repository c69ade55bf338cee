"""Which unit temperatures are in.

The values alone cannot say: 250 is a cold day in kelvin and a warm one in tenths of a degree. The gap between
minimum and maximum can, since on land it is a few degrees to about twenty in every climate.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..runtime.monitor import note, warn

# In °C, a little beyond any monthly mean on Earth.
_COLDEST, _HOTTEST = -85, 60
_WIDEST_GAP = 25
# The year's mean gap in the driest highlands.
_WIDEST_REAL_GAP = 22


class Unit(NamedTuple):
    label: str
    per_degree: float
    zero: float

    def celsius(self, values: np.ndarray) -> np.ndarray:
        return (values - self.zero) / self.per_degree


UNITS = {
    "celsius": Unit("°C", 1, 0),
    "celsius_x10": Unit("°C × 10", 10, 0),
    "kelvin": Unit("kelvin", 1, 273.15),
    "kelvin_x10": Unit("kelvin × 10", 10, 2731.5),
    "fahrenheit": Unit("°F", 1.8, 32),
}


def temperature_unit(low: np.ndarray, high: np.ndarray, unit_name: str) -> Unit:
    """Return the unit of months × cells of the minimum and the maximum. A name other than auto is only checked."""
    seen = (
        f"The minimum temperature runs from {low.min():.5g} to {low.max():.5g}, and the maximum from "
        f"{high.min():.5g} to {high.max():.5g}"
    )
    if np.mean(low > high) > 0.5:
        raise InputError(f"{seen}. The minimum is the higher, so swap the two, or give both in one unit.")
    if np.mean(low > high) > 0.02:
        warn("In places the minimum temperature is above the maximum. Check that both are for the same period.")
    gap, ends = float(np.median((high - low).mean(axis=0))), np.array([low.min(), high.max()])
    possible = [key for key, unit in UNITS.items() if all(_COLDEST <= end <= _HOTTEST for end in unit.celsius(ends))]
    if unit_name != "auto":
        if unit_name not in possible:
            raise InputError(f"{seen}, which is impossible in {UNITS[unit_name].label}. Choose another unit.")
        return UNITS[unit_name]
    if (low == high).all():
        raise InputError("The minimum and maximum temperature are the same. Check the layers given for each.")
    possible = [key for key in possible if gap / UNITS[key].per_degree <= _WIDEST_GAP]
    # A maximum in tenths beside a minimum in degrees varies ten times as much.
    if not possible or high.std() > max(6 * low.std(), 30):
        raise InputError(
            f"{seen}, which fits no one unit. Check that both are temperatures in the same unit, and that their "
            "nodata value is set."
        )
    likely = _likely(possible, low, high, gap)
    if len(likely) > 1:
        labels = " or ".join(UNITS[key].label for key in likely)
        raise InputError(f"{seen}, which could be {labels}. Set the temperature unit.")
    note(f"Temperatures are read as {UNITS[likely[0]].label}.")
    return UNITS[likely[0]]


def _likely(possible: list[str], low: np.ndarray, high: np.ndarray, gap: float) -> list[str]:
    """Return the likely ones among the possible units.

    Tenths exist to be stored as whole numbers. Fahrenheit is rare, but most climates in °C would pass for it.
    """
    whole = bool((low % 1 == 0).all() and (high % 1 == 0).all())
    if "celsius" in possible and not (whole and gap > 20):
        return ["celsius", "fahrenheit"] if _odd_in_celsius(low, high).mean() > 0.2 else ["celsius"]
    if "kelvin" in possible and not whole:
        return ["kelvin"]
    if whole and possible == ["celsius_x10", "fahrenheit"] and gap / 1.8 > _WIDEST_REAL_GAP:
        return ["celsius_x10"]
    return possible


def _odd_in_celsius(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """Return a mask of the cells that are hotter all year than nearly any place, or whose summer is too hot for their
    winter.

    The limit on summers passes just above Death Valley, the Turpan basin and Yakutia.
    """
    return ((low + high).mean(axis=0) / 2 > 32) | (high.max(axis=0) > 46.5 + 0.35 * low.min(axis=0))
