"""Algorithms that project, compare and explain models and maps."""

from .assess_range import AssessRange
from .binary_map import BinaryMap
from .check_scenarios import CheckScenarios
from .compare_maps import CompareMaps
from .explain_model import ExplainModel
from .explain_point import ExplainPoint
from .map_trust import MapTrust
from .mess import Mess
from .project_model import ProjectModel
from .range_change import RangeChange
from .score_records import ScoreRecords
from .survey_sites import SurveySites

ALGORITHMS = (
    ProjectModel,
    CheckScenarios,
    BinaryMap,
    RangeChange,
    MapTrust,
    Mess,
    ExplainModel,
    ExplainPoint,
    CompareMaps,
    ScoreRecords,
    AssessRange,
    SurveySites,
)
