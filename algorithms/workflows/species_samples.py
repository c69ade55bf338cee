"""Samples for each of several species, from one table."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from .. import defaults
from ..background.points import BackgroundSettings
from ..errors import InputError
from ..rasters.stack import RasterStack
from ..records.fields import identify_fields
from ..records.presence import as_presence
from ..records.roles import check_predictor_names
from ..records.species import POOL, species_rows
from ..runtime.monitor import stage, warn
from ..samples.samples import Samples
from ..tables.table import Table
from ..text import find_name
from .sample_table import SampleTable
from .sampling import build_samples, records_and_background


def samples_by_species(source: SampleTable, field: str) -> dict[str, Samples]:
    """Return each species' rows, with the zeros that name no species. Without a field, all rows have no name."""
    if not field:
        return {"": source.read()}
    table = source.table
    species = _named_species(table, field)
    name = find_name(source.response, table.frame.columns)
    unnamed = np.setdiff1d(np.arange(len(table)), np.concatenate(list(species.values())))
    shared = unnamed if name is None else unnamed[as_presence(table.frame[name])[unnamed] == 0]
    table = replace(table, frame=table.frame.drop(columns=[find_name(field, table.frame.columns)]))
    return {name: replace(source, table=table.take(np.union1d(rows, shared))).read() for name, rows in species.items()}


def draw_samples_by_species(
    table: Table, field: str, stack: RasterStack, settings: BackgroundSettings, seed: int, one_per_cell: bool
) -> dict[str, Samples]:
    """Return samples with their own pseudo-absences for each species. One of several that fails is left out."""
    check_predictor_names(stack.names)
    table = identify_fields(replace(table, fields=replace(table.fields, species=field)))
    field = field and table.fields.species
    species = _named_species(table, field) if field else {"": np.arange(len(table))}
    found = {}
    for at, (name, rows) in enumerate(species.items()):
        with stage(at / len(species), (at + 1) / len(species)), skip_on_error(name, len(species) > 1):
            own = table.take(rows)
            records, background = records_and_background(own, stack, settings, seed, POOL if name else "", one_per_cell)
            found[name or records.species] = build_samples(records, background, stack)[1]
    return found


@contextmanager
def skip_on_error(species: str, others_remain: bool) -> Iterator[None]:
    """Turn one species' bad input into a warning, unless it is the only one."""
    try:
        yield
    except InputError as error:
        if not others_remain:
            raise
        warn(f"{species} is left out. {error}")


def _named_species(table: Table, field: str) -> dict[str, np.ndarray]:
    species = species_rows(table.frame, field)
    if not species:
        raise InputError(f"The species field “{field}” is empty. Choose another, or none.")
    if len(species) > defaults.MAX_COMPARED_SPECIES:
        raise InputError(
            f"The field “{field}” names {len(species):,} species; one report holds {defaults.MAX_COMPARED_SPECIES}. "
            "Filter the layer."
        )
    return species
