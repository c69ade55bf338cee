"""Records are reprojected once, when they meet the rasters."""

from dataclasses import replace

import numpy as np
import pytest
from support import crs

from redstart.algorithms import geodesy
from redstart.algorithms.background.points import BackgroundSettings
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.records.example import make_example, write_layer
from redstart.algorithms.records.locating import locate
from redstart.algorithms.records.occurrences import place_records
from redstart.algorithms.workflows.sampling import records_and_background

UTM = crs(32623)


def in_utm(table):
    x, y = geodesy.transform(table.x, table.y, table.crs, UTM)
    return replace(table, x=x, y=y, crs=UTM)


@pytest.fixture(scope="module")
def island(tmp_path_factory):
    example, path = make_example(records=60), tmp_path_factory.mktemp("island") / "elevation.tif"
    write_layer(path, example.grid, example.layers["elevation"])
    return example, RasterStack.open([str(path)])


@pytest.mark.parametrize("settings", [{"thinning_km": 3}, {"method": "nearby"}, {"inner_km": 5}])
def test_records_are_reprojected_once_on_the_way_to_their_background(island, monkeypatch, settings):
    example, stack = island
    table, apply, seen = in_utm(example.records), geodesy._apply, []
    monkeypatch.setattr(geodesy, "_apply", lambda op, points: seen.extend(points[:, 0]) or apply(op, points))
    records_and_background(table, stack, BackgroundSettings(points=100, **settings), 0)
    assert np.isin(seen, table.x).sum() == len(table)


def test_a_record_moved_ashore_carries_its_new_cell(island):
    example, stack = island
    coast = np.flatnonzero(np.isfinite(example.layers["elevation"][120]))[0]
    x, y = example.records.x.copy(), example.records.y.copy()
    x[0], y[0] = example.grid.centres(120, coast - 1)
    table = place_records(in_utm(replace(example.records, x=x, y=y)), stack).table
    assert table.cells[:, 0].tolist() == [120, coast]
    anew = locate(table.plain(), stack.grid)
    np.testing.assert_array_equal(table.cells, anew.cells)
    np.testing.assert_allclose(table.lonlat, anew.lonlat)
