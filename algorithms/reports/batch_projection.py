"""The index page of a batch's projection."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..mapping.turnover import KINDS
from ..rasters.scenarios import PRESENT
from ..workflows.batch_changes import NO_MODEL, NO_SKILL, PROJECTED
from ..workflows.batch_projection import BatchProjection, mean_name
from .drawing import ACCENT, BLUE, GREY, INK, Picture, as_picture, short, side_legend
from .maps import map_panels, view_of
from .page import Settings, write_page

TITLE = "Future ranges"
_CHANGE = "percent_change_with_dispersal"
_MOST_PANELS, _MOST_ROWS, _MOST_COLUMNS = 12, 60, 8
_MUCH_UNCERTAIN = 1 / 5
# A range that more than doubles is drawn at the edge.
_MOST_PERCENT = 100


def batch_projection_report(path: Path, result: BatchProjection, settings: Settings) -> None:
    """Write the index page of a batch's projection."""
    table = result.table
    species, projected = table.drop_duplicates("species"), table[table["status"] == PROJECTED]
    titles = _titles(result)
    group_of = {name: mean_name(group) for group in result.groups for name in group.members}
    outlooks = list(dict.fromkeys(group_of.get(name, name) for name in result.futures))
    uncertain = projected["uncertain_km2"] > _MUCH_UNCERTAIN * projected["present_km2"]
    keys = [projected["species"], projected["scenario"].map(lambda name: group_of.get(name, name))]
    changes = (
        projected[_CHANGE].groupby(keys).agg(["mean", "min", "max"]).assign(uncertain=uncertain.groupby(keys).any())
    )
    rows = species[species["status"] == PROJECTED].set_index("species")
    rows = rows.assign(overall=changes["mean"].groupby("species").mean()).sort_values("overall", kind="stable")
    write_page(
        path,
        "batch_projection.html",
        title=TITLE,
        downloads=True,
        rows=rows.reset_index(),
        changes=changes.to_dict("index"),
        outlooks=outlooks[:_MOST_COLUMNS],
        more_outlooks=len(outlooks) > _MOST_COLUMNS,
        titles=titles,
        summary=result.summary,
        no_skill=species[species["status"] == NO_SKILL],
        no_model=species[species["status"] == NO_MODEL],
        uncertain=projected["species"][uncertain].nunique(),
        dispersal=result.dispersal,
        pooled=bool(result.groups),
        dots=_dots(projected[projected["scenario"].isin(list(result.futures)[:_MOST_ROWS])], titles),
        pictures={} if result.sensitive else _maps(result, [PRESENT, *outlooks[:_MOST_PANELS]], titles),
        more_maps=len(outlooks) > _MOST_PANELS,
        legends=result.maps.legends,
        scenarios=result.scenarios,
        settings=settings,
    )


def _titles(result: BatchProjection) -> dict[str, str]:
    """Return the words for the present, for each scenario and for each mean. Two scenarios never share theirs."""
    told = [future.title for future in result.futures.values()]
    titles = {
        name: title if title and told.count(title) == 1 else name.replace("_", " ")
        for name, title in zip(result.futures, told)
    }
    return {PRESENT: "Present", **titles, **{mean_name(group): group.title for group in result.groups}}


def _maps(result: BatchProjection, names: list[str], titles: Mapping[str, str]) -> dict[str, Picture]:
    """Return the panels of each kind of map. That of uncertain species is left out if there is none."""
    maps, pictures = result.maps, {}
    for kind in KINDS:
        if kind != "uncertain" or result.table["uncertain_km2"].max() > 0:
            files = {titles[name]: maps.files[kind][name] for name in names if name in maps.files[kind]}
            view = view_of(next(iter(files.values())).window, result.region)
            pictures[kind] = map_panels(files, maps.legends[kind], None, view)
    return pictures


@as_picture
def _dots(projected: pd.DataFrame, titles: Mapping[str, str]) -> Figure:
    """Draw each species' change as a dot, in a row for each scenario."""
    scenarios = list(dict.fromkeys(projected["scenario"]))
    figure = Figure((8.6, 1.3 + 0.36 * len(scenarios)))
    axes, rng = figure.subplots(), np.random.default_rng(0)
    places = projected["scenario"].map(scenarios.index) + rng.uniform(-0.25, 0.25, len(projected))
    size = float(np.clip(900 * len(scenarios) / len(projected), 4, 22))
    for label, doubted, colour in (("A species", False, BLUE), ("Its model is in doubt", True, GREY)):
        if (own := projected["in_doubt"].fillna(0).astype(bool) == doubted).any():
            change = projected[_CHANGE][own].clip(upper=_MOST_PERCENT)
            axes.scatter(change, places[own], size, colour, alpha=0.75, linewidth=0, label=label, rasterized=size < 5)
    medians = projected.groupby("scenario", sort=False)[_CHANGE].median().clip(upper=_MOST_PERCENT)
    axes.scatter(medians, range(len(scenarios)), 260, ACCENT, marker="|", linewidth=2.2, label="Median")
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_yticks(range(len(scenarios)), [short(titles[name], 44) for name in scenarios])
    axes.set(xlabel="Change of the range, %", xlim=(-104, _MOST_PERCENT + 4), ylim=(len(scenarios) - 0.4, -0.6))
    side_legend(axes, "x")
    return figure
