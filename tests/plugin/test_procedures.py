from pathlib import Path

import numpy as np
import pytest
from osgeo import gdal
from qgis.core import QgsProcessingException, QgsVectorLayer
from support import Feedback, cells, layer, raster, rows_of, run_chain, text_of

from redstart.algorithms.learners.modelfile import load_model
from redstart.algorithms.selection import ELIMINATIONS, REDUCTIONS

EXPERT = "annual_rain; summer_temperature; landcover; soil_ph\nannual_rain; summer_temperature"


def part(table, condition):
    source = QgsVectorLayer(table)
    source.setSubsetString(condition)
    return source


@pytest.mark.parametrize("method", ELIMINATIONS)
def test_every_rule_reports_its_steps_and_scores_as_it_does_inside_folds(run, table, method):
    feedback, expert = Feedback(), {"EXPERT": EXPERT} if method in ("expert", "synthetic") else {}
    result = run("eliminatepredictors", feedback, SAMPLES=table, METHOD=method, **expert)
    steps = rows_of(result["OUTPUT"])
    assert {"removed", "reason", "partner", "train_auc", "test_auc"} <= set(steps) and len(steps) > 1
    assert f"Removed {steps['removed'][1]}." in feedback.text
    # The report has a label wherever the table quotes a name.
    assert all(part in text_of(result["REPORT"]) for part in steps["reason"][1].replace("”", "“").split("“")[::2])
    assert "annual_rain" in result["SELECTED"] and (np.diff(feedback.steps) > -1e-6).all()
    word = method.replace("correlation", "pearson")
    assert run("evaluatemodel", SAMPLES=table, SELECTION=word, LEARNER="maxent", **expert)["AUC"] == result["AUC"]


def test_a_test_set_scores_the_steps_unless_it_guided_them(run, table, small):
    settings = {"SAMPLES": part(table, "fid % 4 > 0"), "TEST": part(table, "fid % 4 = 0"), "METHOD": "reducevar"}
    result = run("eliminatepredictors", **settings)
    assert result["AUC"] == pytest.approx(rows_of(result["OUTPUT"])["test_auc"].iloc[-1], abs=1e-4)
    assert "guided the jackknife" in text_of(run("eliminatepredictors", **settings, JACKKNIFE=True)["REPORT"])
    result = run("eliminatepredictors", SAMPLES=table, METHOD="varsel", METRIC="aicc", PREDICTORS=small["PREDICTORS"])
    assert rows_of(result["OUTPUT"])["aicc"].between(5000, 9000).all()


def test_screening_with_another_sample_and_always_keep(run, table):
    result = run(
        "screencorrelation", SAMPLES=table, CORRELATION_SAMPLE=part(table, "presence = 0"), KEEP="Mean_Temperature"
    )
    assert "mean_temperature" in result["SELECTED"] and "summer" not in result["SELECTED"]
    assert "1,500 rows" in text_of(result["REPORT"]) and "Scatterplots" in text_of(result["REPORT"])


def test_the_fagus_study_with_maps(run, table, small):
    known = layer("Polygon?crs=EPSG:4326", [("POLYGON((-45 30.5, -42.5 30.5, -42.5 33, -45 33, -45 30.5))",)])
    settings = {"EXPERT": EXPERT, "PREDICTORS": small["PREDICTORS"], "RANGE": known, "CORRELATIONS": "memory:"}
    result = run("compareprocedures", SAMPLES=table, FOLDS=4, **settings)
    found = rows_of(result["OUTPUT"]).set_index("subset")
    assert {"ALL5", "R4", "C3", "E4", "E2", "S4"} <= set(found.index) and found.loc["E2", "cluster"] > 1
    maps = {Path(path).stem: cells(path) for path in result["LAYERS"]}
    np.testing.assert_allclose(maps["ALL5_minus_E2"], maps["ALL5_mean"] - maps["E2_mean"], atol=1e-6)
    land, first = maps["E2_mean"] >= 0, maps["ALL5_mean"]
    ours = rows_of(result["CORRELATIONS"]).set_index("subset").loc["ALL5", "E2"]
    assert ours == pytest.approx(np.corrcoef(first[land], maps["E2_mean"][land])[0, 1], abs=1e-5)
    inside = first[:150, :150][land[:150, :150]]
    assert found.loc["ALL5", "range_sensitivity"] == pytest.approx(
        np.mean(inside >= found.loc["ALL5", "threshold"]), abs=0.005
    )
    assert 0 < np.nanmean(maps["R4_deviation"]) < 0.1
    for heading in ("Analysis of variance", "How alike the maps are", "Agreement with the known range"):
        assert heading in text_of(result["REPORT"])


