"""A range's measures, against known answers and against QGIS's own geometry and ellipsoidal areas."""

import re
from pathlib import Path

import numpy as np
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsDistanceArea,
    QgsGeometry,
    QgsPointXY,
    QgsProcessingException,
    QgsProject,
)
from support import Feedback, layer, raster, rows_of, text_of

from redstart.algorithms.mapping.marks import SUITABLE

# In this equal-area CRS, a square metre of the map is one on the ellipsoid.
EQUAL_AREA, CORNER = 3035, (4_321_000, 3_210_000)


def system(epsg):
    return QgsCoordinateReferenceSystem(f"EPSG:{epsg}")


def ellipsoidal_km2(geometry, epsg=4326):
    measure = QgsDistanceArea()
    measure.setSourceCrs(system(epsg), QgsProject.instance().transformContext())
    measure.setEllipsoid("EPSG:7030")
    return measure.measureArea(geometry) / 1e6


def moved(geometry, source, target):
    geometry = QgsGeometry(geometry)
    geometry.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
    return geometry


def records(places, epsg=4326):
    return layer(f"Point?crs=EPSG:{epsg}", [[f"POINT({x} {y})"] for x, y in places])


def box(west, south, east, north):
    return f"POLYGON(({west} {south}, {east} {south}, {east} {north}, {west} {north}, {west} {south}))"


def areas(rows, epsg=4326):
    return layer(f"MultiPolygon?crs=EPSG:{epsg}&field=name:string", rows)


@pytest.mark.parametrize(("lon", "lat", "epsg"), [(10, 50, 4326), (180, -17, 4326), (180, 60, 3832), (0, -88, 3031)])
def test_the_extent_is_that_of_qgis_anywhere(run, lon, lat, epsg):
    """QGIS takes the hull in a gnomonic projection, and measures it on the ellipsoid."""
    plane = QgsCoordinateReferenceSystem.fromProj(f"+proj=gnom +lat_0={lat} +lon_0={lon} +ellps=WGS84")
    spread = np.random.default_rng(0).uniform(-6e5, 6e5, (40, 2))
    points = QgsGeometry.fromMultiPointXY([QgsPointXY(*point) for point in spread])
    equal = QgsCoordinateReferenceSystem.fromProj(f"+proj=laea +lat_0={lat} +lon_0={lon} +ellps=WGS84")
    expected = moved(points.convexHull().densifyByCount(50), plane, equal).area() / 1e6
    given = [(point.x(), point.y()) for point in moved(points, plane, system(epsg)).asMultiPoint()]
    result = run("assessrange", OCCURRENCES=records(given, epsg))
    assert result["EOO"] == pytest.approx(expected, rel=1e-4) and result["AOO"] == 160
    shape = next(result["EXTENTS"].getFeatures()).geometry()
    assert shape.isGeosValid() and -180 <= shape.boundingBox().xMinimum() < shape.boundingBox().xMaximum() <= 180
    assert moved(shape, system(4326), system(6933)).area() / 1e6 == pytest.approx(expected, rel=1e-3)


def test_an_octant_is_an_eighth_of_the_earth(run):
    assert run("assessrange", OCCURRENCES=records([(1, 0), (91, 0), (5, 90)]))["EOO"] == pytest.approx(510_065_622 / 8)


def test_records_around_the_globe_have_no_extent(run):
    places = records([(1, -20), (121, -20), (-119, -20), (0, 80)])
    result = run("assessrange", feedback := Feedback(), OCCURRENCES=places)
    assert result["EOO"] is None and result["AOO"] == 16 and "half of the globe" in feedback.text


def test_few_records_give_the_smallest_occupancy_and_no_smaller_extent(run):
    """The four close records fit in one square, though a grid that is centred on them would part them."""
    close = [(CORNER[0] + x, CORNER[1] + y) for x in (0, 1500) for y in (0, 1500)]
    row = rows_of(run("assessrange", OCCURRENCES=records(close, EQUAL_AREA))["OUTPUT"]).iloc[0]
    assert (row["aoo_km2"], row["eoo_km2"], row["b1_under_km2"], row["b2_under_km2"]) == (4, 4, 100, 10)
    assert row["polygon_km2"] == pytest.approx(2.25, rel=1e-4)
    result = run("assessrange", OCCURRENCES=records([(5, 1), (5, 2), (5, 3)]))
    assert result["EOO"] == result["AOO"] == 12 and result["EXTENTS"].featureCount() == 0
    assert rows_of(result["OUTPUT"])["b2_under_km2"][0] == 500


