"""Terrain indices against gdaldem, and their known answers on planes, cones and valleys."""

import heapq
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from qgis.core import QgsProcessingException
from scipy import ndimage
from support import Feedback, cells, crs, raster

from redstart.algorithms.derived import TERRAIN_INDICES, layer_files
from redstart.algorithms.derived.drainage import drained_area, fill_depressions
from redstart.algorithms.derived.terrain import TerrainSettings, derive_terrain
from redstart.algorithms.geodesy import WGS84, transform
from redstart.algorithms.rasters.grid import Grid
from redstart.algorithms.rasters.sources import RasterSource
from redstart.algorithms.runtime.tasks import workers

# Metres east and north of the middle of 41 × 41 cells of 10 m.
X, Y = np.meshgrid(np.arange(-200.0, 201, 10), np.arange(200.0, -201, -10))
MIDDLE = (20, 20)


def utm(folder, heights, latitude=40):
    """Centred on a zone's meridian, where the grid's north is true."""
    epsg = 32631 if latitude >= 0 else 32731
    (x,), (y,) = transform(np.array([3.0]), np.array([latitude]), WGS84, crs(epsg))
    return raster(folder / "dem.tif", heights, (x - 205, y + 205), 10, epsg)


def terrain(path, folder, **settings):
    names = derive_terrain(RasterSource(str(path)), TerrainSettings(**settings), lambda name: folder / f"{name}.tif")
    return {name: cells(folder / f"{name}.tif") for name in names}


def hills(shape, seed=0):
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), 4)
    return (500 + 600 * noise).astype(np.float32)


def yearly_radiation(latitude, equivalent=None):
    """FAO 56's closed form. A slope to the north or south has the sun of the latitude that it is parallel to."""
    season = 2 * np.pi * np.arange(1, 366) / 365
    own, tilted = np.radians([latitude, latitude if equivalent is None else equivalent])
    declination = 0.409 * np.sin(season - 1.39)
    sunset = np.min([np.arccos(np.clip(-np.tan(at) * np.tan(declination), -1, 1)) for at in (own, tilted)], axis=0)
    height = sunset * np.sin(tilted) * np.sin(declination) + np.cos(tilted) * np.cos(declination) * np.sin(sunset)
    return np.sum(1440 / np.pi * 0.082 * (1 + 0.033 * np.cos(season)) * height)


def test_slope_aspect_relief_and_position_equal_gdaldems(run, data):
    dem = str(data / "terrain/dem.tif")
    ours = {Path(path).stem: cells(path)[1:-1, 1:-1] for path in run("terrainpredictors", DEM=dem)["LAYERS"]}
    theirs = {
        mode: gdal.DEMProcessing("", dem, mode, format="MEM").ReadAsArray()[1:-1, 1:-1]
        for mode in ("slope", "aspect", "roughness", "TPI")
    }
    assert tuple(ours) == TERRAIN_INDICES and np.isfinite(list(ours.values())).all()
    np.testing.assert_allclose(ours["slope"], theirs["slope"], atol=1e-4)
    np.testing.assert_array_equal(ours["relief"], theirs["roughness"])
    np.testing.assert_allclose(ours["slope_position"] * 9 / 8, theirs["TPI"], atol=1e-4)
    # The grid's north is 0.45° from true north there.
    turn = (np.degrees(np.arctan2(ours["eastness"], ours["northness"])) - theirs["aspect"] + 180) % 360 - 180
    np.testing.assert_allclose(turn[theirs["slope"] > 0], -0.45, atol=0.01)


