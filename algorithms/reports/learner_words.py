"""A learner's settings in words, as a paper gives them."""

from __future__ import annotations

from typing import Any

from ..learners import maxent_features as mf
from ..learners.base import Learner
from ..learners.maxent import feature_classes
from ..text import count, listing

_CLASSES = {"l": "linear", "q": "quadratic", "p": "product", "h": "hinge", "t": "threshold"}
_KINDS = {
    mf.LINEAR: "linear",
    mf.QUADRATIC: "quadratic",
    mf.PRODUCT: "product",
    mf.HINGE: "hinge",
    mf.REVERSE_HINGE: "hinge",
    mf.THRESHOLD: "threshold",
    mf.CATEGORY: "categorical",
}
_SETTINGS = {
    "tree": "One decision tree, with at least {leaf_share:.0%} of the weight in each leaf.",
    "boosted": "Boosted trees: {rounds} rounds of trees up to 4 levels deep, at a learning rate of {rate:.3g}.",
    "lightgbm": "LightGBM: {rounds} rounds of trees with up to {leaves} leaves, at a learning rate of {rate:.3g}.",
    "glm": "Logistic regression on the standardised predictors and their squares, with a ridge penalty of {ridge:g}.",
    "svm": "A support vector machine on the standardised predictors, with a radial kernel and a cost of {cost:g}.",
    "network": "A neural network with one hidden layer of {units} units, trained in {passes} passes.",
}


def features_in_words(learner: Learner, presences: int) -> str:
    """Return the feature classes that a MaxEnt, or an ensemble's, has for so many presences."""
    letters = feature_classes(learner.get_params()["features"], presences)
    return listing(name for letter, name in _CLASSES.items() if letter in letters)


def settings_in_words(learner: Learner, presences: int) -> list[str]:
    """Return sentences on a fitted learner: an entry for itself, and one for each member of an ensemble."""
    members = getattr(learner, "members_", None)
    if members is None:
        return [_member(learner, presences)]
    return [f"The mean of {len(members)} equally weighted members:", *(_member(each, presences) for each in members)]


def _member(learner: Learner, presences: int) -> str:
    method, settings = learner.method_name, learner.get_params()
    if method in ("maxent", "robust_maxent"):
        return _maxent(learner, settings, presences)
    if method == "forest":
        kind = "Extremely randomised trees" if settings["extra"] else "A random forest"
        return (
            f"{kind}: {count(settings['trees'], 'tree')}, each grown on equal numbers of presences and zeros, with "
            f"leaves of at least {count(settings['leaf'], 'row')}, or fewer if presences are few."
        )
    if method in _SETTINGS:
        return _SETTINGS[method].format(**settings)
    return f"{' '.join(repr(settings.get('classifier', learner)).split())}."


def _maxent(learner: Learner, settings: dict[str, Any], presences: int) -> str:
    robust = learner.method_name == "robust_maxent"
    kinds, coefficients = (learner.arrays_["maxent/" * robust + key] for key in ("kind", "coefficient"))
    kept = [_KINDS[kind] for kind in sorted(kinds[coefficients != 0].tolist())]
    terms = listing(f"{kept.count(name)} {name}" for name in dict.fromkeys(kept))
    output = (
        "" if robust else f" The output was {settings['scale']}, {'with' if settings['clamp'] else 'without'} clamping."
    )
    return (
        f"MaxEnt{' on the normal scores of the predictors' * robust}, with {features_in_words(learner, presences)} "
        f"features and a regularisation multiplier of {settings['regularization']:g}. The presences were "
        f"{'not ' * (not settings['add_presences'])}added to the background. The fit kept "
        f"{f'{terms} feature' + 's' * (len(kept) > 1) if kept else 'no feature'}.{output}"
    )
