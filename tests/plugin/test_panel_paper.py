"""From a finished run to a paper: areas, polygons, runs side by side, the toolbox's defaults and the print layout."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from driving import click, give, go_to, panel, pick, press, settle, until, words  # noqa: F401
from osgeo import gdal
from qgis.core import QgsApplication, QgsLayoutExporter, QgsProject, QgsRasterLayer, QgsRectangle, QgsVectorLayer
from qgis.PyQt.QtGui import QColor
from qgis.PyQt.QtTest import QTest
from support import cells

from redstart.algorithms.text import km2
from redstart.ui import runs
from redstart.ui.charts import Curve
from redstart.ui.print_layout import add_layout

# ruff: noqa: F811
OLD_FILES = ("suitability.tif", "report.html", "model.redstart", "records.gpkg", "details.json", "script.py")
OLD_DETAILS = "species headline score_sentence beats_chance cautions selected importance curves thresholds top tradeoff"


@pytest.fixture(scope="module")
def made(run, small, tmp_path_factory):
    """The folder of a run's files, and its results."""
    folder = tmp_path_factory.mktemp("run")
    outputs = {output: folder / name for output, name in runs.FILES.items()}
    return folder, run(
        "modelspecies", **{**small, "COUNT": 500}, FOLDS=3, LEARNER="glm", SELECTION="none", RESAMPLES=0, **outputs
    )


@pytest.fixture
def open_run(panel, made, small, tmp_path):
    """Opens a copy of the run in the panel, with some of its details changed, or as 0.1.0 would have stored it."""

    def open_run(name="Run 1", old=False, **changes):
        folder = Path(shutil.copytree(made[0], tmp_path / name))
        details = {**json.loads((folder / "details.json").read_text(encoding="utf-8")), **changes}
        records = QgsProject.instance().addMapLayer(QgsVectorLayer(small["OCCURRENCES"], "birds"))
        notes = runs.notes_on({**small, "OCCURRENCES": records.id()}, [])
        if old:
            details = {key: details[key] for key in OLD_DETAILS.split()}
            del details["thresholds"]["training_balance"], notes["records"], notes["species"]
            dataset = gdal.Open(str(folder / "suitability.tif"), gdal.GA_Update)
            dataset.GetRasterBand(1).SetMetadata({})
            del dataset
        (folder / "details.json").write_text(json.dumps(details), encoding="utf-8")
        layer = runs.add_run(folder, notes)
        if old:
            newer = [
                each for each in QgsProject.instance().mapLayers().values() if each.source().startswith(str(folder))
            ]
            QgsProject.instance().removeMapLayers([e.id() for e in newer if Path(e.source()).name not in OLD_FILES])
            for path in folder.iterdir():
                path.name in OLD_FILES or path.unlink()
        panel.session.modelled.emit(layer)
        QTest.qWait(10)
        return panel.results.run

    return open_run


def save(saver, button):
    click(button)
    until(lambda: not saver.runner.running)
    QTest.qWait(10)


def group_of(run):
    group = QgsProject.instance().layerTreeRoot().findLayer(run.layer.id()).parent()
    return {node.name(): node.layer() for node in group.findLayers()}


def test_the_slider_tells_the_area_of_the_map_and_polygons_that_it_saves(panel, open_run, run, made):
    done, threshold = open_run(), panel.results.threshold
    assert all(caution in words(panel.results) for caution in done.details["cautions"]) and done.details["cautions"]
    press(threshold.slider, *["PageUp"] * 3)
    shown = threshold.area.text()
    expected = run("binarymap", SUITABILITY=done.file("SUITABILITY"), THRESHOLD=threshold.value)
    assert shown.startswith(km2(expected["AREA"])) and km2(expected["NO_ANALOGUE_AREA"]) in shown
    for _ in range(2):
        save(threshold.saver, threshold.saver.suitable)
    save(threshold.saver, threshold.saver.likely)
    layers = group_of(done)
    np.testing.assert_array_equal(cells(layers["Suitable from 0.3"].source()), cells(expected["BINARY"]))
    for name, area in (("Suitable from 0.3", expected["AREA"]), ("Likely range", made[1]["AREA"])):
        assert sum(part["km2"] for part in layers[f"{name}, polygons"].getFeatures()) == pytest.approx(area)
    assert len(list(done.file("MODEL").parent.glob("suitable_from*.gpkg"))) == 2


