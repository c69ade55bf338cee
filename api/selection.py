"""Choosing predictors, with an honest score of the choice."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..algorithms import defaults
from ..algorithms.errors import InputError
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.reports import figures
from ..algorithms.reports.documents import selection_report
from ..algorithms.workflows import modelling
from .checks import Names, PathLike, check_number, check_seed
from .display import Summary
from .evaluation import Evaluation
from .frames import Points, index_of
from .plots import Plot
from .rasters import Rasters, as_sources, sources_under
from .running import reporting, running
from .settings import SELECTIONS, as_folds, as_procedure, as_sample_table, names_to_keep, shown_settings


@dataclass(frozen=True, repr=False, eq=False)
class Selection(Evaluation):
    """The chosen predictors, which `select_predictors` returns.

    It also has all that an `Evaluation` has. Those scores come from repeating the selection in each fold, so they
    are the ones to report.
    """

    _details: modelling.Selection

    @property
    def selected(self) -> list[str]:
        """The names of the kept predictors."""
        return list(self._details.selector.selected_)

    @property
    def table(self) -> pd.DataFrame:
        """A row for each predictor: why it is in or out, how often resamples chose it, and which would do as well."""
        return self._details.table()

    @property
    def stability(self) -> float:
        """How firm the choice is, where predictors that would do as well count as one: 1 is firm, and 0 is random."""
        return self._details.stability.group_index

    def plot_sizes(self) -> Plot:
        """Draw the held-out AUC for each number of predictors."""
        if (sizes := self._details.stability.sizes) is None:
            raise InputError("This selection does not go through the predictors in steps. Choose “forward”.")
        return Plot(figures.size_curve(sizes))

    def save_report(self, path: PathLike, sensitive: bool = False) -> None:
        """Write the report as one HTML file. That of a `sensitive` species has no map."""
        parts = self._samples, self._details.selector, self._assessment, self._details.stability
        with reporting(path, self.warnings) as staged:
            selection_report(staged, *parts, self._settings, sensitive)

    def _summary(self) -> Summary:
        facts = {"Selected": "; ".join(map(self._details.stability.phrase, self.selected)), **self._facts()}
        title = f"Selection of {len(self.selected)} of the {len(self._samples.names)} predictors"
        table = self.table[["predictor", "selected", "frequency", "reason"]]
        return Summary(title, self.verdict, facts, table, self.warnings)


def select_predictors(
    samples: Points,
    selection: Any = "forward",
    *,
    learner: Any = defaults.LEARNER,
    predictors: Names = None,
    max_predictors: int | None = None,
    keep: Names = (),
    resamples: int = defaults.RESAMPLES,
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
) -> Selection:
    """Find which predictors matter and how many to keep, as “Select predictors” does.

    Parameters
    ----------
    samples : points
        A samples table.
    selection : selection, default="forward"
        The method. The default adds the predictor that most improves a MaxEnt fit, until none is worth adding.
    learner : learner, default="ensemble"
        What is fitted on each fold's choice, for the score.
    predictors : list of str, optional
        The candidates. By default, they are all the predictors.
    max_predictors : int, optional
        The most to keep. The method's own rule may keep fewer.
    keep : list of str, optional
        The predictors that are always kept.
    resamples : int, default=10
        The number of spatial resamples on which the selection is repeated, to say how firm it is.
    folds, fold_method, block_km : optional
        As `folds`, `method` and `block_km` in `assign_folds`.
    rasters, response, categorical, absence_type, crs, seed, threads : optional
        As in `train_model`.

    Returns
    -------
    Selection

    Examples
    --------
    >>> sorted(api.select_predictors(samples, learner="maxent").selected)
    ['annual_rain', 'landcover', 'summer_temperature']
    """
    split, seed = as_folds(folds, fold_method, block_km), check_seed(seed)
    resamples = check_number("resamples", resamples, 0, 1000, whole=True)
    with running(threads=threads) as run:
        kept = names_to_keep(selection, keep)
        source = as_sample_table(samples, response, predictors, categorical, absence_type, crs, kept)
        procedure = as_procedure(selection, learner, source.samples.names, max_predictors, kept, seed)
        wider = sources_under(source.table, as_sources(rasters))
        found = modelling.select_predictors(source, procedure, split, seed, resamples, wider, SELECTIONS)
    settings = shown_settings(procedure, resamples=resamples, random_seed=seed)
    return Selection(
        run.warnings, found.samples, found.assessment, index_of(samples, len(source.table)), settings, found
    )
