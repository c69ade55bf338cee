import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from support import crs, needs_driver, raster

from redstart.algorithms.errors import InputError
from redstart.algorithms.geodesy import transform
from redstart.algorithms.rasters.bands import Band
from redstart.algorithms.rasters.grid import Window
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack

COUNTING = np.arange(100.0).reshape(10, 10)


def at(stack, x, y):
    return stack.values_at(*stack.grid.cells(np.array(x, float), np.array(y, float), crs(4326)))


def test_nodata_nan_scale_and_offset(tmp_path):
    floats = COUNTING.astype(np.float32)
    floats[0, :3] = np.nan, np.finfo(np.float32).min, np.inf
    stack = RasterStack.open(
        [
            raster(tmp_path / "a.tif", COUNTING.astype(np.int16), nodata=3, scale=(0.1, -5)),
            raster(tmp_path / "b.tif", floats, nodata=-3.4e38),
            RasterSource(raster(tmp_path / "c.tif", COUNTING), nodata_ranges=((1, 1, 2),)),
        ]
    )
    nan = np.nan
    expected = [[-5, -4.9, -4.8, nan, nan], [nan, nan, nan, 3, nan], [0, nan, nan, 3, nan]]
    np.testing.assert_allclose(at(stack, [0.5, 1.5, 2.5, 3.5, 11], [9.5] * 5), expected)
    assert list(stack.read_tile(Window(0, 0, 1, 6))[0]) == [4, 5]


def test_a_mask_band_is_nodata(tmp_path):
    path = raster(tmp_path / "a.tif", COUNTING)
    file = gdal.Open(path, gdal.GA_Update)
    file.CreateMaskBand(gdal.GMF_PER_DATASET)
    file.GetRasterBand(1).GetMaskBand().WriteArray(255 * (COUNTING > 0))
    del file
    np.testing.assert_array_equal(at(RasterStack.open([path]), [0.5, 1.5], [9.5, 9.5]), [[np.nan, 1]])


def test_bands_are_named_by_description_or_number(tmp_path):
    named = raster(tmp_path / "named.tif", [COUNTING, COUNTING + 1], names=["bio10", "bio2"])
    plain = raster(tmp_path / "plain.tif", [COUNTING, COUNTING])
    stack = RasterStack.open([plain, named, raster(tmp_path / "one.tif", COUNTING, names=["other"]), named])
    assert stack.names == ["bio2", "bio10", "one", "plain_1", "plain_2"]
    assert list(at(stack, [0.5], [9.5])[:2, 0]) == [1, 0]


def test_grids_that_differ_by_rounding_are_not_resampled(tmp_path, log):
    first = raster(tmp_path / "a.tif", COUNTING, cell=1 / 6)
    second = raster(tmp_path / "b.tif", COUNTING, origin=(-1e-6, 10.000001), cell=0.166667)
    stack = RasterStack.open([first, second])
    assert stack.window == Window(0, 0, 10, 10)
    np.testing.assert_array_equal(*stack.read_tile(stack.window)[1])
    assert log == []


