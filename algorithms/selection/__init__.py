"""Selectors: scikit-learn transformers that keep some of the predictors."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ..errors import InputError
from ..learners.registry import Method, configure

if TYPE_CHECKING:
    from .base import Selector

# A ranker takes samples, and returns a score for each predictor. It may also take `seed`, `size` and `learner`.
RANKERS = {
    "relieff": Method("selection.relief", "relieff", title="ReliefF", label="R"),
    "correlation": Method("selection.filters", "correlation", title="linear correlation", label="C"),
    "mutual_information": Method("selection.filters", "mutual_information", title="mutual information", label="M"),
    "fisher": Method("selection.filters", "fisher_score", title="Fisher score", label="F"),
    "anova": Method("selection.filters", "anova_f", title="ANOVA F", label="A"),
    "mrmr": Method("selection.filters", "mrmr", title="mRMR", label="MRMR"),
    "multisurf": Method("selection.relief", "multisurf", title="MultiSURF", label="SURF"),
    "permutation": Method(
        "selection.model_rankers", "permutation_importance", title="permutation importance", label="PERM"
    ),
    "shap": Method("selection.model_rankers", "shap_importance", title="SHAP", label="SHAP"),
    "boruta": Method("selection.model_rankers", "boruta", title="Boruta", label="BOR"),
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

SELECTORS = {
    "forward": Method("selection.forward", "ForwardSelector"),
    "none": Method("selection.base", "KeepAll"),
    "spearman": Method("selection.screening", "SpearmanScreen"),
    "pearson": Method("selection.screening", "PearsonScreen"),
    "vif": Method("selection.screening", "VifScreen"),
    "informative": Method("selection.base", "Informative"),
    # Elimination by correlation is the Pearson screen, and the word "correlation" is a ranker's.
    **dict.fromkeys(
        (word for word in ELIMINATIONS if word != "correlation"), Method("selection.elimination", "Eliminator")
    ),
    **dict.fromkeys(REDUCTIONS, Method("selection.reduction", "Reduction")),
    **dict.fromkeys(["consensus", *RANKERS], Method("selection.ranking", "RankSelector")),
}


def make_selector(word: str, *, ignore_unknown: bool = False, **settings: Any) -> Selector:
    """Return an unfitted selector. A setting of None keeps the default.

    A setting that the selector lacks is an error, unless it is `seed` or the caller asks to `ignore_unknown` ones.
    """
    if word not in SELECTORS:
        raise InputError(f"There is no selection method “{word}”. Choose one of {', '.join(SELECTORS)}.")
    selector = configure(SELECTORS[word].load()(), word, settings, ignore_unknown)
    return configure(selector, word, {"methods": (word,)} if word in RANKERS else {"method": word}, True)
