"""Plots of how a range changes."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..mapping.legends import LIMITED_CHANGE
from .drawing import ACCENT, BLUE, GREY, INK, as_picture, short, side_legend


@as_picture
def change_by_pathway(summary: pd.DataFrame, scenarios: pd.DataFrame, cases: Mapping[str, str]) -> Figure:
    """Plot the mean change of each pathway and period, its interval and its climate models, for each dispersal."""
    summary = summary.sort_index()
    figure = Figure((8.6, 1.2 + 0.2 * len(cases) * len(summary)))
    axes, rows = figure.subplots(), np.arange(len(summary))
    looks = [(BLUE, "o"), *[("#009e73", "D")] * (len(cases) > 2), (ACCENT, "s")]
    members = scenarios[scenarios["group"].isin(summary["group"][summary["climate_models"] > 1])]
    member_rows = members["group"].map(dict(zip(summary["group"], rows)))
    for shift, (key, label), (colour, marker) in zip(np.linspace(-0.22, 0.22, len(cases)), cases.items(), looks):
        if f"{key}_low" in summary:
            axes.hlines(rows + shift, summary[f"{key}_low"], summary[f"{key}_high"], colour, linewidth=1.2, alpha=0.6)
        axes.plot(summary[key], rows + shift, marker, color=colour, markersize=6, label=label, zorder=3)
        axes.plot(members[key], member_rows + shift, "|", color=INK, markersize=7, zorder=4)
    if len(members):
        axes.plot([], [], "|", color=INK, markersize=7, label="One climate model")
    axes.axvline(0, color=GREY, linewidth=0.8)
    axes.set_yticks(rows, [short(title, 40) for title in summary["title"]])
    axes.set(xlabel="Change in suitable area, %", ylim=(len(summary) - 0.5, -0.5))
    side_legend(axes, "x")
    return figure


@as_picture
def areas_by_scenario(changes: pd.DataFrame) -> Figure:
    """Plot the area that each scenario loses to the left, and what it keeps and gains to the right."""
    figure = Figure((8.6, 1.2 + 0.3 * len(changes)))
    axes, places = figure.subplots(), np.arange(len(changes))
    colours = dict(zip(LIMITED_CHANGE.labels, LIMITED_CHANGE.colours))
    lost, kept, gained = (changes[f"{kind}_km2"] for kind in ("lost", "kept", "gained"))
    doubt = changes["uncertain_km2"].fillna(0) if "uncertain_km2" in changes else 0 * lost
    reached = changes.get("reached_km2", gained)
    bars = [("Lost", lost, -lost - doubt), *[("Uncertain", doubt, -doubt)] * bool(doubt.any())]
    bars += [("Kept", kept, 0), ("Gained", reached, kept)]
    bars += [("Out of reach", gained - reached, kept + reached)] * ("reached_km2" in changes)
    for label, width, left in bars:
        axes.barh(places, width, 0.65, left, color=colours[label], label=label)
    axes.use_sticky_edges = False
    axes.axvline(0, color=INK, linewidth=0.8)
    axes.set_yticks(places, [short(title, 40) for title in changes["title"]])
    axes.xaxis.set_major_formatter(lambda area, _: f"{abs(area):,.10g}")
    axes.locator_params(axis="x", nbins=5)
    axes.set(xlabel="km²", ylim=(len(changes) - 0.4, -0.6))
    side_legend(axes, "x")
    return figure
