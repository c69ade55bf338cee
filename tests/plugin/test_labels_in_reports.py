"""Labels reach reports, figures and the model, and never the results that scripts read."""

import base64
import json
import re
from pathlib import Path

import pytest
from qgis.core import QgsPalettedRasterRenderer, QgsProcessingException, QgsRasterLayer
from qgis.PyQt.QtGui import QColor
from support import text_of

from redstart import api
from redstart.algorithms.learners.modelfile import load_model

OWN = "<b>Heat</b> & {{ 7 * 7 }}"
QUICK = {"LEARNER": "maxent", "COUNT": 600, "RESAMPLES": 0}


def figures_of(report):
    found = re.findall(r'src="data:image/svg\+xml;base64,(.*?)"', Path(report).read_text(encoding="utf-8"))
    return [base64.b64decode(svg).decode() for svg in found]


@pytest.fixture(scope="module")
def result(run, small, tmp_path_factory):
    paths, folder = {Path(path).stem: path for path in small["PREDICTORS"]}, tmp_path_factory.mktemp("labels")
    cover = QgsRasterLayer(paths["landcover"], "landcover")
    legend = [QgsPalettedRasterRenderer.Class(code, QColor("red"), text) for code, text in ((1, "Oaks"), (2, "2"))]
    cover.setRenderer(QgsPalettedRasterRenderer(cover.dataProvider(), 1, legend))
    layers = [cover, QgsRasterLayer(paths["annual_rain"], "wc2.1_10m_bio_12"), paths["summer_temperature"]]
    given = {"PREDICTORS": layers, "LABELS": f"summer_temperature = {OWN}\nlandcover:3 = Meadow"}
    outputs = {"DETAILS": folder / "details.json", "OUTPUT": folder / "samples.gpkg"}
    return run("modelspecies", OCCURRENCES=small["OCCURRENCES"], **given, **QUICK, **outputs)


def test_the_report_has_labels_and_the_results_have_names(result):
    assert set(result["SELECTED"].split(";")) == {"landcover", "summer_temperature", "wc2.1_10m_bio_12"}
    assert "wc2.1_10m_bio_12" in result["SUPPORTED"].split(";")
    text = text_of(result["REPORT"])
    opening, methods = text.split("Suitability map")[0], text.split("Methods")[1].split("References")[0]
    assert "Annual precipitation (bio12, mm)" in opening and OWN in opening and "wc2" not in opening
    assert "annual precipitation (bio12)" in methods and OWN in methods and "wc2" not in methods
    assert "<b>Heat" not in Path(result["REPORT"]).read_text(encoding="utf-8")
    drawn = "".join(figures_of(result["REPORT"]))
    assert ">Oaks<" in drawn and "&lt;b&gt;Heat" in drawn and "wc2.1" not in drawn
    assert "Kind of folds Spatial blocks FOLD_METHOD" in text and "Trees in a forest" not in text


def test_the_map_has_records_the_study_area_and_a_scale(result):
    assert all(text in figures_of(result["REPORT"])[0] for text in (">Records<", ">Study area<", " km<", "<circle"))


def test_the_details_and_the_model_keep_the_labels(run, result):
    details, labels = json.loads(Path(result["DETAILS"]).read_text("utf-8")), load_model(result["MODEL"]).labels
    assert details["labels"]["summer_temperature"] == labels.full("summer_temperature") == OWN
    # The layer's legend, the file's own names and the user's label each name a class.
    assert next(curve["x"] for curve in details["curves"] if curve["categorical"])[:3] == ["Oaks", "scrub", "Meadow"]
    report = run("explainmodel", MODEL=result["MODEL"], SAMPLES=result["OUTPUT"])["REPORT"]
    assert OWN in text_of(report) and ">Oaks<" in "".join(figures_of(report))


def test_a_table_takes_labels_too(run, result):
    given = {"SAMPLES": result["OUTPUT"], "LABELS": "bio12 = Rain; landcover = Cover"}
    ranked = run("rankpredictors", **given, METHODS=["anova"])
    assert "Rain wc2.1_10m_bio_12" in text_of(ranked["REPORT"]) and "Rain" not in ranked["SELECTED"]
    model = run("trainmodel", **given, FIELDS=["wc2.1_10m_bio_12"], LEARNER="glm")["MODEL"]
    assert load_model(model).labels.full("wc2.1_10m_bio_12") == "Rain"
    trained = api.train_model(result["OUTPUT"], "glm", labels={"bio12": "Wet"})
    assert trained._fitted.labels.full("wc2.1_10m_bio_12") == "Wet"


def test_a_label_for_no_predictor_stops_the_run(run, small):
    with pytest.raises(QgsProcessingException, match="“snow” matches none of the predictors"):
        run("modelspecies", **small, LABELS="snow = Snow")
