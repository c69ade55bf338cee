"""The units of standard climate variables, where their values leave no doubt.

WorldClim 1.4 stores tenths of a degree and 2.1 degrees, often under the same names, so a name cannot tell.
"""

from __future__ import annotations

import re
from collections.abc import Mapping

import numpy as np

from .variable_names import is_precipitation, is_temperature, meaning, words
from .variable_titles import standard_variable

_CELSIUS, _TENTHS = "°C", "°C × 10"
# Each unit's steps in a degree, and its value at 0 °C. Fahrenheit is there only to raise doubt.
_SCALES = {_CELSIUS: (1, 0), _TENTHS: (10, 0), "K": (1, 273.15), "": (1.8, 32)}
# In °C, a little beyond what occurs on Earth.
_LIMITS = {"bio1": (-60, 35), "bio2": (0, 25), "bio5": (-35, 52), "bio6": (-75, 30), "bio7": (0, 75)}
_OTHER_LIMITS = (-75, 52)
_DIFFERENCES = ("bio2", "bio7")
# Where the highest value of a study area lies, if it is in the usual unit.
_USUAL = {"bio3": ("%", 5, 100), "bio15": ("%", 4, 300), "bio12": ("mm", 200, 12_000)}
_USUAL_RAIN = "mm", 40, 7_000


def units_from_values(columns: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Return the unit of each standard variable whose values, with those of its fellow layers, fit only one.

    >>> units_from_values({"bio1": np.array([12.0, 30.0]), "bio7": np.array([210.0, 340.0])})
    {'bio1': '°C × 10', 'bio7': '°C × 10'}
    >>> units_from_values({"bio1": np.array([12.0, 30.0])})
    {}
    """
    families: dict[tuple[str, bool], dict[str, np.ndarray]] = {}
    for name, values in columns.items():
        if standard_variable(name) and (found := meaning(name)) and np.isfinite(values).any():
            families.setdefault((found.rest, found.variable.startswith("bio")), {})[name] = values[np.isfinite(values)]
    return {name: unit for family in families.values() for name, unit in _family_units(family).items() if unit}


def _family_units(family: Mapping[str, np.ndarray]) -> dict[str, str]:
    """Return the units of layers that are named alike, and so probably have one source."""
    variables = {name: standard_variable(name) for name in family}
    whole = {name: bool((values % 1 == 0).all()) for name, values in family.items()}
    possible = {name: _possible(v, family[name], whole[name]) for name, v in variables.items() if is_temperature(v)}
    units = {}
    for name, own in possible.items():
        shared = own.intersection(*(other for key, other in possible.items() if whole[key] == whole[name]))
        fitting = shared or own
        # Tenths exist to be stored as whole numbers.
        units[name] = _CELSIUS if _CELSIUS in fitting and not whole[name] else min(fitting) if len(fitting) == 1 else ""
    # Temperatures in no known unit were stored with a scale, and then the other layers may have been too.
    if not all(possible.values()):
        return units
    degrees = set(units.values())
    wet = any(variable == "bio12" and _usual(variable, family[name]) for name, variable in variables.items())
    for name, variable in variables.items():
        if variable == "bio4":
            in_hundredths = degrees == {_CELSIUS} and 25 < family[name].max() < 2_500
            units[name] = "°C × 100" if in_hundredths else "°C × 1,000" * (degrees == {_TENTHS} and whole[name])
        elif variable == "elevation":
            units[name] = "m" * bool(re.match(r"wc \d", words(name)))
        elif variable in _USUAL or is_precipitation(variable):
            units[name] = _usual(variable, family[name]) or "mm" * (wet and variable not in _USUAL)
    return units


def _possible(variable: str, values: np.ndarray, whole: bool) -> set[str]:
    low, high = _LIMITS.get(variable, _OTHER_LIMITS)
    found = set()
    for unit in (_CELSIUS, _TENTHS) if whole else _SCALES:
        steps, zero = _SCALES[unit]
        degrees = (values - zero * (variable not in _DIFFERENCES)) / steps
        if low <= degrees.min() and degrees.max() <= high:
            found.add(unit)
    return found


def _usual(variable: str, values: np.ndarray) -> str:
    unit, low, high = _USUAL.get(variable, _USUAL_RAIN)
    return unit if low <= values.max() <= high and values.min() >= 0 else ""
