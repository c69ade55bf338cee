from __future__ import annotations

import re
from typing import TYPE_CHECKING, Any

from ...algorithms.derived import MAX_PATCH_SIZE, MAX_SHARED_CLASSES, PATCH_SIZE, PATCH_SUMMARIES
from ...algorithms.errors import InputError
from .. import declare, shared
from ..base import Algorithm
from . import layers

if TYPE_CHECKING:
    from ..job import Job


class NeighbourhoodPredictors(Algorithm):
    """Summarises the square patch around each cell: the mean and deviation of a number, or the share of each class.

    Use the layers as predictors when a species responds to its surroundings, or when records are less precise
    than the cells. Cells without data are left out of a patch, and stay without data.
    """

    title = "Neighbourhood predictors"
    section = "derive"
    keywords = "focal moving window patch neighborhood smooth land cover share"

    def declare(self) -> list[Any]:
        return [
            shared.predictors(),
            shared.categorical_rasters(),
            declare.integer(
                "SIZE",
                "Side of the patch, in cells",
                "An even patch reaches one cell further north and west than south and east.",
                PATCH_SIZE,
                2,
                MAX_PATCH_SIZE,
            ),
            declare.choice(
                "SUMMARIES",
                "Summaries",
                "Numbers take mean and deviation. Categorical predictors take share, which makes a layer for each "
                "class, and commonest.",
                PATCH_SUMMARIES,
                list(PATCH_SUMMARIES[:3]),
            ),
            *declare.advanced(
                declare.text(
                    "CLASSES",
                    "Classes to give shares of",
                    "Codes separated by semicolons. If empty, all that occur. List them to get the same layers for "
                    "another time or place, where one may be missing.",
                )
            ),
            *layers.outputs("Neighbourhood predictors"),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.derived.patch_layers import derive_patches
        from .. import readers

        words = " ".join(job.names("CLASSES")).replace(",", " ").split()
        if len(words) > MAX_SHARED_CLASSES or not all(re.fullmatch(r"-?[0-9]{1,15}", word) for word in words):
            raise InputError(f"The classes must be at most {MAX_SHARED_CLASSES} whole numbers. Write them as 1; 2; 7.")
        codes = sorted(set(map(float, words)))
        ranges = derive_patches(
            readers.stack(job), job.integer("SIZE"), job.choices("SUMMARIES"), codes, job.out.layer_file
        )
        return layers.publish(job, ranges, self.title)
