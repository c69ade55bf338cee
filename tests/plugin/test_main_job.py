import re
import shutil
from pathlib import Path

import numpy as np
import processing
import pytest
from osgeo import gdal
from qgis.core import QgsProject, QgsRasterLayer
from scipy import ndimage
from support import Feedback, cells, raster, rows_of, text_of

from redstart.algorithms.learners import LEARNERS
from redstart.algorithms.learners.modelfile import load_model


@pytest.fixture(scope="module")
def result(run, example):
    feedback = Feedback()
    inputs = {"OCCURRENCES": example["OCCURRENCES"], "PREDICTORS": example["LAYERS"]}
    return {**run("modelspecies", feedback, **inputs, RECORDS="memory:", OUTPUT="memory:"), "feedback": feedback}


def test_it_finds_the_true_drivers_and_the_true_map(result, example):
    assert sorted(result["SELECTED"].split(";")) == example["DRIVERS"].split(";")
    ours, truth = cells(result["SUITABILITY"]), cells(example["TRUTH"])
    np.testing.assert_array_equal(np.isnan(ours), np.isnan(truth))
    assert np.corrcoef(ours[ours >= 0], truth[ours >= 0])[0, 1] > 0.85
    assert 0.5 < result["AUC_LOW"] < result["AUC"] < result["AUC_HIGH"] < 1


def test_the_report_is_complete_and_self_contained(result):
    text = text_of(result["REPORT"])
    assert text.startswith("Distribution model of Avis exemplaris The map predicts held-out records well, and its")
    parts = ["Take care", "Suitability map", "Why each", "Correlation between", "Importance", "Response curves"]
    places = [text.index(part) for part in [*parts, "Scores on held-out folds", "What became", "Settings"]]
    assert places == sorted(places)
    addresses = re.findall(r'(?:src|href)="(.{5})', Path(result["REPORT"]).read_text(encoding="utf-8"))
    assert addresses == ["data:"] * 8 * 3, "each figure is shown, and offered as SVG and PNG"


def test_every_record_is_accounted_for(result):
    records, samples = rows_of(result["RECORDS"]), rows_of(result["OUTPUT"])
    assert len(records) == 400 and (records["fate"] == "used").sum() == samples["presence"].sum()
    assert set(samples["fold"]) == {1, 2, 3, 4, 5}


def test_progress_only_rises(result):
    steps = np.array(result["feedback"].steps)
    assert len(steps) > 15 and (np.diff(steps) > -1e-6).all() and steps[-1] == 100


def test_the_saved_model_redraws_the_map(run, result, example):
    again = run("predictraster", MODEL=result["MODEL"], PREDICTORS=example["LAYERS"][::-1])
    np.testing.assert_array_equal(cells(again["SUITABILITY"]), cells(result["SUITABILITY"]))
    assert load_model(result["MODEL"]).scores["auc"] == pytest.approx(result["AUC"])


def test_a_seed_repeats_exactly(run, small):
    first, second, other = (run("modelspecies", **small, TREES=10, SEED=seed) for seed in (4, 4, 5))
    for name in ("SUITABILITY", "MODEL", "REPORT"):
        assert Path(first[name]).read_bytes() == Path(second[name]).read_bytes() != Path(other[name]).read_bytes()


def test_the_map_loads_styled_now_and_later(plugin, small, tmp_path, monkeypatch):
    monkeypatch.setattr("processing.gui.Postprocessing.iface", None, raising=False)
    settings = {**small, "LEARNER": "glm", "SUITABILITY": str(tmp_path / "map.tif")}
    processing.runAndLoadResults("redstart:modelspecies", settings)
    (loaded,) = QgsProject.instance().mapLayersByName("Suitability Avis exemplaris")
    for layer in (loaded, QgsRasterLayer(str(tmp_path / "map.tif"))):
        assert (layer.renderer().type(), layer.renderer().classificationMax()) == ("singlebandpseudocolor", 1)
    QgsProject.instance().removeAllMapLayers()


@pytest.mark.parametrize("word", [word for word in LEARNERS if word != "ensemble"])
def test_every_learner_with_five_records(run, small, tmp_path, word):
    rows_of(small["OCCURRENCES"])[["longitude", "latitude"]][:5].to_csv(tmp_path / "five.csv", index=False)
    result = run("modelspecies", **{**small, "OCCURRENCES": tmp_path / "five.csv"}, LEARNER=word)
    assert "only 5 presences" in text_of(result["REPORT"]) and np.nanmax(cells(result["SUITABILITY"])) <= 1


def test_odd_names_stay_text(run, small, tmp_path):
    folder = tmp_path / "données 数据"
    folder.mkdir()
    names = {"annual_rain": "年降水量 $x^$", "summer_temperature": "2020", "landcover": "<b>cover & 'use', الغطاء"}
    layers = [
        QgsRasterLayer(str(shutil.copy(path, folder)), names[Path(path).stem])
        for path in small["PREDICTORS"]
        if Path(path).stem in names
    ]
    settings = {**small, "PREDICTORS": layers, "CATEGORICAL": names["landcover"], "LEARNER": "maxent"}
    result = run("modelspecies", **settings, SUITABILITY=folder / "carte é.tif", OUTPUT=folder / "échantillons.gpkg")
    assert set(result["SELECTED"].split(";")) == set(names.values())
    assert all(name in text_of(result["REPORT"]) for name in names.values())
    assert "<b>" not in Path(result["REPORT"]).read_text(encoding="utf-8")
    model = run("trainmodel", SAMPLES=result["OUTPUT"], FIELDS=result["SELECTED"], LEARNER="maxent")["MODEL"]
    again = run("predictraster", MODEL=model, PREDICTORS=layers)["SUITABILITY"]
    np.testing.assert_allclose(cells(again), cells(result["SUITABILITY"]), atol=1e-6)


@pytest.mark.parametrize("sigma", [0, 2])
def test_noise_is_called_noise(run, data, tmp_path, sigma):
    sea = gdal.Open(str(data / "maghreb/bio/bio1.tif")).ReadAsArray() == -9999
    noise = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(19, *sea.shape)), (0, sigma, sigma))
    layers = raster(tmp_path / "noise.tif", np.where(sea, np.nan, noise), (-18, 44), 1 / 6)
    result = run("modelspecies", OCCURRENCES=data / "maghreb/redstart.csv", PREDICTORS=[layers], RESAMPLES=0)
    assert result["SKILL"] != "useful" and result["EVIDENCE_P"] > 0.05 and result["SUPPORTED"] == ""
    assert result["POSITION_AUC"] > 0.65 > result["AUC"] and "project it" in text_of(result["REPORT"])[:300]
    assert result["SELECTED"] and Path(result["SUITABILITY"]).exists()


def test_real_climate_beats_chance(run, data):
    layers = [str(path) for path in [*(data / "maghreb/bio").glob("*.tif"), data / "maghreb/landcover.tif"]]
    records = run("importoccurrences", INPUT=data / "maghreb/redstart.csv")["OUTPUT"]
    result = run("modelspecies", OCCURRENCES=records, PREDICTORS=layers, CATEGORICAL="landcover")
    assert result["AUC"] > 0.7 and result["SKILL"] == "useful"
