"""Plain figures for the pages of a batch. A template draws them in a hundredth of matplotlib's time."""

from __future__ import annotations

import io
from collections.abc import Sequence

import numpy as np
import pandas as pd
from PIL import Image

from ..evaluation.responses import Curve
from ..learners.predictors import level_label
from ..mapping.legends import NO_ANALOGUE, Ramp
from ..rasters.geotiff import MapFile
from ..rasters.grid import Window
from .drawing import Picture, data_address, short
from .figures import MOST_CURVES
from .maps import coloured, stretch, thumbnail, without_analogue
from .page import render


def suitability_map(file: MapFile, view: Window, points: tuple[np.ndarray, np.ndarray], legend: Ramp) -> Picture:
    cells, png = thumbnail(file.path, file.window, view, 600), io.BytesIO()
    picture = Image.fromarray(coloured(cells, legend))
    picture.save(png, "png", compress_level=1)
    west, south, east, north = file.grid.bounds(view)
    shape = stretch(file.grid, view) * (north - south) / (east - west)
    width = min(720, 600 / shape)
    x, y = (points[1] - view.left) / view.shape[1] * width, (points[0] - view.top) / view.shape[0] * width * shape
    dots = np.unique(np.round([x, y]).astype(int), axis=1)
    size = float(np.clip(110 / np.sqrt(len(x)), 2.5, 6))
    image = data_address("png", png.getvalue())
    return _drawn(
        "map",
        image=image,
        width=width,
        height=width * shape,
        dots=_path("M{} {}h0", *dots),
        size=size,
        legend=legend,
        veil=NO_ANALOGUE if without_analogue(cells, legend).any() else None,
    )


def importance(drops: pd.DataFrame) -> Picture:
    drops = drops[drops.mean().sort_values(ascending=False, kind="stable").index[:40]]
    low, high = min(drops.min().min(), 0), max(drops.max().max(), 0.01)
    places = (drops - low) / (high - low)
    rows = [(short(name), drops[name].mean(), places[name].mean(), places[name].tolist()) for name in drops]
    return _drawn("importance", rows=rows, zero=-low / (high - low))


def responses(curves: Sequence[Curve]) -> Picture:
    curves = curves[:MOST_CURVES]
    top, panels = max(max(curve.by_fold.max(), curve.mean.max()) for curve in curves) or 1, []
    for curve in curves:
        predictor = curve.predictor
        ends = [f"{end:.4g}" for end in (predictor.low, predictor.high)]
        ticks = (curve.ticks(40) - predictor.low) / (predictor.high - predictor.low or 1)
        mean, low, high = (
            140 * (1 - np.array([curve.mean, curve.by_fold.min(axis=0), curve.by_fold.max(axis=0)]) / top)
        ).round(1)
        x = np.linspace(0, 220, len(mean))
        panels.append(
            {
                "name": short(predictor.name),
                "levels": [short(level_label(level), 6) for level in predictor.levels],
                "bars": list(zip(mean, low, high)),
                "ends": ends,
                "line": _path("{:.0f},{:.1f} ", x, mean),
                "band": _path("{:.0f},{:.1f} ", np.append(x, x[::-1]), np.append(low, high[::-1])),
                "ticks": _path("M{:.0f} 140v-7", 220 * ticks),
            }
        )
    return _drawn("responses", panels=panels, top=top)


def _path(step: str, *coordinates: np.ndarray) -> str:
    return "".join(map(step.format, *(part.tolist() for part in coordinates)))


def _drawn(name: str, **content: object) -> Picture:
    return Picture.of(name, render(f"sketch_{name}.svg", **content).strip().encode())
