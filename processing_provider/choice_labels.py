"""How the words of choices read in dialogs and in the panel. Scripts and saved models hold the words themselves."""

from __future__ import annotations

from collections.abc import Iterable

from ..algorithms import recommendation
from ..algorithms.learners import LEARNERS
from ..algorithms.selection import RANKERS


def sentence_case(text: str) -> str:
    """Return the text with a capital letter, unless it is a name such as mRMR."""
    return text if text[1:2].isupper() else text[:1].upper() + text[1:]


_LABELS = {
    "auto": "Automatic",
    **{word: sentence_case(method.title) for word, method in {**LEARNERS, **RANKERS}.items()},
    "ensemble": "Ensemble (recommended)",
    # Selection
    "forward": "Forward (recommended)",
    "consensus": "Consensus ranking",
    "spearman": "Spearman's rank correlation",
    "pearson": "Pearson's linear correlation",
    "vif": "Variance inflation",
    "informative": "Drop only the uninformative ones",
    "synthetic": "Synthetic: correlation, contribution and priority",
    "contribution": "Percent contribution",
    "expert": "Expert's priorities",
    "varsel": "Correlated groups (varSel)",
    "reducevar": "Drop the least important (reduceVar)",
    "stepwise": "Forest importance, then stepwise AIC",
    "pca": "Principal components (PCA)",
    "nlpca": "Non-linear components (NLPCA)",
    "borda": "Borda: sum of ranks",
    "reciprocal": "Sum of reciprocal ranks",
    # Scores
    "auc": "AUC",
    "tss": "TSS",
    "boyce": "Boyce index",
    "aicc": "AICc",
    "kappa": "Cohen's kappa",
    "f1": "F1 score",
    # Thresholds
    "training_balance": "Best balance (as in the report)",
    "training_max_sensitivity_specificity": "Highest training TSS",
    "training_equal_sensitivity_specificity": "Equal training sensitivity and specificity",
    "training_minimum_presence": "Keep every record, by training scores",
    "training_tenth_percentile": "Keep 90% of the records, by training scores",
    "max_sensitivity_specificity": "Highest held-out TSS",
    "minimum_presence": "Keep every record",
    "tenth_percentile": "Keep 90% of the records",
    # Background and folds
    "buffer": "Buffer around the records",
    "polygon": "The study area's polygon",
    "extent": "Whole extent of the rasters",
    "nearby": "One point nearby each record",
    "ring": "Ring, not too near any record",
    "dissimilar": "Dissimilar environments",
    "absences": "Real absences",
    "blocks": "Spatial blocks",
    "regular": "Regular lattice",
    # Maps
    "cloglog": "Cloglog (0 to 1)",
    "logistic": "Logistic (0 to 1)",
    "raw": "Raw (sums to 1)",
    "surroundings": "The study area and its surroundings",
    "whole": "The whole of the rasters",
    "mess": "Similarity to training (MESS)",
    "applicability": "Area of applicability",
    "spread": "Spread among models",
    "limiting": "Limiting factor",
    "members": "The ensemble's members",
    "folds": "The folds' models",
    # Derived predictors
    "bioclim": "Bioclimatic variables (bio1 to bio19)",
    "monthly": "Monthly temperature and precipitation",
    "indices": "Other climate indices",
    "celsius": "°C",
    "celsius_x10": "°C × 10",
    "kelvin_x10": "Kelvin × 10",
    "fahrenheit": "°F",
    "deviation": "Standard deviation",
    "share": "Share of each class",
    "commonest": "Commonest class",
    # WorldClim
    "bio": "Bioclimatic variables (bio)",
    "tmin": "Minimum temperature (tmin)",
    "tmax": "Maximum temperature (tmax)",
    "tavg": "Mean temperature (tavg)",
    "prec": "Precipitation (prec)",
    "elev": "Elevation (elev)",
    "10m": "10 minutes (about 18 km)",
    "5m": "5 minutes (about 9 km)",
    "2.5m": "2.5 minutes (about 5 km)",
    "30s": "30 seconds (about 1 km)",
    "126": "SSP1-2.6: low emissions",
    "245": "SSP2-4.5: intermediate emissions",
    "370": "SSP3-7.0: high emissions",
    "585": "SSP5-8.5: very high emissions",
}
# Words that mean something else in one parameter.
_BY_PARAMETER = {
    "RULE": {"auto": "Automatic: the model's own"},
    "SCALE": {"model": "As saved in the model"},
    "SELECTION": {
        **{word: f"Rank by {method.title}" for word, method in RANKERS.items()},
        "none": "Use all",
        "spearman": "Drop correlated ones",
        "pearson": "Drop linearly correlated ones (Pearson)",
    },
    "AIM": {"populations": "Find new populations", "model": "Improve the model"},
    "UNINFORMATIVE": {"all": "All rows", "presences": "The presences"},
    "PROTOCOL": {"spatial": "Spatial folds", "published": "As published"},
    "INPUTS": {"both": "Both location and environment"},
    "VALUES": {"cell": "The cell at the point", "patch": "The patch around the point"},
}


def choice_labels(parameter: str, words: Iterable[str]) -> dict[str, str]:
    """Return the label of each of a parameter's words. A word that needs none reads as “Sky view” for sky_view."""
    words = list(words)
    own = recommendation.MODELS if words == list(recommendation.MODELS) else _BY_PARAMETER.get(parameter, {})
    return {word: own.get(word) or _LABELS.get(word) or sentence_case(word.replace("_", " ")) for word in words}
