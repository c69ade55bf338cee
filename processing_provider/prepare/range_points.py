from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ...algorithms import defaults
from .. import declare, shared
from ..base import Algorithm

if TYPE_CHECKING:
    from ..job import Job


class RangePoints(Algorithm):
    """Turns a range map into presence points, on a regular lattice or at random, evenly over true area.

    A range map shows where a species occurs, not where it is common, so a model of these points describes
    the range's limits.
    """

    title = "Presences from a range polygon"
    section = "prepare"
    keywords = "distribution map regular random points"

    def declare(self) -> list[Any]:
        return [
            declare.polygons(
                "RANGE", "Range", "Where the species occurs. Selections and filters apply.", optional=False
            ),
            declare.choice("METHOD", "Placement", "regular avoids clusters.", ("regular", "random")),
            declare.integer(
                "COUNT", "Number of points", "A lattice gives about this many.", 500, 1, defaults.MAX_BACKGROUND_POINTS
            ),
            declare.number("SPACING", "Or their spacing, in km", "For a regular lattice.", None, 0),
            *declare.advanced(
                declare.field(
                    "GAP_FIELD",
                    "Field that is 0 for gaps",
                    "Such polygons are holes in the range. If not set, a 0/1 field CODE or presence serves.",
                    None,
                    "RANGE",
                    True,
                ),
                shared.seed(),
            ),
            declare.table_output("OUTPUT", "Presences", "In the range's CRS."),
        ]

    def execute(self, job: Job) -> dict[str, Any]:
        from ...algorithms.background.range_points import range_points

        shapes = job.all_polygons("RANGE")
        occupied, gaps = shapes.split_gaps(job.text("GAP_FIELD"))
        regular = job.choice("METHOD") == "regular"
        points = range_points(occupied, gaps, regular, job.integer("COUNT"), job.number("SPACING"), job.integer("SEED"))
        job.out.write("OUTPUT", points.frame, points)
        return {}
