"""Which band of a WorldClim file is which, judged by its values. Some files have bio10 second, under a wrong label."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..rasters.bands import Band
from ..rasters.grid import Window
from ..runtime.monitor import checkpoint

_NUMBERS = list(range(1, 20))
_KNOWN_ORDERS = (_NUMBERS, sorted(_NUMBERS, key=str))
# Three temperatures that are rounded to whole degrees can disagree by one.
_ROUNDING = 1.01
_LEAST_AGREEMENT = 0.9
_ENOUGH_CELLS = 2000
_STRIP_CELLS = 2**18


def sample_cells(bands: Sequence[Band]) -> np.ndarray:
    """Return bands × cells of one file, for some cells that have data. One small island is enough to give some."""
    rows, columns = bands[0].grid.window.shape
    height = max(_STRIP_CELLS // columns, 1)
    found = [np.empty((len(bands), 0))]
    with bands[0].source.errors():
        dataset = bands[0].source.open()
        for top in range(0, rows, height):
            checkpoint()
            strip = Window(top, 0, min(top + height, rows), columns)
            if bands[0].has_data(bands[0].read(dataset, strip)).any():
                values = np.empty((len(bands), *strip.shape))
                for band, out in zip(bands, values):
                    band.decode(band.read(dataset, strip), out)
                found.append(values[:, ~np.isnan(values).any(axis=0)])
            # GDAL would keep the blocks of every strip.
            dataset.FlushCache()
            if sum(part.shape[1] for part in found) >= _ENOUGH_CELLS:
                break
    return np.hstack(found)


def band_order(values: np.ndarray) -> list[int] | None:
    """Return the positions of bio1 to bio19 among the rows of `values`, or None if no known order fits them."""
    if not values.size:
        return None
    orders = [[stored.index(number) for number in _NUMBERS] for stored in _KNOWN_ORDERS]
    best = max(orders, key=lambda order: _agreement(values[order]))
    return best if _agreement(values[best]) >= _LEAST_AGREEMENT else None


def _agreement(values: np.ndarray) -> float:
    """Return the share of cells that obey the definitions of the annual range and of precipitation."""
    bio = dict(zip(_NUMBERS, values))
    # A desert's zeros would pass for a range, but for the first test.
    temperatures = (bio[5] > bio[6]) & (np.abs(bio[5] - bio[6] - bio[7]) <= _ROUNDING)
    return float(np.mean(temperatures & (bio[12] >= bio[13]) & (bio[13] >= bio[14])))
