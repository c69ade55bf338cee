from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class AlignRasters(Algorithm):
    """Writes the predictors on one grid, cropped and masked alike, with a GeoTIFF for each.

    Redstart aligns rasters by itself, so use this to choose the grid, to make repeated runs on large or
    mixed layers quicker, or to hand the same stack to another program.
    """

    title = "Crop, mask and align rasters"
    section = "prepare"
    keywords = "stack resample clip"

    def declare(self) -> list[Any]:
        return [
            shared.predictors(),
            shared.categorical_rasters(),
            declare.polygons("MASK", "Mask", "Cells whose centre is outside it become nodata."),
            declare.extent("EXTENT", "Extent", "If not set, the area that all the rasters share."),
            declare.raster(
                "GRID", "Grid to use", "Its CRS, cells and extent. If not set, the grid that most predictors share."
            ),
            declare.folder_output("FOLDER", "Folder for the layers", "Files are named after the predictors."),
            declare.layers_result("LAYERS", "Aligned rasters"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.raster_tools import align_rasters
        from .. import readers

        stack, mask = readers.stack(job), job.polygons("MASK")
        align_rasters(stack, job.rasters("GRID"), job.extent("EXTENT"), mask, job.out.layer_file)
        return job.out.show_layers("Aligned predictors")
