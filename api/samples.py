"""From records to a samples table: background, the predictors' values, and folds."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import pandas as pd

from ..algorithms import defaults
from ..algorithms.background.points import BackgroundSettings
from ..algorithms.records.roles import RESPONSE_FIELD
from ..algorithms.tables.table import Fields
from ..algorithms.workflows import sampling
from .checks import Names, check_seed
from .frames import Points, as_categories, as_frame, as_table, is_array, with_columns, with_index_of
from .rasters import Rasters, as_sources, stack_under
from .running import running
from .settings import as_background, as_folds


def draw_background(
    records: Points,
    rasters: Rasters,
    *,
    points: int = defaults.BACKGROUND_POINTS,
    method: str = "auto",
    km: float = 0,
    inner_km: float = 0,
    polygons: Any = None,
    target_group: Points = None,
    bias: Rasters = None,
    absences: Points = None,
    thinning_km: float = 0,
    one_per_cell: bool = True,
    clean: bool = True,
    species: str = "",
    categorical: Names = (),
    crs: str | int = "",
    presence_field: str = "",
    species_field: str = "",
    seed: int = defaults.SEED,
) -> pd.DataFrame:
    """Add background points to species records, as “Draw pseudo-absences” does.

    Distances and areas are true ones in any CRS, and no point falls on nodata.

    Parameters
    ----------
    records : points
        The species' records. Those without predictor values are left out.
    rasters : rasters
        The predictors.
    points : int, default=10000
        The number of background points. At most one falls in a cell.
    method : str, default="auto"
        "buffer" draws around the records, "polygon" in the `polygons`, "extent" wherever the rasters have data,
        "nearby" one point close to each record, "ring" not too near any, and "dissimilar" in environments unlike
        theirs. "absences" draws none. "auto" is real absences if there are any, else the polygons, else a buffer.
    km : float, optional
        The width of the buffer. By default, it is the records' median distance from their centre.
    inner_km : float, optional
        The inner distance of the ring.
    polygons : str, Path, layer or GeoDataFrame, optional
        The study area. Records outside it are left out.
    target_group : points, optional
        Records of species that are sought in the same way. Their sites become the background.
    bias : raster, optional
        Sampling effort. Background is drawn in proportion to it.
    absences : points, optional
        Real absences, which replace the background.
    thinning_km : float, optional
        The least distance between records.
    one_per_cell : bool, default=True
        Whether to keep only one record in each cell.
    clean : bool, default=True
        Whether to apply the safe rules of `clean_records` first.
    species : str, optional
        The species to use, if the records are of several.
    categorical : list of str, optional
        As in `sample_rasters`.
    crs, presence_field, species_field : optional
        As in `read_records`.
    seed : int, default=0
        The same inputs and seed give the same points.

    Returns
    -------
    DataFrame
        The records that are used, with their columns, and then the new points. "presence" is 1 for a record and
        0 for a new point.

    Examples
    --------
    >>> points = api.draw_background(records, rasters, points=500, km=100)
    >>> int((points["presence"] == 0).sum())
    500
    """
    given = BackgroundSettings(method, points, km, polygons, target_group, bias, absences, thinning_km, inner_km, clean)
    with running():
        settings = as_background(given)
        table = as_table(records, crs, Fields(presence=presence_field, species=species_field))
        stack = stack_under(table, as_sources(rasters), categorical)
        drawn, rows, roles = sampling.draw_pseudo_absences(
            table, stack, settings, check_seed(seed), species, one_per_cell
        )
        earlier = [name for name in table.frame if name.casefold() == RESPONSE_FIELD]
        frame = table.frame.drop(columns=earlier).reindex(rows).reset_index(drop=True)
        frame[RESPONSE_FIELD] = drawn.frame[RESPONSE_FIELD]
        return as_frame(replace(drawn, frame=frame, fields=table.fields), roles)


def sample_rasters(points: Points, rasters: Rasters, *, categorical: Names = (), crs: str | int = "") -> pd.DataFrame:
    """Read the rasters' values at points, as “Sample rasters” does.

    The points and the rasters may each have their own CRS, and the rasters their own grids.

    Parameters
    ----------
    points : points
        Usually the result of `draw_background`.
    rasters : rasters
        The predictors.
    categorical : list of str, optional
        The predictors that hold class codes. By default, those with a colour table or class names.
    crs : str or int, optional
        The CRS of the points, if they are not longitude and latitude and do not say so themselves.

    Returns
    -------
    DataFrame
        A row for each point, in the same order: the points' own columns, if they came as a table, and then a column
        for each predictor. Nodata gives NaN, and a categorical predictor has the category dtype.

    Examples
    --------
    >>> api.sample_rasters(samples[["longitude", "latitude"]].to_numpy(), rasters).columns.tolist()
    ['annual_rain', 'landcover', 'soil_ph', 'summer_temperature']
    """
    with running():
        table = as_table(points, crs)
        sampled, roles = sampling.sample_rasters(table, stack_under(table, as_sources(rasters), categorical))
        values = as_categories(sampled.frame, roles.categorical)
        if is_array(points):
            return values
        return with_index_of(points, as_frame(with_columns(replace(table, crs=sampled.crs), values), roles))


def assign_folds(
    samples: Points,
    folds: int = defaults.FOLDS,
    *,
    method: str = "blocks",
    block_km: float = 0,
    response: str = RESPONSE_FIELD,
    crs: str | int = "",
    seed: int = defaults.SEED,
) -> pd.DataFrame:
    """Add the column "fold" to samples, as “Assign folds” does.

    The other functions use this column, and make their own folds when it is absent.

    Parameters
    ----------
    samples : points
        A samples table.
    folds : int, default=5
        The number of folds. It drops, with a warning, if a fold would lack a class.
    method : {"blocks", "random"}, default="blocks"
        Spatial blocks test a model on places that it has not seen. Random folds give higher, less honest scores.
    block_km : float, optional
        The size of a block. By default, it follows from the predictors' autocorrelation and the study area.
    response, crs : optional
        As in `train_model`.
    seed : int, default=0
        The seed of random folds.

    Returns
    -------
    DataFrame
        The samples, with folds that count from 1. An incomplete row has none.

    Examples
    --------
    >>> int(api.assign_folds(samples, 4)["fold"].nunique())
    4
    """
    settings = as_folds(folds, method, block_km, "method")
    with running():
        table = as_table(samples, crs, need_positions=False)
        column, roles = sampling.fold_column(table, response, settings, check_seed(seed))
        return with_index_of(samples, as_frame(with_columns(table, column), roles))
