from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ...algorithms.mapping.dispersal import Dispersal
    from ...algorithms.workflows.ranges import RangeComparison, RangeSettings
    from ..job import Job


class RangeChange(Algorithm):
    """Compares a present suitability map with future ones: the area lost, kept and gained in true km², with and
    without dispersal, the shift of the range's centre, and the refugia that stay suitable. Futures whose names
    tell one pathway and period are summarised over their climate models.

    Use it on maps that you already have, or to try another threshold without predicting again. For binary
    maps of 0 and 1, set the threshold to 1. “Project to other climates or places” does all this from a model.

    A threshold given as a value is on the present map's scale. It is converted for a future of another MaxEnt output.
    """

    title = "Measure range change"
    section = "maps"
    keywords = "loss gain stable shift centroid dispersal agreement refugia"

    def declare(self) -> list[Any]:
        return [
            declare.raster("PRESENT", "Present suitability", "A map with one band.", False),
            declare.rasters("FUTURES", "Future suitability", "A map for each scenario."),
            shared.optional_model(),
            *shared.threshold(),
            *dispersal(),
            *declare.advanced(present_range(), scenario_labels()),
            shared.maps_folder(),
            declare.table_output("OUTPUT", "Range change", "A row for each map, with its areas.", points=False),
            summary(),
            shared.report(),
            declare.layers_result("LAYERS", "Maps"),
            shared.threshold_result(),
            refugia_result(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.ranges import measure_range_change
        from .. import readers

        sources, maps = [*job.rasters("PRESENT"), *job.rasters("FUTURES")], job.out.maps("FOLDER")
        choice, model = readers.threshold(job), readers.optional_model(job)
        with stage(0, 0.8):
            result = measure_range_change(sources, choice, model, maps, read_range_settings(job))
        return publish(job, result)


def dispersal(
    help: str = "Adds a case between no dispersal and full dispersal, in which only land within reach is gained.",
) -> list[Any]:
    return [
        declare.number("DISPERSAL", "Dispersal, km a year", help, None, 0),
        *declare.advanced(
            declare.integer(
                "BASELINE_YEAR",
                "Year in which dispersal starts",
                f"It lasts until the middle of each scenario's period. If empty, {defaults.BASELINE_YEAR}.",
                None,
                1800,
                2300,
            )
        ),
    ]


def read_dispersal(job: Job) -> Dispersal | None:
    from ...algorithms.mapping.dispersal import Dispersal

    year = job.integer("BASELINE_YEAR") if job.given("BASELINE_YEAR") else defaults.BASELINE_YEAR
    return Dispersal(job.number("DISPERSAL"), year) if job.given("DISPERSAL") else None


def scenario_labels() -> Any:
    return declare.pairs(
        "SCENARIO_LABELS",
        "Climate model, pathway and period, where names do not tell",
        "A part of some scenarios' names, and what they are, as in “MIROC6 / ssp585 / 2081-2100”. An empty part stays "
        "as the names tell it.",
        ["Scenario", "Climate model / pathway / period"],
    )


def present_range() -> Any:
    return declare.raster(
        "PRESENT_RANGE",
        "Where dispersal starts",
        "A map with 1 where the species lives, such as the likely range. If empty, all land that is suitable today.",
    )


def summary() -> Any:
    help = "A row for each pathway and period, with the mean over its climate models and their range."
    table = declare.table_output("SUMMARY", "Summary by pathway and period", help, points=False)
    # It is made by default, but QGIS 3.22 would call a saved model invalid if it were required.
    table.setFlags(table.flags() | table.Flag.FlagOptional)
    return table


def refugia_result() -> Any:
    return declare.number_result("REFUGIA_AREA", "Land that is suitable today and in every scenario, in km²")


def read_range_settings(job: Job) -> RangeSettings:
    from ...algorithms.workflows.ranges import RangeSettings

    origin = next(iter(job.rasters("PRESENT_RANGE")), None)
    return RangeSettings(read_dispersal(job), origin, job.pairs("SCENARIO_LABELS"))


def publish(job: Job, result: RangeComparison) -> dict[str, Any]:
    """Write the report, the tables and the maps of a comparison of ranges, and return the results."""
    from ...algorithms.reports.projection import projection_report

    projection_report(job.out.file("REPORT"), result, job.settings())
    job.out.write("OUTPUT", result.table)
    job.out.write("SUMMARY", result.summary)
    layers = job.out.show_maps("FOLDER", result.maps, result.title)
    return {"LAYERS": layers, "THRESHOLD": result.threshold, "REFUGIA_AREA": result.refugia_km2}
