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
        from ...algorithms.background.areas import Polygon
        from ...algorithms.mapping.aligning import write_layers
        from ...algorithms.rasters.opening import open_bands
        from ...algorithms.workflows.sampling import report_gaps
        from .. import readers

        stack, mask = readers.stack(job), job.polygons("MASK")
        if job.rasters("GRID"):
            stack = stack.on(open_bands(job.rasters("GRID"))[0].grid)
        window = stack.window_for(job.extent("EXTENT", stack.grid.crs))
        report_gaps(stack, window)
        area = None if mask is None else Polygon(stack.grid, mask.checked("The mask"))
        write_layers(stack, window, area, job.out.layer_file)
        job.out.show_rasters("LAYERS", job.out.files_in("FOLDER"), "Aligned predictors")
        return {"LAYERS": job.out.files_in("FOLDER")}
