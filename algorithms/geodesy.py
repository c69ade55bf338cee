"""Coordinate systems and true distances. A CRS is a WKT string, and x is always easting or longitude."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np
from osgeo import gdal, osr

from .errors import InputError
from .runtime.gdal_errors import gdal_errors, host_exception_mode

WGS84 = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],PRIMEM["Greenwich",0],'
    'UNIT["degree",0.0174532925199433],AUTHORITY["EPSG","4326"]]'
)
EARTH_KM = 6371.0088
_EQUATOR_KM = 6378.137
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def spatial_reference(crs: str) -> Any:
    with host_exception_mode():
        system = osr.SpatialReference()
    system.ImportFromWkt(crs)
    system.SetAxisMappingStrategy(osr.OAMS_TRADITIONAL_GIS_ORDER)
    return system


@lru_cache(maxsize=256)
def same_crs(first: str, second: str) -> bool:
    options = ["IGNORE_DATA_AXIS_TO_SRS_AXIS_MAPPING=YES", "CRITERION=EQUIVALENT_EXCEPT_AXIS_ORDER_GEOGCRS"]
    return first == second or bool(spatial_reference(first).IsSame(spatial_reference(second), options))


@lru_cache(maxsize=256)
def is_geographic(crs: str) -> bool:
    return bool(spatial_reference(crs).IsGeographic())


def crs_name(crs: str) -> str:
    return str(spatial_reference(crs).GetName())


def crs_from_text(text: str) -> str:
    """Return the WKT of a CRS as people write it, such as "EPSG:32629"."""
    problem = f"“{text}” is not a known CRS", 'Give a code such as "EPSG:32629".'
    with gdal_errors(*problem):
        system = osr.SpatialReference()
        failed = system.SetFromUserInput(text)
    if failed:
        raise InputError(". ".join(problem))
    return str(system.ExportToWkt())


def could_be_degrees(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    return (x >= -180.5) & (x <= 360.5) & (np.abs(y) <= 90.5)


def transform(x: np.ndarray, y: np.ndarray, source: str, target: str) -> tuple[np.ndarray, np.ndarray]:
    """Reproject points. Those that have no place in the target become NaN."""
    if same_crs(source, target):
        return x, y
    points = np.column_stack([x, y]).astype(float)
    known = np.isfinite(points).all(axis=1)
    gdal.PushErrorHandler("CPLQuietErrorHandler")
    try:
        try:
            operation = osr.CreateCoordinateTransformation(spatial_reference(source), spatial_reference(target))
        except RuntimeError:
            operation = None
        if operation is None:
            raise InputError(
                f"Coordinates cannot be converted from “{crs_name(source)}” to “{crs_name(target)}”. "
                "Set each layer's true CRS in its properties."
            )
        if known.any():
            points[known] = _apply(operation, points[known])
    finally:
        gdal.PopErrorHandler()
    points[~np.isfinite(points).all(axis=1)] = np.nan
    return points[:, 0], points[:, 1]


def _apply(operation: Any, points: np.ndarray) -> np.ndarray:
    try:
        return np.array(operation.TransformPoints(points.tolist()))[:, :2]
    except RuntimeError:
        # With GDAL's exceptions on, one impossible point fails its whole batch.
        if len(points) == 1:
            return np.full((1, 2), np.nan)
        return np.vstack([_apply(operation, half) for half in np.array_split(points, 2)])


def geocentric(x: np.ndarray, y: np.ndarray, crs: str = WGS84) -> np.ndarray:
    """Return positions on the WGS 84 ellipsoid in km from its centre, where a k-d tree can measure distance."""
    lon, lat = np.radians(transform(x, y, crs, WGS84))
    radius = _EQUATOR_KM / np.sqrt(1 - _ECCENTRICITY_SQUARED * np.sin(lat) ** 2)
    ring = radius * np.cos(lat)
    height = radius * (1 - _ECCENTRICITY_SQUARED) * np.sin(lat)
    return np.column_stack([ring * np.cos(lon), ring * np.sin(lon), height])


def chord(km: float) -> float:
    """Return the straight distance between two geocentric positions that are `km` apart on the ground."""
    return float(2 * EARTH_KM * np.sin(km / (2 * EARTH_KM))) if km < np.pi * EARTH_KM else np.inf


def arc(straight: np.ndarray) -> np.ndarray:
    """Return the inverse of `chord`."""
    return 2 * EARTH_KM * np.arcsin(np.minimum(straight / (2 * EARTH_KM), 1))


def destination(
    lon: np.ndarray, lat: np.ndarray, bearing: np.ndarray, km: np.ndarray | float
) -> tuple[np.ndarray, np.ndarray]:
    """Return where a walk along a great circle ends, on a sphere. `bearing` is in radians from north."""
    start, angle = np.radians(lat), np.asarray(km) / EARTH_KM
    end = np.sin(start) * np.cos(angle) + np.cos(start) * np.sin(angle) * np.cos(bearing)
    turn = np.arctan2(np.sin(bearing) * np.sin(angle) * np.cos(start), np.cos(angle) - np.sin(start) * end)
    return (lon + np.degrees(turn) + 180) % 360 - 180, np.degrees(np.arcsin(np.clip(end, -1, 1)))


def equal_area_xy_km(x: np.ndarray, y: np.ndarray, crs: str) -> np.ndarray:
    """Return points in km on an equal-area plane centred on them (Lambert azimuthal), so blocks are equal."""
    unit = geocentric(x, y, crs)
    unit /= np.linalg.norm(unit, axis=1, keepdims=True)
    # Summing in sorted order keeps the centre the same for any order of rows.
    total = np.nansum(np.sort(unit, axis=0), axis=0)
    lon, lat = np.arctan2(total[1], total[0]), np.arctan2(total[2], np.hypot(total[0], total[1]))
    toward = unit[:, 0] * np.cos(lon) + unit[:, 1] * np.sin(lon)
    east = unit[:, 1] * np.cos(lon) - unit[:, 0] * np.sin(lon)
    north = unit[:, 2] * np.cos(lat) - toward * np.sin(lat)
    up = unit[:, 2] * np.sin(lat) + toward * np.cos(lat)
    return np.column_stack([east, north]) * (EARTH_KM * np.sqrt(2 / np.maximum(1 + up, 1e-9)))[:, None]


def equal_area_crs(positions: np.ndarray) -> str:
    """Return Lambert's azimuthal projection, in metres, centred on geocentric positions."""
    x, y, z = np.nanmean(positions, axis=0)
    system = spatial_reference(WGS84)
    system.SetLAEA(
        round(float(np.degrees(np.arctan2(z, np.hypot(x, y)))), 3), round(float(np.degrees(np.arctan2(y, x))), 3), 0, 0
    )
    system.SetLinearUnits("metre", 1)
    return str(system.ExportToWkt())


def box_in_degrees(bounds: tuple[float, float, float, float], crs: str) -> tuple[float, float, float, float]:
    x, y = np.meshgrid(np.linspace(*bounds[::2], 41), np.linspace(*bounds[1::2], 41))
    lon, lat = transform(x.ravel(), y.ravel(), crs, WGS84)
    if not could_be_degrees(lon, lat).any():
        raise InputError("The area is nowhere on Earth. Check its coordinates and CRS.")
    if not is_geographic(crs) and np.nanmax(lon % 360) - np.nanmin(lon % 360) < np.nanmax(lon) - np.nanmin(lon) - 30:
        lon = lon % 360
    return float(np.nanmin(lon)), float(np.nanmin(lat)), float(np.nanmax(lon)), float(np.nanmax(lat))
