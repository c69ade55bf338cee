from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms.derived import CLIMATE_GROUPS, TEMPERATURE_UNITS
from .. import declare
from ..base import Algorithm
from . import layers

if TYPE_CHECKING:
    from ..job import Job


_MONTHS = "Twelve layers with the month's number or name in theirs, or one layer of twelve bands."


class ClimatePredictors(Algorithm):
    """Makes bio1 to bio19 and other climate predictors from monthly temperature and precipitation.

    The others are each month's mean temperature and precipitation, the warmth and coldness indices,
    biotemperature, the evapotranspiration ratio, the humidity index, half-year precipitation and the annual
    temperature range. All are in °C and mm, whatever the unit of the temperatures given.
    """

    title = "Climate predictors"
    section = "derive"
    keywords = "bioclim biovars bioclimatic monthly worldclim chelsa warmth holdridge"

    def declare(self) -> list[Any]:
        return [
            declare.rasters("TMIN", "Monthly minimum temperature", _MONTHS),
            declare.rasters("TMAX", "Monthly maximum temperature", _MONTHS),
            declare.rasters("PRECIPITATION", "Monthly precipitation, in mm", _MONTHS),
            declare.rasters(
                "TMEAN", "Monthly mean temperature", "If not given, midway between the minimum and maximum.", True
            ),
            declare.choice(
                "GROUPS",
                "Layers to make",
                "bioclim: bio1 to bio19. monthly: 12 of mean temperature and 12 of precipitation. indices: 11 others.",
                CLIMATE_GROUPS,
                list(CLIMATE_GROUPS),
            ),
            declare.choice(
                "TEMPERATURE_UNIT",
                "Temperature unit",
                "“auto” tells it from the values, and stops if they fit more than one. The log says which it used.",
                TEMPERATURE_UNITS,
            ),
            *layers.outputs("Climate predictors"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.derived.climate import derive_climate, open_months

        stack = open_months(*map(job.rasters, ("TMIN", "TMAX", "PRECIPITATION", "TMEAN")))
        ranges = derive_climate(stack, job.choices("GROUPS"), job.choice("TEMPERATURE_UNIT"), job.out.layer_file)
        return layers.publish(job, ranges, self.title)
