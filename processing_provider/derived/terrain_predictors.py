from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.derived import (
    ELEVATION_UNITS,
    HORIZON_METRES,
    MAX_HORIZON_CELLS,
    MAX_TERRAIN_WINDOW,
    TERRAIN_INDICES,
    TERRAIN_WINDOW,
)
from .. import declare
from ..base import Algorithm
from . import layers

if TYPE_CHECKING:
    from ..job import Job


class TerrainPredictors(Algorithm):
    """Makes slope, aspect, sunshine, wetness, ruggedness and other predictors from a digital elevation model.

    The DEM may be projected or in degrees. Distances are metres on the ground and north is true north.
    Every layer has data wherever the DEM does, right up to coasts and edges.
    """

    title = "Terrain predictors"
    section = "derive"
    keywords = "dem elevation slope aspect topography twi cti tpi solar radiation sky view"

    def declare(self) -> list[Any]:
        return [
            declare.raster("DEM", "Elevation model", "One band of heights, in any CRS.", optional=False),
            declare.choice(
                "INDICES",
                "Layers to make",
                "Solar radiation, sky view and the compound topographic index take most of the time.",
                TERRAIN_INDICES,
                list(TERRAIN_INDICES),
            ),
            declare.choice(
                "ELEVATION_UNIT",
                "Unit of height",
                "“auto” is what the file states; or else feet if its coordinates are in feet, and otherwise metres.",
                ELEVATION_UNITS,
            ),
            declare.integer(
                "WINDOW",
                "Window for ruggedness, in cells",
                "An odd number: the side of the square for dissection, roughness, relief and surface relief ratio.",
                TERRAIN_WINDOW,
                3,
                MAX_TERRAIN_WINDOW,
            ),
            declare.integer(
                "POSITION_WINDOW",
                "Window for slope position, in cells",
                "An odd number. A window as wide as a valley tells valleys from ridges. If not set, as for ruggedness.",
                None,
                3,
                MAX_TERRAIN_WINDOW,
            ),
            *declare.advanced(
                declare.number(
                    "HORIZON",
                    "Distance to the horizon, in m",
                    f"How far to look for ground that hides sun and sky: from 1 to {MAX_HORIZON_CELLS} cells.",
                    HORIZON_METRES,
                    1,
                )
            ),
            *layers.outputs("Terrain predictors"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.derived.terrain import TerrainSettings, derive_terrain

        settings = TerrainSettings(
            job.choices("INDICES"),
            job.integer("WINDOW"),
            job.integer("POSITION_WINDOW" if job.given("POSITION_WINDOW") else "WINDOW"),
            job.number("HORIZON"),
            job.choice("ELEVATION_UNIT"),
        )
        return layers.publish(job, derive_terrain(job.rasters("DEM")[0], settings, job.out.layer_file), self.title)
