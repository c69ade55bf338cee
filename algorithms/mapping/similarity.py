"""MESS maps against any reference rows, without a model."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from ..errors import InputError
from ..learners.predictors import encoded
from ..rasters.bands import Band
from ..rasters.grid import Window
from ..rasters.labels import Labels
from ..rasters.stack import Box
from ..runtime.monitor import note
from ..samples.samples import Samples
from .extras import mess_legends
from .legends import Legend
from .novelty import Mess
from .prediction import map_window, stack_for
from .tiles import write_rasters


def similarity_maps(
    samples: Samples, bands: Sequence[Band], extent: Box | None, paths: Mapping[str, Path]
) -> tuple[float, dict[str, Legend]]:
    """Write "mess" and "most_dissimilar". Gives the share of cells under 0, and the legends."""
    names = [name for name in samples.names if name not in samples.categorical]
    if not names:
        raise InputError("MESS needs a continuous predictor. Add one.")
    predictors, reference = encoded(samples.X[names])
    stack, similarity = stack_for(predictors, bands, "The samples table"), Mess(reference)

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, list[int]]:
        maps = similarity(values)
        return maps, [int((maps[0] < 0).sum()), len(indices)]

    classes = ["most_dissimilar"] * (len(names) < 254)
    by_tile = write_rasters(stack, map_window(stack, extent), paths, compute, classes=classes)
    novel, cells = np.sum(by_tile, axis=0, dtype=np.int64)
    if cells == 0:
        raise InputError("No cell has a value for every predictor. Leave out the rasters that are empty.")
    note(
        f"MESS is under 0 in {novel / cells:.1%} of the cells. The predictors are numbered: "
        + "; ".join(f"{n} {name}" for n, name in enumerate(names, 1))
        + "."
    )
    return float(novel / cells), mess_legends(list(map(Labels().brief, names)))
