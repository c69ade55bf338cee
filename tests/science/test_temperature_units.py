"""Fahrenheit is never taken for another unit where the values can tell."""

import numpy as np
import pytest

from redstart.algorithms.derived.temperature_units import UNITS, temperature_unit
from redstart.algorithms.errors import InputError

# The annual mean, half the annual range, and the daily range, in °C.
CLIMATES = {
    "high Arctic": (-15, 18, 6),
    "Arctic island": (-6, 11, 5),
    "Antarctic plateau": (-52, 17, 8),
    "subantarctic island": (1, 1, 4),
    "tropical summit": (0.5, 0.5, 11),
    "northern coast": (4, 6, 5),
    "Siberia": (-14, 31, 12),
    "temperate": (10, 9, 9),
    "continental desert": (14, 20, 12),
    "hot desert": (25, 14, 15),
    "Sahel": (30, 5, 15),
    "atoll": (27, 0.5, 4.5),
}


def months(climate, word, whole):
    middle, swing, gap = CLIMATES[climate]
    mean = middle + swing * np.cos(np.arange(12) * np.pi / 6)[:, None] + np.linspace(-0.5, 0.5, 20)
    stored = np.array([mean - gap / 2, mean + gap / 2]) * UNITS[word].per_degree + UNITS[word].zero
    return stored.round() if whole else stored


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("climate", CLIMATES)
def test_fahrenheit_is_asked_about_and_celsius_is_not(climate, whole):
    with pytest.raises(InputError, match="could be .* or °F. Set the temperature unit"):
        temperature_unit(*months(climate, "fahrenheit", whole), "auto")
    assert temperature_unit(*months(climate, "celsius", whole), "auto") == UNITS["celsius"]
