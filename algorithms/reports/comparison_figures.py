"""Plots that compare rankings or model variants."""

from __future__ import annotations

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from ..learners import LEARNERS
from ..rasters.labels import Labels
from ..selection import RANKERS
from .drawing import ACCENT, BLUE, GREY, INK, SAFE_COLOURS, as_picture, axis_name, grid_shape, panels, side_legend

MOST_RANKED = 50


@as_picture
def ranking(table: pd.DataFrame, labels: Labels) -> Figure:
    """Draw a panel for each method, with predictors in the final order."""
    table, methods = table[:MOST_RANKED], [method for method in RANKERS if method in table]
    rows, columns = grid_shape(len(methods), 5)
    figure = Figure((min(3.5 + 3 * columns, 9.5), rows * (1 + 0.22 * len(table))))
    grid = panels(figure, len(methods), rows, columns, sharey=True)
    for axes, method in zip(grid.flat, methods):
        axes.barh(
            range(len(table)), table[method].fillna(0), color=np.where(table["selected"], ACCENT, GREY), height=0.7
        )
        axes.set_title(sentence_case(RANKERS[method].title), size=9)
        axes.locator_params(axis="x", nbins=3)
        axes.grid(axis="x")
    grid[0, 0].set_yticks(range(len(table)), [axis_name(labels, name) for name in table["predictor"]])
    grid[0, 0].set_ylim(len(table) - 0.4, -0.6)
    return figure


@as_picture
def clusters(table: pd.DataFrame, metric: str, label: str) -> Figure:
    """Draw a Scott-Knott plot of all the rows."""
    figure = Figure((9, 3.6))
    _draw_clusters(figure.subplots(), table, metric, label)
    return figure


@as_picture
def clusters_by_learner(table: pd.DataFrame, metric: str, label: str) -> Figure:
    groups = list(table.groupby("learner", sort=False))
    rows, columns = grid_shape(len(groups), 2)
    figure = Figure((9, 2.7 * rows))
    grid = panels(figure, len(groups), rows, columns)
    for axes, (method, group) in zip(grid.flat, groups):
        _draw_clusters(axes, group, metric, label)
        axes.set_title(sentence_case(LEARNERS[method].title), size=9.5)
    return figure


def _draw_clusters(axes: Axes, table: pd.DataFrame, metric: str, label: str) -> None:
    table = table.sort_values(["cluster", metric], ascending=[True, False], kind="stable")
    places, cluster = np.arange(len(table)), table["cluster"].to_numpy()
    colours = np.where(cluster == 1, ACCENT, np.where(cluster % 2, INK, BLUE))
    axes.vlines(
        places, table[metric] - table["standard_error"], table[metric] + table["standard_error"], colours, lw=0.8
    )
    axes.scatter(places, table[metric], 14, colours, zorder=3)
    for number in np.unique(cluster):
        members = places[cluster == number]
        axes.axvspan(members[0] - 0.5, members[-1] + 0.5, color="#f1f3f5" if number % 2 else "white", zorder=0)
        axes.text(members.mean(), 0.99, number, transform=axes.get_xaxis_transform(), ha="center", va="top", size=8)
    every = len(table) // 130 + 1
    # Plain texts are drawn several times faster than ticks.
    style = {"rotation": 90, "ha": "center", "va": "top", "size": min(8.5, 570 * every / len(table))}
    for place, name in zip(places[::every], table["variant"][::every]):
        axes.text(place, -0.02, name, transform=axes.get_xaxis_transform(), **style)
    axes.set(xticks=[], xlim=(-0.5, len(table) - 0.5), ylabel=label)
    axes.margins(y=0.12)


@as_picture
def score_by_size(table: pd.DataFrame, metric: str, label: str) -> Figure:
    figure = Figure((8, 3.5))
    axes = figure.subplots()
    groups = list(table.groupby("learner", sort=False))
    for at, ((method, group), colour, marker) in enumerate(zip(groups, SAFE_COLOURS * 2, "osD^vPX*<")):
        shift = 0.008 * table["predictors"].max() * (at - (len(groups) - 1) / 2)
        axes.scatter(group["predictors"] + shift, group[metric], 12, colour, marker=marker, alpha=0.5, linewidth=0)
        means = group.groupby("predictors")[metric].mean()
        axes.plot(means.index + shift, means, color=colour, marker=marker, markersize=5, label=LEARNERS[method].label)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.set(xlabel="Number of predictors", ylabel=label)
    side_legend(axes, "y")
    return figure


def sentence_case(name: str) -> str:
    return name if name == "mRMR" else name[0].upper() + name[1:]
