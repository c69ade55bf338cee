"""The list of species for each site."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.spatial import cKDTree

from ..errors import InputError
from ..geodesy import arc
from ..records.species import normalised_name, species_column
from ..runtime.monitor import note, warn
from ..tables.columns import as_text
from ..text import count, find_name, listing
from . import MAX_LISTED
from .community import Community, Sites
from .cooccurrence import CooccurrenceTable
from .placing import LISTED
from .recommender import Recommender, best_first


@dataclass(frozen=True)
class Request:
    """The sites and species to list.

    `candidates` are columns of the species; `known` is sites × species, those already found.
    """

    sites: Sites
    fate: np.ndarray
    top: int
    candidates: np.ndarray
    known: sparse.csr_matrix | None

    @classmethod
    def of(
        cls,
        community: Community,
        sites: Sites,
        fate: np.ndarray,
        top: int,
        candidates: Sequence[str] = (),
        known: pd.Series | None = None,
    ) -> Request:
        """Build a request, and check all that can be checked before any training."""
        finder, listed = _SpeciesLookup(community.species), fate == LISTED
        columns = np.arange(len(community.species))
        if candidates:
            columns = np.unique([at for entry in candidates for at in finder.columns(entry)]).astype(int)
            if len(columns) == 0:
                raise InputError(
                    f"None of the candidates ({listing(candidates, 5, quote=True)}) is among the records' species, "
                    f"such as {listing(community.species[:3], quote=True)}. Write the names as the records do."
                )
            finder.report("Candidates that have no usable record are left out")
        fates = ", ".join(f"{number:,} {why}" for why, number in pd.Series(fate).value_counts().items())
        if not listed.any():
            raise InputError(f"No site can be given a list ({fates}). Check that every raster covers the sites.")
        top = min(top, len(columns))
        if top * int(listed.sum()) > MAX_LISTED:
            raise InputError(
                f"{top:,} species for each of {listed.sum():,} sites make over {MAX_LISTED:,} rows, which is the "
                "limit. List fewer species, or split the sites."
            )
        note(f"{count(len(fate), 'site')}: {fates}.")
        if not listed.all():
            warn(
                f"No list for {count(int((~listed).sum()), 'site')} without a position or predictor values: "
                f"number {listing(np.flatnonzero(~listed), 10)}, counting from 0."
            )
        _warn_of_novelty(community, sites.take(np.flatnonzero(listed)))
        return cls(sites, fate, top, columns, None if known is None else finder.table(known))


def recommend(recommender: Recommender, request: Request) -> pd.DataFrame:
    """Return a row for each site and rank. Species already known at a site are not listed there."""
    rows, known, candidates = np.flatnonzero(request.fate == LISTED), request.known, request.candidates
    sites, which = request.sites.take(rows), np.arange(len(rows))
    if known is None:
        sites, which = sites.distinct()
    else:
        companions = CooccurrenceTable(recommender.community)

    def choose(chunk: slice, probabilities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if known is not None:
            probabilities = companions.given(probabilities, known[rows[chunk]])
            probabilities[known[rows[chunk]].nonzero()] = 0
        probabilities = probabilities.take(candidates, axis=1)
        best = best_first(probabilities, request.top)
        return candidates[best].astype(np.int32), np.take_along_axis(probabilities, best, axis=1)

    species, probability = (np.vstack(parts)[which].ravel() for parts in zip(*recommender.in_chunks(sites, choose)))
    columns = {
        "site": np.repeat(rows.astype(np.int32), request.top),
        "rank": np.tile(np.arange(1, request.top + 1, dtype=np.int32), len(rows)),
        "species": pd.Categorical.from_codes(species, recommender.community.species),
        "probability": probability.astype(float),
    }
    table = pd.DataFrame(columns)
    return table if known is None else table[probability > 0].reset_index(drop=True)


def site_summary(table: pd.DataFrame, fate: np.ndarray) -> pd.DataFrame:
    """Return a row for every site, with what became of it and its five best species."""
    best = table[table["rank"] <= 5]
    names = (best["species"].astype(object) + "; ").groupby(best["site"]).sum().astype(object).str[:-2]
    return pd.DataFrame({"site": np.arange(len(fate)), "status": fate, "best": names.reindex(range(len(fate)))})


def names_in(frame: pd.DataFrame, field: str) -> list[str]:
    """Return the species names from a table's only column, the one called `field`, or the one that holds species."""
    column = frame.columns[0] if frame.shape[1] == 1 else find_name(field, frame.columns) or species_column(frame)
    if column is None:
        raise InputError(
            f"The table of candidates has no species field among {listing(frame.columns, quote=True)}. "
            "Name one of them “species”."
        )
    names = [name for name in as_text(frame[column]).unique() if name]
    if not names:
        raise InputError("The table of candidates holds no name. Check its filter, or leave it out.")
    return names


class _SpeciesLookup:
    """A lookup of typed names as columns of the species. Case, underscores and extra spaces do not matter."""

    def __init__(self, species: Iterable[str]) -> None:
        self._columns = {normalised_name(name).casefold(): at for at, name in enumerate(species)}
        self._unknown: dict[str, None] = {}

    def columns(self, text: str, separators: Sequence[str] = (r"[;|\n]", ",")) -> list[int]:
        """Return the columns of the species that a text names.

        A name may hold a comma before its year, so text is cut only where it matches no name.
        """
        if (key := normalised_name(text).casefold()) in self._columns:
            return [self._columns[key]]
        if separators:
            return [at for part in re.split(separators[0], text) for at in self.columns(part, separators[1:])]
        if key:
            self._unknown[text.strip()] = None
        return []

    def table(self, cells: pd.Series) -> sparse.csr_matrix:
        found = [sorted(set(self.columns(text))) for text in as_text(cells)]
        self.report("Known species that have no usable record are ignored")
        columns = np.array([at for row in found for at in row], int)
        starts = np.cumsum([0, *map(len, found)])
        return sparse.csr_matrix((np.ones(len(columns), np.float32), columns, starts), (len(found), len(self._columns)))

    def report(self, what: str) -> None:
        if self._unknown:
            warn(f"{what}: {listing(self._unknown, 10, quote=True)}.")
        self._unknown = {}


def _warn_of_novelty(community: Community, sites: Sites) -> None:
    gaps = arc(cKDTree(community.sites.position).query(sites.position)[0])
    if (far := gaps > max(community.width_km / 4, 10)).any():
        warn(
            f"The lists are guesses at {count(int(far.sum()), 'site')} far from every record, "
            f"by up to {gaps.max():,.0f} km."
        )
    for predictor, row in zip(community.predictors, sites.values):
        if predictor.levels:
            if new := int((predictor.codes(row) < 0).sum()):
                warn(f"“{predictor.name}” is not used at {count(new, 'site')}, whose class no record has.")
        elif (beyond := (row < predictor.low) | (row > predictor.high)).mean() > 0.5:
            warn(
                f"“{predictor.name}” is outside the records' range ({predictor.low:.4g} to {predictor.high:.4g}) at "
                f"{count(int(beyond.sum()), 'site')}, and is held at its ends. Check the raster's units."
            )
