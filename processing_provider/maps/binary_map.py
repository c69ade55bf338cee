from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, thresholds
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class BinaryMap(Algorithm):
    """Splits a suitability map into suitable (1) and unsuitable (0), and measures the suitable area in true km².

    The threshold comes from held-out predictions, and a map from Redstart carries it. For any other map, give the
    model that made it, or a value. Use it when a decision needs a yes or a no; the continuous map
    tells more.
    """

    title = "Make a binary map"
    section = "maps"
    keywords = "threshold presence absence range area"

    def declare(self) -> list[Any]:
        return [
            declare.raster("SUITABILITY", "Suitability", "A map with one band.", False),
            thresholds.optional_model(),
            *thresholds.parameters(),
            declare.raster_output("BINARY", "Binary map", "A GeoTIFF, with a style file beside it."),
            thresholds.result(),
            declare.number_result("AREA", "Suitable area in km²"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping import legends
        from ...algorithms.mapping.change import binary_map
        from ...algorithms.mapping.comparing import open_maps
        from ...algorithms.monitor import note
        from ..styles import style_of

        threshold = thresholds.read(job)[0]
        thresholds.verdict_of(job, job.rasters("SUITABILITY"))
        area = binary_map(open_maps(job.rasters("SUITABILITY")), threshold, job.out.file("BINARY"))["suitable_km2"]
        note(f"{area:,.6g} km² are suitable." if area < 1e5 else f"{area:,.0f} km² are suitable.")
        job.out.show("BINARY", style=style_of(legends.BINARY))
        return {"THRESHOLD": threshold, "AREA": float(area)}
