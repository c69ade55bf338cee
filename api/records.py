"""Reading and cleaning species records."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from ..algorithms import defaults
from ..algorithms.records.cleaning import CleaningRules
from ..algorithms.records.example import write_example
from ..algorithms.records.importing import import_occurrences
from ..algorithms.tables.table import Fields
from ..algorithms.workflows import cleaning
from .checks import PathLike, as_path, check_number, check_seed
from .frames import Points, as_crs, as_frame, as_table, existing_file, with_columns, with_index_of
from .rasters import Rasters, as_sources, stack_under
from .running import running


def read_records(
    path: PathLike,
    *,
    crs: str | int = "",
    x_field: str = "",
    y_field: str = "",
    presence_field: str = "",
    species_field: str = "",
) -> pd.DataFrame:
    """Read a file of species records, as “Import occurrences” does.

    Rows without usable coordinates are left out, and counted in a warning.

    Parameters
    ----------
    path : str or Path
        A text table, a workbook, a zip, a Darwin Core archive or a vector file. Exports of GBIF, iNaturalist and
        eBird need no settings.
    crs : str or int, optional
        The CRS of the coordinates, if they are not longitude and latitude.
    x_field, y_field, presence_field, species_field : str, optional
        The columns with these roles, where they are not found by themselves.

    Returns
    -------
    DataFrame
        A row for each record, with all the file's columns. The coordinates are numbers.

    Examples
    --------
    >>> len(api.read_records(records))
    400
    """
    fields = Fields(x_field, y_field, presence_field, species_field)
    with running():
        table = import_occurrences(existing_file(path, "records"), fields, as_crs(crs))
        return as_frame(replace(table, fields=Fields(x_field, y_field)))


def clean_records(
    records: Points,
    rasters: Rasters = None,
    *,
    max_uncertainty_km: float = 10,
    first_year: int | None = None,
    last_year: int | None = None,
    duplicates: bool = True,
    fossil_and_captive: bool = True,
    outlier_km: float = 1000,
    move_km: float | None = None,
    keep_rejected: bool = False,
    crs: str | int = "",
    presence_field: str = "",
    species_field: str = "",
    date_field: str = "",
) -> pd.DataFrame:
    """Leave out faulty records, as “Clean occurrences” does.

    Records without coordinates, with impossible ones, or at 0, 0 are always rejected.

    Parameters
    ----------
    records : points
        The records of one species or of several.
    rasters : rasters, optional
        If given, a record without their data is moved to the nearest cell that has data, or else rejected.
    max_uncertainty_km : float, default=10
        The largest coordinate uncertainty. 0 allows any, and records that state none pass.
    first_year, last_year : int, optional
        The years to keep. Records without a date pass.
    duplicates : bool, default=True
        Whether to reject a record at the same coordinates as another of its species.
    fossil_and_captive : bool, default=True
        Whether to reject fossils and captive records, as GBIF and iNaturalist mark them.
    outlier_km : float, default=1000
        A record this far from the others of its species is rejected. 0 keeps it.
    move_km : float, optional
        The longest move. By default, it is one and a half cells.
    keep_rejected : bool, default=False
        Whether to return every record, with a column "reason" that is empty for those that pass.
    crs, presence_field, species_field : optional
        As in `read_records`.
    date_field : str, optional
        The column with the dates, if it is not found by itself.

    Returns
    -------
    DataFrame
        The records that pass. With rasters, "moved_km" says how far each was moved.

    Examples
    --------
    >>> points = [[-5.1, 40.2], [-5.1, 40.2], [0, 0], [-4.8, 41.0]]
    >>> api.clean_records(points, keep_rejected=True)["reason"].tolist()
    ['', 'at the same coordinates as another record', 'at 0, 0', '']
    """
    years = {"first_year": first_year, "last_year": last_year}
    first, last = (check_number(name, year or 0, 0, 9999, whole=True) for name, year in years.items())
    uncertainty = check_number("max_uncertainty_km", max_uncertainty_km)
    rules = CleaningRules(uncertainty, first, last, fossil_and_captive, date_field)
    outlier_km, move_km = check_number("outlier_km", outlier_km), check_number("move_km", move_km or 0)
    with running():
        table = as_table(records, crs, Fields(presence=presence_field, species=species_field))
        stack = None if rasters is None else stack_under(table, as_sources(rasters))
        table, reason, moves = cleaning.clean_records(table, rules, duplicates, outlier_km, stack, move_km or 0)
        added = {**({"moved_km": moves} if stack else {}), **({"reason": reason} if keep_rejected else {})}
        frame = with_index_of(records, as_frame(with_columns(table, pd.DataFrame(added))))
    return frame if keep_rejected else frame.take(np.flatnonzero(reason == "")).copy()


def example_data(folder: PathLike, seed: int = defaults.SEED) -> tuple[Path, list[Path]]:
    """Write the records and the 20 predictors of a virtual species.

    The species depends on summer_temperature, annual_rain and landcover alone.

    Parameters
    ----------
    folder : str or Path
        Where to write the files. It is made if it does not exist.
    seed : int, default=0
        Another seed gives another landscape.

    Returns
    -------
    records : Path
        A CSV file.
    rasters : list of Path
        A GeoTIFF for each predictor.

    Examples
    --------
    >>> table, layers = api.example_data(folder / "another", seed=1)
    >>> table.name, len(layers)
    ('records.csv', 20)
    """
    folder = Path(as_path(folder, "folder"))
    with running() as run:
        example = write_example(lambda name: run.outputs.stage(folder / f"{name}.tif"), check_seed(seed))
        example.records.frame.to_csv(run.outputs.stage(folder / "records.csv"), index=False)
    return folder / "records.csv", [folder / f"{name}.tif" for name in example.layers]
