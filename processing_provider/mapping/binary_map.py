from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, thresholds
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class BinaryMap(Algorithm):
    """Splits a suitability map into suitable (1) and unsuitable (0), and measures the suitable area in true km².
    Cells with no analogue in the training rows are a class of their own (2).

    A map from Redstart carries its thresholds. For any other map, give the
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
            declare.number_result("AREA_LOW", "Lower end of its 95% interval"),
            declare.number_result("AREA_HIGH", "Upper end of its 95% interval"),
            declare.number_result("NO_ANALOGUE_AREA", "Area with no analogue, in km²"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping import legends
        from ...algorithms.runtime.monitor import note
        from ...algorithms.text import km2
        from ...algorithms.workflows.projection import measure_map
        from ..styles import style_of

        (cut,), _ = thresholds.for_maps(job, job.rasters("SUITABILITY"))
        thresholds.verdict_of(job, job.rasters("SUITABILITY"))
        areas = measure_map(cut, job.out.file("BINARY"))
        note(
            f"Of the {km2(areas['mapped_km2'])} mapped ({areas['extent']}), {km2(areas['suitable_km2'])} are suitable."
        )
        job.out.show("BINARY", style=style_of(legends.BINARY))
        columns = {
            "AREA": "suitable",
            "AREA_LOW": "suitable_low",
            "AREA_HIGH": "suitable_high",
            "NO_ANALOGUE_AREA": "no_analogue",
        }
        found = {name: float(areas[f"{key}_km2"]) if f"{key}_km2" in areas else None for name, key in columns.items()}
        return {"THRESHOLD": cut.threshold, **found}
