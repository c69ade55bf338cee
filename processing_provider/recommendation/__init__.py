"""Algorithms that recommend species for sites."""

from .apply_recommender import ApplyRecommender
from .compare_recommenders import CompareRecommenders
from .recommend_species import RecommendSpecies

ALGORITHMS = (RecommendSpecies, CompareRecommenders, ApplyRecommender)
