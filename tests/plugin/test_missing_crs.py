"""Projected grids without a CRS, as Maxent takes them, give the same results as grids with one."""

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from outcomes import refusal
from support import cells, raster, rows_of

from redstart import api

X, Y = np.meshgrid(np.arange(40.0), np.arange(40.0))
QUICK = {"LEARNER": "glm", "SELECTION": "none", "RESAMPLES": 0, "FOLDS": 2, "COUNT": 300}


def grids(folder, epsg=None, rise=0, north=4_040_000):
    folder.mkdir()
    layers = {"heat": X / 2 + np.sin(Y) + rise, "rain": 500 + 10 * Y + np.cos(X)}
    return [raster(folder / f"{name}.tif", values, (500_000, north), 1000, epsg) for name, values in layers.items()]


@pytest.fixture(scope="module")
def study(run, tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("study"), np.random.default_rng(0)
    sites = {"x": random.uniform(520e3, 540e3, 60), "y": random.uniform(4000e3, 4040e3, 60)}
    pd.DataFrame(sites).to_csv(folder / "sites.csv", index=False)
    records = run("importoccurrences", INPUT=folder / "sites.csv", CRS="EPSG:32630", OUTPUT=folder / "sites.gpkg")
    return records["OUTPUT"], grids(folder / "bare"), grids(folder / "placed", 32630), folder


def same_map(first, second):
    np.testing.assert_array_equal(cells(first), cells(second))
    assert gdal.Open(str(first)).GetSpatialRef().IsSame(gdal.Open(str(second)).GetSpatialRef())


def test_the_records_place_the_grids_and_the_model_places_those_of_later_steps(run, study, tmp_path):
    records, bare, placed, _ = study
    main, expected = (run("modelspecies", OCCURRENCES=records, PREDICTORS=p, **QUICK) for p in (bare, placed))
    same_map(main["SUITABILITY"], expected["SUITABILITY"])
    same_map(run("predictraster", MODEL=main["MODEL"], PREDICTORS=bare)["SUITABILITY"], expected["SUITABILITY"])
    tables = [
        rows_of(run("projectmodel", MODEL=main["MODEL"], PREDICTORS=now, SCENARIOS=later)["OUTPUT"])
        for now, later in ((bare, grids(tmp_path / "a", rise=2)), (placed, grids(tmp_path / "b", 32630, 2)))
    ]
    pd.testing.assert_frame_equal(*(table.drop(columns=["scenario", "group"]) for table in tables))
    elsewhere = grids(tmp_path / "elsewhere", north=200_000)
    assert "has no CRS" in refusal(run, "predictraster", MODEL=main["MODEL"], PREDICTORS=elsewhere)
    assert "has no CRS" in refusal(run, "modelspecies", OCCURRENCES=records, PREDICTORS=elsewhere)


def test_the_single_steps_carry_the_crs_along(run, study):
    records, bare, placed, _ = study
    assert run("checkinputs", OCCURRENCES=records, PREDICTORS=bare)["READY"]
    points = run("pseudoabsences", OCCURRENCES=records, PREDICTORS=bare, COUNT=300)["OUTPUT"]
    samples = run("samplerasters", INPUT=points, PREDICTORS=bare)["OUTPUT"]
    model = run("trainmodel", SAMPLES=samples, LEARNER="glm")["MODEL"]
    same_map(*(run("predictraster", MODEL=model, PREDICTORS=p)["SUITABILITY"] for p in (bare, placed)))


def test_python_places_the_grids_too(study, tmp_path):
    _, bare, _, folder = study
    result = api.model_species(folder / "sites.csv", bare, tmp_path, crs="EPSG:32630", learner="glm", selection="none")
    assert "UTM zone 30N" in gdal.Open(str(result.suitability)).GetProjection()
    with pytest.raises(api.InputError, match="not a known CRS"):
        api.model_species(folder / "sites.csv", bare, tmp_path, crs="UTM thirty")
