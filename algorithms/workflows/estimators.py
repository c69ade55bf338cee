"""Learners and selectors, built from settings as users give them."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..errors import InputError
from ..learners import make_learner
from ..learners.base import Learner
from ..learners.scales import set_scale, without_clamping
from ..selection import make_selector
from ..selection.base import Selector
from ..selection.elimination import Eliminator
from ..selection.expert import read_priorities
from ..text import match_names, natural_key
from .auxiliary_data import read_correlation_sample

# Settings that a method must not ignore, and their names in messages.
_BINDING = {"max_predictors": "number of predictors", "threshold": "threshold", "priorities": "expert lists"}


def build_learner(method: str, clamp: bool = True, scale: str = "", **settings: Any) -> Learner:
    """Return the named learner, with those of the settings that it has. Only MaxEnt takes `clamp` and `scale`."""
    learner = make_learner(method, ignore_unknown=True, **settings)
    if not clamp:
        without_clamping(learner)
    return set_scale(learner, scale) if scale else learner


def build_selector(method: str, names: Sequence[str], **settings: Any) -> Selector:
    """Return the named selector for predictors of these `names`, with those of the settings that it has.

    `keep` may spell names loosely, `priorities` is the text of expert lists, and `reference` is a table.
    """
    settings = _resolve(settings, names)
    selector = make_selector(method, ignore_unknown=True, **settings)
    for key, what in _BINDING.items():
        if settings.get(key) and key not in selector.get_params():
            raise InputError(f"The selection “{method}” takes no {what}. Clear that setting, or choose another method.")
    return selector


def build_eliminator(names: Sequence[str], **settings: Any) -> Eliminator:
    """Return a selector for backward elimination by any rule, from settings like those of `build_selector`."""
    return Eliminator(**_resolve(settings, names))


def match_kept(keep: Sequence[str], names: Sequence[str]) -> list[str]:
    """Return the predictors to keep, spelled as in `names`, and sorted."""
    return sorted(match_names(keep, names, "predictor to keep", "predictors"), key=natural_key)


def _resolve(settings: dict[str, Any], names: Sequence[str]) -> dict[str, Any]:
    readers: dict[str, Any] = {"keep": match_kept, "priorities": read_priorities, "reference": read_correlation_sample}
    return {
        k: readers[k](value, names) if k in readers and value is not None else value for k, value in settings.items()
    }