def test_occupancy_of_fine_and_coarse_maps(run, tmp_path):
    """25 lone cells of 100 m occupy a square each. Cells of 10 km give their whole area, as an upper bound."""
    values = np.zeros((600, 600), np.uint8)
    values[50::110, 50::110] = 1
    fine = rows_of(run("assessrange", RANGE=raster(tmp_path / "a.tif", values, CORNER, 100, EQUAL_AREA))["OUTPUT"])
    assert (fine["aoo_km2"][0], fine["aoo_is_upper_bound"][0]) == (100, 0)
    assert [fine["range_km2"][0], fine["eoo_km2"][0]] == pytest.approx([0.25, 44.1**2], rel=1e-4)
    coarse = run("assessrange", RANGE=raster(tmp_path / "b.tif", np.uint8([[1, 2], [1, 0]]), CORNER, 1e4, EQUAL_AREA))
    row = rows_of(coarse["OUTPUT"]).iloc[0]
    assert (row["aoo_km2"], row["aoo_is_upper_bound"]) == (200, 1) and row["no_analogue_km2"] == pytest.approx(
        100, 1e-4
    )
    assert "only an upper bound" in text_of(coarse["REPORT"])


@pytest.mark.parametrize(("epsg", "origin", "cell"), [(4326, (9, 52), 0.1), (32632, (5e5, 576e4), 9000)])
def test_shares_are_those_of_qgis(run, tmp_path, epsg, origin, cell):
    """The areas overlap, one has a hole, one is far smaller than a cell, and one is on the other side of the Earth."""
    values = np.random.default_rng(1).integers(0, 3, (16, 16)).astype(np.uint8)
    values[3:7, 3:7] = 1
    shapes = [
        ("POLYGON((8 50, 10.33 50.7, 9.71 51.87, 8 50), (9.5 50.8, 9.9 50.9, 9.6 51.3, 9.5 50.8))", "a"),
        (box(9.66, 51.03, 10.4, 51.44), "b"),
        (box(10.1, 51.2, 10.52, 51.66), "b"),
        (box(9.51, 51.51, 9.52, 51.52), "tiny"),
        (box(-175, -30, -60, 10), "far"),
    ]
    path = raster(tmp_path / "range.tif", values, origin, cell, epsg)
    result = run("assessrange", RANGE=path, AREAS=areas(shapes), NAME_FIELD="name")
    corners = [(origin[0] + cell * x, origin[1] - cell * y) for y, x in np.argwhere(values == SUITABLE)]
    squares = [QgsGeometry.fromWkt(box(x, y - cell, x + cell, y)).densifyByCount(3) for x, y in corners]
    occupied = moved(QgsGeometry.unaryUnion(squares), system(epsg), system(4326))

    def inside(*names):
        joined = QgsGeometry.unaryUnion([QgsGeometry.fromWkt(wkt) for wkt, name in shapes if name in names])
        return ellipsoidal_km2(occupied.intersection(joined.densifyByCount(100)))

    found = rows_of(result["BY_AREA"]).set_index("name")["inside_km2"].to_dict()
    assert found == pytest.approx({"a": inside("a"), "b": inside("b"), "tiny": inside("tiny"), "far": 0}, rel=1e-3)
    assert 0 < found["tiny"] < 1
    assert result["INSIDE_PERCENT"] == pytest.approx(100 * inside("a", "b", "tiny") / ellipsoidal_km2(occupied), 1e-3)


@pytest.mark.parametrize(
    ("epsg", "origin", "cell"), [(4326, (178, 2), 0.5), (3832, (3_116_945.74, 221_194), 55_659.75)]
)
@pytest.mark.parametrize(
    ("shapes", "crs"),
    [
        ([box(179, -5, 180, 5), box(-180, -5, -179, 5)], 4326),
        ([box(179, -5, 181, 5)], 4326),
        ([box(3_228_265.23, -5e5, 3_450_904.21, 5e5)], 3832),
    ],
)
def test_areas_across_the_date_line(run, tmp_path, epsg, origin, cell, shapes, crs):
    path = raster(tmp_path / "range.tif", np.ones((8, 8), np.uint8), origin, cell, epsg)
    places = records([(179.5, 0), (-179.5, 1), (178.5, 0), (-178.5, -1)])
    table = rows_of(
        run("assessrange", OCCURRENCES=places, RANGE=path, AREAS=areas([[s, ""] for s in shapes], crs))["OUTPUT"]
    )
    assert table["inside_percent"].tolist() == pytest.approx([50, 50], rel=1e-4)
    assert table["eoo_km2"][1] == pytest.approx(table["range_km2"][1], rel=2e-3)


