"""What people call the standard variables and Redstart's derived layers."""

from __future__ import annotations

import re
from functools import lru_cache

from .variable_names import meaning, words

_QUARTERS = ("wettest", "driest", "warmest", "coldest")
_BIOCLIM = (
    "Annual mean temperature",
    "Mean diurnal range",
    "Isothermality",
    "Temperature seasonality",
    "Maximum temperature of the warmest month",
    "Minimum temperature of the coldest month",
    "Temperature annual range",
    *(f"Mean temperature of the {kind} quarter" for kind in _QUARTERS),
    "Annual precipitation",
    "Precipitation of the wettest month",
    "Precipitation of the driest month",
    "Precipitation seasonality",
    *(f"Precipitation of the {kind} quarter" for kind in _QUARTERS),
)
_MONTHS = (
    *("January", "February", "March", "April", "May", "June"),
    *("July", "August", "September", "October", "November", "December"),
)
_MONTHLY = {
    "tmin": "Minimum temperature",
    "tmax": "Maximum temperature",
    "tmean": "Mean temperature",
    "prec": "Precipitation",
}
_STANDARD = {
    **{f"bio{number}": title for number, title in enumerate(_BIOCLIM, 1)},
    **{f"{key}{at}": f"{title} in {month}" for key, title in _MONTHLY.items() for at, month in enumerate(_MONTHS, 1)},
    "elevation": "Elevation",
}
# The units in which Redstart writes its layers. Another source may use one of these names with another unit.
DERIVED_UNITS = {
    **{f"bio{number}": "°C" if number < 12 else "mm" for number in range(1, 20)},
    "bio3": "%",
    "bio4": "°C × 100",
    "bio15": "%",
    **{f"temperature{month}": "°C" for month in range(1, 13)},
    **{f"precipitation{month}": "mm" for month in range(1, 13)},
    **dict.fromkeys(("warmth_index", "coldness_index", "effective_warmth_index"), "°C · months"),
    **dict.fromkeys(("biotemperature", "temperature_range"), "°C"),
    **dict.fromkeys(("summer_precipitation", "winter_precipitation"), "mm"),
    **dict.fromkeys(("elevation", "relief", "slope_position"), "m"),
    **dict.fromkeys(("latitude", "longitude", "slope"), "°"),
    "solar_radiation": "MJ/m²",
    "roughness": "m²",
    **dict.fromkeys(("pet_ratio", "humidity_index", "summer_precipitation_ratio", "winter_precipitation_ratio"), ""),
    **dict.fromkeys(("northness", "eastness", "dissection", "surface_relief_ratio", "curvature", "sky_view"), ""),
    **dict.fromkeys(("surface_area_ratio", "compound_topographic_index", "heat_load", "radiation_aspect_index"), ""),
}
_DERIVED = {
    **{name: name.replace("_", " ").capitalize() for name in DERIVED_UNITS},
    **{f"temperature{at}": _STANDARD[f"tmean{at}"] for at in range(1, 13)},
    **{f"precipitation{at}": _STANDARD[f"prec{at}"] for at in range(1, 13)},
    "pet_ratio": "Potential evapotranspiration ratio",
}
_PATCH = re.compile(r"(.+)_(mean|deviation|commonest|share-?[\d.]+)_(\d+)x\3")
_SUMMARIES = {"mean": "mean", "deviation": "standard deviation", "commonest": "commonest class"}
# Words that may stand beside a standard name without making it another variable: a source, a period or a cell size.
_SOURCE = (
    r"\d+|[a-z]|wc|worldclim|chelsa|bioclim|climate|clim|variables|layers|current|present|future|past|historical|hist"
    r"|baseline|km|min|sec|arcmin|tif|asc|band|crop|cropped|clip|clipped|masked|resampled|aligned"
)


@lru_cache(maxsize=8192)
def standard_variable(name: str) -> str:
    """Return the standard variable that a layer holds, such as "bio1", or else nothing."""
    found = meaning(name)
    return found.variable if found and found.variable in _STANDARD and not _PATCH.fullmatch(name) else ""


@lru_cache(maxsize=8192)
def title_of(name: str) -> tuple[str, str]:
    """Return a layer's title and its short code. A name that says nothing known has neither.

    The code is the whole name if that holds more than a variable and its source.

    >>> title_of("wc2.1_10m_bio_1")
    ('Annual mean temperature', 'bio1')
    >>> title_of("slope_mean_5x5")
    ('Slope, mean in 5 × 5 cells', '')
    """
    if patch := _PATCH.fullmatch(name):
        (title, code), size = title_of(patch[1]), patch[3]
        summary = _SUMMARIES.get(patch[2]) or f"share of class {patch[2][5:]}"
        return f"{title or patch[1]}, {summary} in {size} × {size} cells", code and name
    if (variable := standard_variable(name)) and (found := meaning(name)):
        plain = all(re.fullmatch(_SOURCE, word) for word in words(found.rest).split())
        return _STANDARD[variable], variable * (variable != "elevation") if plain else name
    return _DERIVED.get(name, ""), ""
