"""Scoring a procedure by cross-validation, and a model on other records."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms import defaults
from ..algorithms.background.points import BackgroundSettings
from ..algorithms.errors import InputError
from ..algorithms.measures.metrics import LABELS
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.reports import figures, maps
from ..algorithms.reports.documents import evaluation_report
from ..algorithms.samples.samples import Samples
from ..algorithms.tables.table import Fields
from ..algorithms.verdict import Verdict
from ..algorithms.workflows import modelling, scoring
from .checks import Names, PathLike, check_seed
from .display import Displayed, Summary
from .frames import Points, as_table, index_of
from .models import as_model
from .plots import Plot
from .rasters import Rasters, as_sources, sources_under
from .running import reporting, running
from .settings import (
    SELECTIONS,
    as_background,
    as_folds,
    as_procedure,
    as_sample_table,
    as_threshold,
    names_to_keep,
    shown_settings,
)


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation(Displayed):
    """The held-out scores of a procedure, which `evaluate_model` returns.

    Attributes
    ----------
    warnings : list of str
        What may change how the scores are read.
    """

    warnings: list[str]
    _samples: Samples
    _assessment: modelling.Assessment
    _index: pd.Index
    _settings: dict[str, str]

    @property
    def auc(self) -> float:
        """The held-out AUC."""
        return self.verdict.auc

    @property
    def verdict(self) -> Verdict:
        """Whether the map predicts, and whether its predictors matter."""
        return self._assessment.verdict

    @property
    def scores(self) -> pd.Series:
        """The mean of each score over the folds."""
        return pd.Series(self._assessment.evaluation.means())

    @property
    def folds(self) -> pd.DataFrame:
        """A row for each fold, with its scores and the predictors that it used."""
        return self._assessment.evaluation.table.copy()

    @property
    def held_out(self) -> pd.DataFrame:
        """The fold and the held-out suitability of each sample that was used, under the samples' own index."""
        samples, order = self._samples, np.argsort(self._samples.source)
        columns = {RESPONSE_FIELD: samples.y, "fold": samples.fold, "suitability": self._assessment.evaluation.held_out}
        return pd.DataFrame(columns, self._index[samples.source]).iloc[order]

    def plot_folds(self) -> Plot:
        """Draw the samples on a map, in the colours of their folds."""
        self._require_positions()
        return Plot(maps.fold_map(self._samples))

    def plot_evidence(self) -> Plot:
        """Draw the fit of the real predictors beside that of random maps."""
        self._require_positions()
        return Plot(figures.null_test(self._assessment.evidence))

    def save_report(self, path: PathLike, sensitive: bool = False) -> None:
        """Write the report as one HTML file. That of a `sensitive` species has no map."""
        with reporting(path, self.warnings) as staged:
            evaluation_report(staged, self._samples, self._assessment, self._settings, sensitive)

    def _require_positions(self) -> None:
        if self._samples.xy_km is None:
            raise InputError("The samples have no positions, so this cannot be drawn. Keep their coordinate columns.")

    def _facts(self) -> dict[str, str]:
        samples, means = self._samples, self.scores.dropna()
        return {
            "Samples": samples.describe(),
            "Folds": f"{len(self.folds)} ({samples.fold_method or 'as given'})",
            "Means": ", ".join(f"{LABELS[key]} {value:.2f}" for key, value in means.items()),
        }

    def _summary(self) -> Summary:
        facts = {"Predictors": ", ".join(self._samples.names), **self._facts()}
        table = self.folds[["fold", "presences", "zeros", "auc", "tss", "boyce", "omission"]]
        return Summary(f"Evaluation of {self._settings['Learner']}", self.verdict, facts, table, self.warnings)


