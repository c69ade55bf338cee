"""Twelve layers in the order of the months."""

from __future__ import annotations

import operator
import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import reduce

from ..errors import InputError
from ..rasters.bands import Band
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..runtime.monitor import note
from ..text import count, listing

_NAMES = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_YEAR = list(range(1, 13))


def monthly_bands(sources: Sequence[RasterSource], what: str) -> list[Band]:
    """Return the bands from January to December, from twelve layers or one of twelve bands."""
    bands = open_bands(sources) if sources else []
    if len(bands) != 12:
        raise InputError(
            f"The {what} has {count(len(bands), 'band')}. Give twelve layers, or one layer of twelve bands."
        )
    months = months_of([band.name for band in bands])
    if len({band.source for band in bands}) == 1:
        months = months or [sorted(b.number for b in bands).index(band.number) + 1 for band in bands]
    else:
        months = months or months_of([band.source.file.stem for band in bands])
    if months is None:
        raise InputError(
            f"The months of the {what} cannot be told from the names {listing(band.name for band in bands)}. "
            "Give each layer its month's number (1 to 12) or English name, and no other number that differs."
        )
    ordered = [bands[months.index(month)] for month in _YEAR]
    note(f"The {what} runs from “{ordered[0].name}” (January) to “{ordered[-1].name}” (December).")
    # The variables' bands may share names, as in files that call them Jan to Dec.
    return [replace(band, name=f"{what}: {band.name}") for band in ordered]


def months_of(names: Sequence[str]) -> list[int] | None:
    """Return the month of each name, unless that is unclear or its number and its word disagree."""
    readings = [months for marks in (_numbers, _words) if (months := _read(names, marks))]
    return readings[0] if readings and readings[0] == readings[-1] else None


def _read(names: Sequence[str], marks: Callable[[str], list[int]]) -> list[int] | None:
    """Return the month of each name by one kind of mark, or None.

    What all the names hold is no month, as the 2, 1 and 10 of wc2.1_10m_tmin_01.
    """
    found = [Counter(marks(name)) for name in names]
    common = reduce(operator.and_, found)
    left = [[mark for mark in own - common if mark in _YEAR] for own in found]
    months = [own[0] for own in left if len(own) == 1]
    return months if sorted(months) == _YEAR else None


def _numbers(name: str) -> list[int]:
    """Return the numbers in a name. A date such as 199107 or 19910715 gives its month."""
    return [int(digits[4:6] if len(digits) in (6, 8) else digits) for digits in re.findall(r"[0-9]+", name)]


def _words(name: str) -> list[int]:
    return [month for month, word in enumerate(_NAMES, 1) for _ in range(name.casefold().count(word))]
