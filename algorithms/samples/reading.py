"""Samples read from any table of a response and predictors."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .. import defaults
from ..errors import InputError
from ..geodesy import WGS84, equal_area_xy_km, transform
from ..rasters.class_codes import FEW_CODES, looks_like_codes
from ..rasters.fill_values import without_fill_values
from ..records.presence import as_presence
from ..records.roles import FOLD_FIELD, RESPONSE_FIELD, ROLES_FIELD, WEIGHT_FIELD, Roles
from ..records.species import species_column, species_rows
from ..runtime.monitor import note, warn
from ..tables.columns import as_numbers, as_text, is_bookkeeping
from ..tables.table import Table
from ..text import count, find_name, listing, match_names, natural_key
from .samples import Samples


def read_samples(
    table: Table,
    response: str = RESPONSE_FIELD,
    fields: Sequence[str] = (),
    categorical: Sequence[str] = (),
    absence_type: str = "",
    need_predictors: bool = True,
    labelled: bool = True,
) -> Samples:
    """Return the samples of any table. Unless `labelled`, it needs no response, and every row is background."""
    frame = table.frame
    if len(frame) == 0:
        raise InputError("The samples table has no rows. Check its filter or selection.")
    roles, headers = Roles.of(frame), list(frame.columns)
    y = _response(frame, response) if labelled else np.zeros(len(frame))
    candidates = [name for name in headers if name not in (find_name(response, headers), ROLES_FIELD)]
    if any(find_name(name, [response]) for name in fields):
        raise InputError(f"The response “{response}” cannot also be a predictor. Remove it from the fields.")
    classes = {*roles.categorical, *match_names(categorical, candidates, "categorical name", "fields")}
    names = match_names(fields, candidates, "predictor", "fields")
    candidates = [name for name in candidates if name not in (table.fields.x, table.fields.y)]
    names = names or default_predictors(frame[candidates], y, roles, classes)
    if need_predictors and not names:
        raise InputError(
            f"The table has no predictor field; it has {listing(headers, quote=True)}. "
            "Add predictors with “Sample rasters”, or name the fields to use."
        )
    columns = {n: predictor_column(frame[n], n in classes) for n in sorted(names, key=natural_key)}
    X = pd.DataFrame(columns, index=range(len(frame)))
    weight, fold = _weights(frame, y), _folds(frame)

    gaps = X.isna()
    usable = np.ones(len(frame), bool)
    for reason, applies in {
        f"no value in “{response}”": np.isnan(y),
        f"no value for {listing(X.columns[gaps.any()], 5)}": gaps.any(axis=1).to_numpy(),
        "no weight above 0": ~usable if weight is None else ~(weight > 0),
        "no fold": ~usable if fold is None else np.isnan(fold),
        "no position": ~table.placed & table.placed.any(),
    }.items():
        if (lost := usable & applies).any():
            presences = count(int((y[lost] == 1).sum()), "presence")
            warn(f"Left out {count(int(lost.sum()), 'row')} ({presences}) with {reason}.")
            usable &= ~applies
    if not usable.any():
        raise InputError(f"No row is complete. Leave out the empty fields: {listing(X.columns[gaps.any()])}.")

    rows = np.flatnonzero(usable)
    values = [X[name].cat.codes if name in classes else X[name] for name in X.columns]
    keys = [-y, table.x, table.y, *values, *(extra for extra in (weight, fold) if extra is not None)]
    rows = rows[np.lexsort([np.asarray(key)[rows] for key in reversed(keys)])]
    xy_km, degrees = _positions(table.take(rows)) if table.placed.any() else (None, None)
    samples = Samples(
        X=X.iloc[rows].reset_index(drop=True),
        y=y[rows].astype(int),
        weight=None if weight is None else weight[rows],
        xy_km=xy_km,
        fold=None if fold is None else fold[rows].astype(np.int64),
        source=rows,
        absence_type=absence_type or roles.absence_type or "background",
        fold_method=roles.folds,
        lonlat=degrees,
    )
    _check_types(samples)
    if (column := species_column(frame.drop(columns=names))) and len(pooled := species_rows(frame[y == 1], column)) > 1:
        warn(f"The presences of several species are pooled: {listing(pooled, 5)}. Filter the table to model one.")
    return samples


def default_predictors(frame: pd.DataFrame, y: np.ndarray, roles: Roles, categorical: set[str]) -> list[str]:
    """Return the recorded predictors, or else every numeric field that is not an id, a coordinate or a date."""
    if roles.predictors:
        gone = [name for name in roles.predictors if name not in frame]
        if gone:
            warn(f"The table no longer has these predictors, so they are not used: {listing(gone)}.")
        return [name for name in frame.columns if name in roles.predictors or name in categorical]
    names = [name for name in frame.columns if name in categorical or _could_predict(frame[name], y)]
    others = [name for name in frame.columns if name not in names]
    note(f"Predictors: {listing(names, 60)}." + (f" Not used: {listing(others)}." if others else ""))
    return names


def _could_predict(column: pd.Series, y: np.ndarray) -> bool:
    if is_bookkeeping(column.name):
        return False
    values, unreadable = as_numbers(column)
    known = np.isfinite(values)
    if unreadable.sum() >= known.sum():
        return False
    row_numbers = len(values) > 20 and bool((np.diff(np.sort(values)) == 1).all())
    # A copy of the response, or a count of individuals, would predict perfectly.
    ones, zeros = values[known & (y == 1)], values[known & (y == 0)]
    if (y == 1).any() and (y == 0).any() and (len(ones) == 0 or len(zeros) == 0):
        return False
    gives_it_away = len(ones) > 0 and len(zeros) >= 5 and np.ptp(zeros) == 0 and zeros[0] not in ones
    return not (row_numbers or gives_it_away)


def predictor_column(column: pd.Series, categorical: bool) -> pd.Series:
    """Return floats, or categories whose levels are numbers if they all can be and otherwise text."""
    values, unreadable = as_numbers(column)
    # Samples taken with other tools keep the rasters' nodata marks.
    values = without_fill_values(values, categorical)
    if categorical:
        text = as_text(column) if unreadable.any() else None
        return pd.Series(pd.Categorical(values if text is None else text.mask(text == "").to_numpy()))
    if unreadable.any():
        row = int(np.argmax(unreadable))
        raise InputError(
            f"The predictor “{column.name}” is not a number in row {row + 1} (“{column.iloc[row]}”). "
            "Correct the value, or list the field as categorical."
        )
    return pd.Series(values)


def _response(frame: pd.DataFrame, response: str) -> np.ndarray:
    name = find_name(response, frame.columns)
    if name is None:
        raise InputError(
            f"The table has no field “{response}”; it has {listing(frame.columns, quote=True)}. "
            "Set RESPONSE to the 0/1 field, or make one with “Draw pseudo-absences”."
        )
    y = as_presence(frame[name])
    if (y < 0).any():
        row = int(np.argmax(y < 0))
        raise InputError(
            f"The response “{name}” is “{frame[name].iloc[row]}” in row {row + 1}. "
            "It must be 1 for a presence and 0 for an absence or background point."
        )
    return y


def _weights(frame: pd.DataFrame, y: np.ndarray) -> np.ndarray | None:
    name = find_name(WEIGHT_FIELD, frame.columns)
    if name is None:
        return None
    if (y == 0).any() and (as_text(frame[name][y == 0]) == "").all():
        note(f"The field “{name}” is empty for all the zeros, so it is taken for a measurement and not used.")
        return None
    note(f"Rows are weighted by the field “{name}”.")
    return predictor_column(frame[name], categorical=False).to_numpy()


def _folds(frame: pd.DataFrame) -> np.ndarray | None:
    """Return the table's own folds, if any. Whole numbers are kept, and other labels are numbered from 1."""
    name = find_name(FOLD_FIELD, frame.columns)
    if name is None:
        return None
    labels = predictor_column(frame[name], categorical=True)
    levels = labels.cat.categories
    if levels.dtype.kind == "f" and (levels == np.round(levels)).all():
        return labels.to_numpy(float)
    return np.where(labels.isna(), np.nan, labels.cat.codes + 1)