def evaluate_model(
    samples: Points,
    learner: Any = defaults.LEARNER,
    *,
    selection: Any = "auto",
    predictors: Names = None,
    max_predictors: int | None = None,
    keep: Names = (),
    folds: int = defaults.FOLDS,
    fold_method: str = "blocks",
    block_km: float = 0,
    rasters: Rasters = (),
    response: str = RESPONSE_FIELD,
    categorical: Names = (),
    absence_type: str = "",
    crs: str | int = "",
    seed: int = defaults.SEED,
    threads: int = 0,
) -> Evaluation:
    """Score a learner by spatial cross-validation, as “Evaluate a model” does.

    It also tests the predictors against random maps of the same smoothness.

    Parameters
    ----------
    samples : points
        A samples table. Its column "fold" is used if it has one.
    learner : learner, default="ensemble"
        What is fitted in each fold.
    selection : selection, default="auto"
        What is repeated in each fold. "none" scores the predictors as they are. So does "auto", unless
        `select_predictors` or `model_species` chose them on these rows since Python started. It then repeats that
        choice, since the score would otherwise be too high.
    max_predictors, keep : optional
        As in `select_predictors`.
    folds, fold_method, block_km : optional
        As `folds`, `method` and `block_km` in `assign_folds`.
    predictors, rasters, response, categorical, absence_type, crs, seed, threads : optional
        As in `train_model`.

    Returns
    -------
    Evaluation

    Examples
    --------
    >>> evaluation = api.evaluate_model(samples, api.MaxEnt(features="lq"))
    >>> evaluation.verdict.skill, len(evaluation.folds)
    ('useful', 5)
    """
    split, seed = as_folds(folds, fold_method, block_km), check_seed(seed)
    with running(threads=threads) as run:
        kept = names_to_keep(selection, keep)
        source = as_sample_table(samples, response, predictors, categorical, absence_type, crs, kept)
        method = "none" if selection == "auto" else selection
        procedure = as_procedure(method, learner, source.samples.names, max_predictors, kept, seed)
        wider, log = sources_under(source.table, as_sources(rasters)), None if selection == "none" else SELECTIONS
        rows, assessment = modelling.evaluate_model(source, procedure, split, seed, wider, log)
    settings = shown_settings(procedure, random_seed=seed)
    return Evaluation(run.warnings, rows, assessment, index_of(samples, len(source.table)), settings)


def score_records(
    model: Any,
    records: Points,
    rasters: Rasters,
    *,
    training: Points = None,
    threshold: float | str = "auto",
    background: BackgroundSettings | None = None,
    species: str = "",
    check_units: bool = True,
    crs: str | int = "",
    presence_field: str = "",
    species_field: str = "",
    seed: int = defaults.SEED,
) -> pd.Series:
    """Score a model on records that did not train it, as “Score against other records” does.

    Parameters
    ----------
    model : model
        The model to test.
    records : points
        Such as a later survey. If it has no absences, background is drawn around it.
    rasters : rasters
        The model's predictors.
    training : points, optional
        The records or samples that made the model. Records in their cells are left out. Without them, the score
        cannot be called independent.
    threshold, check_units : optional
        As in `project_model`.
    background : BackgroundSettings, optional
        How to draw the background.
    species, crs, presence_field, species_field, seed : optional
        As in `draw_background`.

    Returns
    -------
    Series
        The numbers of presences and zeros, the AUC with its interval, and the other scores.

    Examples
    --------
    >>> earlier, later = api.read_records(records)[:300], api.read_records(records)[300:]
    >>> first = api.train_model(api.sample_rasters(api.draw_background(earlier, rasters, points=1000), rasters), "glm")
    >>> bool(api.score_records(first, later, rasters, training=earlier)["auc"] > 0.7)
    True
    """
    choice, seed = as_threshold(threshold), check_seed(seed)
    with running():
        fitted, settings = as_model(model), as_background(background)
        table = as_table(records, crs, Fields(presence=presence_field, species=species_field))
        sources, seen = sources_under(table, as_sources(rasters)), None if training is None else as_table(training, crs)
        score = scoring.score_records(table, sources, fitted, choice, settings, species, seed, False, seen, check_units)
    return score.table.astype(object).iloc[0].rename(None)
