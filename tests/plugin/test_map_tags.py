"""A threshold follows a map to its scale, and is refused for the map of another model."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from osgeo import gdal
from outcomes import refusal
from support import ROOT, Feedback, cells, rows_of

from redstart.algorithms.defaults import MAXENT_SCALES
from redstart.algorithms.learners.modelfile import load_model, save_model
from redstart.algorithms.learners.scales import convert
from redstart.algorithms.mapping.map_tag import model_identity, read_tag
from redstart.algorithms.rasters.sources import RasterSource

QUICK = {"SELECTION": "none", "RESAMPLES": 0, "FOLDS": 2, "COUNT": 500}


@pytest.fixture(scope="module", params=["cloglog", "raw"])
def made(run, small, request):
    """A MaxEnt model with its own map, and the same map on each scale."""
    main = run("modelspecies", **{**small, **QUICK}, LEARNER="maxent", SCALE=request.param)
    given = {"MODEL": main["MODEL"], "PREDICTORS": small["PREDICTORS"]}
    return main, {scale: run("predictraster", **given, SCALE=scale)["SUITABILITY"] for scale in MAXENT_SCALES}


@pytest.fixture(scope="module")
def other(run, small):
    return run("modelspecies", **{**small, **QUICK}, LEARNER="glm")


@given(st.floats(1e-6, 0.999), st.permutations(MAXENT_SCALES), st.floats(0, 12))
def test_a_value_comes_back_from_any_round_of_scales(value, scales, entropy):
    found = value
    for source, target in zip(["cloglog", *scales], [*scales, "cloglog"]):
        found = convert(found, source, target, entropy)
    assert found == pytest.approx(value)


def test_a_typical_presence_has_the_published_values():
    assert convert(np.exp(-7), "raw", "logistic", 7) == pytest.approx(0.5)
    assert convert(0.5, "logistic", "cloglog", 7) == pytest.approx(1 - 1 / np.e)


def test_the_binary_map_is_the_same_from_every_scale(run, made):
    main, maps = made
    expected = cells(main["BINARY"]) == 1
    for path in maps.values():
        for model in (main["MODEL"], None):
            found = cells(run("binarymap", SUITABILITY=path, MODEL=model)["BINARY"])
            assert expected.any() and ((found == 1) == expected).all()


@pytest.mark.parametrize("by", ["MODEL", "THRESHOLD"])
def test_an_unchanged_climate_changes_no_range(run, made, by):
    main, maps = made
    threshold = {by: main["MODEL"] if by == "MODEL" else 0.3}
    done = run("rangechange", PRESENT=maps["logistic"], FUTURES=[maps["cloglog"], maps["raw"]], **threshold)
    table = rows_of(done["OUTPUT"])[1:]
    assert (table["kept_km2"] > 0).all() and (table[["lost_km2", "gained_km2"]] == 0).all(axis=None)
    agreement = cells(next(path for path in done["LAYERS"] if "agreement" in path))
    assert set(agreement[np.isfinite(agreement)]) == {0, 1}


def test_records_score_the_same_on_every_scale(run, small, made):
    main, maps = made
    some = run("native:extractbyexpression", INPUT=small["OCCURRENCES"], EXPRESSION="$id % 2", OUTPUT="memory:")
    given = {"OCCURRENCES": some["OUTPUT"], "MODEL": main["MODEL"], "COUNT": 300}
    scores = [run("scorerecords", **given, SUITABILITY=path)["TSS"] for path in maps.values()]
    assert scores[0] > 0.3 and scores == [scores[0]] * 3


def test_the_map_of_another_model_takes_only_a_threshold_given_as_a_value(run, made, other):
    main, maps = made
    assert "made by another model" in refusal(run, "binarymap", SUITABILITY=other["SUITABILITY"], MODEL=main["MODEL"])
    both = {"PRESENT": other["SUITABILITY"], "FUTURES": [maps["cloglog"]]}
    assert "made by another model" in refusal(run, "rangechange", **both)
    assert not refusal(run, "rangechange", **both, THRESHOLD=0.5)
    assert "on another scale" in refusal(run, "rangechange", **{**both, "FUTURES": [maps["raw"]]}, THRESHOLD=0.5)


def test_a_map_without_a_tag_is_taken_to_be_on_the_models_scale(run, made, tmp_path):
    main, feedback = made[0], Feedback()
    file = gdal.Translate(bare := str(tmp_path / "bare.tif"), main["SUITABILITY"])
    file.GetRasterBand(1).SetMetadata({})
    del file
    area = run("binarymap", feedback, SUITABILITY=bare, MODEL=main["MODEL"])["AREA"]
    # Without a tag, cells with no analogue are not set apart.
    assert area == pytest.approx(main["SUITABLE_AREA"], rel=0.01) and "not record its scale" in feedback.text
    assert "There is no threshold" in refusal(run, "binarymap", SUITABILITY=bare)


def test_projected_and_aligned_maps_keep_the_tag(run, small, made):
    main = made[0]
    projected = run("projectmodel", MODEL=main["MODEL"], SCENARIOS=small["PREDICTORS"])["LAYERS"]
    aligned = run("alignrasters", PREDICTORS=[main["SUITABILITY"]])["LAYERS"][0]
    paths = main["SUITABILITY"], next(path for path in projected if path.endswith("suitability.tif")), aligned
    first, *others = (read_tag(RasterSource(path)) for path in paths)
    assert first.thresholds and others == [first] * 2


def test_a_models_identity_is_that_of_its_learner(other, tmp_path):
    old = [model_identity(load_model(path)) for path in (ROOT / "tests/models/format1").glob("*.redstart")]
    assert len(set(old)) == len(old) > 5
    model = load_model(other["MODEL"])
    save_model(replace(model, scores={}, settings={**model.settings, "species": "Aus bus"}), tmp_path / "a.redstart")
    assert model_identity(load_model(tmp_path / "a.redstart")) == read_tag(RasterSource(other["SUITABILITY"])).model
