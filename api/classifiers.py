"""Maps from a fitted scikit-learn classifier, which has none of a model's ranges, thresholds or verdict."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms.errors import InputError
from ..algorithms.learners.predictors import Predictor
from ..algorithms.mapping import legends
from ..algorithms.mapping.prediction import map_window, stack_for
from ..algorithms.mapping.tiles import write_rasters
from ..algorithms.rasters.opening import open_bands
from ..algorithms.rasters.sources import RasterSource
from ..algorithms.rasters.stack import Box, RasterStack
from ..algorithms.runtime.monitor import warn
from ..algorithms.text import count, listing, match_names
from .checks import describe
from .frames import as_categories


def map_classifier(
    classifier: Any,
    sources: Sequence[RasterSource],
    paths: Mapping[str, Path],
    extent: Box | None,
    categorical: Sequence[str],
) -> legends.Ramp:
    """Write the probability of the classifier's second class, and return the map's legend."""
    if isinstance(classifier, type) or not hasattr(classifier, "predict_proba"):
        raise InputError(f"The model is {describe(classifier)}. Give a model, or a classifier with predict_proba.")
    if len(getattr(classifier, "classes_", ())) != 2:
        raise InputError("The classifier has not been fitted to two classes. Fit it to presences and zeros first.")
    if "no_analogue" in paths:
        raise InputError("A classifier does not know its training ranges. For no_analogue, fit it with train_model.")
    names = list(getattr(classifier, "feature_names_in_", ()))
    stack = _by_name(classifier, names, sources, categorical) if names else _by_order(classifier, sources, categorical)

    def predict(values: np.ndarray, *_: object) -> tuple[list[np.ndarray], float]:
        X = as_categories(pd.DataFrame(values.T, columns=stack.names), stack.categorical) if names else values.T
        scores = np.asarray(classifier.predict_proba(X))[:, 1] if len(X) else np.empty(0)
        return [scores], float(scores.max(initial=-1))

    top = max(write_rasters(stack, map_window(stack, extent), paths, predict))
    if top < 0:
        raise InputError("No cell has a value for every predictor. Check that the rasters cover the same places.")
    return legends.suitability(top if getattr(_last_step(classifier), "scale", "") == "raw" else 1)


def _last_step(classifier: Any) -> Any:
    """Return the estimator that predicts, within any searches and pipelines."""
    inner = classifier.steps[-1][1] if hasattr(classifier, "steps") else getattr(classifier, "best_estimator_", None)
    return classifier if inner is None else _last_step(inner)


def _by_name(
    classifier: Any, names: list[str], sources: Sequence[RasterSource], categorical: Sequence[str]
) -> RasterStack:
    bands = open_bands(sources)
    classes = match_names(categorical, names, "categorical name", "predictors")
    classes += [band.name for band in bands if band.has_legend and not categorical]
    known = {predictor.name: predictor for predictor in getattr(_last_step(classifier), "predictors_", ())}
    # A stack asks only whether a predictor has levels, and not which.
    predictors = [known.get(name) or Predictor(name, levels=(0,) * (name in classes)) for name in names]
    return stack_for(predictors, bands, "The classifier")


def _by_order(classifier: Any, sources: Sequence[RasterSource], categorical: Sequence[str]) -> RasterStack:
    stack = RasterStack.open(sources, categorical)
    needed = getattr(classifier, "n_features_in_", len(stack.names))
    if needed != len(stack.names):
        raise InputError(
            f"The classifier takes {count(needed, 'predictor')} without names, but the rasters are "
            f"{listing(stack.names, 60)}. Fit it to a data frame, or give exactly its rasters."
        )
    warn(
        f"The classifier knows no names, so it gets the rasters in this order: {listing(stack.names, 60)}. "
        "If its columns had another order, the map is wrong. Fit it to a data frame to match by name."
    )
    return stack
