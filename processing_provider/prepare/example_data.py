from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ExampleData(Algorithm):
    """Makes data to try Redstart on: an invented island with 20 correlated predictors, and records of a
    virtual species. Pass both to “Model a species”.

    The species truly depends on summer_temperature, annual_rain and the categorical landcover, so you
    can see whether a method finds them.
    """

    title = "Make example data"
    section = "start"
    keywords = "demo tutorial virtual simulate"

    def declare(self) -> list[Any]:
        return [
            declare.integer("COUNT", "Number of records", "Some will share a cell.", 400, 1, 1_000_000),
            shared.seed(),
            declare.table_output("OCCURRENCES", "Example records", "Points of the virtual species."),
            declare.folder_output("FOLDER", "Folder for the predictors", "It gets one GeoTIFF for each."),
            declare.raster_output("TRUTH", "True suitability", "What a perfect model would find.", optional=True),
            declare.layers_result("LAYERS", "Predictor rasters"),
            declare.text_result("CATEGORICAL", "Categorical predictors"),
            declare.text_result("DRIVERS", "True drivers"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.mapping import legends
        from ...algorithms.records.example import DRIVERS, write_example, write_layer

        example = write_example(job.out.layer_file, job.integer("SEED"), job.integer("COUNT"))
        layers = job.out.show_layers("Predictors")
        if job.out.wanted("TRUTH"):
            write_layer(job.out.file("TRUTH"), example.grid, example.truth)
            job.out.show("TRUTH", legends.suitability())
        job.out.write("OCCURRENCES", example.records.frame, example.records)
        return {**layers, "CATEGORICAL": "landcover", "DRIVERS": ";".join(DRIVERS)}
