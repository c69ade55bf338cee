"""Plots of predictors and models."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..evaluation.evidence import Evidence
from ..evaluation.responses import Curve
from ..measures.correlation import cluster_predictors
from ..rasters.labels import Labels
from .canvas import Canvas, Scale, Ticks, frame, round_ticks, text_width, x_axis, y_axis
from .drawing import ACCENT, BLUE, GREY, INK, Picture, as_picture, axis_name, grid_shape, short, side_legend, wrapped

MOST_IN_HEAT_MAP = 70
_MOST_CURVES = 24


@as_picture
def heat_map(matrix: pd.DataFrame, kept: Sequence[str], labels: Labels) -> Figure:
    """Draw a matrix of correlations.

    Alike predictors sit together, and kept ones are bold. A very large matrix shows the kept ones first.
    """
    shown = sorted(matrix.index, key=lambda name: name not in kept)[:MOST_IN_HEAT_MAP]
    order = cluster_predictors(matrix.loc[shown, shown]).order
    matrix, n = matrix.loc[order, order], len(order)
    side = min(2.6 + 0.27 * n, 10)
    names, codes = [axis_name(labels, name) for name in order], [short(labels.code(name)) for name in order]
    figure = Figure((side + 0.8 + max(text_width(names) - text_width(codes), 0) / 80, side))
    axes = figure.subplots()
    image = axes.imshow(matrix, cmap="RdBu_r", vmin=-1, vmax=1, aspect="auto", interpolation="none")
    size = min(9.5, 480 / n)
    axes.set_xticks(range(n), codes, rotation=90, size=size)
    axes.set_yticks(range(n), names, size=size)
    for name, *texts in zip(matrix.index, axes.get_xticklabels(), axes.get_yticklabels()):
        for text in texts if name in kept else ():
            text.set(weight="bold", color=ACCENT)
    for (row, column), r in np.ndenumerate(matrix.to_numpy() if n <= 24 else np.empty((0, 0))):
        if row != column and (abs(r) >= 0.7 or n <= 10):
            text = f"{r:.2f}".replace("0.", ".").replace("-", "−")
            axes.text(column, row, text, ha="center", va="center", size=6.5, color="white" if abs(r) > 0.6 else INK)
    axes.spines[:].set_visible(False)
    axes.tick_params(length=0)
    figure.colorbar(image, shrink=0.6, label="Correlation").outline.set_visible(False)
    return figure


def importance(drops: pd.DataFrame, labels: Labels) -> Picture:
    """Draw each predictor's mean fall in AUC as a bar, and each fold's as a dot.

    `drops` is folds × predictors, or groups of them whose names are joined by semicolons.
    """
    order = np.argsort(-drops.mean().to_numpy(), kind="stable")[:40]
    titles = (" + ".join(map(labels.code, n.split(";"))) if ";" in n else labels.brief(n) for n in drops.columns[order])
    names, drops = [wrapped(title, 36, 2) for title in titles], drops.to_numpy()[:, order]
    left = text_width([line for lines in names for line in lines]) + 12
    canvas, places = Canvas(max(540, left + 380), 48 + 27 * len(names)), np.arange(len(names))
    low, high = np.nanmin(drops, initial=0), np.nanmax(drops, initial=0.01)
    x = Scale(low and low - 0.03 * (high - low), high + 0.05 * (high - low), left, canvas.width - 16)
    y, ticks = Scale(len(names) - 0.4, -0.6, canvas.height - 38, 4), round_ticks(x.low, x.high, 7)
    frame(canvas, x, y, x_grid=ticks)
    canvas.boxes(x(0), y(places - 0.31), x(np.nanmean(drops, axis=0)), y(places + 0.31), BLUE)
    canvas.lines(x(0), [y.start, y.end], GREY)
    canvas.dots(x(drops[np.isfinite(drops)]), y(np.nonzero(np.isfinite(drops))[1]), 4, 0.7)
    x_axis(canvas, x, y.start, ticks)
    for place, lines in enumerate(names):
        for at, line in enumerate(lines):
            canvas.text(x.start - 7, y(place) + 11 * (at - (len(lines) - 1) / 2), line, "right")
    canvas.text((x.start + x.end) / 2, y.start + 28, "Fall in held-out AUC when the predictor is shuffled")
    return canvas.picture("importance")


@as_picture
def null_test(evidence: Evidence) -> Figure:
    """Draw the random stacks' statistic as a histogram, and the real one as a line."""
    figure = Figure((7.5, 2.5))
    axes = figure.subplots()
    reach = 1.05 * max(evidence.null.max(), evidence.statistic, 1)
    axes.hist(evidence.null, np.linspace(0, reach, 60), histtype="stepfilled", color=GREY, label="Random maps")
    axes.axvline(np.quantile(evidence.null, 0.95), color=INK, linestyle=":", linewidth=1, label="95% of them")
    axes.axvline(evidence.statistic, color=ACCENT, linewidth=2.2, label="Real predictors")
    axes.set(xlabel="Gain in fit over position alone (weighted χ²)", ylabel="Random stacks", xlim=(0, reach))
    side_legend(axes)
    return figure


