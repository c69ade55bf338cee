"""Numbers such as −9999 that stand for missing data in a raster or a table that does not declare them.

Only the customary numbers are candidates. Each is judged against the layer's other values, so that a depth of
−9999 m among other depths stays a depth.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .class_codes import FEW_CODES, looks_like_codes

# Files round the ends of float32 in many ways, so anything this large is missing, whatever else the layer holds.
HUGE = 1e38

# These are missing unless the other values reach half of the way to them from zero.
_USUAL = (
    *(-9999, -9999.9, -9999.99, -99999, -999999, -9999999, -99999999, -999999999, -9.99e8),
    *(-32768, -32767, 32767, 65535, -(2**31), 2**31 - 1, 2**32 - 1, -(2**63)),
    *(1e20, -1e20, 1e30, -1e30, -9.99e33, -1e34, 1e35, 1e36, 9.96921e36, -9.96921e36),
)
# These are also ordinary measurements, so the other values must stay within a tenth of the way.
_OCCASIONAL = (-999, -999.9, -999.99, -9998, -8888, -3276.8, 6553.5, 9999, 99999, 999999)
# These are so ordinary that they must also be seen several times, beyond a clear gap.
_SMALL = (-99, -99.9, -99.99, -128, 255, 999)
_CANDIDATES = np.array([*_USUAL, *_OCCASIONAL, *_SMALL], np.float32)
# How many of the nearest distinct values show the usual spacing and count.
_NEIGHBOURS = 10


@dataclass(frozen=True)
class FillValues:
    """A layer's fill values, of which `seen` were in the sample. All but `among` lie at or beyond `low` and `high`."""

    values: tuple[float, ...] = ()
    seen: tuple[float, ...] = ()
    among: tuple[float, ...] = ()
    low: float = -np.inf
    high: float = np.inf

    def remove(self, stored: np.ndarray, valid: np.ndarray) -> None:
        """Set `valid` to False wherever `stored` holds a fill value."""
        single = stored.astype(np.float32, copy=False)
        suspect = (single <= self.low) | (single >= self.high)
        for value in self.among:
            suspect |= single == value
        suspect &= valid
        if suspect.any():
            valid[suspect] = ~np.isin(single[suspect], np.array(self.values, np.float32))


def find_fill_values(sample: np.ndarray, categorical: bool = False, complete: bool = True) -> FillValues:
    """Return the candidates that are no real values of the layer from which `sample` was taken.

    `sample` holds no declared nodata. If it is not `complete`, the layer may hold a candidate that it lacks, so
    every candidate is judged, seen or not.
    """
    levels, counts = np.unique(sample.astype(np.float32), return_counts=True)
    marked = np.isin(levels, _CANDIDATES)
    times = dict(zip(levels[marked].tolist(), counts[marked].tolist()))
    others = _OtherValues(levels[~marked].astype(float), counts[~marked], complete)
    classes = categorical or (
        len(others.levels) <= FEW_CODES and looks_like_codes(np.repeat(others.levels, others.counts))
    )
    found = []
    for group, share in ((_USUAL, 0.5), (_OCCASIONAL, 0.1), (_SMALL, 0)):
        for value in np.array(group, np.float32).tolist():
            seen, usual = times.get(value, 0), group is _USUAL
            if not usual and (len(others.levels) == 0 or (classes and value > -999)):
                continue
            if (
                (share > 0 and others.reach(value) < share * abs(value))
                or (not classes and seen >= (1 if usual and complete else 3) and others.end_well_before(value))
                or (usual and others.are_outnumbered(value, seen))
            ):
                found.append(value)
    first, last = (others.levels[0], others.levels[-1]) if len(others.levels) else (0, 0)
    return FillValues(
        tuple(found),
        tuple(value for value in found if value in times),
        tuple(value for value in found if first < value < last),
        max((value for value in found if value < first), default=-np.inf),
        min((value for value in found if value > last), default=np.inf),
    )


def without_fill_values(values: np.ndarray, categorical: bool = False) -> np.ndarray:
    """Return a table's column with NaN in place of its fill values."""
    valid = np.abs(values) < HUGE
    values = np.where(valid, values, np.nan)
    if np.isin(values.astype(np.float32), _CANDIDATES).any():
        find_fill_values(values[valid], categorical).remove(values, valid)
    return np.where(valid, values, np.nan)


@dataclass(frozen=True)
class _OtherValues:
    """The sorted distinct values that are no candidates, and how often each was seen."""

    levels: np.ndarray
    counts: np.ndarray
    complete: bool

    def reach(self, value: float) -> float:
        """Return how far they go from zero towards `value`."""
        if len(self.levels) == 0:
            return 0
        if value < 0:
            return -self.levels[0]
        top = self.levels[-1]
        if self.complete:
            return top
        # A sample misses the highest cells of a skewed layer, such as population or the flow of rivers.
        common = self.levels[np.searchsorted(np.cumsum(self.counts), 0.99 * self.counts.sum())]
        return top * top / common if common > 0 else top

    def end_well_before(self, value: float) -> bool:
        """Return whether they stop short of `value` by far more than the steps between their last few."""
        if len(self.levels) <= _NEIGHBOURS:
            return False
        last = self.levels[: _NEIGHBOURS + 1] if value < 0 else self.levels[: -_NEIGHBOURS - 2 : -1]
        gap = (value - last[0]) * np.sign(value)
        return bool(gap > max(20 * abs(last[0] - last[-1]) / _NEIGHBOURS, 0.2 * abs(value)))

    def are_outnumbered(self, value: float, seen: int) -> bool:
        """Return whether `value` is far commoner than those nearest to it, and is no ceiling that they run up to."""
        if seen < max(5, self.counts.sum() / 200) or (value > 0 and 0.8 * value < self.levels[-1] < value):
            return False
        at = int(np.searchsorted(self.levels, value))
        return bool(seen >= 5 * self.counts[max(at - _NEIGHBOURS, 0) : at + _NEIGHBOURS].max())
