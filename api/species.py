"""The whole job in one call: from records and rasters to a map, a report and a model."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..algorithms import defaults
from ..algorithms.background.points import BackgroundSettings
from ..algorithms.errors import InputError
from ..algorithms.learners.adapter import ClassifierAdapter
from ..algorithms.learners.model import Model
from ..algorithms.learners.modelfile import save_model
from ..algorithms.reports import figures
from ..algorithms.reports.documents import range_figure, species_report, suitability_figure
from ..algorithms.runtime.monitor import warn
from ..algorithms.tables.table import Fields
from ..algorithms.text import km2
from ..algorithms.verdict import Verdict
from ..algorithms.workflows import species as workflow
from .checks import Names, PathLike, as_path, check_choice, check_seed
from .display import Displayed, Summary
from .explanation import plot_curves
from .frames import Points, as_categories, as_frame, as_table
from .plots import Plot, require_map
from .rasters import Extent, Rasters, as_box, as_sources, stack_under
from .running import running
from .settings import SELECTIONS, as_background, as_folds, as_labels, as_procedure, shown_settings

_FILES = "suitability.tif", "report.html", "model.redstart", "binary.tif", "range.tif"


@dataclass(frozen=True, repr=False)
class Result(Displayed):
    """The answer and the files of `model_species`. It serves as the model in the other functions.

    Attributes
    ----------
    suitability, report, model : Path
        The files. A classifier of another library cannot be saved, and its `model` is None.
    selected : list of str
        The predictors that the model uses.
    auc : float
        The held-out AUC of the whole procedure.
    warnings : list of str
        What may change how the result is read.
    details : object
        Everything else. Its parts may change between versions.
    """

    suitability: Path
    report: Path
    model: Path | None
    selected: list[str]
    auc: float
    warnings: list[str]
    details: workflow.SpeciesResult

    def __str__(self) -> str:
        return f"{self.verdict}\nPredictors: {', '.join(self.selected)}\nMap: {self.suitability}\nReport: {self.report}"

    @property
    def verdict(self) -> Verdict:
        """Whether the map predicts, and whether its predictors matter."""
        return self.details.assessment.verdict

    @property
    def area(self) -> float:
        """The likely range, in km²."""
        return self.details.range.km2

    @property
    def skill(self) -> str:
        """Whether the map predicts: "useful", "unclear" or "none"."""
        return self.verdict.skill

    @property
    def evidence_p(self) -> float | None:
        """The predictors' p-value against random maps of the same smoothness."""
        return self.verdict.evidence_p

    @property
    def supported(self) -> list[str]:
        """Those of the selected predictors that beat such maps."""
        return list(self.verdict.supported)

    @property
    def importance(self) -> pd.Series:
        """The fall in held-out AUC when each predictor is shuffled, the largest first."""
        return self.details.importance.mean()[self.details.ranked].rename("importance")

    @property
    def samples(self) -> pd.DataFrame:
        """The samples table, with each row's fold and held-out suitability."""
        table, roles = self.details.samples_table()
        return as_categories(as_frame(table, roles), roles.categorical)

    def plot_map(self) -> Plot:
        """Draw the suitability map with the records."""
        with running():
            return Plot(suitability_figure(self.details, self._shown(self.suitability)))

    def plot_range(self) -> Plot:
        """Draw the likely range with the records, and the suitable land that is far from them."""
        folder = self.suitability.parent
        with running():
            return Plot(range_figure(self.details, *(self._shown(folder / f"{n}.tif") for n in ("range", "binary"))))

    def plot_importance(self) -> Plot:
        """Draw each predictor's importance as a bar, with a dot for each fold."""
        return Plot(figures.importance(self.details.importance, self._fitted.labels))

    def plot_responses(self) -> Plot:
        """Draw the response curves, the most important first."""
        curves = {curve.predictor.name: curve for curve in self.details.curves}
        return plot_curves([curves[name] for name in self.details.ranked], self._fitted)

    @property
    def _fitted(self) -> Model:
        return self.details.model

    def _shown(self, path: Path) -> Path:
        """Return the path of a map that may be drawn with the records."""
        if self._fitted.settings["sensitive"]:
            raise InputError("The species is sensitive, so its records are not drawn. Map it with predict_raster.")
        return require_map(path)

    def _summary(self) -> Summary:
        details, likely = self.details, self.details.range
        interval = f" (95% interval {km2(likely.low)} to {km2(likely.high)})" if np.isfinite(likely.low) else ""
        facts = {
            "Predictors": "; ".join(map(self._fitted.labels.full, details.ranked)),
            "Samples": details.samples.describe(),
            "Likely range": km2(self.area) + interval,
            "Map": self.suitability,
            "Report": self.report,
        }
        return Summary(f"Model of {details.records.species or 'the species'}", self.verdict, facts, None, self.warnings)

    def _preview(self) -> Plot | None:
        return self.plot_map() if self.suitability.is_file() and not self._fitted.settings["sensitive"] else None


