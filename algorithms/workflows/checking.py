"""What the main job would make of its inputs, found without fitting a model."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .. import defaults
from ..background.points import BackgroundSettings, draw_background
from ..errors import InputError
from ..geodesy import could_be_degrees
from ..measures.correlation import cluster_predictors, correlations
from ..rasters.bands import describe_bands
from ..rasters.class_codes import FEW_CODES, looks_like_codes
from ..rasters.opening import open_bands
from ..rasters.sources import RasterSource
from ..rasters.stack import RasterStack
from ..records.fields import identify_fields, species_field_of
from ..records.locating import degrees
from ..records.occurrences import OFF_AREA, OFF_RASTERS, ON_NODATA, Occurrences, place_records
from ..records.roles import check_predictor_names
from ..records.species import choose_species, species_rows
from ..redaction import without_credentials
from ..runtime.monitor import checkpoint, current, monitored, note, quietly, stage, warn
from ..tables.table import Table
from ..text import count, listing, match_names
from .sampling import build_samples, require_enough_records, warn_of_gaps

_MAX_CORRELATED = 100
_MAX_PLOTTED = {"presences": 400, "background": 1200}
_MIN_MARGIN_DEGREES = 2.0


class Finding(NamedTuple):
    """One message about the inputs.

    `about` names the input, such as records, fields, species, predictors, categorical or background. `level` is note,
    warning or error.
    """

    about: str
    level: str
    message: str


@dataclass
class Check:
    """The findings about some inputs, and whether a run can start with them."""

    findings: list[Finding] = field(default_factory=list)
    ready: bool = False

    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self.findings, columns=Finding._fields)

    @contextmanager
    def about(self, subject: str) -> Iterator[None]:
        """Turn the warnings of the enclosed work, and the error that ends it, into findings."""

        def found(text: str) -> None:
            self.findings.append(Finding(subject, "warning", text))

        try:
            with monitored(replace(current(), warning=found, warnings=[])):
                yield
        except InputError as error:
            self.findings.append(Finding(subject, "error", str(error)))

    def conclude(self, complete: bool) -> None:
        """Log the findings. The inputs are ready if they are complete and none is an error."""
        self.ready = complete and all(finding.level != "error" for finding in self.findings)
        for finding in self.findings:
            (note if finding.level == "note" else warn)(finding.message)


@dataclass
class InputCheck(Check):
    """The findings and a description of the inputs, as plain data.

    `area` is west, south, east and north in degrees: the records, and room for background.
    """

    species: list[str] = field(default_factory=list)
    species_records: list[int] = field(default_factory=list)
    # The records' columns, and the one for each role that is settled.
    columns: list[str] = field(default_factory=list)
    fields: dict[str, str] = field(default_factory=dict)
    area: list[float] | None = None
    predictors: list[dict[str, Any]] = field(default_factory=list)
    correlation: dict[str, Any] | None = None


def check_inputs(
    read_records: Callable[[], Table] | None,
    sources: Sequence[RasterSource],
    read_background: Callable[[], BackgroundSettings] = BackgroundSettings,
    species: str = "",
    categorical: Sequence[str] = (),
    excluded: Sequence[str] = (),
    seed: int = 0,
) -> InputCheck:
    """Return what the main job would make of these inputs, and log it.

    Either input may be missing, and a fault in one does not hide those of the other.
    """
    if not read_records and not sources:
        raise InputError("There is nothing to check. Give records, rasters or both.")
    check, table, stack = InputCheck(), None, None
    if read_records:
        with stage(0, 0.2), check.about("records"):
            table = _check_table(check, read_records(), species)
    if sources:
        with stage(0.2, 0.3), check.about("predictors"):
            stack = _check_stack(check, sources, categorical, excluded)
    values = None
    if table is not None and stack is not None:
        with stage(0.3, 0.8):
            values = _check_together(check, table, stack, read_background, species, seed)
    elif table is not None:
        check.findings.append(Finding("records", "note", f"{count(len(table), 'record')}."))
    if stack is not None:
        with stage(0.8, 1), check.about("predictors"):
            _describe_values(check, stack, values or _lattice_values(stack), seed)
    check.conclude(values is not None)
    return check


def _check_table(check: InputCheck, table: Table, species: str) -> Table | None:
    """Return the records with their fields identified, or None if a finding prevents that."""
    check.columns = list(table.frame.columns)
    table.require_positions()
    check.area, check.fields = _area_around(table), _coordinate_fields(table)
    with check.about("fields"):
        column = check.fields["species"] = species_field_of(table, species)
        rows = species_rows(table.frame, column) if column else {}
        check.species, check.species_records = list(rows), list(map(len, rows.values()))
        table = identify_fields(table, species)
        check.fields["presence"] = table.fields.presence
    if table.presence is None:
        return None
    if len(check.species) > 1 and not species:
        message = f"The records are of {len(check.species):,} species: {listing(check.species, 4)}. Choose one."
        check.findings.append(Finding("species", "error", message))
        return None
    with check.about("species"):
        check.area = _area_around(table.take(np.flatnonzero(~choose_species(table, species)[1])))
        return table
    return None


def _coordinate_fields(table: Table) -> dict[str, str]:
    """Return the columns that place the records. Those of an imported layer count while they agree with its points."""
    fields = table.fields
    if not fields.x:
        with quietly(), suppress(InputError):
            listed = Table.from_columns(table.frame)
            fields = listed.fields if np.allclose([listed.x, listed.y], [table.x, table.y], equal_nan=True) else fields
    return {"x": fields.x, "y": fields.y}


def _area_around(table: Table) -> list[float] | None:
    """Return west, south, east and north of the records in degrees, with a margin."""
    lon, lat = degrees(table)
    known = could_be_degrees(lon, lat) & ((lon != 0) | (lat != 0))
    if not known.any():
        return None
    lon, lat = lon[known], lat[known]
    # East of 180° is the other way round the globe, which is shorter for records on both sides of the date line.
    lon = min(lon, lon % 360, key=lambda option: round(float(np.ptp(option)), 6))
    margin = max(np.ptp(lon) / 2, np.ptp(lat) / 2, _MIN_MARGIN_DEGREES)
    west, east = lon.min() - margin, lon.max() + margin
    west, east = (-180, 180) if east - west >= 360 else (west + 360, east + 360) if west < -180 else (west, east)
    return [float(edge) for edge in (west, max(lat.min() - margin, -90), east, min(lat.max() + margin, 90))]


def _check_stack(
    check: InputCheck, sources: Sequence[RasterSource], categorical: Sequence[str], excluded: Sequence[str]
) -> RasterStack:
    """Describe every band, and return the stack of those that are not excluded."""
    origins = {}
    for place, source in enumerate(sources):
        checkpoint()
        origins.update({(band.source, band.number): (place, band.name) for band in describe_bands(source)})
    own_names = [name.casefold() for _, name in origins.values()]
    # Several scenarios in one folder would give a long warning for every name.
    with quietly() if len(set(own_names)) < len(own_names) else nullcontext():
        bands = open_bands(sources)
    for band in bands:
        place, own_name = origins[band.source, band.number]
        path = without_credentials(band.source.path)
        where = {"source": place, "path": path, "band": band.number, "renamed": band.name != own_name}
        check.predictors.append({"name": band.name, **where, "legend": band.has_legend, "suspect": False})
    names = [band.name for band in bands]
    left_out = match_names(excluded, names, "predictor to leave out", "predictors")
    kept = [band for band in bands if band.name not in left_out]
    if not kept:
        raise InputError("Every predictor is left out. Use at least one.")
    tally = Counter(origins[band.source, band.number][1] for band in kept)
    if shared := [name for name, times in tally.items() if times > 1]:
        warn(
            f"Several files hold a predictor of the same name: {listing(shared, 4)}. "
            "If they are for different times or places, leave out all but one."
        )
    check_predictor_names([band.name for band in kept])
    classes = [band.name for band in bands if band.has_legend and not categorical]
    if list(categorical) != ["none"] or "none" in names:
        classes += match_names(categorical, names, "categorical name", "predictors")
    stack = RasterStack.on_common_grid(kept, classes)
    check.findings.append(Finding("predictors", "note", f"{stack.describe()}."))
    return stack


def _check_together(
    check: InputCheck,
    table: Table,
    stack: RasterStack,
    read_background: Callable[[], BackgroundSettings],
    species: str,
    seed: int,
) -> dict[str, np.ndarray] | None:
    """Return the predictors' values at the presences and the background, if a model can be fitted on them."""
    records = background = None
    with check.about("background"):
        settings = read_background()
        with stage(0, 0.4), check.about("records"):
            placed = place_records(table, stack, species, clean=settings.clean)
            require_enough_records(placed)
            records = placed
        if records is not None:
            with stage(0.4, 1):
                records, drawn = draw_background(records, stack, settings, seed)
            require_enough_records(records)
            with quietly():
                build_samples(records, drawn, stack)[1].require_enough()
            background = drawn
    if records is not None:
        _describe_records(check, records)
    if records is None or background is None:
        return None
    check.findings.append(Finding("background", "note", f"Presences are compared with {background.description}."))
    with stage(1, 1), check.about("predictors"):
        warn_of_gaps(stack, background.window)
    return {"presences": records.values[:, records.used], "background": background.values}