def _positions(table: Table) -> tuple[np.ndarray, np.ndarray | None]:
    """Return the positions in km on an equal-area plane, and in degrees if those are known."""
    if table.crs or table.looks_like_degrees():
        lon, lat = transform(table.x, table.y, table.crs or WGS84, WGS84)
        xy_km = equal_area_xy_km(lon, lat, WGS84)
        if np.isnan(xy_km).any():
            raise InputError("Some coordinates are impossible in the layer's CRS. Set its true CRS.")
        return xy_km, np.column_stack([lon, lat])
    note("The coordinates have no CRS and are not degrees, so they are taken as metres.")
    return np.column_stack([table.x, table.y]) / 1000, None


def _check_types(samples: Samples) -> None:
    """Refuse a categorical predictor of too many classes, and warn of numbers that look like class codes."""
    for name in samples.categorical:
        if (levels := samples.X[name].nunique()) > defaults.MAX_LEVELS:
            raise InputError(
                f"The categorical predictor “{name}” has {levels:,} classes; the limit is "
                f"{defaults.MAX_LEVELS}. If it is a measurement, do not list it as categorical. Else merge classes."
            )
    numeric = samples.X.drop(columns=samples.categorical)
    suspects = [
        name for name, column in numeric.items() if looks_like_codes(column.to_numpy()) and column.nunique() > 2
    ]
    if suspects and len(samples) > 2 * FEW_CODES:
        warn(
            f"Used as numbers, though they hold only a few whole values: {listing(suspects)}. "
            "If any holds class codes, such as land cover, list it as categorical."
        )
