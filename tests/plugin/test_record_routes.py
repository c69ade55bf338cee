"""A file of records gives the same result by its path, as a layer, in the dialog, the panel and Python."""

import json
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from driving import browse, click, go_to, panel, pick, settle, words  # noqa: F401
from qgis.core import (
    QgsApplication,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProject,
    QgsVectorLayer,
)
from qgis.PyQt.QtCore import QUrl
from support import ROOT, Feedback, cells, raster, rows_of, text_of

from redstart import api

_ROWS, _COLUMNS = np.mgrid[:30, :30]
_CELLS = np.random.default_rng(0).permutation(900)[:120]
SURVEY = pd.DataFrame(
    {
        "plot": range(120),
        "sp": "Aus bus",
        "locality": ['"old mill' if number in (10, 40) else "pond" for number in range(120)],
        "pr_ab": np.where(_CELLS % 30 + _CELLS % 7 > 18, "Y", "N"),
        "X_WGS84": (10.05 + _CELLS % 30 / 10).round(2),
        "Y_WGS84": (47.95 - _CELLS // 30 / 10).round(2),
    }
)
FOUND = int((SURVEY["pr_ab"] == "Y").sum())


def tabs(frame):
    return "\n".join("\t".join(map(str, row)) for row in [frame.columns, *frame.to_numpy()]) + "\n"


@pytest.fixture
def rasters(tmp_path):
    (tmp_path / "layers").mkdir()
    layers = {"heat": _COLUMNS + np.sin(_ROWS), "rain": _ROWS + np.cos(_COLUMNS)}
    return [raster(tmp_path / f"layers/{name}.tif", values, (10, 48), 0.1) for name, values in layers.items()]


@pytest.fixture
def survey(tmp_path):
    """A file that QGIS cannot open by its path."""
    (tmp_path / "survey.txt").write_text("Survey of 2020\n" + tabs(SURVEY), "utf-16")
    return str(tmp_path / "survey.txt")


@pytest.fixture
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


def test_every_route_gives_the_same_map(run, panel, survey, rasters, tmp_path):  # noqa: F811
    settings, feedback = {"PREDICTORS": rasters, "LEARNER": "glm"}, Feedback()
    result = run("modelspecies", feedback, OCCURRENCES=survey, **settings)
    roles = f"The species is from “sp”. The field “pr_ab” gives {FOUND} presences and {120 - FOUND} absences."
    assert roles in feedback.text and roles in text_of(result["REPORT"])
    (tmp_path / "quotes.csv").write_text(tabs(SURVEY))
    with zipfile.ZipFile(tmp_path / "survey.zip", "w") as archive:
        archive.write(survey, "survey.txt")
    options = "delimiter=%5Ct&xField=X_WGS84&yField=Y_WGS84&crs=EPSG:4326"
    sources = [
        tmp_path / "survey.zip",
        QgsVectorLayer(str(tmp_path / "quotes.csv")),
        QgsVectorLayer(
            f"{QUrl.fromLocalFile(str(tmp_path / 'quotes.csv')).toString()}?{options}", "a", "delimitedtext"
        ),
        run("importoccurrences", INPUT=survey, OUTPUT=tmp_path / "survey.gpkg")["OUTPUT"],
    ]
    maps = [run("modelspecies", OCCURRENCES=source, **settings)["SUITABILITY"] for source in sources]
    for number, records in enumerate([survey, SURVEY, tmp_path / "survey.gpkg"]):
        maps.append(api.model_species(records, rasters, tmp_path / f"api{number}", learner="glm").suitability)

    command = [sys.executable, ROOT / "dev.py", "process", "run", "redstart:modelspecies", "--json", "--"]
    command += [f"OCCURRENCES={survey}", *(f"PREDICTORS={path}" for path in rasters), "LEARNER=glm"]
    done = subprocess.run([*command, f"SUITABILITY={tmp_path / 'shell.tif'}"], capture_output=True, check=True)
    maps.append(json.loads(done.stdout)["results"]["SUITABILITY"])

    browse(panel.records.file, survey)
    settle(panel)
    panel.session.update(rasters=rasters, learner="glm")
    panel.session.run()
    settle(panel)
    maps += tmp_path.glob("redstart/Run 1*/suitability.tif")
    assert len(maps) == 9
    for path in maps:
        np.testing.assert_array_equal(cells(path), cells(result["SUITABILITY"]), err_msg=str(path))


def test_the_dialog_passes_on_a_file_that_qgis_cannot_open(run, survey, monkeypatch):
    from processing.gui import AlgorithmDialog, ParametersPanel

    # The tests' QGIS has no main window.
    for module in (AlgorithmDialog, ParametersPanel):
        monkeypatch.setattr(module, "iface", None)
    algorithm = QgsApplication.processingRegistry().createAlgorithmById("redstart:cleanoccurrences")
    dialog = AlgorithmDialog.AlgorithmDialog(algorithm)
    dialog.setParameters({"OCCURRENCES": survey})
    parameters = dialog.createProcessingParameters()
    assert dialog.algorithm().checkParameterValues(parameters, QgsProcessingContext())[0]
    assert len(rows_of(run("cleanoccurrences", **{**parameters, "OUTPUT": "memory:"})["OUTPUT"])) == 120


def test_the_panel_shows_the_columns_and_takes_another_choice(panel, rasters, tmp_path):  # noqa: F811
    SURVEY.rename(columns={"pr_ab": "Angaus"}).to_csv(tmp_path / "a.csv", index=False)
    browse(panel.records.file, tmp_path / "a.csv")
    settle(panel)
    panel.session.update(rasters=rasters)
    settle(panel)
    boxes = panel.records.fields.boxes
    assert "unclear whether “Angaus”" in words(panel.records) and not panel.session.can_run
    assert [boxes[role].currentText() for role in ("presence", "species")] == ["Choose a column", "Automatic: sp"]
    pick(boxes["presence"], "Angaus")
    settle(panel)
    assert f"{FOUND} used, " in words(panel.records) and panel.session.model_parameters()["PRESENCE_FIELD"] == "Angaus"
    pick(boxes["presence"], "None")
    settle(panel)
    assert "120 used" in words(panel.records) and panel.session.can_run


def test_the_panel_takes_coordinates_with_unknown_headers(panel, tmp_path):  # noqa: F811
    SURVEY.rename(columns={"X_WGS84": "across", "Y_WGS84": "up"}).to_csv(tmp_path / "a.csv", index=False)
    QgsProject.instance().addMapLayer(QgsVectorLayer(str(tmp_path / "a.csv"), "plots"))
    pick(panel.records.layer, "plots")
    for role, name in (("x", "across"), ("y", "up")):
        settle(panel)
        assert "None of the 120 rows has a position" in words(panel.records)
        pick(panel.records.fields.boxes[role], name)
    settle(panel)
    assert "120 records." in words(panel.records)


@pytest.mark.parametrize("provider", ["ogr", "delimitedtext"])
@pytest.mark.parametrize("locality", ["pond", SURVEY["locality"]], ids=["plain", "bare quotes"])
def test_filters_and_selections_apply(run, project, tmp_path, provider, locality):
    def plots(source):
        return rows_of(run("cleanoccurrences", OCCURRENCES=source)["OUTPUT"])["plot"].tolist()

    (tmp_path / "a.csv").write_text(tabs(SURVEY.assign(locality=locality)))
    uri = f"{QUrl.fromLocalFile(str(tmp_path / 'a.csv')).toString()}?delimiter=%5Ct&geomType=none"
    layer = project.addMapLayer(QgsVectorLayer(str(tmp_path / "a.csv") if provider == "ogr" else uri, "a", provider))
    assert plots(layer) == list(range(120))
    layer.selectByExpression("plot IN (3, 50, 119)")
    assert plots(QgsProcessingFeatureSourceDefinition(layer.id(), selectedFeaturesOnly=True)) == [3, 50, 119]
    assert layer.setSubsetString("pr_ab = 'Y'")
    assert plots(layer) == SURVEY.query("pr_ab == 'Y'")["plot"].tolist()


def test_unsaved_edits_count(run, project, tmp_path):
    SURVEY.to_csv(tmp_path / "a.csv", index=False)
    layer = project.addMapLayer(QgsVectorLayer(str(tmp_path / "a.csv")))
    assert layer.startEditing() and layer.deleteFeature(1)
    assert len(rows_of(run("cleanoccurrences", OCCURRENCES=layer)["OUTPUT"])) == 119
    layer.rollBack()


def test_every_folder_of_a_kml_file_is_read(run, tmp_path):
    def folder(name, rows):
        marks = (f"<Point><coordinates>{x},{y},0</coordinates></Point>" for x, y in rows.iloc[:, -2:].to_numpy())
        return f"<Folder><name>{name}</name>{''.join(f'<Placemark>{mark}</Placemark>' for mark in marks)}</Folder>"

    body = folder("spring", SURVEY[:25]) + folder("autumn", SURVEY[25:])
    (path := tmp_path / "a.kml").write_text(
        f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{body}</Document></kml>'
    )
    for result in (run("cleanoccurrences", OCCURRENCES=path), run("importoccurrences", INPUT=path)):
        assert rows_of(result["OUTPUT"]).groupby("folder").size().to_dict() == {"autumn": 95, "spring": 25}
    assert len(rows_of(run("cleanoccurrences", OCCURRENCES=f"{path}|layername=spring")["OUTPUT"])) == 25


def test_a_vector_file_with_lists_is_imported(run, tmp_path):
    point = {"type": "Feature", "properties": {"tags": ["a"]}, "geometry": {"type": "Point", "coordinates": [1, 2]}}
    (tmp_path / "a.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [point]}))
    output = run("importoccurrences", INPUT=tmp_path / "a.geojson", OUTPUT=tmp_path / "a.gpkg")["OUTPUT"]
    assert rows_of(output)[["tags", "_x", "_y"]].to_numpy().tolist() == [["['a']", 1, 2]]


def test_the_other_inputs_use_the_same_reader(run, survey, rasters, tmp_path):
    SURVEY.query("pr_ab == 'Y'").to_csv(tmp_path / "found.csv", index=False)
    for name, zeros in (("ABSENCES", 120 - FOUND), ("TARGET_GROUP", 120)):
        given = {"OCCURRENCES": tmp_path / "found.csv", "PREDICTORS": rasters, "DISTANCE": 900, name: survey}
        assert (rows_of(run("pseudoabsences", **given)["OUTPUT"])["presence"] == 0).sum() == zeros
    samples = rows_of(run("samplerasters", INPUT=survey, PREDICTORS=rasters)["OUTPUT"])[["pr_ab", "heat", "rain"]]
    samples.to_csv(tmp_path / "plain.csv", index=False)
    (tmp_path / "french.txt").write_text("Relevés\n" + samples.to_csv(sep=";", decimal=",", index=False), "cp1252")
    scores = [
        run("evaluatemodel", SAMPLES=tmp_path / name, RESPONSE="pr_ab", LEARNER="glm")["AUC"]
        for name in ("plain.csv", "french.txt")
    ]
    assert scores[0] == scores[1] > 0.9
    lists = run("recommendspecies", OCCURRENCES=survey, SITES=survey, PREDICTORS=rasters, LEARNER="frequency")
    assert rows_of(lists["OUTPUT"])["site"].nunique() == 120


def test_a_batch_takes_the_presence_field(run, rasters, tmp_path):
    survey = SURVEY.rename(columns={"pr_ab": "Angaus"})
    pd.concat([survey, survey.assign(sp="Cus dus")[:100]]).to_csv(tmp_path / "a.csv", index=False)
    given = {"OCCURRENCES": tmp_path / "a.csv", "PREDICTORS": rasters, "LEARNER": "glm", "OUTPUT": tmp_path / "out"}
    with pytest.raises(QgsProcessingException, match="PRESENCE_FIELD"):
        run("modelmanyspecies", **given)
    summary = rows_of(run("modelmanyspecies", **given, PRESENCE_FIELD="Angaus")["SUMMARY"])
    assert summary["presences"].tolist() == [FOUND, (survey["Angaus"][:100] == "Y").sum()]
    assert set(summary["background"]) == {"the absences"}
