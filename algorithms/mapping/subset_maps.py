"""Maps of several predictor subsets in one pass, with how they agree with each other and with a known range."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from ..background.areas import Polygon
from ..errors import InputError
from ..learners.base import Learner
from ..learners.predictors import UNSEEN, Predictor, encode_cells
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from . import legends
from .tiles import write_rasters


@dataclass(frozen=True)
class SubsetMaps:
    """The maps of several subsets, and how they compare.

    `paths` and `statistics` go by map name; `correlations` and `agreement` by subset.
    """

    paths: dict[str, Path]
    statistics: pd.DataFrame
    correlations: pd.DataFrame
    agreement: pd.DataFrame | None
    window: Window


def map_subsets(
    replicates: Mapping[str, Sequence[Learner]],
    thresholds: Mapping[str, float],
    series: Mapping[str, Sequence[str]],
    predictors: Sequence[Predictor],
    stack: RasterStack,
    window: Window,
    known_range: Polygon | None,
    path_for: Callable[[str], Path],
) -> SubsetMaps:
    """Map the mean and deviation of each subset's replicates and, for each series of subsets from largest to smallest,
    their average and the difference between its ends.

    `stack` holds `predictors`, in order.
    """
    labels, place = list(replicates), {predictor.name: at for at, predictor in enumerate(predictors)}
    names = [f"{label}_{kind}" for kind in ("mean", "deviation") for label in labels]
    names += [name for key, run in series.items() for name in (f"{key}_average", f"{run[0]}_minus_{run[-1]}")]
    cuts = np.array([thresholds[label] for label in labels])[:, None]

    def predict(model: Learner, values: np.ndarray) -> np.ndarray:
        own = values[[place[predictor.name] for predictor in model.predictors_]]
        return model.predict_encoded(encode_cells(own, model.predictors_))

    def compute(values: np.ndarray, tile: Window, indices: np.ndarray) -> tuple[np.ndarray, list[np.ndarray]]:
        known = np.ones(len(indices), bool)
        for row, predictor in zip(values, predictors):
            known &= predictor.codes(row) != UNSEEN if predictor.levels else True
        values, indices = values[:, known], indices[known]
        means, deviations = np.empty((2, len(labels), len(indices)))
        for at, label in enumerate(labels):
            predicted = np.array([predict(model, values) for model in replicates[label]])
            means[at], deviations[at] = predicted.mean(axis=0), predicted.std(axis=0, ddof=1)
        runs = [means[[labels.index(label) for label in run]] for run in series.values()]
        maps = np.vstack([means, deviations, *(part for run in runs for part in (run.mean(axis=0), run[0] - run[-1]))])
        overlaps = np.zeros((len(labels) + 1, 2))
        if known_range is not None and len(indices):
            rows, columns = tile.cells(indices)
            area, inside = stack.grid.cell_areas(rows, columns), known_range.contains(rows, columns)
            overlaps = np.vstack([means >= cuts, np.ones(len(indices))]) @ np.column_stack(
                [area * inside, area * ~inside]
            )
        results = np.full((len(maps), len(known)), np.nan)
        results[:, known] = maps
        extremes = np.array([-maps.min(axis=1, initial=np.inf), maps.max(axis=1, initial=-np.inf)])
        return results, [np.array(len(indices), np.int64), maps.sum(axis=1), means @ means.T, overlaps, extremes]

    paths = {name: path_for(name) for name in names}
    *sums, extremes = zip(*write_rasters(stack, window, paths, compute))
    cells, totals, products, overlaps = (np.sum(part, axis=0) for part in sums)
    if cells == 0:
        raise InputError("No cell of the rasters has every predictor. Check that they match the samples.")
    lowest, highest = np.max(extremes, axis=0)
    statistics = pd.DataFrame({"minimum": -lowest, "mean": totals / cells, "maximum": highest}, names)
    covariance = products - np.outer(*[totals[: len(labels)]] * 2) / cells
    spread = np.sqrt(np.where(np.diag(covariance) > 1e-12 * cells, np.diag(covariance), np.nan))
    correlations = pd.DataFrame((covariance / np.outer(spread, spread)).clip(-1, 1), labels, labels)
    return SubsetMaps(paths, statistics, correlations, known_range and _agreement(overlaps, labels), window)


def legend_for(name: str, reach: float) -> legends.Legend:
    """Return the legend of a map, whose name says what it shows."""
    if "_minus_" in name:
        return legends.difference(reach)
    return legends.amount("Deviation", reach) if name.endswith("_deviation") else legends.suitability()


def _agreement(overlaps: np.ndarray, labels: Sequence[str]) -> pd.DataFrame:
    """Return each subset's agreement with the known range, from the km² that each subset calls suitable, inside and
    outside the range.

    The last row is all the land.
    """
    (hit, false), (inside, outside) = overlaps[:-1].T, overlaps[-1]
    if inside == 0:
        raise InputError("The known range covers no cell with data. Check the polygon layer and its CRS.")
    columns = {
        "range_sensitivity": hit / inside,
        "range_specificity": 1 - false / (outside or np.nan),
        "range_jaccard": hit / (inside + false),
    }
    return pd.DataFrame(columns, labels)
