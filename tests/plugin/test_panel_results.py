"""Runs from the panel, and what can be done with their results."""

import threading
from pathlib import Path

import numpy as np
import pytest
from driving import click, give, go_to, panel, pick, press, settle, tick, until, words  # noqa: F401
from osgeo import gdal
from qgis.core import QgsApplication, QgsPointXY, QgsProject, QgsVectorLayer
from qgis.PyQt.QtCore import QPoint
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QApplication
from support import cells, text_of

from redstart.algorithms.runtime.monitor import checkpoint
from redstart.algorithms.workflows import species
from redstart.processing_provider.styles import zoom_to
from redstart.ui.canvas import to_layer
from redstart.ui.charts import Curve
from redstart.ui.predictor_list import KEEP, USE
from redstart.ui.run_labels import labels_of

# ruff: noqa: F811
BANDS = ("summer_temperature", "annual_rain", "soil_ph", "mean_temperature")


@pytest.fixture
def ready(panel, example, tmp_path):
    """The model step, with a coarse file of four bands and a quick learner."""
    (tmp_path / "rasters").mkdir()
    paths = {Path(path).stem: path for path in example["LAYERS"]}
    joined = gdal.BuildVRT("", [paths[name] for name in BANDS], separate=True)
    for number, name in enumerate(BANDS, 1):
        joined.GetRasterBand(number).SetDescription(name)
    gdal.Translate(str(tmp_path / "rasters" / "climate.tif"), joined, width=68, height=48)
    give(panel, example["OCCURRENCES"], tmp_path / "rasters")
    click(panel.forward)
    pick(panel.model.learner, "Generalised")
    return panel


def run(panel):
    go_to(panel, 2)
    assert panel.forward.text() == "Run"
    click(panel.forward)
    settle(panel)
    assert panel.results.isVisible(), words(panel)
    return panel.results.run


def groups():
    return {g.name(): g.itemVisibilityChecked() for g in QgsProject.instance().layerTreeRoot().findGroups()}


def test_one_click_on_the_example_gives_the_true_drivers_a_map_and_a_report(panel, example, monkeypatch):
    opened, charts = [], set()
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()) or True)
    panel.session.work.traced.connect(lambda _: charts.add((panel.model.search.isVisible(), panel.model.kept.text())))
    click(panel.records.example)
    settle(panel)
    drivers = set(example["DRIVERS"].split(";"))
    assert len(charts) >= 3 and all(shown for shown, _ in charts) and len(panel.model.search.searches) >= 6
    (final,) = (search for search in panel.model.search.searches.values() if search.is_final)
    labels = labels_of(panel.results.run.details, brief=True)
    assert set(final.kept) == drivers and {row[0] for row in panel.results.importance.rows} == set(map(labels, drivers))
    curves = panel.results.findChildren(Curve)
    assert {curve.curve["name"] for curve in curves if not curve.grab().isNull()} == drivers
    assert list(groups()) == ["Run 1, Avis exemplaris", "Example data"]
    click(panel.forward)
    assert panel.results.headline.text() in text_of(opened[0])

    go_to(panel, 0)
    QgsProject.instance().addMapLayer(QgsVectorLayer(example["OCCURRENCES"], "mine"))
    pick(panel.records.layer, "mine")
    assert not panel.session.study.rasters


def test_the_script_repeats_a_run_that_leaves_out_a_band(ready):
    tick(ready, "summer_temperature", USE)
    tick(ready, "soil_ph", KEEP)
    done = run(ready)
    assert "soil_ph" in done.details["selected"] and "summer_temperature" not in text_of(done.file("REPORT"))
    click(ready.results.copy)
    names = {}
    exec(QApplication.clipboard().text(), names)
    np.testing.assert_array_equal(cells(names["result"]["SUITABILITY"]), cells(done.file("SUITABILITY")))


