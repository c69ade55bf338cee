"""The extent of occurrence: the minimum convex polygon on the globe, whose edges are great circles."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import nnls
from scipy.spatial import ConvexHull

from .sphere import RADIUS_KM, degrees_of, seen_from

# On the unit sphere, points this close to a line (6 mm) are on it, and an outline has a vertex every 10 km.
_FLAT = 1e-9
_STEP = 10 / RADIUS_KM


@dataclass(frozen=True)
class Hull:
    """A convex polygon's corners as unit vectors, counter-clockwise. Points on one line have at most two.

    Points that fit in no hemisphere have no such polygon, and `corners` is then None.
    """

    corners: np.ndarray | None

    @classmethod
    def around(cls, points: np.ndarray) -> Hull:
        """Return the hull of unit vectors."""
        points = np.unique(points, axis=0)
        if len(points) < 2:
            return cls(points)
        centre = points.mean(axis=0)
        if (points @ centre).min() < 0.1:
            # The point of their solid hull that is nearest to the Earth's centre faces them all, if any does.
            centre = (
                nnls(np.vstack([points.T, np.ones(len(points))]), np.array([0, 0, 0, 1.0]), maxiter=1000)[0] @ points
            )
        local = seen_from(centre, points)
        if local[:, 2].min() < 1e-6:
            return cls(None)
        # In the gnomonic projection, great circles are straight lines.
        plane = local[:, :2] / local[:, 2:]
        plane -= plane.mean(axis=0)
        across, along = (plane @ np.linalg.eigh(plane.T @ plane)[1]).T
        if np.ptp(across) < _FLAT:
            return cls(points[[along.argmin(), along.argmax()]])
        return cls(points[ConvexHull(plane).vertices])

    def joined(self, other: Hull) -> Hull:
        """Return the hull of both."""
        if self.corners is None or other.corners is None:
            return Hull(None)
        return Hull.around(np.vstack([self.corners, other.corners]))

    @property
    def km2(self) -> float:
        """The area on the WGS 84 ellipsoid, or NaN if there is no polygon."""
        if self.corners is None:
            return np.nan
        if len(self.corners) < 3:
            return 0.0
        # The solid angles of a fan of triangles.
        apex, first, second = self.corners[0], self.corners[1:-1], self.corners[2:]
        volumes = np.cross(first - apex, second - apex) @ apex
        angles = 2 * np.arctan2(volumes, 1 + first @ apex + second @ apex + (first * second).sum(axis=1))
        return float(angles.sum() * RADIUS_KM**2)

    def outline(self) -> np.ndarray:
        """Return the closed outline as points × longitude and latitude. It is empty if there is no area."""
        if self.corners is None or len(self.corners) < 3:
            return np.empty((0, 2))
        edges = [
            np.linspace(start, end, int(np.linalg.norm(end - start) / _STEP) + 1, endpoint=False)
            for start, end in zip(self.corners, np.roll(self.corners, -1, axis=0))
        ]
        return degrees_of(np.vstack([*edges, self.corners[:1]]))
