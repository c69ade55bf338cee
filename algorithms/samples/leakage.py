"""Predictors that give the response away, because they were made from the records.

A high score alone proves nothing, since a specialist's habitat earns one too. Real habitat, however, also occurs
where there is no record, and does not depend on which of the records were found.
"""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree
from scipy.stats import rankdata

from ..errors import InputError
from ..runtime.monitor import checkpoint, warn
from .record_pattern import RecordPattern, Resemblance
from .samples import Samples, is_categorical

# Fewer zeros than this can all miss a real habitat by chance.
_MIN_ZEROS = 20
# Single predictors under the first AUC cannot carry a score. Over the second, they hardly overlap with the zeros.
_WEAK_AUC, _STRONG_AUC = 0.75, 0.98
# Zeros beside a record share its habitat if they are this much more like the presences than other zeros are.
_SHARED_AUC = 0.65

_ONLY_AT_RECORDS = "its values at the presences are found nowhere else"
_TRACES_RECORDS = "it is the distance to these very records, or their density"


@dataclass(frozen=True)
class Leak:
    """The `evidence` that a predictor leaks the response. Unless `certain`, a real habitat could look the same."""

    evidence: str
    certain: bool


def find_leaking_predictors(samples: Samples) -> dict[str, Leak]:
    """Return the predictors that give the response away, or may do so."""
    present, free = samples.y == 1, _away_from_records(samples)
    if free.sum() < _MIN_ZEROS or not present.any():
        return {}
    found, pattern = {}, None if samples.xy_km is None else RecordPattern(samples, free)
    for name, column in samples.X.items():
        checkpoint()
        values = _oriented(column, present)
        auc = _auc(values[present], values[free])
        if _marks_presences(values, is_categorical(column), present, free, samples.absence_type):
            found[name] = Leak(_ONLY_AT_RECORDS, True)
        elif auc < _WEAK_AUC:
            continue
        elif pattern is not None and (resemblance := pattern.resemblance(values, auc)):
            certain = resemblance is Resemblance.SAME
            found[name] = Leak(_TRACES_RECORDS if certain else "it closely follows these very records", certain)
        elif auc >= _STRONG_AUC and (pattern is None or _auc(values[pattern.beside], values[free]) < _SHARED_AUC):
            found[name] = Leak(f"it alone tells the presences from the other points (AUC {auc:.3f})", False)
    return found


def without_leaking_predictors(samples: Samples, keep: Collection[str] = ()) -> Samples:
    """Return the samples without the predictors that surely give the response away, unless they are in `keep`."""
    found = find_leaking_predictors(samples)
    gone = [name for name, leak in found.items() if leak.certain and name not in keep]
    if len(gone) == len(samples.names):
        raise InputError(
            f"“{gone[0]}” gives the response away: {found[gone[0]].evidence}. "
            "Add predictors that were not made from the records."
        )
    for name, leak in found.items():
        if not leak.certain:
            warn(
                f"Check “{name}”: {leak.evidence}. A specialist's habitat can do that. But if it was made from the "
                "records, the scores mean nothing until it is left out."
            )
        else:
            outcome = "It is left out." if name in gone else "It is kept as you asked, so the scores mean little."
            warn(f"“{name}” gives the response away: {leak.evidence}. {outcome}")
    return samples.keep([name for name in samples.names if name not in gone]) if gone else samples


def _away_from_records(samples: Samples) -> np.ndarray:
    """Return which rows are zeros outside the cells of the presences. A table does not say how large its cells are."""
    present = samples.y == 1
    group = samples.X.groupby(samples.names, observed=True).ngroup().to_numpy()
    alike = ~present & np.isin(group, group[present])
    # Where few rows are alike, equal values mean the same cell. Otherwise the spacing of the zeros tells.
    if alike.any() and len(np.unique(group[~present])) < (~present).sum() / 2:
        spots = np.empty((0, 2)) if samples.xy_km is None else np.unique(samples.xy_km[~present], axis=0)
        if samples.xy_km is None or len(spots) < 2:
            return ~present
        spacing = KDTree(spots).query(spots, 2)[0][:, 1].min()
        alike[alike] = KDTree(samples.xy_km[present]).query(samples.xy_km[alike])[0] < spacing
    return ~present & ~alike


def _marks_presences(
    values: np.ndarray, classes: bool, present: np.ndarray, free: np.ndarray, absence_type: str
) -> bool:
    """Return whether the presences have values of their own, or values that a gap parts from all the zeros'."""
    ones, others = values[present], values[free]
    # Records that were thinned or cleaned away leave a few marked cells: one for every twenty that hold a presence.
    levels, counts = np.unique(others, return_counts=True)
    at_records = values[~present & ~free]
    if classes:
        elsewhere = [level for level, number in zip(levels, counts) if 20 * number > (at_records == level).sum()]
    else:
        elsewhere = [levels[counts.argmax()]]
    if classes or 20 * (len(others) - counts.max()) <= (at_records != elsewhere[0]).sum():
        # Background is a sample of all the habitat, while a survey's absences may well miss a part of it.
        return bool((~np.isin(ones, elsewhere)).mean() >= (0.9 if absence_type == "absences" else 0.5))
    gap = ones.min() - others.max()
    return bool(gap > 0 and (np.ptp(ones) == 0 or gap > others.std()))


def _oriented(column: pd.Series, present: np.ndarray) -> np.ndarray:
    """Return the values as numbers that are higher at presences. Classes are ranked by their share of presences."""
    if is_categorical(column):
        codes = column.cat.codes.to_numpy()
        shares = np.bincount(codes, present) / np.maximum(np.bincount(codes), 1)
        return rankdata(shares, "ordinal")[codes].astype(float)
    values = column.to_numpy(float)
    return values if _auc(values[present], values[~present]) >= 0.5 else -values


def _auc(ones: np.ndarray, zeros: np.ndarray) -> float:
    ordered = np.sort(zeros)
    return float(np.mean(ordered.searchsorted(ones, "left") + ordered.searchsorted(ones, "right")) / (2 * len(zeros)))
