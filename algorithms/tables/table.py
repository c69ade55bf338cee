"""Rows of attributes with a position each: the form in which all point data travels."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..errors import InputError
from ..geodesy import could_be_degrees, is_geographic
from ..text import listing
from .positions import read_positions

# As the name of a field: no field plays this role.
NO_FIELD = "none"


@dataclass(frozen=True)
class Fields:
    """The names of the fields that play each role in a table of records.

    In a request, an empty name means that the field is to be found. In an answer, it means that there is none.
    """

    x: str = ""
    y: str = ""
    presence: str = ""
    species: str = ""


@dataclass(frozen=True)
class Table:
    """A table of attributes, with a position for each row.

    `x` and `y` are NaN for a row without a position. `crs` is empty when unknown.

    `fields` is a request until `identify_fields` answers it and sets `presence`, which is 1 for a presence, 0 for
    an absence and NaN for a survey without a result. `stray_absences` says that the absences are no survey.
    """

    frame: pd.DataFrame
    x: np.ndarray
    y: np.ndarray
    crs: str = ""
    fields: Fields = Fields()
    presence: np.ndarray | None = None
    stray_absences: bool = False

    @classmethod
    def from_columns(cls, frame: pd.DataFrame, crs: str = "", fields: Fields | None = None) -> Table:
        """Return a table without geometry, placed by its coordinate columns if it has any."""
        fields = fields or Fields()
        found = read_positions(frame, fields.x, fields.y, is_geographic(crs) if crs else None)
        return cls(frame, found.x, found.y, crs, replace(fields, x=found.x_field, y=found.y_field))

    def __len__(self) -> int:
        return len(self.x)

    @property
    def placed(self) -> np.ndarray:
        return np.isfinite(self.x) & np.isfinite(self.y)

    @property
    def absent(self) -> np.ndarray:
        return np.zeros(len(self), bool) if self.presence is None else self.presence == 0

    @property
    def without_result(self) -> np.ndarray:
        return np.zeros(len(self), bool) if self.presence is None else np.isnan(self.presence)

    def take(self, rows: np.ndarray) -> Table:
        frame, presence = self.frame.iloc[rows].reset_index(drop=True), self.presence
        return replace(
            self, frame=frame, x=self.x[rows], y=self.y[rows], presence=None if presence is None else presence[rows]
        )

    def looks_like_degrees(self) -> bool:
        """Return whether nearly all positions could be degrees, in either order. A few typing errors may not."""
        x, y = self.x[self.placed], self.y[self.placed]
        return len(x) > 0 and bool((could_be_degrees(x, y) | could_be_degrees(y, x)).mean() >= 0.8)

    def mixed_units(self) -> str:
        """Return a sentence on the rows that could be degrees, for a table in which many cannot.

        Empty if none could.
        """
        possible = could_be_degrees(self.x, self.y) & ((self.x != 0) | (self.y != 0))
        if not possible.any():
            return ""
        return (
            f" {possible.sum():,} of the {self.placed.sum():,} rows are degrees, so the others may have lost their "
            "decimal point or be in another CRS. Correct or remove those rows."
        )

    def require_positions(self) -> None:
        if len(self) == 0:
            raise InputError("The point layer has no records. Check its filter or selection.")
        if not self.placed.any():
            raise InputError(
                f"None of the {len(self):,} rows has a position. Its columns are "
                f"{listing(self.frame.columns, quote=True)}. Use a point layer, or name the coordinate columns in "
                "X_FIELD and Y_FIELD, as “Import occurrences” lets you do."
            )
