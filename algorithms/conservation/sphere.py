"""The authalic sphere, on which every region has the area that it has on the WGS 84 ellipsoid."""

from __future__ import annotations

import numpy as np

RADIUS_KM = 6371.0071809
# The series between geodetic and authalic latitude, in the sines of 2, 4 and 6 times the angle. It is right to 1 mm.
_TO_AUTHALIC = -2.23920899542e-3, 2.13077452e-6, -2.55932e-9
_TO_GEODETIC = 2.23920899625e-3, 2.88319782e-6, 5.08622e-9


def authalic(latitude: np.ndarray) -> np.ndarray:
    """Return latitudes in degrees on the ellipsoid as radians on the sphere."""
    return _shifted(np.radians(np.clip(latitude, -90, 90)), _TO_AUTHALIC)


def _shifted(angle: np.ndarray, series: tuple[float, ...]) -> np.ndarray:
    return angle + sum(factor * np.sin(2 * order * angle) for order, factor in enumerate(series, 1))


def unit_vectors(longitude: np.ndarray, latitude: np.ndarray) -> np.ndarray:
    """Return points × 3 on the unit sphere. Points without a position are left out."""
    known = np.isfinite(longitude + latitude)
    lon, lat = np.radians(longitude[known]), authalic(latitude[known])
    return np.column_stack([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])


def degrees_of(points: np.ndarray) -> np.ndarray:
    """Return the longitude and latitude of each vector, as points × 2."""
    x, y, z = points.T
    return np.degrees(np.column_stack([np.arctan2(y, x), _shifted(np.arctan2(z, np.hypot(x, y)), _TO_GEODETIC)]))


def seen_from(centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return points × 3 in the directions east, north and up at `centre`."""
    lon, lat = np.arctan2(centre[1], centre[0]), np.arctan2(centre[2], np.hypot(centre[0], centre[1]))
    east = np.array([-np.sin(lon), np.cos(lon), 0])
    up = np.array([np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)])
    return points @ np.column_stack([east, np.cross(up, east), up])


def equal_area_km(centre: np.ndarray, points: np.ndarray) -> np.ndarray:
    """Return points × 2 in km, in Lambert's azimuthal equal-area projection around `centre`."""
    local = seen_from(centre, points)
    return local[:, :2] * RADIUS_KM * np.sqrt(2 / np.maximum(1 + local[:, 2:], 1e-12))
