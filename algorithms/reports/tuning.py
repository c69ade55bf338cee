"""The report on MaxEnt's tuning."""

from __future__ import annotations

from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from ..measures.metrics import LABELS
from ..workflows.tuning import Tuning
from .drawing import ACCENT, SAFE_COLOURS, as_picture, side_legend
from .page import Settings, write_page


def tuning_report(path: Path, tuning: Tuning, settings: Settings) -> None:
    label = "AICc" if tuning.criterion == "aicc" else f"held-out {LABELS[tuning.criterion]}"
    write_page(
        path,
        "tuning.html",
        tuning=tuning,
        label=label,
        chart=_lines(tuning.table, tuning.criterion, label[0].upper() + label[1:]),
        settings=settings,
    )


@as_picture
def _lines(table: pd.DataFrame, criterion: str, label: str) -> Figure:
    figure = Figure((7.5, 3.6))
    axes = figure.subplots()
    for at, (letters, rows) in enumerate(table.sort_values("regularization").groupby("features")):
        axes.plot(
            rows["regularization"],
            rows[criterion],
            color=SAFE_COLOURS[at % 8],
            marker="osD^vPX*"[at % 8],
            label=letters,
        )
    axes.scatter(table["regularization"][0], table[criterion][0], 220, "none", edgecolor=ACCENT, linewidth=2, zorder=3)
    axes.set(xlabel="Regularisation multiplier", ylabel=label)
    side_legend(axes, "y", title="Features")
    return figure
