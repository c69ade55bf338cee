"""Selectors: scikit-learn transformers that keep some of the predictors."""

from __future__ import annotations

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..errors import InputError

if TYPE_CHECKING:
    from .base import Selector

# Word: short label, name in reports, module and function. The function takes samples, and gives a score for each
# predictor. It may also take `seed`, `size` and `learner`.
RANKERS = {
    "relieff": ("R", "ReliefF", "relief", "relieff"),
    "correlation": ("C", "linear correlation", "filters", "correlation"),
    "mutual_information": ("M", "mutual information", "filters", "mutual_information"),
    "fisher": ("F", "Fisher score", "filters", "fisher_score"),
    "anova": ("A", "ANOVA F", "filters", "anova_f"),
    "mrmr": ("MRMR", "mRMR", "filters", "mrmr"),
    "multisurf": ("SURF", "MultiSURF", "relief", "multisurf"),
    "permutation": ("PERM", "permutation importance", "model_rankers", "permutation_importance"),
    "shap": ("SHAP", "SHAP", "model_rankers", "shap_importance"),
    "boruta": ("BOR", "Boruta", "model_rankers", "boruta"),
}

ELIMINATIONS = ("synthetic", "correlation", "contribution", "expert", "varsel", "reducevar", "stepwise")
REDUCTIONS = ("pca", "nlpca")

# The procedures that one study compares, and the letters that label their subsets.
PROCEDURES = {
    "correlation": "R",
    "contribution": "C",
    "expert": "E",
    "synthetic": "S",
    "stepwise": "STEP",
    "pca": "PCA",
    "nlpca": "NLPCA",
}

# Word: module and class. Modules load on first use, to keep QGIS's start quick.
SELECTORS = {
    "forward": ("forward", "ForwardSelector"),
    "none": ("base", "KeepAll"),
    "spearman": ("screening", "SpearmanScreen"),
    "pearson": ("screening", "PearsonScreen"),
    "vif": ("screening", "VifScreen"),
    "informative": ("base", "Informative"),
    # Elimination by correlation is the Pearson screen, and the word "correlation" is a ranker's.
    **dict.fromkeys((word for word in ELIMINATIONS if word != "correlation"), ("elimination", "Eliminator")),
    **dict.fromkeys(REDUCTIONS, ("reduction", "Reduction")),
    **dict.fromkeys(["consensus", *RANKERS], ("ranking", "RankSelector")),
}


def make_selector(word: str, **settings: Any) -> Selector:
    """The named selector, with those of the settings that it has. A setting of None keeps the default."""
    if word not in SELECTORS:
        raise InputError(f"There is no selection method “{word}”. Choose one of {', '.join(SELECTORS)}.")
    module, name = SELECTORS[word]
    settings.update({"methods": (word,)} if word in RANKERS else {"method": word})
    selector = getattr(import_module(f".{module}", __name__), name)()
    return selector.set_params(**{key: settings[key] for key in selector.get_params() if settings.get(key) is not None})
