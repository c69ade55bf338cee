from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsRasterLayer,
    QgsRasterRange,
    QgsVectorLayer,
)
from support import Feedback, cells, layer, raster, rows_of, run_chain, text_of, virtual_table

from redstart.algorithms.learners.modelfile import load_model
from redstart.algorithms.rasters.stack import RasterStack
from redstart.algorithms.records.roles import Roles


def test_a_modeller_chain_of_the_steps_equals_the_main_job(run, small, tmp_path):
    rows_of(small["OCCURRENCES"])[["longitude", "latitude"]].to_csv(records := tmp_path / "records.csv", index=False)
    layers, samples, quick = small["PREDICTORS"], ("assignfolds", "OUTPUT"), {"TREES": 10}
    steps = {
        "importoccurrences": {"INPUT": str(records)},
        "pseudoabsences": {"OCCURRENCES": ("importoccurrences", "OUTPUT"), "PREDICTORS": layers, "COUNT": 1500},
        "samplerasters": {"INPUT": ("pseudoabsences", "OUTPUT"), "PREDICTORS": layers},
        "assignfolds": {"SAMPLES": ("samplerasters", "OUTPUT")},
        "selectpredictors": {"SAMPLES": samples, **quick},
        "evaluatemodel": {"SAMPLES": samples, "FIELDS": ("selectpredictors", "SELECTED"), **quick},
        "trainmodel": {"SAMPLES": samples, "FIELDS": ("selectpredictors", "SELECTED"), **quick},
        "predictpoints": {"MODEL": ("trainmodel", "MODEL"), "SAMPLES": samples},
        "predictraster": {"MODEL": ("trainmodel", "MODEL"), "PREDICTORS": layers},
    }
    outputs = {
        "predictraster": ("SUITABILITY", tmp_path / "map.tif"),
        "evaluatemodel": ("OUTPUT", tmp_path / "folds.gpkg"),
        "predictpoints": ("OUTPUT", tmp_path / "points.gpkg"),
    }
    run_chain(steps, outputs)
    whole = run("modelspecies", **small, **quick)
    np.testing.assert_allclose(cells(tmp_path / "map.tif"), cells(whole["SUITABILITY"]), atol=1e-6)
    assert rows_of(tmp_path / "folds.gpkg")["auc"].mean() == pytest.approx(whole["AUC"])
    predicted = run("samplerasters", INPUT=tmp_path / "points.gpkg", PREDICTORS=[str(tmp_path / "map.tif")])
    np.testing.assert_allclose(*rows_of(predicted["OUTPUT"])[["suitability", "map"]].to_numpy().T, atol=1e-6)


def test_example_layers_feed_the_main_job_in_the_modeller(plugin, tmp_path):
    inputs = {"OCCURRENCES": ("exampledata", "OCCURRENCES"), "PREDICTORS": ("exampledata", "LAYERS")}
    steps = {"exampledata": {}, "modelspecies": {**inputs, "SELECTION": "none", "LEARNER": "glm", "COUNT": 500}}
    run_chain(steps, {"modelspecies": ("MODEL", tmp_path / "model.redstart")})
    predictors = load_model(tmp_path / "model.redstart").predictors
    assert len(predictors) == 20 and [p.name for p in predictors if p.levels] == ["landcover"]


def test_scoring_a_selection_on_its_own_rows_is_caught(run, tmp_path):
    table = virtual_table(presences=40, zeros=300)
    noise = pd.DataFrame(np.random.default_rng(1).normal(size=(len(table), 30))).add_prefix("n")
    noise.assign(presence=table.frame["presence"], x=table.x, y=table.y).to_csv(tmp_path / "noise.csv", index=False)
    common = {"SAMPLES": tmp_path / "noise.csv", "LEARNER": "maxent"}
    selection = run("selectpredictors", **common)
    guarded = run("evaluatemodel", **common, FIELDS=selection["SELECTED"])
    naive = run("evaluatemodel", **common, FIELDS=selection["SELECTED"], SELECTION="none")
    assert selection["AUC"] < naive["AUC"] - 0.04 and guarded["AUC"] < naive["AUC"] - 0.02
    assert "repeated in each fold instead" in text_of(guarded["REPORT"])


