"""Which column of a table tells presences from absences, and what each of its cells says."""

from __future__ import annotations

import re
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..tables.columns import (
    as_numbers,
    as_text,
    example_values,
    find_column,
    has_word,
    header_words,
    is_bookkeeping,
    normalised_text,
)
from ..text import listing

# Words that can only be a survey's result, and then those that could answer any question.
_FOUND = r"p|pres|present[aes]?|presen[cz]i?[ae]s?|detected|detection|found|seen|observed|recorded|occupied"
_NOT_FOUND = (
    rf"a|abs|absent[es]?|absences?|ausen(te|cia)|assen(te|za)|(not|non|no|un)({_FOUND})|nd|background|pseudoabsences?"
)
_YES = (
    r"y|yes|t|true|x|oui|o|vrai|ja|j|wahr|si|sim|verdadero|positive|pos|да|是|有|common|abundant|rare|irregular|heard"
)
_NO = r"n|no|f|false|non|faux|nein|nee|falsch|nao|falso|negative|neg|nil|excluded|bg|нет|否|无"
_UNKNOWN = (
    r"unknown|unk|doubtful|uncertain|unsure|maybe|possible|nodata|missing|(not|un)(surveyed|sampled|visited|checked)"
)

_RESULT_WORDS = (
    r"pres|present|presen[cz]i?[ae]s?|pres(ence|ent)?(or)?abs(ence|ent)?|pr?abs?|pa|occ|occs|occur|occurs|occurr?ences?|"
    r"occurrencestatus|occupied|occupancy|detect|detected|detections?|nachweis|vorkommen"
)
# These name a result only as the whole header, and over two values.
_RESULT_HEADERS = r"(species)?(observed|found|seen|recorded|sighted|caught)|obs|det|resp|response|pb"
_ABSENCE_HEADERS = r"(is)?(abs|absent|absence|notfound|notdetected)"
# Words that may stand beside those of a result or a count, where “water_present” is about something else.
_QUALIFIERS = r"is|was|has|species|spp?|survey|status|abs|absence|absent|or|yn|y|n|bin|binary|code|flag|obs|of|\d"
_COUNT_WORDS = (
    r"n|no|nb|nr|num|number|total|counts?|counted|abund|abundances?|abundancia|abondance|ind|inds|indiv|individuals?|"
    r"individuos|individus|effectif|anzahl|aantal|quantity|qty|organism|observation|how|many|catch|cpue|"
    r"birds|animals|specimens|seen|observed"
)
_NOT_COUNTS = r"no|nr|total|observation|organism|individual|ind|observation(no|nr|num|number)"
_AMOUNTS = r"counts?|abund\w*|individuals|biomass|cpue|catch"
_UNRELATED = (
    r"has|is|in|captive|cultivated|wild|native|introduced|invasive|endemic|protected|sensitive|threatened|obscured|"
    r"verif\w*|valid\w*|approved|reviewed|confirm\w*|checked|accepted|certain|complete\w*|reported|public|private|"
    r"quality|issues?|flags?|flagged|dup\w*|outlier|keep|used?|clean\w*|agreements?|disagreements?|identifications?|"
    r"comments?|notes?|photos?|photographed|images?|media|sounds?|voucher\w*|specimen|collected|dna|gps|georef\w*|"
    r"sex|gender|males?|females?|age|stage|adults?|juv\w*|breeding|nest\w*|dead|alive|flower\w*|fruit\w*|tagged|ringed|"
    r"folds?|part|partition|train\w*|test\w*|weight|visit|rep|replicate|season|night|observers?|"
    r"uncertainty|accuracy|precision|elev\w*|alt|altitude|depth|slope|water|snow|rain|canopy|forest|urban|burnt?|burned|"
    r"grazed|grazing|visibility|extrude|tessellate"
)
# Headers that only the exports of GBIF, iNaturalist, eBird and Movebank have, also as Shapefiles cut them.
_PORTALS = (
    "gbifid|datasetkey|basisofrec(ord)?|qualitygr(ade)?|observedon|captivecu(ltivated)?|globaluniqueidentifier|"
    "samplingeventidentifier|observationcount|submissionid|checklistid|obsvalid|individualtaxoncanonicalname"
)


class PresenceField(NamedTuple):
    """A table's presence field, or an empty name, and for each row 1, 0 or NaN. `ambiguous` lists unclear columns."""

    field: str
    values: np.ndarray
    ambiguous: tuple[str, ...] = ()


