from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm
from .range_change import (
    dispersal,
    present_range,
    publish,
    read_range_settings,
    refugia_result,
    scenario_labels,
    summary,
)

if TYPE_CHECKING:
    from ..job import Job


class ProjectModel(Algorithm):
    """Applies a saved model to other climates or places, many at once. Each scenario gets a suitability map
    and a binary one. With the present rasters too, it gives the range lost, kept and gained in km², with intervals.
    Land whose environment has no analogue in the training rows is counted apart. Each pathway and period is summarised
    over its climate models, and the refugia are the land that stays suitable in every scenario.

    Give the layers of all the scenarios together: a multi-band file is a scenario, and so are the layers of
    one folder, or those named alike, such as bio1_2070 and bio12_2070. Layers match by meaning, so bio_1,
    bio01 and wc2.1_10m_bio_1 are the same, and the log shows each match. Layers that no scenario has, such
    as soil, come from the present.
    """

    title = "Project to other climates or places"
    section = "maps"
    keywords = "future scenario transfer climate change ssp cmip6 range dispersal refugia"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            declare.rasters("SCENARIOS", "Rasters of the scenarios", "The layers of every future or other place."),
            declare.rasters(
                "PREDICTORS", "Rasters of the present", "For range change, and for layers that do not change.", True
            ),
            *shared.threshold(),
            *dispersal(),
            shared.extra_maps([]),
            *declare.advanced(
                shared.matches(),
                scenario_labels(),
                present_range(),
                shared.check_units(),
                shared.spread(),
                shared.clamp(),
                shared.map_area(),
                shared.map_extent(),
                shared.scheduler(),
            ),
            shared.maps_folder(),
            declare.table_output("OUTPUT", "Scenarios", "A row for each, with its areas.", points=False),
            summary(),
            shared.report(),
            declare.layers_result("LAYERS", "Maps"),
            shared.threshold_result(),
            declare.number_result("EXTRAPOLATED", "Largest share of a map that is extrapolated"),
            refugia_result(),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.projection import ProjectionSettings, project
        from .. import readers

        settings = ProjectionSettings(
            readers.threshold(job),
            job.choices("MAPS"),
            job.choice("SPREAD"),
            job.pairs("MATCHES"),
            job.extent("EXTENT"),
            job.flag("CHECK_UNITS"),
            job.choice("MAP_AREA"),
            read_range_settings(job),
        )
        model, maps = readers.model(job), job.out.maps("FOLDER")
        with stage(0, 0.9):
            result = project(model, job.rasters("PREDICTORS"), job.rasters("SCENARIOS"), settings, maps)
        return {**publish(job, result), "EXTRAPOLATED": float(result.table["extrapolated"].max())}
