import json

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from qgis.core import QgsRasterLayer, QgsVectorLayer
from sklearn.naive_bayes import GaussianNB
from support import cells

from redstart import api

QUICK = {"learner": "maxent", "background": api.BackgroundSettings(points=1500)}


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    records, rasters = api.example_data(tmp_path_factory.mktemp("api"))
    for path in rasters:
        if path.stem not in ("summer_temperature", "annual_rain", "landcover", "soil_ph"):
            path.unlink()
    return records, [path for path in rasters if path.exists()]


def test_it_gives_what_the_algorithm_gives(inputs, run, tmp_path):
    """From a frame and a folder here, and from files there."""
    records, rasters = inputs
    ours = api.model_species(pd.read_csv(records), records.parent, tmp_path / "new", **QUICK)
    theirs = run("modelspecies", OCCURRENCES=records, PREDICTORS=list(map(str, rasters)), LEARNER="maxent", COUNT=1500)
    assert ours.auc == theirs["AUC"] and ours.selected == theirs["SELECTED"].split(";")
    maps = [gdal.Open(str(path)).ReadAsArray() for path in (ours.suitability, theirs["SUITABILITY"])]
    np.testing.assert_array_equal(*maps)
    assert f"AUC is {ours.auc:.2f}" in str(ours) and ours.report.is_file() and ours.model.is_file()


def test_the_steps_give_what_the_algorithms_give(inputs, run, tmp_path):
    records, rasters = inputs[0], list(map(str, inputs[1]))
    clean = run("cleanoccurrences", OCCURRENCES=run("importoccurrences", INPUT=records)["OUTPUT"], PREDICTORS=rasters)
    points = run("pseudoabsences", OCCURRENCES=clean["OUTPUT"], PREDICTORS=rasters, COUNT=800)["OUTPUT"]
    table = run("samplerasters", INPUT=points, PREDICTORS=rasters)["OUTPUT"]
    chosen = run("selectpredictors", SAMPLES=table, LEARNER="maxent", RESAMPLES=0)
    saved = run("trainmodel", SAMPLES=table, FIELDS=chosen["SELECTED"], LEARNER="forest")["MODEL"]
    mapped = run("predictraster", MODEL=saved, PREDICTORS=rasters)["SUITABILITY"]

    drawn = api.draw_background(api.clean_records(api.read_records(records), rasters), rasters, points=800)
    samples = api.sample_rasters(drawn, rasters)
    selection = api.select_predictors(samples, learner="maxent", resamples=0)
    assert (selection.selected, selection.auc) == (chosen["SELECTED"].split(";"), chosen["AUC"])
    assert api.evaluate_model(samples, "glm").auc == run("evaluatemodel", SAMPLES=table, LEARNER="glm")["AUC"]
    model = api.train_model(samples, "forest", predictors=selection.selected)
    assert model.thresholds == api.load_model(saved).thresholds
    np.testing.assert_array_equal(api.predict_raster(model, rasters, tmp_path / "map.tif").read(), cells(mapped))


def test_layers_count_as_the_project_shows_them(inputs, run, tmp_path):
    records, path = api.read_records(inputs[0]), inputs[1][0]
    file = run("importoccurrences", INPUT=inputs[0], OUTPUT=tmp_path / "records.gpkg")["OUTPUT"]
    layer, limit = QgsVectorLayer(file), records["latitude"].median()
    layer.setSubsetString(f"latitude > {limit}")
    found = api.sample_rasters(layer, [QgsRasterLayer(str(path), "renamed")])
    expected = api.sample_rasters(records[records["latitude"] > limit], path)
    assert found["renamed"].tolist() == expected[path.stem].tolist()
    north = str(tmp_path / "north.geojson")
    with open(north, "w") as file:
        ring = [[-60, limit], [60, limit], [60, 80], [-60, 80], [-60, limit]]
        json.dump({"type": "Polygon", "coordinates": [ring]}, file)
    areas = [api.draw_background(records, path, points=50, polygons=area) for area in (north, QgsVectorLayer(north))]
    assert areas[0].equals(areas[1]) and areas[0]["latitude"].min() > limit - 0.1


def test_the_main_job_takes_estimators(inputs, tmp_path):
    settings = {**QUICK, "learner": GaussianNB(), "selection": api.ForwardSelector(max_predictors=2)}
    result = api.model_species(*inputs, tmp_path, **settings)
    assert len(result.selected) == 2 and result.model is None and not (tmp_path / "model.redstart").exists()
    again = api.predict_raster(result, inputs[1], tmp_path / "again.tif")
    np.testing.assert_array_equal(again.read(), cells(result.suitability))
    assert "<img" in result._repr_html_() and "<svg" in result.plot_range()._repr_svg_()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"records": "nowhere.csv"}, "no file of records"),
        ({"records": pd.DataFrame({"a": [1], 2: [3]})}, "has a position"),
        ({"rasters": ["nowhere.tif"]}, "cannot be read"),
        ({"learner": "magic"}, "no learner"),
        ({"selection": "none", "max_predictors": 2}, "takes no max_predictors"),
        ({"categorical": "soil"}, "soil"),
    ],
)
def test_bad_input_is_explained_and_leaves_nothing(inputs, tmp_path, changes, message):
    with pytest.raises(api.InputError, match=message):
        api.model_species(**{"records": inputs[0], "rasters": inputs[1], "folder": tmp_path / "out", **changes})
    assert not list(tmp_path.iterdir())