def as_presence(column: pd.Series, counts: bool = False) -> np.ndarray:
    """Return 1 for presence, 0 for absence or background, NaN for missing and -1 for anything else.

    With `counts`, any number above 0 is a presence.
    """
    # Lists, as JSON fields hold, cannot be told apart until they are text.
    mixed = pd.api.types.infer_dtype(column).startswith("mixed")
    codes, distinct = pd.factorize(column.map(str, na_action="ignore") if mixed else column)
    cells = pd.Series([str(cell).strip() for cell in distinct], name=column.name, dtype=object)
    numbers, unreadable = as_numbers(cells, small=True)
    values = np.where((numbers == 0) | np.isnan(numbers), numbers, np.where(numbers == 1, 1, -1))
    if counts:
        # Learners' tables code absence as -1; other negative numbers mark a gap.
        absent = set(numbers[np.isfinite(numbers)]) == {-1, 1}
        values = np.where(numbers > 0, 1, np.where(numbers < 0, 0 if absent else np.nan, values))
    values[unreadable] = [_meaning(cell, counts) for cell in cells[unreadable]]
    # Beside words these two say no, though beside numbers they mark a gap.
    if not np.isfinite(numbers).any() and (values == 1).any():
        values[cells.str.lower().isin(("-", "none")).to_numpy()] = 0
    return np.append(values, np.nan)[codes]


def _meaning(cell: str, counts: bool) -> float:
    """Return what a cell of text says, in the codes of `as_presence`."""
    word = normalised_text(cell)
    if re.fullmatch(f"{_FOUND}|{_YES}", word) or cell in ("+", "✓", "✔"):
        return 1
    if re.fullmatch(f"{_NOT_FOUND}|{_NO}", word):
        return 0
    if re.fullmatch(_UNKNOWN, word):
        return np.nan
    # “10+”, “c. 20”, “2-5” and “3 males”.
    return 1 if counts and re.match(r"(?i)[<>~≥]?\s*(ca?\.?\s*)?[1-9]", cell) else -1


def is_two_valued(column: pd.Series) -> bool:
    """Return whether the column holds nothing but yes and no in some spelling, and both."""
    values = as_presence(column)
    return set(values[~np.isnan(values)]) == {0, 1}


def is_download(frame: pd.DataFrame) -> bool:
    return find_column(frame.columns, _PORTALS) is not None


def read_presence_field(frame: pd.DataFrame, field: str) -> PresenceField:
    """Return what one field says of each row. A gap is a presence in a list of presences, and no result in a survey."""
    values = as_presence(frame[field], counts=True)
    if (values < 0).any():
        raise InputError(
            f"The field “{field}” seems to tell presences from absences, but it holds "
            f"{listing(as_text(frame[field])[values < 0].unique(), 4, quote=True)}. Write 1 for a presence and 0 for "
            "an absence, or set PRESENCE_FIELD to another field, or to “none” if every record is a presence."
        )
    if re.fullmatch(_ABSENCE_HEADERS, normalised_text(field)) and not _has_absence_words(frame[field]):
        values = 1 - values
        return PresenceField(field, values if (values == 1).any() else np.nan_to_num(values, nan=1))
    ticked = not _is_count(field) and (values == 1).any() and not (as_presence(frame[field]) < 0).any()
    survey = (values == 0).any() or ticked
    if not survey or normalised_text(field) == "occurrencestatus" or (_is_count(field) and is_download(frame)):
        values = np.nan_to_num(values, nan=1)
    return PresenceField(field, values)


def find_presence_field(frame: pd.DataFrame, others: Collection[str] = ()) -> PresenceField:
    """Return the presence field, judged by headers and values.

    `others` are fields that are known to play other roles.
    """
    names = [name for name in frame.columns if name not in others]
    headed = [name for name in names if _has_presence_header(frame[name])]
    if own := find_column(headed, "presence"):
        return read_presence_field(frame, own)
    counts = [name for name in names if _is_count(name) and _holds_counts(frame[name])]
    download, everywhere = is_download(frame), PresenceField("", np.ones(len(frame)))
    # A portal's other columns are about the record, and none of them is a result.
    unknown = [
        name
        for name in names
        if (not download or normalised_text(name).startswith("occurren"))
        and name not in (*headed, *counts)
        and _could_be_presence(frame[name])
    ]
    worded = [name for name in unknown if _has_absence_words(frame[name])]
    for candidates in (headed, worded, counts):
        results = [read_presence_field(frame, name) for name in candidates]
        telling = [result for result in results if (result.values == 0).any()]
        if any(not np.array_equal(telling[0].values == 0, other.values == 0) for other in telling):
            return everywhere._replace(ambiguous=tuple(result.field for result in telling))
        if telling or (results and candidates is headed):
            return _with_zero_counts(frame, (telling or results)[0], counts)
    # Counts without a zero show that the species was found in every row.
    counted = any(np.isfinite(as_presence(frame[name], counts=True)).all() for name in counts)
    if download or counted or _is_maxent_swd(frame, unknown):
        return everywhere
    return everywhere._replace(ambiguous=tuple(unknown or _unnamed_counts(frame, names)))


