import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsDistanceArea, QgsGeometry, QgsPointXY, QgsProcessingException, QgsRectangle, QgsVectorLayer
from scipy.spatial import cKDTree
from support import Feedback, cells, layer, raster, rows_of, text_of

from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.rasters.stack import RasterStack


def test_an_imported_geopackage_equals_a_scratch_layer_and_is_indexed(run, tmp_path):
    (tmp_path / "a.csv").write_text('fid,"it\'s ""x""",lon,lat,year,size\na,é,1.5,2,2001,\na,,30,-4,,0.5\n', "utf-8")
    path = run("importoccurrences", INPUT=tmp_path / "a.csv", OUTPUT=tmp_path / "l'été.gpkg")["OUTPUT"]
    scratch, saved = rows_of(run("importoccurrences", INPUT=tmp_path / "a.csv")["OUTPUT"]), QgsVectorLayer(path)
    pd.testing.assert_frame_equal(rows_of(saved).iloc[:, 1:].set_axis(scratch.columns, axis=1), scratch)
    assert (saved.crs().authid(), saved.featureCount(), saved.extent()) == (
        "EPSG:4326",
        2,
        QgsRectangle(1.5, -4, 30, 2),
    )
    assert saved.hasSpatialIndex() == 2 and len(list(saved.getFeatures(QgsRectangle(1, 1, 2, 3)))) == 1


@pytest.fixture
def dirty(tmp_path):
    """Twelve good records on an island, then one of each fault."""
    land = np.where(np.arange(40) < 20, np.add.outer(np.arange(40.0), np.arange(40)), np.nan)
    good = [{"x": 10.15 + 0.13 * n, "y": 11 + 0.2 * n, "eventDate": "3 May 2010"} for n in range(12)]
    faults = {
        "": {"x": 12.04, "y": 12.05},
        "without coordinates": {"x": None},
        "with impossible coordinates": {"y": 95},
        "at 0, 0": {"x": 0, "y": 0},
        "at the same coordinates as another record": good[0],
        "with too uncertain a position": {"coordinateUncertaintyInMeters": 90_000},
        "outside the years": {"y": 13.7, "eventDate": "14/03/1901"},
        "of a fossil": {"basisOfRecord": "FOSSIL_SPECIMEN"},
        "captive or cultivated": {"captive_cultivated": "true"},
        "far from all other records": {"x": -100},
        "on a cell without data": {"x": 13},
    }
    pd.DataFrame([*good, *({"x": 11, "y": 13.5, **fault} for fault in faults.values())]).to_csv(
        tmp_path / "a.csv", index=False
    )
    return {
        "OCCURRENCES": tmp_path / "a.csv",
        "PREDICTORS": [raster(tmp_path / "land.tif", land, (10, 14), 0.1)],
    }, list(faults)


def test_cleaning_gives_each_rejected_record_its_reason(run, dirty):
    inputs, reasons = dirty
    result = run("cleanoccurrences", **inputs, FIRST_YEAR=1950)
    kept = rows_of(result["OUTPUT"])
    assert list(rows_of(result["REJECTED"])["reason"]) == reasons[1:] and len(kept) == 13
    assert kept.iloc[-1][["_x", "_y", "moved_km"]].tolist() == pytest.approx([11.95, 12.05, 9.8], abs=0.01)
    assert len(rows_of(run("cleanoccurrences", OCCURRENCES=inputs["OCCURRENCES"])["OUTPUT"])) == 15


def test_the_main_job_applies_the_safe_rules(run, dirty):
    result = run("modelspecies", **dirty[0], LEARNER="glm", RECORDS="memory:")
    fates = rows_of(result["RECORDS"])["fate"]
    assert (fates == "used").sum() == 14 and {"of a fossil", "at 0, 0", "with too uncertain a position"} < set(fates)
    assert "Moved 1 record ashore" in text_of(result["REPORT"])


def test_a_lattice_in_a_range_has_true_spacing_and_avoids_gaps(run):
    rows = [("POLYGON((0 50, 10 50, 10 70, 0 70, 0 50))", 1), ("POLYGON((2 55, 8 55, 8 60, 2 60, 2 55))", 0)]
    area = layer("Polygon?crs=EPSG:4326&field=CODE:integer", rows)
    found = rows_of(run("rangepoints", RANGE=area, SPACING=40)["OUTPUT"])
    positions, ruler = geocentric(found["_x"], found["_y"]), QgsDistanceArea()
    ruler.setEllipsoid("WGS84")
    km2 = np.subtract(*(ruler.measureArea(QgsGeometry.fromWkt(wkt).densifyByCount(20)) for wkt, _ in rows)) / 1e6
    assert len(found) == pytest.approx(km2 / 1600, rel=0.03)
    assert np.median(cKDTree(positions).query(positions, 2)[0][:, 1]) == pytest.approx(40, abs=0.2)
    found = rows_of(run("rangepoints", RANGE=area, METHOD="random", COUNT=300)["OUTPUT"])
    assert len(found) == 300 and not (found["_x"].between(2.01, 7.99) & found["_y"].between(55.01, 59.99)).any()


def test_the_range_of_american_beech(run, data):
    beech, feedback = QgsVectorLayer(str(data / "ranges/fagugran.shp")), Feedback()
    found = rows_of(run("rangepoints", feedback, RANGE=beech, COUNT=319)["OUTPUT"])
    occupied = QgsGeometry.collectGeometry([f.geometry() for f in beech.getFeatures() if f["CODE"] == 1])
    assert len(found) == pytest.approx(319, rel=0.06) and "no CRS" in feedback.text
    assert max(occupied.distance(QgsGeometry.fromPointXY(QgsPointXY(*p))) for p in zip(found["_x"], found["_y"])) < 1e-3


