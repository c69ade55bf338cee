"""Which field of a table of records plays which role."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from .. import defaults
from ..errors import InputError
from ..runtime.monitor import note
from ..tables.columns import normalised_text
from ..tables.table import NO_FIELD, Fields, Table
from ..text import count, find_name, listing
from .presence import PresenceField, find_presence_field, is_download, is_two_valued, read_presence_field
from .roles import Roles
from .species import POOL, normalised_name, species_column


class UnclearFields(InputError):
    """Some column may tell presences from absences, and only the user can say."""


def identify_fields(table: Table, species: str = "") -> Table:
    """Return the table with its request for fields answered, and each row's presence. The log says what was found.

    `species` is the species that the user asked for. A table that is identified already comes back as it is.
    """
    if table.presence is not None:
        return table
    frame, wanted = table.frame, table.fields
    species_field = species_field_of(table, species)
    if wanted.presence:
        field = _named(table, wanted.presence, "presence")
        result = read_presence_field(frame, field) if field else PresenceField("", np.ones(len(table)))
    elif not species_field and (own := _own_column(table, species)):
        result = read_presence_field(frame, own)
    else:
        result = find_presence_field(frame, {wanted.x, wanted.y, species_field, *Roles.of(frame).predictors})
    if names := result.ambiguous:
        raise UnclearFields(
            f"It is unclear whether {'one of ' * (len(names) > 1)}{listing(names, 6, quote=True)} tells "
            "presences from absences. Set the presence field (PRESENCE_FIELD) to the field that does, or to "
            f"“{NO_FIELD}” if every record is a presence."
        )
    presences, absences = int((result.values == 1).sum()), int((result.values == 0).sum())
    downloaded = not wanted.presence and (is_download(frame) or normalised_text(result.field) == "occurrencestatus")
    stray = (
        downloaded
        and normalised_text(result.field) != "presence"
        and absences < presences * defaults.SURVEY_ABSENCE_SHARE
    )
    fields = replace(wanted, presence=result.field, species=species_field)
    table = replace(table, fields=fields, presence=result.values, stray_absences=stray)
    note(describe_fields(table))
    return table


def species_field_of(table: Table, species: str = "") -> str:
    """Return the field that was asked for, or else the one that names species. Empty if there is none."""
    if table.fields.species or table.presence is not None:
        return _named(table, table.fields.species, "species")
    taken = [name for name in table.frame.columns if name == table.fields.presence]
    return species_column(table.frame.drop(columns=taken) if taken else table.frame, species) or ""


def identify_species_fields(table: Table) -> Table:
    """Return the identified table, which must have a species field."""
    table = identify_fields(table)
    if not table.fields.species:
        columns = listing(table.frame.columns, quote=True)
        raise InputError(f"No field seems to name the species. Set SPECIES_FIELD to one of {columns}.")
    return table


def describe_fields(table: Table) -> str:
    """Return the roles of an identified table's fields, in sentences for the log and the report."""
    fields: Fields = table.fields
    place = f"X is from “{fields.x}” and Y from “{fields.y}”." if fields.x else "Positions are the layer's points."
    species = f"The species is from “{fields.species}”." if fields.species else "No field names the species."
    if not fields.presence:
        return f"{place} {species} Every record is taken as a presence."
    absences, gaps = int(table.absent.sum()), int(table.without_result.sum())
    parts = [count(len(table) - absences - gaps, "presence"), count(absences, "absence")]
    parts += [f"{count(gaps, 'row')} without a result"] * (gaps > 0)
    return f"{place} {species} The field “{fields.presence}” gives {listing(parts)}."


def _named(table: Table, name: str, role: str) -> str:
    found = find_name(name, table.frame.columns) if name else ""
    if found is None and name.casefold() != NO_FIELD:
        raise InputError(f"There is no {role} field “{name}”. Choose from {listing(table.frame.columns, quote=True)}.")
    return found or ""


def _own_column(table: Table, species: str) -> str:
    """Return this species' column, in a table with a 0/1 column for each species."""
    if species in ("", POOL):
        return ""
    headed = (
        name for name in table.frame.columns if normalised_text(name) == normalised_text(normalised_name(species))
    )
    return next((name for name in headed if is_two_valued(table.frame[name])), "")