def _unnamed_counts(frame: pd.DataFrame, names: list[str]) -> list[str]:
    """Return the columns with zeros that may be amounts of the species: by header, or as the table's only numbers."""
    numeric = {}
    for name in names:
        if not _is_about_something_else(name) and not as_numbers(example_values(frame[name]), small=True)[1].any():
            values = as_numbers(frame[name], small=True)[0]
            if np.isfinite(values).any():
                numeric[name] = values[np.isfinite(values)]
    return [
        name
        for name, values in numeric.items()
        if values.min() == 0 < values.max()
        and (values == 0).sum() >= max(2, len(values) / 10)
        and (has_word(name, _AMOUNTS) or (len(numeric) == 1 and not (values % 1).any()))
    ]


def _with_zero_counts(frame: pd.DataFrame, result: PresenceField, counts: list[str]) -> PresenceField:
    """Return the result with a count of 0 as an absence, where a download leaves the status empty."""
    if normalised_text(result.field) != "occurrencestatus" or not counts:
        return result
    absent = (as_text(frame[result.field]) == "").to_numpy() & (as_presence(frame[counts[0]], counts=True) == 0)
    return result._replace(values=np.where(absent, 0, result.values))


def _made_of(header: str, words: str) -> bool:
    """Return whether the header is such words and nothing else but qualifiers."""
    parts = header_words(re.sub(r"\(.*\)|\[.*\]", "", header))
    rest = [word for word in parts if not re.fullmatch(words, word)]
    whole = re.fullmatch(words, normalised_text(header))
    return bool(whole or (len(rest) < len(parts) and all(re.fullmatch(_QUALIFIERS, word) for word in rest)))


def _is_count(header: str) -> bool:
    name = normalised_text(header)
    return name == "individualcount" or (
        _made_of(header, _COUNT_WORDS) and not re.fullmatch(f"{_NOT_COUNTS}|{_RESULT_HEADERS}", name)
    )


def _holds_counts(column: pd.Series) -> bool:
    values = as_presence(column, counts=True)
    # Python numbers rows from 0.
    numbered = len(column) > 5 and column.is_unique and (np.diff(as_numbers(column, small=True)[0]) == 1).all()
    # “N” is nitrogen if it has decimals.
    measured = normalised_text(str(column.name)) == "n" and (as_numbers(column, small=True)[0] % 1 > 0).any()
    return bool((values == 1).any() and not ((values < 0).any() or numbered or measured))


def _has_presence_header(column: pd.Series) -> bool:
    """Return whether a column's header and values both suit a presence field."""
    header = str(column.name)
    if re.fullmatch(f"{_RESULT_HEADERS}|{_ABSENCE_HEADERS}|species|spp?", normalised_text(header)):
        marks_absences = re.fullmatch(_ABSENCE_HEADERS, normalised_text(header)) and not (as_presence(column) < 0).any()
        return bool(marks_absences) or (_few_values(column) and is_two_valued(column))
    if not _made_of(header, _RESULT_WORDS):
        return False
    values = as_presence(column, counts=normalised_text(header) != "pa")
    known, distinct = values[~np.isnan(values)], as_text(column).nunique()
    # A Shapefile cuts “occurrenceID” to “occurrence”.
    if len(known) == 0 or (distinct > 20 and distinct > 0.9 * len(known)):
        return False
    return bool((known >= 0).mean() >= 0.5 or (1 < distinct <= 3 and normalised_text(header) != "pa"))


def _few_values(column: pd.Series) -> bool:
    return example_values(column).nunique() <= 12


def _is_about_something_else(header: str) -> bool:
    # CoordinateCleaner's flags start with a dot.
    known = has_word(header, _UNRELATED) and not has_word(header, _RESULT_WORDS)
    return known or is_bookkeeping(header) or header.startswith(".")


def _could_be_presence(column: pd.Series) -> bool:
    return not _is_about_something_else(str(column.name)) and _few_values(column) and is_two_valued(column)


def _has_absence_words(column: pd.Series) -> bool:
    """Return whether the cells themselves speak of absence, as “not detected” does and “no” does not."""
    return any(re.fullmatch(_NOT_FOUND, normalised_text(cell)) for cell in as_text(column).unique())


def _is_maxent_swd(frame: pd.DataFrame, unknown: list[str]) -> bool:
    """Return whether the table is a species, two coordinates and predictors, the first of which is not 0/1."""
    if (
        not unknown
        or frame.shape[1] < 6
        or normalised_text(frame.columns[0]) != "species"
        or frame.columns[3] in unknown
    ):
        return False
    numeric = not any(as_numbers(example_values(frame[name]), small=True)[1].any() for name in frame.columns[1:])
    return numeric and len(unknown) <= (frame.shape[1] - 3) / 3 and not any(map(is_bookkeeping, frame.columns[3:]))
