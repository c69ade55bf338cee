"""The record, kept in a table itself, of which fields are predictors and what its zeros are.

It is a text field that every row repeats. Unlike layer metadata, that survives any file format,
filter or algorithm between two of ours.
"""

from __future__ import annotations

import json
from dataclasses import dataclass

import pandas as pd

from ..errors import InputError
from ..redaction import without_credentials

ROLES_FIELD = "redstart"
RESPONSE_FIELD = "presence"
FOLD_FIELD = "fold"
WEIGHT_FIELD = "weight"
RESERVED_FIELDS = (ROLES_FIELD, RESPONSE_FIELD, FOLD_FIELD, WEIGHT_FIELD, "suitability", "fid", "geom")

# The version of the record. It also keeps GeoJSON from turning the text into an object.
_PREFIX = "v1 "


@dataclass(frozen=True)
class Roles:
    """The roles that a table stores about its own fields."""

    predictors: tuple[str, ...] = ()
    categorical: tuple[str, ...] = ()
    absence_type: str = ""
    folds: str = ""
    # A component raster, from which a model of components takes their transform.
    transform: str = ""

    @classmethod
    def of(cls, frame: pd.DataFrame) -> Roles:
        """Return a table's roles. Merged tables may hold several entries, which are joined."""
        roles = cls()
        if ROLES_FIELD not in frame:
            return roles
        for text in sorted(text for text in set(map(str, frame[ROLES_FIELD])) if text.startswith(_PREFIX)):
            try:
                entry = json.loads(text[len(_PREFIX) :])
                predictors, categorical = (tuple(map(str, entry.get(key, ()))) for key in ("predictors", "categorical"))
                words = (str(entry.get(key, "")) for key in ("zeros", "folds", "transform"))
                roles = roles.joined(cls(predictors, categorical, *words))
            except (AttributeError, ValueError, TypeError) as error:
                raise InputError(
                    f"The field “{ROLES_FIELD}”, which lists the predictors, is damaged. Shapefiles cut it "
                    "short. Save the samples as a GeoPackage, or delete the field and choose the predictors."
                ) from error
        return roles

    def joined(self, newer: Roles) -> Roles:
        """Return both sets of roles as one. The newer wins where they differ."""
        kept = tuple(name for name in self.categorical if name not in newer.predictors)
        return Roles(
            tuple(dict.fromkeys(self.predictors + newer.predictors)),
            tuple(dict.fromkeys(kept + newer.categorical)),
            newer.absence_type or self.absence_type,
            newer.folds or self.folds,
            newer.transform or self.transform,
        )

    def text(self) -> str:
        stored = {**vars(self), "transform": without_credentials(self.transform)}
        entry = {"zeros" if key == "absence_type" else key: value for key, value in stored.items() if value}
        return _PREFIX + json.dumps(entry, ensure_ascii=False, separators=(",", ":"))


def check_predictor_names(names: list[str]) -> None:
    for name in names:
        if name.casefold() in RESERVED_FIELDS:
            raise InputError(f"A predictor cannot be named “{name}”, which tables need. Rename the layer.")
