"""The report on the jackknife of predictors."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..measures.metrics import LABELS
from ..rasters.labels import Labels
from .drawing import ACCENT, BLUE, GREY, as_picture, axis_name, side_legend
from .page import Settings, write_page


def jackknife_report(path: Path, table: pd.DataFrame, metric: str, labels: Labels, settings: Settings) -> None:
    chart = _bars(table, LABELS[metric], 0.5 if metric == "auc" else 0, labels)
    needed = table.sort_values("test_without", kind="stable").iloc[0]
    write_page(
        path,
        "jackknife.html",
        table=table,
        needed=needed,
        label=LABELS[metric],
        chart=chart,
        labels=labels,
        settings=settings,
    )


@as_picture
def _bars(table: pd.DataFrame, label: str, chance: float, labels: Labels) -> Figure:
    table = table[:60]
    figure = Figure((9, 1.4 + 0.28 * len(table)))
    grid, places = figure.subplots(1, 2, sharey=True, sharex=True), np.arange(len(table))
    for axes, part, title in zip(grid, ("train", "test"), ("Training", "Held-out")):
        for shift, kind, colour, name in (
            (-0.2, "with_only", BLUE, "With only it"),
            (0.2, "without", GREY, "Without it"),
        ):
            axes.barh(places + shift, table[f"{part}_{kind}"] - chance, 0.38, left=chance, color=colour, label=name)
        axes.axvline(table[f"{part}_all"][0], color=ACCENT, label="With all")
        axes.set_xlabel(f"{title} {label}")
        axes.grid(axis="x")
    grid[0].set_yticks(places, [axis_name(labels, name) for name in table["predictor"]])
    grid[0].set_ylim(len(table) - 0.4, -0.6)
    side_legend(grid[1])
    return figure
