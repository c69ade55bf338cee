"""The taxon that GBIF matches to a scientific name."""

from __future__ import annotations

from typing import Any

from ..errors import InputError
from ..runtime.monitor import warn
from ..text import listing

# The Catalogue of Life, which gbif.org uses. A key means something only within the checklist that it was matched in.
CHECKLIST = "7ddf754f-d193-4cc9-b351-99906754a03b"
_SPECIES_RANKS = ("SPECIES", "SUBSPECIES", "VARIETY", "FORM")


def matched_taxon(match: dict[str, Any], name: str) -> tuple[str, str]:
    """Return the key and name to search for. A homonym, a misspelling or a match to a genus is an error."""
    usage, diagnostics = match.get("usage"), match.get("diagnostics", {})
    kind = diagnostics.get("matchType")
    if kind != "EXACT":
        _refuse_homonym(diagnostics, name)
    if kind == "NONE" or not usage:
        raise InputError(f"GBIF knows no species “{name}”. Check the spelling of the scientific name.")
    if kind == "HIGHERRANK" or usage.get("rank") not in _SPECIES_RANKS:
        rank = str(usage.get("rank")).lower()
        raise InputError(f"“{name}” matches only the {rank} {usage.get('name')} in GBIF. Give a species' full name.")
    if kind != "EXACT":
        raise InputError(f"GBIF has no exact match for “{name}”. If you mean {usage.get('name')}, give that name.")
    accepted = match.get("acceptedUsage") or usage
    if accepted is not usage:
        warn(f"“{name}” is a synonym, so the records are those of {accepted['name']}.")
    return str(accepted["key"]), accepted["name"]


def current_names(record: dict[str, Any]) -> dict[str, str]:
    """Return a record's names in the Catalogue of Life. Its own fields hold those of the old backbone."""
    entry = (record.get("classifications") or {}).get(CHECKLIST) or {}
    names = {"species": _name_at("SPECIES", entry), "scientificName": (entry.get("usage") or {}).get("name", "")}
    return {field: name for field, name in names.items() if name}


def _refuse_homonym(diagnostics: dict[str, Any], name: str) -> None:
    namesakes = {
        f"{other['usage'].get('name')}{f' in {kingdom}' if (kingdom := _name_at('KINGDOM', other)) else ''}": None
        for other in diagnostics.get("alternatives") or []
        if other.get("usage", {}).get("canonicalName", "").casefold().split() == name.casefold().split()
    }
    if len(namesakes) > 1 or "multiple equal matches" in diagnostics.get("note", "").casefold():
        which = f": {listing(namesakes)}" if namesakes else ""
        raise InputError(
            f"“{name}” is a homonym: GBIF has several taxa of that name{which}. "
            "Give the full name of the species that you mean, with its author."
        )


def _name_at(rank: str, entry: dict[str, Any]) -> str:
    return next((taxon.get("name", "") for taxon in entry.get("classification") or [] if taxon.get("rank") == rank), "")
