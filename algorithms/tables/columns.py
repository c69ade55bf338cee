"""What a column means, going by its header, and its cells as numbers."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import product

import numpy as np
import pandas as pd

from ..errors import InputError

# Pairs, best first, so that a longitude is never coupled with a northing.
_COORDINATES = (
    ("decimallongitude|decimallon", "decimallatitude|decimallat"),
    (
        "(dd|dec|decimal|wgs84|gps)?(longitude?|longitudine|long?|lng|langengrad|lange|lengtegraad|boylam|долгота|"
        "довгота|经度|經度|経度|경도)(dd|dec|decimal|deg|degrees|wgs84|wgs)?",
        "(dd|dec|decimal|wgs84|gps)?(latitude?|latitudine|lat|breitengrad|breite|breedtegraad|enlem|широта|"
        "纬度|緯度|위도)(dd|dec|decimal|deg|degrees|wgs84|wgs)?",
    ),
    (
        "(point|coord|utm)?x(coord|coordinate|utm|wgs84)?|coordsx1",
        "(point|coord|utm)?y(coord|coordinate|utm|wgs84)?|coordsx2",
    ),
    ("(utm)?east(ing)?|utme|rechtswert|东经", "(utm)?north(ing)?|utmn|hochwert|北纬"),
)
_HEMISPHERES = (("w|west|oeste|ouest", "e|east"), ("s|south|sur|sud|sul", "n|north"))
# Words that may stand beside a coordinate's name without changing what it means.
_COORDINATE_WORDS = (
    r"dd|dms|dec|decimale?s?|deg|degrees?|in|gps|geo|wgs|epsg|utm|etrs|nad|gda|lambert|l|m|proj|\d+|"
    r"k?c?oord\w*|point|pos|position|location|loc|site|plot|centroid|geometry"
)
_NOT_A_POSITION = r"err\w*|acc\w*|uncert\w*|prec\w*|sd|res\w*|range|diff\w*|min\w*|max\w*|sec\w*|ref|dir\w*|hem\w*"
_BOOKKEEPING = re.compile(
    r"(f|o|u|uu|sp|site|plot|point|record|object|gbif|occurrence|sample|cell|row|station)?id|ogcfid|index|"
    r"row|cell|site|plot|unnamed\d*|field\d+|column\d+|year|month|day|(event|observation)?(date|time)|"
    r"datetime|timestamp|observedon|(fold|block|weight|presence|suitability)(old\d*)?|individualcount|"
    r"coordinate(uncertainty.*|precision)|positionalaccuracy|(taxon|species|dataset)key"
)
_BOOKKEEPING_ENDING = re.compile(r"([\W_](?i:id|date)|[a-z](ID|Id|Date))$")
_MISSING = ("", "na", "n/a", "#n/a", "nan", "null", "none", "\\n", "-", "--", "?", ".")


def normalised_text(header: str) -> str:
    """Return a header without case, accents, punctuation or a bracketed unit."""
    text = unicodedata.normalize("NFKD", re.sub(r"\(.*\)|\[.*\]", "", header)).casefold()
    return "".join(letter for letter in text if letter.isalnum())


def find_column(headers: Iterable[str], *patterns: str) -> str | None:
    """Return the first header that fits the first pattern that any fits."""
    names = [(header, normalised_text(header)) for header in headers]
    return next((header for p in patterns for header, name in names if re.fullmatch(p, name)), None)


def header_words(header: str) -> list[str]:
    """Return the words of a header, in lower case and without accents.

    >>> header_words("hasGeospatialIssues"), header_words("X_WGS84 (°W)")
    (['has', 'geospatial', 'issues'], ['x', 'wgs', '84', 'w'])
    """
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header.replace("º", " "))
    letters = "".join(letter for letter in unicodedata.normalize("NFD", spaced) if not unicodedata.combining(letter))
    return re.findall(r"[^\W\d_]+|\d+", unicodedata.normalize("NFKC", letters).casefold())


def has_word(header: str, pattern: str) -> bool:
    """Return whether the pattern fits the whole header or one of its words."""
    return any(re.fullmatch(pattern, word) for word in (normalised_text(header), *header_words(header)))


def coordinate_pairs(headers: Sequence[str]) -> list[tuple[str, str]]:
    """Return the pairs of headers that name an X and its Y, the likeliest first."""
    found = []
    for rank, patterns in enumerate(_COORDINATES):
        xs, ys = (_coordinate_headers(headers, pattern, axis) for axis, pattern in enumerate(patterns))
        for (x, x_words), (y, y_words) in product(xs.items(), ys.items()):
            others = [word for word in x_words if not re.fullmatch(_COORDINATE_WORDS, word)]
            same = others == [word for word in y_words if not re.fullmatch(_COORDINATE_WORDS, word)]
            # “start_lon” is a longitude, but “slope_x” is no position.
            if (
                same
                and x != y
                and not (others and (rank > 1 or any(re.fullmatch(_NOT_A_POSITION, word) for word in others)))
            ):
                # R calls its row numbers “X”, beside the coordinates “x” and “y”.
                found.append(((bool(others), rank, x_words != y_words, x.isupper() != y.isupper()), (x, y)))
    return [pair for _, pair in sorted(found, key=lambda entry: entry[0])]


def _coordinate_headers(headers: Sequence[str], pattern: str, axis: int) -> dict[str, list[str]]:
    """Return the headers that hold the pattern, each with its other words but for a hemisphere."""
    found: dict[str, list[str]] = {}
    for header in headers:
        words = header_words(header)
        others = [word for word in words if not re.fullmatch(pattern, word)]
        if re.fullmatch(pattern, normalised_text(header)) or re.fullmatch(pattern, "".join(words)):
            found[header] = [word for word in others if re.fullmatch(_COORDINATE_WORDS, word)]
        elif len(others) < len(words) <= 6:
            found[header] = [word for word in others if not re.fullmatch("|".join(_HEMISPHERES[axis]), word)]
    return found


def coordinate_columns(headers: Sequence[str]) -> tuple[str, str] | None:
    return next(iter(coordinate_pairs(headers)), None)


def counts_west_or_south(header: str, axis: int) -> bool:
    """Return whether the header of an X (axis 0) or a Y (axis 1) names the negative hemisphere, and not the other."""
    negative, positive = (has_word(header, pattern) for pattern in _HEMISPHERES[axis])
    # “Longitude (negative is west)” describes signed numbers.
    return negative and not positive and not has_word(header, "neg|negative|minus")


def is_bookkeeping(header: str) -> bool:
    """Return whether the header names an id, a coordinate, a date or one of our own working fields."""
    name = normalised_text(header)
    return bool(
        _BOOKKEEPING.fullmatch(name)
        or _BOOKKEEPING_ENDING.search(header)
        or any(re.fullmatch(pattern, name) for pair in _COORDINATES for pattern in pair)
    )


def example_values(column: pd.Series) -> pd.Series:
    """Return the text of up to 500 filled cells from all over the column, which is enough to rule most roles out."""
    text = as_text(column.iloc[:: len(column) // 500 + 1])
    return text[text != ""]


def as_text(column: pd.Series) -> pd.Series:
    """Return trimmed text, with an empty string for every spelling of a missing value."""
    try:
        codes, distinct = pd.factorize(column.to_numpy(object))
    except TypeError:
        codes, distinct = pd.factorize(column.map(str, na_action="ignore").to_numpy(object))
    trimmed = (str(cell).strip() for cell in distinct)
    text = np.array([*("" if cell.lower() in _MISSING else cell for cell in trimmed), ""], object)
    return pd.Series(text[codes], column.index, object, column.name)


def as_numbers(column: pd.Series, small: bool = False) -> tuple[np.ndarray, np.ndarray]:
    """Return the cells as floats, NaN where missing or unreadable, and a mask of the unreadable ones.

    `small` says that the values are under 1,000, so a comma can only be a decimal mark.
    """
    cells = column.to_numpy()
    try:
        # Python would read 1_2 as 12.
        if cells.dtype == object and "_" in _joined(cells):
            raise ValueError
        values = np.array(cells, dtype=float)
    except (TypeError, ValueError):
        values, unreadable = _from_text(column, small)
    else:
        values, unreadable = np.where(np.isfinite(values), values, np.nan), np.isinf(values)
    if cells.dtype == object and not small:
        _check_thousands_separator(column, values)
    return values, unreadable


def _joined(cells: np.ndarray) -> str:
    """Return the cells that are text, as one string."""
    only_text = pd.api.types.infer_dtype(cells, skipna=False) == "string"
    return "".join(cells.tolist() if only_text else [cell for cell in cells if isinstance(cell, str)])


def _check_thousands_separator(column: pd.Series, values: np.ndarray) -> None:
    """Refuse numbers whose point may separate thousands.

    Beside 987, the numbers 1.161 and 1.240 are more likely thousands than ones.
    """
    whole, broken = values[values % 1 == 0], values[values % 1 > 0]
    if not (len(whole) and len(broken) >= 3 and max(100, broken.max()) <= whole.max() < 1000):
        return
    if as_text(column[values == whole.max()]).str.contains(".", regex=False).any():
        return
    written = as_text(column[values % 1 > 0])
    if written.str.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}").all() and all(isinstance(cell, str) for cell in column.dropna()):
        raise InputError(
            f"In the column “{column.name}”, “{written.iloc[0]}” could have a decimal point or a thousands "
            "separator. Save the numbers without separators, or all with the same number of decimals."
        )


def _from_text(column: pd.Series, small: bool) -> tuple[np.ndarray, np.ndarray]:
    codes, distinct = pd.factorize(as_text(column).to_numpy())
    text = pd.Series(distinct, dtype=object)
    tidy = (
        # A footnote's mark must not become a digit.
        text.str.replace("[¹²³⁰-₉①-⓿]", "*", regex=True)
        .str.normalize("NFKC")
        .str.replace(r"[−–]", "-", regex=True)
        .str.replace(r"^'|(?<=\d)[\s'’](?=\d{3})", "", regex=True)
    )
    commas = tidy[tidy.str.fullmatch(r"[-+]?[\d.]*,[\d.,]+([eE][-+]?\d+)?")]
    if len(commas):
        if small or not commas.str.fullmatch(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?").all():
            grouped = tidy.str.fullmatch(r"[-+]?[1-9]\d{0,2}(\.\d{3})+,\d+")
            tidy = tidy.mask(grouped, tidy.str.replace(".", "", regex=False)).str.replace(",", ".", regex=False)
        elif tidy.str.contains(r"\.|,.*,").any():
            tidy = tidy.str.replace(",", "", regex=False)
        else:
            raise InputError(
                f"In the column “{column.name}”, “{commas.iloc[0]}” could have a decimal comma or a "
                "thousands separator. Save the numbers with a decimal point and no separator."
            )
    readable = tidy.str.fullmatch(r"[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]{1,2})?").to_numpy(bool)
    values = np.full(len(tidy), np.nan)
    values[readable] = np.array(tidy[readable].to_numpy(), dtype=float)
    return values[codes], (~readable & (text != "").to_numpy())[codes]
