from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job

_AREAS = {
    "AREA": "suitable_km2",
    "AREA_LOW": "suitable_low_km2",
    "AREA_HIGH": "suitable_high_km2",
    "NO_ANALOGUE_AREA": "no_analogue_km2",
}


class BinaryMap(Algorithm):
    """Splits a suitability map into suitable (1) and unsuitable (0), and measures the suitable area in true km².
    Cells with no analogue in the training rows are a class of their own (2).

    A map from Redstart carries its thresholds. For any other map, give the
    model that made it, or a value. Use it when a decision needs a yes or a no; the continuous map
    tells more.

    It can also give the suitable land as polygons, each with its km². A binary map or a likely range
    from Redstart needs no threshold, and keeps its classes.
    """

    title = "Make a binary map"
    section = "maps"
    keywords = "threshold presence absence range area polygons polygonize vectorize shapefile patches"

    def declare(self) -> list[Any]:
        return [
            declare.raster("SUITABILITY", "Suitability", "A map with one band.", False),
            shared.optional_model(),
            *shared.threshold(),
            declare.raster_output("BINARY", "Binary map", "A GeoTIFF, with a style file beside it."),
            declare.polygon_output(
                "POLYGONS", "Suitable land as polygons", "One for each group of cells that share edges, with its km²."
            ),
            shared.threshold_result(),
            declare.number_result("AREA", "Suitable area in km²"),
            declare.number_result("AREA_LOW", "Lower end of its 95% interval"),
            declare.number_result("AREA_HIGH", "Upper end of its 95% interval"),
            declare.number_result("NO_ANALOGUE_AREA", "Area with no analogue, in km²"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping import legends
        from ...algorithms.workflows.binary_maps import make_binary_map, make_polygons
        from .. import readers
        from ..layers import polygon_features

        source, model = job.rasters("SUITABILITY")[0], readers.optional_model(job)
        threshold, areas = make_binary_map(source, job.out.file("BINARY"), readers.threshold(job), model)
        job.out.show("BINARY", legends.BINARY)
        if job.out.wanted("POLYGONS"):
            parts = make_polygons(job.out.file("BINARY"))
            job.out.write("POLYGONS", parts.attributes, source=polygon_features(parts))
        found = {name: float(areas[key]) if key in areas else None for name, key in _AREAS.items()}
        return {"THRESHOLD": threshold, **found}
