from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class CompareMaps(Algorithm):
    """Measures how alike suitability maps are, by Pearson's correlation, Schoener's D and Warren's I, and writes
    their mean, their deviation, and the second map less the first.

    Use it for two species' overlap, or for one species under several models or scenarios. Only cells that
    every map has are counted.
    """

    title = "Compare maps"
    section = "maps"
    keywords = "overlap schoener warren correlation difference consensus"

    def declare(self) -> list[Any]:
        return [
            declare.rasters("MAPS", "Maps", "Two or more, with one band each. They may differ in grid."),
            declare.table_output("OUTPUT", "Pairs", "A row for each pair of maps.", points=False),
            declare.raster_output("MEAN", "Mean", "Of all the maps."),
            declare.raster_output("DEVIATION", "Deviation", "The sample standard deviation of all the maps."),
            declare.raster_output("DIFFERENCE", "Difference", "The second map less the first."),
            declare.number_result("CORRELATION", "Correlation of the first two maps"),
            declare.number_result("SCHOENER_D", "Schoener's D of the first two maps"),
            declare.number_result("WARREN_I", "Warren's I of the first two maps"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping.comparing import compare_maps, open_maps
        from ..readers import or_null

        paths = job.out.paths("MEAN", "DEVIATION", "DIFFERENCE")
        table, legends = compare_maps(open_maps(job.rasters("MAPS")), paths)
        for name, legend in legends.items():
            job.out.show(name.upper(), legend)
        job.out.write("OUTPUT", table)
        return {name: or_null(table[name.lower()][0]) for name in ("CORRELATION", "SCHOENER_D", "WARREN_I")}
