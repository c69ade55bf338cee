"""A selector's settings as plain data for JSON, and the selector made from them again."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import is_dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..evaluation.variants import Grid
from ..learners import learner_class
from ..learners.base import Learner
from ..measures.correlation import Correlations
from ..measures.subsets import Landscape
from ..samples.folds import FoldSettings
from ..selection import SELECTORS, make_selector
from ..selection.base import Selector
from .comparison import FilterContest
from .procedures import ProcedureContest


def to_settings(thing: Any) -> Any:
    """Return plain data from which `from_settings` makes the same selector, learner or setting."""
    if isinstance(thing, Learner):
        return {"learner": thing.method_name, "settings": _each(thing.get_params(deep=False))}
    if isinstance(thing, Selector):
        settings = thing.get_params(deep=False)
        # A separate sample may hold the records' own values. Only its correlations are ever used.
        if isinstance(settings.get("reference"), pd.DataFrame):
            settings["reference"] = Correlations.of(settings["reference"])
        if settings.get("landscape") is not None and settings["metric"] != "aicc":
            settings["landscape"] = None
        return {"class": type(thing).__name__, "settings": _each(settings)}
    if is_dataclass(thing):
        return {"class": type(thing).__name__, "settings": _each(vars(thing))}
    if isinstance(thing, pd.DataFrame):
        return {"table": thing.to_dict("split")}
    if isinstance(thing, Mapping):
        return {"mapping": _each(thing)}
    if isinstance(thing, (list, tuple)):
        return list(map(to_settings, thing))
    return thing.item() if isinstance(thing, np.generic) else thing


def from_settings(data: Any) -> Any:
    """Return what `to_settings` described. Only Redstart's selectors, learners and their settings can be made."""
    if isinstance(data, list):
        return list(map(from_settings, data))
    if not isinstance(data, dict):
        return data
    if "table" in data:
        return pd.DataFrame(**data["table"])
    settings = {
        key: from_settings(value) for key, value in dict(data["mapping" if "mapping" in data else "settings"]).items()
    }
    if "mapping" in data:
        return settings
    if "learner" in data:
        return learner_class(data["learner"])(**settings)
    selectors = {type(make_selector(word)) for word in SELECTORS}
    known = (*selectors, FilterContest, ProcedureContest, Correlations, FoldSettings, Grid, Landscape)
    return {kind.__name__: kind for kind in known}[data["class"]](**settings)


def _each(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: to_settings(value) for key, value in settings.items()}
