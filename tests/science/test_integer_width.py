"""numpy's default integer has 32 bits on Windows before numpy 2. These tests pass such integers on any platform."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from osgeo import ogr
from support import crs, raster, virtual_table

from redstart.algorithms.background.areas import Polygon, Polygons
from redstart.algorithms.rasters.grid import Grid, Window, cell_keys
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.reading import read_samples

GLOBE = Grid(crs(4326), -180, 90, 1 / 120, 1 / 120, 21_600, 43_200)
index = st.integers(-(2**30), 2**30)


@given(st.lists(st.tuples(index, index), min_size=1, unique=True))
def test_cell_keys_are_distinct_and_in_order(cells):
    keys = cell_keys(*np.array(sorted(cells), np.int32).T)
    assert (np.diff(keys) > 0).all()


def test_a_cell_number_of_a_large_window_does_not_overflow():
    rows, columns = Window(60_000, 0, 60_001, 60_000).cells(np.array([7], np.int32))
    assert (rows * 60_000 + columns).tolist() == [3_600_000_007]


def test_cells_far_apart_are_read_apart(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "tall.tif", np.zeros((5000, 300), np.uint8), cell=0.001)])

    def height_read(rows, columns):
        return np.full((1, len(rows)), Window.around(rows, columns).shape[0])

    assert stack.by_tile(np.array([0, 4999], np.int32), np.array([5, 5], np.int32), height_read).tolist() == [[1, 1]]


def test_cells_far_apart_are_tested_against_a_polygon_apart(monkeypatch):
    shape = ogr.CreateGeometryFromWkt("POLYGON ((-179 89, -170 89, -170 -89, -179 89))")
    area, sizes = Polygon(GLOBE, Polygons([bytes(shape.ExportToWkb())], GLOBE.crs)), []
    mask = area.mask
    monkeypatch.setattr(area, "mask", lambda window: sizes.append(window.size) or mask(window))
    assert area.contains(np.array([200, 21_000], np.int32), np.array([600, 600], np.int32)).tolist() == [True, False]
    assert sizes == [1, 1]


def test_long_fold_numbers_stay_apart():
    table = virtual_table()
    table.frame["fold"] = np.resize([202_401_011_200.0, 202_501_011_200.0], len(table))
    assert set(read_samples(table, categorical=["kind"]).fold.tolist()) == {202_401_011_200, 202_501_011_200}