def test_each_layer_answers_within_its_own_extent(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", COUNTING), raster(tmp_path / "b.tif", COUNTING, (5, 8))])
    assert stack.window == Window(2, 5, 10, 10)
    np.testing.assert_array_equal(at(stack, [0.5, 5.5, 14.5], [7.5] * 3), [[20, 25, np.nan], [np.nan, 0, 9]])


def test_a_layer_in_another_crs_gives_the_value_at_the_same_place(tmp_path):
    eastings = np.tile(400_500 + 1000 * np.arange(200.0), (200, 1))
    utm = raster(tmp_path / "utm.tif", [eastings, -eastings], (400_000, 5_000_000), 1000, 32631, names=["e", "w"])
    own = raster(tmp_path / "a.tif", np.zeros((3, 50, 50)), (2.5, 45), 0.02)
    stack = RasterStack.open([utm, own])
    picks, values = stack.read_tile(stack.window)
    east, _ = transform(*stack.grid.centres(*np.divmod(picks, 50)), crs(4326), crs(32631))
    assert len(picks) == 2500
    np.testing.assert_allclose(values[3:], [east, -east], atol=500)


def test_a_world_layer_covers_a_local_grid(tmp_path):
    world = raster(tmp_path / "world.tif", np.tile(np.arange(360.0), (180, 1)), (-180, 90))
    stack = RasterStack.open([world, raster(tmp_path / "local.tif", COUNTING, (510_000, 5_000_000), 100, 32631)])
    assert stack.window == Window(0, 0, 10, 10)
    assert set(stack.read_tile(stack.window)[1][1]) == {183}


@pytest.mark.parametrize("declared", [["classes"], []])
@pytest.mark.parametrize("cell", [0.13, 0.9, 2.7])
def test_categories_are_never_interpolated(tmp_path, cell, declared):
    codes = np.random.default_rng(0).choice([10, 40, 90], (int(12 / cell) + 1,) * 2)
    classes = raster(tmp_path / "classes.tif", codes, (-0.31, 10.4), cell)
    gdal.Open(classes, gdal.GA_Update).BuildOverviews("AVERAGE", [2, 4])
    stack = RasterStack.open([raster(tmp_path / "base.tif", [COUNTING, COUNTING]), classes], declared)
    assert set(stack.read_tile(stack.window)[1][2]) == {10, 40, 90}


def test_a_finer_measurement_is_averaged(tmp_path):
    fine = np.random.default_rng(0).normal(size=(40, 40))
    stack = RasterStack.open([raster(tmp_path / "a.tif", [COUNTING] * 2), raster(tmp_path / "z.tif", fine, cell=0.25)])
    np.testing.assert_allclose(stack.read_tile(stack.window)[1][2], fine.reshape(10, 4, 10, 4).mean((1, 3)).ravel())


def test_south_up_rasters(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", COUNTING[::-1], (0, 0), (1, -1))])
    assert at(stack, [2.5], [8.5])[0, 0] == 12


def test_longitudes_from_0_to_360(tmp_path):
    stack = RasterStack.open([raster(tmp_path / "a.tif", np.arange(360.0)[None], (0, 1))])
    assert list(at(stack, [-0.5, 0, 180, -179.5], [0.5] * 4)[0]) == [359, 0, 180, 180]


def test_only_the_needed_windows_are_read(tmp_path, monkeypatch):
    path = raster(tmp_path / "a.tif", np.ones((3000, 3000), np.uint8), cell=0.001, options=["TILED=YES"])
    stack, sizes, read = RasterStack.open([path]), [], Band.read
    monkeypatch.setattr(Band, "read", lambda band, file, window: sizes.append(window.size) or read(band, file, window))
    assert at(stack, [0.01, 2.9], [9.9, 7.1]).sum() == 2
    assert sizes == [1, 1]


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("mixed"), np.random.default_rng(0)
    return [
        raster(folder / "a.tif", random.normal(size=(2, 30, 30)), cell=0.1),
        raster(folder / "b.tif", random.normal(size=(100, 100)), (-20_000, 1_130_000), 4000, 3857),
        raster(folder / "c.tif", random.normal(size=(20, 20)), (-0.07, 10.03), 0.17),
    ]


@given(st.permutations(range(3)), st.integers(1, 30), st.integers(1, 30))
def test_tiles_and_points_agree_for_any_order_and_tile_size(mixed, order, height, width):
    whole, stack = RasterStack.open(mixed), RasterStack.open([mixed[index] for index in order])
    tile = stack.window.tiles(height, width)[-1]
    picks, values = stack.read_tile(tile)
    rows, columns = np.divmod(picks, tile.shape[1])
    assert len(picks) == tile.size
    np.testing.assert_allclose(values, whole.values_at(rows + tile.top, columns + tile.left), atol=1e-9)


def test_a_missing_crs_is_inferred_or_asked_for(tmp_path, log):
    projected = raster(tmp_path / "bare.tif", COUNTING, (500_000, 5_000_000), 100, epsg=None)
    with pytest.raises(InputError, match=r"“bare” has no CRS.*Set its CRS"):
        RasterStack.open([projected])
    sibling = raster(tmp_path / "known.tif", COUNTING, (500_000, 5_000_000), 100, 32631)
    assert "UTM zone 31N" in RasterStack.open([projected, sibling]).describe()
    assert at(RasterStack.open([raster(tmp_path / "degrees.tif", COUNTING, epsg=None)]), [1.5], [9.5]) == 1
    assert "longitude and latitude" in log[-1]


def test_bad_stacks_are_named(tmp_path):
    here = raster(tmp_path / "here.tif", COUNTING)
    with pytest.raises(InputError, match="“far” and “here” do not overlap"):
        RasterStack.open([here, raster(tmp_path / "far.tif", COUNTING, (50, 10))])
    with pytest.raises(InputError, match=r"“soil” matches none.*here"):
        RasterStack.open([here], ["soil"])
    with pytest.raises(InputError, match="Two predictors are named"):
        RasterStack.open([here, RasterSource(here, "HERE")])
    with pytest.raises(InputError, match="“gone” cannot be read"):
        RasterStack.open([tmp_path / "gone.tif"])


def test_a_truncated_file_is_an_error_and_not_nodata(tmp_path):
    path = tmp_path / "cut.tif"
    raster(path, np.ones((300, 300)), cell=0.01, options=["COPY_SRC_OVERVIEWS=YES"])
    gdal.Translate(str(tmp_path / "whole.tif"), str(path))
    path.write_bytes((tmp_path / "whole.tif").read_bytes()[:200_000])
    with pytest.raises(InputError, match="“cut” cannot be read"):
        stack = RasterStack.open([path])
        stack.read_tile(stack.window)


def test_two_layers_with_one_name_are_told_apart_by_folder(tmp_path, log):
    for folder in ("now", "then"):
        (tmp_path / folder).mkdir()
    stack = RasterStack.open([raster(tmp_path / folder / "bio1.tif", COUNTING) for folder in ("then", "now")])
    assert stack.names == ["now_bio1", "then_bio1"] and "leave it out" in log[-1]


@pytest.mark.parametrize(("driver", "name"), [("AAIGrid", "a.asc"), ("EHdr", "a.bil")])
@needs_driver("AAIGrid", "EHdr")
def test_plain_formats_without_a_crs_and_with_rectangular_cells(tmp_path, driver, name):
    source = raster(tmp_path / "a.tif", COUNTING.astype(np.float32), cell=(2, 0.5), epsg=None, nodata=3)
    gdal.Translate(str(tmp_path / name), source, format=driver)
    np.testing.assert_array_equal(at(RasterStack.open([tmp_path / name]), [5, 7], [9.2, 9.9]), [[12, np.nan]])


def test_every_variable_of_a_netcdf_file_is_a_predictor(tmp_path):
    source = raster(tmp_path / "a.tif", [COUNTING, -COUNTING], origin=(350, 10))
    gdal.Translate(path := str(tmp_path / "climate.nc"), source, format="netCDF")
    stack = RasterStack.open([path])
    assert stack.names == ["Band1", "Band2"] and list(at(stack, [-7.5], [8.5])[:, 0]) == [12, -12]
    assert RasterStack.open([RasterSource(f'NETCDF:"{path}":Band2', "rain")]).names == ["rain"]


@pytest.mark.parametrize(("west", "width"), [(0, 360), (230, 60), (170, 30)])
@pytest.mark.parametrize("names", ["ab", "ba"])
def test_both_ways_of_counting_longitude_in_one_stack(tmp_path, west, width, names):
    def longitudes(name, start, size):
        return raster(tmp_path / f"{name}.tif", np.tile((start + np.arange(size)) % 360.0, (4, 1)), (start, 4))

    stack = RasterStack.open([longitudes(names[0], -180, 360), longitudes(names[1], west, width)])
    values = stack.read_tile(stack.window)[1]
    assert values.shape[1] == 4 * width and (values[0] == values[1]).all()
    assert at(stack, [(west + width - 0.5 + 180) % 360 - 180], [1]).tolist() == [[(west + width - 1) % 360]] * 2


def test_an_attribute_table_with_names_marks_a_layer_categorical(tmp_path, log):
    path, table = raster(tmp_path / "soil.tif", np.arange(100).reshape(10, 10)), gdal.RasterAttributeTable()
    table.CreateColumn("name", gdal.GFT_String, gdal.GFU_Name)
    table.SetValueAsString(0, 0, "clay")
    file = gdal.Open(path, gdal.GA_Update)
    file.GetRasterBand(1).SetDefaultRAT(table)
    del file
    assert RasterStack.open([path]).categorical == ["soil"]
    assert RasterStack.open([path], ["none"]).categorical == [] and "Used as numbers" in log[-1]
