"""The report on a projection, or on range change alone."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..mapping.legends import CHANGE
from ..mapping.mapset import MapSet
from ..rasters.scenarios import PRESENT, Scenario
from ..verdict import Verdict
from .drawing import INK, as_picture, short, side_legend
from .maps import map_panels
from .page import Settings, write_page

_MOST_PANELS = 20
_COMPASS = ("north", "north-east", "east", "south-east", "south", "south-west", "west", "north-west")


def projection_report(
    path: Path,
    table: pd.DataFrame,
    maps: MapSet,
    threshold: str,
    scenarios: Sequence[Scenario],
    verdict: Verdict | None,
    settings: Settings,
) -> None:
    """Write the report on a projection. `threshold` says in words what counts as suitable."""
    changes = table.dropna(subset="present_km2") if "present_km2" in table else table[:0]
    # Beside a map of change, the binary one tells nothing new.
    hidden = {"dissimilarity", "no_analogue", *["binary"] * bool(len(changes))}
    kinds = [kind for kind in maps.files if kind not in hidden]
    kinds.sort(key=lambda kind: kind not in ("suitability", "binary", "change", "agreement"))
    pictures = {
        kind: map_panels(dict(list(maps.files[kind].items())[:_MOST_PANELS]), maps.legends[kind]) for kind in kinds
    }
    write_page(
        path,
        "projection.html",
        table=table,
        verdict=verdict,
        futures=table[table["scenario"] != PRESENT],
        changes=changes,
        fates=[kind for kind in ("lost", "uncertain", "kept", "gained") if f"{kind}_km2" in changes],
        compass=lambda bearing: "" if np.isnan(bearing) else _COMPASS[round(bearing / 45) % 8],
        bars=_bars(changes[:60]) if len(changes) else None,
        pictures=pictures,
        titles={kind: legend.title for kind, legend in maps.legends.items()},
        most=_MOST_PANELS,
        threshold=threshold,
        scenarios=scenarios,
        settings=settings,
    )


@as_picture
def _bars(changes: pd.DataFrame) -> Figure:
    figure = Figure((8.6, 1.2 + 0.3 * len(changes)))
    axes, places = figure.subplots(), np.arange(len(changes))
    colours = dict(zip(CHANGE.labels, CHANGE.colours))
    lost, kept, gained = (changes[f"{kind}_km2"] for kind in ("lost", "kept", "gained"))
    doubt = changes["uncertain_km2"].fillna(0) if "uncertain_km2" in changes else 0 * lost
    bars = [("Lost", lost, -lost - doubt), *[("Uncertain", doubt, -doubt)] * bool(doubt.any())]
    for label, width, left in (*bars, ("Kept", kept, 0), ("Gained", gained, kept)):
        axes.barh(places, width, 0.65, left, color=colours[label], label=label)
    axes.use_sticky_edges = False
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_yticks(places, [short(name, 36) for name in changes["scenario"]])
    axes.xaxis.set_major_formatter(lambda area, _: f"{abs(area):,.10g}")
    axes.locator_params(axis="x", nbins=6)
    axes.set(xlabel="km²", ylim=(len(changes) - 0.4, -0.6))
    side_legend(axes, "x")
    return figure