def test_an_area_around_the_pole_and_one_that_crosses_itself(run, tmp_path):
    path = raster(tmp_path / "range.tif", np.ones((10, 10), np.uint8), (-5e4, 5e4), 1e4, 6931)
    bow = "POLYGON((30000 0, 40000 10000, 40000 0, 30000 10000, 30000 0))"
    result = run("assessrange", RANGE=path, AREAS=areas([[box(-2e4, -2e4, 2e4, 2e4), ""], [bow, ""]], 6931))
    assert rows_of(result["BY_AREA"])["inside_km2"].tolist() == pytest.approx([1600, 50], rel=5e-3)


def test_a_future_is_compared_with_its_like(run, tmp_path):
    def made(name, values):
        return raster(tmp_path / f"{name}.tif", np.uint8([values]), CORNER, 1e4, EQUAL_AREA)

    maps = {"RANGE": made("range", [1, 1, 1, 0, 0, 0]), "PRESENT": made("now", [1, 1, 1, 1, 0, 0])}
    change = raster(
        tmp_path / "x_change.tif", np.uint8([[1, 5, 3, 3, 2, 6]]), CORNER, 1e4, EQUAL_AREA, names=["change"]
    )
    table = rows_of(run("assessrange", **maps, FUTURES=[made("x", [0, 2, 1, 1, 1, 1]), change])["OUTPUT"])[2:]
    assert table["basis"].tolist() == ["likely range still suitable", "suitable land", "suitable land within reach"]
    found = table[["range_km2", "no_analogue_km2", "present_km2", "percent_change"]].to_numpy(float)
    assert found == pytest.approx(np.array([[100, 100, 300, -50], [400, 100, 400, 12.5], [300, 100, 400, -12.5]]), 1e-4)


def test_all_the_maps_of_a_projection_give_its_areas(run, small, table, tmp_path):
    model = run("trainmodel", SAMPLES=table, LEARNER="glm")["MODEL"]
    warmer = {"MODEL": model, "PREDICTORS": small["PREDICTORS"], "SCENARIOS": small["PREDICTORS"]}
    projected = run("projectmodel", **warmer, FOLDER=tmp_path)
    expected = rows_of(projected["OUTPUT"])
    for maps in (projected["LAYERS"], [path for path in projected["LAYERS"] if path.endswith("suitability.tif")]):
        found = rows_of(run("assessrange", FUTURES=maps)["OUTPUT"])
        assert found["scenario"].tolist() == expected["scenario"].tolist()
        assert found["range_km2"].tolist() == pytest.approx(expected["suitable_km2"].tolist(), rel=1e-5)


def test_a_sensitive_report_shows_no_place(run, tmp_path):
    path = raster(tmp_path / "range.tif", np.ones((4, 4), np.uint8))
    given = {"RANGE": path, "AREAS": areas([[box(1, 7, 2, 8), "<b>Glen"]]), "NAME_FIELD": "name"}
    assert "<b>Glen" in text_of(run("assessrange", **given)["REPORT"])
    report = run("assessrange", **given, SENSITIVE=True)["REPORT"]
    assert not re.search("<img|°|Glen", Path(report).read_text(encoding="utf-8"))


def test_bad_input_is_named(run, tmp_path):
    smooth = raster(tmp_path / "smooth.tif", np.float32([[0.2, 0.7]]))
    for given, message in [
        ({}, "nothing to assess"),
        ({"PRESENT": smooth}, "give a threshold"),
        ({"OCCURRENCES": records([(0, 0)])}, "1 at 0, 0"),
        ({"OCCURRENCES": records([(1, 1)]), "AREAS": areas([[box(0, 0, 5e5, 4e6), ""]])}, "nowhere on Earth"),
        ({"OCCURRENCES": records([(1, 1)]), "AREAS": areas([[box(0, 0, 2, 2), ""]]), "NAME_FIELD": "x"}, "name field"),
    ]:
        with pytest.raises(QgsProcessingException, match=message):
            run("assessrange", **given)
