"""The report that compares recommenders."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ..recommendation import MODELS
from ..recommendation.comparison import RARITY, Comparison
from .drawing import ACCENT, BLUE, GREY, SAFE_COLOURS, as_picture
from .page import Settings, write_page

_INPUTS = {"both": "location and environment", "location": "location only", "environment": "environment only"}
_CURVES = 4


def recommenders_report(path: Path, comparison: Comparison, records: str, settings: Settings) -> None:
    table = comparison.table.assign(label=_labels(comparison.table))
    rows = [{**row, "rarity": comparison.by_rarity[at]} for at, row in table.to_dict("index").items()]
    write_page(
        path,
        "recommenders.html",
        comparison=comparison,
        rows=rows,
        baseline=next(row for row in rows if row["model"] == "frequency"),
        rarity=dict(zip(RARITY, comparison.rarity_shares)),
        records=records,
        scores=_scores(table, comparison.top),
        curves=_curves(table, comparison.curves, comparison.top),
        settings=settings,
    )


def _labels(table: pd.DataFrame) -> list[str]:
    """Return a label for each row: the model, and whatever else differs between the rows."""

    def label(row: Any) -> str:
        inputs = [_INPUTS[row["inputs"]]] if table["inputs"].nunique() > 1 and pd.notna(row["inputs"]) else []
        values = [row["values"]] if table["values"].nunique() > 1 and pd.notna(row["values"]) else []
        return ", ".join([MODELS[row["model"]], *inputs, *values])

    return [label(row) for row in table.to_dict("records")]


@as_picture
def _scores(table: pd.DataFrame, top: int) -> Figure:
    figure = Figure((8, 0.9 + 0.27 * len(table)))
    places = np.arange(len(table))
    titles = {"top_k": f"Top-{top}", "mrr": "Mean reciprocal rank"}
    for axes, (name, title) in zip(figure.subplots(1, 2, sharey=True), titles.items()):
        axes.errorbar(table[name], places, xerr=table[f"{name}_se"], fmt="none", ecolor=GREY)
        axes.scatter(table[name], places, color=np.where(table["as_good"], ACCENT, BLUE), zorder=3)
        axes.set(xlabel=title, ylim=(len(table) - 0.5, -0.5))
        axes.set_yticks(places, table["label"])
        axes.xaxis.set_major_locator(MaxNLocator(4))
        axes.grid(axis="x")
    return figure


@as_picture
def _curves(table: pd.DataFrame, curves: np.ndarray, top: int) -> Figure:
    figure = Figure((8, 3.6))
    axes = figure.subplots()
    lengths = np.arange(1, curves.shape[1] + 1)
    best = table[table["model"] != "frequency"].head(_CURVES)
    for place, (at, colour) in enumerate(zip(best.index, (ACCENT, BLUE, *SAFE_COLOURS[2:]))):
        axes.plot(lengths, curves[at], color=colour, label=table["label"][at], zorder=9 - place)
    axes.plot(lengths, curves[0], "--", color=GREY, label=MODELS["frequency"])
    if top <= len(lengths):
        axes.axvline(top, color=GREY, linewidth=0.8)
    axes.set(xlabel="Species in the list", ylabel="Held-out records found", ylim=(0, 1.02))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.legend(loc="lower right")
    axes.grid(axis="y")
    return figure
