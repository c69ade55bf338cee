"""What a model knows about each predictor, and tables encoded to match."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ..errors import InputError
from ..samples.samples import is_categorical
from ..text import level_label
from .validation import require_columns

UNSEEN = -1


@dataclass(frozen=True)
class Predictor:
    """A predictor's name, with its training range if it is continuous, or its levels if it is categorical."""

    name: str
    low: float = 0.0
    high: float = 0.0
    levels: tuple[float | str, ...] = ()

    @classmethod
    def from_column(cls, column: pd.Series) -> Predictor:
        """Return the predictor that a training column holds."""
        if is_categorical(column):
            seen = column.cat.categories[np.unique(column.cat.codes)]
            return cls(str(column.name), levels=tuple(v if isinstance(v, str) else float(v) for v in seen))
        values = column.to_numpy(float)
        return cls(str(column.name), float(values.min()), float(values.max()))

    @classmethod
    def from_description(cls, entry: Mapping[str, Any]) -> Predictor:
        """Return the predictor that `description` gave this entry for."""
        if entry["type"] == "categorical":
            return cls(str(entry["name"]), levels=tuple(entry["levels"]))
        return cls(str(entry["name"]), float(entry["range"][0]), float(entry["range"][1]))

    def description(self) -> dict[str, Any]:
        """Return the predictor as files store it."""
        if self.levels:
            return {"name": self.name, "type": "categorical", "levels": self.levels}
        return {"name": self.name, "type": "continuous", "range": [self.low, self.high]}

    def codes(self, values: np.ndarray) -> np.ndarray:
        """Return each value's position among the levels, or `UNSEEN`."""
        if values.dtype.kind in "fiu" and not isinstance(self.levels[0], str):
            levels = np.array(self.levels)
            order = np.argsort(levels)
            at = order[np.searchsorted(levels, values, sorter=order).clip(max=len(levels) - 1)]
            return np.where(levels[at] == values, at, UNSEEN)
        places = {level_label(level): place for place, level in enumerate(self.levels)}
        inverse, distinct = pd.factorize(values)
        return np.array([*(places.get(level_label(value), UNSEEN) for value in distinct), UNSEEN])[inverse]


def encode(frame: pd.DataFrame, predictors: Sequence[Predictor]) -> np.ndarray:
    """Return a table as the array that learners compute on: predictors × rows, with codes for levels."""
    require_columns(frame, [predictor.name for predictor in predictors])
    values = np.empty((len(predictors), len(frame)))
    for row, predictor in zip(values, predictors):
        column = frame[predictor.name]
        if predictor.levels and is_categorical(column):
            row[:] = np.append(predictor.codes(column.cat.categories.to_numpy()), UNSEEN)[column.cat.codes]
        elif predictor.levels:
            row[:] = predictor.codes(column.to_numpy())
        else:
            try:
                row[:] = column.to_numpy(float)
            except ValueError as error:
                raise InputError(f"“{predictor.name}” holds text, but the model needs numbers. Convert it.") from error
    return values


def decode(values: np.ndarray, predictors: Sequence[Predictor]) -> pd.DataFrame:
    """Return the table that `encode` turns into these values."""
    columns = {
        p.name: pd.Categorical.from_codes(row.astype(int), list(p.levels)) if p.levels else row
        for p, row in zip(predictors, values)
    }
    return pd.DataFrame(columns)


def encode_cells(values: np.ndarray, predictors: Sequence[Predictor]) -> np.ndarray:
    """Turn the class codes of raster values into positions among the levels, in place."""
    for row, predictor in zip(values, predictors):
        if predictor.levels:
            row[:] = predictor.codes(row)
    return values


def encoded(frame: pd.DataFrame) -> tuple[list[Predictor], np.ndarray]:
    """Return a training table's predictors, and its values encoded to match."""
    predictors = [Predictor.from_column(frame[name]) for name in frame.columns]
    return predictors, encode(frame, predictors)
