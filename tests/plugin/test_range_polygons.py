"""Suitable land as polygons, and its area at many thresholds."""

import json

import numpy as np
import pytest
from osgeo import gdal, osr
from qgis.core import QgsCoordinateTransformContext, QgsDistanceArea, QgsVectorLayer
from scipy import ndimage
from support import cells


def write_map(path, values, transform=(10, 0.1, 0, 70, 0, -0.1)):
    dataset = gdal.GetDriverByName("GTiff").Create(str(path), *values.shape[::-1], 1, gdal.GDT_Float32)
    dataset.SetGeoTransform(transform)
    dataset.SetProjection(osr.SRS_WKT_WGS84_LAT_LONG)
    dataset.GetRasterBand(1).WriteArray(values)
    dataset.FlushCache()
    return path


def parts_of(result):
    layer = result["POLYGONS"]
    layer = QgsVectorLayer(layer) if isinstance(layer, str) else layer
    assert layer.isValid()
    return layer, list(layer.getFeatures())


@pytest.mark.parametrize("target", ["TEMPORARY_OUTPUT", "parts.gpkg", "parts.shp"])
def test_each_part_is_valid_and_has_the_area_that_qgis_measures_on_the_ellipsoid(run, tmp_path, target):
    values = ndimage.uniform_filter(np.random.default_rng(0).random((200, 30)), 2)
    values[50:60, 5:20] = np.nan
    path = write_map(tmp_path / "map.tif", values)
    result = run("binarymap", SUITABILITY=path, THRESHOLD=0.5, POLYGONS=tmp_path / target if "." in target else target)
    layer, parts = parts_of(result)
    areas = [part["km2"] for part in parts]
    assert len(parts) == ndimage.label(values >= 0.5)[1] and areas == sorted(areas, reverse=True)
    assert [part["part"] for part in parts] == list(range(1, len(parts) + 1))
    assert sum(areas) == pytest.approx(result["AREA"], rel=1e-6)
    assert all(part.geometry().isGeosValid() for part in parts)
    measure = QgsDistanceArea()
    measure.setSourceCrs(layer.crs(), QgsCoordinateTransformContext())
    measure.setEllipsoid("EPSG:7030")
    true = [measure.measureArea(part.geometry().densifyByDistance(0.02)) / 1e6 for part in parts]
    assert areas == pytest.approx(true, rel=1e-3)


def test_a_map_with_nothing_suitable_gives_an_empty_layer(run, tmp_path):
    path = write_map(tmp_path / "map.tif", np.zeros((4, 4)))
    result = run("binarymap", SUITABILITY=path, THRESHOLD=0.5, POLYGONS=tmp_path / "parts.gpkg")
    assert result["AREA"] == 0 and not parts_of(result)[1]


@pytest.fixture(scope="module")
def main(run, small, tmp_path_factory):
    details = tmp_path_factory.mktemp("main") / "details.json"
    quick = {"COUNT": 500, "FOLDS": 3, "LEARNER": "glm", "SELECTION": "none", "RESAMPLES": 0}
    return run("modelspecies", **{**small, **quick}, DETAILS=details)


def test_the_likely_range_keeps_its_classes_and_its_area(run, main):
    result = run("binarymap", SUITABILITY=main["RANGE"], POLYGONS="TEMPORARY_OUTPUT")
    np.testing.assert_array_equal(cells(result["BINARY"]), cells(main["RANGE"]))
    assert sum(part["km2"] for part in parts_of(result)[1]) == pytest.approx(main["AREA"], rel=1e-6)
    again = run("binarymap", SUITABILITY=main["BINARY"])
    assert again["AREA"] == main["SUITABLE_AREA"] and again["NO_ANALOGUE_AREA"] > 0


def test_the_details_hold_the_areas_of_binary_maps(run, main):
    with open(main["DETAILS"], encoding="utf-8") as file:
        areas = json.load(file)["areas"]
    by_threshold = dict(zip(areas["thresholds"], areas["suitable_km2"]))
    for threshold in (main["THRESHOLD_USED"], *areas["thresholds"][::30]):
        result = run("binarymap", SUITABILITY=main["SUITABILITY"], THRESHOLD=threshold)
        assert by_threshold[threshold] == pytest.approx(result["AREA"], rel=1e-6)
        assert areas["no_analogue_km2"] == pytest.approx(result["NO_ANALOGUE_AREA"])