@pytest.mark.parametrize("suffix", ["gpkg", "csv", "geojson"])
def test_roles_survive_other_algorithms_and_formats(run, table, tmp_path, suffix):
    part = run("native:extractbyexpression", INPUT=table, EXPRESSION="fid > 3", OUTPUT=tmp_path / f"part.{suffix}")
    predictors = load_model(run("trainmodel", SAMPLES=part["OUTPUT"], LEARNER="glm")["MODEL"]).predictors
    assert len(predictors) == 5 and [p.name for p in predictors if p.levels] == ["landcover"]


def test_sampling_equals_qgis_and_keeps_fields(run, small):
    path = small["PREDICTORS"][0]
    theirs = rows_of(
        run("native:rastersampling", INPUT=small["OCCURRENCES"], RASTERCOPY=path, OUTPUT="memory:")["OUTPUT"]
    )
    ours = rows_of(
        run("samplerasters", INPUT=small["OCCURRENCES"], PREDICTORS=[QgsRasterLayer(path, "Year")])["OUTPUT"]
    )
    np.testing.assert_array_equal(ours[["Year", "year_old"]], theirs[["SAMPLE_1", "year"]])


def test_selections_multipoints_and_layer_settings(run, tmp_path):
    grid = QgsRasterLayer(raster(tmp_path / "a.tif", [[1, 2, 3]], (0, 1e5), 1e5, epsg=None), "grid")
    grid.setCrs(QgsCoordinateReferenceSystem("EPSG:3857"))
    grid.dataProvider().setUserNoDataValue(1, [QgsRasterRange(2, 2)])
    rows = [("MULTIPOINT(0.5 0.5, 1.5 0.5, 2.5 0.5)", "a"), (None, None), ("MULTIPOINT(0.5 0.5)", "c")]
    source = QgsProject.instance().addMapLayer(layer("MultiPoint?crs=EPSG:4326&field=name:string", rows))
    source.selectByIds([1, 2])
    chosen = QgsProcessingFeatureSourceDefinition(source.id(), selectedFeaturesOnly=True)
    found = rows_of(run("samplerasters", INPUT=chosen, PREDICTORS=[grid], OUTPUT=tmp_path / "out.gpkg")["OUTPUT"])
    np.testing.assert_array_equal(np.sort(found["grid"]), [1, 3, np.nan, np.nan])
    QgsProject.instance().removeAllMapLayers()


def test_background_in_a_study_area(run, small):
    area = layer("Polygon?crs=EPSG:4326", [("POLYGON((-44 30, -42 30, -42 32, -44 32, -44 30))",)])
    found = rows_of(run("pseudoabsences", **small, STUDY_AREA=area)["OUTPUT"])
    assert found["_x"].between(-44.01, -41.99).all() and (found["presence"] == 0).sum() == 1500
    assert found["species"].notna().equals(found["presence"] == 1)


def test_folds_of_either_kind(run, table):
    blocks = run("assignfolds", SAMPLES=table)["OUTPUT"]
    again = rows_of(run("assignfolds", SAMPLES=blocks, METHOD="random", FOLDS=3)["OUTPUT"])
    assert set(again["fold"]) == {1, 2, 3} and Roles.of(again).folds == "random"
    assert set(again["fold_old"]) == {1, 2, 3, 4, 5}


@pytest.mark.parametrize(("method", "threshold"), [("spearman", None), ("pearson", 0.7), ("vif", 3)])
def test_screening(run, table, method, threshold):
    result = run("screencorrelation", SAMPLES=table, METHOD=method, THRESHOLD=threshold)
    found = rows_of(result["OUTPUT"])
    assert len(found) == 6 and set(found.iloc[0][["first", "second"]]) == {"mean_temperature", "summer_temperature"}
    assert result["SELECTED"].count("temperature") == 1 and "4 of 5 predictors remain" in text_of(result["REPORT"])