def test_bars_curves_and_the_explanation_use_labels_and_class_names(panel, open_run):
    done = open_run(labels={"annual_rain": "Rain (mm)"}, brief_labels={"annual_rain": "Rain"})
    results, cover = panel.results, next(curve for curve in done.details["curves"] if curve["categorical"])
    assert "Rain" in [row[0] for row in results.importance.rows]
    assert {chart.title for chart in results.findChildren(Curve)} == {c["label"] for c in done.details["curves"]}
    canvas = panel.window().centralWidget()
    until(lambda: canvas.extent().width() > 1000)
    click(results.explainer.pick)
    press(canvas, "Return")
    until(lambda: results.explainer.bars.rows)
    values = dict(row[0].split(" = ") for row in results.explainer.bars.rows)
    assert "Rain (mm)" in values and values[cover["name"]] in set(cover["x"]) - set(cover["codes"])


def test_a_save_that_fails_says_why_and_keeps_the_run(panel, open_run):
    done, saver = open_run(), panel.results.threshold.saver
    done.file("RANGE").write_text("damaged")
    save(saver, saver.likely)
    assert saver.notice.findings[0][0] == "error" and "range" in words(saver)
    assert (
        panel.results.run is done and saver.suitable.isEnabled() and not list(done.file("MODEL").parent.glob("likely*"))
    )


def test_a_run_from_the_first_release_is_measured_saved_compared_and_laid_out(panel, open_run, run):
    open_run()
    done, threshold = open_run("Run 2", old=True), panel.results.threshold
    pick(threshold.rule, "Best balance")
    until(lambda: "are suitable" in threshold.area.text())
    value = done.details["thresholds"]["max_sensitivity_specificity"]
    area = run("binarymap", SUITABILITY=done.file("SUITABILITY"), THRESHOLD=value)["AREA"]
    assert threshold.area.text() == f"{km2(area)} are suitable." and "Best" in threshold.rule.currentText()
    save(threshold.saver, threshold.saver.suitable)
    assert km2(area) in words(threshold.saver) and not threshold.saver.likely.isVisible()
    click(panel.results.compare)
    assert done.details["score_sentence"] in words(panel.results.comparison)
    assert [layer.name() for layer in add_layout(done).itemById("map").layers()] == [
        "Records",
        "Countries",
        "Suitability",
    ]


def test_runs_stand_side_by_side_and_their_maps_move_together(panel, open_run, made):
    first = open_run()
    assert not panel.results.compare.isEnabled()
    second = open_run("Run 2", headline="Another verdict.", background="other places")
    third = open_run("Run 3")
    click(panel.results.compare)
    window = panel.results.comparison
    click(window.more)
    QTest.qWait(50)
    assert [column.canvas.layers()[-1] for column in window.columns] == [third.layer, second.layer, first.layer]
    cells = [cell.text() for cell in window.columns[1].cells]
    assert cells[0] == "Another verdict." and cells[1].startswith(f"{made[1]['AUC']:.2f}")
    assert km2(made[1]["AREA"]) in cells and any(cell.startswith(km2(made[1]["SUITABLE_AREA"])) for cell in cells)
    assert window.caveat.isVisible() and not window.more.isEnabled()
    corner = first.layer.extent()
    window.columns[2].canvas.setExtent(QgsRectangle(corner.center(), corner.center().project(corner.width() / 9, 45)))
    assert window.columns[0].canvas.center().compare(window.columns[2].canvas.center(), corner.width() / 1000)
    assert window.columns[0].canvas.extent().width() < corner.width() / 2
    QgsProject.instance().removeMapLayer(second.layer)
    until(lambda: "Another verdict." not in words(window))
    assert not window.caveat.isVisible()


