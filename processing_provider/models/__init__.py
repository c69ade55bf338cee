"""Algorithms that train, score and apply models."""

from .evaluate_model import EvaluateModel
from .model_many_species import ModelManySpecies
from .model_species import ModelSpecies
from .predict_points import PredictPoints
from .predict_raster import PredictRaster
from .project_many_species import ProjectManySpecies
from .train_model import TrainModel
from .tune_maxent import TuneMaxent

ALGORITHMS = (
    ModelSpecies,
    ModelManySpecies,
    ProjectManySpecies,
    TuneMaxent,
    TrainModel,
    EvaluateModel,
    PredictPoints,
    PredictRaster,
)
