from functools import cache

import numpy as np
import pytest
from osgeo import ogr, osr
from support import crs, points, raster

from redstart.algorithms.background.areas import Polygons
from redstart.algorithms.background.points import BackgroundSettings
from redstart.algorithms.errors import InputError
from redstart.algorithms.geodesy import transform
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.records import occurrences
from redstart.algorithms.runtime.tasks import workers
from redstart.algorithms.workflows.sampling import records_and_background


def km(x, y, to_x, to_y):
    """Geodesic distances from PROJ's equidistant projection, which shares no code with ours."""

    def system(text):
        made = osr.SpatialReference()
        made.ImportFromProj4(f"{text} +datum=WGS84")
        return made

    @cache
    def around(lon, lat):
        return osr.CoordinateTransformation(system("+proj=longlat"), system(f"+proj=aeqd +lon_0={lon} +lat_0={lat}"))

    ends = np.column_stack(np.broadcast_arrays(x, y, to_x, to_y)).tolist()
    return np.linalg.norm([around(c, d).TransformPoint(a, b) for a, b, c, d in ends], axis=1) / 1000


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    values = np.ones((720, 1440), np.int16)
    values[:, 720:724] = -1
    return RasterStack.open([raster(tmp_path_factory.mktemp("world") / "w.tif", values, (-180, 90), 0.25, nodata=-1)])


def draw(stack, table, seed=0, **settings):
    return records_and_background(table, stack, BackgroundSettings(**settings), seed)


@pytest.mark.parametrize(("x", "y"), [(1.6, 65), (179.9, -20), (30, 89)])
def test_a_buffer_is_a_true_circle_off_nodata(world, x, y):
    _, background = draw(world, points([x], [y]), km=400)
    assert 385 < km(background.x, background.y, x, y).max() <= 400.2
    assert not ((background.x > 0) & (background.x < 1)).any()
    assert len(set(zip(background.x, background.y))) == len(background.x)
    offsets = (background.x - x + 180) % 360 - 180
    assert offsets.min() < -3 and offsets.max() > 3


def test_chance_follows_area_on_a_geographic_grid(world):
    _, background = draw(world, points([5], [5]), method="extent", points=20_000)
    assert len(background.x) == 20_000
    assert np.mean(np.abs(background.y) < 30) == pytest.approx(0.5, abs=0.012)
    assert np.mean(np.abs(background.y) > 60) == pytest.approx(1 - np.sin(np.pi / 3), abs=0.01)


def test_chance_follows_area_when_cells_run_out(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", np.ones((60, 120)), (-180, 90), 3)])
    _, background = draw(stack, points([5], [5]), method="extent")
    assert np.mean(np.abs(background.y) < 30) == pytest.approx(0.5, abs=0.015)


def test_distances_are_true_in_web_mercator(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", np.ones((200, 200)), (0, 9e6), 5000, 3857)])
    _, background = draw(stack, points([4.5], [60.5]), km=100)
    assert 97 < km(background.x, background.y, 4.5, 60.5).max() <= 100.1


def test_a_polygon_with_a_hole_in_another_crs(world):
    shape = ogr.CreateGeometryFromWkt(
        "POLYGON((1e6 0,2e6 0,2e6 1e6,1e6 1e6,1e6 0),(12e5 2e5,18e5 2e5,18e5 8e5,12e5 8e5,12e5 2e5))"
    )
    records, background = draw(world, points([9.5, 13], [1, 4]), polygons=Polygons((shape.ExportToWkb(),), crs(3857)))
    x, y = transform(background.x, background.y, crs(4326), crs(3857))
    from_centre = np.maximum(np.abs(x - 15e5), np.abs(y - 5e5))
    assert 3e5 < from_centre.min() < 3.3e5 and 4.7e5 < from_centre.max() < 5e5
    assert list(records.fate) == [occurrences.USED, occurrences.OFF_AREA]


def test_one_point_near_each_presence(world):
    x, y = np.full(400, 1.1), np.linspace(-70, 70, 400)
    _, background = draw(world, points(x, y), method="nearby")
    distances = km(background.x, background.y, x, y)
    assert distances.max() <= 50.001 and not ((background.x > 0) & (background.x < 1)).any()
    _, inland = draw(world, points(x + 20, y), method="nearby")
    assert np.mean(km(inland.x, inland.y, x + 20, y) < 25) == pytest.approx(0.25, abs=0.06)


def test_only_the_seed_changes_the_draw(world):
    x, y = np.random.default_rng(0).uniform(10, 60, (2, 30))
    _, first = draw(world, points(x, y), points=500)
    with workers(1):
        _, again = draw(world, points(x[::-1], y[::-1]), points=500)
    np.testing.assert_array_equal(first.x, again.x)
    assert not np.array_equal(first.x, draw(world, points(x, y), 1, points=500)[1].x)


def test_every_record_gets_a_fate(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", [[1.0, 2, np.nan]])])
    table = points(
        [0.6, 0.5, 1.5, 2.5, 30, np.nan, 1.5, 1.5],
        [9.5] * 8,
        species=["A b", "a_b", "A b", "A b", "A b", "A b", "C d", "A b"],
        presence=[1, 1, 1, 1, 1, 1, 1, 0],
    )
    o = occurrences
    expected = [o.SAME_CELL, o.USED, o.USED, o.ON_NODATA, o.OFF_RASTERS, o.NO_POSITION, o.OTHER_SPECIES, o.ABSENT]
    assert list(o.place_records(table, stack, "a B", clean=False).fate) == expected
    with pytest.raises(InputError, match="more than one species.*“A b” and “C d”"):
        o.place_records(table, stack)
    assert o.OTHER_SPECIES not in o.place_records(table, stack, "*").fate


def test_points_without_a_crs(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", np.ones((9, 9)), (499_000, 1000), 1000, 32631)])
    for x, y in ((3.01, -0.01), (501_000, -2000)):
        assert len(occurrences.place_records(points([x], [y], None), stack).used) == 1
    with pytest.raises(InputError, match="no CRS.*neither degrees nor on the rasters"):
        occurrences.place_records(points([7e6], [7e6], None), stack)
