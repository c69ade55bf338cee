"""Neighbourhood summaries as rasters, which serve sampling and maps like any other predictor."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from operator import methodcaller
from pathlib import Path

import numpy as np

from .. import defaults
from ..errors import InputError
from ..rasters.grid import Window
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import note, stage, warn
from ..runtime.tasks import run_tasks
from ..text import count, file_stems, listing
from . import MAX_SHARED_CLASSES
from .layer_files import LayerFiles, Ranges, large_parts, small_tiles
from .neighbourhood import Patches, padded_window

# The layers to make of one predictor, by name.
Plan = dict[str, Callable[[Patches], np.ndarray]]


def derive_patches(
    stack: RasterStack, size: int, summaries: Sequence[str], codes: Sequence[float], path_for: Callable[[str], Path]
) -> Ranges:
    """Write the summaries that suit each predictor. Without `codes`, every class that occurs gets a share."""
    check_size(stack.window, "The stack", "Crop the layers first.")
    if suspects := [band.name for band in stack.bands if band.name not in stack.categorical and band.may_be_codes()]:
        warn(f"Averaged as numbers, though they look like class codes: {listing(suspects)}. Name them as categorical.")
    stems = file_stems(stack.names)
    with stage(0, 0):
        plans = [_plan(stack.subset([name]), stem, size, summaries, codes) for name, stem in zip(stack.names, stems)]
    if skipped := [name for name, plan in zip(stack.names, plans) if not plan]:
        message = (
            f"No chosen summary suits {listing(skipped)}. Numbers take mean and deviation; categorical predictors "
            "take share and commonest."
        )
        if not any(plans):
            raise InputError(message)
        warn(message)
    if (total := sum(map(len, plans))) > defaults.MAX_BANDS:
        raise InputError(f"That would be {total:,} layers; the limit is {defaults.MAX_BANDS:,}. Choose fewer.")
    ranges: Ranges = {}
    for index, plan in enumerate(plans):
        # One predictor at a time, so that few files are open.
        layer, paths = stack.subset([stack.names[index]]), {name: path_for(name) for name in plan}
        files = LayerFiles(layer, paths, categorical=[name for name in plan if is_commonest(name)])
        with stage(index / len(plans), (index + 1) / len(plans)):
            ranges.update(files.fill(large_parts(layer) if plan else [], partial(_compute, layer, size, plan)))
        if plan and not files.has_data:
            raise InputError(f"“{layer.names[0]}” has no cell with data. Check its nodata value, or leave it out.")
    note(f"Wrote {count(total, 'layer')}. A patch is about {size * stack.grid.cell_km():.3g} km wide.")
    return ranges


def is_commonest(name: str) -> bool:
    return name.split("_")[-2] == "commonest"


def _plan(layer: RasterStack, stem: str, size: int, summaries: Sequence[str], codes: Sequence[float]) -> Plan:
    words = ("commonest",) if layer.categorical else ("mean", "deviation")
    plan: Plan = {word: methodcaller(word) for word in words if word in summaries}
    if layer.categorical and "share" in summaries:
        plan.update({f"share{code:.15g}": methodcaller("share", code) for code in codes or _classes(layer)})
    elif layer.categorical and plan:
        _classes(layer)
    return {f"{stem}_{word}_{size}x{size}": summary for word, summary in plan.items()}


def _classes(layer: RasterStack) -> list[float]:
    def read(part: Window) -> np.ndarray:
        (values,) = layer.read_layers(part)
        return np.unique(values[~np.isnan(values)])

    codes = np.empty(0)
    for found in run_tasks(read, large_parts(layer)):
        codes = np.union1d(codes, found)
        if len(codes) > MAX_SHARED_CLASSES:
            raise InputError(
                f"“{layer.names[0]}” has over {MAX_SHARED_CLASSES} classes. If it holds measurements, do not name it "
                "as categorical; otherwise merge classes, or list those whose share you want."
            )
    return codes.tolist()


def _compute(layer: RasterStack, size: int, plan: Plan, part: Window) -> Iterator[tuple[str, Window, np.ndarray]]:
    (whole,) = layer.read_layers(padded_window(part, size))
    for tile, values in small_tiles(part, whole):
        patches = Patches(values, size)
        for name, summary in plan.items():
            yield name, tile, summary(patches)