def model_species(
    records: Points,
    rasters: Rasters,
    folder: PathLike,
    *,
    species: str = "",
    categorical: Names = (),
    crs: str | int = "",
    presence_field: str = "",
    species_field: str = "",
    x_field: str = "",
    y_field: str = "",
    learner: Any = defaults.LEARNER,
    selection: Any = "forward",
    max_predictors: int | None = None,
    keep: Names = (),
    background: BackgroundSettings | None = None,
    folds: int = defaults.FOLDS,
    fold_method: str = "blocks",
    block_km: float = 0,
    extent: Extent | None = None,
    map_area: str = "auto",
    labels: Mapping[str, str] | None = None,
    sensitive: bool = False,
    seed: int = defaults.SEED,
    threads: int = 0,
) -> Result:
    """Go from records and rasters to a map, a report and a model, as “Model a species” does.

    It keeps one record in each cell, draws background, selects predictors, and tests the whole procedure on
    spatial blocks that were held out.

    Parameters
    ----------
    records : points
        The species' records.
    rasters : rasters
        The candidate predictors.
    folder : str or Path
        It gets suitability.tif, binary.tif, range.tif, report.html and model.redstart, which replace files of those
        names.
    species : str, optional
        The species to model, if the records are of several.
    categorical : list of str, optional
        As in `sample_rasters`.
    crs, presence_field, species_field, x_field, y_field : optional
        As in `read_records`.
    learner : learner, default="ensemble"
        What is fitted.
    selection : selection, default="forward"
        How the predictors are chosen. "none" keeps them all.
    max_predictors, keep : optional
        As in `select_predictors`.
    background : BackgroundSettings, optional
        How to draw the background.
    folds, fold_method, block_km : optional
        As `folds`, `method` and `block_km` in `assign_folds`.
    extent, map_area : optional
        As in `project_model`.
    labels : dict, optional
        Your own words for the report and the figures, such as {"bio1": "Warmth (°C)", "landcover:3": "Forest"}. The
        model keeps them.
    sensitive : bool, default=False
        Whether to leave out of the report and the model whatever shows where the records are.
    seed, threads : optional
        As in `train_model`.

    Returns
    -------
    Result

    Examples
    --------
    >>> quick = api.BackgroundSettings(points=1000)
    >>> result = api.model_species(records, rasters, folder / "results", learner="maxent", background=quick)
    >>> result.skill, sorted(result.selected)
    ('useful', ['annual_rain', 'landcover', 'summer_temperature'])
    """
    sources, folder, seed = as_sources(rasters), Path(as_path(folder, "folder")), check_seed(seed)
    split, area = as_folds(folds, fold_method, block_km), check_choice("map_area", map_area, defaults.MAP_AREAS)
    box, paths = as_box(extent), [folder / name for name in _FILES]
    with running([records, *sources], threads) as run:
        map_path, report_path, model_path, *others = map(run.outputs.stage, paths)
        staged, background = workflow.MapPaths(map_path, *others), as_background(background)
        table = as_table(records, crs, Fields(x_field, y_field, presence_field, species_field))
        stack = stack_under(table, sources, categorical)
        procedure = as_procedure(selection, learner, stack.names, max_predictors, keep, seed)
        if not (saved := not isinstance(procedure.learner, ClassifierAdapter)):
            warn(f"The model of a {procedure.learner.title} is not saved, since model files hold no code.")
        settings = workflow.SpeciesSettings(
            procedure, background, split, species, box, area, seed, sensitive=bool(sensitive), labels=as_labels(labels)
        )
        result = workflow.model_species(table, stack, staged, settings)
        shown = shown_settings(
            procedure,
            predictors=", ".join(stack.names),
            categorical_predictors=", ".join(stack.categorical),
            background_points=background.points,
            random_seed=seed,
        )
        species_report(report_path, result, staged, shown)
        if saved:
            save_model(result.model, model_path)
    selected = list(result.selector.selected_)
    SELECTIONS.add(result.samples, procedure.selector, selected)
    auc = result.evaluation.estimate.auc
    return Result(paths[0], paths[1], paths[2] if saved else None, selected, auc, run.warnings, result)
