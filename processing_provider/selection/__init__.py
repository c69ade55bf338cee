"""Algorithms that choose predictors."""

from .compare_filters import CompareFilters
from .compare_procedures import CompareProcedures
from .eliminate_predictors import EliminatePredictors
from .filter_study import FilterStudy
from .jackknife_predictors import JackknifePredictors
from .rank_predictors import RankPredictors
from .reduce_dimensions import ReduceDimensions
from .screen_correlation import ScreenCorrelation
from .select_predictors import SelectPredictors

ALGORITHMS = (
    ScreenCorrelation,
    SelectPredictors,
    RankPredictors,
    EliminatePredictors,
    JackknifePredictors,
    ReduceDimensions,
    CompareProcedures,
    CompareFilters,
    FilterStudy,
)