@pytest.mark.parametrize(("latitude", "aspect", "window"), [(40, 180, 3), (40, 0, 7), (-40, 0, 3), (-40, 110, 5)])
def test_a_plane_has_known_answers_right_up_to_edges_and_holes(tmp_path, latitude, aspect, window):
    slope, east, north = np.radians(30), np.sin(np.radians(aspect)), np.cos(np.radians(aspect))
    heights = 1000 - np.tan(slope) * (east * X + north * Y)
    heights[(np.hypot(X - 60, Y) < 45) | (X + Y > 300)] = heights[30, 8] = np.nan
    found = terrain(utm(tmp_path, heights, latitude), tmp_path, window=window, position_window=9)
    mirrored = aspect if latitude > 0 else (180 - aspect) % 360
    folded, at = np.radians(abs(180 - abs(mirrored - 225))), np.radians(40)
    heat = -1.467 + 1.582 * np.cos(at) * np.cos(slope)
    heat += np.sin(slope) * (-1.5 * np.cos(folded) * np.sin(at) - 0.262 * np.sin(at) + 0.607 * np.sin(folded))
    expected = {
        "elevation": heights,
        "latitude": latitude + Y / 111_000,
        "longitude": 3 + X / 85_360,
        "slope": 30,
        "northness": north,
        "eastness": east,
        "dissection": 0.5,
        "roughness": 100 / 3 * (window**2 - 1) / 12,
        "relief": 10 * np.tan(slope) * (window - 1) * (abs(east) + abs(north)),
        "surface_relief_ratio": 0.5,
        "curvature": 0,
        "slope_position": 0,
        "surface_area_ratio": 1 / np.cos(slope),
        "heat_load": np.exp(heat),
        "radiation_aspect_index": (1 - np.cos(np.radians(mirrored - 30))) / 2,
        "sky_view": (1 + np.cos(slope)) / 2,
    }
    for name, value in expected.items():
        np.testing.assert_allclose(found[name], value + 0 * heights, rtol=2e-5, atol=1e-3, err_msg=name)
    if aspect in (0, 180):
        sunshine = (0.75 + 2e-5 * heights) * yearly_radiation(latitude, latitude + 30 * north)
        np.testing.assert_allclose(found["solar_radiation"], sunshine, rtol=0.01)


@pytest.mark.parametrize("latitude", [0, -23.4, 55.5, 80])
def test_level_ground_has_no_gaps_and_the_sunshine_of_fao_56(tmp_path, latitude):
    found = terrain(utm(tmp_path, 0 * X, latitude), tmp_path)
    assert np.isfinite(list(found.values())).all()
    np.testing.assert_allclose(found["solar_radiation"], 0.75 * yearly_radiation(latitude), rtol=0.002)
    for name, value in {"northness": 0, "sky_view": 1, "radiation_aspect_index": 0.5, "dissection": 0.5}.items():
        assert (found[name] == value).all()


def test_a_cone_faces_outwards_and_is_convex(tmp_path):
    radius = np.hypot(X, Y)
    found = terrain(utm(tmp_path, 500 - 0.5 * radius), tmp_path)
    flank = (radius > 80) & (radius < 190)
    np.testing.assert_allclose(found["slope"][flank], np.degrees(np.arctan(0.5)), atol=0.1)
    np.testing.assert_allclose(found["northness"][flank], Y[flank] / radius[flank], atol=0.005)
    np.testing.assert_allclose(found["curvature"][flank], 100 * 0.5 / radius[flank], rtol=0.02)
    assert (found["dissection"][MIDDLE], found["sky_view"][MIDDLE]) == (1, 1)
    assert found["slope_position"][MIDDLE] == pytest.approx(20 * (1 + 2**0.5) / 9, rel=1e-5)


def test_a_valley_hides_the_sky_and_gathers_the_water(tmp_path):
    found = terrain(utm(tmp_path, 500 + 0.75 * abs(X) + 0.01 * Y), tmp_path)
    assert found["sky_view"][MIDDLE] == pytest.approx(0.8, abs=0.002)
    assert found["curvature"][MIDDLE] == pytest.approx(-15)
    assert found["surface_relief_ratio"][MIDDLE] == pytest.approx(5.1 / 7.7, rel=1e-4)
    # The floor drains every row above it, and a side only its own row.
    wetness = found["compound_topographic_index"]
    np.testing.assert_allclose(wetness[:, 20], np.log(np.arange(1, 42) * 41 * 10 / 0.01), atol=0.002)
    np.testing.assert_allclose(wetness[7, :20], np.log(np.arange(1, 21) * 10 / 0.75), atol=0.002)


def test_a_valley_from_east_to_west_loses_the_sun_behind_its_wall(tmp_path):
    found = terrain(utm(tmp_path, abs(Y), 40), tmp_path, indices=["solar_radiation"])
    season, hour = np.meshgrid(2 * np.pi * np.arange(1, 366) / 365, np.linspace(0, 2 * np.pi, 1440, endpoint=False))
    declination, at = 0.409 * np.sin(season - 1.39), np.radians(40)
    up = np.sin(declination) * np.sin(at) + np.cos(declination) * np.cos(hour) * np.cos(at)
    north = np.sin(declination) * np.cos(at) - np.cos(declination) * np.cos(hour) * np.sin(at)
    expected = 0.75 * np.sum(0.082 * (1 + 0.033 * np.cos(season)) * up * (up > abs(north)))
    assert found["solar_radiation"][MIDDLE] == pytest.approx(expected, rel=0.015)


