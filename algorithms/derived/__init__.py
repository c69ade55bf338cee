"""New predictors made from others. The provider reads these words while QGIS starts, so this imports nothing."""

CLIMATE_GROUPS = {
    "bioclim": tuple(f"bio{number}" for number in range(1, 20)),
    "monthly": tuple(f"{kind}{month}" for kind in ("temperature", "precipitation") for month in range(1, 13)),
    "indices": (
        "warmth_index",
        "coldness_index",
        "effective_warmth_index",
        "biotemperature",
        "pet_ratio",
        "humidity_index",
        "summer_precipitation",
        "winter_precipitation",
        "summer_precipitation_ratio",
        "winter_precipitation_ratio",
        "temperature_range",
    ),
}
TEMPERATURE_UNITS = ("auto", "celsius", "celsius_x10", "kelvin", "kelvin_x10", "fahrenheit")

TERRAIN_INDICES = (
    "elevation",
    "latitude",
    "longitude",
    "slope",
    "northness",
    "eastness",
    "solar_radiation",
    "dissection",
    "roughness",
    "relief",
    "surface_relief_ratio",
    "curvature",
    "slope_position",
    "surface_area_ratio",
    "compound_topographic_index",
    "heat_load",
    "radiation_aspect_index",
    "sky_view",
)
ELEVATION_UNITS = ("auto", "metres", "feet")
TERRAIN_WINDOW = 3
# A ridge that stands 500 m higher is under 10° from here on, and hides 3% of the sky's light.
HORIZON_METRES = 3000.0

PATCH_SUMMARIES = ("mean", "deviation", "share", "commonest")
PATCH_SIZE = 3

# Limits, in cells. Drainage needs the whole DEM in memory; everything else goes a tile at a time.
MAX_TERRAIN_WINDOW = 101
MAX_HORIZON_CELLS = 500
MAX_DRAINAGE_CELLS = 200_000_000
MAX_PATCH_SIZE = 501
MAX_SHARED_CLASSES = 100