def test_subsets_cut_to_one_size_beside_the_reductions(run, table, monkeypatch):
    monkeypatch.setattr("redstart.algorithms.learners.nlpca._MAX_STEPS", 50)
    words = ["correlation", "contribution", "expert", "synthetic", "stepwise", "pca", "nlpca"]
    result = run("compareprocedures", SAMPLES=table, FOLDS=3, SIZE=3, PROCEDURES=words, EXPERT=EXPERT)
    found = rows_of(result["OUTPUT"]).set_index("subset")
    assert list(found.index) == ["ALL5", "R3", "C3", "E3", "S3", "STEP3", "PCA3", "NLPCA3"]
    alone = run("evaluatemodel", SAMPLES=table, FOLDS=3, LEARNER="maxent", SELECTION="pca", MAX_PREDICTORS=3)
    assert found.loc["PCA3", "auc"] == pytest.approx(alone["AUC"], abs=1e-3)


def test_twenty_replicates_by_default(run, table):
    feedback = Feedback()
    run("compareprocedures", feedback, SAMPLES=table, PROCEDURES="correlation")
    assert "in 20 folds" in feedback.text


@pytest.mark.parametrize("method", REDUCTIONS)
def test_a_model_of_components_predicts_from_the_original_rasters(run, small, tmp_path, method):
    reduced = run("reducedimensions", PREDICTORS=small["PREDICTORS"], METHOD=method, COMPONENTS=2)
    assert len(reduced["LAYERS"]) == 2 and rows_of(reduced["LOADINGS"]).shape == (4, 3) and reduced["EXPLAINED"] > 0.7
    inputs = [*reduced["LAYERS"], *(path for path in small["PREDICTORS"] if "landcover" in path)]
    whole = run("modelspecies", **{**small, "PREDICTORS": inputs}, LEARNER="maxent", SELECTION="none", OUTPUT="memory:")
    for model in (whole["MODEL"], run("trainmodel", SAMPLES=whole["OUTPUT"], LEARNER="maxent")["MODEL"]):
        for layers in (small["PREDICTORS"], inputs):
            again = run("predictraster", MODEL=model, PREDICTORS=layers)["SUITABILITY"]
            np.testing.assert_allclose(cells(again), cells(whole["SUITABILITY"]), atol=1e-5)


def test_future_layers_get_the_same_transform(run, small, tmp_path):
    present = run("reducedimensions", PREDICTORS=small["PREDICTORS"], COMPONENTS=2)
    future = []
    for path in small["PREDICTORS"]:
        values = gdal.Open(path).ReadAsArray()
        warmer = np.where(values == -9999, values, values + 2 * ("temperature" in path))
        future.append(raster(tmp_path / Path(path).name, warmer, (-45, 33), 1 / 60, nodata=-9999))
    same = run("reducedimensions", PREDICTORS=future, SAVED_TRANSFORM=present["TRANSFORM"])
    shift = cells(same["LAYERS"][0]) - cells(present["LAYERS"][0])
    assert abs(np.nanmean(shift)) > 0.5 and np.nanstd(shift) < 1e-4
    model = run("modelspecies", **{**small, "PREDICTORS": present["LAYERS"]}, LEARNER="glm", SELECTION="none")["MODEL"]
    anew = run("reducedimensions", PREDICTORS=future, COMPONENTS=2, CATEGORICAL="landcover")
    with pytest.raises(QgsProcessingException, match="another transform"):
        run("predictraster", MODEL=model, PREDICTORS=anew["LAYERS"])


def test_the_main_job_reduces_inside_its_folds(run, small):
    result = run("modelspecies", **small, SELECTION="pca", TREES=10)
    again = run("predictraster", MODEL=result["MODEL"], PREDICTORS=small["PREDICTORS"])["SUITABILITY"]
    np.testing.assert_array_equal(cells(again), cells(result["SUITABILITY"]))
    assert result["AUC"] > 0.8


def test_the_jackknife(run, table):
    found = rows_of(run("jackknifepredictors", SAMPLES=table)["OUTPUT"]).set_index("predictor")
    alone = run("evaluatemodel", SAMPLES=table, LEARNER="maxent", FIELDS="annual_rain", SELECTION="none")
    assert found.loc["annual_rain", "test_with_only"] == pytest.approx(alone["AUC"], abs=1e-3)
    assert found.loc["annual_rain", "test_without"] < found.loc["soil_ph", "test_without"] - 0.01


@pytest.mark.parametrize("metric", ["auc", "aicc"])
def test_tuning_feeds_trainmodel(run, table, tmp_path, metric):
    settings = {"SAMPLES": table, "METRIC": metric, "FEATURE_SETS": "l, lq", "MULTIPLIERS": "0,5; 1; 40"}
    result = run("tunemaxent", **settings)
    found = rows_of(result["OUTPUT"])
    assert len(found) == 6 and result["FEATURES"] == "lq" and result["REGULARIZATION"] < 40
    assert found[metric].is_monotonic_decreasing if metric == "auc" else found[metric].is_monotonic_increasing
    links = {name: ("tunemaxent", name) for name in ("FEATURES", "REGULARIZATION")}
    steps = {"tunemaxent": settings, "trainmodel": {"SAMPLES": table, "LEARNER": "maxent", **links}}
    run_chain(steps, {"trainmodel": ("MODEL", tmp_path / "m.redstart")})
    trained = load_model(tmp_path / "m.redstart").learner
    assert (trained.features, trained.regularization) == ("lq", result["REGULARIZATION"])
