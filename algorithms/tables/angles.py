"""Coordinates written as degrees, minutes and seconds, or with a hemisphere letter."""

from __future__ import annotations

import math
import re

_NUMBER = r"(\d{1,3}(?:[.,]\d+)?)"
_MINUTE, _SECOND = "'′’‘´`", '"″”“'
_ANGLE = re.compile(
    rf"([NSEWO+-]?)\s*{_NUMBER}(?:\s*[°º˚dD:]\s*|\s+|(?=[NSEWO]|$))"
    rf"(?:{_NUMBER}(?:\s*[{_MINUTE}mM:]\s*|\s+|(?=[NSEWO]|$))"
    rf"(?:{_NUMBER}\s*(?:[{_SECOND}]|[{_MINUTE}]{{2}})?\s*)?)?([NSEWO]?)"
)


def degrees(text: str, hemispheres: str) -> float:
    """Return the angle in degrees, or NaN unless the text is plainly one angle. `hemispheres` is "EW" or "NS".

    A letter of the other axis is refused, and so is O, which is east in German and west in French.
    """
    match = _ANGLE.fullmatch(re.sub("[−–]", "-", text.strip()).upper())
    if match is None:
        return math.nan
    before, *numbers, after = match.groups()
    parts = [float(number.replace(",", ".")) for number in numbers if number]
    letter = before.strip("+-") + after
    if letter not in ("", *hemispheres) or (before == "-" and letter == hemispheres[0]):
        return math.nan
    if any(part >= 60 for part in parts[1:]) or not all(part.is_integer() for part in parts[:-1]):
        return math.nan
    size = sum(part / 60**place for place, part in enumerate(parts))
    return -size if before == "-" or letter in ("S", "W") else size
