"""Survey sites on a small landscape, where the right ones are known."""

import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException
from scipy.spatial.distance import cdist, pdist
from support import ROOT, Feedback, cells, layer, raster, rows_of, text_of

from redstart import api
from redstart.algorithms.conservation.sites import most_informative
from redstart.algorithms.geodesy import geocentric
from redstart.algorithms.learners.modelfile import load_model


@pytest.fixture(scope="module")
def given(run, tmp_path_factory):
    """The species likes middling heat, which runs from north to south, but was recorded only in the south."""
    folder, random = tmp_path_factory.mktemp("survey"), np.random.default_rng(0)
    x = np.tile(np.arange(40.0), (40, 1))
    grids = {"heat": x + random.normal(0, 0.3, x.shape), "rain": random.normal(size=x.shape)}
    layers = [raster(folder / f"{name}.tif", np.float32(values), (10, 4), 0.1) for name, values in grids.items()]
    known = pd.DataFrame({"longitude": random.normal(12, 0.2, 50), "latitude": random.uniform(0.1, 1, 50)})
    known.to_csv(folder / "records.csv", index=False)
    inputs = {"OCCURRENCES": folder / "records.csv", "PREDICTORS": layers}
    points = run("pseudoabsences", **inputs, METHOD="extent", COUNT=800)["OUTPUT"]
    samples = run("samplerasters", INPUT=points, PREDICTORS=layers)["OUTPUT"]
    return {**inputs, "MODEL": run("trainmodel", SAMPLES=samples, LEARNER="maxent")["MODEL"], "DISTANCE": 600}


@pytest.mark.parametrize("aim", ["populations", "model"])
def test_sites_are_ranked_and_spaced(run, given, aim):
    result = run("surveysites", **given, AIM=aim, COUNT=6, SPACING=45)
    sites, known = rows_of(result["OUTPUT"]), pd.read_csv(given["OCCURRENCES"]).to_numpy()
    places = geocentric(sites["_x"].to_numpy(), sites["_y"].to_numpy())
    nearest = cdist(places, geocentric(*known.T)).min(axis=1)
    assert sites["rank"].tolist() == [1, 2, 3, 4, 5, 6] and sites["score"].is_monotonic_decreasing
    assert pdist(places).min() > 44.99 and nearest.min() > 44.99
    assert sites["nearest_record_km"].to_numpy() == pytest.approx(nearest, rel=1e-3)
    suitability = cells(run("predictraster", MODEL=given["MODEL"], PREDICTORS=given["PREDICTORS"])["SUITABILITY"])
    there = suitability[((4 - sites["_y"]) * 10).astype(int), ((sites["_x"] - 10) * 10).astype(int)]
    assert sites["suitability"].to_numpy() == pytest.approx(there, abs=1e-5)
    assert (abs(sites["_x"] - 12).max() < 0.35) == (aim == "populations")
    assert sites["reason"][0] in text_of(result["REPORT"])
    same = api.survey_sites(
        *map(given.get, ("MODEL", "PREDICTORS", "OCCURRENCES")), aim=aim, sites=6, spacing_km=45, distance_km=600
    )
    assert same["reason"].tolist() == sites["reason"].tolist()


def test_each_site_counts_as_known_for_the_next():
    space = np.array([[10.0], [9.9], [5], [1]])
    choice = most_informative(np.ones(4), space, np.zeros((1, 1)), 100 * np.eye(4), np.ones(4, bool), 3, 1)
    assert choice.cells.tolist() == [0, 2, 3] and choice.scores.tolist() == [10, 5, 1]


def test_polygons_bound_the_sites_and_absences_count_as_surveyed(run, given, tmp_path):
    north = layer("Polygon?crs=EPSG:4326", [["POLYGON((11.5 3, 12.5 3, 12.5 4, 11.5 4, 11.5 3))"]])
    sites = rows_of(run("surveysites", log := Feedback(), **given, AREAS=north, SPACING=60)["OUTPUT"])
    assert sites["_y"].min() > 3 and len(sites) < 9 and "room for only" in log.text
    visited = pd.concat([pd.read_csv(given["OCCURRENCES"]).assign(presence=1), sites[:1].assign(presence=0)])
    visited[["longitude", "latitude", "presence"]].to_csv(tmp_path / "visited.csv", index=False)
    later = run("surveysites", **{**given, "OCCURRENCES": tmp_path / "visited.csv"}, AREAS=north, SPACING=60)
    moves = rows_of(later["OUTPUT"])[["_x", "_y"]] - sites[["_x", "_y"]].iloc[0]
    assert np.hypot(*moves.to_numpy().T).min() > 0.5


def test_no_room_is_an_error(run, given):
    with pytest.raises(QgsProcessingException, match="Lower the spacing"):
        run("surveysites", **given, SPACING=5000)
    elsewhere = layer("Polygon?crs=EPSG:4326", [["POLYGON((50 3, 51 3, 51 4, 50 3))"]])
    with pytest.raises(QgsProcessingException, match="No cell with data has its centre in the given polygons"):
        run("surveysites", **given, AREAS=elsewhere)


@pytest.mark.parametrize("name", ["format1/maxent", "format1/reduced", "format2/reduced", "format2/calibrated"])
def test_stored_models_of_every_format(run, tmp_path, name):
    path, random = ROOT / f"tests/models/{name}.redstart", np.random.default_rng(0)
    layers = [
        raster(tmp_path / f"{p.name}.tif", random.choice(p.levels or np.linspace(p.low, p.high, 99)[30:70], (10, 10)))
        for p in load_model(path).predictors
    ]
    known = layer("Point?crs=EPSG:4326", [["POINT(1.5 1.5)"], ["POINT(2.5 1.5)"]])
    result = run("surveysites", MODEL=path, PREDICTORS=layers, OCCURRENCES=known, AIM="model", CHECK_UNITS=False)
    sites = rows_of(result["OUTPUT"])
    assert len(sites) == 20 and (sites["deviation"] > 0).all()
