"""Sites as the rows that models compute on: location first, then the predictors, all on one scale."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..learners.base import Arrays
from ..learners.encoding import fit_scaling, scaled_inputs
from .community import Community, Sites


@dataclass(frozen=True)
class TrainingData:
    """The data that one part of a recommender learns from. The first `spatial` columns of `inputs` are the location."""

    community: Community
    inputs: np.ndarray
    spatial: int


class Encoding:
    """A class has a column of its own, so one that the records lack counts as none of the others."""

    def __init__(self, community: Community, arrays: Arrays) -> None:
        self.community, self.arrays = community, arrays
        self.spatial = arrays["axes"].shape[1]
        widths = [len(predictor.levels) or 1 for predictor in community.predictors]
        self._owners = np.repeat(np.array(community.names, object), widths)
        self._inputs = self.encode(community.sites)

    @classmethod
    def fit(cls, community: Community) -> Encoding:
        position = community.sites.position
        # One scale for all axes keeps distances true, and the width is not swayed by a stray record.
        location = {"origin": position.mean(axis=0), "axes": community.axes / (community.width_km / 4)}
        return cls(community, {**location, **fit_scaling(community.sites.values)})

    def encode(self, sites: Sites) -> np.ndarray:
        inputs = (sites.position - self.arrays["origin"]) @ self.arrays["axes"]
        if predictors := self.community.predictors:
            values = np.array([p.codes(row) if p.levels else row for p, row in zip(predictors, sites.values)])
            inputs = np.hstack([inputs, scaled_inputs(predictors, values, self.arrays)])
        return inputs.astype(np.float32)

    def columns(self, location: bool, names: Iterable[str]) -> np.ndarray:
        return np.flatnonzero(np.append([location] * self.spatial, np.isin(self._owners, list(names))))

    def training(self, columns: np.ndarray) -> TrainingData:
        return TrainingData(self.community, self._inputs.take(columns, axis=1), int((columns < self.spatial).sum()))
