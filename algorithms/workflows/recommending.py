"""Recommenders trained, compared, and applied to sites."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..mapping.prediction import stack_for
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..recommendation.community import Community
from ..recommendation.comparison import Comparison, compare, variants
from ..recommendation.file import load_recommender, save_recommender
from ..recommendation.lists import Request, names_in, recommend, site_summary
from ..recommendation.models import Settings, train
from ..recommendation.placing import LISTED, Records, place_sites
from ..recommendation.scoring import tuned
from ..runtime.monitor import note, stage
from ..tables.table import Table
from ..text import find_name, listing, match_names


@dataclass(frozen=True)
class TrainingData:
    """The records of many species, and their predictors."""

    table: Table
    species_field: str
    stack: RasterStack
    clean: bool = True

    def place(self) -> Records:
        return Records(self.table, self.species_field, self.stack, self.clean)

    def settings(self, models: Sequence[str], groups: str, selected: Sequence[str], **others: Any) -> Settings:
        """Return the settings that these models share. `groups` has a line of names for each group of predictors."""
        for name, model, given in (("GROUPS", "groups", groups), ("FIELDS", "selected", selected)):
            if given and model not in models:
                raise InputError(f"{name} is only for the model “{model}”. Choose that model, or clear {name}.")
        names = self.stack.names
        matched = [match_names(line.split(";"), names, "predictor", "rasters") for line in groups.splitlines()]
        selected = match_names(selected, names, "selected predictor", "rasters")
        return Settings(groups=[group for group in matched if group], selected=selected, **others)


@dataclass(frozen=True)
class SiteQuery:
    """The sites, and what to list at them. `site` numbers each row's site from 0; a multipoint has several rows."""

    table: Table
    site: np.ndarray
    top: int
    candidates: Sequence[str] = ()
    candidate_table: Table | None = None
    species_field: str = "species"
    known_field: str = ""

    def request(self, community: Community, stack: RasterStack | None, patch: int) -> Request:
        """Place the sites, and match the names to the community's."""
        table, first = self.table, np.unique(self.site, return_index=True)[1]
        if len(first) < len(table):
            note("A site of several points stands at their centroid.")
            x, y = (np.bincount(self.site, part) / np.bincount(self.site) for part in (table.x, table.y))
            table = replace(table.take(first), x=x, y=y)
        sites, fate = place_sites(table, stack, patch)
        more = [] if self.candidate_table is None else names_in(self.candidate_table.frame, self.species_field)
        known = find_name(self.known_field, table.frame.columns) if self.known_field else ""
        if known is None:
            fields = listing(table.frame.columns, quote=True)
            raise InputError(f"The sites have no field “{self.known_field}”. Choose from {fields}.")
        return Request.of(
            community, sites, fate, self.top, [*self.candidates, *more], table.frame[known] if known else None
        )


@dataclass(frozen=True)
class SiteLists:
    """The species listed at each site, and each site's fate."""

    table: pd.DataFrame
    fate: np.ndarray

    @property
    def skipped(self) -> int:
        return int((self.fate != LISTED).sum())

    def summary(self) -> pd.DataFrame:
        """Return a row for each site, with its best species."""
        return site_summary(self.table, self.fate)


def recommend_species(data: TrainingData, settings: Settings, tune: bool, query: SiteQuery, path: Path) -> SiteLists:
    """Train a recommender, save it to `path`, and return its lists for the sites."""
    with stage(0, 0.1, "Placing the records"):
        community = data.place().community(settings.patch)
    community = community if settings.needs_predictors else community.without_predictors()
    with stage(0.1, 0.15, "Placing the sites"):
        request = query.request(community, data.stack if community.names else None, settings.patch)
    if tune:
        with stage(0.15, 0.7, "Tuning"):
            settings = tuned(community, settings, query.top)
    with stage(0.7 if tune else 0.15, 0.85, "Training"):
        recommender = train(community, settings)
    save_recommender(recommender, path)
    with stage(0.85, 1, "Ranking the species"):
        return SiteLists(recommend(recommender, request), request.fate)


def apply_recommender(path: str, rasters: Sequence[RasterSource], query: SiteQuery) -> SiteLists:
    """Return a saved recommender's lists for the sites."""
    with stage(0, 0.15, "Opening the recommender"):
        recommender = load_recommender(path)
    predictors = recommender.community.predictors
    stack = stack_for(predictors, open_bands(rasters), "The recommender") if predictors else None
    with stage(0.15, 0.45, "Placing the sites"):
        request = query.request(recommender.community, stack, recommender.patch)
    with stage(0.45, 1, "Ranking the species"):
        return SiteLists(recommend(recommender, request), request.fate)


def compare_recommenders(
    data: TrainingData,
    base: Settings,
    choices: Sequence[Sequence[str]],
    top: int,
    folds: int,
    block_km: float,
    tune: bool,
) -> tuple[Comparison, Settings, str]:
    """Score every combination of the `choices` of models, inputs and values.

    Return the comparison, the best settings, and a sentence on the records.
    """
    models, inputs, values = choices
    with stage(0, 0.05, "Placing the records"):
        records = data.place()
        communities = {kind: records.community(replace(base, values=kind).patch) for kind in values}
    options = variants(base, models, inputs, values)
    with stage(0.05, 1):
        comparison = compare(communities, options, top, folds, block_km, tune)
    return comparison, options[comparison.table.index[0]], records.placed.summary()