def _describe_records(check: InputCheck, records: Occurrences) -> None:
    lost = {OFF_RASTERS, ON_NODATA, OFF_AREA} & set(records.counts())
    check.findings.append(Finding("records", "warning" if lost else "note", f"{records.summary()}."))
    if len(records.used) < defaults.FEW_PRESENCES:
        message = (
            f"With only {count(len(records.used), 'usable record')}, the model will be rough. Add more if you can."
        )
        check.findings.append(Finding("records", "warning", message))


def _lattice_values(stack: RasterStack) -> dict[str, np.ndarray]:
    values = stack.values_at(*(part.astype(int) for part in stack.window.lattice(50)))
    return {"presences": values[:, :0], "background": values[:, ~np.isnan(values).any(axis=0)]}


def _describe_values(check: InputCheck, stack: RasterStack, values: dict[str, np.ndarray], seed: int) -> None:
    """Add the predictors that look like class codes, the correlations and some values to plot."""
    frame = pd.DataFrame(np.hstack(list(values.values())).T, columns=stack.names).drop(columns=stack.categorical)
    if len(frame) <= 2 * FEW_CODES:
        return
    suspects = [name for name in frame if frame[name].nunique() > 2 and looks_like_codes(frame[name].to_numpy())]
    for predictor in check.predictors:
        predictor["suspect"] = predictor["name"] in suspects
    if suspects:
        with check.about("categorical"):
            warn(
                f"Only a few whole values occur in {listing(suspects, 6)}. If they are class codes, such as land "
                "cover, mark the predictor as categorical."
            )
    matrix = correlations(frame.iloc[:, :_MAX_CORRELATED])
    if len(matrix) < 2:
        return
    names = cluster_predictors(matrix).order
    check.correlation = {
        "names": names,
        "r": matrix.loc[names, names].round(3).to_numpy().tolist(),
        "complete": frame.shape[1] <= _MAX_CORRELATED,
    }
    for kind, most in _MAX_PLOTTED.items():
        shown = np.random.default_rng(seed).permutation(values[kind].shape[1])[:most]
        check.correlation[kind] = [values[kind][stack.names.index(name), shown].tolist() for name in names]
