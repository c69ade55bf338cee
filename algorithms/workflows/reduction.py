"""Component rasters, and the link from models trained on them back to the original predictors."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..background.random_cells import random_cells
from ..errors import InputError
from ..learners.components import Transform, fit_transform
from ..learners.model import Model, match_predictors
from ..learners.predictors import encoded
from ..learners.reduced import Reduced
from ..learners.transform_file import load_transform, parse_transform, transform_text
from ..mapping.tiles import write_rasters
from ..rasters.bands import TRANSFORM_KEY, Band
from ..rasters.grid import Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..records.roles import Roles
from ..runtime.monitor import note, stage, warn
from ..text import listing

_SAMPLE_CELLS = 50_000


@dataclass(frozen=True)
class Components:
    """A transform and its components.

    `loadings` has each predictor's correlation with each component, on the rasters given.
    """

    transform: Transform
    loadings: pd.DataFrame
    variance: pd.DataFrame
    sample: np.ndarray

    def save_transform(self, path: Path) -> None:
        path.write_text(transform_text(self.transform), encoding="utf-8")


def reduce_dimensions(
    stack: RasterStack, method: str, count: int, seed: int, saved_path: str, path_for: Callable[[str], Path]
) -> Components:
    """Fit a transform on a sample of the cells, or load the one at `saved_path`, and write its components."""
    saved = load_transform(saved_path) if saved_path else None
    check_size(stack.window, "The raster stack", "Crop it first.")
    if saved is None:
        if stack.categorical:
            note(
                f"Categorical predictors are not reduced: {listing(stack.categorical)}. Use them beside the components."
            )
        names = [name for name in stack.names if name not in stack.categorical]
        if len(names) < 2:
            raise InputError("Dimension reduction needs at least two continuous predictors. Add some.")
    else:
        names = match_predictors(saved.inputs, stack.names, "raster", "The transform")
    stack = stack.subset(names)
    with stage(0, 0.15, "Sampling the rasters"):
        sample = pd.DataFrame(random_cells(stack, _SAMPLE_CELLS, seed).T, columns=names)
    with stage(0.15, 0.7, "Finding the components"):
        transform = saved or _fitted(sample, method, count, seed)
    if saved is None:
        names = [predictor.name for predictor in transform.inputs]

    def compute(values: np.ndarray, tile: Window, picks: np.ndarray) -> tuple[np.ndarray, None]:
        return transform.apply(values), None

    with stage(0.7, 1, "Writing the components"):
        paths = {name: path_for(name) for name in transform.names}
        mark = {TRANSFORM_KEY: transform_text(transform)}
        write_rasters(stack.subset(names), stack.window, paths, compute, dict.fromkeys(paths, mark))
    scores = transform.apply(sample[names].to_numpy().T)
    loadings = {name: sample[names].corrwith(pd.Series(row)).to_numpy() for name, row in zip(transform.names, scores)}
    explained = transform.arrays["explained"]
    variance = pd.DataFrame({"component": transform.names, "explained": explained, "cumulative": np.cumsum(explained)})
    return Components(transform, pd.DataFrame({"predictor": names, **loadings}), variance, scores)


def _fitted(sample: pd.DataFrame, method: str, count: int, seed: int) -> Transform:
    constant = list(sample.columns[sample.nunique() == 1])
    if constant:
        warn(f"Left out, since they do not vary: {listing(constant)}.")
    return fit_transform(method, *encoded(sample.drop(columns=constant)), count, seed)


def transform_source(bands: Iterable[Band]) -> str:
    """Return the file of a component among the bands, or nothing. Components of two transforms cannot be mixed."""
    sources = {band.transform: band.source.path for band in bands if band.transform}
    if len(sources) > 1:
        raise InputError(
            f"The components come from different runs of “Reduce dimensions”: {listing(sources.values())}. "
            "Use those of one run."
        )
    return "".join(sources.values())


def _read_transform(source: str) -> Transform | None:
    """Return the transform that a component raster carries."""
    if not source:
        return None
    try:
        return parse_transform(open_bands([RasterSource(source)])[0].transform, Path(source).name)
    except InputError as error:
        warn(f"The components' transform is lost, so the model will need component rasters to predict. {error}")
        return None


def attach_transform(model: Model, source: str) -> Model:
    """Return a model of components with the transform of the raster `source`, so that it takes the original rasters."""
    transform = _read_transform(source)
    if transform is None or set(model.names).isdisjoint(transform.names):
        return model
    note("The model holds the components' transform, so it predicts from the original rasters too.")
    return replace(model, learner=Reduced.around(model.learner, transform))


def model_for_bands(model: Model, bands: Sequence[Band]) -> Model:
    """Return the model in the form that takes these bands, which may be its components."""
    return _model_for_inputs(model, [band.name for band in bands], transform_source(bands))


def model_for_table(model: Model, frame: pd.DataFrame) -> Model:
    """Return the model in the form that takes these fields, which may be its components."""
    return _model_for_inputs(model, list(frame.columns), Roles.of(frame).transform)


def _model_for_inputs(model: Model, names: Sequence[str], source: str) -> Model:
    """Return a model of components without its transform, if the inputs are the components of that transform."""
    learner = model.learner
    if not isinstance(learner, Reduced) or set(model.names) <= set(names):
        return model
    if set(learner.transform_.names).isdisjoint(names):
        return model
    given = _read_transform(source)
    if given is not None and not given.same_as(learner.transform_):
        raise InputError(
            "These components come from another transform than the model's, so they mean other things. "
            "Give the original rasters, or make the components with the saved transform."
        )
    return replace(model, learner=learner.inner_)
