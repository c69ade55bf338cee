from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class AssessRange(Algorithm):
    """Measures the extent of occurrence (EOO) and the area of occupancy (AOO) on the 2 km grid, from records and from
    maps, and names the thresholds of the IUCN Red List's criterion B that they fall under. It gives no category.

    With polygons, such as reserves or countries, it also gives the share of the range inside them, now and in each
    future. Overlapping polygons count once, and a polygon counts by the share of each cell that it covers.

    Give the records, any of the maps, or both. A map with cells over 2 km gives only an upper bound for the AOO.
    """

    title = "Assess a range"
    section = "maps"
    keywords = "iucn red list eoo aoo extent occurrence occupancy convex hull protected reserve gap conservation"

    def declare(self) -> list[Any]:
        return [
            declare.table("OCCURRENCES", "Species records", "Points, or a table with coordinates.", optional=True),
            declare.raster("RANGE", "Likely range", "The range from “Model a species”, or any map of 0 and 1."),
            declare.raster(
                "PRESENT", "Suitable land today", "A binary or suitability map, to compare the futures with."
            ),
            declare.rasters(
                "FUTURES",
                "Future maps",
                "A binary, suitability or change map for each scenario, or all the maps of a projection.",
                True,
            ),
            declare.polygons("AREAS", "Areas, such as reserves", "Polygons in any CRS. They may overlap."),
            declare.field(
                "NAME_FIELD",
                "Field that names the areas",
                "Polygons of one name are joined. If not set, each is listed by its number.",
                None,
                "AREAS",
                True,
            ),
            *declare.advanced(shared.species(), shared.sensitive(), shared.optional_model(), *shared.threshold()),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Range assessment", "A row for the records and for each map.", points=False),
            declare.table_output("BY_AREA", "Range by area", "Those rows for each polygon or name.", points=False),
            declare.polygon_output("EXTENTS", "Extent of occurrence", "The convex polygon of each row.", True),
            shared.report(),
            declare.number_result("EOO", "Extent of occurrence in km², of the records or else the first map"),
            declare.number_result("AOO", "Area of occupancy in km², of the records or else the first map"),
            declare.number_result("INSIDE_PERCENT", "Percent inside the areas, of the first map or else the records"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.conservation import assessment_report
        from ...algorithms.workflows.assessment import RangeInputs, assess_range
        from .. import readers, vector_styles
        from ..layers import polygon_features

        inputs = RangeInputs(
            job.optional(job.points, "OCCURRENCES"),
            next(iter(job.rasters("RANGE")), None),
            next(iter(job.rasters("PRESENT")), None),
            job.rasters("FUTURES"),
            job.optional(job.all_polygons, "AREAS"),
            job.text("NAME_FIELD"),
            job.text("SPECIES"),
        )
        found = assess_range(inputs, readers.threshold(job), readers.optional_model(job))
        assessment_report(job.out.file("REPORT"), found, job.flag("SENSITIVE"), job.settings())
        job.out.write("OUTPUT", found.table)
        job.out.write("BY_AREA", found.by_area)
        extents = found.extents()
        job.out.write("EXTENTS", extents.attributes, source=polygon_features(extents, multipart=True))
        job.out.style_vector("EXTENTS", vector_styles.outlines)
        first = found.table.iloc[0]
        numbers = {"EOO": first["eoo_km2"], "AOO": first["aoo_km2"], "INSIDE_PERCENT": found.leading["inside_percent"]}
        return {name: readers.or_null(value) for name, value in numbers.items()}
