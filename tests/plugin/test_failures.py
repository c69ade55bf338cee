"""The messages for particular mistakes. test_faults.py has the faults that every algorithm can meet."""

import gc
import shutil
from pathlib import Path

import numpy as np
import pytest
from qgis.core import QgsProcessingException
from support import Feedback, layer, raster, rows_of

from redstart.algorithms.rasters.stack import RasterStack


@pytest.fixture
def fails(run, tmp_path):
    folder = tmp_path / "outputs"
    folder.mkdir()
    (folder / "map.tif").write_text("an earlier map")
    files = {"SUITABILITY": "map.tif", "REPORT": "report.html", "OUTPUT": "table.gpkg", "MODEL": "model.redstart"}

    def fails(algorithm, message, feedback=None, **parameters):
        with pytest.raises(QgsProcessingException, match=message) as caught:
            run(algorithm, feedback, **{**{key: folder / name for key, name in files.items()}, **parameters})
        assert "Traceback" not in str(caught.value)
        assert [(path.name, path.read_text()) for path in folder.iterdir()] == [("map.tif", "an earlier map")]

    return fails


def moved(small, change, crs="EPSG:4326", most=None):
    found = rows_of(small["OCCURRENCES"])[:most]
    rows = [("POINT({} {})".format(*change(x, y)),) for x, y in zip(found["_x"], found["_y"])]
    return {**small, "OCCURRENCES": layer(f"Point?crs={crs}", rows)}


@pytest.mark.parametrize("algorithm", ["modelspecies", "pseudoabsences"])
def test_records_that_miss_the_rasters(fails, small, algorithm):
    fails(algorithm, "None of the 400 records.*swapped, 400 would", **moved(small, lambda x, y: (y, x)))
    fails(
        algorithm, "None of the 400 records.*Swapping X and Y does not help", **moved(small, lambda x, y: (x + 90, y))
    )


def test_too_few_records(fails, small):
    fails("modelspecies", "too few records .4 records", **moved(small, lambda x, y: (x, y), most=4))
    fails("modelspecies", "1 used, 399 in the same cell", **moved(small, lambda x, y: (-42, 31)))


def test_bad_rasters(fails, small, tmp_path):
    def plus(path):
        return {**small, "PREDICTORS": [*small["PREDICTORS"], str(path)]}

    fails("modelspecies", "“soil” matches none of the predictors", **small, CATEGORICAL="soil")
    fails("modelspecies", "“bare” has no CRS", **plus(raster(tmp_path / "bare.tif", [[1]], (5e5, 4e6), 30, None)))
    fails("modelspecies", "“blank” lacks data", **plus(raster(tmp_path / "blank.tif", [[np.nan]], (-46, 34), 8)))
    fails("modelspecies", "gone.tif cannot be opened", **plus(tmp_path / "gone.tif"))
    fails("modelspecies", "“records” cannot be read|not a raster", **plus(small["OCCURRENCES"]))


def test_bad_settings(fails, small):
    fails("modelspecies", "cannot be xgboost. Choose from ensemble, maxent", **small, LEARNER="xgboost")
    fails("modelspecies", "cannot be 1. Give a number from 2 to 100", **small, FOLDS=1)
    fails("modelspecies", "PREDICTORS. is required", OCCURRENCES=small["OCCURRENCES"])


def test_a_predictor_missing_at_prediction(run, fails, small, table):
    model = run("trainmodel", SAMPLES=table, LEARNER="glm")["MODEL"]
    layers = [path for path in small["PREDICTORS"] if "soil_ph" not in path]
    fails("predictraster", "needs “soil_ph”, but the rasters given", MODEL=model, PREDICTORS=layers)
    fails("predictpoints", "but the fields given", MODEL=model, SAMPLES=small["OCCURRENCES"])
    fails("predictpoints", "not a Redstart model", MODEL=table, SAMPLES=table)
    fails("predictpoints", "Only the learner “maxent”", MODEL=model, SAMPLES=table, SCALE="raw")


def test_bad_destinations(fails, small, table, tmp_path):
    copy = Path(shutil.copy(table, tmp_path))
    fails("assignfolds", "is also an input", SAMPLES=copy, OUTPUT=f"ogr:dbname='{copy}' table=\"samples\" (geom)")
    assert len(rows_of(copy)) == len(rows_of(table))
    fails("modelspecies", "Two outputs", **small, REPORT=tmp_path / "a.html", MODEL=tmp_path / "a.html")
    inputs = {"INPUT": small["OCCURRENCES"], "PREDICTORS": small["PREDICTORS"]}
    fails("samplerasters", "Shapefile would cut", **inputs, OUTPUT=tmp_path / "outputs" / "samples.shp")


@pytest.mark.parametrize("percent", [1, 99])
def test_cancelling_the_main_job_at_either_end(fails, small, percent):
    fails("modelspecies", "Cancelled", Feedback(cancel_at=percent), **small, TREES=5)


def test_a_failed_run_keeps_no_raster_open(fails, small):
    def stacks():
        return sum(type(item) is RasterStack for item in gc.get_objects())

    gc.collect()
    before = stacks()
    fails("pseudoabsences", "None of the 400 records", **moved(small, lambda x, y: (y, x)))
    fails("modelspecies", "Cancelled", Feedback(cancel_at=15), **small)
    assert stacks() == before
