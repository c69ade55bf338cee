"""The report that explains a model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from scipy.stats import rankdata

from ..evaluation.responses import Surface
from ..mapping.legends import Legend
from ..mapping.palette import SUITABILITY_COLOURS
from ..rasters.geotiff import MapFile
from ..rasters.labels import Labels
from ..workflows.explaining import Explanation
from . import figures
from .drawing import ACCENT, BLUE, GREY, INK, as_picture, grid_shape, panels, short, wrapped
from .maps import map_panels
from .page import Settings, write_page


def explanation_report(
    path: Path, found: Explanation, limiting: tuple[MapFile, Legend] | None, settings: Settings
) -> None:
    table, labels = found.table(), found.model.labels
    groups = found.drops.drop(columns=found.model.names)
    curves, surfaces, sensitive = found.curves, found.surfaces, bool(found.model.settings.get("sensitive"))
    if sensitive:
        curves, limiting = [curve.without_records() for curve in curves], None
        surfaces = [replace(surface, at_presences=surface.at_presences[:, :0]) for surface in surfaces]
    write_page(
        path,
        "explanation.html",
        found=found,
        labels=labels,
        verdict=found.model.verdict,
        sensitive=sensitive,
        table=table,
        first=table.iloc[0],
        importance=figures.importance(found.drops[found.model.names], labels),
        groups=figures.importance(groups, labels) if groups.shape[1] else None,
        responses=figures.responses(curves, labels),
        surfaces=_surfaces(surfaces, labels) if surfaces else None,
        shap=_beeswarm(found),
        limiting=limiting and map_panels({"": limiting[0]}, limiting[1]),
        settings=settings,
    )


@as_picture
def _surfaces(surfaces: Sequence[Surface], labels: Labels) -> Figure:
    rows, columns = grid_shape(len(surfaces), 3)
    figure = Figure((0.9 + 3 * columns, 3 * rows))
    grid = panels(figure, len(surfaces), rows, columns)
    colours, top = LinearSegmentedColormap.from_list("", SUITABILITY_COLOURS), max(s.mean.max() for s in surfaces)
    for axes, surface in zip(grid.flat, surfaces):
        edges = []
        for axis, predictor, cells in zip((axes.xaxis, axes.yaxis), surface.predictors, surface.mean.shape[::-1]):
            axis.set_label_text("\n".join(wrapped(labels.full(predictor.name), 28, 3)))
            if predictor.levels:
                every = cells // 12 + 1
                names = [short(labels.level(predictor.name, level), 14) for level in predictor.levels[::every]]
                axis.set_ticks(
                    range(cells)[::every], names, rotation=90 * (axis is axes.xaxis and len("".join(names)) > 16)
                )
            low, high = (0, cells - 1) if predictor.levels else (predictor.low, predictor.high)
            half = (high - low) / (2 * cells - 2) if high > low else 0.5
            edges += [low - half, high + half]
        image = axes.imshow(surface.mean, colours, aspect="auto", vmin=0, vmax=top, origin="lower", extent=edges)
        axes.autoscale(False)
        axes.scatter(
            *surface.at_presences[:, :: surface.at_presences.shape[1] // 300 + 1],
            5,
            "white",
            edgecolor=INK,
            linewidth=0.25,
        )
    figure.colorbar(image, ax=grid, shrink=0.9 / rows, label="Suitability").outline.set_visible(False)
    return figure


@as_picture
def _beeswarm(found: Explanation) -> Figure:
    order = np.argsort(np.abs(found.shap.values).mean(axis=1), kind="stable")[-25:]
    figure = Figure((7.8, 1.3 + 0.42 * len(order)))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    style = {"s": 7, "linewidth": 0, "rasterized": True}
    colours, dots = LinearSegmentedColormap.from_list("", (BLUE, "#d9d4d0", ACCENT)), None
    for place, index in enumerate(order):
        effects, values = found.shap.values[index, :2000], found.values[index, :2000]
        bins = np.digitize(effects, np.linspace(effects.min(), effects.max(), 40))
        crowding = np.sqrt(np.bincount(bins)[bins] / np.bincount(bins).max())
        heights = place + 0.38 * crowding * rng.uniform(-1, 1, len(effects))
        if found.model.core.predictors_[index].levels:
            axes.scatter(effects, heights, color="#555555", **style)
        else:
            dots = axes.scatter(
                effects, heights, c=rankdata(values) / len(values), cmap=colours, vmin=0, vmax=1, **style
            )
    axes.axvline(0, color=GREY, linewidth=0.8, zorder=0)
    axes.set_yticks(
        range(len(order)), ["\n".join(wrapped(found.model.labels.brief(found.shap_names[at]), 36, 2)) for at in order]
    )
    axes.set_xlabel(f"Effect on the {found.shap.scale}")
    if dots is not None:
        bar = figure.colorbar(dots, shrink=0.7, label="Predictor's value")
        bar.set_ticks([0, 1], labels=["Low", "High"])
        bar.outline.set_visible(False)
    return figure
