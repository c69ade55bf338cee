"""Maps of a range or of suitable land, whatever their kind, read as three classes."""

from __future__ import annotations

import re
from dataclasses import dataclass

import numpy as np

from ..errors import InputError
from ..mapping.change import ThresholdedMap
from ..mapping.comparing import open_maps
from ..mapping.marks import NO_ANALOGUE, SUITABLE, UNSUITABLE
from ..rasters.bands import describe_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack

RANGE, BINARY, SUITABILITY, CHANGE = "range", "binary", "suitability", "change"
OUT_OF_REACH = 6
# The class that a cell has in the future, by its code in a map of change.
_AFTER_CHANGE = np.array([UNSUITABLE, UNSUITABLE, SUITABLE, SUITABLE, NO_ANALOGUE, NO_ANALOGUE, UNSUITABLE], np.uint8)
# Redstart names the band of each map after its kind. These show no range.
_OTHER_KINDS = re.compile(
    "no_analogue|agreement|deviation|refugia|mess|most_dissimilar|clamping|dissimilarity|applicability|spread|limiting"
)


def map_kind(source: RasterSource) -> str | None:
    """Return the kind of a map that Redstart made, "" for a map from elsewhere, and None for one without a range."""
    if describe_bands(source)[0].map_tag:
        return SUITABILITY
    with source.errors():
        dataset = source.open()
        name = dataset.GetRasterBand(1).GetDescription()
    return name if name in (RANGE, BINARY, SUITABILITY, CHANGE) else None if _OTHER_KINDS.fullmatch(name) else ""


@dataclass(frozen=True)
class RangeMap:
    """A map of one `kind`. Only one of suitability is `thresholded`."""

    source: RasterSource
    kind: str
    thresholded: ThresholdedMap | None = None

    @property
    def exact(self) -> bool:
        """Whether averaging would spoil its values."""
        return self.thresholded is None or self.thresholded.marked

    def open(self) -> RasterStack:
        return open_maps([self.source], [self.exact])

    def classes(self, values: np.ndarray) -> np.ndarray:
        """Return 1 for a cell of the range, 2 for one with no analogue, and else 0."""
        if self.thresholded:
            return self.thresholded.classes(values)
        codes = _AFTER_CHANGE if self.kind == CHANGE else np.arange(3, dtype=np.uint8)
        if (strange := ~np.isin(values, np.arange(len(codes)))).any():
            raise InputError(
                f"The map “{self.source.label}” holds values such as {values[strange][0]:.3g}, so it is no map of "
                "0 and 1. For a suitability map, give a threshold or the model that made it."
            )
        return codes[values.astype(np.intp)]
