"""Training, saving and loading models, and predicting at points."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms import defaults
from ..algorithms.errors import InputError
from ..algorithms.learners.adapter import as_learner
from ..algorithms.learners.model import Model as FittedModel
from ..algorithms.learners.modelfile import save_model
from ..algorithms.learners.training_rows import TrainingRows
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.text import listing
from ..algorithms.verdict import Verdict, announce
from ..algorithms.workflows import predicting
from ..algorithms.workflows.sampling import sample_rasters
from ..algorithms.workflows.thresholds import ThresholdChoice
from ..algorithms.workflows.training import train_on_table
from .checks import Names, PathLike, as_path, check_choice, check_seed, describe, is_path
from .display import Displayed, Summary
from .frames import Points, as_table, existing_file, index_of, is_array
from .rasters import Rasters, as_sources, sources_for, sources_under
from .running import running
from .settings import as_labels, as_sample_table


class Model(Displayed):
    """A fitted model with its thresholds and verdict, which `train_model` and `load_model` return.

    It predicts as a fitted scikit-learn classifier does. The columns of a data frame are matched by name, and those
    of an array are taken in the order of `predictors`. A row gets NaN if it lacks a value, or has a class that the
    training data lacked.

    Examples
    --------
    >>> model.predictors
    ['annual_rain', 'landcover', 'soil_ph', 'summer_temperature']
    >>> model.predict_proba(samples[:3]).shape
    (3, 2)
    """

    classes_ = np.array([0, 1])

    def __init__(self, _fitted: FittedModel) -> None:
        self._fitted = _fitted

    @property
    def predictors(self) -> list[str]:
        """The names of the predictors."""
        return self._fitted.names

    @property
    def learner(self) -> Any:
        """The fitted estimator."""
        return self._fitted.learner

    @property
    def verdict(self) -> Verdict | None:
        """The verdict from cross-validation. A model from `train_model` has one only if it did badly."""
        return self._fitted.verdict

    @property
    def threshold(self) -> float:
        """The suitability from which a place counts as suitable."""
        return ThresholdChoice().for_model(self._fitted)[0]

    @property
    def thresholds(self) -> dict[str, float]:
        """The threshold of each rule."""
        return dict(self._fitted.thresholds)

    def suitability(self, X: Any) -> np.ndarray:
        """Return the suitability of each row."""
        if is_array(X):
            values = np.asarray(X)
            if values.ndim != 2 or values.shape[1] != len(self.predictors):
                raise InputError(
                    f"The array has the shape {values.shape}, but the model needs a column for each of "
                    f"{listing(self.predictors, 60)}. Give those, in that order, or a data frame."
                )
            X = pd.DataFrame(values, columns=self.predictors)
        with running():
            return predicting.predict_table(self._fitted, as_table(X, need_positions=False).frame)

    def predict_proba(self, X: Any) -> np.ndarray:
        """Return two columns: one minus the suitability, and the suitability."""
        suitability = self.suitability(X)
        return np.column_stack([1 - suitability, suitability])

    def predict(self, X: Any) -> np.ndarray:
        """Return 1 where the suitability is at or over `threshold`, and 0 where it is under."""
        suitability = self.suitability(X)
        suitable, unknown = (suitability >= self.threshold).astype(int), np.isnan(suitability)
        return np.where(unknown, np.nan, suitable) if unknown.any() else suitable

    def save(self, path: PathLike) -> None:
        """Write a model file, which QGIS opens too. It holds no code, so only Redstart's own learners can be saved."""
        if isinstance(self._fitted.training, TrainingRows):
            raise InputError("A model from Redstart 0.1.0 cannot be saved again. Copy its file, or train it again.")
        with running() as run:
            save_model(self._fitted, run.outputs.stage(as_path(path, "path")))

    def _summary(self) -> Summary:
        fitted = self._fitted
        facts = {
            "Species": fitted.settings.get("species"),
            "Presences": fitted.settings.get("presences"),
            "Output": "probability of presence" if fitted.gives_probability else "suitability",
            "Threshold": f"{self.threshold:.3g}",
            "Verdict": "" if self.verdict else "none yet; evaluate_model gives one",
        }
        spans = [
            f"classes {listing((fitted.labels.level(p.name, v) for v in p.levels), 12)}"
            if p.levels
            else f"{p.low:.5g} to {p.high:.5g}"
            for p in fitted.predictors
        ]
        table = pd.DataFrame({"predictor": self.predictors, "training range": spans})
        return Summary(f"Model: {fitted.core.title}", self.verdict, {k: v for k, v in facts.items() if v}, table)


def is_model(model: object) -> bool:
    return is_path(model) or hasattr(model, "_fitted")


def as_model(model: Any) -> FittedModel:
    """Return the fitted model in a file, a `Model` or a `Result`, and log its verdict."""
    if is_path(model):
        return predicting.open_model(existing_file(model, "a model"))
    if not is_model(model):
        raise InputError(f"The model is {describe(model)}. Give a model file, or what train_model returns.")
    announce(model._fitted.verdict)
    return model._fitted


