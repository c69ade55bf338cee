"""Which species a table's rows are of. Case, underscores and extra spaces do not tell names apart."""

from __future__ import annotations

import re

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..tables.columns import as_text, example_values, find_column, has_word, normalised_text
from ..tables.table import NO_FIELD, Table
from ..text import find_name, listing
from .presence import is_two_valued

POOL = "*"

# Headers that are used for species and for other things.
_LOOSE_HEADERS = "name|names|nom|nome|nombre|label|spec|animal|bird|organism"
# These hold other species than the record's own, or text that may look like Latin.
_OTHER_NAMES = (
    r"host\w*|prey|predator|assoc\w*|substrate|veg\w*|habitat|dominant|canopy|forest|cover|community|food|"
    r"local\w*|location|place|site|station|region|observer|recorder|collector|by|author\w*|notes?|remarks?|comments?"
)
_BINOMIAL = r"[A-Z][a-z]{2,}\.?[ _.]+(?:[x×] )?([a-z][a-z-]{2,})(?:[ _.].*)?"
_LATIN_ENDING = r".*(?:a|us|um|is|i|ae|ens|ans|x|es|or|ops|os|o|ale|are|ense)"


def normalised_name(name: str) -> str:
    return " ".join(name.replace("_", " ").split())


def species_column(frame: pd.DataFrame, wanted: str = "") -> str | None:
    """Return the column that names the species, going by headers and values.

    One that holds the name `wanted` comes first.
    """
    filled = {name: values for name in frame if len(values := example_values(frame[name]))}
    # A 0/1 column headed “sp” is a survey's result.
    headed = (find_column(filled, pattern) for pattern in defaults.SPECIES_HEADERS)
    found = [name for name in headed if name is not None and not is_two_valued(filled[name])]
    if not found:
        found = [name for name, values in filled.items() if not has_word(name, _OTHER_NAMES) and _are_latin(values)]
    if not found:
        found = [
            name
            for name in filled
            if re.fullmatch(_LOOSE_HEADERS, normalised_text(name)) and _look_like_species(filled[name])
        ]
    if wanted and wanted != POOL:
        texts = (name for name in filled if frame[name].dtype.kind == "O" and not has_word(name, _OTHER_NAMES))
        found = [next((name for name in (*found, *texts) if _holds(frame[name], wanted)), None) or "", *found]
    return next(filter(None, found), None)


def _are_latin(values: pd.Series, share: float = 0.8) -> bool:
    epithets = values.str.extract(f"^{_BINOMIAL}$")[0]
    return bool(
        epithets.notna().mean() >= share
        and epithets.dropna().drop_duplicates().str.fullmatch(_LATIN_ENDING).mean() >= 0.5
    )


def _look_like_species(values: pd.Series) -> bool:
    """Return whether many values are Latin names, or all are a few shared names that are not labels of places."""
    numbered = values.str.contains(r"\d") & ~values.str.match(r"(?i)sp")
    shared = 1 < values.nunique() <= len(values) / 4 and numbered.mean() < 0.2 and not is_two_valued(values)
    return bool(shared) or _are_latin(values, 0.3)


def _holds(column: pd.Series, species: str) -> bool:
    wanted = normalised_name(species).casefold()
    return any(normalised_name(name).casefold() == wanted for name in as_text(column).unique())


def species_codes(frame: pd.DataFrame, field: str) -> tuple[list[str], np.ndarray]:
    """Return the species in order, as the table spells them, and each row's position among them, or -1 for no name."""
    column = find_name(field, frame.columns)
    if column is None:
        raise InputError(f"There is no species field “{field}”. Choose from {listing(frame.columns, quote=True)}.")
    spelled, spellings = pd.factorize(as_text(frame[column]))
    codes, _ = pd.factorize(
        pd.Series([normalised_name(name).casefold() or None for name in spellings], dtype=object), sort=True
    )
    return list(pd.Series(spellings[codes >= 0]).groupby(codes[codes >= 0]).min()), codes[spelled]


def species_rows(frame: pd.DataFrame, field: str) -> dict[str, np.ndarray]:
    """Return each species' name and the positions of its rows, by name. Rows without a name are in none."""
    names, codes = species_codes(frame, field)
    groups = pd.Series(codes).groupby(codes).indices
    return {normalised_name(name): groups[code] for code, name in enumerate(names)}


def choose_species(table: Table, wanted: str) -> tuple[str, np.ndarray]:
    """Return the species' name, and a mask of the records of other species, in a table whose fields are identified."""
    frame, column = table.frame, table.fields.species
    none = np.zeros(len(frame), bool)
    if not column or wanted == POOL:
        return wanted.strip(POOL), none
    present = species_rows(frame, column)
    name = find_name(normalised_name(wanted), present)
    if name:
        return name, ~np.isin(np.arange(len(frame)), present[name]) if len(present) > 1 else none
    if len(present) == 0 or (len(present) == 1 and not wanted):
        return wanted or "".join(present), none
    problem = f"No record is of “{wanted}”" if wanted else "The records are of more than one species"
    raise InputError(
        f"{problem}: the field “{column}” holds {listing(present, 8, quote=True)}. "
        f"Set SPECIES to one of these, or to {POOL} to pool them. If that field does not name species, set "
        f"SPECIES_FIELD to the one that does, or to “{NO_FIELD}”."
    )
