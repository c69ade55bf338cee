"""The index page of a batch."""

from __future__ import annotations

import os
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from ..mapping import legends
from ..rasters.labels import Labels
from ..workflows.batch import Batch
from ..workflows.batch_summary import MODELLED
from .drawing import ACCENT, BLUE, GREY, as_picture, axis_name
from .maps import map_panels, view_of
from .page import Settings, write_page


def batch_report(path: Path, home: Path, batch: Batch, settings: Settings, sensitive: bool, labels: Labels) -> None:
    """Write the index page of a batch.

    `home` is the folder that the page will be in, from which it links to each species' report.
    """
    summary = batch.summary
    done = summary[summary["status"] == MODELLED]
    # A model that failed either test says nothing about its predictors.
    sound = done["reason"].isna().to_numpy()
    importance, supported = batch.importance[sound], done["supported"][sound].str.split(";").explode().value_counts()
    predictors = pd.DataFrame({"kept": importance.count(), "importance": importance.fillna(0).mean()})
    predictors = predictors.assign(supported=supported).fillna(0)
    predictors = predictors.sort_values(["supported", "importance", "kept"], ascending=False, kind="stable")
    write_page(
        path,
        "batch.html",
        done=done.assign(link=[quote(Path(os.path.relpath(file, home)).as_posix()) for file in done["report"]]),
        others=summary[summary["status"] != MODELLED],
        background_kinds=batch.background_kinds,
        sound=int(sound.sum()),
        skills=done["skill"].value_counts().to_dict(),
        leaders=list(predictors.index[predictors["supported"] > 0][:3]),
        bars=_bars(predictors[predictors["kept"] > 0][:40], len(importance), labels) if sound.any() else None,
        richness=None
        if sensitive
        else map_panels(
            {"": batch.richness},
            legends.richness(batch.most_species),
            None,
            view_of(batch.richness.window, batch.region),
        ),
        labels=labels,
        settings=settings,
    )


@as_picture
def _bars(predictors: pd.DataFrame, species: int, labels: Labels) -> Figure:
    figure = Figure((9.4, 1.3 + 0.27 * len(predictors)))
    (shares, drops), places = figure.subplots(1, 2, sharey=True), np.arange(len(predictors))
    shares.barh(places, 100 * predictors["kept"] / species, 0.65, color=GREY, label="Kept")
    shares.barh(places, 100 * predictors["supported"] / species, 0.65, color=ACCENT, label="With evidence")
    shares.set_yticks(places, [axis_name(labels, name) for name in predictors.index])
    shares.set(xlabel="Percent of the species", ylim=(len(predictors) - 0.4, -0.6))
    shares.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncol=2)
    drops.barh(places, predictors["importance"], 0.65, color=BLUE)
    drops.set_xlabel("Mean fall in AUC when shuffled")
    for axes in (shares, drops):
        axes.grid(axis="x")
    return figure
