from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, record_fields, shared
from .compare_filters import CompareFilters

if TYPE_CHECKING:
    from ...algorithms.samples.samples import Samples
    from ..job import Job


class FilterStudy(CompareFilters):
    """Repeats the study of Cherif, Idri and El Alaoui (2023) on your species, straight from records and
    rasters. It draws one pseudo-absence near each record, as they did, and then runs “Compare filters
    and learners”.

    Choose the published protocol to compare with the paper, and the spatial one for scores that hold in
    new places.
    """

    title = "Run the filter study"

    def declare(self) -> list[Any]:
        distance = declare.number(
            "DISTANCE", "Pseudo-absences within, in km", "Of each record.", defaults.NEARBY_KM, 0.001
        )
        return [
            shared.occurrences(),
            declare.field("SPECIES_FIELD", "Species field", "Compares each species apart.", None, "OCCURRENCES", True),
            shared.predictors(),
            shared.categorical_rasters(),
            *declare.advanced(distance),
            *record_fields.parameters(with_species=False),
            *self.study(),
        ]

    def species(self, job: Job) -> dict[str, Samples]:
        from ...algorithms.background.points import BackgroundSettings
        from ...algorithms.workflows.species_samples import draw_samples_by_species
        from .. import readers

        return draw_samples_by_species(
            job.points("OCCURRENCES"),
            job.text("SPECIES_FIELD"),
            readers.stack(job),
            BackgroundSettings("nearby", km=job.number("DISTANCE")),
            job.integer("SEED"),
            one_per_cell=job.choice("PROTOCOL") != "published",
        )
