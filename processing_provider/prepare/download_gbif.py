from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, settings
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class DownloadGbif(Algorithm):
    """Fetches a species' presence records that have coordinates from GBIF, each with its licence.

    A synonym gives the records of the accepted name. GBIF's search gives at most 100,000 records and no
    DOI: cite the datasets in the second table. For more, request a download on gbif.org and import it.

    If a download fails or is cancelled, run it again: it goes on from where it stopped.
    """

    title = "Download records from GBIF"
    section = "prepare"
    keywords = "occurrences online"

    def declare(self) -> list[Any]:
        return [
            declare.text(
                "SPECIES", "Scientific name", "Genus and species, such as Phoenicurus moussieri.", required=True
            ),
            declare.extent("EXTENT", "Area", "If not set, the whole world."),
            *declare.advanced(
                declare.integer("LIMIT", "Most records", "The first so many, for a quick look.", None, 0, 100_000)
            ),
            declare.table_output("OUTPUT", "Occurrences", "A point for each record."),
            declare.table_output("DATASETS", "Datasets to cite", "Each one's key, licence and count.", points=False),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from pathlib import Path

        from ...algorithms.downloads.gbif import download_records
        from ..network import transport

        base, cache = settings.setting(settings.GBIF), Path(settings.setting(settings.CACHE))
        name, box = job.text("SPECIES"), job.degrees("EXTENT")
        table, datasets = download_records(transport, base, cache, name, box, job.integer("LIMIT"))
        job.out.write("OUTPUT", table.frame, table)
        job.out.write("DATASETS", datasets)
        return {}
