"""The report on principal components."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..rasters.labels import Labels
from ..workflows.reduction import Components
from .drawing import ACCENT, BLUE, as_picture, axis_name
from .page import Settings, write_page


def components_report(path: Path, result: Components, reused: bool, settings: Settings) -> None:
    chart = _variance_and_loadings(result.variance, result.loadings)
    write_page(path, "components.html", result=result, reused=reused, chart=chart, settings=settings)


@as_picture
def _variance_and_loadings(variance: pd.DataFrame, loadings: pd.DataFrame) -> Figure:
    loadings = loadings.set_index("predictor").iloc[:70, :15]
    figure = Figure((9, max(3.4, 1.2 + 0.2 * len(loadings))))
    left, right = figure.subplots(1, 2)
    left.bar(variance["component"][:15], 100 * variance["explained"][:15], color=BLUE)
    left.plot(variance["component"][:15], 100 * variance["cumulative"][:15], "o-", color=ACCENT, label="Cumulative")
    left.set(ylabel="Variance explained (%)", ylim=(0, 103))
    left.legend(loc="center right")
    left.grid(axis="y")
    image = right.imshow(loadings, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    right.set_xticks(range(loadings.shape[1]), loadings.columns)
    right.set_yticks(range(len(loadings)), [axis_name(Labels(), name) for name in loadings.index])
    right.spines[:].set_visible(False)
    for axes in (left, right):
        axes.tick_params(axis="x", rotation=90 * (loadings.shape[1] > 6))
    figure.colorbar(image, shrink=0.6, label="Loading").outline.set_visible(False)
    return figure
