"""How alike several suitability maps are."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import stage, warn
from ..text import unique_names
from . import legends
from .tiles import write_rasters


def map_names(sources: Sequence[RasterSource]) -> list[str]:
    """Return a distinct name for each map. Maps of one name are told apart by their folders."""
    times = Counter(source.label for source in dict.fromkeys(sources))
    return unique_names([f"{s.file.parent.name}_" * (times[s.label] > 1) + s.label for s in sources])


def open_maps(sources: Sequence[RasterSource], exact: Sequence[bool] = ()) -> RasterStack:
    """Return one-band maps on one grid, in the order given. Those that must stay `exact` are never averaged."""
    bands = []
    for source in sources:
        band, *others = open_bands([source])
        if others:
            raise InputError(f"The map “{source.label}” has {len(others) + 1} bands. Give one with a single band.")
        bands.append(band)
    return stack_maps(bands, exact)


def stack_maps(opened: Sequence[Band], exact: Sequence[bool] = ()) -> RasterStack:
    """Return what `open_maps` does, for maps that are open already."""
    bands = [replace(band, name=name) for band, name in zip(opened, map_names([band.source for band in opened]))]
    stack = RasterStack.on_common_grid(bands, [band.name for band, own in zip(bands, exact) if own])
    check_size(stack.window, "The map", "Crop it first.")
    return stack


def compare_maps(stack: RasterStack, paths: Mapping[str, Path]) -> tuple[pd.DataFrame, dict[str, legends.Legend]]:
    """Return a row for each pair, over the cells that all the maps have, and a legend for each written map.

    `paths` may hold "mean", "deviation" and "difference", which is the second map less the first.
    """
    if len(stack.names) < 2:
        raise InputError("A comparison needs at least two maps. Add one.")

    def summarise(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        made = {
            "mean": values.mean(axis=0),
            "deviation": values.std(axis=0, ddof=1),
            "difference": values[1] - values[0],
        }
        maps = np.array([made[name] for name in paths]).reshape(len(paths), len(indices))
        ends = [
            -values.min(axis=1, initial=np.inf),
            -maps.min(axis=1, initial=np.inf),
            maps.max(axis=1, initial=-np.inf),
        ]
        return maps, [np.append(values.sum(axis=1), len(indices)), np.concatenate(ends)]

    with stage(0, 0.5):
        sums, ends = zip(*write_rasters(stack, stack.window, paths, summarise))
    *totals, cells = np.sum(sums, axis=0)
    if cells == 0:
        raise InputError("No cell has a value in every map. Check that they cover the same area.")
    lowest, lows, highs = np.split(np.max(ends, axis=0), [len(totals), len(totals) + len(paths)])
    total = np.array(totals)[:, None]
    no_density = (lowest > 0) | (total[:, 0] == 0)
    if no_density.any():
        warn("Schoener's D and Warren's I are left empty for a map with negative values, or with only zeros.")

    def overlap(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centred, density = values - total / cells, values.clip(0) / np.where(total > 0, total, 1)
        root = np.sqrt(density)
        shared = [np.minimum(row, density).sum(axis=1) for row in density]
        return values[:0], np.array([centred @ centred.T, shared, root @ root.T])

    with stage(0.5, 1):
        products, schoener, warren = np.sum(write_rasters(stack, stack.window, {}, overlap), axis=0)
    first, second = np.triu_indices(len(totals), 1)
    spread = np.sqrt(np.where(np.diag(products) > 1e-20 * total[:, 0] ** 2 / cells, np.diag(products), np.nan))
    defined, names = np.where(no_density[first] | no_density[second], np.nan, 1), np.array(stack.names)
    table = {
        "first": names[first],
        "second": names[second],
        "correlation": (products[first, second] / spread[first] / spread[second]).clip(-1, 1),
        "schoener_d": defined * schoener[first, second].clip(max=1),
        "warren_i": defined * warren[first, second].clip(max=1),
        "mean_difference": (total[second, 0] - total[first, 0]) / cells,
        "cells": int(cells),
    }
    return pd.DataFrame(table), {
        name: _legend(name, -float(low), float(high)) for name, low, high in zip(paths, lows, highs)
    }


def _legend(name: str, low: float, high: float) -> legends.Legend:
    if name == "difference":
        return legends.difference(max(-low, high))
    if name == "deviation":
        return legends.amount("Deviation", high)
    return replace(legends.suitability(1 if 0.1 < high < 1 else high or 1), low=min(low, 0))
