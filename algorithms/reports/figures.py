"""Plots of predictors and models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..evaluation.evidence import Evidence
from ..evaluation.responses import Curve
from ..learners.predictors import level_label
from ..measures.correlation import cluster_predictors
from .drawing import ACCENT, BLUE, GREY, INK, embedded, panels, short

MOST_IN_HEAT_MAP = 70
MOST_CURVES = 24


@embedded
def heat_map(matrix: pd.DataFrame, kept: Sequence[str]) -> Figure:
    """Alike predictors sit together, and kept ones are bold. A very large matrix shows the kept ones first."""
    shown = sorted(matrix.index, key=lambda name: name not in kept)[:MOST_IN_HEAT_MAP]
    order = cluster_predictors(matrix.loc[shown, shown]).order
    matrix, n = matrix.loc[order, order], len(order)
    side = min(2.6 + 0.27 * n, 10)
    figure = Figure((side + 0.8, side))
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, interpolation="none")
    size = min(9.5, 480 / n)
    axes.set_xticks(range(n), map(short, matrix.index), rotation=90, size=size)
    axes.set_yticks(range(n), map(short, matrix.index), size=size)
    for name, *labels in zip(matrix.index, axes.get_xticklabels(), axes.get_yticklabels()):
        for label in labels if name in kept else ():
            label.set(weight="bold", color=ACCENT)
    for (row, column), r in np.ndenumerate(matrix.to_numpy() if n <= 24 else np.empty((0, 0))):
        if row != column and (abs(r) >= 0.7 or n <= 10):
            text = f"{r:.2f}".replace("0.", ".").replace("-", "−")
            axes.text(column, row, text, ha="center", va="center", size=6.5, color="white" if abs(r) > 0.6 else INK)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, shrink=0.6, label="Correlation").outline.set_visible(False)
    return figure


@embedded
def importance(drops: pd.DataFrame) -> Figure:
    """`drops` is folds × predictors."""
    means = drops.mean().sort_values()[-40:]
    figure = Figure((7.5, 0.9 + 0.32 * len(means)))
    axes = figure.subplots()
    places = np.arange(len(means))
    axes.barh(places, means, color=BLUE, height=0.62)
    dots = drops[means.index].to_numpy()
    axes.scatter(dots, np.tile(places, (len(dots), 1)), s=16, color="white", edgecolor=INK, linewidth=0.7, zorder=3)
    axes.set_yticks(places, map(short, means.index))
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_xlabel("Fall in held-out AUC when the predictor is shuffled")
    axes.grid(axis="x")
    return figure


@embedded
def null_test(evidence: Evidence) -> Figure:
    """Draw the random stacks' statistic as a histogram, and the real one as a line."""
    figure = Figure((7.5, 2.5))
    axes = figure.subplots()
    reach = 1.05 * max(evidence.null.max(), evidence.statistic, 1)
    axes.hist(evidence.null, np.linspace(0, reach, 60), histtype="stepfilled", color=GREY, label="Random maps")
    axes.axvline(np.quantile(evidence.null, 0.95), color=INK, linestyle=":", linewidth=1, label="95% of them")
    axes.axvline(evidence.statistic, color=ACCENT, linewidth=2.2, label="Real predictors")
    axes.set(xlabel="Gain in fit over position alone (weighted χ²)", ylabel="Random stacks", xlim=(0, reach))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


@embedded
def responses(curves: Sequence[Curve], label: str = "Suitability") -> Figure:
    curves = curves[:MOST_CURVES]
    columns = min(len(curves), 3)
    rows = -(-len(curves) // columns)
    figure = Figure((0.5 + 2.8 * columns, 2.3 * rows))
    grid = panels(figure, len(curves), rows, columns, sharey=True)
    for axes, curve in zip(grid.flat, curves):
        low, high = curve.by_fold.min(axis=0), curve.by_fold.max(axis=0)
        if curve.predictor.levels:
            places = np.arange(len(curve.x))
            axes.bar(places, curve.mean, color=BLUE, width=0.7)
            axes.vlines(places, low, high, color=INK, linewidth=0.9)
            labels = [short(level_label(level), 12) for level in curve.predictor.levels]
            every, crowded = len(places) // 25 + 1, sum(map(len, labels)) > 18
            axes.set_xticks(places[::every], labels[::every], rotation=90 * crowded, size=7.5 if crowded else 9.5)
        else:
            axes.fill_between(curve.x, low, high, color=BLUE, alpha=0.18, linewidth=0)
            axes.plot(curve.x, curve.mean, color=BLUE, linewidth=1.8)
            ticks = curve.ticks(100)
            axes.vlines(ticks, 0, 0.045, transform=axes.get_xaxis_transform(), color=ACCENT, linewidth=0.6)
            axes.locator_params(axis="x", nbins=5)
            if end := curve.open_end:
                at, marker = (0, "<") if end == "lowest" else (-1, ">")
                axes.plot(curve.x[at], curve.mean[at], marker, color=ACCENT, clip_on=False)
        axes.set_xlabel(short(curve.predictor.name, 32))
        axes.grid(axis="y")
    for axes in grid[:, 0]:
        axes.set_ylabel(label)
    grid[0, 0].set_ylim(bottom=0)
    return figure


@embedded
def size_curve(sizes: pd.DataFrame) -> Figure:
    """The last row, for all the predictors, stands apart if sizes are skipped before it."""
    figure = Figure((min(4.5 + 0.3 * len(sizes), 9), 3.2))
    axes = figure.subplots()
    apart = sizes["predictors"].diff() > 1
    places = np.arange(len(sizes)) + apart.to_numpy()
    axes.axhline(0.5, color=GREY, linestyle="--", linewidth=1, label="Chance")
    axes.plot(places[~apart], sizes["auc"][~apart], color=BLUE)
    reach = [sizes["auc"] - sizes["low"], sizes["high"] - sizes["auc"]]
    axes.errorbar(places, sizes["auc"], np.maximum(reach, 0), fmt="o", color=BLUE, linewidth=1, label="95% interval")
    chosen = sizes["chosen"].to_numpy()
    axes.scatter(places[chosen], sizes["auc"][chosen], 190, "none", edgecolor=ACCENT, linewidth=2, label="Chosen")
    axes.set_xticks(places, [*sizes["predictors"][:-1], f"all {sizes['predictors'].iloc[-1]}"])
    axes.set(xlabel="Number of predictors", ylabel="Held-out AUC", xlim=(-0.6, places[-1] + 0.6))
    axes.legend(loc="upper left", bbox_to_anchor=(1, 1))
    axes.grid(axis="y")
    return figure


@embedded
def calibration(tenths: pd.DataFrame) -> Figure:
    """Draw the share of sites that are occupied against their held-out probability, by tenths."""
    figure = Figure((4.4, 4))
    axes = figure.subplots()
    top = min(1.15 * tenths[["predicted", "observed"]].max().max(), 1)
    error = 1.96 * np.sqrt(tenths["observed"] * (1 - tenths["observed"]) / tenths["sites"])
    axes.plot([0, top], [0, top], color=GREY, linestyle="--", linewidth=1, label="Perfect calibration")
    axes.errorbar(tenths["predicted"], tenths["observed"], error, fmt="o", color=BLUE, linewidth=1, clip_on=False)
    axes.set(xlabel="Predicted probability", ylabel="Share of the sites occupied", aspect="equal")
    axes.set(xlim=(0, top), ylim=(0, min(max(top, (tenths["observed"] + error).max()), 1)))
    axes.legend(loc="upper left")
    return figure
