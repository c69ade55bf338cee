"""The report on a comparison of selection procedures."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..background.areas import Polygon
from ..mapping.subset_maps import SubsetMaps, legend_for
from ..rasters.geotiff import MapFile
from ..rasters.grid import Grid
from ..rasters.labels import Labels
from ..workflows.procedures import ProcedureStudy
from . import maps
from .drawing import INK, Picture, as_picture
from .elimination import PROCEDURE_NAMES
from .figures import heat_map
from .page import Settings, write_page


def procedures_report(
    path: Path, study: ProcedureStudy, mapped: tuple[SubsetMaps, Grid, Polygon | None] | None, settings: Settings
) -> None:
    write_page(
        path,
        "procedures.html",
        study=study,
        labels=study.samples.labels,
        names=PROCEDURE_NAMES,
        boxes=_boxes(study.table, study.scores),
        maps=mapped and _map_content(study, *mapped),
        settings=settings,
    )


def _map_content(study: ProcedureStudy, result: SubsetMaps, grid: Grid, known_range: Polygon | None) -> dict[str, Any]:
    def panels(ending: str) -> Picture | None:
        names = [name for name in result.paths if ending in name]
        if not names:
            return None
        reach = result.statistics.loc[names, ["minimum", "maximum"]].abs().max().max()
        shown = {
            name.replace("_minus_", " − ").split("_")[0]: MapFile(result.paths[name], grid, result.window)
            for name in names
        }
        return maps.map_panels(shown, legend_for(names[0], reach), known_range)

    known = result.correlations.dropna(how="all").dropna(axis=1, how="all")
    return {
        "result": result,
        "means": panels("_mean"),
        "deviations": panels("_deviation"),
        "averages": panels("_average"),
        "differences": panels("_minus_"),
        "correlations": heat_map(known, [study.winner["subset"]], Labels()) if len(known) > 1 else None,
        "lowest": known.min().min(),
    }


@as_picture
def _boxes(table: pd.DataFrame, scores: np.ndarray) -> Figure:
    """Draw the AUC and TSS of each subset over the folds. `scores` is subsets × folds × metrics."""
    figure = Figure((min(3 + 0.4 * len(table), 9.5), 5.4))
    grid = figure.subplots(2, sharex=True)
    places = np.arange(len(table)) + 0.7 * (table["procedure"] != table["procedure"].shift()).cumsum().to_numpy()
    mean = {"marker": "D", "markersize": 3.5, "markerfacecolor": "white", "markeredgecolor": INK}
    style = {"meanprops": mean, "medianprops": {"color": INK}, "flierprops": {"markersize": 2.5}}
    for at, (axes, label) in enumerate(zip(grid, ("AUC", "TSS"))):
        drawn = axes.boxplot(
            scores[:, :, at].T, positions=places, widths=0.65, patch_artist=True, showmeans=True, **style
        )
        for box, cluster in zip(drawn["boxes"], table["cluster"]):
            box.set(facecolor="#eba98b" if cluster == 1 else "#c9d6df", linewidth=0.6)
        axes.set_ylabel(f"Held-out {label}")
        axes.grid(axis="y")
    for place, cluster in zip(places, table["cluster"]):
        grid[0].text(place, 1.01, cluster, transform=grid[0].get_xaxis_transform(), ha="center", size=8)
    grid[1].set_xticks(places, table["subset"], rotation=90)
    return figure
