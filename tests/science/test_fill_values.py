"""Fill values that a file does not declare are nodata, and real values that look like them are not."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from support import raster

from redstart.algorithms.rasters.bands import Band
from redstart.algorithms.rasters.grid import Window
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.samples.reading import predictor_column

RANDOM = np.random.default_rng(0)
SHAPE = 60, 60
LAYERS = {
    "heat": RANDOM.normal(10, 8, SHAPE),
    "height": RANDOM.integers(-400, 8000, SHAPE),
    "depth": RANDOM.integers(-10_900, 0, SHAPE),
    "cover": RANDOM.integers(0, 101, SHAPE),
    "rain": RANDOM.integers(0, 999, SHAPE),
    "distance": RANDOM.integers(0, 200_000, SHAPE),
    "people": np.round(RANDOM.lognormal(4, 2.5, SHAPE)),
    "shade": RANDOM.integers(100, 255, SHAPE),
    "sensor": RANDOM.integers(0, 65_535, SHAPE),
    "classes": RANDOM.choice([1, 2, 5, 11, 20], SHAPE),
    "mask": np.zeros(SHAPE),
}


def with_cells(layer, value, cells):
    values = LAYERS[layer].astype(float)
    values.flat[:cells] = value
    return values


def missing(tmp_path, values, dtype="float32"):
    """The gaps of the values as a raster, which must be those of the same values as a table's column."""
    (read,) = RasterStack.open([raster(tmp_path / "a.tif", values.astype(dtype))]).read_layers(Window(0, 0, *SHAPE))
    column = predictor_column(pd.Series(values.ravel()), categorical=False)
    np.testing.assert_array_equal(np.isnan(read).ravel(), column.isna())
    return np.isnan(read)


@pytest.mark.parametrize(
    ("layer", "fill", "cells", "dtype"),
    [
        *(("heat", fill, 1, "float32") for fill in (-9999, -32768, 65535, -999, -999.9, 9999, 1e20, 9.96921e36)),
        ("heat", -99.9, 400, "float32"),
        ("heat", -9999, 3599, "float64"),
        ("height", -32768, 1, "int16"),
        ("height", 32767, 1, "int16"),
        ("height", -(2**31), 9, "int32"),
        ("depth", -9999, 400, "int16"),
        ("cover", 255, 40, "uint8"),
        ("distance", -9999, 1, "int32"),
        ("distance", 65535, 400, "int32"),
        ("people", -99999, 1, "float32"),
        ("classes", -9999, 400, "int16"),
        ("classes", 65535, 400, "uint16"),
    ],
)
def test_a_fill_value_is_missing(tmp_path, log, layer, fill, cells, dtype):
    values = with_cells(layer, fill, cells)
    np.testing.assert_array_equal(missing(tmp_path, values, dtype), values == fill)
    assert "are read as nodata" in log[-1]


@pytest.mark.parametrize(
    ("layer", "value", "cells"),
    [
        ("heat", 0, 2000),
        ("heat", 1e6, 3),
        ("depth", -9999, 2),
        ("depth", -999, 2),
        ("height", 9999, 1),
        ("rain", 999, 30),
        ("rain", 255, 400),
        ("distance", 65535, 2),
        ("people", 9999, 1),
        ("shade", 255, 900),
        ("sensor", 65535, 900),
        ("classes", 255, 400),
        ("classes", 9999, 400),
        ("mask", 255, 1800),
        ("mask", 255, 3600),
    ],
)
def test_a_real_value_stays(tmp_path, log, layer, value, cells):
    assert not missing(tmp_path, with_cells(layer, value, cells)).any() and not log


def test_one_of_many_named_classes_may_be_255(tmp_path):
    path = raster(tmp_path / "a.tif", with_cells("cover", 255, 400))
    assert len(RasterStack.open([path], ["a"]).read_tile(Window(0, 0, *SHAPE))[0]) == 3600


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    """A sea of −9999, and one void of −32768 that a sample is unlikely to meet."""
    values = np.random.default_rng(1).integers(0, 3000, (3000, 3000), np.int16)
    values[:, :1000], values[1501, 2999] = -9999, -32768
    return raster(tmp_path_factory.mktemp("large") / "a.tif", values, cell=0.001, options=["TILED=YES"]), values


@given(st.integers(1490, 1501), st.sampled_from([0, 990, 2988]), st.integers(12, 40))
def test_every_window_gives_the_same_answer(large, top, left, height):
    path, values = large
    window = Window(top, left, top + height, left + 12)
    expected = values[window.within(Window(0, 0, 0, 0))]
    (read,) = RasterStack.open([path]).read_layers(window)
    np.testing.assert_array_equal(read, np.where(expected < 0, np.nan, expected))


def test_only_a_sample_of_a_large_raster_is_read(large, monkeypatch):
    sizes, read = [], Band.read
    monkeypatch.setattr(Band, "read", lambda band, file, window: sizes.append(window.size) or read(band, file, window))
    RasterStack.open([large[0]])
    assert 0 < sum(sizes) <= 25 * 256**2


def test_no_fill_value_enters_a_mean(large, tmp_path):
    path, values = large
    coarse = raster(tmp_path / "b.tif", np.zeros((2, 10, 10)), cell=0.3)
    stack = RasterStack.open([RasterSource(path, nodata_ranges=((1, 2000, 2500),)), coarse])
    kept = np.ma.masked_where((values < 0) | ((values >= 2000) & (values <= 2500)), values)
    expected = kept.reshape(10, 300, 10, 300).mean(axis=(1, 3)).filled(np.nan)
    np.testing.assert_allclose(next(stack.read_layers(stack.window)), expected)


def test_no_fill_value_is_the_commonest_class(tmp_path):
    fine = raster(tmp_path / "a.tif", np.tile([[-9999, -9999], [-9999, 7]], (5, 5)), cell=0.5)
    stack = RasterStack.open([fine, raster(tmp_path / "b.tif", np.zeros((2, 5, 5)))], ["a"])
    assert (next(stack.read_layers(stack.window)) == 7).all()


def test_real_layers_lose_no_cell_with_or_without_their_declared_nodata(data, tmp_path):
    folders = "maghreb", "brazil", "americas", "terrain"
    paths = [path for folder in folders for path in sorted((data / folder).rglob("*.tif"))]
    for path in [*paths, *(data / "worldclim" / f"bio{n}.tif" for n in (4, 6, 12))]:
        file = gdal.Open(str(path))
        declared = np.array([file.GetRasterBand(n + 1).GetMaskBand().ReadAsArray() for n in range(file.RasterCount)])
        bare = raster(tmp_path / "bare.tif", np.where(declared, file.ReadAsArray().astype(float), -9999), cell=0.01)
        for source in (path, bare):
            stack = RasterStack.open([source])
            for band, layer in zip(stack.bands, stack.read_layers(stack.window)):
                assert (np.isfinite(layer) == (declared[band.number - 1] > 0)).all(), (path, band.name)
