"""The parameters that say which field of the records plays which role.

Most are text and not lists of fields, since QGIS cannot list the fields of every file that Redstart reads.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from . import declare

if TYPE_CHECKING:
    from ..algorithms.tables.table import Fields
    from .job import Job

_NAMES = ("X_FIELD", "Y_FIELD", "PRESENCE_FIELD", "SPECIES_FIELD")


def coordinates() -> list[Any]:
    return [
        declare.text("X_FIELD", "X (longitude) column", "Needed only if its header is an unusual one."),
        declare.text("Y_FIELD", "Y (latitude) column", "Needed only if its header is an unusual one."),
    ]


def presence() -> Any:
    return declare.text(
        "PRESENCE_FIELD",
        "Presence field",
        "The field that tells presences from absences, with 1 and 0, yes and no, or counts. If empty, it is found "
        "from headers and values. “none” makes every record a presence.",
    )


def species() -> Any:
    return declare.text(
        "SPECIES_FIELD",
        "Species field",
        "The field that names each record's species. If empty, it is found from headers and values. “none” says "
        "that no field does.",
    )


def species_of_many() -> Any:
    help = "If empty, it is found from headers and values. Case, spaces and underscores do not tell names apart."
    field = declare.field("SPECIES_FIELD", "Species field", help, None, "OCCURRENCES", True)
    return declare.with_own_widget(field)


def parameters(with_species: bool = True) -> list[Any]:
    """Return the advanced parameters of an algorithm that takes OCCURRENCES."""
    return declare.advanced(presence(), *[species()] * with_species, *coordinates())


def chosen(job: Job) -> Fields:
    from ..algorithms.tables.table import Fields

    return Fields(*(job.text(name) if job.has(name) else "" for name in _NAMES))