def test_only_dialogs_start_with_the_open_run(panel, open_run, plugin, small, monkeypatch):
    monkeypatch.setattr(plugin, "panel", panel)

    def start(name, dialog=True):
        algorithm = QgsApplication.processingRegistry().createAlgorithmById(f"redstart:{name}")
        assert not dialog or algorithm.createCustomParametersWidget(None) is None
        changed = (p for p in algorithm.parameterDefinitions() if p.defaultValueForGui() != p.defaultValue())
        return {parameter.name(): parameter.defaultValueForGui() for parameter in changed}

    assert not start("projectmodel")
    done = open_run()
    model = {"MODEL": str(done.file("MODEL")), "PREDICTORS": small["PREDICTORS"]}
    assert start("projectmodel") == start("predictraster") == model
    assert start("binarymap") == {"SUITABILITY": done.layer.id()}
    assert start("scorerecords") == {**model, "TRAINING": done.notes["records"]}
    assert not start("applyrecommender") and not start("projectmodel", dialog=False)
    old = open_run("Run 2", old=True)
    assert start("binarymap") == {"SUITABILITY": old.layer.id(), "MODEL": str(old.file("MODEL"))}


def test_the_print_layout_shows_the_run_and_comes_back_with_the_project(panel, open_run, tmp_path):
    done, project, opened = open_run(species="Avis [% 6 * 7 %]"), QgsProject.instance(), []
    panel.results.laid_out.disconnect()
    panel.results.laid_out.connect(lambda layout: opened.append(layout.name()))
    for _ in range(2):
        click(panel.results.print_layout)
    assert opened == ["Run 1", "Run 1_2"] and len(group_of(done)) == 6
    project.write(str(tmp_path / "study.qgz"))
    project.read(str(tmp_path / "study.qgz"))
    layout = project.layoutManager().layoutByName("Run 1")
    frame, names = layout.itemById("map"), ["Records", "Study area", "Countries", "No analogue", "Suitability"]
    assert [layer.name() for layer in frame.layers()] == names and "6 * 7" in layout.itemById("title").currentText()
    assert layout.itemById("scale bar").linkedMap() is layout.itemById("north arrow").linkedMap() is frame
    image = QgsLayoutExporter(layout).renderPageToImage(0, dpi=100)
    colours = {image.pixel(x, y) for x in range(60, 880) for y in range(200, 700, 25)}
    assert QColor("#e0308c").rgb() in colours and len(colours) > 200


def test_the_layout_of_a_sensitive_species_has_no_records(open_run):
    layout = add_layout(open_run(sensitive=True, study_area=[]))
    assert [layer.name() for layer in layout.itemById("map").layers()] == ["Countries", "No analogue", "Suitability"]
    assert "sensitive" in layout.itemById("caption").text()


def test_thinning_and_a_bias_raster_reach_the_run_and_a_bad_one_is_refused_beside_its_field(panel, small, tmp_path):
    (tmp_path / "rasters").mkdir()
    for path in small["PREDICTORS"][:2]:
        gdal.Translate(str(tmp_path / "rasters" / Path(path).name), path, width=68, height=48)
    for name, ends in (("effort", [1, 2]), ("negative", [-2, -1])):
        path = str(tmp_path / f"{name}.tif")
        gdal.Translate(path, small["PREDICTORS"][0], width=68, height=48, scaleParams=[[-1e4, 1e4, *ends]])
        QgsProject.instance().addMapLayer(QgsRasterLayer(path, name))
    give(panel, small["OCCURRENCES"], tmp_path / "rasters")
    go_to(panel, 2)
    page = panel.model
    click(page.more.toggle)
    pick(page.bias, "negative")
    settle(panel)
    assert page.problem.isVisible() and "negative values" in words(page.problem) and not panel.forward.isEnabled()
    pick(page.bias, "effort")
    page.thinning.setValue(1000)
    settle(panel)
    assert "Thin them" in words(page.problem) and not panel.forward.isEnabled()
    page.thinning.setValue(4)
    settle(panel)
    given = panel.session.model_parameters()
    assert panel.forward.isEnabled() and given["THINNING"] == 4 and given["BIAS"] == page.bias.currentLayer().id()
    QgsProject.instance().removeMapLayer(given["BIAS"])
    assert "BIAS" not in panel.session.model_parameters()
