from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class AssignFolds(Algorithm):
    """Adds the field “fold”, which the other algorithms then use for cross-validation. They make their own
    folds when it is absent, so run this to see the folds, or to compare runs on the same ones.

    Square blocks are dealt to the folds so that each has a like number of presences. Every fold holds
    both classes; if it cannot, there are fewer folds and the log says so.
    """

    title = "Assign folds"
    section = "prepare"
    keywords = "cross-validation spatial blocks partition"

    def declare(self) -> list[Any]:
        return [
            shared.samples_table(),
            shared.response(),
            *shared.folds("METHOD"),
            *declare.advanced(shared.seed()),
            declare.table_output("OUTPUT", "Samples with folds", "Folds count from 1. An incomplete row gets NULL."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.workflows.sampling import fold_column
        from .. import readers

        source, folds = job.features("SAMPLES"), readers.folds(job, "METHOD")
        column, roles = fold_column(source.table, job.text("RESPONSE"), folds, job.integer("SEED"))
        job.out.write("OUTPUT", column, source=source, roles=roles)
        return {}
