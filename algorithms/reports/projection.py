"""The report on a projection, or on range change alone."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..mapping.intervals import LIMITED, WITH, WITHOUT
from ..rasters.futures import Future
from ..rasters.labels import Labels
from ..rasters.scenarios import PRESENT
from ..text import unique_names
from ..workflows.pathways import OVERALL
from ..workflows.ranges import RangeComparison
from . import projection_figures as figures
from .drawing import Picture
from .maps import map_panels, single_map
from .page import Settings, fixed, write_page
from .projection_paper import projection_paper

_MOST_PANELS, _MOST_ROWS = 20, 60
_MUCH_EXTRAPOLATED, _MUCH_UNCERTAIN = 0.05, 0.1
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")
_CASES = {WITH: "Full dispersal", LIMITED: "Limited dispersal", WITHOUT: "No dispersal"}


def projection_report(path: Path, result: RangeComparison, settings: Settings) -> None:
    """Write the report on a projection. That of a sensitive species has no maps and no coordinates."""
    maps, plan = result.maps, result.plan
    table = result.table.assign(title=[_title(result, name) for name in result.table["scenario"]])
    summary = result.summary.assign(title=[group.title for group in plan.groups])
    changes, outlook = (rows.dropna(subset=WITH) if WITH in rows else rows[:0] for rows in (table, summary))
    cases = {key: label for key, label in _CASES.items() if key in table}
    if result.sensitive:
        settings = {label: value for label, value in settings.items() if not label.endswith("(EXTENT)")}
    write_page(
        path,
        "projection.html",
        **projection_paper(result),
        result=result,
        verdict=result.verdict,
        labels=result.model.labels if result.model else Labels(),
        table=table,
        summary=summary,
        changes=changes,
        outlook=outlook.sort_values(WITH, ascending=False) if len(outlook) else outlook,
        pooled=summary["climate_models"].max() > 1,
        cases=cases,
        sections=_sections(result, table),
        cautions=_cautions(table, outlook),
        refugia={Future(pathway=key).title or "All scenarios": areas for key, areas in _refugia(result).items()},
        fates=[kind for kind in ("lost", "uncertain", "kept", "gained") if f"{kind}_km2" in table],
        untold=[name for name, future in plan.futures.items() if not (future.pathway and future.period)],
        compass=lambda bearing: "" if np.isnan(bearing) else _COMPASS[round(bearing / 45) % 8],
        trend=figures.change_by_pathway(outlook[:_MOST_ROWS], changes, cases) if len(outlook) else None,
        bars=figures.areas_by_scenario(changes[:_MOST_ROWS]) if len(changes) else None,
        pictures={} if result.sensitive else _pictures(result, changes),
        titles={kind: legend.title for kind, legend in maps.legends.items()},
        most=_MOST_PANELS,
        downloads=True,
        settings=settings,
    )


def _title(result: RangeComparison, name: str) -> str:
    return {PRESENT: "Present", OVERALL: "All scenarios"}.get(name) or result.maps.titles.get(name, name)


def _sections(result: RangeComparison, table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the table's rows under a heading for each pathway and period, if climate models are pooled."""
    if all(len(group.members) == 1 for group in result.plan.groups):
        return [("", table)]
    groups = [("", ""), *((group.title, group.name) for group in result.plan.groups)]
    return [(title, table[table["group"] == name]) for title, name in groups]


def _cautions(table: pd.DataFrame, outlook: pd.DataFrame) -> list[str]:
    """Return what to bear in mind where much land has no analogue."""
    cautions = []
    if "extrapolated" in table and len(new := table[table["extrapolated"] > _MUCH_EXTRAPOLATED]):
        where = new["title"].iloc[0] if len(new) == 1 else f"{len(new)} of the {len(table)} maps"
        cautions.append(
            f"In {where}, up to {new['extrapolated'].max():.0%} of the area has a predictor outside the range that "
            "the model was trained on. Suitability there is a guess."
        )
    if "uncertain_km2" in outlook:
        shares = 100 * outlook["uncertain_km2"] / outlook["present_km2"]
        for at in shares[shares > 100 * _MUCH_UNCERTAIN].nlargest(3).index:
            lost, kept = (fixed(outlook[WITH][at] + sign * shares[at] / 2, 0) for sign in (-1, 1))
            cautions.append(
                f"In {outlook['title'][at]}, {shares[at]:.0f}% of today's suitable land is uncertain. The change is "
                f"{lost}% if that land is lost, and {kept}% if it is kept."
            )
    return cautions


def _refugia(result: RangeComparison) -> dict[str, dict[str, float]]:
    """Return the refugia of each pathway, if there are several, and then of all the scenarios."""
    pathways = {key: areas for key, areas in result.refugia.items() if key}
    overall = {key: areas for key, areas in result.refugia.items() if key == OVERALL}
    return {**(pathways if len(pathways) > 1 else {}), **overall}


def _pictures(result: RangeComparison, changes: pd.DataFrame) -> dict[str, Picture]:
    maps, pictures = result.maps, {}
    # Beside a map of change, the binary one tells nothing new.
    hidden = {"dissimilarity", "no_analogue", *["binary"] * bool(len(changes))}
    for kind in (kind for kind in maps.kinds if kind not in hidden):
        files, legend = dict(maps.files[kind]), maps.legends[kind]
        if kind == "agreement" and any(group.pathway or group.period for group in result.plan.groups):
            # A share of scenarios of different pathways or periods is no measure of confidence.
            files.pop(OVERALL, None)
            legend = replace(legend, title="Share of climate models that call it suitable")
        elif kind == "agreement" and len(result.plan.groups) == 1:
            files = dict(list(files.items())[-1:])
        shown = dict(zip(unique_names(_title(result, name) for name in files), list(files.values())[:_MOST_PANELS]))
        if len(shown) == 1:
            pictures[kind] = single_map(f"{kind}_map", next(iter(shown.values())), legend)
        elif shown:
            pictures[kind] = map_panels(shown, legend)
            pictures[kind].name = f"{kind}_maps"
    return pictures