def responses(curves: Sequence[Curve], labels: Labels, label: str = "Suitability") -> Picture:
    """Draw a panel for each response curve, all on one scale whose title is `label`."""
    curves = curves[:_MOST_CURVES]
    top = 1.05 * (max(max(curve.by_fold.max(), curve.mean.max()) for curve in curves) or 1)
    ticks, columns = round_ticks(0, top, 5), grid_shape(len(curves), 3)[1]
    left = 28 + text_width([text for _, text in ticks])
    heights = [150 + _level_ticks(curve, labels)[1] + 12 * len(_title(curve, labels)) for curve in curves]
    tops = np.cumsum([0, *(max(heights[at : at + columns]) for at in range(0, len(curves), columns))])
    canvas = Canvas(left + 200 * columns, tops[-1])
    for at, curve in enumerate(curves):
        row, column = divmod(at, columns)
        y = Scale(0, top, tops[row] + 124, tops[row] + 6)
        _add_response(canvas, curve, labels, left + 200 * column, y, ticks)
        if column == 0:
            y_axis(canvas, left, y, ticks)
            canvas.text(9, (y.start + y.end) / 2, label, angle=90)
    return canvas.picture("responses")


def _add_response(canvas: Canvas, curve: Curve, labels: Labels, left: float, y: Scale, y_ticks: Ticks) -> None:
    mean, low, high = y(curve.mean), y(curve.by_fold.min(axis=0)), y(curve.by_fold.max(axis=0))
    ticks, extra_height = _level_ticks(curve, labels)
    values = np.arange(len(mean)) if ticks else curve.x
    margin = 0.6 if ticks else 0.04 * np.ptp(values) or 0.5
    x = Scale(values[0] - margin, values[-1] + margin, left, left + 184)
    frame(canvas, x, y, y_grid=y_ticks)
    if ticks:
        canvas.boxes(x(values - 0.35), mean, x(values + 0.35), y.start, BLUE)
        canvas.lines(x(values), [low, high], INK, 0.9)
    else:
        canvas.lines(x(np.append(values, values[::-1])), np.append(low, high[::-1]), "none", fill="#d9e5ec")
        canvas.lines(x(values), mean, BLUE, 1.8)
        canvas.lines(x(curve.ticks(100)), [[y.start], [y.start - 5.5]], ACCENT, 0.6)
        if end := curve.open_end:
            at, outward = (0, -3) if end == "lowest" else (-1, 3)
            arrow = x(values[at]) + outward * np.array([-1, 1, -1]), mean[at] + np.array([-3.5, 0, 3.5])
            canvas.lines(*arrow, "none", fill=ACCENT)
        ticks = round_ticks(x.low, x.high, 5)
        ticks = ticks[:: 1 + (len(ticks) * text_width([text for _, text in ticks]) > 170)]
    x_axis(canvas, x, y.start, ticks, *((7.5, 90) if extra_height else ()))
    for at, line in enumerate(_title(curve, labels)):
        canvas.text(left + 92, y.start + 27 + extra_height + 12 * at, line)


def _title(curve: Curve, labels: Labels) -> list[str]:
    return wrapped(labels.full(curve.predictor.name), 33, 3)


def _level_ticks(curve: Curve, labels: Labels) -> tuple[Ticks, float]:
    """Return the ticks of a categorical predictor, and the extra height that they take if they must be turned."""
    names = [short(labels.level(curve.predictor.name, level), 24) for level in curve.predictor.levels]
    crowded = len(names) * (text_width(names) + 3) > 175
    return list(enumerate(names))[:: len(names) // 23 + 1], crowded * max(text_width(names, 7.5) - 9, 1)


@as_picture
def size_curve(sizes: pd.DataFrame) -> Figure:
    """Draw held-out AUC against the number of predictors.

    The last row, for all the predictors, stands apart if sizes are skipped before it.
    """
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
    side_legend(axes, "y")
    return figure


@as_picture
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
