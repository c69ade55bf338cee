"""Names and numbers as people read them."""

from __future__ import annotations

import os
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence

from .errors import InputError
from .formulas import unescaped


def natural_key(name: str) -> tuple[list[str], str]:
    """Sort key that puts bio2 before bio10."""
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.casefold())], name


def count(number: int, noun: str) -> str:
    """Return a number with its noun, as in '1 record', '1,200 records'."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def km2(area: float) -> str:
    """Return an area to three digits, such as '1,250,000 km²' or '0.42 km²'."""
    return f"{rounded(area)} km²"


def rounded(value: float) -> str:
    """Return a number to three digits, with commas between thousands."""
    return f"{float(f'{value:.3g}'):,.10g}"


def level_label(level: object) -> str:
    """Return the same text for 3, 3.0 and '3'."""
    try:
        return f"{float(level):.15g}"  # type: ignore[arg-type]
    except ValueError:
        return str(level)


def listing(names: Iterable[object], most: int = 25, quote: bool = False) -> str:
    """Join names as in 'a, b and c', cut short after `most` names."""
    items = [f"“{name}”" if quote else str(name) for name in names]
    if len(items) > most:
        items = [*items[:most], f"{len(items) - most:,} more"]
    return " and ".join([", ".join(items[:-1]), items[-1]]) if len(items) > 1 else "".join(items)


def find_name(wanted: str, available: Iterable[str]) -> str | None:
    """Return the name that equals `wanted`, or failing that the only one that differs by case or outer spaces."""
    names = list(available)
    if wanted in names:
        return wanted
    close = [name for name in names if name.strip().casefold() == unescaped(wanted).strip().casefold()]
    return close[0] if len(close) == 1 else None


def match_names(wanted: Iterable[str], available: Sequence[str], role: str, among: str) -> list[str]:
    """Resolve typed names, which may be run together with commas, or say which one is unknown."""
    matched = []
    for entry in wanted:
        for name in [entry] if find_name(entry, available) else filter(str.strip, entry.split(",")):
            found = find_name(name, available)
            if found is None:
                raise InputError(
                    f"The {role} “{name.strip()}” matches none of the {among}. "
                    f"Use one of these names: {listing(available, 60)}."
                )
            matched.append(found)
    return list(dict.fromkeys(matched))


def numbers(entries: Iterable[str], what: str, example: str, most: float = 1e6) -> list[float]:
    """Return the distinct numbers, sorted, from text such as '5, 10; 20%'.

    A comma between two digits is a decimal mark only beside semicolons.
    """
    entries = list(entries)
    text = " ".join(re.sub(r"^\s*(\d+),(\d\d?)\s*%?\s*$", r"\1.\2", e) if len(entries) > 1 else e for e in entries)
    words = re.findall(r"[^\s,%]+", text)
    if not words or not all(re.fullmatch(r"\d*\.?\d+", word) and 0 < float(word) <= most for word in words):
        raise InputError(f"“{text}” is not a list of {what}. Write them as {example}.")
    return sorted(set(map(float, words)))


def percentages(entries: Iterable[str]) -> list[float]:
    shares = numbers(entries, "percentages above 0 and up to 100", "5; 10; 20", 100)
    if shares[-1] < 1:
        raise InputError("The shares are all under 1%. Write them as percentages: 40, not 0.4.")
    return shares


def file_names_are_unicode() -> bool:
    """Return whether Python spells file names in UTF-8, as GDAL always does. If not, they agree only on ASCII."""
    return sys.getfilesystemencoding() == "utf-8"


def check_path_encoding(path: str | os.PathLike[str]) -> None:
    """Refuse a path at which Python and GDAL would see two different files."""
    if not (file_names_are_unicode() or os.path.abspath(path).isascii()):
        raise InputError(
            f"The path {path} cannot be used while the system spells file names in {sys.getfilesystemencoding()}. "
            "Choose one with only English letters, or start QGIS in a UTF-8 locale."
        )


def _in_ascii(name: str) -> str:
    """Return a name in ASCII. Accents are dropped, and other letters become their Unicode numbers."""
    letters = (letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return "".join(letter if letter.isascii() else f"u{ord(letter):04x}" for letter in letters)


def file_stem(name: str) -> str:
    """Return a name that is safe as a file's on every system."""
    name = name if file_names_are_unicode() else _in_ascii(name)
    plain = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "_", name).strip(". ")[:60]
    stem = plain.encode()[:180].decode(errors="ignore").rstrip(". ") or "_"
    return re.sub(r"(?i)^(con|prn|aux|nul|(com|lpt)\d)(?=\.|$)", r"\1_", stem)


def file_stems(names: Iterable[str]) -> list[str]:
    """Return safe stems of which no two are the same file, even where case and the spelling of accents are ignored."""
    return unique_names(file_stem(unicodedata.normalize("NFC", name)) for name in names)


def unique_names(names: Iterable[str]) -> list[str]:
    """Return the names with their repeats numbered. Case does not tell names apart, as in a GeoPackage or on Windows.

    >>> unique_names(["a", "b", "A", "a"])
    ['a', 'b', 'A_2', 'a_3']
    """
    result: dict[str, str] = {}
    for name in names:
        candidate, number = name, 1
        while candidate.casefold() in result:
            number += 1
            candidate = f"{name}_{number}"
        result[candidate.casefold()] = candidate
    return list(result.values())
