"""The names that people read for a run's predictors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any


def labels_of(details: dict[str, Any], brief: bool = False) -> Callable[[str], str]:
    """Return a function that gives a predictor's label, which has no unit if `brief`. Runs from 0.1.0 have none."""
    labels = details.get("brief_labels" if brief else "labels", {})
    return lambda name: labels.get(name, name)


def value_label(details: dict[str, Any], name: str, value: str) -> str:
    """Return a predictor's value or, if that is the code of a class with a name, the name."""
    curve: dict[str, Any] = next((curve for curve in details.get("curves", ()) if curve["name"] == name), {})
    return dict(zip(curve.get("codes", ()), curve.get("x", ()))).get(value, value)
