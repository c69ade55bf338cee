"""What a layer's name says it holds, so that bio_1, bio01 and wc2.1_10m_bio_1 are one variable."""

from __future__ import annotations

import re
from collections.abc import Collection
from functools import lru_cache
from typing import NamedTuple

_BIOCLIM = (
    "annual mean temperature|mean annual temperature",
    "mean diurnal range",
    "isothermality",
    "temperature seasonality",
    "max(?:imum)? temperature of (?:the )?warmest month",
    "min(?:imum)? temperature of (?:the )?coldest month",
    "temperature annual range",
    *(f"mean temperature of (?:the )?{kind} quarter" for kind in ("wettest", "driest", "warmest", "coldest")),
    "annual precipitation",
    *(f"precipitation of (?:the )?{kind} month" for kind in ("wettest", "driest")),
    "precipitation seasonality",
    *(f"precipitation of (?:the )?{kind} quarter" for kind in ("wettest", "driest", "warmest", "coldest")),
)
_MONTHLY = {"tmin": "tmin|tasmin", "tmax": "tmax|tasmax", "tmean": "tmean|tavg|tas", "prec": "prec|precip|pr|ppt"}
_SHORT = {"bio": "bi", "tmin": "tn", "tmax": "tx", "prec": "pr"}
# Patterns over `words`, and the variable that each names, to be completed by the number it finds.
_PATTERNS = (
    # CHELSA 1 calls its first variable bio10_01, and WorldClim 1.4 those of other times cc85bi701 and cclgmbi1.
    (r"(?<=chelsa )bio 10 (\d\d?)", "bio"),
    *((rf"{short} (?:50|70)(\d\d?)", variable) for variable, short in _SHORT.items()),
    *((rf"(?<=lgm |mid ){short} (\d\d?)", variable) for variable, short in _SHORT.items()),
    (r"bio(?:c|clim)? (\d\d?)", "bio"),
    *((rf"(?:{spellings}) (\d\d?)", variable) for variable, spellings in _MONTHLY.items()),
    *((rf"(?:{phrase})()", f"bio{number}") for number, phrase in enumerate(_BIOCLIM, 1)),
)
_ELEVATION = r"(?:elevation|elev|altitude|alt)()", "elevation"
# Words that tell a time or a source. Any other word beside a name may make it another variable, as in slope_aspect.
_YEAR = r"(?:19|2[01])\d\d"
_TIMES = "future|present|current|past|now|today|baseline|historical|hist|normal|lgm|lig|holo|holocene"
_TAG = rf"(?<!\S)(?:{_YEAR}(?: s)?|(?:ssp|rcp|wc) \d+|{_TIMES})(?!\S)"
# Words that tell a scenario, such as 2071-2100_gfdl-esm4_ssp585, may stand within a name too.
_GAP = rf"( (?!(?!{_YEAR} )\d)(?:\S+ )*?{_TAG}(?: \S+)*?)?"
# A layer with one of these in its name is made from a variable, and is not that variable.
_DERIVED = r"(?:mean|deviation|sd|std|share|range|anomaly|delta|diff|difference|change|squared|log|position)(?: \d\d?)?"


class Meaning(NamedTuple):
    """The variable that a layer's name stands for.

    `rest` is the name without the variable, which often tells the scenario.
    """

    variable: str
    rest: str


def words(name: str) -> str:
    """Return the name in lower case, with runs of letters and numbers parted by single spaces, and no leading zeros."""
    return " ".join(word for word, _ in _spans(name))


def meaning(name: str, known: Collection[str] = (), parts: Collection[str] = ()) -> Meaning | None:
    """Return a standard variable, or else the longest of the `known` names that this one is a dated form of.

    `parts` are names that count wherever they occur.
    """
    own = [(variable_of(other), other in parts) for other in sorted({*known, *parts}, key=lambda n: (-len(n), n))]
    patterns = [(*pair, True) for pair in _PATTERNS] + [(*_ELEVATION, False)]
    patterns += [(_with_gaps(variable), variable, anywhere) for variable, anywhere in own]
    spans, text = _spans(name), words(name)
    for pattern, variable, anywhere in patterns:
        found = re.search(rf"(?<!\S)(?:{pattern})(?!\S)", text)
        if not (found and found[0]) or (found[1] and not 1 <= int(found[1]) <= (19 if variable == "bio" else 12)):
            continue
        gaps = [at for group in range(2, found.re.groups + 1) if found[group] for at in found.span(group)]
        rest = _without(name, [span for _, span in spans], text, [found.start(), *gaps, found.end()])
        derived = re.findall(rf"(?<!\S){_DERIVED}(?!\S)", words(rest))
        if anywhere or not rest or re.search(_TAG, words(rest)):
            return Meaning(" ".join([variable + found[1], *derived]), rest)
    return None


def pathways(name: str) -> set[str]:
    """Return the emission pathways that a name holds, such as "ssp 585"."""
    return set(re.findall(r"\b(?:ssp|rcp) \d+", words(name)))


def _with_gaps(variable: str) -> str:
    """Return a pattern for the variable's words. A number stays with the word before it, as in gdd5."""
    return "()" + f"{_GAP} ".join(map(re.escape, re.split(r" (?!\d)", variable)))


def _without(name: str, spans: list[tuple[int, int]], text: str, edges: list[int]) -> str:
    """Return `name` without the words that lie between each pair of `edges` in `text`, its form in `words`."""
    cuts = [0]
    for start, end in zip(edges[::2], edges[1::2]):
        cuts += [spans[text[: start + 1].count(" ")][0], spans[text[:end].count(" ")][1]]
    pieces = (name[start:end].strip("_-. ") for start, end in zip(cuts[::2], [*cuts[1::2], len(name)]))
    return "_".join(filter(None, pieces))


@lru_cache(maxsize=8192)
def variable_of(name: str) -> str:
    found = meaning(name)
    return found.variable if found else " ".join(re.sub(_TAG, "", words(name)).split()) or words(name) or name


def is_climate(variable: str) -> bool:
    return is_temperature(variable) or is_precipitation(variable) or bool(re.match(r"bio\d", variable))


def is_temperature(variable: str) -> bool:
    """Return whether it is measured in degrees."""
    return bool(re.match(r"bio([125-9]|1[01])\b|t(min|max|mean)|(?!.*season).*\btemp(erature)?\b", variable))


def is_precipitation(variable: str) -> bool:
    return bool(re.match(r"bio1[2-9]\b|.*\b(prec|precip|precipitation|rain|rainfall)(\d|\b)", variable))


def _spans(name: str) -> list[tuple[str, tuple[int, int]]]:
    found = re.finditer(
        r"(?i)\d+|[a-z]{2}(?=(?:lgm|mid)(?:bi|tn|tx|pr)\d)|(?:lgm|mid)(?=(?:bi|tn|tx|pr)\d)|[^\W\d_]+", name
    )
    return [((word[0].lstrip("0") or "0").casefold(), word.span()) for word in found]
