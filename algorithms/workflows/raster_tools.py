"""Jobs on rasters that need no model: aligning them, and MESS."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from ..background.areas import Polygon, Polygons
from ..mapping.aligning import write_layers
from ..mapping.legends import Legend
from ..mapping.similarity import similarity_maps
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import Box, RasterStack
from .sample_table import SampleTable
from .sampling import warn_of_gaps


def align_rasters(
    stack: RasterStack,
    like: Sequence[RasterSource],
    extent: Box | None,
    mask: Polygons | None,
    path_for: Callable[[str], Path],
) -> None:
    """Write each predictor, cropped and masked, on the grid of the raster in `like` or else on the stack's own."""
    stack = stack.on(open_bands(like)[0].grid) if like else stack
    warn_of_gaps(stack, window := stack.window_for(extent))
    write_layers(stack, window, None if mask is None else Polygon(stack.grid, mask.checked("The mask")), path_for)


def map_similarity(
    reference: SampleTable, rasters: Sequence[RasterSource], extent: Box | None, paths: Mapping[str, Path]
) -> tuple[float, dict[str, Legend]]:
    """Write the maps "mess" and "most_dissimilar", and return the share of cells under 0, and the legends."""
    return similarity_maps(reference.read(labelled=False), open_bands(rasters), extent, paths)
