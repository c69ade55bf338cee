from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class CleanOccurrences(Algorithm):
    """Sets aside records with missing or impossible coordinates, at 0/0, duplicated, too uncertain, of other
    years, of fossils or captives, or far from all others. Each rejected record keeps its reason.

    Given the rasters, it also moves points just off their coast to the nearest cell with data. “Model a
    species” applies the safe rules by itself; run this to see them at work, or to go further.
    """

    title = "Clean occurrences"
    section = "prepare"
    keywords = "filter duplicates outliers uncertainty coast"

    def declare(self) -> list[Any]:
        return [
            shared.occurrences(),
            declare.rasters(
                "PREDICTORS", "Predictor rasters", "Records without their data are moved or rejected.", True
            ),
            declare.number(
                "MAX_UNCERTAINTY",
                "Most coordinate uncertainty, in km",
                "0 allows any. Records that state none pass.",
                10.0,
                0,
            ),
            declare.integer("FIRST_YEAR", "First year", "Records without a date pass.", None, 0, 9999),
            declare.integer("LAST_YEAR", "Last year", "Records without a date pass.", None, 0, 9999),
            *declare.advanced(
                declare.flag("DUPLICATES", "Reject duplicates", "Of one species, at the same coordinates.", True),
                declare.flag(
                    "FOSSIL_AND_CAPTIVE",
                    "Reject fossils and captive records",
                    "As GBIF and iNaturalist mark them.",
                    True,
                ),
                declare.number(
                    "OUTLIER_DISTANCE",
                    "Outliers are further than, in km",
                    "From the species' other records. 0 keeps them.",
                    1000.0,
                    0,
                ),
                declare.number(
                    "MOVE_DISTANCE", "Move ashore by at most, in km", "If not set, one and a half cells.", None, 0
                ),
            ),
            *declare.advanced(
                declare.text(
                    "DATE_FIELD", "Date field", "For the years. If empty, it is found from headers and values."
                )
            ),
            *record_fields.parameters(),
            declare.table_output("OUTPUT", "Clean records", "With rasters, “moved_km” says how far each was moved."),
            declare.table_output("REJECTED", "Rejected records", "Each with its “reason”."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        import numpy as np

        from ...algorithms.rasters.stack import RasterStack
        from ...algorithms.records.cleaning import CleaningRules
        from ...algorithms.workflows.cleaning import clean_records

        source, rasters = job.features("OCCURRENCES", points_only=True), job.rasters("PREDICTORS")
        years = job.integer("FIRST_YEAR"), job.integer("LAST_YEAR")
        table, reason, moves = clean_records(
            source.table,
            CleaningRules(
                job.number("MAX_UNCERTAINTY"), *years, job.flag("FOSSIL_AND_CAPTIVE"), job.text("DATE_FIELD")
            ),
            job.flag("DUPLICATES"),
            job.number("OUTLIER_DISTANCE"),
            RasterStack.open(rasters) if rasters else None,
            job.number("MOVE_DISTANCE"),
        )
        kept, rejected = np.flatnonzero(reason == ""), np.flatnonzero(reason != "")
        job.out.write("OUTPUT", {"moved_km": moves[kept]} if rasters else {}, table.take(kept), source, kept)
        job.out.write("REJECTED", {"reason": reason[rejected]}, table.take(rejected), source, rejected)
        return {}