def flooded(heights):
    """Priority flood, a cell at a time."""
    levels, done = heights.copy(), np.isnan(heights)
    shore = ndimage.binary_dilation(done, np.ones((3, 3))) & ~done
    queue, done = sorted((levels[row, column], row, column) for row, column in np.argwhere(shore)), done | shore
    while queue:
        level, row, column = heapq.heappop(queue)
        for down, across in np.argwhere(~done[row - 1 : row + 2, column - 1 : column + 2]) - 1:
            cell = row + down, column + across
            done[cell], levels[cell] = True, max(levels[cell], level)
            heapq.heappush(queue, (levels[cell], *cell))
    return levels


@given(st.integers(0, 999), st.sampled_from([3, 10, 1000]), st.sampled_from([0, 0.03]))
def test_filling_equals_a_priority_flood(seed, levels, gaps):
    random, grid = np.random.default_rng(seed), Grid(crs(32631), 5e5, 5e6, 10, 10, 20, 25)
    heights = np.where(random.random((20, 25)) < gaps, np.nan, random.integers(-1, levels, (20, 25)))
    heights = np.pad(heights.astype(np.float32), 1, constant_values=np.nan)
    expected = flooded(heights)
    fill_depressions(heights, grid, grid.window)
    np.testing.assert_array_equal(heights, expected)


@given(st.integers(0, 999))
def test_all_the_water_of_a_pitted_basin_reaches_its_outlet(seed):
    heights = np.pad(np.random.default_rng(seed).integers(1, 5, (15, 15)), 1, constant_values=50).astype(np.float32)
    heights[0, 8], grid = 0, Grid(crs(32631), 5e5, 5e6, 10, 10, 17, 17)
    assert drained_area(np.pad(heights, 1, constant_values=np.nan), grid, grid.window)[1, 9] == 17 * 17 * 100


@pytest.mark.parametrize(
    ("longitude", "latitude", "epsg", "cell"),
    [(5.9, 60, 32631, 30), (20, -60, 3857, 60), (100, 55, 6933, 30), (135, -80, 3031, 30), (-10, 40, 3034, 30)],
)
def test_a_geographic_dem_and_its_projected_copy_agree(tmp_path, longitude, latitude, epsg, cell):
    def dem(name, grid, code):
        """The same smooth hills, worked out at each grid's own cells."""
        lon, lat = transform(*grid.centres(*np.indices((grid.rows, grid.columns)).reshape(2, -1)), grid.crs, WGS84)
        x, y = (lon - longitude) * 111_000 * np.cos(np.radians(latitude)), (lat - latitude) * 111_000
        heights = (900 + 150 * np.sin(x / 400 + y / 900) * np.cos(y / 500)).reshape(grid.rows, grid.columns)
        path = raster(tmp_path / name, heights, (grid.west, grid.north), (grid.cell_width, grid.cell_height), code)
        return terrain(path, tmp_path, horizon=900)

    (x,), (y,) = transform(np.array([longitude], float), np.array([latitude], float), WGS84, crs(epsg))
    flat = Grid(crs(epsg), x - 80 * cell, y + 80 * cell, cell, cell, 160, 160)
    width = 0.0002 / np.cos(np.radians(latitude))
    globe = Grid(WGS84, longitude - 100 * width, latitude + 0.03, width, 0.0003, 200, 200)
    projected, geographic = dem("flat.tif", flat, epsg), dem("globe.tif", globe, 4326)
    inner = np.indices((40, 40)).reshape(2, -1) + 60
    places = np.array(globe.fractions(*flat.centres(*inner), flat.crs)) - 0.5
    limits = {"latitude": 1e-5, "longitude": 5e-5, "slope": 0.25, "northness": 0.01, "eastness": 0.01}
    limits |= {"curvature": 0.003, "heat_load": 0.005, "sky_view": 0.003, "solar_radiation": 60}
    for name, limit in limits.items():
        there = ndimage.map_coordinates(geographic[name], places, order=1)
        assert np.quantile(abs(projected[name][tuple(inner)] - there), 0.95) < limit, name


