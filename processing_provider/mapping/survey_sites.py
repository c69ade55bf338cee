from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class SurveySites(Algorithm):
    """Ranks well-spaced sites for the next survey, and gives the reason for each.

    To find new populations, it takes the most suitable places away from the known records. To improve the model, it
    takes places that are unlike the records, and on which the models of the folds disagree. Records of absence count
    as places that have been surveyed.
    """

    title = "Choose survey sites"
    section = "maps"
    keywords = "where next fieldwork sampling design new populations discover adaptive conservation"

    def declare(self) -> list[Any]:
        return [
            shared.model(),
            shared.predictors(),
            shared.occurrences(),
            declare.choice(
                "AIM",
                "Aim",
                "populations: find the species in new places. model: improve the map.",
                defaults.SURVEY_AIMS,
            ),
            declare.integer(
                "COUNT", "Number of sites", "The best come first.", defaults.SURVEY_SITES, 1, defaults.MAX_SURVEY_SITES
            ),
            declare.number(
                "SPACING",
                "Least distance between sites, in km",
                "They keep it from the records too. If not set, it follows from the area and the number of sites.",
                None,
                0,
            ),
            declare.polygons("AREAS", "Search only within", "If not set, the land around the records is searched."),
            *declare.advanced(
                declare.number(
                    "DISTANCE",
                    "Search up to this far from the records, in km",
                    "Without polygons. If not set, it is the records' median distance from their centre.",
                    None,
                    0,
                ),
                shared.species(),
                shared.sensitive(),
                shared.check_units(),
                shared.seed(),
            ),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Survey sites", "Points in the records' CRS, with a rank and a reason."),
            shared.report(),
            declare.number_result("SPACING", "Least distance between the sites, in km"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.reports.conservation import survey_report
        from ...algorithms.runtime.monitor import stage
        from ...algorithms.workflows.predicting import model_on_rasters
        from ...algorithms.workflows.surveying import SurveySettings, plan_survey
        from .. import readers, vector_styles

        model, stack = model_on_rasters(readers.model(job), job.rasters("PREDICTORS"), job.flag("CHECK_UNITS"))
        settings = SurveySettings(
            job.choice("AIM"),
            job.integer("COUNT"),
            job.number("SPACING"),
            job.polygons("AREAS"),
            job.number("DISTANCE"),
            job.text("SPECIES"),
            job.integer("SEED"),
        )
        with stage(0, 0.8):
            plan = plan_survey(model, stack, job.points("OCCURRENCES"), settings)
        with stage(0.8, 1, "Writing the report"):
            survey_report(job.out.file("REPORT"), plan, model, stack, job.flag("SENSITIVE"), job.settings())
        job.out.write("OUTPUT", plan.sites.frame, plan.sites)
        job.out.style_vector("OUTPUT", vector_styles.ranked_points)
        return {"SPACING": plan.settings.spacing_km}
