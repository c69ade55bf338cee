"""What a model relies on: importance, response curves and SHAP values."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..algorithms import defaults
from ..algorithms.evaluation.responses import Curve
from ..algorithms.learners.model import Model
from ..algorithms.mapping import legends
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.reports import figures
from ..algorithms.reports.explanation import explanation_report
from ..algorithms.workflows import explaining
from .checks import PathLike, check_number, check_seed
from .display import Displayed, Summary
from .frames import Points, index_of
from .models import as_model
from .plots import Plot
from .running import reporting, running
from .settings import SELECTIONS, as_folds, as_sample_table, shown_settings


@dataclass(frozen=True, repr=False, eq=False)
class Explanation(Displayed):
    """What a model relies on, which `explain_model` returns.

    Attributes
    ----------
    warnings : list of str
        What may change how it is read.
    """

    warnings: list[str]
    _details: explaining.Explanation
    _index: pd.Index
    _settings: dict[str, str]

    @property
    def importance(self) -> pd.DataFrame:
        """The fall in held-out AUC when each predictor, or each group of correlated ones, is shuffled."""
        return self._details.table()

    @property
    def responses(self) -> pd.DataFrame:
        """The points of the response curves, with the lowest and the highest of the folds' models."""
        return response_table(self._details.curves)

    @property
    def shap(self) -> pd.DataFrame:
        """The SHAP values of some samples, under their own index. With the baseline, they sum to the prediction."""
        details = self._details
        return details.shap_table().set_axis(self._index[details.samples.source[details.rows]])

    def plot_importance(self) -> Plot:
        """Draw each predictor's importance as a bar, with a dot for each fold."""
        return Plot(figures.importance(self._details.drops[self._details.model.names], self._details.model.labels))

    def plot_responses(self) -> Plot:
        """Draw the response curves, the most important first."""
        return plot_curves(self._details.curves, self._details.model)

    def save_report(self, path: PathLike) -> None:
        """Write the report as one HTML file, which also shows two-way surfaces and the SHAP values."""
        with reporting(path, self.warnings) as staged:
            explanation_report(staged, self._details, None, self._settings)

    def _summary(self) -> Summary:
        facts = {"Importance": "the fall in held-out AUC when a predictor is shuffled"}
        model = self._details.model
        return Summary(f"Explanation: {model.core.title}", model.verdict, facts, self.importance, self.warnings)


def response_table(curves: Sequence[Curve]) -> pd.DataFrame:
    parts = (
        {"predictor": c.predictor.name, "value": c.x, "suitability": c.mean}
        | {"lowest": c.by_fold.min(axis=0), "highest": c.by_fold.max(axis=0)}
        for c in curves
    )
    return pd.concat(map(pd.DataFrame, parts), ignore_index=True)


def plot_curves(curves: Sequence[Curve], model: Model) -> Plot:
    """Return the curves' figure. That of a sensitive species has no marks for the records."""
    shown = [curve.without_records() if model.settings.get("sensitive") else curve for curve in curves]
    return Plot(figures.responses(shown, model.labels, legends.of_model(model, 1).title))


def explain_model(
    model: Any,
    samples: Points,
    *,
    independent: bool = False,
    shap_rows: int = defaults.SHAP_ROWS,
    folds: int = defaults.FOLDS,
    fold_method: str = "blocks",
    block_km: float = 0,
    response: str = RESPONSE_FIELD,
    crs: str | int = "",
    seed: int = defaults.SEED,
    threads: int = 0,
) -> Explanation:
    """Measure importance, response curves and SHAP values, as “Explain a model” does.

    Parameters
    ----------
    model : model
        The model to explain.
    samples : points
        A samples table. The model is refitted in its folds, so that importance is measured on held-out rows.
    independent : bool, default=False
        Whether none of the samples trained the model, which is then measured as it is.
    shap_rows : int, default=400
        The number of samples that get SHAP values. At most half are of each class.
    folds, fold_method, block_km : optional
        As `folds`, `method` and `block_km` in `assign_folds`.
    response, crs, seed, threads : optional
        As in `train_model`.

    Returns
    -------
    Explanation

    Examples
    --------
    >>> explanation = api.explain_model(model, samples)
    >>> explanation.importance["predictor"].tolist()[3]
    'soil_ph'
    >>> explanation.plot_responses().save(folder / "responses.svg")
    """
    split, seed = as_folds(folds, fold_method, block_km), check_seed(seed)
    rows = check_number("shap_rows", shap_rows, 2, 100_000, whole=True)
    with running(threads=threads) as run:
        fitted, source = as_model(model), as_sample_table(samples, response, crs=crs)
        found = explaining.explain_model(fitted, source, split, (), rows, seed, independent, SELECTIONS)
    settings = shown_settings(learner=fitted.core.title, random_seed=seed)
    return Explanation(run.warnings, found, index_of(samples, len(source.table)), settings)
