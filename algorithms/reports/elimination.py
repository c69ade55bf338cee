"""The report on a backward elimination."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..measures.metrics import LABELS
from ..rasters.labels import Labels
from ..samples.samples import Samples
from ..workflows.elimination import EliminationResult
from .drawing import ACCENT, BLUE, GREY, as_picture, short, side_legend
from .page import Settings, write_page

PROCEDURE_NAMES = {
    "all": "all predictors",
    "correlation": "by correlation",
    "contribution": "by contribution",
    "expert": "by expert",
    "synthetic": "the synthetic strategy",
    "varsel": "SDMtune's varSel",
    "reducevar": "SDMtune's reduceVar",
    "stepwise": "forest, then stepwise regression",
    "pca": "principal components",
    "nlpca": "non-linear principal components",
}


def elimination_report(path: Path, samples: Samples, result: EliminationResult, settings: Settings) -> None:
    metric = "tss" if "test_tss" in result.steps else "auc"
    write_page(
        path,
        "elimination.html",
        samples=samples,
        result=result,
        procedure=PROCEDURE_NAMES[result.selector.method],
        metric=metric,
        label=LABELS[metric],
        chart=_path(result.steps, metric, LABELS[metric], samples.labels),
        settings=settings,
    )


@as_picture
def _path(steps: pd.DataFrame, metric: str, label: str, labels: Labels) -> Figure:
    figure = Figure((min(5 + 0.25 * len(steps), 9.5), 3.8))
    axes = figure.subplots()
    axes.plot(steps["step"], steps[f"train_{metric}"], "o--", color=GREY, markersize=4, label="Training rows")
    axes.plot(steps["step"], steps[f"test_{metric}"], "o-", color=BLUE, markersize=4, label="Held out")
    last = steps[steps["applied"]].iloc[-1]
    axes.scatter(last["step"], last[f"test_{metric}"], 190, "none", edgecolor=ACCENT, linewidth=2, label="Kept set")
    every = len(steps) // 70 + 1
    names = ["(none)", *(short(labels.code(name), 20) for name in steps["removed"][1:])]
    axes.set_xticks(steps["step"][::every], names[::every], rotation=90, size=min(9, 520 * every / len(steps)))
    top = axes.secondary_xaxis("top")
    some = steps[:: len(steps) // 22 + 1]
    top.set_xticks(some["step"], some["predictors"], size=8.5)
    top.set_xlabel("Predictors left")
    axes.set(xlabel="Predictor removed", ylabel=label, xlim=(-0.6, len(steps) - 0.4))
    side_legend(axes, "y")
    return figure
