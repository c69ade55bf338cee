"""The positions of a table's rows, read from its coordinate columns."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..errors import InputError
from ..runtime.monitor import note
from ..text import find_name, listing
from .angles import degrees as angle
from .columns import as_numbers, as_text, coordinate_pairs, counts_west_or_south, find_column, has_word, normalised_text

_WKT_HEADERS = "wkt|wktgeom|geometry|geom|thegeom|footprintwkt"
_WKT_POINT = r"(?i)^(?:SRID=\d+;)?\s*POINT\s*(?:Z|M|ZM)?\s*\(\s*([^\s()]+)\s+([^\s()]+)[^()]*\)$"
_LETTERS = ("EW", "NS")
_LARGEST_DEGREES = 360


class Positions(NamedTuple):
    """The coordinates of a table's rows, and the fields that they came from.

    `x` and `y` are NaN where missing, and also where `unreadable`. The fields are empty if there are none.
    """

    x: np.ndarray
    y: np.ndarray
    unreadable: np.ndarray
    x_field: str = ""
    y_field: str = ""


def position_fields(headers: Sequence[str], x_field: str = "", y_field: str = "") -> list[tuple[str, str]]:
    """Return the named pair of fields if it is there, or else the likely pairs.

    A field of WKT points is both X and Y.
    """
    if bool(x_field) != bool(y_field):
        raise InputError("Only one coordinate column was named. Name both X and Y, or neither.")
    if x_field:
        x, y = find_name(x_field, headers), find_name(y_field, headers)
        return [(x, y)] if x and y else []
    wkt = find_column(headers, _WKT_HEADERS)
    return coordinate_pairs(headers) + ([(wkt, wkt)] if wkt else [])


def read_positions(frame: pd.DataFrame, x_field: str = "", y_field: str = "", degrees: bool | None = None) -> Positions:
    """Return positions from the first pair of coordinate columns that holds any.

    `degrees` is None if the CRS is unknown.
    """
    pairs = position_fields(list(frame.columns), x_field, y_field)
    if x_field and not pairs:
        raise InputError(
            f"There are no columns “{x_field}” and “{y_field}”. Choose from {listing(frame.columns, quote=True)}."
        )
    tried = []
    for names in pairs:
        if names[0] == names[1]:
            text = as_text(frame[names[0]])
            parts = text.str.extract(_WKT_POINT)
            x, y = (as_numbers(parts[axis], small=True)[0] for axis in (0, 1))
            unreadable = np.isnan(x + y) & (text != "").to_numpy()
        else:
            (x, bad_x), (y, bad_y) = (_coordinate(frame, name, axis, degrees) for axis, name in enumerate(names))
            unreadable = bad_x | bad_y
        tried.append(Positions(x, y, unreadable, *names))
        if np.isfinite(x + y).any():
            return tried[-1]
    nowhere = np.full(len(frame), np.nan)
    return tried[0] if tried else Positions(nowhere, nowhere.copy(), np.zeros(len(frame), bool))


def _coordinate(frame: pd.DataFrame, name: str, axis: int, degrees: bool | None) -> tuple[np.ndarray, np.ndarray]:
    """Return one coordinate, and a mask of the cells that cannot be read."""
    column = frame[name]
    values, unreadable = as_numbers(column, small=degrees is not False)
    if degrees is False:
        return values, unreadable
    written = column[unreadable].map(str)
    values[unreadable] = [angle(text, _LETTERS[axis]) for text in written]
    lettered = np.zeros(len(frame), bool)
    lettered[unreadable] = [bool(re.search(f"(?i)[{_LETTERS[axis]}]", text)) for text in written]
    unreadable = unreadable & np.isnan(values)
    # In a projected CRS, “S” after a northing names the UTM zone's half and changes no sign.
    if (np.abs(values) > _LARGEST_DEGREES).sum() > np.isfinite(values).sum() / 2:
        return values, unreadable
    values = _with_minutes(frame, name, values)
    if (letters := _hemisphere_column(frame, name, axis)) is not None:
        values = np.where(letters == "WS"[axis], -np.abs(values), values)
    elif counts_west_or_south(name, axis) and (unsigned := ~lettered & (values > 0)).any():
        hemisphere = ("west", "south")[axis]
        if (~lettered & (values < 0)).any():
            raise InputError(
                f"The header “{name}” says {hemisphere}, but the column has both positive and negative numbers. "
                f"Write {hemisphere} as negative numbers, and take the hemisphere out of the header."
            )
        note(f"The header “{name}” says {hemisphere}, so its numbers are read as negative.")
        values = np.where(unsigned, -values, values)
    return values, unreadable


def _with_minutes(frame: pd.DataFrame, name: str, values: np.ndarray) -> np.ndarray:
    """Return whole degrees, plus the minutes and seconds of columns such as “lat_min” and “lat_sec”."""
    if (values % 1 > 0).any():
        return values
    stem, size = re.sub("deg(rees?)?$", "", normalised_text(name)), np.abs(values)
    for unit, share in (("m|min|minutes?", 60), ("s|sec|seconds?", 3600)):
        if (part := find_column(frame.columns, f"{re.escape(stem)}({unit})")) is None:
            break
        size = size + np.nan_to_num(as_numbers(frame[part], small=True)[0]) / share
    return np.copysign(size, values)


def _hemisphere_column(frame: pd.DataFrame, name: str, axis: int) -> np.ndarray | None:
    """Return each row's letter, from a column of E and W, or of N and S, that belongs to the coordinate."""
    axis_word = ("lon|long|longitude", "lat|latitude")[axis]
    for other in frame.columns:
        own = has_word(other, axis_word) or has_word(other, rf"{_LETTERS[axis].lower()}|hem\w*")
        if own and other != name:
            letters = as_text(frame[other]).str.upper()
            if (letters != "").any() and letters.isin(["", *_LETTERS[axis]]).all():
                return letters.to_numpy()
    return None
