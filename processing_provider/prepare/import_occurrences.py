from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, record_fields
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class ImportOccurrences(Algorithm):
    """Reads species records from a text table, a workbook, a zip, a Darwin Core archive or a KML file, and
    keeps all its columns. Exports of GBIF, iNaturalist and eBird, and Maxent's sample files, need no settings.

    Every algorithm reads such files in the same way, so import one when you want it as a layer. A survey keeps
    its absences. Rows without usable coordinates or without a result, and a download's few ABSENT rows, are left
    out and counted in the log.
    """

    title = "Import occurrences"
    section = "prepare"
    keywords = "csv records gbif points"

    def declare(self) -> list[Any]:
        return [
            declare.file(
                "INPUT",
                "File of records",
                "A header and a row a record.",
                "Records (*.csv *.tsv *.txt *.xlsx *.xls *.ods *.zip *.gz *.kml *.kmz *.gpx)",
            ),
            *record_fields.coordinates(),
            declare.crs("CRS", "CRS of the coordinates", "If not set, longitude and latitude (WGS 84)."),
            *declare.advanced(record_fields.presence(), record_fields.species()),
            declare.table_output("OUTPUT", "Occurrences", "A point for each record."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.records.importing import import_occurrences
        from ...algorithms.runtime.monitor import stage

        with stage(0, 0.5, "Reading"):
            table = import_occurrences(job.text("INPUT"), record_fields.chosen(job), job.crs("CRS"))
        with stage(0.5, 1, "Writing"):
            job.out.write("OUTPUT", table.frame, table, progress=True)
        return {}
