"""Records of many species, merged by position. Atlases have many records at each, so models see far fewer rows."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..geodesy import EARTH_KM
from ..learners.predictors import Predictor


@dataclass(frozen=True)
class Sites:
    """A set of places with their predictor values.

    `position` is sites × 3, in km from the Earth's centre. `values` is predictors × sites.
    """

    position: np.ndarray
    values: np.ndarray

    def __len__(self) -> int:
        return len(self.position)

    def take(self, rows: np.ndarray | slice) -> Sites:
        return Sites(self.position[rows], self.values[:, rows])

    def distinct(self) -> tuple[Sites, np.ndarray]:
        """Return each position once, in an order that does not depend on the rows', and which of them each row is."""
        order = np.lexsort(self.position.T)
        first = np.append(True, np.diff(self.position[order], axis=0).any(axis=1))
        which = np.empty(len(self), int)
        which[order] = np.cumsum(first) - 1
        return self.take(order[first]), which


@dataclass(frozen=True)
class Community:
    """The counts of each species' records at each site.

    `counts` is sites × species. Species run from the most recorded to the least, which is what breaks ties.
    """

    species: list[str]
    sites: Sites
    counts: sparse.csr_matrix
    names: list[str]
    categorical: list[str]

    @classmethod
    def of(
        cls, species: list[str], codes: np.ndarray, records: Sites, names: list[str], categorical: list[str]
    ) -> Community:
        """Build one from a row for each record. `codes` are positions in `species`, and `names` are the predictors'."""
        sites, which = records.distinct()
        counts = sparse.csr_matrix((np.ones(len(codes), np.float32), (which, codes)), (len(sites), len(species)))
        return cls(species, sites, counts, names, categorical).take(np.arange(len(sites)))

    def take(self, rows: np.ndarray) -> Community:
        """Return those sites, with no trace of the others: not even their species."""
        counts = self.counts[rows]
        totals = np.asarray(counts.sum(axis=0)).ravel()
        order = sorted(np.flatnonzero(totals), key=lambda at: (-totals[at], self.species[at]))
        species = [self.species[at] for at in order]
        return Community(
            species, self.sites.take(rows), counts[:, order].sorted_indices(), self.names, self.categorical
        )

    def without_predictors(self) -> Community:
        return Community(self.species, Sites(self.sites.position, self.sites.values[:0]), self.counts, [], [])

    @cached_property
    def by_species(self) -> np.ndarray:
        return np.bincount(self.counts.indices, self.counts.data, len(self.species))

    @cached_property
    def by_site(self) -> np.ndarray:
        return np.asarray(self.counts.sum(axis=1), float).ravel()

    @property
    def records(self) -> int:
        return int(self.by_species.sum())

    @cached_property
    def frequency(self) -> np.ndarray:
        return (self.by_species / self.records).astype(np.float32)

    @cached_property
    def predictors(self) -> list[Predictor]:
        return [
            Predictor(name, levels=tuple(np.unique(row).tolist()))
            if name in self.categorical
            else Predictor(name, float(row.min()), float(row.max()))
            for name, row in zip(self.names, self.sites.values)
        ]

    @cached_property
    def axes(self) -> np.ndarray:
        """The directions east and north at the sites' centre, as 3 × 2.

        Sites that reach round the globe need up as well.
        """
        x, y, z = self.sites.position.mean(axis=0)
        lon, lat = np.arctan2(y, x), np.arctan2(z, np.hypot(x, y))
        east = [-np.sin(lon), np.cos(lon), 0]
        up = [np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)]
        axes = np.column_stack([east, np.cross(up, east), up])
        return axes if np.quantile(self.sites.position @ axes[:, 2], 0.01) < EARTH_KM / 2 else axes[:, :2]

    @cached_property
    def width_km(self) -> float:
        """The width of the area that holds all but a few stray sites."""
        low, high = np.quantile(self.sites.position @ self.axes, [0.01, 0.99], axis=0)
        return max(float((high - low).max()), 1e-3)
