"""The reports on a range's assessment and on survey sites."""

from __future__ import annotations

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from .. import defaults
from ..background.areas import Polygons
from ..geodesy import WGS84
from ..learners.model import Model
from ..mapping import legends, palette
from ..mapping.tiles import write_rasters
from ..rasters.geotiff import MapFile
from ..rasters.scenarios import PRESENT
from ..rasters.stack import RasterStack
from ..runtime.monitor import quietly
from ..workflows.assessment import LIKELY_RANGE, RECORDS, RangeAssessment
from ..workflows.surveying import SurveyPlan, overview_map
from .drawing import INK, Picture
from .maps import Marks, Outline, single_map
from .page import Settings, write_page

_MOST_AREAS, _MOST_SITES = 30, 100
_THREATENED = "Critically Endangered", "Endangered", "Vulnerable"


def assessment_report(path: Path, found: RangeAssessment, sensitive: bool, settings: Settings) -> None:
    """Write the report on a range. For a `sensitive` species, it has no map, no extents and no areas' names."""
    rows, by_area = _rows(found.table), found.by_area
    today = [row for row in rows if row["scenario"] == PRESENT] or rows[:1]
    leading = rows[found.leading.name]
    own = by_area[(by_area["scenario"] == leading["scenario"]) & (by_area["basis"] == leading["basis"])]
    own = own[own["inside_percent"] > 0].sort_values("inside_percent", ascending=False, kind="stable")
    write_page(
        path,
        "assessment.html",
        species=found.species,
        verdict=found.verdict,
        threshold=found.threshold,
        rows=rows,
        today=today,
        leading=leading,
        areas=[] if sensitive else _rows(own[:_MOST_AREAS]),
        holding=len(own),
        names=by_area["name"].nunique(),
        limits=list(zip(_THREATENED, defaults.EXTENT_THRESHOLDS_KM2, defaults.OCCUPANCY_THRESHOLDS_KM2)),
        picture=None if sensitive else _range_picture(found, leading["basis"], path.parent),
        sensitive=sensitive,
        downloads=True,
        settings=settings,
    )


def _rows(table: pd.DataFrame) -> list[dict[str, Any]]:
    """Return the rows, with None for what is missing."""
    return [{key: None if pd.isna(cell) else cell for key, cell in row.items()} for row in table.to_dict("records")]


def _range_picture(found: RangeAssessment, basis: str, folder: Path) -> Picture | None:
    """Draw today's map with the records, their convex polygon and the areas."""
    if found.first_map is None:
        return None
    own, stack = found.first_map, found.first_map.open()
    extents = found.extents()
    outlines = [Outline("Areas", found.areas)] if found.areas else []
    for at, row in enumerate(extents.attributes[:2].itertuples()):
        if row.basis in (RECORDS, basis):
            colour = INK if row.basis == RECORDS else palette.EXTENT
            outlines.append(Outline(f"Extent of the {row.basis}", Polygons(extents.wkb[at : at + 1], WGS84), colour))
    marks = (
        [Marks("Records", *stack.grid.fractions(found.records[:, 0], found.records[:, 1], WGS84))]
        if len(found.records)
        else []
    )
    legend = legends.RANGE if basis == LIKELY_RANGE else legends.BINARY
    with TemporaryDirectory(dir=folder) as scratch, quietly():
        file = MapFile(Path(scratch) / "map.tif", stack.grid, stack.window)
        write_rasters(
            stack, stack.window, {"map": file.path}, lambda v, *_: ([own.classes(v[0])], None), classes=["map"]
        )
        return single_map("range", file, legend, None, marks, outlines)


def survey_report(
    path: Path, plan: SurveyPlan, model: Model, stack: RasterStack, sensitive: bool, settings: Settings
) -> None:
    """Write the report on survey sites. For a `sensitive` species, it has no map and no list of the sites."""
    picture = None
    if not sensitive:
        with TemporaryDirectory(dir=path.parent) as scratch:
            file, legend = overview_map(model, stack, plan.window, Path(scratch) / "map.tif")
            marks = [
                Marks("Records", *file.grid.fractions(plan.records.x, plan.records.y, plan.records.crs)),
                Marks("Sites", *file.grid.fractions(plan.sites.x, plan.sites.y, plan.sites.crs), palette.SITE, True),
            ]
            outlines = [Outline("Areas", plan.settings.areas)] if plan.settings.areas else []
            picture = single_map("survey_sites", file, legend, None, marks, outlines)
    write_page(
        path,
        "survey.html",
        plan=plan,
        verdict=plan.verdict,
        sites=[] if sensitive else _rows(plan.sites.frame[:_MOST_SITES]),
        picture=picture,
        downloads=True,
        settings=settings,
    )
