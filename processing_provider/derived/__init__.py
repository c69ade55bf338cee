"""Algorithms that make predictors from other rasters."""

from .climate_predictors import ClimatePredictors
from .neighbourhood_predictors import NeighbourhoodPredictors
from .terrain_predictors import TerrainPredictors

ALGORITHMS = (ClimatePredictors, TerrainPredictors, NeighbourhoodPredictors)