def test_an_unseen_category_gives_nodata_and_a_count(run, table, small):
    some = QgsVectorLayer(table)
    some.setSubsetString("landcover <> 4")
    model, feedback = run("trainmodel", SAMPLES=some, LEARNER="forest", TREES=5)["MODEL"], Feedback()
    suitability = cells(run("predictraster", feedback, MODEL=model, PREDICTORS=small["PREDICTORS"])["SUITABILITY"])
    cover = cells(next(path for path in small["PREDICTORS"] if "landcover" in path))
    np.testing.assert_array_equal(np.isnan(suitability), np.isin(cover, (0, 4)))
    assert f"{(cover == 4).sum():,} cells with a class of “landcover”" in feedback.text
    found = rows_of(run("predictpoints", MODEL=model, SAMPLES=table)["OUTPUT"])
    assert found["suitability"].isna().equals(found["landcover"] == 4)


def test_maxent_outputs_and_map_extent(run, table, small):
    model = run("trainmodel", SAMPLES=table, LEARNER="maxent", ADD_PRESENCES=False)["MODEL"]
    found = rows_of(run("predictpoints", MODEL=model, SAMPLES=table, SCALE="raw")["OUTPUT"])
    assert found["suitability"][found["presence"] == 0].sum() == pytest.approx(1)
    inputs = {"MODEL": model, "PREDICTORS": small["PREDICTORS"]}
    part = run("predictraster", **inputs, EXTENT="-44,-43,31,32 [EPSG:4326]")["SUITABILITY"]
    np.testing.assert_array_equal(cells(part), cells(run("predictraster", **inputs)["SUITABILITY"])[60:120, 60:120])


@pytest.mark.parametrize("shape", [(7, 1000), (64, 33)])
def test_the_tile_size_does_not_change_a_map(run, table, small, monkeypatch, shape):
    inputs = {"MODEL": run("trainmodel", SAMPLES=table, TREES=5)["MODEL"], "PREDICTORS": small["PREDICTORS"]}
    whole = cells(run("predictraster", **inputs)["SUITABILITY"])
    monkeypatch.setattr(RasterStack, "tile_shape", lambda self, cells: shape)
    np.testing.assert_array_equal(cells(run("predictraster", **inputs)["SUITABILITY"]), whole)


def test_a_table_can_join_its_input_geopackage(run, table, tmp_path):
    path = tmp_path / "both.gpkg"
    path.write_bytes(Path(table).read_bytes())
    run("assignfolds", SAMPLES=f"{path}|layername=samples", OUTPUT=f"ogr:dbname='{path}' table=\"folds\" (geom)")
    assert len(rows_of(f"{path}|layername=folds")) == len(rows_of(f"{path}|layername=samples")) > 1500


def test_a_csv_output_keeps_the_positions(run, small, tmp_path):
    bare = run("native:deletecolumn", INPUT=small["OCCURRENCES"], COLUMN=["longitude", "latitude"], OUTPUT="memory:")
    points = run("pseudoabsences", **{**small, "OCCURRENCES": bare["OUTPUT"]})["OUTPUT"]
    path = run("samplerasters", INPUT=points, PREDICTORS=small["PREDICTORS"], OUTPUT=tmp_path / "samples.csv")["OUTPUT"]
    assert "blocks of" in text_of(run("evaluatemodel", SAMPLES=path, LEARNER="glm")["REPORT"])


@pytest.mark.parametrize("method", ["contribution", "stepwise"])
def test_scoring_an_elimination_on_its_own_rows_is_caught(run, tmp_path, method):
    random = np.random.default_rng(3)
    noise = pd.DataFrame(random.normal(size=(240, 14))).add_prefix("v").assign(presence=np.repeat([1, 0], [40, 200]))
    noise.to_csv(path := tmp_path / "noise.csv", index=False)
    chosen = run("eliminatepredictors", SAMPLES=path, METHOD=method, MAX_PREDICTORS=4)["SELECTED"]
    guarded, naive = (
        run("evaluatemodel", SAMPLES=path, FIELDS=chosen, LEARNER="glm", SELECTION=s) for s in ("auto", "none")
    )
    assert "repeated in each fold instead" in text_of(guarded["REPORT"]) and guarded["AUC"] < naive["AUC"]
