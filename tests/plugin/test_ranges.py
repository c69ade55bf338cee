"""The main job's maps and areas on rasters of the world, and the verdict wherever its model is used."""

import numpy as np
import pandas as pd
import pytest
from osgeo import gdal
from support import Feedback, cells, raster, rows_of, text_of

from redstart.algorithms.learners.modelfile import load_model

LATITUDE, LONGITUDE = np.meshgrid(np.arange(89.75, -90, -0.5), np.arange(-179.75, 180, 0.5), indexing="ij")
QUICK = {"TREES": 10, "COUNT": 800, "RESAMPLES": 0}


def layers(folder, warming=0):
    """A warm equator with hills on it, and rain that repeats all over the world."""
    folder.mkdir()
    hills = 3 * np.sin(LONGITUDE / 1.1) * np.sin(LATITUDE / 0.9)
    values = {
        "warmth": 28 - LATITUDE**2 / 110 + hills + warming,
        "rain": 900 + 400 * np.sin((LONGITUDE + LATITUDE) / 2),
    }
    return [raster(folder / f"{name}.tif", own.astype(np.float32), (-180, 90), 0.5) for name, own in values.items()]


@pytest.fixture(scope="module")
def world(tmp_path_factory):
    """A species of the cool hilltops of one tropical region."""
    folder, random = tmp_path_factory.mktemp("world"), np.random.default_rng(0)
    paths = layers(folder / "now")
    chance = (np.abs(LATITUDE) < 8) * (np.abs(LONGITUDE - 30) < 12) * np.exp(-1.2 * cells(paths[0]).astype(float))
    chosen = random.choice(chance.size, 120, False, chance.ravel() / chance.sum())
    records = pd.DataFrame({"longitude": LONGITUDE.ravel()[chosen], "latitude": LATITUDE.ravel()[chosen]})
    records.to_csv(folder / "records.csv", index=False)
    return {"OCCURRENCES": str(folder / "records.csv"), "PREDICTORS": paths, **QUICK}


@pytest.fixture(scope="module")
def main(run, world):
    return run("modelspecies", **world, OUTPUT="memory:")


def km2_of(path, code):
    _, _, _, north, _, _ = gdal.Open(path).GetGeoTransform()
    edges = np.sin(np.radians(north - 0.5 * np.arange(len(cells(path)) + 1)))
    return float((cells(path) == code).sum(axis=1) @ -np.diff(edges) * 6371**2 * np.radians(0.5))


def test_the_map_stays_near_and_the_poles_are_not_suitable_when_asked_for(run, world, main):
    assert cells(main["SUITABILITY"]).size < LATITUDE.size / 20
    whole = run("predictraster", MODEL=main["MODEL"], PREDICTORS=world["PREDICTORS"])
    cold = np.abs(LATITUDE) > 45
    assert cells(whole["SUITABILITY"])[cold].max() < 0.01 and (cells(whole["NO_ANALOGUE"])[cold] == 1).all()
    assert (cells(run("binarymap", SUITABILITY=whole["SUITABILITY"])["BINARY"])[cold] == 2).all()
    asked = run("modelspecies", **world, MAP_AREA="whole")
    np.testing.assert_array_equal(cells(asked["SUITABILITY"]), cells(whole["SUITABILITY"]))
    assert asked["AREA"] == pytest.approx(main["AREA"], rel=0.02) and asked["SUITABLE_AREA"] > 5 * asked["AREA"]


def test_the_areas_are_those_of_the_maps_and_every_record_is_in_the_range(run, world, main):
    assert main["AREA_LOW"] < main["AREA"] == pytest.approx(km2_of(main["RANGE"], 1), rel=0.01)
    assert main["AREA"] < main["AREA_HIGH"] and main["SUITABLE_AREA"] == pytest.approx(
        km2_of(main["BINARY"], 1), rel=0.01
    )
    at_records = run("samplerasters", INPUT=world["OCCURRENCES"], PREDICTORS=[main["RANGE"]])["OUTPUT"]
    assert (rows_of(at_records)["RANGE"] == 1).all()
    assert run("binarymap", SUITABILITY=main["SUITABILITY"])["AREA"] == main["SUITABLE_AREA"]


def test_the_scores_are_at_the_maps_threshold(main):
    presences = rows_of(main["OUTPUT"]).query("presence == 1")
    omitted = (presences["suitability"] < main["THRESHOLD_USED"]).groupby(presences["fold"]).mean().mean()
    assert load_model(main["MODEL"]).scores["omission"] == pytest.approx(omitted)