def train_model(
    samples: Points,
    learner: Any = defaults.LEARNER,
    *,
    predictors: Names = None,
    rasters: Rasters = (),
    response: str = RESPONSE_FIELD,
    categorical: Names = (),
    absence_type: str = "",
    crs: str | int = "",
    labels: Mapping[str, str] | None = None,
    sensitive: bool = False,
    seed: int = defaults.SEED,
    threads: int = 0,
) -> Model:
    """Fit a model to all the samples, as “Train a model” does.

    It gives no score, since a model cannot be judged on the rows that it was fitted to.

    Parameters
    ----------
    samples : points
        A 0/1 response and a column for each predictor, as `sample_rasters` gives. A column "weight" weighs the rows.
        Incomplete rows are left out, and counted in a warning.
    learner : learner, default="ensemble"
        What is fitted. An object is copied, and stays as it was.
    predictors : list of str, optional
        The columns to use. By default, they are those that `sample_rasters` added or, in a table of your own, all
        the numbers but ids, coordinates and dates.
    rasters : rasters, optional
        The predictors' rasters. If they reach far beyond the samples, the ensemble learns which of their
        environments to rule out, as it does in `model_species`.
    response : str, default="presence"
        The column that is 1 for a presence, and 0 for an absence or a background point.
    categorical : list of str, optional
        The predictors that hold classes, beside those of the category dtype.
    absence_type : {"background", "absences"}, optional
        What the zeros are. With real absences, any learner but MaxEnt gives probabilities. By default, they are
        what `draw_background` found, or else background.
    crs : str or int, optional
        The CRS of the coordinates, if they are not longitude and latitude and do not say so themselves.
    labels : dict, optional
        As in `model_species`.
    sensitive : bool, default=False
        Whether to keep the study area vague in the model's file.
    seed : int, default=0
        The same inputs and seed give the same result.
    threads : int, optional
        By default, there is one for each core. The result does not depend on it.

    Returns
    -------
    Model

    Examples
    --------
    >>> forest = api.train_model(samples, api.Forest(trees=50), predictors=["annual_rain", "landcover"])
    >>> forest.predictors
    ['annual_rain', 'landcover']
    """
    seed = check_seed(seed)
    with running(threads=threads):
        # Naming the predictors is the way to insist on one that seems to give the response away.
        source = as_sample_table(samples, response, predictors, categorical, absence_type, crs, predictors)
        source = replace(source, labels=as_labels(labels))
        wider = sources_under(source.table, as_sources(rasters))
        return Model(train_on_table(source, as_learner(learner, seed), seed, wider, bool(sensitive)))


def load_model(path: PathLike, *, clamp: bool = True, scale: str = "model") -> Model:
    """Open a model file, from Python or from QGIS. It holds no code, so opening it runs none.

    Parameters
    ----------
    path : str or Path
        The file.
    clamp : bool, default=True
        If False, a MaxEnt follows its curves beyond the training range.
    scale : {"model", "cloglog", "logistic", "raw"}, default="model"
        The output of a MaxEnt. Its thresholds are converted to match.

    Returns
    -------
    Model

    Examples
    --------
    >>> model.save(folder / "example.redstart")
    >>> api.load_model(folder / "example.redstart").threshold == model.threshold
    True
    """
    check_choice("scale", scale, ("model", *defaults.MAXENT_SCALES))
    with running():
        return Model(predicting.open_model(existing_file(path, "a model"), clamp, scale))


def predict_points(
    model: Any, points: Points, rasters: Rasters = None, *, check_units: bool = True, crs: str | int = ""
) -> pd.Series:
    """Return a model's suitability at points, as “Predict at points” does.

    Parameters
    ----------
    model : model
        The model to apply.
    points : points
        A table with the model's predictors as columns or, with `rasters`, any points.
    rasters : rasters, optional
        Where to read the predictors.
    check_units : bool, default=True
        As in `predict_raster`.
    crs : str or int, optional
        As in `sample_rasters`.

    Returns
    -------
    Series
        The suitability of each point, under a data frame's own index. It is NaN where a value is missing, or a
        class is new to the model.

    Examples
    --------
    >>> sites = samples[["longitude", "latitude"]]
    >>> api.predict_points(model, sites, rasters).equals(api.predict_points(model, samples))
    True
    """
    with running():
        fitted, table = as_model(model), as_table(points, crs, need_positions=rasters is not None)
        if rasters is not None:
            sources = sources_for(fitted, sources_under(table, as_sources(rasters)))
            fitted, stack = predicting.model_on_rasters(fitted, sources, check_units)
            table = sample_rasters(table, stack)[0]
        elif is_array(points):
            raise InputError("The points are only coordinates. Give the rasters too, or a table of the predictors.")
        return pd.Series(
            predicting.predict_table(fitted, table.frame), index_of(points, len(table)), name="suitability"
        )