def test_pseudo_absences_in_a_ring_and_in_unlike_environments(run, small):
    found = rows_of(run("pseudoabsences", **small, INNER_DISTANCE=20, DISTANCE=35)["OUTPUT"])
    ones, zeros = (geocentric(rows["_x"], rows["_y"]) for _, rows in found.groupby(1 - found["presence"]))
    gaps = cKDTree(ones).query(zeros)[0]
    assert 19.99 < gaps.min() < 20.5 and 34 < gaps.max() < 35.01
    rain = [path for path in small["PREDICTORS"] if "annual_rain" in path]
    points = run("pseudoabsences", **{**small, "PREDICTORS": rain}, METHOD="dissimilar")["OUTPUT"]
    found = rows_of(run("samplerasters", INPUT=points, PREDICTORS=rain)["OUTPUT"])
    away = (found["annual_rain"] - found.query("presence == 1")["annual_rain"].mean()).abs()
    assert away[found["presence"] == 0].min() == pytest.approx(away[found["presence"] == 1].quantile(0.95), rel=0.01)


@pytest.mark.parametrize(("west", "width"), [(170, 20), (-180, 360)])
def test_a_study_area_across_the_date_line(run, tmp_path, west, width):
    random, wet = (
        np.random.default_rng(0),
        np.tile(np.cos(np.radians(8 * (west + np.arange(width * 4) / 4 - 180))), (40, 1)),
    )
    x = (random.normal(180, 2, 150).clip(174.1, 185.9) + 180) % 360 - 180
    pd.DataFrame({"lon": x, "lat": random.uniform(-19, -11, 150)}).to_csv(tmp_path / "a.csv", index=False)
    halves = (
        "MULTIPOLYGON(((173 -20,180 -20,180 -10,173 -10,173 -20)),((-180 -20,-173 -20,-173 -10,-180 -10,-180 -20)))"
    )
    inputs = {"OCCURRENCES": tmp_path / "a.csv", "PREDICTORS": [raster(tmp_path / "wet.tif", wet, (west, -10), 0.25)]}
    for area in ({"DISTANCE": 300}, {"STUDY_AREA": layer("MultiPolygon?crs=EPSG:4326", [(halves,)])}):
        result = run("modelspecies", **inputs, **area, LEARNER="glm", OUTPUT="memory:")
        zeros = rows_of(result["OUTPUT"]).query("presence == 0")["_x"]
        assert zeros.abs().between(170, 180).all() and 0.4 < (zeros < 0).mean() < 0.6 and result["AUC"] > 0.65


def test_the_cost_of_each_layers_gaps_is_reported(run, small, tmp_path):
    patchy = np.ones((240, 340)) * np.arange(340)
    patchy[:, :100] = np.nan
    feedback, layers = Feedback(), [*small["PREDICTORS"], raster(tmp_path / "patchy.tif", patchy, (-45, 33), 1 / 60)]
    run("pseudoabsences", feedback, **{**small, "PREDICTORS": layers})
    assert (
        " to patchy." in feedback.text
        and "%" in feedback.text.split("of the area: ")[1]
        and "Moved" not in feedback.text
    )


def test_an_aligned_stack_is_cropped_masked_and_still_categorical(run, small, tmp_path):
    mask = layer("Polygon?crs=EPSG:4326", [("POLYGON((-43 30, -42 30, -42 31, -43 30))",)])
    layers = run("alignrasters", PREDICTORS=small["PREDICTORS"], MASK=mask)["LAYERS"]
    stack, ours = RasterStack.open(layers), cells(layers[0])
    assert stack.categorical == ["landcover"] and stack.names == RasterStack.open(small["PREDICTORS"]).names
    assert ours.shape == (60, 60) and np.isfinite(ours).mean() == pytest.approx(0.5, abs=0.02)
    np.testing.assert_array_equal(ours[ours > 0], cells(min(small["PREDICTORS"]))[120:180, 120:180][ours > 0])
    grid = raster(tmp_path / "grid.tif", np.zeros((10, 12)), (750_000, 3_460_000), 5000, 32623)
    utm = RasterStack.open(run("alignrasters", PREDICTORS=small["PREDICTORS"], GRID=grid)["LAYERS"])
    assert utm.window.shape == (10, 12) and set(utm.read_tile(utm.window)[1][1]) <= {1, 2, 3, 4, 5}


def test_aligning_to_an_extent_off_the_rasters_is_refused(run, small):
    """QGIS never frees the frames of a failed call, so a test that provokes one must hold no open raster."""
    with pytest.raises(QgsProcessingException, match="does not overlap"):
        run("alignrasters", PREDICTORS=small["PREDICTORS"], EXTENT="0,1,0,1 [EPSG:4326]")


def test_a_layer_that_also_covers_the_sea_is_no_gap_in_the_others(run, small, tmp_path):
    feedback, everywhere = Feedback(), raster(tmp_path / "all.tif", np.ones((240, 340)), (-45, 33), 1 / 60)
    run("pseudoabsences", feedback, **{**small, "PREDICTORS": [*small["PREDICTORS"], everywhere]})
    assert "lack data" not in feedback.text