def test_the_chain_of_steps_gives_the_same_model_with_the_wider_rasters(run, world, main):
    wider = {"SAMPLES": main["OUTPUT"], "PREDICTORS": world["PREDICTORS"], "TREES": 10}
    model = run("trainmodel", **wider, FIELDS=main["SELECTED"].split(";"))["MODEL"]
    ours, theirs = (run("predictraster", MODEL=m, PREDICTORS=world["PREDICTORS"]) for m in (model, main["MODEL"]))
    np.testing.assert_allclose(cells(ours["SUITABILITY"]), cells(theirs["SUITABILITY"]), atol=1e-5)


def test_present_and_future_share_one_area_and_land_with_no_analogue_is_uncertain(run, world, main, tmp_path):
    given = {"MODEL": main["MODEL"], "PREDICTORS": world["PREDICTORS"]}
    result = run("projectmodel", **given, SCENARIOS=[*layers(tmp_path / "mild", 1), *layers(tmp_path / "hot", 9)])
    table = rows_of(result["OUTPUT"]).set_index("scenario")
    assert table["extent"].nunique() == 1 and table["extent"].iloc[0] in text_of(result["REPORT"])
    assert table["mapped_km2"].iloc[0] > km2_of(main["BINARY"], 0) + main["SUITABLE_AREA"]
    mild, key = table.loc["mild"], "percent_change_with_dispersal"
    assert mild[f"{key}_low"] < mild[key] < mild[f"{key}_high"] and mild[key] < 0 == mild["uncertain_km2"]
    assert table.loc["hot", "uncertain_km2"] > 0.8 * table.loc["present", "suitable_km2"]


@pytest.fixture(scope="module")
def scattered(world, tmp_path_factory):
    """Records that owe nothing to the predictors."""
    path, places = tmp_path_factory.mktemp("random") / "records.csv", np.random.default_rng(0).uniform(0, 25, (2, 300))
    pd.DataFrame({"species": "Aus bus", "longitude": places[0], "latitude": places[1] - 12}).to_csv(path, index=False)
    return {**world, "OCCURRENCES": str(path), "LEARNER": "glm", "BACKGROUND": "buffer", "DISTANCE": 60}


def test_a_model_without_skill_has_only_its_records_as_range_and_says_so_when_projected(run, scattered, tmp_path):
    made, feedback = run("modelspecies", **scattered, OUTPUT="memory:"), Feedback()
    assert made["SKILL"] == "none" and (cells(made["RANGE"]) == 1).sum() == rows_of(made["OUTPUT"])["presence"].sum()
    given = {"MODEL": made["MODEL"], "PREDICTORS": scattered["PREDICTORS"], "SCENARIOS": layers(tmp_path / "mild", 1)}
    text = text_of(run("projectmodel", feedback, **given)["REPORT"])
    assert (
        text.startswith("Projection of Aus bus The map does not predict")
        and "do not use or project it" in feedback.text
    )


def test_a_batch_names_no_predictor_of_a_rejected_model(run, scattered, tmp_path):
    result = run("modelmanyspecies", **scattered, SPECIES_FIELD="species", OUTPUT=tmp_path)
    text = text_of(result["REPORT"])
    assert "0 of the 1 models" in text and "1 with no skill" in text and "Which predictors matter" not in text
    assert np.nansum(cells(result["RICHNESS"])) == rows_of(result["SUMMARY"])["presences"].sum()


def test_a_sensitive_species_report_shows_no_place(run, world, main):
    text = text_of(run("modelspecies", **world, LEARNER="glm", SENSITIVE=True)["REPORT"])
    longitude = f"{pd.read_csv(world['OCCURRENCES'])['longitude'][0]:.5f}"
    for part in (longitude, "°E", "Dots are the records", "Where the folds lie", "Orange ticks"):
        assert part not in text and part in text_of(main["REPORT"])


def test_absences_give_a_probability_and_are_counted_apart_in_the_methods(run, world, tmp_path):
    random, warmth = np.random.default_rng(1), cells(world["PREDICTORS"][0]).ravel()
    sites = random.choice(np.flatnonzero((np.abs(LATITUDE) < 10) & (np.abs(LONGITUDE - 30) < 20)), 1000, False)
    there = random.random(1000) < 0.5 / (1 + np.exp(1.5 * (warmth[sites] - 26.5)))
    survey = {"longitude": LONGITUDE.ravel()[sites], "latitude": LATITUDE.ravel()[sites], "presence": there.astype(int)}
    pd.DataFrame(survey).to_csv(tmp_path / "survey.csv", index=False)
    result = run("modelspecies", **{**world, "OCCURRENCES": tmp_path / "survey.csv"}, OUTPUT="memory:")
    text = text_of(result["REPORT"])
    assert rows_of(result["OUTPUT"])["suitability"].mean() == pytest.approx(there.mean(), abs=0.005)
    assert result["BRIER"] < there.var() and "Probability of presence map" in text and "not a probability" not in text
    assert f"Of {there.sum()} records of presence, {there.sum()} remained" in text
    assert f"compared with {(~there).sum()} absences" in text