def test_the_slider_redraws_the_map_and_the_tool_explains_a_cell(ready):
    done, canvas, results = run(ready), ready.window().centralWidget(), ready.results

    def grey(value):
        _, red, green, blue, _ = done.layer.renderer().shader().shade(value)
        return max(red, green, blue) - min(red, green, blue) < 25

    press(results.threshold.slider, *["PageUp"] * 4)
    until(lambda: grey(0.39))
    assert not grey(0.41) and "under 0.4 are grey" in words(results.threshold)
    pick(results.threshold.rule, "No threshold")
    until(lambda: not grey(0.01))

    zoom_to(canvas, done.layer)
    QTest.qWait(200)
    labels = labels_of(done.details)
    explainer, spot = results.explainer, canvas.viewport().rect().center()
    click(explainer.pick)
    click(canvas.viewport(), spot)
    until(lambda: not explainer.runner.running)
    place = to_layer(canvas, done.layer).transform(QgsPointXY(canvas.getCoordinateTransform().toMapCoordinates(spot)))
    assert f"Suitability is {done.layer.dataProvider().sample(place, 1)[0]:.2f} here" in words(explainer)
    assert {row[0].split(" = ")[0] for row in explainer.bars.rows} == set(map(labels, done.details["selected"]))
    click(canvas.viewport(), QPoint(2, 2))
    assert "no value there" in words(explainer)
    press(canvas, "Return")
    until(lambda: explainer.bars.rows)
    press(canvas, "Escape")
    assert canvas.mapTool() is None and not explainer.pick.isChecked()


def test_each_run_has_its_group_and_comes_back_with_the_project(ready, tmp_path):
    project, first = QgsProject.instance(), run(ready)
    assert ready.records.layer.count() == 2
    pick(ready.results.threshold.rule, "Best balance")
    go_to(ready, 2)
    pick(ready.model.selection, "Use all")
    assert len(run(ready).details["selected"]) == 4 > len(first.details["selected"])
    assert groups() == {"Run 2, Avis exemplaris": True, "Run 1, Avis exemplaris": False}
    project.write(str(tmp_path / "study.qgz"))
    project.clear()
    assert ready.results.run is None
    project.read(str(tmp_path / "study.qgz"))
    assert ready.results.isVisible() and len(ready.results.importance.rows) == 4
    pick(ready.results.runs, "Run 1, Avis exemplaris")
    assert list(groups().values()) == [False, True] and "Best balance" in ready.results.threshold.rule.currentText()
    (tmp_path / "redstart" / "Run 2, Avis exemplaris" / "details.json").unlink()
    project.removeMapLayer(ready.results.run.layer)
    until(lambda: "files are gone" in words(ready.results))


@pytest.mark.parametrize("how", ["button", "layer", "project", "shutdown"])
def test_a_run_works_off_the_main_thread_and_stops_without_a_trace(ready, tmp_path, monkeypatch, how):
    threads, idle = [], threading.Event()

    def endless(*_):
        threads.append(threading.current_thread())
        while not idle.wait(0.005):
            checkpoint()

    monkeypatch.setattr(species, "select_and_score", endless)
    click(ready.forward)
    until(lambda: threads and ready.progress.value() > 0)
    {
        "button": lambda: click(ready.cancel),
        "layer": lambda: QgsProject.instance().removeMapLayer(ready.session.study.records),
        "project": QgsProject.instance().clear,
        "shutdown": ready.shutdown,
    }[how]()
    until(lambda: not QgsApplication.taskManager().countActiveTasks())
    assert threads != [threading.main_thread()] and not ready.cancel.isVisible() and not ready.model.failure.findings
    assert [path.name for path in tmp_path.iterdir()] == ["rasters"] and not groups()


def test_a_failed_run_says_why_and_can_be_tried_again(ready, tmp_path):
    (tmp_path / "redstart").write_text("in the way")
    click(ready.forward)
    settle(ready)
    assert words(ready.model.failure).startswith("Cannot write to") and ready.forward.isEnabled()
