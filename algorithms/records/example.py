"""An invented island with correlated predictors, and a virtual species whose true drivers are known."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from osgeo import gdal, osr
from scipy import ndimage
from scipy.special import expit

from ..rasters.bands import TITLE_KEY
from ..rasters.geotiff import NODATA, GeoTiff
from ..rasters.grid import Grid
from ..runtime.gdal_errors import host_exception_mode
from ..runtime.monitor import advance
from ..tables.table import Table

DRIVERS = ("annual_rain", "landcover", "summer_temperature")
SPECIES = "Avis exemplaris"

# Name, colour, and the share of otherwise ideal sites that the species occupies.
_TITLES = {"landcover": "Land cover", "soil_ph": "Soil pH"}
_UNITS = {
    **dict.fromkeys(("mean_temperature", "summer_temperature", "winter_temperature"), "°C"),
    **dict.fromkeys(("temperature_range", "daily_range"), "°C"),
    **dict.fromkeys(("annual_rain", "summer_rain", "winter_rain", "evaporation"), "mm"),
    **dict.fromkeys(("rain_seasonality", "humidity", "soil_clay"), "%"),
    **dict.fromkeys(("northness", "frost_days", "soil_ph", "landcover"), ""),
    "elevation": "m",
    "slope": "°",
    "coast_distance": "km",
    "wind_speed": "m/s",
}
_LANDCOVER = (
    ("forest", (27, 120, 55), 0.35),
    ("scrub", (166, 189, 96), 1.0),
    ("grassland", (222, 232, 160), 0.7),
    ("farmland", (230, 171, 80), 0.1),
    ("bare rock", (170, 165, 160), 0.15),
)


@dataclass(frozen=True)
class Example:
    """The predictors, the true suitability and the records of the virtual species."""

    grid: Grid
    layers: dict[str, np.ndarray]
    truth: np.ndarray
    records: Table


def make_example(seed: int = 0, records: int = 400) -> Example:
    """Return the example. The island lies in open ocean, so that nobody takes it for a real place."""
    rng = np.random.default_rng(seed)
    with host_exception_mode():
        system = osr.SpatialReference()
    system.ImportFromEPSG(4326)
    grid = Grid(system.ExportToWkt(), -45.0, 33.0, 1 / 60, 1 / 60, 240, 340)
    layers = _landscape(rng, (grid.rows, grid.columns))
    warmth, rain = (_standardise(layers[name]) for name in ("summer_temperature", "annual_rain"))
    habitat = np.array([0, *(share for *_, share in _LANDCOVER)])[np.nan_to_num(layers["landcover"]).astype(int)]
    truth = np.exp(-0.5 * ((warmth + 0.3) / 0.5) ** 2) * expit(3.5 * (rain - 0.2)) * habitat
    chance = np.nan_to_num(truth).ravel()
    rows, columns = np.divmod(rng.choice(chance.size, records, p=chance / chance.sum()), grid.columns)
    x, y = np.round(grid.position(*(np.array([rows, columns]) + rng.uniform(0.05, 0.95, (2, records)))), 5)
    years = rng.integers(2000, 2025, records)
    frame = pd.DataFrame({"species": SPECIES, "longitude": x, "latitude": y, "year": years})
    return Example(grid, layers, truth, Table(frame, x, y, grid.crs))


def write_example(path_for: Callable[[str], Path], seed: int = 0, records: int = 400) -> Example:
    """Make the example, write each predictor to the path for its name, and return it."""
    example = make_example(seed, records)
    for done, (name, values) in enumerate(example.layers.items(), 1):
        write_layer(path_for(name), example.grid, values)
        advance(done / len(example.layers))
    return example


def write_layer(path: Path, grid: Grid, values: np.ndarray) -> None:
    """Write a GeoTIFF. Land cover gets a colour table, which also marks it as categorical."""
    classes = path.stem == "landcover"
    dtype, nodata = (np.uint8, 0) if classes else (np.float32, NODATA)
    with GeoTiff(path, grid, grid.window, path.stem, dtype, nodata) as file:
        if path.stem in _UNITS:
            file.band.SetMetadataItem(TITLE_KEY, _TITLES.get(path.stem, path.stem.replace("_", " ").capitalize()))
            file.band.SetUnitType(_UNITS[path.stem])
        if classes:
            colours = gdal.ColorTable()
            for code, (_, colour, _) in enumerate(_LANDCOVER, 1):
                colours.SetColorEntry(code, colour)
            file.band.SetColorTable(colours)
            file.band.SetCategoryNames(["", *(name for name, *_ in _LANDCOVER)])
        file.write(grid.window, np.nan_to_num(values, nan=nodata).astype(dtype))


def _standardise(values: np.ndarray) -> np.ndarray:
    return (values - np.nanmean(values)) / np.nanstd(values)


def _landscape(rng: np.random.Generator, shape: tuple[int, int]) -> dict[str, np.ndarray]:
    def noise(cells: float) -> np.ndarray:
        """Return a field with features of about this size, and finer detail on top."""
        octaves = (ndimage.gaussian_filter(rng.normal(size=shape), cells / 2**n) for n in range(3))
        return _standardise(sum(_standardise(octave) / 2**n for n, octave in enumerate(octaves)))  # type: ignore[arg-type]

    north, east = np.meshgrid(np.linspace(1, -1, shape[0]), np.linspace(-1, 1, shape[1]), indexing="ij")
    shore = 0.85 - np.hypot(north, east) + 0.07 * noise(14)
    land = shore > 0
    coast = ndimage.distance_transform_edt(land) * 1.7
    elevation = 2100 * np.tanh(coast / 50) * expit(1.2 * noise(12) - 0.5) + 5
    layers = _predictors(noise, elevation, coast, north, east)
    return {name: np.where(land, values, np.nan).astype(np.float32) for name, values in layers.items()}


def _predictors(
    noise: Callable[[float], np.ndarray], elevation: np.ndarray, coast: np.ndarray, north: np.ndarray, east: np.ndarray
) -> dict[str, np.ndarray]:
    """Return the predictors of a landscape.

    Air cools with height and latitude, the interior is continental, and rain comes from the west.
    """
    southward, eastward = np.gradient(elevation, 1700)
    slope = np.degrees(np.arctan(4 * np.hypot(southward, eastward)))
    mean = 21 - 0.0062 * elevation - 1.8 * north + 0.6 * noise(20)
    swing = 9 + 4 * np.tanh(coast / 70) + 1.5 * east + 1.6 * noise(14)
    daily = 7 + 3 * np.tanh(coast / 40) + noise(12)
    rain = 650 * np.exp(0.00025 * elevation - 0.35 * east + 0.15 * north + 0.28 * noise(12))
    summer_share = expit(-2 + 0.4 * east + 0.5 * noise(16))
    evaporation = 420 + 38 * mean + 22 * daily + 35 * noise(10)
    wetness = _standardise(np.log(rain / evaporation))
    cover = [0.6 * wetness, 0.4, 0.1, 0.8 - elevation / 700 - slope / 20, elevation / 700 - 2 - 0.3 * wetness]
    return {
        "elevation": elevation,
        "slope": slope,
        "northness": southward / np.maximum(np.hypot(southward, eastward), 1e-9),
        "coast_distance": coast,
        "mean_temperature": mean,
        "summer_temperature": mean + swing / 2 + 0.5 * noise(8),
        "winter_temperature": mean - swing / 2 + 0.5 * noise(8),
        "temperature_range": swing + daily,
        "daily_range": daily,
        "frost_days": 120 * expit((5 - mean + (swing + daily) / 2) / 2.5 + 0.3 * noise(6)),
        "annual_rain": rain,
        "summer_rain": rain * summer_share,
        "winter_rain": rain * (1 - summer_share) * expit(0.3 + 0.6 * noise(10)),
        "rain_seasonality": 95 - 190 * summer_share + 5 * noise(8),
        "evaporation": evaporation,
        "humidity": 100 * expit(0.7 + 0.35 * wetness - coast / 200 + 0.25 * noise(10)),
        "wind_speed": np.exp(1.3 + elevation / 2500 - coast / 250 + 0.15 * noise(9)),
        "soil_ph": 6.6 - 0.4 * wetness + 0.45 * noise(6),
        "soil_clay": 60 * expit(-0.3 - slope / 30 + 0.6 * noise(5)),
        "landcover": 1.0 + np.argmax([bias + noise(4) for bias in cover], axis=0),
    }
