"""The names that people read for a run's predictors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def labels_of(details: dict[str, Any], brief: bool = False) -> Callable[[str], str]:
    """Return a function that gives a predictor's label, which has no unit if `brief`. Runs from 0.1.0 have none."""
    labels = details.get("brief_labels" if brief else "labels", {})
    return lambda name: labels.get(name, name)
