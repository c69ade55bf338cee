"""Other data read to match a samples table: a test set, a sample for correlations, and whole rasters."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..learners.base import Learner
from ..learners.ensemble import Ensemble
from ..learners.predictors import encoded
from ..mapping.prediction import stack_for
from ..measures.subsets import Landscape
from ..rasters.grid import Window
from ..rasters.map_area import StudyBox, wider_cells
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack, check_size
from ..runtime.monitor import note, warn
from ..runtime.tasks import run_tasks
from ..samples.reading import read_samples
from ..samples.samples import Samples, concatenate_samples
from ..tables.columns import as_numbers
from ..tables.table import Table
from ..text import match_names

_LANDSCAPE_CELLS = 200_000


def read_test_set(table: Table, response: str, samples: Samples) -> Samples:
    """Return a test set. Presences alone are scored against the training background, as SDMtune does."""
    match_names([response, *samples.names], list(table.frame.columns), "field", "test set's fields")
    test = read_samples(table, response, samples.names, samples.categorical, samples.absence_type)
    test.X.columns = samples.names
    if test.presences == 0:
        raise InputError("The test set has no presence. Choose another, or none.")
    seen = pd.MultiIndex.from_frame(test.X[test.y == 1]).isin(pd.MultiIndex.from_frame(samples.X[samples.y == 1]))
    if seen.mean() > 0.5 and samples.repeated()[samples.y == 1].mean() < 0.5:
        warn(f"{seen.sum():,} of the {len(seen):,} test presences equal a training one, so the scores are too high.")
    if test.presences < len(test):
        return test
    note("The test set has no zeros, so its presences are scored against those of the samples.")
    return concatenate_samples(test, samples.take(np.flatnonzero(samples.y == 0)))


def read_correlation_sample(table: Table, names: Sequence[str]) -> pd.DataFrame:
    """Return the complete rows of the named fields.

    One that holds labels counts as constant, and so is not correlated.
    """
    found = match_names(names, list(table.frame.columns), "predictor", "correlation sample's fields")
    X = pd.DataFrame({name: as_numbers(table.frame[field])[0] for name, field in zip(names, found)})
    X.loc[:, X.isna().all()] = 0.0
    X = X.dropna()
    if len(X) < 10:
        raise InputError(f"The correlation sample has {len(X)} complete rows. Give one with at least 10, or none.")
    return X.sort_values(list(names), ignore_index=True)


def sample_landscape(samples: Samples, rasters: Iterable[RasterSource | str], seed: int) -> Landscape:
    """Return the samples' predictors over the whole of the rasters, thinned evenly if that is large."""
    stack = stack_for_samples(samples, rasters)
    check_size(stack.window, "The raster stack", "Crop it first.")
    chance = min(_LANDSCAPE_CELLS / stack.window.size, 1)

    def read(tile: Window) -> tuple[int, np.ndarray]:
        picks, values = stack.read_tile(tile)
        rows, columns = tile.cells(picks)
        # The golden ratio spreads a cell's number evenly, whatever the tiles.
        spread = (rows * stack.window.right + columns + seed) * 0.6180339887498949 % 1
        return len(picks), values[:, spread <= chance]

    counts, parts = zip(*run_tasks(read, stack.window.tiles(*stack.tile_shape())))
    if not any(part.size for part in parts):
        raise InputError("Hardly any cell has a value for every predictor. Check that the rasters match the samples.")
    return Landscape(pd.DataFrame(np.hstack(parts).T, columns=samples.names), sum(counts))


def stack_for_samples(samples: Samples, rasters: Iterable[RasterSource | str]) -> RasterStack:
    """Return the samples' predictors from among the rasters."""
    return stack_for(encoded(samples.X)[0], open_bands(rasters), "The samples table")


def with_wider_rasters(samples: Samples, learner: Learner, rasters: Sequence[RasterSource]) -> Samples:
    """Return the samples as `with_wider_area` extends them, if there are any rasters."""
    return with_wider_area(samples, learner, stack_for_samples(samples, rasters)) if rasters else samples


def with_wider_area(
    samples: Samples, learner: Learner, stack: RasterStack, cells: Callable[[], pd.DataFrame | None] | None = None
) -> Samples:
    """Add cells from all over the rasters, if those reach far beyond the samples and the learner can use them.

    `cells` gives them, for a caller that has read them already.
    """
    if (
        not isinstance(learner, Ensemble)
        or samples.lonlat is None
        or not StudyBox.around(samples.lonlat).is_dwarfed_by(stack)
    ):
        return samples
    note(
        "The rasters reach far beyond the study area, so the model also learns which of their environments to rule out."
    )
    return replace(samples, wider=cells() if cells else wider_cells(stack))
