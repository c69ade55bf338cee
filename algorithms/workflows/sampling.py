"""From records and rasters to a samples table."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import pandas as pd

from .. import defaults
from ..background.points import Background, BackgroundSettings, draw_background
from ..errors import InputError
from ..rasters.grid import Window
from ..rasters.stack import RasterStack
from ..records.locating import sample_points
from ..records.occurrences import THINNED, Occurrences, gaps_by_layer, on_land, place_records
from ..records.roles import FOLD_FIELD, RESPONSE_FIELD, Roles, check_predictor_names
from ..runtime.monitor import note, stage, warn
from ..samples.folds import FoldSettings, assign_folds
from ..samples.reading import read_samples
from ..samples.samples import Samples
from ..tables.table import Table
from ..text import count, find_name, listing
from .reduction import transform_source


def records_and_background(
    table: Table,
    stack: RasterStack,
    settings: BackgroundSettings,
    seed: int,
    species: str = "",
    one_per_cell: bool = True,
) -> tuple[Occurrences, Background]:
    """Place the records on the rasters, and draw their background."""
    note(f"{stack.describe()}.")
    with stage(0, 0.3, "Placing the records"):
        records = place_records(table, stack, species, one_per_cell, settings.clean)
    with stage(0.3, 1, "Drawing the background"):
        records, background = draw_background(records, stack, settings, seed)
    note(f"{records.summary()}.")
    warn_of_gaps(stack, background.window)
    return records, background


def warn_of_gaps(stack: RasterStack, window: Window) -> None:
    """Say what each layer's own nodata costs, going by a lattice of the window's cells."""
    rows, columns = (part.astype(int) for part in window.lattice(60))
    inside = window.overlap(stack.window).holds(rows, columns)
    values = stack.values_at(rows[inside], columns[inside])
    land = int(on_land(values).sum())
    costs = [f"{name} {n / land:.0%}" for name, n in gaps_by_layer(values, stack.names).items() if n > 0.01 * land]
    if costs:
        warn(f"Some rasters lack data where others have it, which loses about this much of the area: {listing(costs)}.")


def require_enough_records(records: Occurrences) -> None:
    if len(records.used) < defaults.MIN_PRESENCES:
        thinned = THINNED in records.counts()
        remedy = "Thin them to a shorter distance" if thinned else "Add records, or use finer or wider rasters"
        raise InputError(
            f"There are too few records ({records.summary()}). A model needs at least "
            f"{defaults.MIN_PRESENCES} in different cells. {remedy}."
        )


def draw_pseudo_absences(
    table: Table,
    stack: RasterStack,
    settings: BackgroundSettings,
    seed: int,
    species: str = "",
    one_per_cell: bool = True,
) -> tuple[Table, np.ndarray, Roles]:
    """Return the used records and their background, each point's row in `table` or -1, and the roles to store."""
    records, background = records_and_background(table, stack, settings, seed, species, one_per_cell)
    points = _with_coordinate_fields(_labelled_points(records, background), records)
    rows = np.append(records.used, np.full(len(background.x), background.source_rows))
    return points, rows, Roles(absence_type=background.absence_type)


def _labelled_points(records: Occurrences, background: Background) -> Table:
    """Return the used records, then the background, with the response as the only field."""
    used = records.used
    frame = pd.DataFrame({RESPONSE_FIELD: np.repeat([1, 0], [len(used), len(background.x)])})
    x, y = np.append(records.table.x[used], background.x), np.append(records.table.y[used], background.y)
    return Table(frame, x, y, records.table.crs)


def _with_coordinate_fields(points: Table, records: Occurrences) -> Table:
    """Add coordinate fields to the points if the records have them, so that a CSV export keeps every position."""
    table = records.used_points
    listed = Table.from_columns(table.frame, fields=table.fields)
    names = listed.fields.x, listed.fields.y
    if names[0] == names[1] or np.isclose([listed.x, listed.y], [table.x, table.y], rtol=1e-6, atol=1e-4).mean() < 0.5:
        return points
    return replace(points, frame=points.frame.assign(**dict(zip(names, (points.x, points.y)))))


def build_samples(records: Occurrences, background: Background, stack: RasterStack) -> tuple[Table, Samples]:
    """Return the table of the records and the background with their predictors, and its samples."""
    points = _labelled_points(records, background)
    values = pd.DataFrame(np.hstack([records.values[:, records.used], background.values]).T, columns=stack.names)
    table = replace(points, frame=points.frame.join(values))
    return table, read_samples(
        table, fields=stack.names, categorical=stack.categorical, absence_type=background.absence_type
    )


def sample_rasters(table: Table, stack: RasterStack) -> tuple[Table, Roles]:
    """Return the table's points with the predictors as their only fields, and the roles to store with them."""
    check_predictor_names(stack.names)
    note(f"{stack.describe()}.")
    table, values = sample_points(table, stack)
    gaps = np.isnan(values)
    if gaps.any():
        lacking = listing([f"{name} ({n:,})" for name, n in zip(stack.names, gaps.sum(axis=1)) if n], 8)
        warn(f"Values are missing at {count(int(gaps.any(axis=0).sum()), 'point')}, for {lacking}.")
    frame = pd.DataFrame(values.T, columns=stack.names)
    whole = [name for name in stack.categorical if (frame[name].dropna() % 1 == 0).all()]
    roles = Roles(tuple(stack.names), tuple(stack.categorical), transform=transform_source(stack.bands))
    return replace(table, frame=frame.astype(dict.fromkeys(whole, "Int64"))), roles


def fold_column(table: Table, response: str, settings: FoldSettings, seed: int) -> tuple[pd.DataFrame, Roles]:
    """Return new folds for the table's rows, and the roles that say how they were made."""
    earlier = find_name(FOLD_FIELD, table.frame.columns)
    table = replace(table, frame=table.frame.drop(columns=[earlier] if earlier else []))
    samples = assign_folds(read_samples(table, response, need_predictors=False), settings, seed)
    column = pd.Series(samples.fold, samples.source, "Int64").reindex(range(len(table)))
    return pd.DataFrame({FOLD_FIELD: column}), Roles(folds=samples.fold_method)