def test_a_real_dem_and_its_warped_copy_agree(data, tmp_path):
    source = str(data / "terrain/srtm.tif")
    options = {"dstSRS": "EPSG:32612", "xRes": 83, "yRes": 83, "resampleAlg": "cubic", "outputType": gdal.GDT_Float32}
    gdal.Warp(str(tmp_path / "copy.tif"), source, **options)
    geographic, projected = terrain(source, tmp_path), terrain(tmp_path / "copy.tif", tmp_path)
    for name in ("slope", "solar_radiation", "sky_view", "heat_load", "compound_topographic_index", "relief"):
        assert np.nanmean(projected[name]) == pytest.approx(geographic[name].mean(), rel=0.03), name


@pytest.mark.parametrize(("epsg", "origin", "cell"), [(4326, (10, 45.05), 0.0004), (3857, (1e6, -6e6), 50)])
def test_tiles_and_threads_leave_no_seam(tmp_path, monkeypatch, epsg, origin, cell):
    heights = hills((290, 300))
    heights[250:262, 100:280] = np.nan
    path, settings = raster(tmp_path / "dem.tif", heights, origin, cell, epsg), {"window": 5, "horizon": 400}
    monkeypatch.setattr(layer_files, "BLOCK", 1024)
    whole = terrain(path, tmp_path, **settings)
    monkeypatch.setattr(layer_files, "BLOCK", 64)
    with workers(3):
        for name, values in terrain(path, tmp_path, **settings).items():
            np.testing.assert_allclose(values, whole[name], rtol=1e-6, atol=1e-6, err_msg=name)
            assert (np.isnan(values) == np.isnan(heights)).all()


def test_feet_are_converted(run, tmp_path):
    def slope(path, **settings):
        feedback = Feedback()
        elevation, slope = run("terrainpredictors", feedback, DEM=path, INDICES="elevation,slope", **settings)["LAYERS"]
        return round(float(cells(elevation)[MIDDLE]), 1), round(float(cells(slope)[MIDDLE]), 1), feedback.text

    state_plane = raster(tmp_path / "feet.tif", 1000 + X, (6.5e6, 2e6), 10, 2227)
    assert slope(state_plane)[:2] == (304.8, 45) and "read as feet" in slope(state_plane)[2]
    assert slope(state_plane, ELEVATION_UNIT="metres")[:2] == (1000, 73)
    metric = utm(tmp_path, 1000 + X / 0.3048)
    assert slope(metric, ELEVATION_UNIT="feet")[:2] == (304.8, 45)
    dataset = gdal.Open(metric, gdal.GA_Update)
    dataset.GetRasterBand(1).SetUnitType("ft")
    del dataset
    assert slope(metric)[:2] == (304.8, 45)


def test_undeclared_voids_are_nodata(tmp_path):
    heights = np.where((X == 0) & (Y == 0), -32768, X + 300).astype(np.int16)
    slope = terrain(utm(tmp_path, heights), tmp_path, indices=["slope"])["slope"]
    assert np.isnan(slope[MIDDLE]) and np.nanmax(abs(slope - 45)) < 1e-4


def test_a_global_dem_reaches_the_poles_and_crosses_the_date_line(tmp_path):
    heights = hills((36, 72))
    found = terrain(raster(tmp_path / "dem.tif", heights, (-180, 90), 5), tmp_path)
    turned = terrain(raster(tmp_path / "turned.tif", np.roll(heights, 36, axis=1), (0, 90), 5), tmp_path)
    assert np.isfinite(list(found.values())).all()
    for name in ("slope", "longitude", "sky_view"):
        np.testing.assert_allclose(np.roll(found[name], 36, axis=1), turned[name], atol=1e-6)


@pytest.mark.parametrize(
    ("heights", "settings", "message"),
    [(X, {"WINDOW": 4}, "Use 3 or 5"), ([X, Y], {}, "has 2 bands"), (X * np.nan, {}, "no cell with a height")],
)
def test_wrong_input_is_explained_and_nothing_is_written(run, tmp_path, heights, settings, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("terrainpredictors", DEM=utm(tmp_path, heights), FOLDER=tmp_path / "out", **settings)
    assert not (tmp_path / "out").exists()


def test_cancelling_leaves_nothing(run, tmp_path):
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run("terrainpredictors", Feedback(cancel_at=35), DEM=utm(tmp_path, X), FOLDER=tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["dem.tif"]
